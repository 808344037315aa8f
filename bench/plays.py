"""Whole plays and surveys, beside a play that does nothing but `raw: true`."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

from host import lay
from link import SlowLink
from measure import medians, report, seconds
from programs import FACTSD, LOCAL_ONLY, Ansible, write
from sshd import Sshd

RAW = {"gather_facts": False, "tasks": [{"raw": "true"}]}


def controller(work: Path) -> Any:
    ansible = Ansible("newest", work).install()
    del ansible.env["ANSIBLE_CALLBACKS_ENABLED"]
    lay(work / "facts")
    return ansible


def player(ansible: Any, name: str, hosts: dict[str, Any], play: dict[str, Any]) -> Callable[[], float]:
    inventory = write(ansible.work / f"{name}.json", {"all": {"hosts": hosts}})
    playbook = write(ansible.work / f"{name}.yml", [{"hosts": "all", **play}])
    return lambda: seconds(
        [ansible.bin / "ansible-playbook", "-f", 16, "-i", inventory, playbook], ansible.env
    )


def ssh(work: Path) -> None:
    ansible, sshd = controller(work), Sshd(work / "sshd")
    arguments = {"gather_subset": LOCAL_ONLY, "fact_path": f"{work}/facts"}
    stock = {"gather_facts": False, "tasks": [{"ansible.builtin.setup": arguments}]}
    link = SlowLink(sshd.port, delay=0.025, bits_per_second=20e6)
    try:
        for label, count, port in (("16 hosts", 16, sshd.port), ("1 host at 50 ms, 20 Mbit/s", 1, link.port)):
            shared = {
                "ansible_port": port,
                "ansible_pipelining": True,
                "ansible_python_interpreter": "/usr/bin/python3",
            }
            hosts = {
                f"h{n}": sshd.host("root", factsd_remote_dir=f"{work}/kept/{count}/{n}", **shared)
                for n in range(count)
            }
            plays = [
                player(ansible, name, hosts, play)
                for name, play in (("raw", RAW), ("ours", arguments), ("stock", stock))
            ]
            plays[0]()
            cold = plays[1]()
            plays[2]()
            raw, ours, setup = medians(5, *plays)
            is_target = count == 16
            report(
                f"{label}, times raw",
                ours / raw,
                f"{ours:.2f} s against {raw:.2f} s",
                most=1.15 if is_target else None,
            )
            report(
                f"{label}, times faster than setup",
                setup / ours,
                f"against {setup:.2f} s",
                least=3 if is_target else None,
            )
            report(f"{label}, first run, times setup", cold / setup, f"{cold:.2f} s", most=1.1)
            if is_target:
                _other_subsets(ansible, hosts, arguments)
    finally:
        sshd.stop()


def _other_subsets(ansible: Any, hosts: dict[str, Any], arguments: dict[str, Any]) -> None:
    def times(subset: list[str]) -> list[float]:
        asked = {**arguments, "gather_subset": subset}
        stock = {"gather_facts": False, "tasks": [{"ansible.builtin.setup": asked}]}
        plays = [player(ansible, "ours-more", hosts, asked), player(ansible, "stock-more", hosts, stock)]
        plays[0]()
        return medians(3, *plays)

    ours, setup = times([*LOCAL_ONLY, "distribution"])
    report(
        "with distribution, times faster than setup",
        setup / ours,
        f"{ours:.2f} s against {setup:.2f} s",
        least=3,
    )
    ours, setup = times(["!all", "min"])
    report("with min, times setup", ours / setup, f"{ours:.2f} s against {setup:.2f} s", most=1.05)


def survey(work: Path) -> None:
    ansible, sshd = controller(work), Sshd(work / "sshd")
    try:
        for label, host in (("SSH", sshd.host("root")), ("local", {"ansible_connection": "local"})):
            raw = player(
                ansible,
                "raw",
                {f"h{n}": {**host, "factsd_fact_path": f"{work}/facts"} for n in range(200)},
                RAW,
            )

            def surveyed() -> float:
                return seconds([FACTSD, "survey", "-i", "raw.json", "--", "-f", 16], ansible.env)

            surveyed()
            ours, floor = medians(3, surveyed, raw)
            report(
                f"survey of 200 {label} hosts, times raw",
                ours / floor,
                f"{ours:.1f} s against {floor:.1f} s",
                most=1.2,
            )
    finally:
        sshd.stop()


def enforce(work: Path) -> None:
    plain, sshd = controller(work), Sshd(work / "sshd")
    enforcing = copy.copy(plain)
    enforcing.env = {**plain.env, "ANSIBLE_VARS_ENABLED": "host_group_vars,factsd.core.enforce"}
    write(work / "factsd.yml", {"calendar": [{"reason": "year end", "starts": "2999-12-20"}]})
    path = f"{work}/{{{{ inventory_hostname }}}}.conf"
    changing = [
        {"command": "true"},
        {"file": {"path": f"{path}.d", "state": "directory"}},
        {"copy": {"content": "a = 1\n", "dest": path}},
        {"lineinfile": {"path": path, "line": "b = 2"}},
        {"shell": f"grep -c a {path}"},
    ]
    reading = [{"stat": {"path": path}}, {"ping": {}}, {"slurp": {"src": path}}]
    shared = {
        "ansible_pipelining": True,
        "ansible_python_interpreter": "/usr/bin/python3",
        "factsd_fact_path": f"{work}/facts",
    }
    hosts = {f"h{n}": sshd.host("root", **shared) for n in range(2)}
    try:
        for label, tasks, most in (("ordinary", changing * 6, 1.03), ("reading", reading * 10, 1.0)):
            play = {"gather_facts": False, "tasks": tasks}
            plays = [player(ansible, label, hosts, play) for ansible in (enforcing, plain)]
            plays[0]()
            guarded, unguarded = medians(7, *plays)
            detail = f"{guarded:.2f} s against {unguarded:.2f} s"
            report(f"30 {label} tasks, times without enforcement", guarded / unguarded, detail, most=most)
    finally:
        sshd.stop()
