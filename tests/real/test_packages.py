"""factsd's holds and counts, beside what the real apt, dnf and zypper then do on an upgrade."""

import json
import os
import shutil
import time

import pytest
from programs import FACTSD, factsd_json, needs_root, program, run, write
from roots import SECURITY, Apt, Dnf, Zypper

pytestmark = needs_root
PINS, LOCKS, DNF = "etc/apt/preferences.d/toy", "etc/zypp/locks", "etc/dnf/dnf.conf"
VERSIONLOCK = "etc/dnf/plugins/versionlock.list"


def pin(package, pin, priority):
    return f"Package: {package}\nPin: {pin}\nPin-Priority: {priority}\n"


# Each case is the files to write, and the packages that they hold.
CASES = {
    Apt: [
        ({PINS: pin("toy", "version 1.0", 501)}, "toy"),
        ({PINS: pin("toy", "version 1.0", 500)}, ""),
        ({PINS: pin("toy*", "release a=now", 1001)}, "toy toybox"),
        ({PINS: pin("/^TO.$/ src:src-plain", "version *", -1)}, "plain toy"),
        ({PINS: pin("toy", "version 1.1", 99)}, "toy"),
        ({PINS: pin("toy", "version 1.*", 1001)}, ""),
        ({PINS: pin("toy", "version 0.9", 1001)}, ""),
        ({PINS: pin("*", "version 1.0", 1001)}, ""),
        ({PINS: pin("*", "release a=now", 1001)}, "fixed plain toy toybox"),
        ({PINS: pin("*", "release a=stable-security", -1)}, "toy toybox"),
        ({PINS: pin("plain\n  toy", "version 1.0", "1001 # OPS-12")}, "plain toy"),
        ({PINS: pin("/^toy\\>/", "version 1.0", 1001)}, "toy"),
        ({"etc/apt/preferences.d/hold-packages": pin("toy", "version 1.0", 1001)}, "toy"),
        ({PINS + ".conf": pin("toy", "version 1.0", 1001), PINS + "~": pin("toy", "version *", -1)}, ""),
        (
            {"etc/apt/preferences": "\n\n# why\npackage:toy\r\npin:  version 1.0 \r\nPIN-PRIORITY:\t999"},
            "toy",
        ),
    ],
    Dnf: [
        ({DNF: "[main]\nexclude=toy*\n"}, "toy toybox"),
        (
            {DNF: "[main]\r\n; why\r\nexclude = toy,\r\n  plain\r\nexcludepkgs=fixed.noarch absent\r\n"},
            "fixed plain toy",
        ),
        ({DNF: "[main]\nexclude=toy-1.1* plain-1.2*\n#exclude=fixed\n"}, "toy"),
        ({DNF: "[main]\nexclude=toy-1.0*\n"}, "toy"),
        ({DNF: "[main]\nexclude=toy # plain broke\n"}, "plain toy"),
        ({"etc/yum.repos.d/updates.repo": "includepkgs=toy*\n"}, "fixed plain"),
        ({DNF: "[main]\nexclude=toy\ndisable_excludes=main\n"}, ""),
        ({"etc/yum.repos.d/updates.repo": "exclude=toy\n"}, "toy"),
        ({"etc/yum.repos.d/off.repo": "[off]\nbaseurl=file:///nowhere\nenabled=0\nexclude=toy\n"}, ""),
        ({VERSIONLOCK: "# why\r\ntoy-0:1.0-1.*\r\n\r\nplain-1.0*\r\n"}, "plain toy"),
        ({VERSIONLOCK: "toy-0:1.0-1.* # why\ntoybox-1.*\nplain\n0:fixed-1.0-1.*\n"}, ""),
        ({VERSIONLOCK: "toy-0:1.1-1.*\n!plain\n"}, "plain"),
        ({VERSIONLOCK: "!toy-0:1.1-1.*\n!plain-0:1.2-1.*\n"}, "toy"),
        ({VERSIONLOCK: "toy-0:1.0-1.*\n", "etc/dnf/plugins/versionlock.conf": "[main]\nenabled = 0\n"}, ""),
    ],
    Zypper: [
        (
            {LOCKS: "\ntype: package\nmatch_type: glob\ncase_sensitive: on\nsolvable_name: toy*\n\n"},
            "toy toybox",
        ),
        ({LOCKS: "# why\nsolvable_name:TOY\n"}, "toy toybox"),
        (
            {LOCKS: "solvable_name: toy\nmatch_type: exact\n\nsolvable_name: ^pl\nmatch_type: regex"},
            "plain toy",
        ),
        ({LOCKS: "solvable_name: toy\nmatch_type: glob\nversion: < 1.1\n"}, "toy"),
        ({LOCKS: "solvable_name: toy\nmatch_type: glob\nversion: > 2.0\n"}, ""),
        ({LOCKS: "solvable_name: toy*\n"}, ""),
        ({LOCKS: "repo: updates\ntype: package\n"}, "fixed plain toy toybox"),
    ],
}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    roots = {}
    return lambda kind: roots.get(kind) or roots.setdefault(kind, kind(tmp_path_factory.mktemp("root")))


def register(root, *more):
    return factsd_json("exemptions", "--root", root.path, *more)


def add(root, files):
    for name, text in files.items():
        path = root.path / name
        write(path, (path.read_text() if path.exists() and name.endswith(".repo") else "") + text)


@pytest.mark.parametrize("kind", CASES)
def test_holds_and_counts_are_what_the_tool_then_does(kind, built, work):
    wrong = []
    for number, (files, expected) in enumerate(CASES[kind]):
        root = built(kind).copy_to(work / str(number))
        add(root, files)
        before = root.listing()
        found = register(root)
        assert root.listing() == before
        held = sorted(hold["package"] for hold in found["holds"])
        waiting = sum(hold["pending_security"] or 0 for hold in found["holds"])
        by_the_tool = root.held_back()
        hidden = len(set(by_the_tool) & set(SECURITY))
        counts = (found["patching"][0]["pending_security"], waiting)
        if (held, held, counts) != (by_the_tool, expected.split(), (len(SECURITY), hidden)):
            wrong.append((files, held, by_the_tool, counts, found["patching"][0]["not_checked"]))
    assert wrong == []


@pytest.mark.parametrize("kind", CASES)
def test_a_tools_own_hold_is_all_that_waits_after_an_upgrade(kind, built, work):
    root = built(kind).copy_to(work)
    {
        Apt: lambda: root.apt("apt-mark", "hold", "toy"),
        Dnf: lambda: root.dnf("versionlock", "add", "toy"),
        Zypper: lambda: root.zypper("addlock", "toy"),
    }[kind]()
    assert register(root)["patching"][0]["last_patched"] is None
    assert root.held_back() == ["toy"]
    found = register(root)
    assert [(hold["package"], hold["age_days"], hold["pending_security"]) for hold in found["holds"]] == [
        ("toy", 0, 1)
    ]
    assert found["patching"][0]["pending_security"] == 1 and found["patching"][0]["last_patched"]


@pytest.mark.parametrize("kind", CASES)
def test_missing_or_old_metadata_never_reads_as_up_to_date_and_is_not_fetched(kind, built, work):
    root = built(kind).copy_to(work)
    root.upgrade()
    assert register(root)["patching"][0]["pending_security"] == 0
    cache = root.path / {Apt: "var/lib/apt/lists", Dnf: "var/cache/dnf", Zypper: "var/cache/zypp"}[kind]
    for path in cache.rglob("*"):
        if path.name.endswith("Release"):
            text = path.read_text().replace(time.strftime(" %Y "), " 2020 ")
            path.unlink()
            path.write_text(text)
        os.utime(path, (1.6e9, 1.6e9), follow_symlinks=False)
    (old,) = register(root)["patching"]
    assert old["pending_security"] is None and old["metadata_date"].startswith("2020")

    shutil.rmtree(cache)
    (missing,) = register(root)["patching"]
    assert missing["pending_security"] is None and "metadata" in missing["not_checked"]["pending_security"]
    assert not cache.exists()


@pytest.mark.parametrize("kind", CASES)
def test_it_needs_no_root_and_waits_for_no_lock(kind, work):
    root = kind(work)
    shutil.copy(FACTSD, work / "factsd")
    run("chmod", "-R", "a+rX", work)
    locks = ["var/lib/dpkg/lock", "var/lib/dpkg/lock-frontend", "var/lib/rpm/.rpm.lock"]
    for name in ("var/cache/dnf/metadata_lock.pid", "run/zypp.pid", "var/run/zypp.pid"):
        write(root.path / name, str(os.getpid()))
    script = "import fcntl, subprocess, sys\nheld = [open(p, 'a') for p in sys.argv[1].split()]\n"
    script += "[fcntl.lockf(file, fcntl.LOCK_EX) for file in held]\n"
    script += "subprocess.run(sys.argv[2:], user=65534, group=65534)"
    held = " ".join(str(root.path / name) for name in locks if (root.path / name).parent.exists())
    command = [work / "factsd", "exemptions", "--root", root.path, "--format", "json"]
    done = run("/usr/bin/python3", "-c", script, held, *command, cwd=work)
    assert json.loads(done.stdout)["patching"][0]["pending_security"] == len(SECURITY), done.stdout


def test_a_locked_patch_holds_what_zypper_patch_leaves(built, work):
    root = built(Zypper).copy_to(work)
    root.zypper("addlock", "--type", "patch", "TOY-toy")
    found = register(root)
    root.zypper("patch")
    left = [name for name, version in root.versions().items() if version == "1.0"]
    assert [hold["package"] for hold in found["holds"]] == left == ["toy"]


def test_a_source_that_cannot_speak_of_security_leaves_the_count_unknown(built, work):
    apt = built(Apt).copy_to(work / "apt")
    add(apt, {"etc/apt/sources.list.d/more.list": "deb file:/nowhere old-security main\n"})
    (patching,) = register(apt)["patching"]
    assert (
        patching["pending_security"] is None and "old-security" in patching["not_checked"]["pending_security"]
    )

    dnf = Dnf(work / "dnf")
    dnf.dnf("upgrade", "--security")
    dnf.repository("base", ["plain"], has_advisories=False)
    base = dnf.repo_file("base", "priority=1\n").replace("/updates", "/base")
    add(dnf, {"etc/yum.repos.d/base.repo": base, DNF: "[main]\ncachedir=/srv/cache\n"})
    dnf.dnf("makecache")
    (patching,) = register(dnf)["patching"]
    assert (
        patching["pending_security"] is None
        and "base has updates" in patching["not_checked"]["pending_security"]
    )


def test_with_no_metadata_an_exclude_of_one_repository_is_not_taken_for_none(built, work):
    root = built(Dnf).copy_to(work)
    add(root, {"etc/yum.repos.d/updates.repo": "exclude=toy\n"})
    shutil.rmtree(root.path / "var/cache/dnf")
    assert "holds" in register(root)["patching"][0]["not_checked"]
    assert "Not checked in full" in run(FACTSD, "audit", "--root", root.path).stdout


def test_a_pins_ticket_is_found_wherever_people_write_it(built, work):
    root = built(Apt).copy_to(work)
    pins = [
        pin(name, "version 1.0", priority) for name, priority in (("toy", 1001), ("plain", "1001 # OPS-12"))
    ]
    old = "#Explanation: OPS-1\n#Package: old\n#Pin: version 1\n#Pin-Priority: 1001\n\n"
    add(
        root,
        {
            PINS: "# PHP-8 needs it: CHG0004417\n\n" + "\n".join(pins),
            PINS + "2": old + pin("fixed", "version 1.0", 1001),
        },
    )
    tickets = {hold["package"]: hold["ticket"] for hold in register(root)["holds"]}
    assert tickets == {"toy": "CHG0004417", "plain": "OPS-12", "fixed": None}


def test_the_blacklist_is_what_unattended_upgrades_reads(private, work):
    program("unattended-upgrade")
    root = Apt(work)
    name = "Unattended-Upgrade::Package-Blacklist"
    listed = '  // OPS-12\n  "toy$";\n//"plain";\n/* "toybox"; */\n  "fixed"; // CHG0004417\n  "box$";\n'
    files = {
        "80first": f'{name}:: "plain";\nUnattended-Upgrade::Origins-Pattern:: "o=Toys";\n',
        "81second": f"#clear {name};\n{name} {{\n{listed}}};\n",
        "82third.bak": f'{name}:: "toybox";\n',
    }
    add(root, {f"settings/{file}": text for file, text in files.items()})
    private.succeeds(
        f"cp {root.path}/settings/* /etc/apt/apt.conf.d; rm -f /etc/apt/sources.list.d/*;"
        f"cp {root.path}/etc/apt/sources.list /etc/apt; apt-get update; dpkg -i {work}/installed/*"
    )
    found = json.loads(private.run(f"{FACTSD} exemptions --format json").stdout)
    assert {hold["package"]: hold["ticket"] for hold in found["holds"]} == {
        "toy": "OPS-12",
        "fixed": "CHG0004417",
    }
    private.succeeds("unattended-upgrade")
    assert private.succeeds("dpkg-query -W -f '${Version} ' fixed plain toy toybox") == "1.0 1.1 1.0 1.1 "


def test_a_change_under_a_freeze_is_found_in_dnfs_own_log(built, work):
    root = built(Dnf).copy_to(work)
    facts = root.path / "etc/ansible/facts.d"
    run(FACTSD, "freeze", facts, "--ticket", "CHG1", "--reason", "migration", "--for", "30d")
    time.sleep(1)
    root.upgrade()
    (finding,) = factsd_json("audit", "--root", root.path)["findings"]
    assert finding["rule"] == "changed-while-frozen" and "toybox" in finding["message"]


def test_a_survey_asks_apt_again_only_when_something_has_changed(newest, built, work):
    root = built(Apt).copy_to(work)
    write(work / "bin/apt-cache", f'#!/bin/sh\necho >>{work}/asked\nexec /usr/bin/apt-cache "$@"\n', 0o755)
    newest.env["PATH"] = f"{work}/bin:{newest.env['PATH']}"
    write(work / "hosts.ini", f"db ansible_connection=local factsd_root={root.path}\n")

    def survey(*more):
        write(work / "asked", "")
        done = newest.factsd("survey", "-i", "hosts.ini", *more)
        assert done.returncode == 0, done.stdout
        found = json.loads(newest.factsd("exemptions", "surveys", "--format", "json").stdout)
        holds = [hold["package"] for hold in found["holds"]]
        return bool((work / "asked").read_text()), holds, found["patching"][0]["pending_security"]

    assert survey("--", "-e", "factsd_packages=false") == (False, [], None)
    assert [survey(), survey()] == [(True, [], 3), (False, [], 3)]
    add(root, {PINS: "# password=hunter2\n" + pin("toy", "version 1.0", 1001)})
    assert survey() == (True, ["toy"], 3)
    root.upgrade()
    assert survey() == (True, ["toy"], 1)
    assert not any("hunter2" in path.read_text() for path in (work / "surveys").iterdir())
