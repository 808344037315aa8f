"""Switches factsd's enforcement on. `factsd init` wrote this file.

Ansible passes over a plugin of a collection that is not installed. It cannot pass over this one.
"""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleError
from ansible.plugins.vars import BaseVarsPlugin


class VarsModule(BaseVarsPlugin):
    is_stateless = True

    def get_option(self, option: str, hostvars: Any = None) -> str:
        """Its only option is `stage`, and no setting may keep it from being asked."""
        return "all"

    def get_vars(self, loader: Any, path: str, entities: Any, cache: bool = True) -> dict[str, Any]:
        try:
            from ansible_collections.factsd.core.plugins.vars.enforce import VarsModule as Enforcement
        except ImportError:
            raise AnsibleError(
                "freezes cannot be enforced, because the collection factsd.core is missing; "
                f"run `factsd install`, or remove {__file__} to do without them"
            ) from None
        return Enforcement().get_vars(loader, path, entities)  # type: ignore[no-untyped-call]
