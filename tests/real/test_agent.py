"""Hosts run the agent, and the controller does what the agent cannot."""

import shutil

import pytest
from programs import AGENT, FACTSD, run, write


def for_hosts(ansible):
    return [path.name.split("-")[0] for path in sorted(ansible.collection.glob("bin/*"))]


def install_alone(ansible, beside=None):
    """Installs from a copy of factsd that has no agent beside it, or the one given."""
    alone = write(ansible.work / "alone/factsd", FACTSD.read_bytes(), 0o755)
    if beside:
        write(alone.with_name("factsd-agent"), beside, 0o755)
    shutil.rmtree(ansible.install().collection)
    done = run(alone, "install", env={**ansible.env, "PATH": "/nonexistent"})
    assert done.returncode == 0, done.stderr
    return done


@pytest.mark.parametrize("with_agent", [True, False])
def test_the_audit_and_a_refused_freeze_are_the_same_with_and_without_it(newest, work, with_agent):
    if with_agent:
        assert for_hosts(newest.install()) == ["agent", "factsd"]
    else:
        install_alone(newest)
        assert for_hosts(newest) == ["factsd"]
    write(work / "facts/app.fact", {"max-size": 1})
    here = {"fact_path": f"{work}/facts"}
    too_long = {**here, "ticket": "CHG1", "reason": "r", "for": "900d"}
    played = newest.play(
        [
            {"name": "audit", "factsd.core.local_facts": {**here, "audit": True}},
            {"name": "refused", "factsd.core.freeze": too_long, "ignore_errors": True},
        ]
    ).ok()
    assert [finding["rule"] for finding in played["audit"]["findings"]] == ["hyphenated-key"]
    assert "evidence" not in played["audit"]
    assert played["refused"]["outcome"] == "failed" and "freeze-too-long" in played["refused"]["msg"]
    assert not (work / "facts/exception.fact").exists()


def test_an_agent_of_another_version_is_not_installed(newest):
    version = run(FACTSD, "--version").stdout.split()[-1].encode()
    other = AGENT.read_bytes().replace(version, b"9" * len(version))
    done = install_alone(newest, beside=other)
    assert "factsd-agent" in done.stderr
    assert for_hosts(newest) == ["factsd"]


def test_a_guard_that_cannot_run_has_every_field_of_one_that_can(newest, work):
    guard = {"factsd.core.freeze_guard": {"fact_path": f"{work}/none"}, "ignore_errors": True}
    tasks = [{"name": "ran", **guard}, {"name": "could not", **guard, "vars": {"factsd_remote_dir": "$X"}}]
    played = newest.install().play(tasks)
    assert played["could not"]["verdict"] == "unknown"
    assert set(played["ran"]) - set(played["could not"]) <= {"invocation"}
