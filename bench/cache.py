"""Auditing a fact cache as Ansible fills it, beside jq, and beside `cat` as the floor."""

import json
import os
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from fleet import EXPIRED, auditor, facts
from measure import mebibytes, medians, report, seconds
from programs import FACTSD

HOSTS = 10_000
Facts = dict[str, Any]


def interface(name: str, number: int) -> Facts:
    return {
        "active": True,
        "device": name,
        "features": {f"tx_offload_feature_{n}": "off [fixed]" if n % 3 else "on" for n in range(62)},
        "ipv4": {
            "address": f"10.{number // 250}.{number % 250}.7",
            "netmask": "255.255.255.0",
            "prefix": "24",
        },
        "ipv6": [{"address": f"fe80::5054:ff:fe00:{number:x}", "prefix": "64", "scope": "link"}],
        "macaddress": f"52:54:00:00:{number // 256:02x}:{number % 256:02x}",
        "mtu": 1500,
    }


def disk(name: str, number: int) -> Facts:
    links = {"ids": [f"scsi-0QEMU_HARDDISK_{name}"], "labels": [], "masters": [], "uuids": [f"{number:032x}"]}
    part = {"holders": [], "links": links, "sectors": 41940992, "sectorsize": 512, "size": "20.00 GB"}
    return {**part, "model": "QEMU HARDDISK", "partitions": {f"{name}{n}": part for n in (1, 2)}}


def mount(index: int, number: int) -> Facts:
    sizes = (
        "block_available",
        "block_total",
        "inode_available",
        "inode_total",
        "size_available",
        "size_total",
    )
    names = {
        "device": f"/dev/sda{index}",
        "fstype": "ext4",
        "mount": f"/srv/{index}",
        "options": "rw,relatime",
    }
    return {**dict.fromkeys(sizes, 5_000_000 + number), **names, "uuid": f"{number:032x}"}


def gathered(number: int) -> Facts:
    """The shapes that `setup` returns, of which only `ansible_local` is factsd's business."""
    cores = [["0", "GenuineIntel", "Intel(R) Xeon(R) Gold 6248R CPU @ 3.00GHz"]] * (4 + number % 13)
    return {
        **{f"ansible_plain_fact_{n}": f"value {n} of host {number}" for n in range(85)},
        **{f"ansible_eth{n}": interface(f"eth{n}", number) for n in range(2 + number % 3)},
        **{f"ansible_ssh_host_key_{n}_public": f"{number:04x}" * (17 << n) for n in range(3)},
        "ansible_devices": {f"sd{name}": disk(f"sd{name}", number) for name in "abcd"[: 2 + number % 2]},
        "ansible_env": {f"VARIABLE_{n}": "/usr/local/sbin:/usr/local/bin" for n in range(20)},
        "ansible_local": facts(number),
        "ansible_mounts": [mount(n, number) for n in range(4 + number % 5)],
        "ansible_processor": [word for core in cores for word in core],
    }


def as_payload(host: Facts) -> str:
    return json.dumps({"__payload__": json.dumps(host, sort_keys=True)}, indent=4)


# For each: the start of a file's name, its text, and how jq opens it.
FORMATS: dict[str, tuple[str, Callable[[Facts], str], str]] = {
    "ansible-core 2.19 and later": ("s1_", as_payload, ".__payload__ | fromjson"),
    "earlier versions": ("", partial(json.dumps, sort_keys=True, indent=4), "."),
}


def write_cache(directory: Path, prefix: str, encode: Callable[[Facts], str]) -> list[int]:
    """Returns the files' sizes."""
    return [(directory / f"{prefix}h{n}").write_text(encode(gathered(n))) for n in range(HOSTS)]


def audit(_: Path) -> None:
    for label, (prefix, encode, opened) in FORMATS.items():
        # It lies on a disk, as a controller's does.
        with tempfile.TemporaryDirectory(prefix="factsd-bench-", dir="/var/tmp") as directory:
            sizes = write_cache(Path(directory), prefix, encode)
            os.sync()
            expired = f"{opened} | .ansible_local.exception.change_control | {EXPIRED} | input_filename"
            on_each = ["find", directory, "-type", "f", "-exec"]
            jq, cat = (
                partial(seconds, [*on_each, *words, "{}", "+"]) for words in (["jq", "-r", expired], ["cat"])
            )
            ours, theirs, floor = medians(5, auditor(directory), jq, cat)
            memory = mebibytes([FACTSD, "audit", directory, "--format", "json"])
            detail = f"{ours:.2f} s and {memory:.0f} MiB against {theirs:.2f} s; cat takes {floor:.2f} s"
            name = f"a cache of {label}, {min(sizes) // 1000} to {max(sizes) // 1000} KB a host"
            report(f"{name}, times faster than jq", theirs / ours, detail, least=18)
