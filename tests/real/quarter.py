"""Weekly surveys of a pretend fleet in format 1, and what really happened in it."""

import hashlib
import json
import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

DAY = timedelta(days=1)
WEEK = timedelta(weeks=1)
MISSED_WEEK = 5


def iso(time: datetime) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ")


@dataclass
class Freeze:
    ticket: str
    owner: str
    started: datetime
    ended: datetime | None
    expires: str
    renews: str | None = None
    approver: str | None = None

    def stands_at(self, time: datetime) -> bool:
        return self.started <= time and (self.ended is None or time < self.ended)


@dataclass
class Host:
    name: str
    groups: list[str]
    has_journal: bool = False
    freezes: list[Freeze] = field(default_factory=list)
    override: datetime | None = None
    down_from: datetime | None = None
    removed_from: datetime | None = None
    held_from: datetime | None = None

    def journal(self, time: datetime) -> str:
        events: list[tuple[datetime | None, dict[str, str]]] = []
        for freeze in self.freezes:
            terms = {"ticket": freeze.ticket, "owner": freeze.owner, "expires": freeze.expires}
            events += [(freeze.started, {"event": "freeze", **terms})]
            events += [(freeze.ended, {"event": "thaw", "ticket": freeze.ticket})]
        if self.override:
            ends = iso(self.override + timedelta(hours=2))
            events += [(self.override, {"event": "override", "ticket": "INC0000001", "expires": ends})]
        lines = [
            {"factsd_journal": 1, "time": iso(at), "user": "ops", **event}
            for at, event in events
            if at and at <= time
        ]
        return "".join(json.dumps(line) + "\n" for line in lines)

    def record(self, time: datetime) -> dict[str, Any]:
        about = {"host": self.name, "groups": self.groups, "observed": iso(time)}
        if self.down_from and self.down_from <= time:
            return {**about, "status": "unreachable", "cause": "timed out"}
        control: dict[str, Any] = {"frozen": False}
        for freeze in self.freezes:
            if freeze.stands_at(time):
                control = {"frozen": True, "ticket": freeze.ticket, "owner": freeze.owner, "reason": "=move"}
                control |= {"since": iso(freeze.started), "expires": freeze.expires}
                control |= {"approver": freeze.approver} if freeze.approver else {}
        stat = {"mode": "0644", "uid": 0, "gid": 0, "user": "root", "group": "root", "mtime": iso(time)}
        directory = {"path": "/etc/ansible/facts.d", "listing": "listed", "stat": {**stat, "mode": "0755"}}
        if self.has_journal:
            directory["journal"] = self.journal(time)
        files = []
        for name, value in {"exception": {"change_control": control}, "app": {"name": self.name}}.items():
            text = json.dumps(value)
            digest = hashlib.sha256(text.encode()).hexdigest()
            files.append(
                {"name": f"{name}.fact", "stat": stat, "sha256": digest, "outcome": {"read": {"text": text}}}
            )
        limits = {"size": 2**24, "depth": 200, "files": 10_000}
        evidence = {
            "dialect": "ansible",
            "uid": 0,
            "limits": limits,
            "directories": [directory],
            "files": files,
        }
        return {**about, "status": "seen", "evidence": evidence} | self.packages()

    def packages(self) -> dict[str, Any]:
        if not self.held_from:
            return {}
        hold = {"package": "openssl", "kind": "apt-pin", "path": "/etc/apt/preferences", "comment": "OPS-12"}
        return {
            "packages": {"holds": [hold | {"written": iso(self.held_from)}], "pending_security": ["openssl"]}
        }


class Quarter:
    """The last survey is today's. One host in five has a story, and one week has no survey."""

    def __init__(self, hosts: int, weeks: int = 14) -> None:
        today = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
        self.weeks = [today - WEEK * (weeks - 1 - week) for week in range(weeks)]
        self.times = [time for week, time in enumerate(self.weeks) if week != MISSED_WEEK]
        self.random = random.Random(hosts)
        self.tickets = 0
        self.hosts = [self.host(number) for number in range(hosts)]

    def within(self, week: int, first_day: int = 1, last_day: int = 6) -> datetime:
        return self.weeks[week] + timedelta(
            seconds=self.random.randrange(first_day * 86_400, last_day * 86_400)
        )

    def freeze(self, host: Host, started: datetime, ended: datetime | None, days: int) -> Freeze:
        self.tickets += 1
        owner = self.random.choice(["net", "storage", "dba"])
        host.freezes.append(
            Freeze(f"CHG{self.tickets:07}", owner, started, ended, str((started + DAY * days).date()))
        )
        return host.freezes[-1]

    def host(self, number: int) -> Host:
        host = Host(f"h{number:05}", ["pci" if number % 3 == 0 else "web"], has_journal=number // 40 % 2 == 0)
        week = self.random.randrange(6, len(self.weeks) - 6)
        match number % 40:
            case 0:  # Forgotten.
                self.freeze(host, self.weeks[0] - 30 * DAY, None, 40)
            case 1:  # Lifted late.
                self.freeze(host, self.within(week), self.within(week + 4), 7)
            case 2:  # Lifted in time.
                self.freeze(host, self.within(week), self.within(week + 2), 60)
            case 3:  # Under three tickets, and clear for a day or two around two surveys.
                first = self.freeze(host, self.weeks[0] - 34 * DAY, self.within(1, 6, 7), 60)
                second = self.freeze(host, self.within(2, 1, 2), self.within(-7, 6, 7), 60)
                third = self.freeze(host, self.within(-6, 1, 2), None, 60)
                second.renews, third.renews = first.ticket, second.ticket
            case 4 if host.has_journal:  # No survey saw it.
                self.freeze(host, self.within(week, 1, 2), self.within(week, 4, 6), 9)
            case 5:
                self.freeze(host, self.within(1), None, 20)
                host.down_from = self.weeks[-6]
            case 6:
                self.freeze(host, self.within(1), None, 20)
                host.removed_from = self.weeks[-3]
            case 7 if host.has_journal:
                self.freeze(host, self.within(-4), None, 60)
                host.override = self.within(-2)
        return host

    def write(self, folder: Path) -> None:
        folder.mkdir()
        previous = None
        for time in self.times:
            hosts = [host for host in self.hosts if not host.removed_from or time < host.removed_from]
            header = {"factsd_survey": 1, "started": iso(time), "hosts": len(hosts), "inventory": "hosts"}
            header |= {"limited": False, "previous": previous}
            previous = f"survey-{time.date()}.jsonl"
            with (folder / previous).open("w") as out:
                print(json.dumps(header), file=out)
                print(json.dumps({"roster": [host.name for host in hosts], "left_out": []}), file=out)
                out.writelines(json.dumps(host.record(time)) + "\n" for host in hosts)
