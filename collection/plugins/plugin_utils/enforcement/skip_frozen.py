"""How the role `skip_frozen` and enforcement work together."""

from __future__ import annotations

from typing import Any

from ansible_collections.factsd.core.plugins.plugin_utils import guard
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import ledger
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.asking import ACTIONS, Answer
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import Run, RunningTask
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result

_ROLE = "factsd.core.skip_frozen"


def is_its_guard(task: Any) -> bool:
    is_a_guard = task.action == "factsd.core.freeze_guard"
    return is_a_guard and task._role is not None and task._role.get_name() == _ROLE


def actions_named(factsd_action: Any) -> list[str]:
    """With none, every freeze counts."""
    names = [name.strip() for item in as_list(factsd_action) for name in str(item).split(",")]
    return [action for action in ACTIONS if action in names] or list(ACTIONS)


def run_its_guard(running: RunningTask, run: Run) -> Result:
    """Tells the role to keep a host that the play has changed, and lists the hosts that it ends."""
    host, play = running.host.name, running.play_id
    running.task.args[guard.ADMISSION] = {}
    result = run()
    answer = Answer.of(host, result)
    result = {name: value for name, value in result.items() if name not in ("admission", "only_warns")}
    result["is_under_way"] = bool(ledger.under_way.get(play, host))

    refusal = answer.refusal(actions_named(running.task.args["action"]))
    if refusal and not result["is_under_way"]:
        entry = ledger.HeldBack(
            host=host,
            play=play,
            task=_ROLE,
            outcome=ledger.Outcome.ENDED_BY_THE_ROLE,
            action=refusal.action,
            guard=refusal.guard,
            only_warns=refusal.only_warns,
            expects_frozen_hosts=True,
        )
        ledger.hold_back(entry)
    return result
