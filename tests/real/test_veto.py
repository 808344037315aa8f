"""`host_setup` and the real dpkg, apt and dnf, in a private root that leaves this machine as it was."""

import pytest
from private_root import PrivateRoot
from programs import FACTSD, needs_root, program, write
from rolling import OVERRIDE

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
PLAYBOOK = "ansible-playbook -i db01, -c local -e ansible_python_interpreter=/usr/bin/python3"


class Host(PrivateRoot):
    def is_refused(self, line):
        done = self.run(line)
        assert done.returncode != 0 and "factsd refuses" in done.stderr, done.stdout + done.stderr
        return done.stderr

    def set_up(self, flags=""):
        return self.succeeds(f"cd {self.ansible.work}; {PLAYBOOK} factsd.core.host_setup {flags}")

    def playbook(self, tasks, flags=""):
        """The command line that runs these tasks."""
        write(self.ansible.work / "play.yml", [{"hosts": "all", "gather_facts": False, "tasks": tasks}])
        return f"cd {self.ansible.work}; {PLAYBOOK} play.yml {flags}"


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


def test_the_veto_lets_through_what_a_run_has_admitted_and_follows_warn(private, work):
    write(work / "deb/DEBIAN/control", CONTROL)
    private.succeeds(f"dpkg-deb -b {work}/deb /probe.deb")
    private.set_up()
    write(work / "install.sh", "#!/bin/sh\ndpkg -i /probe.deb\n", 0o755)
    freeze = {"factsd.core.freeze": {"ticket": "CHG1", "reason": "migration", "for": "1d"}}
    installs = [
        {"command": "dpkg -i /probe.deb"},
        {"raw": "dpkg -P probe"},
        {"shell": "sudo apt-get install -y /probe.deb"},
    ]
    private.succeeds(private.playbook([installs[0], freeze, *installs]))
    private.is_refused("dpkg -i /probe.deb")
    private.is_refused("FACTSD_ADMITTED_UNTIL=1 dpkg -i /probe.deb")

    private.succeeds(private.playbook([{"script": "install.sh"}, *installs], " ".join(OVERRIDE)))
    assert private.succeeds("grep -c INC1 /etc/ansible/facts.d/.factsd/journal.jsonl") == "1\n"
    private.is_refused("dpkg -i /probe.deb")

    write(work / "factsd.yml", {"enforcement": "Warn"})
    private.set_up()
    assert "would refuse" in private.succeeds("dpkg -i /probe.deb 2>&1")


def test_ansible_pull_is_judged_by_this_machines_facts_and_the_calendar(private, work):
    play = {
        "hosts": "localhost",
        "gather_facts": False,
        "tasks": [{"copy": {"content": "a", "dest": "/pulled"}}],
    }
    write(work / "repository/local.yml", [play])
    commit = "git -c user.name=factsd -c user.email=factsd@localhost commit -qm play"
    private.succeeds(f"cd {work}/repository; git init -q; git add .; {commit}")
    pull = f"cd {work}; ansible-pull -U {work}/repository -d /checkout"

    private.succeeds(f"{FACTSD} freeze --ticket CHG1 --reason migration --for 1d")
    refused = private.run(pull)
    assert refused.returncode == 2 and "ticket CHG1" in refused.stdout, refused.stdout + refused.stderr
    private.succeeds(f"{FACTSD} thaw")
    calendar = write(work / "calendar.yml", {"calendar": [{"reason": "year end"}]})
    assert "year end" in private.run(f"{pull} -e factsd_config={calendar}").stdout
    private.succeeds(f"test ! -e /pulled && {pull} && test -e /pulled")
