"""The role `skip_frozen`, and the `patch` playbook that uses it."""

import csv

from pretend import day
from programs import needs_root, write
from sshd import free_port

FREEZE = {"frozen": True, "ticket": "CHG1", "reason": "=migration", "owner": "dba", "expires": "2999-01-01"}
FACTS = {
    "a-frozen": FREEZE,
    "b-broken": "{,}",
    "c-clear": {"frozen": False},
    "d-no-reboot": {**FREEZE, "ticket": "CHG2", "only": ["reboot"]},
}


def fleet(ansible, reach):
    hosts = {}
    for name, fact in FACTS.items():
        path = write(ansible.work / name / "exception.fact", fact).parent
        own = {"factsd_fact_path": str(path), "ansible_python_interpreter": str(ansible.python)}
        hosts[name] = {**reach, **own}
    return hosts


def test_the_role_ends_each_host_that_may_not_change_under_serial_tags_and_check_mode(ansible):
    task = {"name": "change", "debug": {}, "tags": "mine"}
    keywords = {"roles": ["factsd.core.skip_frozen"], "serial": 1}
    played = (
        ansible.install()
        .play(
            [task], fleet(ansible, {"ansible_connection": "local"}), "--tags", "mine", "--check", **keywords
        )
        .ok()
    )
    assert list(played.of("change")) == ["c-clear"]
    assert "CHG1 (=migration)" in played.of("Say why this host is skipped")["a-frozen"]["msg"]


@needs_root
def test_the_patch_play_runs_tagged_tasks_and_handlers_and_lists_the_skipped(ansible, sshd, work):
    tasks = [
        {
            "name": "tagged",
            "debug": {"msg": "{{ guard.verdict }}"},
            "changed_when": True,
            "notify": "restart",
            "tags": "mine",
        },
        {"name": "untagged", "debug": {}},
    ]
    settings = {
        "factsd_patch_tasks": str(write(work / "tasks.yml", tasks)),
        "factsd_patch_handlers": str(write(work / "handlers.yml", [{"name": "restart", "debug": {}}])),
        "factsd_patch_serial": 1,
        "factsd_patch_reboot": "always",
    }
    inventory = write(work / "hosts.json", {"all": {"hosts": fleet(ansible, sshd.host("root"))}})
    # In check mode the reboot module only says that it would.
    flags = ("--check", "--tags", "mine,reboot", "-e", f"@{write(work / 'settings.json', settings)}")
    played = ansible.enforce().playbook("factsd.core.patch", inventory, *flags)

    assert list(played.of("tagged")) == list(played.of("restart")) == ["c-clear", "d-no-reboot"]
    assert "untagged" not in played.output
    rebooting = played.of("Reboot the host")
    assert [name for name, result in rebooting.items() if result["outcome"] != "skipped"] == ["c-clear"]
    rows = list(csv.reader((work / "factsd-skipped.csv").read_text().splitlines()))
    assert [row[:5] for row in rows[1:]] == [
        ["a-frozen", "packages", "frozen", "CHG1", "dba"],
        ["b-broken", "packages", "unknown", "", ""],
        ["d-no-reboot", "reboot", "frozen", "CHG2", "dba"],
    ]
    assert rows[1][5] == "'=migration" and "ticket CHG1, owner dba" in played["Skipped hosts"]["msg"][0]
    assert played.status == 2


def test_the_patch_plays_list_has_the_unreachable_and_is_never_an_earlier_runs(newest, work):
    down = {
        "ansible_host": "127.0.0.1",
        "ansible_port": free_port(),
        "ansible_ssh_common_args": "-F /dev/null",
    }
    hosts = {"a-down": down, **fleet(newest, {"ansible_connection": "local", "ansible_become": False})}
    inventory = write(work / "hosts.json", {"all": {"hosts": hosts}})
    report = work / "factsd-skipped.csv"

    def patch(task, limit):
        settings = (
            "-e",
            f"factsd_patch_tasks={write(work / 'tasks.yml', [task])}",
            "-e",
            "factsd_patch_serial=1",
        )
        status = newest.install().playbook("factsd.core.patch", inventory, "--limit", limit, *settings).status
        rows = csv.DictReader(report.read_text().splitlines()) if report.exists() else None
        return status, rows and [(row["host"], row["verdict"]) for row in rows]

    assert patch({"debug": {}}, "a-*,c-*") == (2, [("a-down", "unreachable"), ("a-frozen", "frozen")])
    assert patch({"debug": {}}, "a-down") == (2, [("a-down", "unreachable")])
    assert patch({"fail": {}}, "c-*") == (2, None)
    assert patch({"debug": {}}, "c-*") == (0, [])


def test_the_guard_and_the_patch_plays_list_say_when_a_host_is_next_clear(newest, work):
    write(work / "factsd.yml", {"calendar": [{"reason": "launch", "expires": day(3)}]})
    hosts = fleet(newest, {"ansible_connection": "local", "ansible_become": False})
    inventory = write(work / "hosts.json", {"all": {"hosts": {"c-clear": hosts["c-clear"]}}})
    tasks = f"factsd_patch_tasks={write(work / 'none.yml', [])}"
    newest.install().playbook("factsd.core.patch", inventory, "-e", tasks)
    (row,) = csv.DictReader((work / "factsd-skipped.csv").read_text().splitlines())
    assert row["next_clear"] == f"{day(4)}T00:00:00Z"
