"""Hosts of another architecture, and hosts that do not let the agent run."""

import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from programs import AGENT, FACTSD, ROOT, needs_root, program, run, write


@pytest.fixture
def arm_agent():
    return Path(os.environ.get("FACTSD_ARM_AGENT") or pytest.skip("needs `scripts/cross aarch64`"))


def lay(files, directory):
    directory.mkdir(parents=True)
    for name, spec in files.items():
        path = directory / name
        if "link" in spec:
            path.symlink_to(spec["link"])
        elif "kind" in spec:
            os.mkfifo(path) if spec["kind"] == "fifo" else path.mkdir()
        else:
            write(path, spec["text"].encode(spec.get("encoding") or "utf-8"), int(spec.get("mode", "644"), 8))


def test_the_aarch64_agent_gives_each_recorded_case_its_value_and_outcome(arm_agent, work):
    cases, wrong = json.loads((ROOT / "tests/cases/collector.json").read_text()), []
    arguments = write(
        work / "args", {"_ansible_module_name": "local_facts", "fact_path": "facts", "timeout": 3}
    )
    for name, case in cases.items():
        lay(case["files"], work / name / "facts")
        result = run(program("qemu-aarch64-static"), arm_agent, arguments, cwd=work / name).stdout
        recorded = case["stock"].get("ansible_local")
        has_the_value = not recorded or f'"ansible_local": {recorded.replace("DIR", "facts")},' in result
        if not has_the_value or json.loads(result).get("failed", False) != (case["task"] == "failed"):
            wrong.append((name, result))
    assert wrong == [] and len(cases) == 42


def test_the_agent_of_the_other_architecture_is_installed_from_beside_factsd(arm_agent, newest, work):
    (work / "bin").mkdir()
    for name, source in {"factsd": FACTSD, "factsd-agent": AGENT, "factsd-agent-aarch64": arm_agent}.items():
        shutil.copy(source, work / "bin" / name)
    assert "for aarch64, x86_64" in run(work / "bin/factsd", "install", env=newest.env).stdout


@needs_root
@pytest.mark.parametrize(("obstacle", "remedy"), [("noexec", "host_setup"), ("denied", "fapolicyd-cli")])
def test_the_installed_factsd_stands_in_for_an_agent_that_cannot_run(newest, private, work, obstacle, remedy):
    write(work / "facts/exception.fact", {"frozen": True, "ticket": "CHG1"})
    (work / "home").mkdir()
    if obstacle == "denied":
        # The kernel refuses a program for no known machine. The shell reports that as it does fapolicyd.
        (agent,) = newest.collection.glob("bin/agent-*")
        refused = agent.read_bytes()[:18] + b"\xfe\xfe" + agent.read_bytes()[20:]
        write(agent.with_name(f"agent-x86_64-{hashlib.sha256(refused).hexdigest()}"), refused, 0o755)
        agent.unlink()
    mount = f"mount -t tmpfs -o mode=755{',noexec' * (obstacle == 'noexec')} none {work}/home"
    ask = f"ansible all -i db, -c local -m factsd.core.freeze_guard -e factsd_remote_dir={work}/home"
    ask = f"cd {work}; {mount}; {ask} -a fact_path={work}/facts"
    another_version = "printf '#!/bin/sh' >/usr/local/bin/factsd; chmod 755 /usr/local/bin/factsd"
    refused = private.run(f"{another_version}; {ask}")
    assert refused.returncode != 0 and remedy in refused.stdout
    assert '"verdict": "frozen"' in private.succeeds(f"cp {FACTSD} /usr/local/bin/factsd; {ask}")
