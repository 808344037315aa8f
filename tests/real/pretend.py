"""A pretend fleet on local connections: 4 healthy hosts, and 20 with one planted fault each."""

import json
import os
import time
from collections import namedtuple
from datetime import UTC, datetime, timedelta

from programs import write
from sshd import free_port

Host = namedtuple("Host", "text rule verdict name mode age uid", defaults=("exception.fact", 0o644, 20, 0))
INI = "[change_control]\n"


def day(offset):
    return str(datetime.now(UTC).date() + timedelta(days=offset))


def freeze(ticket, expires_in=14, reason="migration"):
    fields = {"frozen": True, "ticket": ticket, "expires": day(expires_in), "reason": reason}
    return json.dumps({"change_control": {name: value for name, value in fields.items() if value}}) + "\n"


HOSTS = {
    "web01": Host('#!/bin/sh\necho \'{"version": "1.4"}\'\n', None, "clear", "app.fact", 0o755),
    "web02": Host('{"change_control": {"frozen": false}}\n', None, "clear"),
    "web03": Host(None, None, "clear"),
    "db01": Host(freeze("CHG0004501", 30), None, "frozen"),
    "db02": Host(freeze("CHG0004502", -45), "expired-freeze", "stale", age=75),
    "db03": Host(
        INI + "frozen = true\nticket = CHG-004417\nreason = disk move\n", "stale-freeze", "stale", age=240
    ),
    "db04": Host(freeze(None), "incomplete-freeze", "frozen"),
    "db05": Host(freeze("CHG0004505"), "ticket-closed", "frozen"),
    "db06": Host(freeze("OPS-812", 26000), "freeze-too-long", "frozen"),
    "app01": Host(f"#!/bin/sh\necho '{freeze('CHG0004511')}'\n", "missing-execute-bit", "unknown"),
    "app02": Host("#!/bin/sh\nsleep 120\necho {}\n", "script-timeout", "unknown", "nfs.fact", 0o755),
    "app03": Host(freeze("CHG0004513"), "writable-by-others", "frozen", mode=0o666),
    "app04": Host(freeze("CHG0004514"), "unowned-file", "frozen", uid=54321),
    "app05": Host(INI + "frozen = false\n", "string-boolean", "clear"),
    "app06": Host(freeze("CHG0004516").replace("frozen", "forzen"), "unclear-flag", "unknown"),
    "app07": Host(freeze("CHG0004517", 60), "drifted-file", "frozen"),
    "app08": Host('{"build-id": "77"}\n', "hyphenated-key", "clear", "my-app.fact"),
    "app09": Host(freeze("CHG0004519").replace('"}}', '",}}'), "unparsable", "unknown"),
    "app10": Host(freeze("CHG0004520"), "not-runnable", "unknown", mode=0o755),
    "app11": Host(INI + "frozen = true  # until cutover\nticket = CHG0004521\n", "unclear-flag", "unknown"),
    "app12": Host(INI + "frozen = true\nreason = 80% done\nticket = CHG0004522\n", "unparsable", "unknown"),
    "app13": Host(freeze("CHG0004523"), "ignored-file", "unknown", "exception.json"),
    "app14": Host(freeze("CHG0004524").replace('"}}', '", "frozen": false}}'), "duplicate-key", "unknown"),
    "edge01": Host(freeze("CHG0004525"), None, "unreachable"),
}


def build(root):
    """Writes hosts/, inventory.ini, tickets.csv, and repo/ with the reviewed copy of each fact."""
    inventory = ["[fleet:vars]", "factsd_timeout=3", "[fleet]"]
    for name, host in HOSTS.items():
        facts = root / "hosts" / name / "facts.d"
        if host.text:
            path = write(facts / host.name, host.text, host.mode)
            os.chown(path, host.uid, host.uid)
            os.utime(path, (time.time() - host.age * 86400,) * 2)
            reviewed = freeze("CHG0004517", -3) if host.rule == "drifted-file" else host.text
            write(root / "repo/facts" / name / host.name, reviewed, host.mode & 0o755)
        unreachable = f"ansible_host=127.0.0.1 ansible_port={free_port()}"
        reach = unreachable if host.verdict == "unreachable" else "ansible_connection=local"
        inventory.append(f"{name} {reach} factsd_fact_path={facts}")
    states = {f"CHG00045{number:02}": "Implement" for number in range(26)} | {"OPS-812": "In Progress"}
    states |= {"CHG0004417": "Closed", "CHG0004505": "Closed"}
    write(
        root / "tickets.csv",
        "number,state\n" + "".join(f"{ticket},{state}\n" for ticket, state in states.items()),
    )
    return write(root / "inventory.ini", "\n".join(inventory) + "\n")
