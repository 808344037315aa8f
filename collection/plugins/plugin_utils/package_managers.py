"""A host's package managers, as `probe.sh` found them, and how the veto hooks each."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict

_HOOKS = {
    "dpkg": ("dpkg.j2", "/etc/dpkg/dpkg.cfg.d/factsd", "0644"),
    "apt": ("apt.j2", "/etc/apt/apt.conf.d/00factsd", "0644"),
    "dnf 5": ("dnf5.j2", "/etc/dnf/libdnf5-plugins/actions.d/factsd.actions", "0644"),
    "zypper": ("zypper.j2", "/usr/lib/zypp/plugins/commit/00-factsd", "0755"),
}
_HOOKED = "factsd has hooks only for dpkg, apt, dnf and zypper"
# An action of an older dnf 5 cannot stop a transaction.
_OLDEST_DNF5 = [5, 2, 11]
_DEFAULT_DNF_REBOOT = "shutdown -r +5 'Rebooting after applying package updates'"


class PackageManagers:
    def __init__(self, probe: str) -> None:
        self._found: dict[str, list[str]] = defaultdict(list)
        for line in probe.splitlines():
            name, _, value = line.partition(" ")
            self._found[name].append(value)

    def found(self, name: str) -> str | None:
        return next(iter(self._found[name]), None)

    def hooks(self) -> list[dict[str, str]]:
        hooks = [_HOOKS[name] for name in self._found["manager"] if name in _HOOKS]
        hooks += [("dnf4.j2", f"{home}/dnf-plugins/factsd.py", "0644") for home in self._found["dnf4_home"]]
        return [{"template": template, "dest": dest, "mode": mode} for template, dest, mode in hooks]

    def obstacle(self) -> str | None:
        """Why packages could change in spite of the hooks, if they could."""
        managers = self._found["manager"]
        if not managers:
            return f"its package manager is not known, and {_HOOKED}"
        if other := next((name for name in managers if name not in (*_HOOKS, "dnf 4")), None):
            return f"it has {other}, and {_HOOKED}"
        if (setting := self.found("dnf_plugins_off")) and {"dnf 4", "dnf 5"} & set(managers):
            return f"{setting} turns off the plugins that dnf would ask; turn them on"
        return self._obstacle_in_dnf5() if "dnf 5" in managers else None

    def dnf_reboot(self, reboot_path: str, *, through_veto: bool) -> str | None:
        """dnf-automatic's new `reboot_command`, or None if it needs no change."""
        current = self.found("dnf_reboot")
        if current is None or current.startswith(f"{reboot_path} ") == through_veto:
            return None
        if through_veto:
            return shlex.join([reboot_path, current or _DEFAULT_DNF_REBOOT])
        return " ".join(shlex.split(current)[1:])

    def _obstacle_in_dnf5(self) -> str | None:
        if not self.found("dnf5_actions"):
            return "its dnf 5 lacks the actions plugin; install libdnf5-plugin-actions"
        version = self.found("dnf5_version") or "of no known version"
        if [int(part) for part in re.findall(r"\d+", version)] < _OLDEST_DNF5:
            return f"its dnf 5 is {version}, and a hook can refuse only from 5.2.11 on; upgrade it"
        return None
