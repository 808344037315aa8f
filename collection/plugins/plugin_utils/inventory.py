"""Which of a host's variables can declare a freeze. factsd itself decides what their values mean."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

# `factsd install` writes this from the evaluator's own names.
_NAMES = json.loads(Path(__file__).with_name("inventory.json").read_text(encoding="utf-8"))


def marked_variables(policy: Mapping[str, Any]) -> list[str]:
    """Those that the policy's marks name. A dotted name lies within the variable of its first part."""
    return [name.split(".")[0] for name in _targets(policy, "variable")]


def declaring_variables(defined: Iterable[str], policy: Mapping[str, Any]) -> list[str]:
    """Of the variables that a host has: its lists of freezes, its marks, and the fields of its marks."""
    marks = [*_NAMES["marks"], *marked_variables(policy), *_targets(policy, "group")]
    added = policy.get("fields")
    fields = [*_NAMES["fields"]]
    for names in added.values() if isinstance(added, Mapping) else []:
        fields.extend(as_list(names))
    wanted = {*marks, *(f"{mark}_{field}" for mark in marks for field in fields)}
    return [name for name in defined if name in wanted or name.startswith(_NAMES["list"])]


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _targets(policy: Mapping[str, Any], kind: str) -> list[str]:
    marks = [mark for mark in as_list(policy.get("marks")) if isinstance(mark, Mapping)]
    return [str(mark[kind]) for mark in marks if kind in mark]
