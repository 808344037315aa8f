"""How `history` grows with surveys and with hosts."""

from pathlib import Path

from measure import mebibytes, medians, report, seconds
from programs import FACTSD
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
