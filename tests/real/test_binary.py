"""The binaries, and what only root can set up for them."""

import json
import os
import shutil
import struct

import pytest
from programs import AGENT, FACTSD, ROOT, factsd, factsd_json, needs_root, run, write

SCRIPT = '#!/bin/sh\ntouch "$0.ran"; echo {}\n'


def rules(report):
    return [finding["rule"] for finding in report["findings"]]


def is_static(image):
    (table,), (size, count) = struct.unpack_from("<Q", image, 32), struct.unpack_from("<HH", image, 54)
    segments = [struct.unpack_from("<I", image, table + size * index)[0] for index in range(count)]
    load, interpreter = 1, 3
    return load in segments and interpreter not in segments


def test_factsd_is_static():
    assert is_static(FACTSD.read_bytes())


def test_what_a_host_receives_is_static_and_at_most_3_mib():
    if AGENT.parent.name == "debug":
        pytest.skip("needs the build that scripts/test makes")
    image = AGENT.read_bytes()
    assert is_static(image)
    assert len(image) <= 3 * 2**20


@needs_root
def test_it_runs_with_no_other_file_and_no_accounts(work):
    shutil.copy(FACTSD, work / "factsd")
    write(work / "facts/a.fact", {"a": 1})
    done = run("chroot", work, "/factsd", "audit", "/facts", "--format", "json")
    assert set(rules(json.loads(done.stdout))) == {"unowned-file"}


@needs_root
def test_a_file_of_an_unknown_uid_is_unowned_and_nothing_else(work):
    os.chown(write(work / "facts/a.fact", {"a": 1}), 54321, 0)
    os.chown(write(work / "facts/b.fact", {"b": 1}), 0, 54321)
    report = factsd_json("audit", work / "facts", cwd=work)
    assert rules(report) == ["unowned-file", "unowned-file"]
    assert "uid 54321" in report["findings"][0]["message"] and "gid 54321" in report["findings"][1]["message"]


@needs_root
def test_an_account_that_only_getent_knows_is_not_unowned(work):
    os.chown(write(work / "facts/a.fact", {"a": 1}), 54321, 0)
    write(work / "bin/getent", "#!/bin/sh\necho 'ldapuser:*:54321:100::/home/ldapuser:/bin/sh'\n", 0o755)
    environment = {"PATH": f"{work}/bin"}
    assert rules(factsd_json("audit", "facts", cwd=work, env=environment)) == ["wrong-owner"]
    write(work / "factsd.yml", "owners: [ldapuser]\n")
    assert rules(factsd_json("audit", "facts", cwd=work, env=environment)) == []


@needs_root
def test_only_collect_runs_a_script_that_someone_else_can_replace(work):
    for theirs in ("home", "home/facts", "home/facts/a.fact"):
        write(work / "home/facts/a.fact", SCRIPT, 0o755)
        os.chown(work / theirs, 1, 0)
        assert factsd("guard", work / "home/facts").returncode == 3
        assert rules(factsd_json("audit", work / "home/facts")) in (["wrong-owner"], ["writable-by-others"])
        assert not (work / "home/facts/a.fact.ran").exists()
        assert factsd("collect", work / "home/facts").returncode == 0
        assert (work / "home/facts/a.fact.ran").exists()
        shutil.rmtree(work / "home")


@needs_root
def test_what_an_ordinary_user_cannot_read_is_unknown(work):
    binary = shutil.copy(FACTSD, work / "factsd")
    write(work / "facts/exception.fact", {"frozen": True}, 0o600)
    collected = run(binary, "collect", work / "facts", user=65534, cwd=work)
    assert json.loads(collected.stdout) == {"exception": {}} and "Permission denied" in collected.stderr
    assert run(binary, "guard", work / "facts", user=65534, cwd=work).returncode == 3
    (work / "facts").chmod(0o700)
    assert run(binary, "guard", work / "facts", user=65534, cwd=work).returncode == 3


@needs_root
def test_a_policy_that_someone_else_owns_is_not_used(work):
    write(work / "facts/exception.fact", {"frozen": True})
    os.chown(write(work / "factsd.yml", "not_flags: ['*']\n"), 1, 1)
    done = factsd("guard", "facts", cwd=work)
    assert done.returncode == 1 and "factsd.yml is not used" in done.stderr


def test_the_demo_shows_the_facts_a_hold_and_all_four_findings():
    done = run(ROOT / "scripts/demo", timeout=1800)
    assert done.returncode == 0, done.stderr
    owner = "unowned-file" if os.geteuid() == 0 else "wrong-owner"
    for expected in (
        '"ansible_local"',
        "[hyphenated-key]",
        "[string-boolean]",
        f"[{owner}]",
        "[expired-freeze]",
        "dpkg-hold",
        "with 2 security updates waiting",
    ):
        assert expected in done.stdout


def test_the_crate_holds_every_file_that_the_binary_embeds():
    packaged = set(run("cargo", "package", "--list", "--allow-dirty", cwd=ROOT).stdout.split())
    embedded = [
        ROOT.glob(pattern)
        for pattern in ("collection/**/*.*", "library/*.yml", "playbooks/**/*.*", "src/**/*.*")
    ]
    files = {
        str(path.relative_to(ROOT)) for paths in embedded for path in paths if "__pycache__" not in path.parts
    }
    assert files - packaged == set() and ".cargo/config.toml" in packaged
