"""What `host_setup` leaves on a host, and when it refuses to, in a private root."""

import json

import pytest
from private_root import LOCAL_HOST
from programs import FACTSD, ROOT, needs_root, write

from packages import deb

pytestmark = needs_root
DNF5 = "echo 'echo dnf5 version {}' >/bin/dnf5; chmod +x /bin/dnf5"
ACTIONS = "install -D /dev/null /usr/lib64/libdnf5/plugins/actions.so"


def outdated(private):
    work = private.ansible.work
    private.succeeds(f"cd {work}; factsd survey -i hosts.ini -- {LOCAL_HOST}")
    findings = json.loads(private.run(f"cd {work}; factsd audit surveys --format json").stdout)["findings"]
    return [finding["path"] for finding in findings if finding["rule"] == "outdated-host-policy"]


def test_the_host_gets_the_policy_and_the_inventorys_freezes_and_a_survey_sees_them_age(private, work):
    install = f"dpkg -i {deb(work, 'probe')}"
    write(work / "hosts.ini", "[web]\ndb01 port=80 change_freeze=false\n")
    assert "changed=0" not in private.set_up("--check") and private.run("test -e /etc/factsd").returncode == 1
    private.set_up()
    assert "changed=0" in private.set_up()
    write(work / "hosts.ini", "[db]\ndb01 port=81 maintenance_window=sunday\n")
    assert outdated(private) == []

    write(work / "hosts.ini", "[db]\ndb01 port=81 change_freeze=true change_freeze_ticket=CHG7\n")
    assert outdated(private) == ["/etc/factsd/inventory.json"]
    private.succeeds(install)
    private.set_up()
    said = private.is_refused(install)
    assert "CHG7" in said and "host_setup again" in said
    assert "CHG7" in private.run("factsd exemptions").stdout and private.run("factsd thaw").returncode == 1
    assert "CHG7" in private.run(f"cd {work}; factsd guard").stdout
    assert "port" not in private.succeeds("cat /etc/factsd/inventory.json")

    write(work / "hosts.ini", "db01\n")
    write(work / "factsd.yml", {"calendar": [{"reason": "year end"}]})
    assert outdated(private) == ["/etc/factsd/inventory.json", "/etc/factsd/policy.json"]
    private.set_up()
    assert outdated(private) == []
    assert "year end" in private.is_refused(install)

    sample = ROOT / "tests/formats/inventory-1.json"
    private.succeeds(f"cd /etc/factsd; echo {{}} >policy.json; cp {sample} inventory.json")
    said = private.is_refused(install)
    assert "CHG0004417" in said and "groups.no_patch" in said


def test_a_freeze_at_the_console_goes_where_the_veto_looks(private, work):
    write(work / "hosts.ini", "db01 factsd_fact_path=/opt/facts\n")
    private.set_up()
    assert "/opt/facts/" in private.succeeds("factsd freeze --ticket CHG1 --reason move --for 1d")
    assert "CHG1" in private.is_refused(f"dpkg -i {deb(work, 'probe')}")
    assert private.run("factsd guard").returncode == 1
    write(work / "hosts.ini", "db01\n")
    assert outdated(private) == ["/etc/factsd/inventory.json"]


def test_everything_can_be_removed(private):
    places = "/etc/dpkg /etc/apt /etc/dnf /etc/profile.d /usr/bin /usr/local /usr/lib/python3 /usr/lib/zypp"
    left = f"find {places} -name '*factsd*' -not -name '*.pyc'"
    left += "; grep -rl factsd /etc/dnf /var/lib/dpkg/diversions"
    updater = private.succeeds("cat /usr/bin/unattended-upgrade")
    private.set_up()
    private.set_up("-e factsd_veto=false")
    assert private.run(left).stdout.split() == ["/etc/profile.d/factsd.sh", "/usr/local/bin/factsd"]
    assert private.succeeds("cat /usr/bin/unattended-upgrade") == updater
    private.set_up("-e factsd_state=absent")
    assert private.run(f"{left}; ls /etc/factsd").stdout == ""


@pytest.mark.parametrize(
    ("host", "cause"),
    [
        ("mkdir /usr/share/yum-cli", "it has yum 3"),
        (DNF5.format("5.2.17.0"), "install libdnf5-plugin-actions"),
        (f"{DNF5.format('5.2.6.2')}; {ACTIONS}", "its dnf 5 is 5.2.6.2"),
        ("echo plugins=False >>/etc/dnf/dnf.conf", "/etc/dnf/dnf.conf turns off the plugins"),
        ("rm -r /etc/dpkg /etc/apt /usr/bin/zypper /usr/lib/python3/dist-packages/dnf", "is not known"),
        ("echo 'db01 no_patch={{ansible_facts.a}}' >$HOME/hosts.ini", "no_patch may declare a freeze"),
    ],
    ids=["yum3", "no-actions", "old-dnf5", "no-plugins", "none", "needs-facts"],
)
def test_a_host_that_the_veto_cannot_serve_fails_before_any_change(private, host, cause):
    private.succeeds(host)
    done = private.run(private.ansible_playbook("factsd.core.host_setup"))
    assert done.returncode == 2 and cause in done.stdout and "changed=0" in done.stdout, done.stdout


def test_a_recent_dnf5_gets_its_action(private):
    private.succeeds(f"{DNF5.format('5.2.11.0')}; {ACTIONS}")
    private.set_up()
    assert "raise_error=1" in private.succeeds("cat /etc/dnf/libdnf5-plugins/actions.d/factsd.actions")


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
