"""Collecting on one host, beside `setup` and Facter."""

from pathlib import Path

from fleet import facts
from measure import mebibytes, medians, report, seconds
from programs import FACTSD, LOCAL_ONLY, ROOT, Ansible, write


def lay(directory: Path, suffix: str = ".fact") -> Path:
    for name, value in facts(1).items():
        write(directory / f"{name}{suffix}", value if suffix == ".fact" else {name: value})
    return directory


def collect(work: Path) -> None:
    arguments = {"gather_subset": LOCAL_ONLY, "fact_path": str(lay(work / "facts"))}
    ours = [FACTSD, write(work / "ours", arguments)]
    ansible = Ansible("newest", work)
    ansible.env.update(ANSIBLE_KEEP_REMOTE_FILES="1", ANSIBLE_REMOTE_TMP=f"{work}/sent")
    ansible.play(
        [{"setup": arguments}],
        {"a": {"ansible_connection": "local", "ansible_python_interpreter": str(ansible.python)}},
    ).ok()
    stock = [ansible.python, *work.glob("sent/*/AnsiballZ_setup.py")]
    # No host has it unpacked and compiled, but that shows how much of its time is not packaging.
    unpacked = [
        ansible.python,
        "-m",
        "ansible.modules.setup",
        write(work / "stock", {"ANSIBLE_MODULE_ARGS": arguments}),
    ]
    fast, slow, least = medians(21, lambda: seconds(ours), lambda: seconds(stock), lambda: seconds(unpacked))
    report(
        "10 static facts, times faster than setup",
        slow / fast,
        f"{fast * 1e3:.2f} ms against {slow * 1e3:.0f} ms",
        least=100,
    )
    report("10 static facts, times faster than setup unpacked", least / fast, f"against {least * 1e3:.0f} ms")
    report("10 static facts, MiB", mebibytes(ours), f"against {mebibytes(stock):.0f}", most=8)

    for number in range(8):
        write(work / f"scripts/s{number}.fact", "#!/bin/sh\nsleep 0.5; echo {}\n", 0o755)
    report(
        "8 half-second scripts, s", medians(3, lambda: seconds([FACTSD, "collect", "scripts"]))[0], most=0.7
    )


def facter(work: Path) -> None:
    directory = lay(work / "facts", ".json")
    ours = [FACTSD, "collect", "--dialect", "facter", directory]
    stock = [
        "facter",
        "-c",
        ROOT / "tests/real/facter-nocore.conf",
        "--no-cache",
        "--no-custom-facts",
        "--json",
    ]
    fast, slow = medians(11, lambda: seconds(ours), lambda: seconds([*stock, "--external-dir", directory]))
    report(
        "10 external facts, times faster than facter",
        slow / fast,
        f"{fast * 1e3:.2f} ms against {slow * 1e3:.0f} ms",
        least=50,
    )
