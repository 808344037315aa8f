"""The marks in a real inventory, as a play, a survey and `-i` each read them."""

import json

from programs import ROOT, write

CASES = json.loads((ROOT / "tests/cases/inventory.json").read_text())
BLOCKS = {"nothing": set(), "everything": {"other", "packages", "reboot"}}


def local(work):
    return {"ansible_connection": "local", "factsd_fact_path": f"{work}/facts"}


def blocked_by(exemptions):
    return {action for row in exemptions for action in row["only"] or BLOCKS["everything"]}


def test_each_stored_case_blocks_the_same_for_every_reader(ansible, work):
    write(work / "facts/app.fact", {"a": 1})
    for name, case in CASES.items():
        write(
            work / f"inventory/{name}.yml", case["files"]["inventory.yml"]["text"].replace('"h"', f'"{name}"')
        )
    write(work / "inventory/group_vars/all.yml", local(work))
    expected = {
        name: BLOCKS.get(case["blocks"], set(case["blocks"].split(","))) for name, case in CASES.items()
    }
    guard = {"name": "guard", "factsd.core.freeze_guard": {}}
    play = write(work / "play.yml", [{"hosts": "all", "gather_facts": False, "tasks": [guard]}])

    guarded = ansible.install().playbook(play, "inventory").ok().of("guard")
    assert {name: blocked_by(result["exemptions"]) for name, result in guarded.items()} == expected

    assert ansible.factsd("survey", "-i", "inventory").returncode == 0
    for more in ([], ["-i", "inventory"]):
        rows = json.loads(ansible.factsd("exemptions", "surveys", "--format", "json", *more).stdout)[
            "exemptions"
        ]
        assert {name: blocked_by(row for row in rows if row["host"] == name) for name in CASES} == expected
        findings = json.loads(ansible.factsd("audit", "surveys", "--format", "json", *more).stdout)[
            "findings"
        ]
        assert [(found["host"], found["key"]) for found in findings if found["rule"] == "possible-mark"] == [
            ("tax-exempt", "billing_tax_exempt")
        ]


def test_a_plays_own_variables_freeze_nothing_and_only_marks_are_rendered(ansible, work):
    trap = f"{{{{ lookup('pipe', 'touch {work}/rendered') }}}}"
    hosts = {
        "plain": {**local(work), "patch_api_token": trap, "reboot_timeout": "{{ undefined }}"},
        "skipped": {**local(work), "skip_patching": "{{ tier == 'db' }}", "tier": "db"},
        "like-a-fact": {**local(work), "env": {"no_reboot": True}},
        "by-facts": {**local(work), "no_reboot": "{{ ansible_facts.env is defined }}"},
        "undefined": {**local(work), "patching_enabled": "{{ undefined }}"},
        "tagged": {**local(work), "labels": {"nopatch": True, "ticket": "CHG1", "cost": trap}},
    }
    tasks = [
        {"set_fact": {"env": {}, "cacheable": True}},
        {"set_fact": {"skip_patching": False, "no_reboot": True, "tier": "web"}},
        {"debug": {"msg": "a"}, "register": "change_freeze"},
        *(
            {"name": action, "factsd.core.freeze_guard": {"action": action, "on_unknown": "warn"}}
            for action in ("other", "reboot")
        ),
    ]
    done = ansible.install().play(tasks, hosts, vars={"exclude_from_patching": True}).ok()
    assert {name: [done.of(action)[name]["verdict"] for action in ("other", "reboot")] for name in hosts} == {
        "plain": ["clear", "clear"],
        "skipped": ["clear", "frozen"],
        "like-a-fact": ["clear", "frozen"],
        "by-facts": ["clear", "frozen"],
        "undefined": ["clear", "unknown"],
        "tagged": ["frozen", "frozen"],
    }
    assert done.of("other")["tagged"]["exemptions"][0]["ticket"] == "CHG1"
    assert not (work / "rendered").exists()


def test_a_survey_notes_what_may_be_a_mark_and_an_inventory_keeps_what_it_rendered(newest, work):
    write(work / "facts/app.fact", {"a": 1})
    hosts = {
        "lone": {"change_freeze_until": "2099-01-01"},
        "answered": {"change_freeze": False, "change_freeze_until": "2099-01-01"},
        "dates": {"blackout_dates": ["2099-01-01"]},
        "tagged": {"tags": ["web", {"Key": "DoNotPatch", "Value": "true"}]},
        "rendered": {"blackouts": "{{ dates }}", "dates": [{"start": "2020-01-01", "end": "2099-01-01"}]},
        "dev": {"change_freeze": "{{ 1 == 2 }}"},
    }
    write(work / "hosts.json", {"all": {"hosts": hosts, "vars": local(work)}})
    assert newest.factsd("survey", "-i", "hosts.json").returncode == 0
    for more in ([], ["-i", "hosts.json"]):
        register = json.loads(newest.factsd("exemptions", "surveys", "--format", "json", *more).stdout)
        assert ({row["host"] for row in register["exemptions"]}, register["unknown"]) == (
            {"tagged", "rendered"},
            [],
        )
        findings = json.loads(newest.factsd("audit", "surveys", "--format", "json", *more).stdout)["findings"]
        assert {found["host"] for found in findings if found["rule"] == "possible-mark"} == {"lone", "dates"}


def test_an_inventory_adds_to_the_freezes_that_a_survey_recorded(newest, work):
    def listed(*tickets):
        return {"factsd_freezes": [{"ticket": ticket, "reason": "launch"} for ticket in tickets]}

    def inventory(hosts, children):
        write(work / "hosts.json", {"all": {"hosts": hosts, "children": children, "vars": local(work)}})

    write(work / "facts/app.fact", {"a": 1})
    inventory({"a": listed("CHG1", "CHG2"), "b": {"change_freeze": True}}, {"nopatch": {"hosts": {"c": {}}}})
    assert newest.factsd("survey", "-i", "hosts.json").returncode == 0
    inventory({"a": listed("CHG2", "CHG3"), "b": {"change_freeze": False}, "c": listed("CHG4")}, {})
    done = newest.factsd("exemptions", "surveys", "--format", "json", "-i", "hosts.json")
    rows = json.loads(done.stdout)["exemptions"]
    assert sorted(f"{row['host']} {row['ticket']} {row['age_days']}" for row in rows) == [
        *["a CHG1 0", "a CHG2 0", "a CHG3 None"],
        *["b None 0", "c CHG4 None", "c None 0"],
    ]
    assert newest.factsd("survey", "-i", "hosts.json").returncode == 0
    assert "freeze-started" in newest.factsd("diff", "surveys", "-i", "hosts.json").stdout
