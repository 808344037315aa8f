"""What a task does to a host. factsd itself classifies its module and its arguments."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.loader import action_loader, module_loader
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import run_on_controller
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list
from ansible_collections.factsd.core.plugins.plugin_utils.plays import play_of

_COLLECTION = Path(__file__).resolve().parents[3]
# By name, the text that shows a file outside the collection to be the binary, or what `init` writes.
_SIGNATURES = {
    **dict.fromkeys(("local_facts", "freeze_guard", "freeze", "override"), b"factsd-launch: "),
    "gather_facts": b"`factsd init` wrote this file.",
}
_KNOWS_CHECK_MODE = re.compile(rb"check_mode|AnsibleModule")


@dataclass
class Effect:
    """As `factsd internal effect` gives it."""

    module: str
    changes: str
    actions: list[str]
    remote_actions: list[str]
    upgrades: bool
    is_command: bool

    @property
    def short_name(self) -> str:
        return self.module.rpartition(".")[2]


def effect_of(task: Any) -> Effect:
    module = resolved_name(task)
    # Only plain values and their lists can say what a task does.
    arguments = {name: value for name, value in task.args.items() if not isinstance(value, Mapping)}
    given = json.dumps(
        {"module": module, "arguments": arguments}, default=str, skipkeys=True, ensure_ascii=False
    )
    return Effect(module, **json.loads(run_on_controller("internal", "effect", given=given)))


def resolved_name(task: Any) -> str:
    """With its collection. A site's own modules are in `ansible.legacy`."""
    action, module = _find(action_loader, task), _find(module_loader, task)
    # A collection may serve many modules with one action, but a site's own action is all that runs.
    plugin = action if action and (not module or not action.plugin_resolved_collection) else module
    if not plugin:
        return f"ansible.legacy.{str(task.action).rpartition('.')[2]}"
    name, path = str(plugin.plugin_resolved_name).rpartition(".")[2], Path(plugin.plugin_resolved_path)
    if _COLLECTION in path.resolve().parents or (
        name in _SIGNATURES and _SIGNATURES[name] in path.read_bytes()
    ):
        return f"factsd.core.{name}"
    return f"{plugin.plugin_resolved_collection or 'ansible.legacy'}.{name}"


def must_ask(task: Any, effect: Effect, templar: Any) -> bool:
    """What a play says of a task counts for nothing if the task changes packages or reboots."""
    if effect.actions or effect.remote_actions:
        return True
    if effect.changes == "nothing" or (effect.short_name == "synchronize" and _pulls_to_the_controller(task)):
        return False
    return not (effect.is_command and _is_written_as_a_check(task)) and not _is_read_only(task, templar)


def only_reads_its_delegate(task: Any, effect: Effect) -> bool:
    """A delegated `synchronize` pushes from the delegate to the play's host."""
    return effect.short_name == "synchronize" and task.args.get("mode", "push") == "push"


def honours_check_mode(task: Any, variables: Variables) -> bool:
    """Ansible runs any action, script or binary in check mode too, and leaves the rest to it."""
    plugins = [_find(action_loader, task), _find(module_loader, task)]
    if str(task.action).rpartition(".")[2] == "package":
        manager = task.args.get("use") or variables.get("ansible_facts", {}).get("pkg_mgr") or "auto"
        plugins.append(_find(module_loader, task, str(manager)))
    others = [
        plugin for plugin in plugins if plugin and plugin.plugin_resolved_collection != "ansible.builtin"
    ]
    return all(_KNOWS_CHECK_MODE.search(Path(plugin.plugin_resolved_path).read_bytes()) for plugin in others)


def _find(loader: Any, task: Any, name: str | None = None) -> Any:
    found = loader.find_plugin_with_context(name or task.action, collection_list=task.collections)
    return found if found.resolved else None


def _pulls_to_the_controller(task: Any) -> bool:
    return task.args.get("mode") == "pull" and not task.delegate_to


def _is_written_as_a_check(task: Any) -> bool:
    """Check mode is off by default too, so only the play's own text shows that someone wrote it."""
    sources = (getattr(node, "_ds", None) for node in _task_and_blocks(task))
    written = (
        source["check_mode"] for source in sources if isinstance(source, dict) and "check_mode" in source
    )
    return _is_false(next(written, None)) and any(map(_is_false, as_list(task.changed_when)))


def _is_false(value: Any) -> bool:
    return str(value).strip().lower() in ("false", "no")


def _task_and_blocks(task: Any) -> Iterator[Any]:
    while task is not None:
        yield task
        task = task._parent


def _is_read_only(task: Any, templar: Any) -> bool:
    """Neither `-e`, an inventory nor a fact may set the variable, since each would open every task."""
    places = [task.get_vars(), task.get_include_params()]
    # What a role says of its own tasks does not hold for the roles that it depends on.
    if (role := task._role) is not None:
        places += [role._role_params, role.vars, role._role_vars, role._default_vars]
    places.append(play_of(task).vars)
    declared = next(
        (place["factsd_read_only"] for place in places if "factsd_read_only" in (place or {})), False
    )
    return bool(boolean(templar.template(declared), strict=False))
