"""Each command that writes, on a full disk and when it is killed in the middle of a write."""

import json

import pytest
from programs import FACTSD, needs_root, program, run, write

BIG = json.dumps({"kept": "x" * 100_000})
COMMANDS = {
    "freeze": "freeze disk/facts --ticket CHG1 --reason move --for 3d",
    "fix": "lint disk/repo --fix",
    "install": "install disk/collections --binary newer",
    "survey": "internal assemble spool disk/surveys",
    "baseline": "lint disk/repo --write-baseline disk/baseline.json",
    "report": "audit disk/facts --format html -o disk/report.html",
}


def prepare(work):
    write(work / "disk/facts/exception.fact", BIG)
    write(work / "disk/repo/a.fact", "\ufeff" + BIG)
    write(work / "disk/repo/b.fact", {f"key-{number}": [] if number else 0 for number in range(200)})
    write(work / "newer", FACTSD.read_bytes() + b"\0", 0o755)
    hosts = [f"host{number}" for number in range(200)]
    write(
        work / "spool/roster.json",
        {"started": 1e9, "hosts": hosts, "groups": {}, "inventory": [], "slice": False},
    )
    write(work / "spool/finished", "")
    for name in ("baseline.json", "report.html"):
        write(work / "disk" / name, "old")
    for command in ("install disk/collections", COMMANDS["survey"]):
        assert run(FACTSD, *command.split(), cwd=work).returncode == 0


def contents(directory):
    files = (
        path
        for path in directory.rglob("*")
        if path.is_file() and not path.name.startswith(".factsd-unfinished")
    )
    return {path.relative_to(directory): path.read_bytes() for path in files}


@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_being_killed_in_a_write_leaves_the_old_files(work, command):
    prepare(work)
    before = contents(work / "disk")
    # Passing the file size limit kills at once, as SIGKILL would, but always in the middle of the write.
    done = run("sh", "-c", f"ulimit -c 0; ulimit -f 4; exec {FACTSD} {command}", cwd=work)
    assert done.returncode < 0
    # The next command finds the journal's announcement of a change that was not made, and drops it.
    run(FACTSD, "guard", "disk/facts", cwd=work)
    assert contents(work / "disk") == before


@needs_root
@pytest.mark.parametrize("command", COMMANDS.values(), ids=COMMANDS)
def test_a_full_disk_is_an_error_that_leaves_the_old_files(work, command):
    prepare(work)
    (work / "disk").rename(work / "before")
    steps = "mkdir disk; mount -t tmpfs -o size=64m,mode=755 none disk"
    steps += "; cp -a before/. disk; cat /dev/zero >disk/fill 2>&-"
    steps += f"; {FACTSD} {command}; echo $?; rm disk/fill; cp -a disk after"
    done = run(program("unshare"), "--mount", "sh", "-c", steps, cwd=work)
    assert done.stdout == "2\n" and "cannot write" in done.stderr and "No space left" in done.stderr
    assert contents(work / "after") == contents(work / "before")
