"""Directories that the real apt, dnf and zypper take for a host's root, with toy packages installed at 1.0.

Version 1.1 of each is on offer, and for those in SECURITY it is a security update.
"""

import email.utils
import gzip
import hashlib
import os
import shutil
import time

import pytest
from programs import ROOT, program, run, write

from packages import rpm

DNF_PLUGINS = ROOT / ".venv/dnf-plugins/usr/lib/python3/dist-packages"
SECURITY = ["toy", "toybox", "fixed"]
ORDINARY = ["plain"]
NAMES = SECURITY + ORDINARY


def succeeds(*command, env, accept=(0,)):
    done = run(*command, env=env)
    assert done.returncode in accept, done.stdout + done.stderr
    return done.stdout


class Root:
    def __init__(self, work):
        self.work, self.path = work, work / "root"
        self.env = {"PATH": "/usr/sbin:/usr/bin:/sbin:/bin", "HOME": str(work), "LC_ALL": "C.UTF-8"}
        write(self.path / "etc/ansible/facts.d/app.fact", {"tier": "gold"})

    def copy_to(self, work):
        """The repositories stay where they are, so the cached metadata still belongs to them."""
        copy = object.__new__(type(self))
        copy.work, copy.path, copy.env = self.work, work / "root", self.env
        shutil.copytree(self.path, copy.path, symlinks=True)
        return copy

    def held_back(self):
        """Upgrades, and returns the packages that are still at 1.0."""
        self.upgrade()
        return sorted(name for name, version in self.versions().items() if version.startswith("1.0"))

    def listing(self):
        files = (path for path in [self.path, *self.path.rglob("*")] if not path.is_symlink())
        return {str(path): (path.stat().st_size, path.stat().st_mtime_ns) for path in files}


class Apt(Root):
    def __init__(self, work):
        super().__init__(work)
        directories = "etc/apt/apt.conf.d etc/apt/preferences.d var/lib/apt/lists/partial var/log/apt"
        directories += " var/cache/apt/archives/partial var/lib/dpkg/updates var/lib/dpkg/info"
        for directory in directories.split():
            (self.path / directory).mkdir(parents=True)
        write(self.path / "var/lib/dpkg/status", "")
        self.dpkg("-i", *(self.deb("installed", name, "1.0") for name in NAMES))
        # A newer ordinary version hides the origin of a security update.
        self.archive("stable", [("plain", "1.1"), ("fixed", "1.2")])
        self.archive("stable-security", [(name, "1.1") for name in SECURITY])
        sources = [f"deb [trusted=yes] file:{work}/{suite} ./\n" for suite in ("stable", "stable-security")]
        write(self.path / "etc/apt/sources.list", "".join(sources))
        self.apt("apt-get", "update")

    def deb(self, directory, name, version):
        source = self.work / f"sources/{name}-{version}"
        about = f"Package: {name}\nSource: src-{name}\nVersion: {version}\nArchitecture: all\n"
        write(source / "DEBIAN/control", f"{about}Maintainer: factsd\nDescription: {name}\n")
        path = self.work / directory / f"{name}_{version}.deb"
        path.parent.mkdir(exist_ok=True)
        succeeds(program("dpkg-deb"), "-b", source, path, env=self.env)
        return path

    def archive(self, suite, packages):
        index = ""
        for name, version in packages:
            path = self.deb(suite, name, version)
            index += (self.work / f"sources/{name}-{version}/DEBIAN/control").read_text()
            index += f"Filename: ./{path.name}\nSize: {path.stat().st_size}\n"
            index += f"SHA256: {hashlib.sha256(path.read_bytes()).hexdigest()}\n\n"
        write(self.work / suite / "Packages", index)
        release = (
            f"Origin: Toys\nSuite: {suite}\nDate: {email.utils.formatdate(time.time() - 3600, usegmt=True)}\n"
        )
        digest = hashlib.sha256(index.encode()).hexdigest()
        write(self.work / suite / "Release", f"{release}SHA256:\n {digest} {len(index)} Packages\n")

    def dpkg_options(self):
        return [f"--root={self.path}", f"--log={self.path}/var/log/dpkg.log", "--force-not-root"]

    def dpkg(self, *arguments):
        # An empty root has none of this machine's hooks.
        return succeeds(program("dpkg"), *self.dpkg_options(), *arguments, env=self.env)

    def apt(self, name, *arguments):
        options = "".join(f'DPkg::Options:: "{option}";\n' for option in self.dpkg_options())
        places = f'Dir "{self.path}";\nDir::State::status "{self.path}/var/lib/dpkg/status";\n'
        config = write(self.path.parent / "apt.conf", f'{places}{options}APT::Sandbox::User "root";\n')
        return succeeds(program(name), *arguments, env={**self.env, "APT_CONFIG": str(config)})

    def upgrade(self):
        self.apt("apt-get", "-y", "dist-upgrade")

    def versions(self):
        listed = succeeds("dpkg-query", f"--root={self.path}", "-W", env=self.env)
        return dict(line.split() for line in listed.splitlines())


class Rpm(Root):
    def __init__(self, work):
        super().__init__(work)
        old = [rpm(work, name, version="1.0") for name in NAMES]
        self.repository("updates", NAMES)
        succeeds("rpm", "--root", self.path, "-i", *old, env=self.env)

    def repository(self, name, packages, has_advisories=True):
        directory, primary, advisories = self.work / name, "", ""
        (directory / "repodata").mkdir(parents=True)
        for package in packages:
            path = directory / shutil.copy(rpm(self.work, package, version="1.1"), directory)
            digest, version = hashlib.sha256(path.read_bytes()).hexdigest(), 'epoch="0" ver="1.1" rel="1"'
            primary += f"""<package type="rpm"><name>{package}</name><arch>noarch</arch><version {version}/>
                <checksum type="sha256" pkgid="YES">{digest}</checksum><size package="{path.stat().st_size}"/>
                <location href="{path.name}"/><format><rpm:provides>
                <rpm:entry name="{package}" flags="EQ" {version}/></rpm:provides></format></package>"""
            kind = "security" if package in SECURITY else "recommended"
            advisories += f"""<update type="{kind}" status="stable" version="1"><id>TOY-{package}</id>
                <title>{package}</title><pkglist><collection><package name="{package}" epoch="0" version="1.1"
                release="1" arch="noarch"><filename>{path.name}</filename></package>
                </collection></pkglist></update>"""
        namespaces = (
            'xmlns="http://linux.duke.edu/metadata/common" xmlns:rpm="http://linux.duke.edu/metadata/rpm"'
        )
        parts = {
            "primary": f'<metadata {namespaces} packages="{len(packages)}">{primary}</metadata>',
            "filelists": '<filelists xmlns="http://linux.duke.edu/metadata/filelists" packages="0"/>',
            "updateinfo": f"<updates>{advisories}</updates>",
        }
        if not has_advisories:
            del parts["updateinfo"]
        index = ""
        for kind, text in parts.items():
            packed = gzip.compress(text.encode())
            (directory / f"repodata/{kind}.xml.gz").write_bytes(packed)
            digest = hashlib.sha256(packed).hexdigest()
            index += f"""<data type="{kind}"><checksum type="sha256">{digest}</checksum>
                <location href="repodata/{kind}.xml.gz"/><timestamp>{int(time.time())}</timestamp></data>"""
        write(
            directory / "repodata/repomd.xml",
            f'<repomd xmlns="http://linux.duke.edu/metadata/repo">{index}</repomd>',
        )

    def repo_file(self, name, more=""):
        return f"[{name}]\nname={name}\nbaseurl=file://{self.work}/updates\nenabled=1\ngpgcheck=0\n{more}"

    def versions(self):
        listed = succeeds("rpm", "--root", self.path, "-qa", "--qf", "%{NAME} %{VERSION}\n", env=self.env)
        return dict(line.split() for line in listed.splitlines())


class Dnf(Rpm):
    def __init__(self, work):
        super().__init__(work)
        write(self.path / "etc/yum.repos.d/updates.repo", self.repo_file("updates"))
        write(self.path / "etc/dnf/dnf.conf", "[main]\n")
        self.dnf("makecache")

    def dnf(self, *arguments):
        # The plugin takes its list's path as it is, whatever the root.
        plugins = self.path.parent / "plugins"
        stored = self.path / "etc/dnf/plugins/versionlock.conf"
        settings = stored.read_text() if stored.exists() else "[main]\nenabled=1\n"
        locks = self.path / "etc/dnf/plugins/versionlock.list"
        write(plugins / "versionlock.conf", f"{settings}locklist={locks}\n")
        if not locks.exists():
            write(locks, "")
        places = [f"--installroot={self.path}", "--releasever=1", f"--setopt=pluginconfpath={plugins}"]
        if not DNF_PLUGINS.exists():
            pytest.skip("needs dnf-plugins-core, which .ci/run unpacks")
        shutil.copy(DNF_PLUGINS / "dnf-plugins/versionlock.py", plugins)
        env = {**self.env, "PYTHONPATH": str(DNF_PLUGINS)}
        return succeeds(program("dnf"), "-y", *places, f"--setopt=pluginpath={plugins}", *arguments, env=env)

    def upgrade(self):
        self.dnf("upgrade", "--nobest")


class Zypper(Rpm):
    def __init__(self, work):
        super().__init__(work)
        write(self.path / "etc/zypp/repos.d/updates.repo", self.repo_file("updates", "autorefresh=1\n"))
        self.zypper("refresh")

    def zypper(self, *arguments):
        env = {**self.env, "ZYPP_LOGFILE": os.devnull}
        return succeeds(program("zypper"), "--root", self.path, "-n", *arguments, env=env)

    def upgrade(self):
        self.zypper("update")
