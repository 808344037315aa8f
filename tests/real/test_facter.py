"""External facts, custom facts and lookups, against the real Facter and Hiera."""

import itertools
import json
import os

import pytest
from pretend import day
from private_root import PrivateRoot
from programs import FACTSD, ROOT, factsd, factsd_json, needs_root, program, run, write

ENVIRONMENT = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8", "TZ": "UTC", "HOME": "/nonexistent"}


def sh(body):
    return (f"#!/bin/sh\n{body}\n", 0o755)


def prints(text):
    return sh(f"cat <<'END'\n{text}\nEND")


DIRECTORIES = [
    {"a.txt": "k=v\nd=x=y\n"},
    {"a.txt": " b = 2 \n#c=3\ne=\n=g\n==h\nplain\n"},
    {"a.txt": "k=1\r\nj=2\r\n"},
    {"a.txt": "k=1\nk=2\n"},
    {"a.txt": "Key=1\nkey=2\nÉ=3\n"},
    {"a.txt": 'a.b=1\n[s]\nq="x"\n'},
    {"a.txt": b"k=K\xf6ln\n", "b.txt": "j=1"},
    {"a.txt": "", "b.yaml": "# nothing\n", "c.json": "null", "d.txt": "k=1"},
    {"a.txt": "k=a", "b.txt": "k=b", "Z.txt": "k=Z"},
    {"9.txt": "k=9", "10.txt": "k=10"},
    {"A.TXT": "k=1", "b.Yaml": "j: 2", "c.JSON": '{"i": 3}'},
    {
        ".hidden.txt": "h=1",
        "a.yml": "y: 1",
        "b.fact": "{}",
        "c.txt.bak": "c=1",
        "d.sh": "echo d=1",
        "e.txt": "e=1",
    },
    {"a.txt": ("k=1", 0o755)},
    {"a.json": '{"Top": {"Inner": [1, 2.5, true, null]}}'},
    {"a.json": '/* c */ {"a": "x//y", // d\n "b": "\\q\\n"}'},
    {"a.json": '{"a": 1, "a": 2, "big": 123456789012345678901234567890}'},
    {"a.json": '{"a": 1,}', "b.json": '\ufeff{"b": 1}', "c.json": '{"c": 1} x', "d.json": '{"d": 1}'},
    {"a.json": '{"k": 1, "f": 1}', "b.json": '{"k": null, "f": false}'},
    {"a.json": '{"m": {"a": 1}}', "b.json": '{"m": {"b": 2}}'},
    {"a.yaml": "a: yes\nb: oFF\nc: y\nd: nULL\ne: 'no'\non: 1\n"},
    {"a.yaml": "a: 0755\nb: 0x1F\nc: 0b11\nd: 1_000\ne: 1,000\nf: -7\ng: +3\n"},
    {"a.yaml": "a: 12:30\nb: 1:02:03\nc: 1.10\nd: .5\ne: 1.\nf: 1.0e+3\n"},
    {"a.yaml": "a: 0o17\nb: 089\nc: 1e3\nd: 1.0e3\ne: 00:11:22:33:44:55\nf: 2026-13-45\ng: 1.2.3\n"},
    {"a.yaml": "expires: 2027-01-31\nbig: 123456789012345678901234567890\n"},
    {"a.yaml": "a: :symbol\nb: 1\n", "b.yaml": "c: 1"},
    {"a.yaml": "base: &b {x: 1, y: 2}\nm:\n  <<: *b\n  y: 3\nl: *b\n"},
    {"a.yaml": "a: 1\na: 2\n---\nb: 3\n"},
    {"a.yaml": "a: !odd text\nb: |\n  one\n  two\nc: >-\n  x\n  y\nd: [1, {E: f}]\ne:\n"},
    {"a.yaml": "a: [\n", "b.yaml": "b: 1"},
    {"a.sh": sh("echo k=v; echo J=true")},
    {"a.sh": prints('{"a": {"B": [1, true]}, "c": "x"}')},
    {"a.sh": prints('{"a": 1e3, "b": 1.5e3, "c": 1.5}')},
    {"a.sh": prints("a: yes\nb:\n  - 1\n")},
    {"a.sh": prints("until: 2027-01-31"), "b.txt": "b=1"},
    {"a.sh": prints("a: &x 1\nb: *x"), "b.sh": prints("- 1\n- 2"), "c.txt": "c=1"},
    {"a.sh": prints("reason=frozen: migration")},
    {"a.sh": prints("reason=frozen: migration\nticket=CHG1")},
    {"a.sh": sh("echo k=1; echo noise >&2; exit 3"), "b.sh": sh("echo j=1; kill -9 $$")},
    {"a": ("echo k=$LC_ALL\n", 0o755)},
    {"a.sh": ("#!/no/such\necho k=1\n", 0o755), "b.sh": ("#!/bin/sh\r\necho j=1\r\n", 0o755), "c.txt": "c=1"},
    {"x.sh": sh("echo k=new"), "x.sh.bak": sh("echo k=old")},
    {"a.bat": sh("echo a=1"), "b.exe": sh("echo b=1"), "c.ps1": sh("echo c=1"), "my fact.sh": sh("echo d=1")},
    {"a.sh": sh("echo; echo '  k=v  '; echo"), "b.sh": sh("true")},
    {"a.txt": "k=first\nj=first", "../second/z.txt": "k=second\ni=second", "../second/a.txt": "h=second"},
]


def real_facter(*arguments, **environment):
    blocklist = ROOT / "tests/real/facter-nocore.conf"
    done = run(
        program("facter"),
        "-c",
        blocklist,
        "--no-cache",
        "--json",
        *arguments,
        env={**ENVIRONMENT, **environment},
    )
    return json.loads(done.stdout)


def ours(*arguments, **environment):
    return factsd("collect", "--dialect", "facter", *arguments, env={**ENVIRONMENT, **environment})


@pytest.mark.parametrize("files", DIRECTORIES, ids=range(len(DIRECTORIES)))
def test_external_facts_equal_facters(work, files):
    for name, content in files.items():
        write(work / "first" / name, *(content if isinstance(content, tuple) else [content]))
    expected = real_facter(
        "--no-custom-facts", "--external-dir", work / "first", "--external-dir", work / "second"
    )
    assert expected and json.loads(ours(work / "first", work / "second").stdout) == expected


def test_the_environment_wins(work):
    write(work / "facts/a.txt", "k=file\nj=file")
    variables = {"FACTER_K": "env", "facterEmpty": ""}
    expected = real_facter("--external-dir", work / "facts", **variables)
    assert (
        json.loads(ours(work / "facts", **variables).stdout)
        == expected
        == {"k": "env", "j": "file", "empty": ""}
    )


def test_custom_facts_come_from_facter_and_scripts_run_once(work):
    program("facter")
    write(work / "facts/a.sh", *sh(f"echo >>{work}/runs; echo tier=gold; echo weak=external"))
    code = """
        puts "noise"
        Facter.add(:role) { confine tier: "GOLD"; confine kernel: "Linux"; setcode { "db" } }
        Facter.add(:never) { confine tier: "lead"; setcode { 1 } }
        Facter.add(:weak) { setcode { "custom" } }
        Facter.add(:heavy) { has_weight 1; setcode { "light" } }
        Facter.add(:heavy) { has_weight 9; setcode { "heavy" } }
        Facter.add(:parts, type: :aggregate) { chunk(:a) { {"a" => 1} }; chunk(:b) { {"b" => 2} } }
        Facter.add(:blocked) { setcode { Facter::Options[:blocked_facts].include?("ec2_metadata") } }
    """
    write(work / "custom/facts.rb", code)
    expected = {
        "tier": "gold",
        "weak": "external",
        "role": "db",
        "heavy": "heavy",
        "parts": {"a": 1, "b": 2},
        "blocked": True,
    }
    done = ours(work / "facts", "--custom-dir", work / "custom")
    assert (json.loads(done.stdout), done.stderr) == (expected, "")
    assert (work / "runs").read_text() == "\n"

    write(work / "custom/slow.rb", "Facter.add(:slow, timeout: 0.2) { setcode { sleep 5 } }")
    done = ours(work / "facts", FACTERLIB=f"{work}/custom")
    assert json.loads(done.stdout)["role"] == "db" and "(custom facts)" in done.stderr
    assert "Timed out" in done.stderr and "slow" in done.stderr
    assert "need Facter" in ours(work / "facts", "--custom-dir", work / "custom", PATH="/nonexistent").stderr


def test_lookups_equal_hieras(work):
    levels = ["hosts/%{host}", "%{environment}", "global"]
    data = {
        "hosts/db1": {
            "age": "7d",
            "off": False,
            "list": ["a", "b"],
            "map": {"x": {"p": 1, "l": ["h"]}, "n": None},
        },
        "prod": {
            "age": "14d",
            "off": True,
            "list": ["b", "c"],
            "map": {"x": {"p": 2, "q": 2, "l": ["e"]}, "y": 2},
        },
        "global": {"age": "90d", "only": 1, "list": "d", "map": {"z": 3, "n": 3}},
    }
    for name, values in data.items():
        write(work / f"data/{name}.yaml", values)
    write(work / "factsd.yml", {"hierarchy": levels})
    lookups = [(key, "first") for key in ("age", "off", "only", "list", "map", "map.x.q", "absent")]
    lookups += [("list", "unique"), ("age", "unique"), ("map", "hash"), ("map", "deep")]
    scopes = [["host=db1", "environment=prod"], ["host=web1", "environment=prod"], ["host=db1"]]

    for (key, merge), scope in itertools.product(lookups, scopes):
        settings = f":backends: [yaml]\n:hierarchy: {json.dumps(levels)}\n:yaml:\n  :datadir: {work}/data\n"
        config = write(
            work / "hiera.yaml", settings + f":merge_behavior: {'deeper' if merge == 'deep' else 'native'}\n"
        )
        flags = {"first": [], "unique": ["-a"]}.get(merge, ["-h"])
        expected = json.loads(run(program("hiera"), "-c", config, "-f", "json", *flags, key, *scope).stdout)
        done = factsd("lookup", key, "--merge", merge, *(f"--scope={pair}" for pair in scope), cwd=work)
        assert json.loads(done.stdout or "null") == expected, (key, merge, scope)


def test_one_register_holds_three_dialects(newest, work):
    write(work / "ansible/exception.fact", {"frozen": True, "ticket": "A1", "expires": day(-3)})
    write(work / "facter/hold.txt", f"frozen=true\nticket=F1\nexpires={day(-3)}\n")
    write(
        work / "sysinspect/traits/hold.cfg",
        f"patch.frozen: true\npatch.ticket: S1\npatch.expires: {day(-3)}\n",
    )
    hosts = {
        name: {"ansible_connection": "local", "factsd_dialect": name, "factsd_fact_path": f"{work}/{name}"}
        for name in ("ansible", "facter", "sysinspect")
    }
    gathered = (
        newest.install().play([{"name": "gather", "factsd.core.local_facts": {}}], hosts).ok().of("gather")
    )
    assert gathered["facter"]["ansible_facts"]["factsd_facter"]["ticket"] == "F1"
    assert "ansible_local" not in gathered["sysinspect"]["ansible_facts"]

    newest.factsd("survey", "-i", "inventory.json")
    rows = factsd_json("exemptions", "surveys", cwd=work)["exemptions"]
    assert sorted((row["ticket"], row["state"]) for row in rows) == [
        ("A1", "expired"),
        ("F1", "expired"),
        ("S1", "expired"),
    ]
    assert factsd("query", "patch.frozen:true", "surveys", cwd=work).stdout == "sysinspect\n"


@needs_root
def test_a_freeze_that_puppet_has_copied_to_its_pluginfactdest_is_read(newest, work):
    write(work / "factsd", FACTSD.read_bytes(), 0o755)
    root = PrivateRoot(newest)
    try:
        for directory in ("/opt/puppetlabs/puppet/cache/facts.d", "/var/cache/puppet/facts.d"):
            root.succeeds(f"mkdir -p {directory}; echo frozen=true >{directory}/site.txt")
            assert root.run(f"{work}/factsd guard --dialect facter").returncode == 1, directory
            root.succeeds(f"rm {directory}/site.txt; {work}/factsd guard --dialect facter")
    finally:
        root.close()
