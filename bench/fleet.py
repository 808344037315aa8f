"""Auditing large fleets, beside jq, and how time and memory grow."""

import hashlib
import json
import os
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import pretend
from measure import mebibytes, medians, report, seconds
from programs import FACTSD, write

day: Callable[[int], str] = cache(pretend.day)
EXPIRED = f'select(.frozen and .expires < "{day(0)}")'


def facts(number: int, own: int = 2) -> dict[str, Any]:
    """Ten facts. So many are the host's `own`, and most others have one of 20 texts.

    One host in 20 is frozen, and one in 10 has a string boolean.
    """
    freeze = {
        "frozen": True,
        "ticket": f"CHG{number:07}",
        "reason": "migration",
        "expires": day(number % 70 - 20),
    }
    made: dict[str, Any] = {
        "exception": {"change_control": freeze if number % 20 == 0 else {"frozen": False}}
    }
    for index in range(9):
        enabled = "yes" if index == 0 and number % 10 == 1 else True
        made[f"app{index}"] = {
            "version": f"1.{index}.{number if index >= 9 - own else number // 7 % 20}",
            "port": 8000 + index,
            "enabled": enabled,
            "tags": ["web", "eu"],
        }
    return made


def write_survey(path: Path, hosts: int, own: int = 2) -> Path:
    now = f"{day(0)}T00:00:00Z"
    stat = {"mode": "0644", "uid": 0, "gid": 0, "user": "root", "group": "root", "mtime": now}
    directory = {"path": "/etc/ansible/facts.d", "listing": "listed", "stat": {**stat, "mode": "0755"}}
    header = {
        "factsd_survey": 1,
        "started": now,
        "hosts": hosts,
        "inventory": "",
        "limited": False,
        "previous": "x",
    }
    limits = {"size": 2**24, "depth": 200, "files": 10_000}
    rest = json.dumps(
        {"dialect": "ansible", "uid": 0, "limits": limits, "directories": [directory]}, separators=(",", ":")
    )[1:-1]
    stat_text = json.dumps(stat, separators=(",", ":"))

    def file(name: str, text: str) -> str:
        digest = hashlib.sha256(text.encode()).hexdigest()
        outcome = f'{{"read":{{"text":{json.dumps(text)}}}}}'
        return f'{{"name":"{name}.fact","stat":{stat_text},"sha256":"{digest}","outcome":{outcome}}}'

    # Beyond 100,000 hosts the facts repeat, too seldom for factsd to make use of.
    @cache
    def files(number: int) -> str:
        return ",".join(file(name, json.dumps(value)) for name, value in facts(number, own).items())

    path.parent.mkdir(exist_ok=True)
    with path.open("w") as out:
        print(
            json.dumps(header),
            json.dumps({"roster": [f"h{n}" for n in range(hosts)], "left_out": []}),
            sep="\n",
            file=out,
        )
        for number in range(hosts):
            about = f'"host":"h{number}","status":"seen","groups":["web"],"observed":"{now}"'
            out.write(f'{{{about},"evidence":{{{rest},"files":[{files(number % 100_000)}]}}}}\n')
    return path


def auditor(source: object) -> Callable[[], float]:
    return lambda: seconds([FACTSD, "audit", source, "--format", "json"], accept=[1])


def audit(work: Path) -> None:
    hosts = 100_000
    survey = write_survey(work / "surveys/newest.jsonl", hosts)
    in_survey = (
        '.host as $h | .evidence.files[]? | select(.name == "exception.fact") | .outcome.read.text | fromjson'
    )
    unshared = write_survey(work / "unshared.jsonl", hosts, own=9)
    for label, path, least in (("a fifth", survey, 6), ("nine tenths", unshared, None)):
        jq = ["jq", "-r", f"{in_survey} | .change_control | {EXPIRED} | $h", path]
        ours, theirs = medians(5, auditor(path), partial(seconds, jq))
        name = f"100,000 hosts in a survey, {label} of the texts distinct, times faster than jq"
        report(name, theirs / ours, f"{ours:.2f} s against {theirs:.2f} s", least=least)
    unshared.unlink()
    for label, command in (
        ("audit", ["audit", survey, "--format", "json"]),
        ("diff", ["diff", survey, survey]),
        ("SARIF", ["audit", survey, "--format", "sarif"]),
        ("the HTML report", ["audit", survey, "--format", "html"]),
    ):
        report(f"{label} of 100,000 hosts, MiB", mebibytes([FACTSD, *command]), most=200)

    calendar = [{"reason": f"launch {number}", "expires": day(-number - 1)} for number in range(50)]
    policy = write(work / "calendar.yml", {"calendar": calendar})
    plain, with_calendar = (
        mebibytes([FACTSD, "exemptions", survey, *more]) for more in ([], ["--config", policy])
    )
    report("with 50 expired entries in the calendar, times the memory", with_calendar / plain, most=1.2)
    (alone,) = medians(3, auditor(survey))
    million = auditor(write_survey(work / "million.jsonl", 10 * hosts))
    os.sync()
    report(
        "1,000,000 hosts, times 100,000",
        million() / alone,
        f"{mebibytes([FACTSD, 'audit', 'million.jsonl']):.0f} MiB",
        most=12,
    )


def scale(work: Path) -> None:
    shapes: dict[str, Callable[[int], dict[str, Any]]] = {
        "files": lambda size: {f"f{n:06}.fact": {"n": n} for n in range(size // 20)},
        "keys": lambda size: {"a.fact": {f"k{n:06}": n for n in range(size)}},
        "INI options": lambda size: {"a.fact": "[s]\n" + "".join(f"k{n:06} = {n:06}\n" for n in range(size))},
        "findings": lambda size: {"a.fact": {f"k{n:06}": "yes" for n in range(size)}},
    }
    for label, shape in shapes.items():
        figures = []
        for size in (20_000, 200_000):
            for name, content in shape(size).items():
                write(work / f"{label}{size}" / name, content)
            command = [FACTSD, "audit", f"{label}{size}", "--format", "json"]
            figures.append((min(seconds(command, accept=[0, 1]) for _ in range(5)), mebibytes(command)))
        (time, memory), (more_time, more_memory) = figures
        report(
            f"ten times the {label}, times the time",
            more_time / time,
            f"{more_memory / memory:.1f} times the memory",
            most=12,
        )
