"""The plain binary module in library/, run by real ansible-playbook on a host with no Python."""

import json

import pytest
from programs import LOCAL_ONLY, ROOT, write


@pytest.fixture(autouse=True)
def library(ansible):
    ansible.env["ANSIBLE_LIBRARY"] = str(ROOT / "library")


def gather(name, arguments, **keywords):
    return {"name": name, "local_facts": arguments, "ignore_errors": True, **keywords}


def test_awkward_values_reach_the_play_unchanged(ansible, work):
    text = '{"line": "a\u2028b\x85 {{ 2 + 3 }}", "big": 123456789012345678901234567890, "far": 1e999}'
    write(work / "facts/odd.fact", text)
    write(work / "facts/run.fact", '#!/bin/sh\necho "[env]"; echo "who=$WHO"\n', 0o755)
    show = {"name": "show", "debug": {"msg": "{{ ansible_local.odd.line }}"}}
    tasks = [gather("gather", {"fact_path": f"{work}/facts"}, environment={"WHO": "me"}), show]
    played = ansible.play(tasks, None, "--check").ok()

    assert played["gather"]["ansible_facts"]["ansible_local"] == {
        "odd": json.loads(text),
        "run": {"env": {"who": "me"}},
    }
    assert played["show"]["msg"] == "a\u2028b\x85 {{ 2 + 3 }}"
    assert "WARNING" not in played.output


def test_filter_and_subset_mean_what_they_do_in_setup(ansible, work):
    write(work / "facts/a.fact", {"n": 1})
    forms = [
        {"gather_subset": LOCAL_ONLY},
        {"gather_subset": "!all,!min,local", "gather_timeout": 1, "fact_path": "$HOME/facts"},
        {"gather_subset": "all,!all,!min,local", "filter": "local", "fact_path": "~/facts"},
        {"gather_subset": LOCAL_ONLY, "filter": ["ansible_l**", "module_setup"]},
        {"gather_subset": LOCAL_ONLY, "filter": "ansible_local.a,gather_[!x]ubset"},
        {"gather_subset": LOCAL_ONLY, "filter": "", "fact_path": ""},
        {"gather_subset": LOCAL_ONLY, "fact_path": f"{work}/facts/a.fact"},
        {"gather_subset": "!all,!min,!nonsense"},
        {"gather_subset": "!all,!min, local"},
    ]
    tasks = [
        {"name": f"{module} {number}", module: {"fact_path": f"{work}/facts", **form}, "ignore_errors": True}
        for number, form in enumerate(forms)
        for module in ("local_facts", "setup")
    ]
    host = {"ansible_connection": "local", "ansible_python_interpreter": str(ansible.python)}
    played = ansible.play(tasks, {"here": host}).ok()

    for number, form in enumerate(forms):
        ours, stock = played[f"local_facts {number}"], played[f"setup {number}"]
        assert (ours["outcome"], ours.get("ansible_facts")) == (
            stock["outcome"],
            stock.get("ansible_facts"),
        ), form


def test_on_error_decides_which_faults_fail_the_task(ansible, work):
    write(work / "warns/comma.fact", '{"a": 1,}')
    write(work / "stops/data.fact", "[a]\nb = 1\n", 0o755)
    write(work / "stops/hangs.fact", "#!/bin/sh\nsleep 600\n", 0o755)
    tasks = [
        gather(f"{mode} {kind}", f"fact_path={work}/{kind} on_error={mode} timeout=1 jobs=2")
        for mode in ("stock", "fail", "warn")
        for kind in ("warns", "stops")
    ]
    played = ansible.play([*tasks, gather("typo", {"fact_pth": "/x"})]).ok()

    failed = [event["task"] for event in played.events if event["result"]["outcome"] == "failed"]
    assert failed == ["stock stops", "fail warns", "fail stops", "typo"]
    assert "data.fact" in played["stock stops"]["msg"] and "hangs.fact" in played["stock stops"]["msg"]
    assert "timed out" in played["warn stops"]["ansible_facts"]["ansible_local"]["hangs"]
    assert "please check content" in played.output
    assert "fact_pth; did you mean `fact_path`?" in played["typo"]["msg"]


def test_audit_returns_findings_and_later_paths_override(ansible, work):
    write(work / "base/app.fact", {"from": "base"})
    write(work / "site/app.fact", {"on": "yes"})
    arguments = {
        "fact_path": [f"{work}/base", f"{work}/site"],
        "audit": True,
        "policy": {"severity": {"wrong-owner": "off"}},
    }
    result = ansible.play([gather("gather", arguments)]).ok()["gather"]

    assert result["ansible_facts"]["ansible_local"] == {"app": {"on": "yes"}}
    assert [(finding["rule"], finding["key"]) for finding in result["findings"]] == [
        ("string-boolean", "app.on")
    ]
