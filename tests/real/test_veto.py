"""The veto and the real dpkg, apt, dnf and zypper, in a private root that leaves this machine as it was."""

import pytest
from programs import needs_root, program, write
from rolling import OVERRIDE

from packages import deb, rpm, use_only_the_debs_in

pytestmark = needs_root
FREEZE = "/usr/local/bin/factsd freeze --ticket CHG1 --reason migration --for 1d"
GLASS = "factsd override --ticket INC1 --reason hotfix --for 1h"
DNF = "dnf -y --releasever 1 --disablerepo '*'"
ZYPPER = "zypper --non-interactive --no-gpg-checks"


def test_each_package_manager_refuses_and_then_works(private, work):
    program("dnf"), program("zypper")
    as_deb, as_rpm = deb(work, "probe"), rpm(work, "probe")
    installs = {
        f"dpkg -i {as_deb}": "dpkg --purge probe",
        f"apt-get install -y {as_deb}": "apt-get purge -y probe",
        f"{DNF} install {as_rpm}": f"{DNF} remove probe",
        f"{ZYPPER} install {as_rpm}": f"{ZYPPER} remove probe",
    }
    is_installed = "dpkg -s probe || rpm -q probe"
    # zypper cannot cache an empty database.
    private.succeeds(f"rpm -i {rpm(work, 'base')}")

    private.set_up()
    private.succeeds(FREEZE)
    for install in installs:
        said = private.is_refused(install)
        assert "CHG1 (migration)" in said and "factsd override --ticket" in said
        assert private.run(is_installed).returncode != 0
    assert "CHG1 (migration)" in private.succeeds("bash -lic true")
    assert private.succeeds("bash -lc true") == ""

    for install, removal in installs.items():
        private.succeeds(f"{GLASS} && {install} && factsd override --end")
        private.is_refused(removal)
        private.succeeds(f"{{ {is_installed}; }} && {GLASS} && {removal}")
    private.succeeds("factsd override --end; factsd freeze --ticket CHG1 --for 1d --only reboot")
    private.succeeds(" && ".join(f"{install} && {removal}" for install, removal in installs.items()))


def test_apt_finishes_a_run_that_is_frozen_midway_and_repairs_a_broken_one(private, work):
    deb(work, "first", preinst=FREEZE)
    deb(work, "second", "Pre-Depends: first")
    needy = deb(work, "needy", "Depends: needed")
    deb(work, "needed")
    other = deb(work, "other")
    use_only_the_debs_in(work, private)
    private.set_up()
    states = "dpkg-query -W -f '${db:Status-Abbrev}'"

    private.succeeds("apt-get install -y second")
    assert private.succeeds(f"{states} first second") == "ii ii "
    private.is_refused("apt-get install -y other")

    for repair in ["dpkg --configure -a", "apt-get install -y"]:
        private.succeeds(f"{GLASS} && dpkg --unpack {other} && factsd override --end && {repair}")
        assert private.succeeds(f"{states} other") == "ii "

    private.succeeds(f"{GLASS} && dpkg -P other && dpkg --unpack {needy} && factsd override --end")
    private.is_refused("apt-get -f -y install needed other")
    private.is_refused("apt-get -f -y upgrade")
    private.succeeds("apt-get -f -y -o Dpkg::Options::=--force-confold install")
    assert private.succeeds(f"{states} needy needed") == "ii ii "

    private.succeeds(
        f"{GLASS} && apt-mark auto second && dpkg -P --force-depends needed && factsd override --end"
    )
    private.is_refused("apt-get -f -y --autoremove install")
    private.succeeds("apt-get -f -y install && apt-get check")

    half_installed = "/^Package: needed$/,/^$/s/^Status:.*/Status: install reinstreq half-installed/"
    private.is_refused("apt-get -y install --reinstall needed")
    private.succeeds(
        f"sed -i '{half_installed}' /var/lib/dpkg/status && apt-get -y install --reinstall needed"
    )
    assert private.succeeds(f"{states} needed") == "ii "


@pytest.mark.parametrize("manager", [DNF, ZYPPER], ids=["dnf", "zypper"])
def test_an_rpm_transaction_that_is_frozen_midway_finishes(private, work, manager):
    program(manager.split()[0])
    first, second = rpm(work, "first", before=FREEZE), rpm(work, "second", "Requires(pre): first")
    private.set_up()
    private.succeeds(f"{manager} install {first} {second} && rpm -q first second")
    private.is_refused(f"{manager} remove second")


def test_dnf_and_zypper_repair_what_a_cut_off_upgrade_left(private, work):
    program("dnf"), program("zypper")
    old, new = rpm(work, "twice"), rpm(work, "twice", version=2)
    needy, needed = rpm(work, "needy", "Requires: needed"), rpm(work, "needed")
    private.set_up()
    private.succeeds(f"rpm -i {old} && rpm -i --force {new} && rpm -i --nodeps {needy} && {FREEZE}")

    private.succeeds(f"{DNF} remove twice-1")
    assert private.succeeds("rpm -q twice") == "twice-2-1.noarch\n"
    private.is_refused(f"{DNF} remove twice")

    # zypper would take Debian for a product whose package is missing.
    private.succeeds("rm /etc/os-release")
    private.succeeds(f"{ZYPPER} addrepo -t plaindir {needed.parent} local")
    private.succeeds(f"{ZYPPER} install --download-only needed && ! rpm -q needed")
    private.succeeds(f"{ZYPPER} verify && rpm -q needy needed")


def test_a_guard_that_cannot_answer_refuses_until_the_glass_is_broken(private, work):
    install = f"dpkg -i {deb(work, 'probe')}"
    private.set_up()
    private.succeeds("cp -a /etc/factsd /saved")
    for damage in ["echo { >policy.json", "rm policy.json", "echo { >inventory.json"]:
        private.succeeds(f"cd /etc/factsd && {damage}")
        assert "its guard failed with status 2" in private.is_refused(install)
        private.succeeds(f"{GLASS} && {install} && factsd override --end")
        private.is_refused(install)
        private.succeeds("cp /saved/* /etc/factsd")

    private.succeeds(f"{FREEZE} && rm /usr/local/bin/factsd && {install}")
    private.succeeds(f"rm /usr/local/libexec/factsd-veto && apt-get purge -y probe && {install}")


@pytest.mark.parametrize(
    "spoil", ["mount -o remount,ro .", "! cat /dev/zero >filler"], ids=["read-only", "full"]
)
def test_the_glass_breaks_on_a_disk_that_takes_no_writes(private, work, spoil):
    install, facts = f"dpkg -i {deb(work, 'probe')}", "/etc/ansible/facts.d"
    private.set_up()
    private.succeeds(
        f"mkdir -p /etc/ansible && mount -t tmpfs -o size=64k,mode=755 none /etc/ansible && {FREEZE}"
    )
    private.succeeds(f"cd /etc/ansible && {spoil}")

    assert "kept in /run/factsd/" in private.succeeds(f"{GLASS} 2>&1")
    private.succeeds(f"{install} && mv /etc/factsd /away && {install} && mv /away /etc/factsd")
    private.succeeds("factsd override --end")
    private.is_refused(install)

    private.succeeds("mount -o remount,rw /etc/ansible && rm -f /etc/ansible/filler")
    private.is_refused(install)
    events = private.succeeds(f"jq -r .event {facts}/.factsd/journal.jsonl")
    assert events.split() == ["freeze", "override", "override-end"]


def test_the_veto_lets_through_what_a_run_has_admitted_and_follows_warn(private, work):
    private.succeeds(f"cp {deb(work, 'probe')} /probe.deb")
    private.set_up()
    write(work / "install.sh", "#!/bin/sh\ndpkg -i /probe.deb\n", 0o755)
    freeze = {"factsd.core.freeze": {"ticket": "CHG1", "reason": "migration", "for": "1d"}}
    installs = [
        {"command": "dpkg -i /probe.deb"},
        {"raw": "dpkg -P probe"},
        {"shell": "sudo apt-get install -y /probe.deb"},
    ]
    private.succeeds(private.play([installs[0], freeze, *installs]))
    private.is_refused("dpkg -i /probe.deb")
    private.is_refused("FACTSD_ADMITTED_UNTIL=1 dpkg -i /probe.deb")

    private.succeeds(private.play([{"script": "install.sh"}, *installs], " ".join(OVERRIDE)))
    assert private.succeeds("grep -c INC1 /etc/ansible/facts.d/.factsd/journal.jsonl") == "1\n"
    private.is_refused("dpkg -i /probe.deb")

    write(work / "factsd.yml", {"enforcement": "Warn"})
    private.set_up()
    assert "would refuse" in private.succeeds("dpkg -i /probe.deb 2>&1")
