"""What the patch state costs a survey, and how the time to read a log grows."""

import shutil
from pathlib import Path

from measure import medians, report, seconds
from programs import FACTSD, Ansible, write

PACKAGES = 1_000
# The log of a year, in which each package was installed and then upgraded twice.
USUAL_EVENTS = 3 * PACKAGES


def stanza(number: int, version: str, more: str = "") -> str:
    about = f"Package: toy{number}\n{more}Architecture: all\nVersion: {version}\n"
    depends = f"Depends: toy{number // 2}\n" if number else ""
    return about + depends + "Description: a toy\n" + " It does nothing, at some length.\n" * 12 + "\n"


def write_log(root: Path, events: int) -> None:
    lines = []
    for number in range(events):
        time = f"2026-01-{1 + number // 1440 % 28:02} {number // 60 % 24:02}:{number % 60:02}:00"
        package = f"toy{number % PACKAGES}:all"
        lines.append(f"{time} upgrade {package} 0.9 1.0\n")
        for status in ("half-configured", "unpacked", "half-installed", "unpacked", "installed"):
            lines.append(f"{time} status {status} {package} 1.0\n")
    write(root / "var/log/dpkg.log", "".join(lines))


def write_root(root: Path) -> None:
    """The archives are the size of Debian's. One package in ten has a security update, and one is pinned."""
    installed = (stanza(number, "1.0", "Status: install ok installed\n") for number in range(PACKAGES))
    write(root / "var/lib/dpkg/status", "".join(installed))
    archives = {"main": (range(60_000), "1.0"), "security": (range(0, 20_000, 10), "1.1")}
    for suite, (numbers, version) in archives.items():
        lists = root / f"var/lib/apt/lists/updates.example_{suite}_._"
        write(Path(f"{lists}Packages"), "".join(stanza(number, version) for number in numbers))
        write(Path(f"{lists}Release"), f"Suite: {suite}\n")
    sources = (f"deb [trusted=yes] http://updates.example/{suite} ./\n" for suite in archives)
    write(root / "etc/apt/sources.list", "".join(sources))
    write(root / "etc/apt/preferences", "Package: toy10\nPin: version 1.0\nPin-Priority: 1001\n")
    write(root / "etc/ansible/facts.d/app.fact", {"tier": "gold"})
    write_log(root, USUAL_EVENTS)


def survey(work: Path) -> None:
    ansible, root = Ansible("newest", work), work / "root"
    write_root(root)
    write(work / "hosts.ini", f"db ansible_connection=local factsd_root={root}\n")

    def surveyed(folder: str, *more: str) -> float:
        return seconds([FACTSD, "survey", "-i", "hosts.ini", "-o", folder, *more], ansible.env)

    def without() -> float:
        return surveyed("without", "--", "-e", "factsd_packages=false")

    def first() -> float:
        (root / "var/lib/dpkg/status").touch()
        shutil.rmtree(work / "first", ignore_errors=True)
        return surveyed("first")

    without()
    asking, floor = medians(5, first, without)
    report("first survey with a patch state, times one without", asking / floor, f"{asking:.2f} s")
    surveyed("again")
    again, floor = medians(11, lambda: surveyed("again"), without)
    report("repeated survey, times one without", again / floor, f"{again:.2f} s, {floor:.2f} s", most=1.15)

    times = []
    for events in (USUAL_EVENTS, 10 * USUAL_EVENTS):
        write_log(work / "logged", events)
        command = [FACTSD, "exemptions", root / "etc/ansible/facts.d", "--root", "logged"]
        times.append(min(seconds(command) for _ in range(9)))
    report("ten times the package log, times the time", times[1] / times[0], f"{times[1]:.3f} s", most=12)
