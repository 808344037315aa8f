"""A rolling play over a real sshd: every host ends untouched or back in service."""

from itertools import groupby

import pytest
from programs import LOCAL_ONLY, VERSIONS, needs_root, write
from rolling import FREEZE, OVERRIDE, Fleet, held, outcomes
from sshd import free_port

pytestmark = needs_root
PATCHED = "drain stop apt-get reboot start undrain"


def mixed(fleet):
    fleet.add("a-frozen", FREEZE).add("b-clear").add("c-unknown", '{"frozen": true,}')
    fleet.add("d-no-packages", {**FREEZE, "only": "packages"}).add(
        "e-no-reboot", {**FREEZE, "only": "reboot"}
    )
    fleet.add("f-frozen-later").add("g-frozen-delegate", balancer="lb-frozen").add("h-clear")
    return fleet.add("lb").add("lb-frozen", {**FREEZE, "ticket": "CHG2"})


def rolling_play(fleet):
    on_the_balancer = {"delegate_to": "{{ balancer | default('lb') }}"}
    return {
        "hosts": "all:!lb*",
        "gather_facts": True,
        "gather_subset": LOCAL_ONLY,
        "environment": {"SITE": "test"},
        "tasks": [
            fleet.step("drain", delegate_to="localhost"),
            {
                "block": [
                    fleet.step("stop"),
                    fleet.freezing("f-frozen-later"),
                    fleet.upgrade(register="upgraded", until="upgraded.rc == 0"),
                    fleet.reboot(),
                ],
                "always": [{"debug": {}, "changed_when": True, "notify": ["start", "undrain"]}],
            },
        ],
        "handlers": [fleet.step("start"), fleet.step("undrain", **on_the_balancer)],
    }


@pytest.mark.parametrize("fleet", VERSIONS, indirect=True)
@pytest.mark.parametrize(
    "keywords",
    [
        {"serial": 1, "any_errors_fatal": True},
        {"serial": 3, "max_fail_percentage": 0, "force_handlers": True},
        {"strategy": "free"},
    ],
    ids=["any_errors_fatal", "max_fail_percentage", "free"],
)
def test_every_host_of_a_mixed_fleet_ends_untouched_or_back_in_service(fleet, keywords):
    mixed(fleet).add("i-unreachable", ansible_port=free_port())
    played = fleet.run([{**rolling_play(fleet), **keywords}], "--forks", "3")
    expected = {
        **dict.fromkeys(fleet.hosts, ""),
        **dict.fromkeys(("b-clear", "h-clear"), PATCHED),
        "d-no-packages": "drain stop reboot start undrain",
        "e-no-reboot": "drain stop apt-get start undrain",
        "f-frozen-later": "drain stop start undrain",
    }
    entries = [
        ("a-frozen", "other", "frozen"),
        ("c-unknown", "other", "unknown"),
        ("d-no-packages", "packages", "frozen"),
        ("e-no-reboot", "reboot", "frozen"),
        ("f-frozen-later", "packages", "frozen"),
        ("f-frozen-later", "reboot", "frozen"),
        ("g-frozen-delegate", "other", "frozen"),
    ]
    assert (fleet.take_logs(), held(played)) == (expected, entries)
    assert not [event for event in played.events if event["result"]["outcome"] == "failed"]
    assert played.of("Gathering Facts")["i-unreachable"]["outcome"] == "unreachable" and played.status != 0
    assert 'a-frozen, at "drain": frozen, ticket CHG1, owner dba, reason migration' in played.output
    assert "its delegate lb-frozen is frozen, ticket CHG2" in played.output


def test_it_costs_one_call_for_a_host_one_for_a_plays_packages_and_one_for_each_reboot(newest, sshd):
    fleet = Fleet(newest.install(), sshd.host("root")).add("a").add("b").add("lb")
    reads = [{"stat": {"path": "/"}}, {"raw": "uptime"}]
    changes = [fleet.step("drain", delegate_to="lb"), fleet.step("stop"), fleet.step("start")]
    patches = [*changes, fleet.upgrade(), fleet.upgrade(), fleet.reboot(), fleet.reboot()]

    def calls():
        counts = []
        for plays in ([reads], [changes, changes], [patches]):
            before = sshd.sessions()
            fleet.run([{"hosts": "a,b", "tasks": tasks} for tasks in plays]).ok()
            counts.append(sshd.sessions() - before)
        return counts

    fleet.play([{"factsd.core.freeze_guard": {}}], serial=1).ok()
    plain = calls()
    newest.enforce()
    assert [enforced - unguarded for enforced, unguarded in zip(calls(), plain, strict=True)] == [
        0,
        3,
        3 + 2 * 3,
    ]


def test_a_host_that_left_is_in_no_later_play_or_playbook_and_the_run_exits_2(fleet, work):
    fleet.add("a-frozen", FREEZE).add("b").add("c")
    show = {"name": "hosts", "debug": {"msg": "{{ ansible_play_hosts }}"}}
    later = write(
        work / "later.yml", [{"hosts": "all", "gather_facts": False, "tasks": [fleet.step("later")]}]
    )
    first = write(
        work / "first.yml",
        [{"hosts": "all", "gather_facts": False, "serial": 1, "tasks": [fleet.step("one"), show]}],
    )
    played = fleet.ansible.playbook(first, fleet.inventory(), later)
    assert (played.status, fleet.take_logs()) == (2, {"a-frozen": "", "b": "one later", "c": "one later"})
    assert [result["msg"] for result in played.of("hosts").values()] == [["b", "c"]] * 2
    assert list(played.of("later")) in (["b", "c"], ["c", "b"])


def test_run_once_lands_on_an_admitted_host_and_loops_over_no_other(fleet):
    fleet.add("a-frozen", FREEZE).add("b").add("c-frozen", FREEZE).add("d")
    once = {"run_once": True}
    read = {"name": "read", "command": "uname", **once}
    drain = fleet.step(
        "drain", on="{{ item }}", loop="{{ ansible_play_batch }}", delegate_to="localhost", **once
    )
    for limit in ("all", "all:!a-frozen"):
        tasks = [
            read,
            drain,
            fleet.step("migrate", register="migrated", **once),
            fleet.step("rc{{ migrated.rc }}"),
        ]
        played = fleet.play(tasks, "--limit", limit)
        assert fleet.take_logs() == {
            "a-frozen": "",
            "b": "drain migrate rc0",
            "c-frozen": "",
            "d": "drain rc0",
        }
        assert played["read"]["outcome"] == "ok" and played.status == 2
        assert [event["result"]["outcome"] for event in played.events if event["host"] == "b"].count(
            "skipped"
        ) == 0


def test_all_or_none_stops_the_run_before_any_host_is_changed(fleet):
    fleet.add("a").add("b").add("c", {**FREEZE, "only": "reboot"})
    plays = [
        {"serial": 1, "vars": {"factsd_all_or_none": True}, "tasks": [fleet.step("one")]},
        {"tasks": [fleet.step("two")]},
    ]
    fleet.run(plays).ok()
    assert set(fleet.take_logs().values()) == {"one two"}
    fleet.freeze("c")
    played = fleet.run(plays)
    assert (played.status, set(fleet.take_logs().values())) == (2, {""})
    assert "because c must leave" in played.output


def test_a_frozen_delegate_is_foreseen_through_includes_and_loops_or_else_fails_the_task(fleet, work):
    fleet.add("web").add("lb").add("lb-frozen", FREEZE)
    enable = fleet.step("enable", delegate_to="{{ item }}", with_items="{{ balancers }}")
    write(work / "roles/pool/tasks/main.yml", [{"include_tasks": "enable.yml"}])
    write(work / "roles/pool/tasks/enable.yml", [enable])
    harmless = [
        {"command": "uptime", "delegate_to": "lb-frozen"},
        fleet.step("never", delegate_to="lb-frozen", when=["result.rc == 0", "false"], ignore_errors=True),
        fleet.step("untagged", delegate_to="lb-frozen", tags="never"),
    ]
    tasks = [fleet.step("stop", register="result"), *harmless, {"include_role": {"name": "pool"}}]
    for balancers, log in ((["lb"], "stop enable"), (["lb", "lb-frozen"], "")):
        fleet.play(tasks, hosts="web", vars={"balancers": balancers})
        assert fleet.take_logs()["web"] == log

    surprise = {
        "block": [{"set_fact": {"chosen": "lb-frozen"}}, fleet.step("late", delegate_to="{{ chosen }}")]
    }
    freezing = {**fleet.freezing("lb"), "when": True}
    undrain = fleet.step("undrain", delegate_to="lb")
    played = fleet.play(
        [fleet.step("drain", delegate_to="lb"), freezing, {**surprise, "always": [undrain]}], hosts="web"
    )
    assert (
        fleet.take_logs()["web"] == "drain undrain" and "lb-frozen, which is frozen" in played["late"]["msg"]
    )


def test_an_unreachable_host_is_judged_by_the_inventory_until_it_is_reached(fleet):
    port = fleet.reach["ansible_port"]
    down = {"ansible_port": free_port()}
    fleet.add("new", ansible_host="{{ address }}").add("frozen", FREEZE, **down)
    fleet.add("listed", no_patch=True, **down).add("down", **down)
    boot = {
        "set_fact": {"ansible_port": port, "address": "127.0.0.1"},
        "delegate_to": "localhost",
        "when": "inventory_hostname != 'down'",
    }
    create, enable = (fleet.step(name, delegate_to="localhost") for name in ("create", "enable"))
    played = fleet.play([create, boot, fleet.step("configure"), enable])
    logs = {"new": "create configure enable", "frozen": "create enable", "listed": "", "down": "create"}
    assert fleet.take_logs() == logs
    assert outcomes(played, "configure") == {"new": "ok", "frozen": "skipped", "down": "unreachable"}
    assert "cannot reach new, so only the inventory" in played.output

    fleet.play([create, boot, fleet.reboot(delegate_to="localhost"), fleet.step("configure")], hosts="frozen")
    assert fleet.take_logs()["frozen"] == "create"


def test_a_host_goes_on_past_the_waits_for_what_was_skipped(fleet):
    fleet.add("scoped", {**FREEZE, "only": ["packages", "reboot"]})
    upgrade = {"command": fleet.upgrade()["raw"], "async": 60, "poll": 0, "register": "job"}
    status = {
        "async_status": {"jid": "{{ job.ansible_job_id }}"},
        "register": "done",
        "until": "done.finished",
    }
    going_down = {"port": fleet.reach["ansible_port"], "state": "stopped", "timeout": 1}
    tasks = [
        upgrade,
        status,
        fleet.reboot(register="rebooted"),
        {"wait_for": going_down, "delegate_to": "localhost"},
    ]
    fleet.play([*tasks, fleet.step("start", when="done.rc == 0 and rebooted.rc == 0")])
    assert fleet.take_logs() == {"scoped": "start"}


def test_a_host_that_an_earlier_play_changed_is_carried_on_towards_a_frozen_delegate(fleet):
    fleet.add("web").add("monitor", FREEZE)
    second = [fleet.step("start"), fleet.step("register", delegate_to="monitor")]
    played = fleet.run([{"hosts": "web", "tasks": tasks} for tasks in ([fleet.step("stop")], second)])
    assert (fleet.take_logs()["web"], played["register"]["outcome"]) == ("stop start", "failed")


def test_looking_ahead_expects_results_and_neither_runs_a_lookup_nor_fails(fleet, work):
    fleet.add("a-frozen", FREEZE).add("web").add("lb")
    write(work / "tasks/tell.yml", [fleet.step("tell", delegate_to="a-frozen")])
    stop = fleet.step("stop", register="stopped")
    for foreseen in (
        fleet.step("tell", delegate_to="a-frozen", when="stopped.rc | default(1) == 0"),
        {"include_tasks": "{{ item }}", "with_first_found": ["none.yml", "tasks/tell.yml"]},
        {"include_tasks": "{{ lookup('first_found', ['none.yml', 'tasks/tell.yml']) }}"},
    ):
        fleet.play([stop, foreseen], hosts="web")
        assert fleet.take_logs()["web"] == "", foreseen

    tasks = [
        stop,
        {"set_fact": {"peers": '["lb"]'}},
        fleet.step(
            "peer",
            delegate_to="{{ (peers | default('') | string | replace(quote, '\"') | from_json)[0] }}",
            vars={"quote": "'"},
        ),
        fleet.step("found", delegate_to=f"{{{{ lookup('pipe', '{work}/bin/step lookup web; echo lb') }}}}"),
        fleet.step("first", delegate_to="{{ ansible_play_hosts[0] }}", run_once=True),
    ]
    fleet.play(tasks, hosts="a-frozen,web")
    # ansible-core 2.14 itself renders a task's `delegate_to` several times.
    assert [step for step, _ in groupby(fleet.take_logs()["web"].split())] == [
        "stop",
        "peer",
        "lookup",
        "found",
        "first",
    ]


def test_a_run_once_package_task_passes_to_a_host_that_may_take_it(fleet):
    scoped = {**FREEZE, "only": "packages"}
    fleet.add("a", scoped).add("b", scoped).add("c")
    fleet.play(
        [fleet.upgrade(run_once=True, register="upgraded"), fleet.step("next", when="upgraded is changed")]
    ).ok()
    assert fleet.take_logs() == {"a": "next", "b": "next", "c": "apt-get next"}


def test_the_role_decides_wherever_it_stands_and_only_an_unknown_host_fails_the_run(fleet):
    fleet.add("no-packages", {**FREEZE, "only": "packages"}).add("clear").add("frozen-later")
    play = {
        "pre_tasks": [fleet.step("drain", delegate_to="localhost"), fleet.freezing("frozen-later")],
        "roles": [{"role": "factsd.core.skip_frozen", "factsd_action": "packages"}],
        "tasks": [fleet.upgrade(), fleet.step("undrain")],
    }
    played = fleet.run([play, {"tasks": [fleet.step("next")]}]).ok()
    logs = {
        "no-packages": "next",
        "clear": "drain apt-get undrain next",
        "frozen-later": "drain undrain next",
    }
    assert fleet.take_logs() == logs and len(held(played)) == 2

    fleet.freeze("clear", "{,}")
    played = fleet.run([{**play, "pre_tasks": []}])
    assert (played.status, set(fleet.take_logs().values())) == (2, {""})
    assert ("clear", "packages", "unknown") in held(played)


def test_warn_blocks_nothing_and_lists_what_it_would_have(fleet, work):
    write(work / "factsd.yml", {"enforcement": "Warn"})
    played = mixed(fleet).run([rolling_play(fleet)]).ok()
    assert {log for name, log in fleet.take_logs().items() if not name.startswith("lb")} == {PATCHED}
    assert len(held(played)) == 7 and not any(row["enforced"] for row in played.stats["factsd_skipped"])

    fleet.hosts["b-clear"]["factsd_fact_path"] = "{{ undefined }}"
    cluster = {"hosts": "a-*,b-*", "vars": {"factsd_all_or_none": True}}
    assert "would have stopped" in fleet.play([fleet.step("one")], *OVERRIDE[:2], **cluster).ok().output
    assert list(fleet.take_logs().values())[:2] == ["one", "one"]


def test_an_override_for_the_run_lets_every_host_through_and_is_journalled_once(fleet):
    mixed(fleet).add("listed", no_patch=True)
    roles = [{"role": "factsd.core.skip_frozen", "factsd_action": "packages"}]
    fleet.run([{**rolling_play(fleet), "roles": roles}], *OVERRIDE).ok()
    assert {log for name, log in fleet.take_logs().items() if not name.startswith("lb")} == {PATCHED}
    journals = {
        name: [(line["event"], line["ticket"]) for line in fleet.journal(name)] for name in fleet.hosts
    }
    needed_none = ("b-clear", "h-clear", "g-frozen-delegate", "lb")
    assert journals == {name: [] if name in needed_none else [("override", "INC1")] for name in fleet.hosts}

    fleet.hosts["a-frozen"].update(factsd_override_ticket="INC1", factsd_override_reason="hotfix")
    for arguments in ((), OVERRIDE[:2]):
        assert fleet.play([fleet.step("again")], "--limit", "a-frozen", *arguments).status == 2
    assert fleet.take_logs()["a-frozen"] == ""
