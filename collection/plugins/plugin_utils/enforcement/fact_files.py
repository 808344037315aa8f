"""Which of a host's fact files a file module may replace or remove."""

from __future__ import annotations

import posixpath
import re
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from ansible.errors import AnsibleError
from ansible.module_utils.parsing.convert_bool import boolean
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.tasks import Effect
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list


def at_risk(action: Any, effect: Effect, fact_paths: list[str]) -> dict[str, list[str]]:
    """The files that it `replaces` and the trees that it `removes`, where these may be facts."""
    arguments = action._task.args
    target = next(
        (str(arguments[name]) for name in ("dest", "path", "destfile", "name") if arguments.get(name)), ""
    )
    if not target or not (effect.changes == "files" or effect.short_name == "synchronize"):
        return {}
    known = [PurePosixPath(path) for path in fact_paths]
    files, trees = _written(action, effect.short_name, PurePosixPath(posixpath.normpath(target)), known)

    replaces = [str(file) for file in files if _may_be_a_fact(file, known)]
    removes = [str(tree) for tree in trees if _may_be_a_fact(tree, known) or _holds_facts(tree, known)]
    return {"replaces": replaces, "removes": removes} if replaces or removes else {}


def _may_be_a_fact(path: PurePosixPath, known: list[PurePosixPath]) -> bool:
    """A name is enough, since a link may lead to the facts."""
    return path.suffix == ".fact" or path.name == "facts.d" or path in known or path.parent in known


def _holds_facts(tree: PurePosixPath, known: list[PurePosixPath]) -> bool:
    return any(tree in path.parents for path in known)


def _written(
    action: Any, module: str, target: PurePosixPath, known: list[PurePosixPath]
) -> tuple[list[PurePosixPath], list[PurePosixPath]]:
    """The files, and the trees in which any file may be lost."""
    arguments = action._task.args
    source = str(arguments.get("src") or arguments.get("url") or "")
    # A directory is copied under its own name, unless its path ends in a slash.
    copied = target / posixpath.basename(source)
    if module == "file":
        return [], [target] if arguments.get("state") in ("absent", "link", "hard") else []
    if module == "archive" and boolean(arguments.get("remove", False), strict=False):
        # A glob may match anything in the directory before it.
        archived = [re.sub(r"[^/]*[*?\[].*", "", str(path)) for path in as_list(arguments.get("path"))]
        return [target], [PurePosixPath(posixpath.normpath(path)) for path in archived]
    if module == "synchronize" and boolean(arguments.get("delete", False), strict=False):
        return [target], [copied]

    local = _on_the_controller(action, source)
    if module in ("git", "subversion", "unarchive"):
        members = _members(local) if local and (target in known or _holds_facts(target, known)) else None
        if members is not None:
            return [target / member for member in members], []
        # What will land there cannot be seen, so only a target at the facts or just above them counts.
        return [], [target] if target in known or target in [path.parent for path in known] else []
    if local and local.is_dir():
        return [copied / file.relative_to(local) for file in local.rglob("*") if not file.is_dir()], []
    if not local and source and module in ("copy", "synchronize"):
        return [target], [copied]
    return [target, copied], []


def _on_the_controller(action: Any, source: str) -> Path | None:
    if source and not boolean(action._task.args.get("remote_src", False), strict=False):
        with suppress(AnsibleError):
            return Path(action._find_needle("files", source))
    return None


def _members(archive: Path) -> list[str] | None:
    with suppress(OSError, tarfile.TarError, zipfile.BadZipFile):
        if zipfile.is_zipfile(archive):
            with zipfile.ZipFile(archive) as zipped:
                return [name.lstrip("/") for name in zipped.namelist() if not name.endswith("/")]
        with tarfile.open(archive) as tarred:
            return [member.name.lstrip("/") for member in tarred if not member.isdir()]
    return None
