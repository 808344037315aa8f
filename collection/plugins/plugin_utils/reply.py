"""What the controller takes from a host's reply. A host may lie about itself, and no further."""

from __future__ import annotations

import json
from typing import Any

from ansible.release import __version__ as ansible_version

Result = dict[str, Any]

# From 2.19, Ansible marks the text that it may template. Before, it marked the text that it may not.
TAGS_ITS_DATA = tuple(int(part) for part in ansible_version.split(".")[:2]) >= (2, 19)

# Ansible obeys other keys, such as `add_host`, and other facts, such as `ansible_connection`.
_KEYS = {
    *("changed", "failed", "msg", "warnings", "diff", "ansible_facts", "findings", "evidence", "packages"),
    *("version", "verdict", "may_change", "next_clear", "exemptions", "problems", "read", "override", "help"),
    *("path", "change_control", "other_freezes", "draft", "fact", "distribution", "admission"),
    *("journal_error", "lifted_before"),
}
_FACTS = {"ansible_local", "factsd_facter", "factsd_sysinspect", "gather_subset", "module_setup"}


def read_reply(output: str) -> Result | None:
    """None if factsd printed no result."""
    line = next((line for line in output.splitlines() if line.startswith("{")), "")
    try:
        result = _only(_KEYS, json.loads(line))
    except ValueError:
        return None
    if "ansible_facts" in result:
        result["ansible_facts"] = _only(_FACTS, result["ansible_facts"])
    marked: Result = untemplatable(result)
    return marked


def _only(known: set[str], given: Any) -> Result:
    return {key: value for key, value in given.items() if key in known} if isinstance(given, dict) else {}


def untemplatable(value: Any) -> Any:
    """Keeps text from a host from being templated."""
    if TAGS_ITS_DATA:
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)
