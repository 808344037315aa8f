"""How `history` grows with surveys and with hosts, and what a year of surveys costs an audit."""

import hashlib
import json
import time
from pathlib import Path

from fleet import auditor, write_survey
from measure import mebibytes, medians, report, seconds
from programs import FACTSD, write
from quarter import Quarter


def growth(work: Path) -> None:
    # One week of each series has no survey.
    sizes = {"year": (20_000, 53), "fewer-hosts": (2_000, 53), "fewer-surveys": (20_000, 14)}
    for name, (hosts, weeks) in sizes.items():
        Quarter(hosts, weeks).write(work / name)
    commands = [[FACTSD, "history", name, "--format", "json"] for name in sizes]
    runs = [lambda command=command: seconds(command, accept=[3]) for command in commands]
    year, fewer_hosts, fewer_surveys = medians(3, *runs)
    report("history of 20,000 hosts, times 2,000", year / fewer_hosts, f"{year:.2f} s", most=12)
    report("history of 52 surveys, times 13", year / fewer_surveys, most=4.8)
    report("history of 52 surveys of 20,000 hosts, MiB", mebibytes(commands[0]), most=500)


def year(work: Path) -> None:
    """factsd itself writes a survey of the same 5,000 hosts for each day of a year."""
    hosts = []
    for line in write_survey(work / "answers.jsonl", 5_000).read_text().splitlines()[2:]:
        record = json.loads(line)
        hosts.append(record["host"])
        name = hashlib.sha256(record["host"].encode()).hexdigest()
        write(work / f"spool/{name}.host", {"evidence": record["evidence"]})

    def survey(folder: str, days_ago: int) -> None:
        started = time.time() - days_ago * 86_400
        plan = {"started": started, "hosts": hosts, "groups": {}, "inventory": ["hosts"], "slice": False}
        write(work / "spool/roster.json", plan)
        write(work / "spool/finished", str(started))
        seconds([FACTSD, "internal", "assemble", "spool", folder])

    survey("one", 0)
    for days_ago in reversed(range(365)):
        survey("year", days_ago)
    alone, among = medians(21, auditor("one"), auditor("year"))
    gigabytes = sum(path.stat().st_size for path in (work / "year").iterdir()) / 1e9
    report("audit of the newest of 365 surveys, times one", among / alone, f"{gigabytes:.1f} GB", most=1.3)
