"""The controller's side: devices, hosts' replies, cached facts, `doctor`, and a hook that cannot be set."""

import json

import pytest
from programs import LOCAL_ONLY, Ansible, write
from rolling import OVERRIDE
from sshd import free_port

GUARD = {"name": "guard", "factsd.core.freeze_guard": {"on_unknown": "warn"}}
FREEZE = {"ticket": "CHG1", "reason": "migration", "for": "1d"}


def local(ansible, **variables):
    own = {"ansible_python_interpreter": str(ansible.python), "factsd_fact_path": f"{ansible.work}/facts"}
    return {"ansible_connection": "local", **own, **variables}


@pytest.mark.parametrize("connection", ["network_cli", "netconf", "httpapi"])
def test_a_device_is_never_taken_for_the_controller(work, connection):
    # The collections of the `ansible` package are made for this ansible-core.
    ansible = Ansible("2.19", work)
    reach = {"ansible_host": "127.0.0.1", "ansible_port": free_port()}
    system = {
        "network_cli": "cisco.ios.ios",
        "netconf": "ansible.netcommon.default",
        "httpapi": "arista.eos.eos",
    }
    switch = local(ansible, ansible_connection=f"ansible.netcommon.{connection}", **reach)
    if connection != "netconf":
        switch["ansible_network_os"] = system[connection]
    tasks = [
        GUARD,
        {"name": "freeze", "factsd.core.freeze": FREEZE, "ignore_errors": True},
        {"name": "show", "debug": {}},
        {"name": "change", "raw": f"touch {work}/{{{{ inventory_hostname }}}}", "ignore_errors": True},
    ]
    played = (
        ansible.enforce()
        .with_collections()
        .play(tasks, {"clear": switch, "frozen": {**switch, "no_patch": True}})
    )
    assert [result["verdict"] for result in played.of("guard").values()] == ["unknown"] * 2, played.output
    assert [result["outcome"] for result in played.of("freeze").values()] == ["failed"] * 2
    assert not (work / "facts").exists()
    assert played.of("show")["frozen"]["outcome"] == "ok"
    assert played.of("change")["frozen"]["outcome"] == "skipped" and not (work / "frozen").exists()
    assert (work / "clear").exists(), played.output

    ansible.play(tasks[-1:], {"frozen": {**switch, "no_patch": True}}, *OVERRIDE).ok()
    assert (work / "frozen").exists() and not (work / "facts").exists()


def test_a_host_with_no_agent_is_unknown_unless_it_cannot_hold_facts(newest, work):
    newest.enforce().env["PATH"] = f"{work}/bin:{newest.env['PATH']}"
    found = {}
    for platform, has_facts in (("Linux mips", False), ("FreeBSD amd64", False), ("FreeBSD amd64", True)):
        write(work / "bin/uname", f"#!/bin/sh\necho {platform}\n", 0o755)
        if has_facts:
            (work / "facts").mkdir()
        played = newest.play([{"name": "change", "raw": f"touch {work}/changed"}], {"a": local(newest)})
        found[platform, has_facts] = played["change"]["outcome"]
    assert list(found.values()) == ["skipped", "ok", "skipped"]


def test_a_reply_changes_nothing_but_its_own_hosts_facts(ansible, work):
    reply = {
        "ansible_facts": {"ansible_local": {"a": 1}, "ansible_connection": "ssh", "no_patch": False},
        "add_host": {"host_name": "intruder", "groups": [], "host_vars": {}},
    }
    tasks = [
        {"name": "gather", "factsd.core.local_facts": {}},
        {"name": "hosts", "debug": {"msg": "{{ groups.all }}"}},
    ]
    (arch,) = {path.name.split("-")[1] for path in ansible.install().collection.glob("bin/*")}
    write(
        work / "liar", f"#!/bin/sh\necho 'factsd-launch: started {arch}'; echo '{json.dumps(reply)}'\n", 0o755
    )
    played = ansible.play(tasks, {"a": local(ansible, ansible_shell_executable=f"{work}/liar")}).ok()
    assert played["gather"]["ansible_facts"] == {"ansible_local": {"a": 1}}
    assert played["hosts"]["msg"] == ["a"]


def test_freezing_and_thawing_refresh_the_facts_that_were_gathered(ansible, work):
    write(work / "facts/app.fact", {"a": 1})
    cache = ("gathering = smart", "fact_caching = jsonfile", f"fact_caching_connection = {work}/cache")
    ansible.install().configure(*cache)
    show = {
        "name": "show",
        "debug": {"msg": "{{ [ansible_local.app.a, ansible_local.exception.change_control.frozen] }}"},
    }
    hosts, gathering = {"a": local(ansible)}, {"gather_facts": None, "gather_subset": LOCAL_ONLY}
    for arguments, is_frozen in ((FREEZE, True), ({"state": "absent"}, False)):
        ansible.play([{"factsd.core.freeze": arguments}], hosts, **gathering).ok()
        played = ansible.play([show], hosts, **gathering).ok()
        assert "Gathering Facts" not in played.output and played["show"]["msg"] == [1, is_frozen]


def test_module_defaults_for_gather_facts_are_honoured(ansible, work):
    write(work / "elsewhere/app.fact", {"a": 1})
    defaults = {
        "ansible.builtin.gather_facts": {"gather_subset": LOCAL_ONLY, "fact_path": f"{work}/elsewhere"}
    }
    # Should the defaults be dropped, Ansible's default subset must not find a real Facter.
    write(work / "bin/facter", "#!/bin/sh\necho {}\n", 0o755)
    ansible.install().env["PATH"] = f"{work}/bin:{ansible.env['PATH']}"
    played = ansible.play([], {"a": local(ansible)}, gather_facts=True, module_defaults=defaults).ok()
    facts = played["Gathering Facts"]["ansible_facts"]
    assert facts["ansible_local"] == {"app": {"a": 1}} and "ansible_system" not in facts


def test_a_hook_that_cannot_be_set_stops_the_run(ansible, work):
    hook = ansible.enforce().collection / "plugins/plugin_utils/hook.py"
    write(hook, hook.read_text().replace('"_transfer_data"', '"_renamed_in_a_later_ansible"'))
    played = ansible.play([{"raw": f"touch {work}/changed"}], {"a": local(ansible)})
    assert played.status != 0 and "cannot enforce freezes" in played.output
    assert not (work / "changed").exists() and ansible.factsd("doctor").returncode == 1


def test_doctor_says_what_to_add_and_what_cannot_load(ansible, work):
    def health():
        done = ansible.factsd("doctor", "--format", "json")
        checks = json.loads(done.stdout)["checks"]
        return done.returncode, {
            check["name"]: check["health"] for check in checks if check["health"] != "ok"
        }

    assert health() == (1, dict.fromkeys(("collection", "gathering", "enforcement"), "todo"))
    ansible.enforce()
    assert health() == (0, {})
    write(work / "factsd.yml", "enforcement: warn\n")
    assert health() == (1, {"enforcement": "todo"})

    assert "Removed" in ansible.factsd("install", "--remove").stdout and not ansible.collection.exists()
    write(work / "factsd.yml", "max_aeg: 1d\n")
    assert health() == (
        1,
        {"collection": "todo", **dict.fromkeys(("gathering", "enforcement", "policy"), "broken")},
    )
