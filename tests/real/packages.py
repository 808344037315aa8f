"""Builds empty packages for the real package managers."""

import hashlib

from programs import program, run, write


def deb(work, name, fields="", preinst=None):
    control = (
        f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: factsd\nDescription: {name}\n{fields}"
    )
    control = control.strip() + "\n"
    source, path = work / "sources" / name, work / f"debs/{name}.deb"
    write(source / "DEBIAN/control", control)
    if preinst:
        write(source / "DEBIAN/preinst", f"#!/bin/sh\n{preinst}\n", 0o755)
    path.parent.mkdir(exist_ok=True)
    assert run(program("dpkg-deb"), "-b", source, path).returncode == 0
    content = path.read_bytes()
    with (path.parent / "Packages").open("a") as index:
        index.write(f"{control}Filename: ./{path.name}\nSize: {len(content)}\n")
        index.write(f"SHA256: {hashlib.sha256(content).hexdigest()}\n\n")
    return path


def use_only_the_debs_in(work, private):
    source = f"deb [trusted=yes] file:{work}/debs ./"
    private.succeeds(
        f"rm -f /etc/apt/sources.list.d/*; echo '{source}' >/etc/apt/sources.list; apt-get update"
    )


def rpm(work, name, fields="", version=1, before=None):
    """`before` is a shell line that runs before it is installed."""
    # Debian's rpm keeps its database in the user's home, where zypper does not look.
    write(work / ".rpmmacros", "%_dbpath /var/lib/rpm\n")
    head = f"Name: {name}\nVersion: {version}\nRelease: 1\nSummary: {name}\nLicense: MIT\nBuildArch: noarch\n"
    script = f'%pre -p <lua>\nos.execute("{before}")\n' if before else ""
    spec = write(work / f"sources/{name}.spec", f"{head}{fields}\n%description\n{script}%files\n")
    places = ("-D", f"_topdir {work}/sources", "-D", f"_rpmdir {work}/rpms")
    done = run(
        program("rpmbuild"),
        "-bb",
        *places,
        spec,
        env={"HOME": str(work / "sources"), "PATH": "/usr/bin:/bin"},
    )
    assert done.returncode == 0, done.stderr
    return work / f"rpms/noarch/{name}-{version}-1.noarch.rpm"
