"""Hosts whose every change is a stand-in that writes a line in their own log."""

import json

from programs import write

FREEZE = {"frozen": True, "ticket": "CHG1", "reason": "migration", "owner": "dba", "expires": "2999-01-01"}
OVERRIDE = ("-e", "factsd_override_ticket=INC1", "-e", "factsd_override_reason=hotfix")


class Fleet:
    """`reach` has the variables that connect to a host."""

    def __init__(self, ansible, reach=None):
        self.ansible, self.work, self.hosts = ansible, ansible.work, {}
        self.reach = reach or {"ansible_connection": "local"}
        # The last argument of each stand-in is the host that it acts on.
        for name in ("step", "apt-get", "reboot", "ssh"):
            what = '"$1"' if name == "step" else name
            script = f'#!/bin/sh\nfor host; do :; done\necho {what} >>"{self.work}/$host/log"\n'
            write(self.work / "bin" / name, script, 0o755)

    def add(self, name, fact=None, **variables):
        self.freeze(name, fact or {"frozen": False})
        write(self.work / name / "log", "", 0o666)
        self.hosts[name] = {
            **self.reach,
            "factsd_fact_path": f"{self.work}/{name}/facts",
            "ansible_pipelining": True,
            "ansible_python_interpreter": "/usr/bin/python3",
            **variables,
        }
        return self

    def freeze(self, name, fact=FREEZE):
        return write(self.fact(name), fact)

    def fact(self, name):
        return self.work / name / "facts/exception.fact"

    def step(self, name, on="{{ inventory_hostname }}", **keywords):
        return {"name": name, "raw": f"{self.work}/bin/step {name} {on}", **keywords}

    def upgrade(self, **keywords):
        line = f"{self.work}/bin/apt-get -y upgrade {{{{ inventory_hostname }}}}"
        return {"name": "upgrade", "raw": line, **keywords}

    def reboot(self, **keywords):
        return {"name": "reboot", "raw": f"{self.work}/bin/reboot {{{{ inventory_hostname }}}}", **keywords}

    def freezing(self, name, fact=FREEZE):
        """A task after which the host is frozen, as if by someone at its console."""
        arguments = {"content": json.dumps(fact), "dest": str(self.fact(name))}
        return {"copy": arguments, "delegate_to": "localhost", "when": f"inventory_hostname == '{name}'"}

    def play(self, tasks, *arguments, **keywords):
        return self.run([{"tasks": tasks, **keywords}], *arguments)

    def run(self, plays, *arguments):
        plays = [{"hosts": "all", "gather_facts": False, **play} for play in plays]
        return self.ansible.playbook(write(self.work / "play.yml", plays), self.inventory(), *arguments)

    def inventory(self):
        return write(self.work / "inventory.json", {"all": {"hosts": self.hosts}})

    def take_logs(self):
        """What was done to each host since the last call."""
        logs = {name: " ".join((self.work / name / "log").read_text().split()) for name in self.hosts}
        for name in self.hosts:
            write(self.work / name / "log", "", 0o666)
        return logs

    def journal(self, name):
        path = self.work / name / "facts/.factsd/journal.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def outcomes(played, task):
    return {name: result["outcome"] for name, result in played.of(task).items()}


def held(played):
    """The host, the action and the verdict of each entry of `factsd_skipped`."""
    return sorted((row["host"], row["skipped"], row["verdict"]) for row in played.stats["factsd_skipped"])
