"""Asks the guard about the host that a task reaches. Whatever goes wrong, the verdict is `unknown`."""

from __future__ import annotations

import hashlib
import json
import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import COLLECTING, Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary, NoShell

# Arguments that only factsd's own plugins give.
ADMISSION = "_ansible_factsd_admission"
MAY_BE_UNREACHABLE = "_ansible_factsd_may_be_unreachable"
CONNECTION_ERROR = "_ansible_factsd_connection_error"
WITHOUT_CALENDAR = "_ansible_factsd_without_calendar"
_OVERRIDE = "_ansible_factsd_override"

# `factsd install` writes this from the guard's own result.
_UNDECIDED = Path(__file__).with_name("undecided.json").read_text(encoding="utf-8")


def ask(action: ActionBase, variables: Variables, arguments: Mapping[str, Any]) -> Result:
    """With the argument `without_facts: inventory`, a host that cannot hold facts is judged without them."""
    try:
        call = Call(action, variables, arguments)
        result = _ask_host(action, call)
    except AnsibleConnectionFailure:
        raise
    except AnsibleError as failure:
        try:
            call = Call(action, variables, {**arguments, "fact_path": "/"})
            result = _explain_failure(action, call, failure.message)
        except AnsibleError:
            return {**unknown(failure.message), "failed": True}

    if ADMISSION in arguments:
        result["only_warns"] = str(call.arguments.get("policy", {}).get("enforcement")).lower() == "warn"
    was_not_read = result.get("connection_error") or (result.get("did_not_run") and "it could not be asked")
    if result.get("override") and (why := result.get("journal_error") or was_not_read):
        result["warnings"] = [
            *result.get("warnings", []),
            f"the override is not in the journal of {call.host}: {why}",
        ]
    return result


def unknown(cause: str) -> Result:
    result: Result = json.loads(_UNDECIDED.replace("{cause}", json.dumps(cause)[1:-1]))
    return result


def unreached(host: str) -> str:
    return f"factsd cannot reach {host}, so only the inventory and the calendar judge it"


def override_for_run(action: ActionBase) -> dict[str, str] | None:
    """Only `-e` can give it, since in an inventory it would outlast the emergency."""
    given = action._task.get_variable_manager().extra_vars
    terms = {name: given.get(f"factsd_override_{name}") or "" for name in ("ticket", "reason")}
    if not any(terms.values()):
        return None
    if not all(terms.values()):
        raise AnsibleActionFail("an override needs both factsd_override_ticket and factsd_override_reason")
    # Each run has a temporary directory of its own.
    run = hashlib.sha256(str(constants.DEFAULT_LOCAL_TMP).encode()).hexdigest()[:16]  # type: ignore[attr-defined]
    return {"run": run, **{name: str(action._templar.template(text)) for name, text in terms.items()}}


def _ask_host(action: ActionBase, call: Call) -> Result:
    without_facts = call.arguments.pop("without_facts", "unknown")
    if without_facts not in ("unknown", "inventory"):
        raise AnsibleActionFail(f"bad `without_facts`: `{without_facts}` is none of unknown, inventory")
    may_lack_facts = without_facts == "inventory"
    call.take_variables(COLLECTING)
    call.add_policy(for_rules=False)
    call.add_inventory()
    call.arguments[_OVERRIDE] = override_for_run(action)
    if WITHOUT_CALENDAR in call.arguments:
        call.arguments["policy"].pop("calendar", None)

    try:
        if CONNECTION_ERROR in call.arguments:
            raise AnsibleConnectionFailure(call.arguments[CONNECTION_ERROR])
        if may_lack_facts and action._task.delegate_to in constants.LOCALHOST and call.is_local:
            return call.judge_without_facts()
        return call.run("freeze_guard")
    except NoBinary as missing:
        has_none = may_lack_facts and _cannot_hold_facts(action, call, missing)
        return call.judge_without_facts(cause=None if has_none else str(missing))
    except AnsibleConnectionFailure as failure:
        if MAY_BE_UNREACHABLE not in call.arguments:
            raise
        cause = failure.message.strip()
        return {
            **call.judge_without_facts(cause=None if may_lack_facts else cause),
            "connection_error": cause,
        }


def _explain_failure(action: ActionBase, call: Call, cause: str) -> Result:
    """The host is unknown, but the policy and an override still count, as far as they can be read."""
    call.arguments.pop("without_facts", None)
    with suppress(AnsibleError):
        call.add_policy(for_rules=False)
    with suppress(AnsibleError):
        call.arguments[_OVERRIDE] = override_for_run(action)
    result = call.judge_without_facts(cause=cause)
    return {**result, "failed": not result["may_change"], "did_not_run": True}


def _cannot_hold_facts(action: ActionBase, call: Call, missing: NoBinary) -> bool:
    if isinstance(missing, NoShell):
        return True
    return not missing.platform.startswith("Linux") and not _has_a_facts_directory(action, call)


def _has_a_facts_directory(action: ActionBase, call: Call) -> bool:
    """For a Unix that factsd does not run on, where `setup` would still read a freeze."""
    given = call.arguments.get("fact_path", "/etc/ansible/facts.d")
    paths = [str(path) for path in (given if isinstance(given, list) else [given])]
    if any("$" in path or path.startswith("~") for path in paths):
        return True
    test = " || ".join(f"test -d {shlex.quote(path)}" for path in paths)
    return bool(action._low_level_execute_command(test, sudoable=False)["rc"] != 1)
