"""Gives the shipped playbooks the project's group_vars and host_vars.

Ansible looks for those beside the playbook that holds a play, and a shipped one is not where the user's are.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ansible import context
from ansible.plugins.loader import vars_loader
from ansible.plugins.vars import BaseVarsPlugin

_SHIPPED = Path(__file__).resolve().parents[1]


def _project() -> Path:
    """The directory of the playbook that imports a shipped one, or else the working directory."""
    given = (Path(name).absolute() for name in context.CLIARGS.get("args", ()))
    own = (path.parent for path in given if path.is_file() and path.resolve().parent != _SHIPPED)
    return next(own, Path.cwd())


class VarsModule(BaseVarsPlugin):
    is_stateless = True

    def get_option(self, option: str, hostvars: Any = None) -> str:
        """Its only option is `stage`."""
        return "all"

    def get_vars(self, loader: Any, path: str, entities: Any, cache: bool = True) -> dict[str, Any]:
        if os.path.realpath(path) != str(_SHIPPED):
            return {}
        found: dict[str, Any] = vars_loader.get("host_group_vars").get_vars(loader, str(_project()), entities)
        return found
