"""What a task does to a host, as far as its module and its arguments show."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean
from ansible_collections.factsd.core.plugins.plugin_utils import commands

_READING = {
    *("setup", "gather_facts", "ping", "stat", "slurp", "fetch", "find", "getent", "async_status", "pause"),
    *("package_facts", "service_facts", "mount_facts", "wait_for", "wait_for_connection"),
    *("win_ping", "win_stat", "win_find", "win_wait_for", "win_whoami", "win_reg_stat", "net_ping"),
    # factsd itself, copied into a `library/`.
    *("local_facts", "freeze_guard", "freeze", "override"),
}
_PACKAGES = {
    *(
        "package",
        "apt",
        "apt_rpm",
        "dpkg_selections",
        "dnf",
        "dnf5",
        "yum",
        "zypper",
        "pacman",
        "apk",
        "portage",
    ),
    *(
        "rpm_ostree_pkg",
        "rpm_ostree_upgrade",
        "snap",
        "flatpak",
        "pkgng",
        "openbsd_pkg",
        "opkg",
        "xbps",
        "urpmi",
    ),
    *("homebrew", "pip", "pipx", "gem", "npm", "win_updates", "win_hotfix", "win_package", "win_chocolatey"),
}
_REBOOTS = {"reboot", "shutdown", "win_reboot"}
_COMMANDS = {"command", "shell", "raw", "expect", "win_command", "win_shell"}


def short_name(task: Any) -> str:
    return str(task.action).rpartition(".")[2]


def only_reads(task: Any) -> bool:
    name = short_name(task)
    if name == "uri":
        return str(task.args.get("method", "GET")).upper() in ("GET", "HEAD") and not task.args.get("dest")
    if name == "synchronize":
        return task.args.get("mode") == "pull" and not task.delegate_to
    # Collections must keep these endings for modules that only read. A site's own modules need not.
    resolved = str(task.resolved_action or task.action)
    is_of_a_collection = resolved.count(".") >= 2 and not resolved.startswith("ansible.legacy.")
    return name in _READING or (is_of_a_collection and name.endswith(("_info", "_facts")))


def actions(task: Any) -> list[str]:
    """What to ask the guard for."""
    name, found = short_name(task), set()
    if name in _PACKAGES:
        found.add("packages")
    if name in _REBOOTS or (name in _PACKAGES and boolean(task.args.get("reboot", False), strict=False)):
        found.add("reboot")
    if name in ("systemd", "systemd_service", "service") and commands.is_a_reboot_unit(
        str(task.args.get("name"))
    ):
        found.add("reboot")
    if name in _COMMANDS:
        found |= _actions_of_command(task.args)
    return sorted(found) or ["other"]


def _actions_of_command(arguments: Mapping[str, Any]) -> set[str]:
    if arguments.get("argv"):
        return commands.actions_of_words([str(word) for word in arguments["argv"]])
    lines = [str(arguments[name]) for name in ("_raw_params", "cmd", "command") if arguments.get(name)]
    return commands.actions_of_line("\n".join(lines))
