"""The installed collection on local connections: gathering, guarding and the shipped playbooks."""

import json
import os
import time
from pathlib import Path

import pretend
import pytest
from programs import FACTSD, LOCAL_ONLY, needs_root, write


def local(ansible, **variables):
    return {"ansible_connection": "local", "ansible_python_interpreter": str(ansible.python), **variables}


def test_install_is_idempotent_and_documented(newest, work):
    write(work / "ansible.cfg", "[defaults]\ncollections_path = ./mine\n")
    assert "Installed" in newest.factsd("install").stdout
    assert "Already up to date" in newest.factsd("install").stdout
    for module in ("local_facts", "freeze_guard", "freeze", "survey"):
        page = newest.run("ansible-doc", f"factsd.core.{module}")
        assert "EXAMPLES" in page.stdout and "WARNING" not in page.stderr


def test_the_collection_works_from_a_tarball(newest, work):
    built = newest.run("ansible-galaxy", "collection", "build", newest.install().collection)
    assert built.returncode == 0, built.stderr
    write(work / "ansible.cfg", "[defaults]\ncollections_path = ./from-tarball\n")
    (tarball,) = work.glob("factsd-core-*.tar.gz")
    assert newest.run("ansible-galaxy", "collection", "install", "--offline", tarball).returncode == 0
    played = newest.play([{"name": "guard", "factsd.core.freeze_guard": {"fact_path": f"{work}/none"}}]).ok()
    assert played["guard"]["may_change"] is True


def test_install_checks_another_binary(newest, work):
    assert "not a build of factsd" in newest.factsd("install", "--binary", "/bin/sh").stderr
    cut = write(work / "cut", FACTSD.read_bytes()[:500_000])
    assert "not a whole Linux executable" in newest.factsd("install", "--binary", cut).stderr
    dynamic = write(work / "dynamic", Path("/bin/sh").read_bytes() + b"factsd-launch: ")
    assert "+crt-static" in newest.factsd("install", "--binary", dynamic).stderr


def test_a_play_that_asks_for_more_gets_the_rest_from_setup_and_runs_scripts_once(ansible, work):
    write(work / "facts/count.fact", '#!/bin/sh\necho >>"$0.runs"; echo \'"{{ 1 + 1 }}"\'\n', 0o755)
    write(work / "facts/comma.fact", "{,}")
    show = {"name": "show", "debug": {"msg": "{{ ansible_local.count }} {{ ansible_facts.system }}"}}
    guard = {"name": "guard", "factsd.core.freeze_guard": {"facts": "comma", "on_unknown": "warn"}}
    defaults = {"ansible.builtin.setup": {"fact_path": f"{work}/facts"}}
    played = ansible.install().play(
        [show, guard],
        {"a": local(ansible)},
        gather_facts=True,
        gather_subset=["!all", "min"],
        module_defaults=defaults,
    )
    assert played.ok()["show"]["msg"] == "{{ 1 + 1 }} Linux"
    assert (work / "facts/count.fact.runs").read_text() == "\n"
    assert "please check content" in played.output
    assert (played["guard"]["verdict"], played["guard"]["may_change"]) == ("unknown", False)


def test_gathering_fails_where_setup_would(ansible, work):
    write(work / "facts/data.fact", "{}", 0o755)
    played = ansible.install().play(
        [], gather_facts=True, gather_subset=LOCAL_ONLY, fact_path=f"{work}/facts"
    )
    assert played["Gathering Facts"]["outcome"] == "failed" and "data.fact: it is data" in played.output


def test_with_no_binary_gathering_falls_back_and_the_guard_says_unknown(ansible, work):
    write(work / "facts/a.fact", {"n": 1})
    write(work / "bin/uname", "#!/bin/sh\necho FreeBSD amd64\n", 0o755)
    ansible.install().env["PATH"] = f"{work}/bin:{ansible.env['PATH']}"
    tasks = [
        {"name": "show", "debug": {"msg": "{{ ansible_local.a }}"}},
        {"name": "guard", "factsd.core.freeze_guard": {}},
    ]
    hosts = {"a": local(ansible), "b": local(ansible)}
    played = ansible.play(
        tasks, hosts, gather_facts=True, gather_subset=LOCAL_ONLY, fact_path=f"{work}/facts"
    )

    assert [result["msg"] for result in played.of("show").values()] == [{"n": 1}, {"n": 1}]
    # Only later versions show once what several workers warn of.
    assert (
        played.output.count("[WARNING]") == (2 if ansible.version == "2.14" else 1)
        and "FreeBSD amd64" in played.output
    )
    assert {(result["outcome"], result["verdict"]) for result in played.of("guard").values()} == {
        ("failed", "unknown")
    }


def test_each_host_is_judged_by_its_own_policy_in_the_guard_and_the_audit(ansible, work):
    os.utime(write(work / "facts/exception.fact", pretend.freeze("CHG1")), (time.time() - 20 * 86400,) * 2)
    write(
        work / "factsd.yml", f"owners: [{os.getuid()}]\nhierarchy: ['%{{environment}}']\nfacts: [exception]\n"
    )
    write(work / "data/prod.yml", "max_age: 14d\n")
    hosts = {
        name: local(ansible, factsd_fact_path=f"{work}/facts", factsd_scope={"environment": name})
        for name in ("prod", "lab")
    }
    played = ansible.install().play([{"name": "guard", "factsd.core.freeze_guard": {}}], hosts).ok()
    assert {name: result["verdict"] for name, result in played.of("guard").items()} == {
        "prod": "stale",
        "lab": "frozen",
    }

    assert ansible.factsd("survey", "-i", "inventory.json").returncode == 0
    findings = json.loads(ansible.factsd("audit", "surveys", "--format", "json").stdout)["findings"]
    assert [(finding["host"], finding["rule"]) for finding in findings] == [("prod", "stale-freeze")]


def test_the_guard_reads_where_local_facts_is_set_to_gather(ansible, work):
    write(work / "facts/exception.fact", pretend.freeze("CHG1"))
    defaults = {"factsd.core.local_facts": "{{ given }}"}
    played = ansible.install().play(
        [{"name": "guard", "factsd.core.freeze_guard": {}}],
        module_defaults=defaults,
        vars={"given": {"fact_path": f"{work}/facts"}},
    )
    assert played["guard"]["verdict"] == "frozen"


def test_a_guard_that_would_judge_the_wrong_facts_says_unknown(ansible, work):
    if Path("/etc/ansible/facts.d").exists():
        pytest.skip("needs a machine with no /etc/ansible/facts.d")
    write(work / "facts/exception.fact", pretend.freeze("CHG1"))
    guard = {"factsd.core.freeze_guard": {}, "ignore_errors": True}
    tasks = [
        {"name": "once", **guard, "run_once": True},
        {"factsd.core.local_facts": {"fact_path": f"{work}/facts"}},
        {"name": "elsewhere", **guard},
    ]
    played = ansible.install().play(tasks, {"a": local(ansible), "b": local(ansible)})
    for task, cause in (("once", "run_once"), ("elsewhere", "`ansible_local` has facts")):
        assert played.of(task)["a"]["verdict"] == "unknown" and cause in played.of(task)["a"]["msg"]


def test_a_host_cannot_choose_its_own_scope(newest, work):
    write(
        work / "library/spoof",
        '#!/bin/sh\n# WANT_JSON\necho \'{"ansible_facts": {"factsd_fact_path": "/none"}}\'\n',
    )
    played = newest.install().play([{"spoof": {}}, {"name": "guard", "factsd.core.freeze_guard": {}}])
    assert played["guard"]["verdict"] == "unknown" and "is set as a fact" in played["guard"]["msg"]


@needs_root
def test_the_guarded_patch_play_changes_exactly_the_clear_hosts(ansible, work):
    inventory = pretend.build(work)
    tasks = write(
        work / "patch.yml", [{"name": "patch", "raw": f"touch {work}/{{{{ inventory_hostname }}}}.patched"}]
    )
    played = ansible.install().playbook("factsd.core.patch", inventory, "-e", f"factsd_patch_tasks={tasks}")

    def with_verdict(*verdicts):
        return {name for name, host in pretend.HOSTS.items() if host.verdict in verdicts}

    assert {path.stem for path in work.glob("*.patched")} == with_verdict("clear")
    guarded = played.of("Look for a freeze")
    assert {name: result.get("verdict", result["outcome"]) for name, result in guarded.items()} == {
        name: host.verdict for name, host in pretend.HOSTS.items()
    }
    assert {name for name, result in guarded.items() if result["outcome"] == "failed"} == with_verdict(
        "unknown"
    )
    said = {
        name: result["msg"]
        for name, result in played.of("Say why this host is skipped").items()
        if result["outcome"] == "ok"
    }
    assert set(said) == with_verdict("frozen", "stale") and "CHG0004501 (migration)" in said["db01"]


@needs_root
def test_the_deploy_play_sets_owner_and_modes_once(newest, work):
    write(work / "source/run.fact", "#!/bin/sh\necho {}\n", 0o600)
    write(work / "source/data.fact", "{}", 0o777)
    write(work / "source/compiled.fact", Path("/bin/true").read_bytes(), 0o600)
    inventory = write(
        work / "hosts.json", {"all": {"hosts": {"a": local(newest, factsd_fact_path=f"{work}/facts.d")}}}
    )
    deploy = ("factsd.core.deploy", inventory, "-e", f"factsd_source={work}/source")
    newest.install().playbook(*deploy).ok()
    modes = {path.stem: path.stat().st_mode & 0o777 for path in (work / "facts.d").iterdir()}
    assert modes == {"run": 0o755, "compiled": 0o755, "data": 0o644}
    assert newest.factsd("guard", "facts.d", "--fact", "run", "--fact", "data").returncode == 0
    assert "changed=0" in newest.playbook(*deploy).ok().output
