"""Turns enforcement on. It is a vars plugin because Ansible loads those for every play and ad hoc command."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.vars import BaseVarsPlugin
from ansible.release import __version__ as ansible_version

DOCUMENTATION = """
name: enforce
short_description: Keep every play from changing a frozen host
author: The factsd maintainers
description:
  - C(factsd init) switches it on. So does naming it in C(vars_plugins_enabled). It sets no variable.
  - Each host is then judged once, at the first task that would change it.
  - A host that is frozen or unknown leaves the run untouched.
  - Package tasks and reboots ask again, and are skipped if a freeze blocks them.
  - The run ends with a list of what was held back, and exits 2.
"""

# Ansible can pass over a plugin that fails to import, but not one that fails when it is asked.
try:
    from ansible_collections.factsd.core.plugins.plugin_utils import hook

    _OBSTACLE = hook.install()
except Exception as error:
    _OBSTACLE = f"{type(error).__name__}: {error}"


class VarsModule(BaseVarsPlugin):
    is_stateless = True

    def get_option(self, option: str, hostvars: Any = None) -> str:
        """Its only option is `stage`, and no setting may keep it from being asked."""
        return "all"

    def get_vars(self, loader: Any, path: str, entities: Any, cache: bool = True) -> dict[str, Any]:
        if _OBSTACLE:
            raise AnsibleError(
                f"factsd cannot enforce freezes under ansible-core {ansible_version} ({_OBSTACLE}); "
                "upgrade factsd, or switch enforcement off"
            )
        return {}
