"""Which of a host's variables can declare a freeze. factsd itself knows their names, and what they mean."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible_collections.factsd.core.plugins.plugin_utils.binaries import run_on_controller

# `factsd install` writes this. Every name that factsd knows holds one of these stems.
_STEMS = json.loads(Path(__file__).with_name("inventory.json").read_text(encoding="utf-8"))
_STEM = re.compile("|".join(r"[\W_]?".join(stem) for stem in _STEMS), re.IGNORECASE)
_MAGIC = ("vars", "hostvars", "groups")
_LONGEST_WORD = 80
_UNRENDERED = "{{ }}"
_NOT_RECORDED = "(not recorded)"
# A mark that stays a template makes the host unknown, for what the mark would block.
UNRENDERABLE = "{{ a value that cannot be rendered }}"


@dataclass
class Wanted:
    # Each is a variable's name, or that and a key in it.
    from_inventory: list[list[str]]
    from_play: list[str]


class _NoFacts:
    """Stands in for Ansible's fact cache."""

    def get(self, *_: Any) -> dict[str, Any]:
        return {}


def wanted(
    in_play: Mapping[str, Any],
    in_inventory: Callable[[], Mapping[str, Any]],
    groups: Iterable[str],
    policy: Mapping[str, Any],
) -> Wanted:
    """Nothing is rendered or decrypted to find out."""
    # Most hosts have no such variable, and need not start a process to learn that.
    has_own_names = policy.get("marks") or policy.get("flags")
    if not has_own_names and not any(map(_may_matter, [*groups, *_outline(in_play).items()])):
        return Wanted([], [])
    question = {
        "_ansible_factsd_variables": _outline(in_inventory()),
        "_ansible_factsd_groups": list(groups),
        "in_play": dict.fromkeys(map(str, in_play)),
        "policy": policy,
    }
    return Wanted(**json.loads(run_on_controller("internal", "variables", given=json.dumps(question))))


def inventory_variables(manager: Any, name: str, folder: str | None = None) -> dict[str, Any]:
    """What the inventory and `-e` give the host, without what a play has set or gathered.

    With a folder, it is what they give a playbook that lies there.
    """
    host = manager._inventory.get_host(name)
    if host is None:
        return {}
    stores = (manager._nonpersistent_fact_cache, manager._vars_cache)
    set_aside = [(store, store.pop(name)) for store in stores if name in store]
    facts, manager._fact_cache = manager._fact_cache, _NoFacts()
    own_folder = manager._loader.get_basedir()
    try:
        manager._loader.set_basedir(folder or own_folder)
        variables = manager.get_vars(host=host, include_hostvars=False)
    finally:
        manager._loader.set_basedir(own_folder)
        manager._fact_cache = facts
        for store, kept in set_aside:
            store[name] = kept
    return {key: value for key, value in variables.items() if key not in ("ansible_facts", "ansible_local")}


def marked_variables(policy: Mapping[str, Any]) -> list[str]:
    """Those that the policy's marks name. A dotted name lies within the variable of its first part."""
    return [name.split(".")[0] for name in _marked_names(policy)]


def without_unmarked_texts(
    variables: Mapping[str, Any], needed: Wanted, policy: Mapping[str, Any]
) -> dict[str, Any]:
    """A mark such as `app.hold` needs only that key, and the rest of `app` may come from a vault."""
    kept = {*_marked_names(policy), *map(".".join, needed.from_inventory)}

    def prune(path: str, value: Any) -> Any:
        if path in kept:
            return value
        if isinstance(value, dict):
            return {key: prune(f"{path}.{key}", inner) for key, inner in value.items()}
        if isinstance(value, list):
            return [prune(f"{path}.{index}", inner) for index, inner in enumerate(value)]
        return _NOT_RECORDED if isinstance(value, str) and value != UNRENDERABLE else value

    marked = marked_variables(policy)
    return {name: prune(name, value) if name in marked else value for name, value in variables.items()}


def _marked_names(policy: Mapping[str, Any]) -> list[str]:
    marks = [mark for mark in as_list(policy.get("marks")) if isinstance(mark, Mapping)]
    return [str(mark["variable"]) for mark in marks if "variable" in mark]


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, (list, tuple)) else [value]


def _outline(variables: Mapping[str, Any]) -> dict[str, Any]:
    """The site's variables and their own keys, with no value but booleans, numbers and short words."""
    return {
        str(name): [_keys_of(tag) for tag in value] if _is_a_list_of_tags(name, value) else _keys_of(value)
        for name, value in variables.items()
        if name not in _MAGIC and not str(name).startswith("ansible_")
    }


def _is_a_list_of_tags(name: Any, value: Any) -> bool:
    return isinstance(value, list) and str(name).lower().endswith(("tags", "labels"))


def _keys_of(value: Any) -> Any:
    return (
        {str(key): _brief(inner) for key, inner in value.items()}
        if isinstance(value, dict)
        else _brief(value)
    )


def _brief(value: Any) -> Any:
    if value is None or isinstance(value, int) or (isinstance(value, str) and len(value) <= _LONGEST_WORD):
        return value
    return [] if isinstance(value, (list, dict)) else _UNRENDERED


def _may_matter(found: Any) -> bool:
    """`found` is a group's name, or a name and its value."""
    if isinstance(found, str):
        return bool(_STEM.search(found))
    name, value = found
    if isinstance(value, list):
        return _may_matter(name) or bool(_STEM.search(json.dumps(value)))
    if isinstance(value, dict):
        return _may_matter(name) or any(map(_may_matter, value.items()))
    return _may_matter(name) or (isinstance(value, str) and bool(_STEM.match(value)))
