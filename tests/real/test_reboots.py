"""Automatic updaters do not reboot a frozen host. They run in a private root, with a stand-in `shutdown`."""

import configparser
import shlex
import time

from programs import needs_root, program, write

from packages import deb, use_only_the_debs_in

pytestmark = needs_root
FREEZE = "factsd freeze --ticket CHG1 --reason migration --for 3d"


class Machine:
    """A reboot is due. `sleep` lasts until the test says that the time has come."""

    def __init__(self, private):
        self.private, self.work = private, private.ansible.work
        write(self.work / "shutdown", f'#!/bin/sh\necho "$*" >>{self.work}/calls\n', 0o755)
        wait = f"cd {self.work} && until [ -e due ] || [ ! -e calls ]; do /bin/real-sleep 0.1; done"
        write(self.work / "sleep", f"#!/bin/sh\n{wait}\n", 0o755)
        private.succeeds(f"rm -f /sbin/shutdown && cp {self.work}/shutdown /sbin/shutdown")
        private.succeeds("touch /var/run/reboot-required")

    def calls_of(self, line):
        write(self.work / "calls", "")
        self.private.succeeds(line)
        return self.calls()

    def calls(self):
        return (self.work / "calls").read_text().splitlines()

    def unattended_upgrade(self, when="now"):
        settings = f'Unattended-Upgrade {{ Automatic-Reboot "true"; Automatic-Reboot-Time "{when}"; }};'
        return self.calls_of(f"echo '{settings}' >/etc/apt/apt.conf.d/99test; unattended-upgrade")


def test_unattended_upgrades_reboots_only_while_no_freeze_blocks_that(private, work):
    program("unattended-upgrade")
    deb(work, "probe")
    use_only_the_debs_in(work, private)
    machine = Machine(private)
    private.set_up()
    assert machine.unattended_upgrade() == ["-r now"]
    private.succeeds(FREEZE)
    assert machine.unattended_upgrade() == []
    private.succeeds(f"{FREEZE} --only packages")
    assert machine.unattended_upgrade() == ["-r now"]

    private.succeeds(f"factsd thaw && {FREEZE} --only reboot --starts $(date -u -d '+1 hour' +%FT%TZ)")
    assert machine.unattended_upgrade(private.succeeds("date -d '+2 hours' +%H:%M").strip()) == []

    private.succeeds(f"factsd thaw && mv /bin/sleep /bin/real-sleep && cp {work}/sleep /bin/sleep")
    assert machine.unattended_upgrade("+30") == ["-r +30"]
    private.succeeds(f"{FREEZE} && touch {work}/due")
    deadline = time.monotonic() + 60
    while len(machine.calls()) < 2 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert machine.calls() == ["-r +30", "-c"]


def test_the_reboot_command_of_dnf_automatic_asks_the_guard(private):
    """Debian's dnf-automatic is too old to reboot, so the test runs the command as a newer one does."""
    program("dnf")
    machine, own = Machine(private), "/sbin/shutdown -r now 'for updates' && true"

    def command():
        settings = configparser.ConfigParser()
        settings.read_string(private.succeeds("cat /etc/dnf/automatic.conf"))
        return settings["commands"]["reboot_command"]

    settings = shlex.quote(f"[commands]\nreboot_command = {own}")
    private.succeeds(f"echo {settings} >/etc/dnf/automatic.conf")
    private.set_up()
    assert machine.calls_of(command()) == ["-r now for updates"]
    private.succeeds(FREEZE)
    assert machine.calls_of(command()) == []
    private.set_up("-e factsd_state=absent")
    assert command() == own
