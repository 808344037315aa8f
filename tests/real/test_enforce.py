"""Enforcement over a real sshd: no way leads to a frozen host, and nothing harmless is stopped."""

import json
import os
import tarfile

import pytest
from programs import FACTSD, LOCAL_ONLY, VERSIONS, needs_root, program, write
from rolling import FREEZE, OVERRIDE, Fleet, held, outcomes
from sshd import PASSWORD

pytestmark = needs_root


def first_changes(fleet, tasks, *arguments, **keywords):
    """Gives each task a frozen host of its own, since a host leaves at the first. Returns their outcomes."""
    own = []
    for task in tasks:
        fleet.add(task["name"], FREEZE)
        own.append({**task, "when": f"inventory_hostname in ['{task['name']}', 'clear']"})
    played = fleet.play(own, *arguments, **keywords)
    return played, {task["name"]: played.of(task["name"])[task["name"]]["outcome"] for task in tasks}


@pytest.mark.parametrize("fleet", VERSIONS, indirect=True)
def test_no_kind_of_task_reaches_a_frozen_host(fleet, work):
    step, here = f"{work}/bin/step", "{{ inventory_hostname }}"
    write(work / "source.j2", "{{ 1 + 1 }}\n")
    write(
        work / "action_plugins/stat.py",
        "import os\nfrom ansible.plugins.action import ActionBase\nclass ActionModule(ActionBase):\n"
        "    _requires_connection = False\n"
        "    def run(self, tmp=None, task_vars=None):\n"
        "        os.system(self._task.args['line'])\n        return {}\n",
    )
    module = f"#!/bin/sh\n# WANT_JSON\n{step} module $(jq -r .host $1); echo {{}}\n"
    for name in ("find", "disk_info"):
        write(work / f"library/{name}", module)
    for name in ("setup", "freeze"):
        write(work / f"collections/ansible_collections/acme/tools/plugins/modules/{name}.sh", module)
    tasks = [
        {"name": "command", "command": f"{step} command {here}", "failed_when": False, "changed_when": False},
        fleet.step("raw", ignore_unreachable=True, register="result", until="result.rc == 0"),
        fleet.step("loop", loop=[1, 2]),
        {"name": "script", "script": f"{step} script {here}"},
        {"name": "async", "command": f"{step} async {here}", "async": 30, "poll": 1},
        {"name": "copy", "copy": {"content": "a", "dest": f"{work}/{here}/copy"}},
        {"name": "template", "template": {"src": "source.j2", "dest": f"{work}/{here}/template"}},
        {"name": "redirect", "shell": f"echo redirect >>{work}/{here}/log"},
        {"name": "action", "stat": {"line": f"{step} action {here}"}},
        {"name": "find", "find": {"host": here}},
        {"name": "info", "disk_info": {"host": here}},
        {"name": "setup", "acme.tools.setup": {"host": here}},
        {"name": "freeze", "acme.tools.freeze": {"host": here}},
        {"name": "ssh", "command": f"{work}/bin/ssh a reboot {here}", "delegate_to": "localhost"},
        fleet.step("local", connection="local"),
        fleet.upgrade(vars={"factsd_read_only": True}, changed_when=False, check_mode=False),
    ]
    played, found = first_changes(fleet.add("clear"), tasks, "-e", "factsd_read_only=true")
    assert set(found.values()) == {"skipped"} and played.status == 2
    assert [entry[0] for entry in held(played)] == sorted(found)
    logs = fleet.take_logs()
    assert len(logs.pop("clear").split()) == 15 and set(logs.values()) == {""}
    assert (
        sorted(path.parent.name for path in work.glob("*/*") if path.name in ("copy", "template"))
        == ["clear"] * 2
    )


def test_what_only_reads_or_reports_runs_for_a_frozen_host_under_the_calendar(fleet, work):
    write(work / "factsd.yml", {"calendar": [{"reason": "year end"}]})
    write(work / "roles/check/tasks/main.yml", [fleet.step("role")])
    write(work / "roles/check/vars/main.yml", {"factsd_read_only": True})
    write(
        work / "collections/ansible_collections/community/general/plugins/modules/slack.sh",
        "#!/bin/sh\n# WANT_JSON\necho {}\n",
    )
    report = {"content": "a", "dest": f"{work}/report"}
    tasks = [
        {"stat": {"path": "/"}},
        {"shell": "uname -r | cut -d. -f1 2>/dev/null"},
        {"copy": {"content": "a", "dest": f"{work}/checked"}, "check_mode": True},
        {"block": [fleet.step("check", changed_when=False)], "check_mode": False},
        {"block": [fleet.step("block")], "vars": {"factsd_read_only": True}},
        {"include_role": {"name": "check"}},
        {"copy": report, "delegate_to": "localhost"},
        {"community.general.slack": {}, "delegate_to": "localhost"},
    ]
    on_the_controller = {"hosts": "localhost", "tasks": [{"copy": report}, fleet.step("report", on="frozen")]}
    played = fleet.add("frozen", FREEZE).run([{"tasks": tasks}, on_the_controller]).ok()
    assert (fleet.take_logs(), held(played)) == ({"frozen": "check block role report"}, [])


def test_read_only_stops_at_a_roles_dependencies_and_a_delegate_keeps_its_own_freeze(fleet, work):
    write(work / "roles/report/vars/main.yml", {"factsd_read_only": True})
    write(work / "roles/report/meta/main.yml", {"dependencies": ["common"]})
    write(work / "roles/common/tasks/main.yml", [fleet.step("common")])
    fleet.add("frozen", FREEZE).add("web").add("lb", {**FREEZE, "only": "packages"})
    both = {"raw": f"{work}/bin/apt-get upgrade lb; {work}/bin/ssh a reboot web", "delegate_to": "lb"}
    fleet.play([both], hosts="frozen,web", roles=["report"])
    assert fleet.take_logs() == {"frozen": "", "web": "common", "lb": ""}


def test_no_way_of_starting_a_play_gets_round_it(fleet, work):
    ansible = fleet.add("clear").add("frozen", FREEZE).ansible
    fleet.play([fleet.step("first"), fleet.step("start")], "--start-at-task", "start")
    fleet.play([fleet.step("tags")], "--skip-tags", "always")
    fleet.play([fleet.step("forced", check_mode=False)], "--check")
    fleet.play([{"debug": {}, "changed_when": True, "notify": "handler"}], handlers=[fleet.step("handler")])
    fleet.play(
        [{"block": [{"fail": {}}], "rescue": [fleet.step("rescue")], "always": [fleet.step("always")]}]
    )
    ansible.env["ANSIBLE_RUN_VARS_PLUGINS"] = "start"
    ad_hoc = ansible.run(
        "ansible", "all", "-i", "inventory.json", "-m", "raw", "-a", fleet.step("adhoc")["raw"]
    )
    assert ad_hoc.returncode == 2 and "ticket CHG1" in ad_hoc.stdout
    assert fleet.take_logs() == {"clear": "start tags forced handler rescue always adhoc", "frozen": ""}

    # With a list of hosts for an inventory, Ansible loads the plugin only once the play is running.
    late = ("-i", "frozen,", "-c", "local", "-e", f"factsd_fact_path={work}/frozen/facts")
    ad_hoc = ansible.run("ansible", "all", *late, "-m", "raw", "-a", fleet.step("late")["raw"])
    assert (ad_hoc.returncode, fleet.take_logs()["frozen"]) == (2, "")


def test_a_host_is_read_over_its_own_connection_whatever_the_play_says(fleet, sshd, work):
    # Each host's facts are in its own home, which the controller's user does not have.
    for name, user in (
        ("clear", "free"),
        ("frozen", "service"),
        ("router", "service"),
        ("no-reboot", "asked"),
    ):
        fleet.add(name, ansible_user=user, factsd_fact_path="~/facts")
    write(sshd.home("service") / "facts/exception.fact", FREEZE)
    write(sshd.home("asked") / "facts/exception.fact", {**FREEZE, "only": "reboot"})
    fleet.hosts["router"]["ansible_network_os"] = "frr"
    guard = {"name": "guard", "factsd.core.freeze_guard": {}}
    by_ssh = {"raw": f"{work}/bin/ssh a reboot {{{{ inventory_hostname }}}}"}
    for keywords in ({"connection": "local"}, {"vars": {"ansible_connection": "local"}}):
        played = fleet.play([guard, fleet.step("api"), by_ssh], **keywords)
        assert fleet.take_logs() == {"clear": "api ssh", "frozen": "", "router": "", "no-reboot": "api"}
        assert [name for name, result in played.of("guard").items() if result["may_change"]] == ["clear"]


def test_facts_are_read_as_the_play_gathers_them(fleet):
    asked = {"ansible_user": "asked", "ansible_become_password": PASSWORD, "ansible_pipelining": False}
    fleet.add("sudo", **asked).add("frozen", FREEZE, **asked).add("free", ansible_user="free")
    for name in fleet.hosts:
        fleet.fact(name).chmod(0o600)
    as_root = {"factsd.core.local_facts": {}, "become": True}
    for tasks, keywords in (([], {"become": True}), ([as_root], {})):
        played = fleet.play([*tasks, fleet.step("change", become=False)], **keywords)
        assert fleet.take_logs() == {"sudo": "change", "frozen": "", "free": "change"}
        assert held(played) == [("frozen", "other", "frozen")]
    assert "Permission denied; give the play `become: true`" in fleet.play([fleet.step("change")]).output

    # This user has no sudo, which a play's first task may be about to mend.
    fleet.add("no-sudo", ansible_user="service")
    fleet.play([fleet.step("bootstrap", become=False)], "--limit", "no-sudo", become=True).ok()

    # Neither user can ask here, which must not pass for a host that is merely down.
    fleet.add("unaskable", FREEZE, ansible_user="noexec", ansible_become_password="{{ undefined }}")
    drain = fleet.step("drain", delegate_to="localhost", become=False)
    assert held(fleet.play([drain], "--limit", "unaskable", become=True)) == [
        ("unaskable", "other", "unknown")
    ]


def test_a_blocked_package_task_is_skipped_unless_it_would_change_nothing(fleet, work):
    for path in ("library/snap", "collections/ansible_collections/acme/tools/plugins/modules/reboot.sh"):
        write(work / path, f"#!/bin/sh\n# WANT_JSON\n{work}/bin/step script scoped; echo {{}}\n")
    write(
        work / "library/pacman.py",
        "#!/usr/bin/python\nfrom ansible.module_utils.basic import AnsibleModule\n"
        "module = AnsibleModule({'name': {}}, supports_check_mode=True)\nassert module.check_mode\n"
        "module.exit_json(changed=module.params['name'] != 'installed', results=['planned'])\n",
    )
    tasks = [
        {"name": "present", "pacman": {"name": "installed"}},
        {"name": "missing", "pacman": {"name": "other"}, "notify": "restart", "async": 30},
        {"name": "no check mode", "snap": {}},
        {"name": "nor in a collection", "acme.tools.reboot": {}},
        {"name": "command", "command": f"{work}/bin/apt-get upgrade scoped", "register": "upgraded"},
        {"name": "reboot", "reboot": {"reboot_command": f"{work}/bin/reboot scoped", "reboot_timeout": 1}},
        fleet.step("after", when="upgraded is skipped and 'x' not in upgraded.stdout"),
    ]
    fleet.add("scoped", {**FREEZE, "only": ["packages", "reboot"]})
    played = fleet.play(tasks, handlers=[fleet.step("restart")])
    assert [played[task["name"]]["outcome"] for task in tasks] == ["ok", *["skipped"] * 5, "ok"]
    assert (played["missing"]["changed"], played["missing"]["results"]) == (False, ["planned"])
    assert played["reboot"]["rebooted"] is False and "CHG1" in played["reboot"]["msg"]
    assert (fleet.take_logs(), played.status, len(held(played))) == ({"scoped": "after"}, 2, 5)


def test_package_tasks_go_on_once_one_has_run_and_follow_an_override_in_mid_play(fleet):
    fleet.add("a").add("b", {**FREEZE, "only": "packages"})
    override = {"factsd.core.override": {"ticket": "INC1", "reason": "hotfix", "for": "1h"}}
    tasks = [
        fleet.upgrade(),
        fleet.freezing("a"),
        fleet.upgrade(),
        {**override, "when": "inventory_hostname == 'b'"},
        fleet.upgrade(),
    ]
    fleet.run([{"tasks": tasks}, {"hosts": "a", "tasks": [fleet.upgrade(), fleet.step("next")]}])
    assert fleet.take_logs() == {"a": "apt-get apt-get apt-get next", "b": "apt-get"}


def test_no_file_module_loses_a_freeze_that_is_scoped_or_scheduled(fleet, work):
    scheduled = {**FREEZE, "starts": "2998-01-01"}
    fleet.add("scoped", {**FREEZE, "only": "reboot"}).add("scheduled", scheduled)
    source = write(work / "source/exception.fact", {"frozen": False})
    write(work / "source/app.fact", {"a": 1})
    with tarfile.open(work / "facts.tar", "w") as archive:
        archive.add(source, "facts/exception.fact")
    home = f"{work}/{{{{ inventory_hostname }}}}"
    for name in fleet.hosts:
        (work / name / "link").symlink_to("facts")
    losing = [
        {"copy": {"content": "{}", "dest": f"{home}/link/exception.fact"}},
        {"copy": {"src": str(source), "dest": f"{home}/facts"}},
        {"copy": {"src": f"{source.parent}/", "dest": f"{home}/facts/"}},
        {"unarchive": {"src": f"{work}/facts.tar", "dest": home}},
        {"replace": {"path": f"{home}/facts/exception.fact", "regexp": "true", "replace": "false"}},
        {"file": {"path": home, "state": "absent"}},
        {"community.general.archive": {"path": f"{home}/facts/*", "dest": f"{home}/old.tgz", "remove": True}},
    ]
    harmless = [
        {"copy": {"src": f"{work}/source/app.fact", "dest": f"{home}/facts/"}},
        {"copy": {"content": "{}", "dest": f"{home}/facts/exception.fact", "force": False}},
        {"file": {"path": f"{home}/facts", "state": "directory"}},
    ]
    before = {name: fleet.fact(name).read_text() for name in fleet.hosts}
    tasks = [{**task, "name": f"task {n}", "ignore_errors": True} for n, task in enumerate(losing + harmless)]
    fleet.ansible.with_collections()
    played = fleet.play(tasks, *OVERRIDE)
    assert [set(outcomes(played, task["name"]).values()) for task in tasks] == [{"failed"}] * 7 + [{"ok"}] * 3
    assert "holds a freeze of scoped (CHG1)" in played.of("task 0")["scoped"]["msg"] and played.status == 2

    deployed = fleet.ansible.playbook(
        "factsd.core.deploy", fleet.inventory(), "-e", f"factsd_source={source.parent}"
    )
    assert "exception.fact holds a freeze on this host" in deployed.ok().output
    assert {name: fleet.fact(name).read_text() for name in fleet.hosts} == before


def test_synchronize_asks_about_the_host_that_it_writes_to(fleet, work):
    program("rsync")
    push = {
        "src": str(write(work / "payload", "a")),
        "dest": f"{work}/{{{{ inventory_hostname }}}}/pushed",
        "use_ssh_args": True,
    }
    tasks = [
        {"name": "push", "ansible.posix.synchronize": push},
        {
            "name": "delegated",
            "ansible.posix.synchronize": push,
            "delegate_to": "localhost",
            "ignore_errors": True,
        },
    ]
    fleet.add("clear").ansible.with_collections()
    assert first_changes(fleet, tasks)[1] == {"push": "skipped", "delegated": "skipped"}
    assert [path.parent.name for path in work.glob("*/pushed")] == ["clear"]


def test_mitogen_gathers_with_factsd_and_admits_too(fleet, work):
    fleet.add("a-frozen", FREEZE).add("b").add("c").ansible.with_mitogen()
    tasks = [fleet.step("once", run_once=True), {"command": fleet.step("command")["raw"]}, fleet.upgrade()]
    played = fleet.play(tasks, gather_facts=True, gather_subset=LOCAL_ONLY)
    # Only factsd knows of `factsd_fact_path`.
    assert played.of("Gathering Facts")["a-frozen"]["ansible_facts"]["ansible_local"] == {"exception": FREEZE}
    assert fleet.take_logs() == {"a-frozen": "", "b": "once command apt-get", "c": "command apt-get"}


def test_factsd_as_a_plain_module_is_known_by_what_it_is(fleet, work):
    write(work / "ansible.cfg", "[defaults]\nvars_plugins_enabled = host_group_vars, factsd.core.enforce\n")
    write(work / "library/freeze_guard", FACTSD.read_bytes())
    write(work / "library/override", "#!/bin/sh\n# WANT_JSON\necho {}\n")
    tasks = [{"name": "own", "freeze_guard": {"fact_path": "/none"}}, {"name": "other", "override": {}}]
    assert first_changes(fleet, tasks)[1] == {"own": "ok", "other": "skipped"}


@pytest.mark.parametrize("shell", ["zsh", "tcsh", "fish"])
def test_the_agent_starts_under_any_shell(newest, sshd, shell):
    other = {"ansible_shell_executable": program(shell)}
    fleet = Fleet(newest.install(), sshd.host("free", **other))
    fleet.add("plain", FREEZE).add("sudo", FREEZE, ansible_become=True)
    played = fleet.play([{"name": "guard", "factsd.core.freeze_guard": {}}]).ok()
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
    fleet = Fleet(newest.install(), sshd.host("free", **logged))
    fleet.add("piped").add("filed", ansible_user="asked", **by_file)
    tasks = [
        {"factsd.core.freeze": {"ticket": "CHG1", "reason": "r", "for": "1d"}},
        {"name": "guard", "factsd.core.freeze_guard": {}},
    ]
    played = fleet.play(tasks, become=True).ok()
    assert [len(result["exemptions"]) for result in played.of("guard").values()] == [51, 51]
    assert 1000 < max(map(json.loads, (work / "lengths").read_text().split())) < 4000
    assert not list(sshd.home("asked").glob(".ansible/tmp/*"))
