"""The collection over real SSH, to hosts with no Python."""

import os

import pytest
from programs import AGENT, LOCAL_ONLY, needs_root, write
from sshd import PASSWORD, USERS

pytestmark = needs_root
WHO = '#!/bin/sh\necho "{\\"uid\\": $(id -u), \\"said\\": \\"$SAID\\", \\"umask\\": \\"$(umask)\\"}"\n'


@pytest.fixture(autouse=True)
def who_fact(work):
    write(work / "facts/who.fact", WHO, 0o755)


def gather(ansible, hosts, *arguments, **keywords):
    task = {"name": "gather", "factsd.core.local_facts": {"fact_path": f"{ansible.work}/facts"}, **keywords}
    return ansible.play([task], hosts, *arguments)


def who(result):
    return result["ansible_facts"]["ansible_local"]["who"]


def test_a_warm_host_costs_one_call_with_or_without_pipelining(ansible, sshd, work):
    ansible.install()
    play = {"gather_facts": True, "fact_path": f"{work}/facts", "gather_subset": LOCAL_ONLY}
    ansible.play([], {"a": sshd.host("free")}, **play).ok()
    for pipelining in (False, True):
        before = sshd.sessions()
        played = ansible.play([], {"a": sshd.host("free", ansible_pipelining=pipelining)}, **play).ok()
        assert sshd.sessions() - before == 1
        assert who(played["Gathering Facts"]) == {"uid": USERS["free"], "said": "", "umask": "0022"}
        assert "WARNING" not in played.output
    assert not list(sshd.home("free").glob(".ansible/tmp/*"))


def test_a_first_run_costs_two_calls_with_or_without_sudo(ansible, sshd):
    gather(ansible.install(), {"a": sshd.host("free")}).ok()
    assert sshd.sessions() == 2
    gather(ansible, {"a": sshd.host("free")}, become=True).ok()
    assert sshd.sessions() == 4


def test_become_environment_and_check_mode(ansible, sshd):
    hosts = {
        "root": sshd.host("free"),
        "root-piped": sshd.host("free", ansible_pipelining=True),
        "root-password": sshd.host("asked", ansible_become_password=PASSWORD),
        "service": sshd.host("free", ansible_become_user="service"),
        "service-password": sshd.host(
            "asked", ansible_become_user="service", ansible_become_password=PASSWORD
        ),
        "nobody": sshd.host("free", ansible_become_user="nobody"),
        "root-keeps-home": sshd.host("free", ansible_become_flags="-E -S -n"),
    }
    played = gather(
        ansible.install(), hosts, "--check", become=True, environment={"SAID": "it's {a} $b"}
    ).ok()
    uids = {"root": 0, "service": USERS["service"], "nobody": 65534}
    for name, result in played.of("gather").items():
        assert (who(result)["uid"], who(result)["said"]) == (uids[name.split("-")[0]], "it's {a} $b")
    assert [copy.stat().st_uid for copy in sshd.copies("root")] == [0]
    assert sshd.copies("free") == []


def test_a_login_shell_under_sudo_leaves_the_launcher_whole(ansible, sshd):
    host = sshd.host("free", ansible_become_flags="-i")
    assert who(gather(ansible.install(), {"a": host}, become=True).ok()["gather"])["uid"] == 0


def test_parallel_first_runs_damage_and_upgrades_heal(newest, sshd):
    hosts = {f"alias{number}": sshd.host("free") for number in range(5)}
    gather(newest.install(), hosts).ok()
    (copy,) = sshd.copies("free")
    whole = copy.read_bytes()
    assert whole == AGENT.read_bytes()
    for damaged in (whole[:100_000], bytes(len(whole))):
        copy.write_bytes(damaged)
        gather(newest, {"a": sshd.host("free")}).ok()
        assert copy.read_bytes() == whole

    newer = write(newest.work / "newer", whole + b"\0", 0o755)
    assert newest.factsd("install", "--binary", newer).returncode == 0
    gather(newest, {"a": sshd.host("free")}).ok()
    assert [each.stat().st_size for each in sshd.copies("free")] == [len(whole) + 1]


def test_a_place_that_will_not_do_names_the_setting(newest, sshd, work):
    theirs, shared = work / "theirs", work / "shared"
    theirs.mkdir(), shared.mkdir()
    os.chown(theirs, USERS["free"], 0)
    shared.chmod(0o1777)
    (shared / "factsd-0").mkdir(mode=0o700)
    os.chown(shared / "factsd-0", USERS["free"], 0)
    hosts = {
        "read-only": sshd.host("readonly"),
        "noexec": sshd.host("noexec"),
        "could replace": sshd.host("root", factsd_remote_dir=str(theirs)),
        "replace factsd": sshd.host("root", factsd_remote_dir=str(shared)),
        "is expanded": sshd.host("free", factsd_remote_dir="$HOME/x"),
        "moved": sshd.host("noexec", factsd_remote_dir=str(shared)),
        "moved too": sshd.host("readonly", factsd_remote_dir=str(shared)),
    }
    results = gather(newest.install(), hosts).of("gather")
    assert who(results.pop("moved"))["uid"] == USERS["noexec"]
    assert who(results.pop("moved too"))["uid"] == USERS["readonly"]
    for cause, result in results.items():
        assert (
            result["outcome"] == "failed" and cause in result["msg"] and "factsd_remote_dir" in result["msg"]
        )


def test_freeze_guard_and_thaw_with_delegation_and_no_log(ansible, sshd, work):
    hosts = {
        "web": sshd.host("free", factsd_fact_path=f"{work}/web"),
        "db": sshd.host("free", factsd_fact_path=f"{work}/db"),
    }
    freeze = {"ticket": "CHG1", "reason": "secret {{ '{{' }} 1 + 1 }}", "for": "14d"}
    on_db = {"delegate_to": "db", "become": True}
    tasks = [
        {"name": "check", "factsd.core.freeze": freeze, "check_mode": True, **on_db, "no_log": True},
        {"name": "before", "factsd.core.freeze_guard": {}, **on_db},
        {"name": "freeze", "factsd.core.freeze": freeze, **on_db, "no_log": True, "register": "first"},
        {"name": "again", "factsd.core.freeze": freeze, **on_db, "no_log": True, "register": "second"},
        {"name": "changes", "assert": {"that": ["first is changed", "second is not changed"]}},
        {"name": "after", "factsd.core.freeze_guard": {}, **on_db, "no_log": True},
        {"name": "own", "factsd.core.freeze_guard": {}},
    ]
    played = ansible.install().play(tasks, hosts, "--limit", "web", "-vvv").ok()
    assert (played["before"]["verdict"], played["own"]["verdict"]) == ("clear", "clear")
    assert "secret" not in played.output

    tasks = [
        {"name": "guard", "factsd.core.freeze_guard": {}, "register": "guard"},
        {"name": "show", "debug": {"msg": "{{ guard.exemptions[0].reason }}"}},
        {"name": "thaw", "factsd.core.freeze": {"state": "absent"}, "become": True},
    ]
    played = ansible.play(tasks, hosts, "--limit", "db", "--diff").ok()
    assert (played["guard"]["verdict"], played["guard"]["exemptions"][0]["owner"]) == ("frozen", "free")
    assert played["show"]["msg"] == "secret {{ 1 + 1 }}"
    assert "db is frozen: CHG1 (secret" in played.output
    assert played["thaw"]["verdict"] == "clear" and '-    "frozen": true' in played.output
