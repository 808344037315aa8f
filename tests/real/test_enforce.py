"""Enforcement over a real sshd: nothing reaches a frozen host, and a clear one notices nothing."""

import json
import os

import pytest
from programs import LOCAL_ONLY, needs_root, program, write
from sshd import PASSWORD

pytestmark = needs_root
FREEZE = {"frozen": True, "ticket": "CHG1", "reason": "migration", "owner": "dba", "expires": "2999-01-01"}
OUT = "{{ out }}"


def host(sshd, name, fact=None, user="root", **variables):
    """A host whose facts and whose changes each have a directory of their own."""
    home = sshd.work.parent / name
    write(home / "facts/exception.fact", fact or {"frozen": False})
    (home / "out").mkdir()
    (home / "out").chmod(0o777)
    own = {"factsd_fact_path": f"{home}/facts", "out": f"{home}/out", "ansible_pipelining": True}
    return sshd.host(user, **{**own, "ansible_python_interpreter": "/usr/bin/python3", **variables})


def changes(work, name):
    return sorted(path.name for path in (work / name / "out").iterdir())


def touch(name, **keywords):
    return {"name": name, "raw": f"touch {OUT}/{name}", "ignore_errors": True, **keywords}


def outcomes(played, task):
    return {name: result["outcome"] for name, result in played.of(task).items()}


def test_no_kind_of_task_reaches_a_frozen_host_and_a_clear_one_gets_the_same(ansible, sshd, work):
    write(work / "script.sh", '#!/bin/sh\ntouch "$1"\n', 0o755)
    write(work / "source.j2", "{{ 1 + 1 }}\n")
    write(
        work / "action_plugins/direct.py",
        "from ansible.plugins.action import ActionBase\nclass ActionModule(ActionBase):\n"
        "    def run(self, tmp=None, task_vars=None):\n"
        "        try:\n            self._connection.exec_command('touch ' + self._task.args['path'])\n"
        "        except Exception:\n            pass\n        return {}\n",
    )
    changing = [
        {"name": "command", "command": f"touch {OUT}/command", "failed_when": False},
        {"name": "raw", "raw": f"touch {OUT}/raw", "ignore_unreachable": True},
        {"name": "script", "script": f"script.sh {OUT}/script"},
        {"name": "copy", "copy": {"content": "a", "dest": f"{OUT}/copy"}},
        {"name": "template", "template": {"src": "source.j2", "dest": f"{OUT}/template"}},
        {"name": "loop", "raw": f"touch {OUT}/{{{{ item }}}}", "loop": ["one", "two"]},
        {"name": "async", "command": f"touch {OUT}/async", "async": 30, "poll": 1},
        {"name": "direct", "direct": {"path": f"{OUT}/direct"}},
    ]
    reading = [
        {"name": "stat", "stat": {"path": "/"}},
        {"name": "debug", "debug": {}, "changed_when": True, "notify": "handler"},
        {"name": "declared", "raw": "true", "vars": {"factsd_read_only": True}},
        {"name": "check", "copy": {"content": "a", "dest": f"{OUT}/check"}, "check_mode": True},
    ]
    tasks = [*reading, *({**task, "ignore_errors": True} for task in changing)]
    handlers = [touch("handler")]
    plain = ansible.install().play(tasks, {"plain": host(sshd, "plain")}, handlers=handlers).ok()
    hosts = {"clear": host(sshd, "clear"), "frozen": host(sshd, "frozen", FREEZE)}
    played = ansible.enforce().play(tasks, hosts, handlers=handlers)

    assert changes(work, "frozen") == []
    assert changes(work, "clear") == changes(work, "plain") and len(changes(work, "plain")) == 10
    for task in [*tasks, *handlers]:
        results, unguarded = played.of(task["name"]), plain[task["name"]]
        assert results["frozen"]["outcome"] == ("ok" if task in reading else "failed"), task
        assert set(results["clear"]) == set(unguarded), task
        assert [results["clear"].get(key) for key in ("outcome", "changed", "rc")] == [
            unguarded.get(key) for key in ("outcome", "changed", "rc")
        ], task
    refusal = played.of("raw")["frozen"]["msg"]
    assert all(part in refusal for part in ("CHG1", "migration", "dba", "-m factsd.core.override"))
    assert f" -i {ansible.work}/" in refusal


def test_a_change_costs_one_more_call_and_a_read_none(newest, sshd):
    hosts = {"a": host(sshd, "a")}

    def calls(task):
        before = sshd.sessions()
        newest.play([task], hosts).ok()
        return sshd.sessions() - before

    newest.install()
    calls({"factsd.core.freeze_guard": {}})
    tasks = [{"stat": {"path": "/"}}, {"command": "true"}]
    reading, changing = map(calls, tasks)
    newest.env["ANSIBLE_VARS_ENABLED"] = "host_group_vars,factsd.core.enforce"
    assert list(map(calls, tasks)) == [reading, changing + 1]


def test_no_way_of_starting_a_play_gets_round_it(ansible, sshd, work):
    hosts = {"clear": host(sshd, "clear"), "frozen": host(sshd, "frozen", FREEZE)}
    ansible.enforce()
    ansible.play([touch("first"), touch("start")], hosts, "--start-at-task", "start")
    ansible.play([touch("tags")], hosts, "--skip-tags", "always")
    ansible.play([touch("free")], hosts, strategy="free")
    ansible.play([touch("forced", check_mode=False)], hosts, "--check")
    ansible.env["ANSIBLE_RUN_VARS_PLUGINS"] = "start"
    ad_hoc = ansible.run("ansible", "all", "-i", "inventory.json", "-m", "raw", "-a", f"touch {OUT}/adhoc")
    assert ad_hoc.returncode == 2 and "factsd refuses" in ad_hoc.stdout + ad_hoc.stderr
    assert changes(work, "clear") == ["adhoc", "forced", "free", "start", "tags"]
    assert changes(work, "frozen") == []


def test_sudo_unknown_overrides_and_a_freeze_in_mid_play(ansible, sshd, work):
    asked = {"ansible_become_password": PASSWORD, "ansible_pipelining": False}
    hosts = {
        "sudo": host(sshd, "sudo", user="asked", **asked),
        "service": host(sshd, "service", user="free", ansible_become_user="nobody"),
        "frozen": host(sshd, "frozen", FREEZE, user="asked", **asked),
        "unknown": host(sshd, "unknown", '{"frozen": true,}', user="free"),
        "listed": host(sshd, "listed", factsd_freezes=[{"reason": "launch"}]),
    }
    override = {"ticket": "INC1", "reason": "hotfix", "for": "1h"}
    as_root = {"vars": {"ansible_become_user": "root"}}
    tasks = [
        touch("before"),
        {"factsd.core.override": override, **as_root},
        touch("overridden"),
        {"factsd.core.override": {"state": "absent"}, **as_root},
        {
            "factsd.core.freeze": {"ticket": "CHG2", "reason": "r", "for": "1d"},
            "ignore_errors": True,
            **as_root,
        },
        touch("after"),
    ]
    played = ansible.enforce().play(tasks, hosts, become=True).ok()
    assert {name: changes(work, name) for name in hosts} == {
        **dict.fromkeys(("sudo", "service"), ["before", "overridden"]),
        **dict.fromkeys(("frozen", "unknown", "listed"), ["overridden"]),
    }
    assert "trailing comma" in played.of("before")["unknown"]["msg"]


def test_each_task_asks_for_its_own_action(ansible, sshd, work):
    # Stand-ins take the place of whatever would reboot or upgrade this machine.
    for module in ("apt", "shutdown"):
        write(work / f"library/{module}", "#!/bin/sh\n# WANT_JSON\necho {}\n")
    write(work / "bin/reboot", "#!/bin/sh\n", 0o755)
    write(work / "bin/dnf", "#!/bin/sh\n", 0o755)
    tasks = [
        {"name": "packages", "apt": {}},
        {"name": "packages by hand", "shell": f"cd / && env A=1 {work}/bin/dnf -y upgrade"},
        {"name": "reboot", "shutdown": {}},
        {"name": "reboot by hand", "command": {"argv": [f"{work}/bin/reboot"]}},
        {"name": "other", "raw": "echo reboot"},
    ]
    hosts = {scope: host(sshd, scope, {**FREEZE, "only": [scope]}) for scope in ("packages", "reboot")}
    played = ansible.enforce().play([{**task, "ignore_errors": True} for task in tasks], hosts)
    for task in tasks:
        assert outcomes(played, task["name"]) == {
            scope: "failed" if task["name"].startswith(scope) else "ok" for scope in hosts
        }, task


def test_the_reboot_module_does_not_take_a_refusal_for_success(ansible, sshd, work):
    task = {"name": "reboot", "reboot": {"reboot_command": f"/bin/touch {OUT}/rebooted", "reboot_timeout": 1}}
    played = ansible.enforce().play([task], {"frozen": host(sshd, "frozen", {**FREEZE, "only": "reboot"})})
    assert "factsd refuses reboot" in played["reboot"]["msg"] and changes(work, "frozen") == []


def test_a_task_is_judged_by_the_host_that_it_reaches(ansible, sshd, work):
    by_name = {"factsd_fact_path": f"{work}/{{{{ inventory_hostname }}}}/facts"}
    hosts = {"web": host(sshd, "web", **by_name), "db": host(sshd, "db", FREEZE, **by_name)}
    tasks = [
        touch("on db", delegate_to="db"),
        touch("on web", delegate_to="web"),
        touch("on the controller", delegate_to="localhost", raw="true"),
        {"name": "guard", "factsd.core.freeze_guard": {}, "delegate_to": "db"},
    ]
    played = ansible.enforce().play(tasks, hosts)
    assert outcomes(played, "on db") == {"web": "failed", "db": "failed"}
    assert outcomes(played, "on web") == outcomes(played, "on the controller") == {"web": "ok", "db": "ok"}
    assert played.of("guard")["web"]["verdict"] == "frozen"

    write(work / "factsd.yml", {"calendar": [{"reason": "year end"}]})
    played = ansible.play(tasks[2:3], hosts, "--limit", "web")
    assert "year end" in played["on the controller"]["msg"]


def test_synchronize_asks_about_the_host_that_it_writes_to(ansible, sshd, work):
    program("rsync")
    write(work / "payload", "a")
    hosts = {"clear": host(sshd, "clear"), "frozen": host(sshd, "frozen", FREEZE)}
    push = {"src": f"{work}/payload", "use_ssh_args": True}
    tasks = [
        {"name": "push", "ansible.posix.synchronize": {**push, "dest": f"{OUT}/pushed"}},
        {
            "name": "delegated",
            "ansible.posix.synchronize": {**push, "dest": f"{OUT}/delegated"},
            "delegate_to": "localhost",
        },
    ]
    played = (
        ansible.enforce().with_collections().play([{**task, "ignore_errors": True} for task in tasks], hosts)
    )
    assert changes(work, "frozen") == [] and "pushed" in changes(work, "clear"), played.output
    assert "factsd refuses" in played.of("delegated")["frozen"]["msg"]
    assert "factsd" not in played.of("delegated")["clear"].get("msg", "")


def test_mitogen_gathers_with_factsd_and_is_refused_too(ansible, sshd, work):
    hosts = {"clear": host(sshd, "clear"), "frozen": host(sshd, "frozen", FREEZE)}
    tasks = [touch("raw"), {"name": "copy", "copy": {"content": "a", "dest": f"{OUT}/copy"}}]
    played = ansible.enforce().with_mitogen().play(tasks, hosts, gather_facts=True, gather_subset=LOCAL_ONLY)
    # Only factsd knows of `factsd_fact_path`.
    assert played.of("Gathering Facts")["frozen"]["ansible_facts"]["ansible_local"] == {"exception": FREEZE}
    assert (changes(work, "clear"), changes(work, "frozen")) == (["copy", "raw"], []), played.output


@pytest.mark.parametrize("shell", ["zsh", "tcsh", "fish"])
def test_the_agent_starts_under_any_shell(newest, sshd, shell):
    other = {"ansible_shell_executable": program(shell)}
    hosts = {
        "plain": host(sshd, "plain", FREEZE, user="free", **other),
        "sudo": host(sshd, "sudo", FREEZE, user="free", ansible_become=True, **other),
    }
    played = newest.install().play([{"name": "guard", "factsd.core.freeze_guard": {}}], hosts).ok()
    assert [result["verdict"] for result in played.of("guard").values()] == ["frozen", "frozen"]


def test_the_command_line_stays_short_whatever_the_policy(newest, sshd, work):
    ignores = [{"rule": "hyphenated-key", "key": f"k{n}", "reason": "r" * 200} for n in range(10)]
    calendar = [{"reason": f"{n} " + "r" * 200, "starts": "2999-01-01"} for n in range(50)]
    write(work / "factsd.yml", {"owners": [os.getuid()], "ignore": ignores, "calendar": calendar})
    logged = {"ansible_ssh_executable": f"{work}/ssh"}
    write(
        work / "ssh",
        f'#!/bin/sh\nfor last; do :; done; echo ${{#last}} >>{work}/lengths\nexec ssh "$@"\n',
        0o755,
    )
    by_file = {"ansible_become_password": PASSWORD, "ansible_pipelining": False}
    hosts = {
        "piped": host(sshd, "piped", user="free", **logged),
        "filed": host(sshd, "filed", user="asked", **by_file, **logged),
    }
    tasks = [
        {"factsd.core.freeze": {"ticket": "CHG1", "reason": "r", "for": "1d"}},
        {"name": "guard", "factsd.core.freeze_guard": {}},
    ]
    played = newest.install().play(tasks, hosts, become=True).ok()
    assert [len(result["exemptions"]) for result in played.of("guard").values()] == [51, 51]
    assert 1000 < max(map(json.loads, (work / "lengths").read_text().split())) < 4000
    assert not list(sshd.home("asked").glob(".ansible/tmp/*"))
