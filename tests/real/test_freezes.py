"""Freezes through real Ansible: the inventory's, the calendar, several on a host, and overrides."""

import json
import os
import shutil

from programs import FACTSD, needs_root, run, write

GUARD = {"name": "guard", "factsd.core.freeze_guard": {"on_unknown": "warn"}}
RECORD = {"ticket": "CHG1", "reason": "audit", "expires": "2999-01-01"}


def local(work, **variables):
    return {"ansible_connection": "local", "factsd_fact_path": f"{work}/facts", **variables}


def test_the_guard_a_survey_and_the_inventory_itself_agree(ansible, work):
    write(work / "facts/app.fact", {"a": 1})
    marks = [{"variable": "ospatch_level", "is": "none"}, {"group": "appliances"}]
    write(work / "factsd.yml", {"owners": [os.getuid()], "marks": marks})
    declared = {
        "listed": ("frozen", {"factsd_freezes": [RECORD]}),
        "more": ("frozen", {"factsd_freezes": [], "factsd_freezes_db": [RECORD]}),
        "expired": ("stale", {"factsd_freezes": [{**RECORD, "expires": "2001-01-01"}]}),
        "later": ("clear", {"factsd_freezes": [{**RECORD, "starts": "2998-01-01"}]}),
        "botched": ("unknown", {"factsd_freezes": ["CHG1"]}),
        "exempt": ("frozen", {"patching_exempt": "yes", "patching_exempt_ticket": "CHG2"}),
        "released": ("clear", {"patching_exempt": False, "owner": "ops"}),
        "level": ("frozen", {"ospatch_level": "none"}),
        "secure": ("clear", {"ospatch_level": "security"}),
        "grouped": ("frozen", {}),
        "appliance": ("frozen", {}),
    }
    groups = {"no_patch": {"hosts": {"grouped": {}}}, "appliances": {"hosts": {"appliance": {}}}}
    hosts = {name: local(work, **variables) for name, (_, variables) in declared.items()}
    inventory = write(work / "hosts.json", {"all": {"hosts": hosts, "children": groups}})
    play = write(work / "play.yml", [{"hosts": "all", "gather_facts": False, "tasks": [GUARD]}])
    expected = {name: verdict for name, (verdict, _) in declared.items()}

    guarded = ansible.install().playbook(play, inventory).ok().of("guard")
    assert {name: result["verdict"] for name, result in guarded.items()} == expected
    assert [guarded["exempt"]["exemptions"][0][field] for field in ("ticket", "source")] == [
        "CHG2",
        "inventory",
    ]

    assert ansible.factsd("survey", "-i", inventory).returncode == 0
    for more in ([], ["-i", inventory]):
        asked = ansible.factsd("query", "@host:*", "surveys", "--show", "@verdict", "--format", "json", *more)
        found = json.loads(asked.stdout)["hosts"]
        assert {host["host"]: host["values"]["@verdict"] for host in found} == expected

    write(work / "factsd.yml", {"marks": [{"variable": "added_later"}]})
    register = json.loads(ansible.factsd("exemptions", "surveys", "--format", "json").stdout)
    assert register["clear"] == [] and "did not record" in register["unknown"][0]["cause"]


def test_an_inventory_freeze_is_rendered_and_one_that_cannot_be_is_unknown(ansible, work):
    hosts = {
        "rendered": local(work, no_patch="{{ tier == 'db' }}", tier="db"),
        "undefined": local(work, no_patch="{{ missing }}"),
    }
    guarded = ansible.install().play([GUARD], hosts).of("guard")
    assert {name: result["verdict"] for name, result in guarded.items()} == {
        "rendered": "frozen",
        "undefined": "unknown",
    }


def test_the_modules_keep_each_freeze_and_a_plain_condition_sees_them(ansible, work):
    def freeze(name, **arguments):
        return {"name": name, "factsd.core.freeze": arguments, "ignore_errors": True}

    window = {"only": ["reboot"], "except": "Sat,Sun 01:00-01:01 Europe/Berlin"}
    override = {"ticket": "INC1", "reason": "hotfix", "for": "1h"}
    tasks = [
        freeze("first", ticket="CHG1", reason="migration", **{"for": "30d"}),
        freeze("second", ticket="CHG2", reason="trading", **{"for": "2d"}, **window),
        freeze("unnamed", state="absent"),
        freeze("absent", state="absent", ticket="CHG9"),
        freeze("named", state="absent", ticket="CHG1"),
        {"setup": {"gather_subset": ["!all", "!min", "local"], "fact_path": f"{work}/facts"}},
        {"name": "patch", "debug": {}, "when": "not ansible_local.exception.change_control.frozen"},
        {"name": "packages", "factsd.core.freeze_guard": {"action": "packages"}},
        {"factsd.core.override": override},
        {"name": "overridden", "factsd.core.freeze_guard": {}},
        {"name": "end", "factsd.core.override": {"state": "absent"}},
        freeze("all", state="absent", all=True),
    ]
    played = (
        ansible.install().play(tasks, {"a": local(work, ansible_python_interpreter=str(ansible.python))}).ok()
    )
    assert played["unnamed"]["outcome"] == "failed" and "CHG2 (trading)" in played["unnamed"]["msg"]
    assert not played["absent"]["changed"]
    assert played["named"]["change_control"]["except"] == window["except"]
    assert played["patch"]["outcome"] == "skipped"
    assert played["packages"]["may_change"] is True
    assert played["overridden"]["may_change"] and played["overridden"]["override"]["ticket"] == "INC1"
    assert played["end"]["changed"] and played["all"]["verdict"] == "clear"


def test_surveys_carry_the_journal_and_an_age_follows_its_ticket(newest, work):
    def survey():
        assert newest.factsd("survey", "-i", "hosts.json").returncode == 0
        return max(work.glob("surveys/*.jsonl"))

    write(work / "hosts.json", {"all": {"hosts": {"a": local(work)}}})
    old = write(work / "facts/exception.fact", {"change_control": {"frozen": True, "ticket": "CHG1"}})
    os.utime(old, (old.stat().st_mtime - 200 * 86400,) * 2)
    survey()
    newest.factsd("freeze", "facts", "--ticket", "CHG2", "--reason", "new", "--for", "9d")
    survey()
    newest.factsd("thaw", "facts", "--ticket", "CHG1")
    survey()
    records = [json.loads(path.read_text().splitlines()[2]) for path in sorted(work.glob("surveys/*.jsonl"))]
    journal = "".join(record["evidence"]["directories"][0].get("journal", "") for record in records)
    assert [json.loads(line)["event"] for line in journal.splitlines()] == ["freeze", "thaw"]
    (row,) = json.loads(newest.factsd("exemptions", "surveys", "--format", "json").stdout)["exemptions"]
    assert (row["ticket"], row["state"], row["age_days"]) == ("CHG2", "active", 0)


@needs_root
def test_a_thaw_keeps_the_files_owner(work):
    path = write(work / "facts/exception.fact", {"change_control": {"frozen": True}}, 0o640)
    os.chown(path, 54321, 54322)
    assert run(FACTSD, "thaw", work / "facts").returncode == 0
    assert (path.stat().st_uid, path.stat().st_gid, path.stat().st_mode & 0o777) == (54321, 54322, 0o640)


@needs_root
def test_an_ordinary_users_facter_guard_does_not_pass_over_the_systems_freeze(work):
    binary = shutil.copy(FACTSD, work / "factsd")
    as_nobody = "setpriv --reuid 65534 --regid 65534 --clear-groups"
    steps = f"""mount -t tmpfs -o mode=755 none /opt; mkdir -p /opt/puppetlabs/facter/facts.d
        for line in role=db frozen=true; do
            echo $line >/opt/puppetlabs/facter/facts.d/site.txt
            HOME={work} {as_nobody} {binary} guard --dialect facter | head -1
        done"""
    verdicts = [
        line.split(":")[0] for line in run("unshare", "--mount", "sh", "-c", steps).stdout.splitlines()
    ]
    assert verdicts == ["clear", "unknown"]
