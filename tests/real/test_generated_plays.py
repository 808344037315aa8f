"""A seeded property: a clear host notices neither enforcement nor the freezes of the other hosts."""

import random

import pytest
from programs import VERSIONS, Ansible, write
from rolling import FREEZE, Fleet

HOSTS = ["a", "b", "c", "d"]
FACTS = [FREEZE, FREEZE, "{,}", {**FREEZE, "only": "packages"}, {**FREEZE, "only": "reboot"}]
PLAY_KEYWORDS = [
    {},
    {"serial": 1},
    {"serial": 2, "max_fail_percentage": 0},
    {"any_errors_fatal": True},
    {"serial": [1, 3], "any_errors_fatal": True, "force_handlers": True},
    {"strategy": "free"},
]


class Generator:
    def __init__(self, fleet, seed):
        self.fleet, self.random, self.count = fleet, random.Random(seed), 0

    def play(self):
        keywords = self.random.choice(PLAY_KEYWORDS)
        self.is_free = "strategy" in keywords
        handlers = [self.fleet.step("handler")]
        return {"hosts": HOSTS, "tasks": self.tasks(5, depth=0), "handlers": handlers, **keywords}

    def tasks(self, count, depth):
        return [self.task(depth) for _ in range(count)]

    def task(self, depth):
        self.count += 1
        name, fleet = f"t{self.count}", self.fleet
        makers = [
            lambda: fleet.step(name),
            lambda: fleet.step(name, notify="handler"),
            lambda: fleet.step(name, loop=[1, 2]),
            lambda: fleet.step(name, delegate_to=self.random.choice(["localhost", "lb"])),
            lambda: fleet.step(name, when=f"inventory_hostname != '{self.random.choice(HOSTS)}'"),
            lambda: fleet.step(name, register="result", until="result.rc == 0", changed_when="result.rc > 0"),
            lambda: {**fleet.upgrade(), "name": name},
            lambda: {**fleet.reboot(), "name": name},
            lambda: {"name": name, "raw": "exit 3", "ignore_errors": True},
            lambda: {"name": name, "debug": {"msg": "{{ inventory_hostname }}"}},
        ]
        if not self.is_free:
            makers.append(lambda: self.run_once(name))
        if depth < 2:
            makers += [lambda: self.block(depth + 1), lambda: self.include(name, depth + 1)]
        return self.random.choice(makers)()

    def run_once(self, name):
        """It may land on another host, so what counts is the result that each host is given."""
        once = {
            "name": "once",
            "raw": f"{self.fleet.work}/bin/step once lb",
            "run_once": True,
            "register": "once",
        }
        return {"block": [once, {"name": name, "debug": {"msg": "{{ once.rc }} {{ once.changed }}"}}]}

    def block(self, depth):
        failing = [{"name": f"fail{self.count}", "fail": {}}] if self.random.random() < 0.5 else []
        return {
            "block": self.tasks(2, depth) + failing,
            "rescue": self.tasks(1, depth),
            "always": self.tasks(1, depth),
        }

    def include(self, name, depth):
        return {
            "name": name,
            "include_tasks": str(write(self.fleet.work / f"{name}.yml", self.tasks(2, depth))),
        }


def seen_by(host, played, logs):
    events = [event for event in played.events if event["host"] == host and event["task"] != "once"]
    results = [(event["task"], event["result"]) for event in events]
    fields = ("outcome", "changed", "rc", "msg", "stdout", "attempts")
    return logs[host], [
        (task, sorted(result), [result.get(name) for name in fields]) for task, result in results
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_clear_host_gets_the_same_tasks_and_results(work, seed):
    fleet = Fleet(Ansible(VERSIONS[seed % len(VERSIONS)], work).install())
    generator = Generator(fleet, seed)
    plays = [generator.play(), generator.play()]
    clear = generator.random.sample(HOSTS, generator.random.choice([1, 2]))
    for name in [*HOSTS, "lb"]:
        fleet.add(name, None if name in [*clear, "lb"] else generator.random.choice(FACTS))

    plain, plain_logs = fleet.run(plays).ok(), fleet.take_logs()
    fleet.ansible.enforce()
    enforced, logs = fleet.run(plays), fleet.take_logs()
    for host in clear:
        assert seen_by(host, enforced, logs) == seen_by(host, plain, plain_logs)
    for host in HOSTS:
        is_held = host not in clear and "only" not in fleet.fact(host).read_text()
        assert not (is_held and logs[host]), host
