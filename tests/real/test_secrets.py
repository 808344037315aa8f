"""Through real Ansible, sshd and sudo, a secret reaches plays, and no log, command line or survey."""

import re

from programs import needs_root, write
from sshd import PASSWORD

pytestmark = needs_root
URL = "https://me:PLANTED@wiki"


def test_plays_get_secrets_and_nothing_that_factsd_writes_has_one(ansible, sshd, work):
    write(work / "facts/app.fact", {"password": "PLANTED"})
    write(work / "facts/exception.fact", {"api_token": "PLANTED"})
    write(work / "facts/id_rsa", "PLANTED")
    write(work / "factsd.yml", {"calendar": [{"reason": f"CALENDAR {URL}", "starts": "2099-01-01"}]})
    variables = {
        "ansible_become": True,
        "factsd_fact_path": f"{work}/facts",
        "db_password": "PLANTED",
        "factsd_freezes": [{"ticket": "INVENTORY1", "reason": URL, "token": "PLANTED"}],
    }
    hosts = {
        "piped": sshd.host("free", **variables),
        "with-terminal": sshd.host("asked", ansible_become_password=PASSWORD, **variables),
    }
    freeze = {"ticket": "ARGUMENT1", "reason": "move", "for": "1d"}
    tasks = [
        {"factsd.core.local_facts": {"audit": True}},
        {"assert": {"that": "ansible_local.app.password == 'PLANTED'", "quiet": True}},
        {"name": "guard", "factsd.core.freeze_guard": {}},
        {"factsd.core.freeze": freeze, "throttle": 1},
    ]
    played = ansible.install().play(tasks, hosts, "--diff").ok()
    assert [result["verdict"] for result in played.of("guard").values()] == ["frozen", "frozen"]
    assert "api_token" in played.output and "PLANTED" not in played.output

    surveyed = ansible.factsd(
        "survey", "-v", "-i", "inventory.json", "--", "-e", "pin=PLANTED", "-ePLANTED=1"
    )
    assert surveyed.returncode == 0 and '"-e"' in surveyed.stderr, surveyed.stderr
    (survey,) = (path.read_text() for path in work.glob("surveys/*.jsonl"))
    assert "INVENTORY1" in survey and "PLANTED" not in survey + surveyed.stdout + surveyed.stderr

    log = sshd.sudo_log.read_text()
    assert "factsd-launch" in log
    assert re.findall(r"PLANTED|ARGUMENT1|INVENTORY1|CALENDAR|[A-Za-z0-9+/]{100}", log) == []


def test_an_inventory_that_cannot_be_read_is_not_quoted_with_its_password(newest, work):
    write(work / "hosts.yml", "all:\n  vars:\n    ansible_password: PLANTED: {\n")
    write(work / "cache/db01", {"ansible_local": {}})
    for command in (["audit", "cache"], ["survey"]):
        done = newest.factsd(*command, "-i", "hosts.yml")
        assert done.returncode == 2 and "ansible_password" in done.stderr and "PLANTED" not in done.stderr
