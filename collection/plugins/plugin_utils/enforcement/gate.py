"""Stands before one task, and lets it run, skips it or fails it."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible_collections.factsd.core.plugins.plugin_utils import guard
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import fact_files, ledger, tasks
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.admission import (
    Admission,
    forget_if_unreached,
)
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.asking import ACTIONS, Answer, Block
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.ledger import HeldBack, Outcome
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import RunningTask
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.tasks import Effect
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable
from ansible_collections.factsd.core.plugins.plugin_utils.transport import lacks_a_shell

Run = Callable[[], Result]

# The veto lets a process through until this time. It ends, since a service that the task starts inherits it.
_VETO_VARIABLE = "FACTSD_ADMITTED_UNTIL"
_VETO_SECONDS = 4 * 3600


class Gate:
    def __init__(self, running: RunningTask) -> None:
        self._running, self._task, self._host = running, running.task, running.host
        self._play = running.play_id

    def run(self, run: Run) -> Result:
        running = self._running
        # An earlier turn of the task's loop may have settled this.
        if ledger.has_left(self._play, self._host.name) or running.queued.successor():
            return self._skipped("factsd holds this host back")
        if tasks.is_the_guard_of_skip_frozen(self._task):
            return self._run_the_guard_of_the_role(run)
        if self._task.check_mode:
            return run()
        effect = tasks.effect_of(self._task)
        must_ask = tasks.must_ask(self._task, effect, running.action._templar)
        if not must_ask or (effect.changes == "files" and running.runs_on_the_controller):
            return self._run_unasked(effect, run)
        return self._run_if_admitted(effect, run)

    def _run_unasked(self, effect: Effect, run: Run) -> Result:
        running, result = self._running, run()
        name = (running.delegate or self._host).name
        if effect.module in ("factsd.core.freeze", "factsd.core.override"):
            _forget_refusals(self._play, name)
        has_reached_it = getattr(running.action, "_requires_connection", True) and not result.get("failed")
        if has_reached_it and ledger.unreached.get(name) and not running.runs_on_the_controller:
            forget_if_unreached(self._play, name)
        return result

    def _run_if_admitted(self, effect: Effect, run: Run) -> Result:
        subject, actions = self._subject_and_actions(effect)
        admission = Admission(self._running, subject, actions)
        if not admission.admit():
            return self._skipped("factsd holds this host back")

        if self._changes_a_delegate(effect) and (block := admission.admit_delegate()):
            self._fail(admission, block, f"it would change {block.host}, which is {block.guard['msg']}")

        if block := self._block_of_actions(admission, subject, actions):
            if block.only_warns:
                admission.hold_back(self._host, block, Outcome.TASK_IS_SKIPPED)
            else:
                return self._skip_unless_done(admission, block, effect, run)

        if block := self._block_of_lost_freezes(admission, effect):
            if not block.only_warns and (result := self._preview(effect, run)) and _is_unchanged(result):
                return result
            self._fail(admission, block, block.guard["msg"])

        self._open_the_veto(effect, is_a_package_task="packages" in actions)
        return run()

    def _subject_and_actions(self, effect: Effect) -> tuple[Any, list[str]]:
        """The host whose packages the task changes, or which it reboots."""
        running = self._running
        is_elsewhere = running.delegate is not None or running.action._connection.transport == "local"
        if effect.remote_actions and is_elsewhere:
            return self._host, sorted({*effect.remote_actions, *effect.actions})
        if running.delegate is not None and running.route.is_to_the_controller():
            # The controller's packages are its own affair, but a reboot from there is surely the host's.
            return self._host, [action for action in effect.actions if action == "reboot"]
        return running.route.host, effect.actions

    def _changes_a_delegate(self, effect: Effect) -> bool:
        running = self._running
        if running.delegate is None or running.route.is_to_the_controller():
            return False
        return not tasks.only_reads_its_delegate(self._task, effect)

    def _block_of_actions(self, admission: Admission, subject: Any, actions: list[str]) -> Block | None:
        """Each reboot asks afresh. A play's package tasks share one answer, so that none stops halfway."""
        if not actions:
            return None
        route = admission.route_to(subject)
        if "reboot" in actions and (block := admission.ask_afresh(route, actions).block(["reboot"])):
            return block
        if "packages" not in actions:
            return None
        with ledger.package_answers.lock(self._play, subject.name):
            known = ledger.package_answers.get(self._play, subject.name)
            answer = Answer(**known) if known else admission.ask_afresh(route, actions)
            ledger.package_answers.put(self._play, subject.name, value=vars(answer))
        return answer.block(["packages"])

    def _block_of_lost_freezes(self, admission: Admission, effect: Effect) -> Block | None:
        """No override counts here, since an override lifts no freeze."""
        running = self._running
        host = (
            self._host
            if tasks.only_reads_its_delegate(self._task, effect)
            else running.delegate or self._host
        )
        known = ledger.hosts.get(host.name)
        if not known or not (paths := fact_files.at_risk(running.action, effect, known["fact_paths"])):
            return None
        answer = admission.ask_afresh(admission.route_to(host), ["other"], paths)
        if not answer.endangered:
            return None
        first = answer.endangered[0]
        message = (
            f"it would replace or remove {first['path']}, which holds a freeze of {host.name} "
            f"({first['ticket'] or first['key']}); lift that freeze first"
        )
        lost = {"verdict": "frozen", "msg": message, "exemptions": answer.endangered}
        return Block(host.name, "fact", lost, answer.only_warns)

    def _skip_unless_done(self, admission: Admission, block: Block, effect: Effect, run: Run) -> Result:
        preview = self._preview(effect, run)
        # Check mode does not refresh the list of packages, and so cannot see the newest.
        may_be_outdated = effect.upgrades and self._task.args.get("update_cache")
        if preview and _is_unchanged(preview) and not may_be_outdated:
            return preview
        admission.hold_back(self._host, block, Outcome.TASK_IS_SKIPPED)
        fields = {name: value for name, value in (preview or {}).items() if name != "diff"}
        if "rebooted" in fields:
            fields["rebooted"] = False
        return {**fields, **self._skipped(f"factsd skips this task, because {block.describe()}")}

    def _preview(self, effect: Effect, run: Run) -> Result | None:
        """What the task gives in check mode, if it can run there and succeeds."""
        if not tasks.honours_check_mode(self._task, effect):
            return None
        self._task.check_mode = self._running.action._play_context.check_mode = True
        self._task.async_val, self._task.until = 0, []
        try:
            result = run()
        except AnsibleConnectionFailure:
            raise
        except AnsibleError:
            return None
        return None if result.get("failed") else result

    def _skipped(self, reason: str) -> Result:
        # Ansible would try a skipped task again until its condition held.
        self._task.until = []
        return {"changed": False, "failed": False, "skipped": True, "msg": untemplatable(reason)}

    def _fail(self, admission: Admission, block: Block, why: str) -> None:
        """Returns only under a policy of `warn`."""
        admission.hold_back(self._host, block, Outcome.TASK_FAILS)
        if not block.only_warns:
            result = {
                "changed": False,
                "verdict": block.guard["verdict"],
                "exemptions": block.guard["exemptions"],
            }
            raise AnsibleActionFail(
                untemplatable(f"factsd refuses this task: {why}"), result=untemplatable(result)
            )

    def _open_the_veto(self, effect: Effect, *, is_a_package_task: bool) -> None:
        running = self._running
        known = ledger.hosts.get((running.delegate or self._host).name) or {}
        if not is_a_package_task and not (
            known.get("is_overridden") and guard.override_for_run(running.action)
        ):
            return
        until = str(int(time.time()) + _VETO_SECONDS)
        if effect.short_name != "raw":
            self._task.environment = [*as_list(self._task.environment), {_VETO_VARIABLE: until}]
        elif (
            not lacks_a_shell(running.action._connection)
            and "ansible_network_os" not in running.route.variables
        ):
            line = self._task.args.get("_raw_params", "")
            self._task.args["_raw_params"] = untemplatable(f"export {_VETO_VARIABLE}={until}; {line}")

    def _run_the_guard_of_the_role(self, run: Run) -> Result:
        """Tells the role to keep a host that the play has changed, and lists the hosts that it ends."""
        self._task.args[guard.ADMISSION] = {}
        result = run()
        guards = result.pop("admission", {}).get("guards") or dict.fromkeys(ACTIONS, result)
        only_warns = result.pop("only_warns", False)
        result["is_under_way"] = ledger.entered.get(self._play, self._host.name) is True
        if result.get("may_change") is not True and not result["is_under_way"]:
            asked = [action for action in ACTIONS if action in str(self._task.args["action"])] or ACTIONS
            action = next((action for action in asked if not guards[action].get("may_change")), "other")
            found = {name: result.get(name) for name in ("verdict", "msg", "exemptions")}
            name, outcome = self._task._role.get_name(), Outcome.ENDED_BY_THE_ROLE
            ledger.hold_back(
                HeldBack(self._host.name, self._play, name, outcome, action, found, "", only_warns, True)
            )
        return result


def _is_unchanged(result: Result) -> bool:
    return not result.get("changed") and not result.get("skipped")


def _forget_refusals(play: str, host: str) -> None:
    """A thaw or an override in mid-play counts from the next task."""
    ledger.answers.forget(play, host)
    known = ledger.package_answers.get(play, host)
    if known and Answer(**known).block(["packages"]):
        ledger.package_answers.forget(play, host)
