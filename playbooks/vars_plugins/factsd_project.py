"""Gives the shipped playbooks the project's group_vars and host_vars.

Ansible looks for those beside the playbook that holds a play, and a shipped one is not where the user's are.
"""

from __future__ import annotations

import os
from itertools import islice
from pathlib import Path
from typing import Any

from ansible import context
from ansible.errors import AnsibleError
from ansible.plugins.loader import vars_loader
from ansible.plugins.vars import BaseVarsPlugin

_SHIPPED = Path(__file__).resolve().parents[1]


class _Importers:
    """The directories of the playbooks that import a shipped one, among the files that Ansible has read."""

    def __init__(self) -> None:
        self._files_seen = 0
        self._certain: set[Path] = set()
        self._possible: set[Path] = set()

    def among_files_of(self, loader: Any) -> set[Path]:
        for file, content in islice(loader._FILE_CACHE.items(), self._files_seen, None):
            directory = Path(file).parent
            for name in _imports_in(content):
                if name.startswith("factsd.core.") or (directory / name).resolve().parent == _SHIPPED:
                    self._certain.add(directory)
                elif "{{" in name:
                    self._possible.add(directory)
        self._files_seen = len(loader._FILE_CACHE)
        return self._certain or self._possible


def _imports_in(content: Any) -> list[str]:
    plays = [play for play in content if isinstance(play, dict)] if isinstance(content, list) else []
    return [str(name) for play in plays for key, name in play.items() if str(key).endswith("import_playbook")]


_IMPORTERS = _Importers()


def _directories(loader: Any) -> list[Path]:
    """That of the playbook which was run, or else the working directory; then that of the importer."""
    given = (Path(name).absolute() for name in context.CLIARGS.get("args", ()))
    own = (path.parent for path in given if path.is_file() and path.resolve().parent != _SHIPPED)
    top = next(own, Path.cwd())
    importers = sorted(
        path for path in _IMPORTERS.among_files_of(loader) if path != top and _has_variables(path)
    )
    if len(importers) > 1:
        raise AnsibleError(
            f"playbooks in {' and '.join(map(str, importers))} each import one of factsd's, "
            "so it cannot tell whose group_vars and host_vars apply; run them one at a time"
        )
    return [top, *importers]


def _has_variables(directory: Path) -> bool:
    return (directory / "group_vars").is_dir() or (directory / "host_vars").is_dir()


class VarsModule(BaseVarsPlugin):
    is_stateless = True

    def get_option(self, option: str, hostvars: Any = None) -> str:
        """Its only option is `stage`."""
        return "all"

    def get_vars(self, loader: Any, path: str, entities: Any, cache: bool = True) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for directory in _directories(loader) if os.path.realpath(path) == str(_SHIPPED) else ():
            found.update(vars_loader.get("host_group_vars").get_vars(loader, str(directory), entities))
        return found
