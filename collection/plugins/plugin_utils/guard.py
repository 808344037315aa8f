"""Asks the guard about the host that a task reaches. Whatever goes wrong, the verdict is `unknown`."""

from __future__ import annotations

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import COLLECTING, Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary, NoShell

# `factsd install` writes this from the guard's own result.
_UNDECIDED = Path(__file__).with_name("undecided.json").read_text(encoding="utf-8")
_CONTROLLER = ("localhost", "127.0.0.1", "::1")


def ask(
    action: ActionBase, variables: Variables, arguments: Mapping[str, Any], *, become: bool = True
) -> Result:
    """With the argument `without_facts: inventory`, a host that cannot hold facts is judged without them."""
    try:
        call = Call(action, variables, arguments, become=become)
        without_facts = call.arguments.pop("without_facts", "unknown")
        if without_facts not in ("unknown", "inventory"):
            raise AnsibleActionFail(f"bad `without_facts`: `{without_facts}` is none of unknown, inventory")
        call.take_variables(COLLECTING)
        call.add_policy(for_rules=False)
        call.add_inventory()
        if without_facts == "inventory":
            return _ask_or_judge_by_inventory(action, call)
        return call.run("freeze_guard")
    except NoBinary as missing:
        result = unknown(str(missing))
        if arguments.get("on_unknown") == "warn":
            return {**result, "warnings": [f"{call.host} is {result['msg']}"]}
        return {**result, "failed": True}
    except AnsibleActionFail as failure:
        return {**unknown(failure.message), "failed": True}


def unknown(cause: str) -> Result:
    result: Result = json.loads(_UNDECIDED.replace("{cause}", json.dumps(cause)[1:-1]))
    return result


def _ask_or_judge_by_inventory(action: ActionBase, call: Call) -> Result:
    is_local = action._connection.transport == "local" and call.host in _CONTROLLER
    # With a `factsd_fact_path`, a play that runs on localhost means it as a host, as ansible-pull does.
    if is_local and (action._task.delegate_to or "fact_path" not in call.arguments):
        return call.judge_without_facts()
    try:
        return call.run("freeze_guard")
    except NoShell:
        return call.judge_without_facts()
    except NoBinary as missing:
        if missing.platform.startswith("Linux") or _has_a_facts_directory(action, call):
            raise
        return call.judge_without_facts()


def _has_a_facts_directory(action: ActionBase, call: Call) -> bool:
    """For a Unix that factsd does not run on, where `setup` would still read a freeze."""
    given = call.arguments.get("fact_path", "/etc/ansible/facts.d")
    paths = [str(path) for path in (given if isinstance(given, list) else [given])]
    if any("$" in path or path.startswith("~") for path in paths):
        return True
    test = " || ".join(f"test -d {shlex.quote(path)}" for path in paths)
    return bool(action._low_level_execute_command(test, sudoable=False)["rc"] != 1)
