"""Surveys through real Ansible, and the facts that Ansible stores by itself."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import pretend
from pretend import freeze
from programs import FACTSD, LOCAL_ONLY, needs_root, run, write
from sshd import free_port


def report(ansible, *arguments):
    return json.loads(ansible.factsd(*arguments, "--format", "json").stdout)


def inventory(ansible, *names, down=()):
    def host(name):
        reach = (
            {"ansible_host": "127.0.0.1", "ansible_port": free_port()}
            if name in down
            else {"ansible_connection": "local"}
        )
        return {
            **reach,
            "factsd_fact_path": f"{ansible.work}/{name}",
            "ansible_python_interpreter": str(ansible.python),
        }

    return write(ansible.work / "hosts.json", {"fleet": {"hosts": {name: host(name) for name in names}}})


@needs_root
def test_a_survey_shows_every_planted_fault_and_nothing_else(newest, work):
    surveyed = newest.factsd("survey", "-i", pretend.build(work), "--", "--forks", "8")
    assert surveyed.returncode == 3 and "Next: factsd audit surveys" in surveyed.stdout, surveyed
    assert [path.stat().st_mode & 0o777 for path in work.glob("surveys/*.jsonl")] == [0o600]

    audit = report(newest, "audit", "surveys", "--tickets", "tickets.csv", "--repo", "repo")
    for name, host in pretend.HOSTS.items():
        rules = {finding["rule"] for finding in audit["findings"] if finding["host"] == name}
        assert host.rule in rules if host.rule else not rules, (name, rules)
    assert [unknown["host"] for unknown in audit["summary"]["unknown"]] == ["app13", "edge01"]
    clear = newest.factsd("query", "@verdict:clear and @group:fleet", "surveys").stdout.split()
    assert clear == [name for name, host in pretend.HOSTS.items() if host.verdict == "clear"]


def test_age_survives_a_touch_an_unreachable_week_and_a_limited_run(newest, work):
    path = write(work / "a/exception.fact", freeze("CHG1"))
    os.utime(path, (time.time() - 100 * 86400,) * 2)
    newest.factsd("survey", "-i", inventory(newest, "a", "b"))
    newest.factsd("survey", "-i", inventory(newest, "a", "b", down=["a"]))
    first, second = sorted(work.glob("surveys/*.jsonl"))
    assert [change["change"] for change in report(newest, "diff", first, second)["changes"]] == [
        "host-unknown"
    ]

    newest.factsd("survey", "-i", inventory(newest, "a", "b"), "--", "--limit", "b")
    assert [unknown["host"] for unknown in report(newest, "exemptions", "surveys")["unknown"]] == ["a"]
    assert "part of its inventory" in newest.factsd("exemptions", "surveys").stdout
    mistyped = newest.factsd("survey", "-i", "hosts.json", "--fact-path", work / "typo")
    assert "none has any facts" in mistyped.stdout and newest.factsd("audit", "surveys").returncode == 3
    assert "lifted" not in newest.factsd("diff", first, "surveys").stdout
    path.touch()
    first.unlink()
    newest.factsd("survey", "-i", inventory(newest, "a"))
    register = report(newest, "exemptions", "surveys")
    assert [(row["state"], row["age_days"]) for row in register["exemptions"]] == [("stale", 100)]
    assert register["summary"]["hosts"] == 1

    for text in ('{"change_control": {"frozen": false}}', freeze("CHG2")):
        write(path, text)
        newest.factsd("survey", "-i", "hosts.json")
    assert [row["age_days"] for row in report(newest, "exemptions", "surveys")["exemptions"]] == [0]


def test_the_playbook_writes_slices_that_audit_as_one_fleet(ansible, work):
    ansible.install()
    for name in ("a", "b"):
        write(work / name / "exception.fact", freeze(f"CHG-{name}"))
        played = ansible.playbook(
            "factsd.core.survey", inventory(ansible, name), "-e", "factsd_survey_slice=true"
        ).ok()
        assert "Surveyed 1 host" in played.output
    register = report(ansible, "exemptions", *work.glob("surveys/*.jsonl"))
    assert sorted(row["host"] for row in register["exemptions"]) == ["a", "b"] and register["unknown"] == []


def test_a_host_whose_variables_are_broken_is_unknown(ansible, work):
    write(work / "hosts.ini", "bad ansible_connection='{{ nothing }}'\ngood ansible_connection=local\n")
    assert ansible.factsd("survey", "-i", "hosts.ini", "--fact-path", work / "none").returncode == 3
    register = report(ansible, "exemptions", "surveys")
    assert ([unknown["host"] for unknown in register["unknown"]], register["clear"]) == (["bad"], ["good"])


def test_group_vars_in_the_working_directory_are_never_passed_over(ansible, work):
    write(work / "facts/exception.fact", freeze("CHG1"))
    write(work / "group_vars/all.yml", f"factsd_fact_path: {work}/facts\n")
    hosts = write(
        work / "inventories/hosts.ini",
        "a ansible_connection=local\n[all:vars]\nansible_become=false\nfactsd_fact_path=/none\n",
    )
    assert ansible.factsd("survey", "-i", hosts).returncode == 0
    assert [row["host"] for row in report(ansible, "exemptions", "surveys")["exemptions"]] == ["a"]

    patch = ("factsd.core.patch", hosts, "-e", f"factsd_patch_tasks={write(work / 'none.yml', [])}")
    assert ansible.install().playbook(*patch)["Look for a freeze"]["verdict"] == "frozen"


def test_a_directory_that_cannot_be_listed_is_unknown_to_every_command(newest, work):
    write(work / "a", "a plain file")
    assert newest.factsd("survey", "-i", inventory(newest, "a")).returncode == 3
    for line in ("audit surveys --fail-on never", "exemptions surveys", "diff surveys surveys"):
        assert newest.factsd(*line.split()).returncode == 3, line


def test_no_script_outlives_a_killed_survey(newest, work):
    write(
        work / "a/slow.fact",
        f"#!/bin/sh\necho $$ >{work}/new; mv {work}/new {work}/pid; exec sleep 300\n",
        0o755,
    )
    (work / "tmp").mkdir()
    options = {"cwd": work, "env": {**newest.env, "TMPDIR": f"{work}/tmp"}, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(
        [FACTSD, "survey", "-i", inventory(newest, "a"), "--timeout=5m"], **options
    ) as running:
        while running.poll() is None and not (work / "pid").exists():
            time.sleep(0.05)
        running.kill()
    command_line = Path("/proc", (work / "pid").read_text().strip(), "cmdline")

    def is_over():
        return not (run("cat", command_line).stdout or list(work.glob("tmp/factsd-*")))

    assert any(time.sleep(0.1) or is_over() for _ in range(600))


def test_a_survey_of_nothing_or_an_interrupted_one_writes_nothing(newest, work):
    write(work / "a/slow.fact", f"#!/bin/sh\ntouch {work}/started; sleep 30\n", 0o755)
    assert newest.factsd("survey", "-i", inventory(newest, "a"), "nobody").returncode == 2
    assert newest.factsd("survey", "-i", "missing.ini").returncode == 2
    (work / "tmp").mkdir()
    options = {"cwd": work, "env": {**newest.env, "TMPDIR": f"{work}/tmp"}, "stdin": subprocess.DEVNULL}
    with subprocess.Popen(
        [FACTSD, "survey", "-i", "hosts.json"], start_new_session=True, **options
    ) as running:
        while running.poll() is None and not (work / "started").exists():
            time.sleep(0.05)
        os.killpg(running.pid, signal.SIGINT)
    assert running.returncode == 2
    assert not (work / "surveys").exists() and not list(work.glob("tmp/factsd-*"))


def test_the_fact_cache_and_tree_of_each_version_are_read(ansible, work):
    write(work / "a/exception.fact", freeze("CHG1", -1))
    write(work / "b/exception.fact", "{,}")
    write(
        work / "ansible.cfg",
        "[defaults]\nfact_caching = jsonfile\nfact_caching_connection = cache\nfact_caching_prefix = p_\n",
    )
    arguments = json.dumps({"gather_subset": LOCAL_ONLY, "fact_path": "{{ factsd_fact_path }}"})
    ansible.run(
        "ansible",
        "all",
        "-i",
        inventory(ansible, "a", "b", "c", down=["c"]),
        "-m",
        "setup",
        "-a",
        arguments,
        "--tree",
        "tree",
    )

    for source in (["--from", "cache", "-i", "hosts.json"], ["tree"]):
        register = report(ansible, "exemptions", *source)
        assert [(row["host"], row["state"]) for row in register["exemptions"]] == [("a", "expired")]
        assert [unknown["host"] for unknown in register["unknown"]] == ["b", "c"]
        assert "unowned-file" in report(ansible, "audit", *source)["summary"]["not_checked"]


def test_a_cache_with_no_prefix_is_read_and_an_inventory_cache_in_it_is_no_host(ansible, work):
    write(work / "a/exception.fact", freeze("CHG1", 9))
    plugin = """from ansible.plugins.inventory import BaseInventoryPlugin, Cacheable
DOCUMENTATION = "{name: cached, extends_documentation_fragment: [inventory_cache]}"
class InventoryModule(BaseInventoryPlugin, Cacheable):
    NAME = "cached"
    def parse(self, inventory, loader, path, cache=True):
        super().parse(inventory, loader, path)
        self._read_config_data(path)
        self._cache[self.get_cache_key(path)] = {"hosts": ["x"]}
"""
    write(work / "plugins/cached.py", plugin)
    write(work / "cached.yml", "{plugin: cached, cache: true}")
    settings = "fact_caching = jsonfile\nfact_caching_connection = cache\ninventory_plugins = plugins\n"
    write(work / "ansible.cfg", f"[defaults]\n{settings}")
    arguments = json.dumps({"gather_subset": LOCAL_ONLY, "fact_path": "{{ factsd_fact_path }}"})
    ansible.run(
        "ansible", "a", "-i", inventory(ansible, "a"), "-i", "cached.yml", "-m", "setup", "-a", arguments
    )
    assert len(list((work / "cache").iterdir())) == 2

    register = report(ansible, "exemptions", "--from", "cache")
    assert ([row["host"] for row in register["exemptions"]], register["unknown"]) == (["a"], [])


def test_it_has_each_freeze_that_one_folders_playbooks_obey_wherever_it_is_run(ansible, work):
    hosts = inventory(ansible, "a", "b", "c", "d", "e")
    write(work / "d/app.fact", {"port": 1})
    for folder in (".", "night", "linked", "staging", "other"):
        write(work / folder / "site.yml", [{"hosts": "all"}])
    write(work / "group_vars/fleet.yml", {"do_not_patch": False})
    write(work / "night/hosts.j2", "")
    write(work / "night/host_vars/a.yml", {"do_not_patch": "{{ ready }}", "ready": True})
    write(work / "host_vars/b.yml", {"factsd_freezes": [{"ticket": "CHG1"}]})
    write(work / "night/host_vars/b.yml", {"factsd_freezes": [{"ticket": "CHG2"}, {"ticket": "CHG1"}]})
    (work / "linked/host_vars").symlink_to(write(work / "shared/c.yml", {"skip_patching": True}).parent)
    write(work / "host_vars/e.yml", {"no_patch": True})
    write(work / "night/host_vars/e.yml", {"change_freeze": True})
    # The first two have hosts of their own, and the third has no play.
    write(work / "staging/inventory/hosts", "")
    write(work / "other/ansible.cfg", "")
    write(work / "ops/all.yml", [{"import_playbook": "../site.yml"}])
    for folder in ("staging", "other", "ops"):
        write(work / folder / "group_vars/all.yml", {"change_freeze": True})

    said = ansible.factsd("survey", "-i", hosts).stderr
    assert "night" in said and "staging" not in said and "other" not in said
    run(FACTSD, "survey", "-i", hosts, "-o", work / "from-below", env=ansible.env, cwd=work / "night")
    importer = write(work / "night/survey.yml", [{"import_playbook": "factsd.core.survey"}])
    ansible.install().playbook(importer, hosts, "-e", "factsd_survey_dir=by-playbook").ok()
    for source in (["surveys"], ["surveys", "-i", hosts], ["from-below"], ["by-playbook"]):
        register = report(ansible, "exemptions", *source)
        assert sorted((row["host"], row["ticket"] or row["key"]) for row in register["exemptions"]) == [
            ("a", "do_not_patch"),
            ("b", "CHG1"),
            ("b", "CHG2"),
            ("c", "skip_patching"),
            ("e", "change_freeze"),
            ("e", "no_patch"),
        ], source
        assert (register["clear"], register["unknown"]) == (["d"], [])


def test_a_folders_vault_that_cannot_be_opened_costs_no_evidence_and_lifts_nothing(newest, work):
    write(work / "a/exception.fact", freeze("CHG1"))
    write(work / "night/site.yml", [{"hosts": "all"}])
    write(work / "night/host_vars/b.yml", {"no_patch": True})
    assert newest.factsd("survey", "-i", inventory(newest, "a", "b")).returncode == 0
    write(work / "night/group_vars/all.yml", "$ANSIBLE_VAULT;1.1;AES256\n3030\n")
    assert "cannot be read" in newest.factsd("survey", "-i", "hosts.json").stderr
    register = report(newest, "exemptions", "surveys")
    assert "CHG1" in [row["ticket"] for row in register["exemptions"]] and register["clear"] == []
    assert "`night`" in register["unknown"][-1]["cause"]
    assert "lifted" not in newest.factsd("diff", "surveys").stdout


def test_a_folders_broken_variables_make_their_host_unknown_and_a_vault_alone_does_not(newest, work):
    write(work / "a/app.fact", {"port": 1})
    for folder in ("night", "other"):
        write(work / folder / "site.yml", [{"hosts": "all"}])
    write(work / "night/host_vars/a.yml", "no_patch: true\nbad: [\n")
    write(work / "other/group_vars/all.yml", "$ANSIBLE_VAULT;1.1;AES256\n3030\n")
    newest.factsd("survey", "-i", inventory(newest, "a", "b"))
    register = report(newest, "exemptions", "surveys")
    assert ([unknown["host"] for unknown in register["unknown"]], register["clear"]) == (["a"], ["b"])


def test_only_the_marked_key_of_a_variable_is_recorded(newest, work):
    write(work / "a/app.fact", {"port": 1})
    write(work / "factsd.yml", {"marks": [{"variable": "app.hold"}]})
    write(work / "host_vars/a.yml", {"app": {"hold": "yes", "conn": "{{ vaulted }}"}, "vaulted": "pumpkin"})
    newest.factsd("survey", "-i", inventory(newest, "a"))
    assert "pumpkin" not in next(work.glob("surveys/*.jsonl")).read_text()
    assert [row["key"] for row in report(newest, "exemptions", "surveys")["exemptions"]] == ["app.hold"]
    write(work / "factsd.yml", {"marks": [{"variable": "app.conn"}]})
    assert "did not record" in newest.factsd("exemptions", "surveys").stdout
