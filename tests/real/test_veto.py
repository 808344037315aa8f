"""`host_setup` and the real dpkg, apt and dnf, in a private root that leaves this machine as it was."""

import pytest
from private_root import PrivateRoot
from programs import needs_root, program, write

pytestmark = needs_root
SPEC = """Name: probe
Version: 1
Release: 1
Summary: probe
License: MIT
BuildArch: noarch
%description
%files
"""
CONTROL = "Package: probe\nVersion: 1\nArchitecture: all\nMaintainer: factsd\nDescription: probe\n"


class Host(PrivateRoot):
    def is_refused(self, line):
        done = self.run(line)
        assert done.returncode != 0 and "factsd refuses" in done.stderr, done.stdout + done.stderr
        return done.stderr

    def set_up(self, flags=""):
        host = "-i db01, -c local -e ansible_python_interpreter=/usr/bin/python3"
        return self.succeeds(
            f"cd {self.ansible.work}; ansible-playbook {host} factsd.core.host_setup {flags}"
        )


@pytest.fixture
def private(newest):
    root = Host(newest.enforce())
    yield root
    root.close()


def test_dpkg_apt_and_dnf_refuse_and_then_work(private, work):
    program("dnf")
    write(work / "deb/DEBIAN/control", CONTROL)
    write(work / "probe.spec", SPEC)
    private.succeeds(f"dpkg-deb -b {work}/deb /probe.deb; rpmbuild -bb -D '_rpmdir /rpm' {work}/probe.spec")
    dnf = "dnf -y --installroot /dnf --releasever 1 --disablerepo '*'"
    installs = ["dpkg -i /probe.deb", "apt-get install -y /probe.deb", f"{dnf} install /rpm/noarch/probe*"]
    is_installed = "dpkg -s probe || rpm --root /dnf -q probe"
    removal = f"dpkg --purge probe; {dnf} remove probe"

    private.set_up()
    private.succeeds("factsd freeze --ticket CHG1 --reason migration --for 1d")
    for install in installs:
        said = private.is_refused(install)
        assert "CHG1 (migration)" in said and "factsd override --ticket" in said
    assert private.run(is_installed).returncode != 0
    assert "CHG1 (migration)" in private.succeeds("bash -lic true")
    assert private.succeeds("bash -lc true") == ""

    private.succeeds("factsd override --ticket INC1 --reason hotfix --for 1h")
    for install in installs:
        private.succeeds(f"{install} && {{ {is_installed}; }} && {{ {removal}; }}")
    private.succeeds("factsd override --end; factsd freeze --ticket CHG1 --for 1d --only reboot")
    private.succeeds(" && ".join(installs))


def test_the_hooks_use_the_hosts_policy_strand_nobody_and_can_be_removed(private, work):
    write(work / "deb/DEBIAN/control", CONTROL)
    write(work / "factsd.yml", {"calendar": [{"reason": "year end"}]})
    private.succeeds(f"dpkg-deb -b {work}/deb /probe.deb; dpkg --unpack /probe.deb")
    private.set_up()
    assert "changed=0" in private.set_up()
    assert "year end" in private.is_refused("dpkg -i /probe.deb")
    assert private.run("factsd guard").returncode == 1
    private.succeeds("dpkg --configure probe")

    private.succeeds("mv /usr/local/bin/factsd /factsd; dpkg -i /probe.deb && mv /factsd /usr/local/bin")
    private.succeeds("echo '{' >/etc/factsd/policy.json; dpkg -i /probe.deb")

    private.set_up("-e factsd_state=absent")
    places = "/etc/dpkg /etc/apt /etc/profile.d /usr/local/bin /usr/local/libexec /usr/lib/python3"
    assert private.succeeds(f"find {places} -name '*factsd*' -not -name '*.pyc'") == ""
