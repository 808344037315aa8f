"""Stands before one task, and lets it run, skips it or fails it."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleActionFail
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import (
    fact_files,
    ledger,
    skip_frozen,
    skipping,
    tasks,
    veto,
)
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.admission import Admission
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.asking import Answer, Refusal
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.ledger import Outcome
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import Run, RunningTask
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.tasks import Effect
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable

_HOST_IS_HELD_BACK = "factsd holds this host back"


def run_behind_the_gate(running: RunningTask, run: Run) -> Result:
    task = running.task
    # An earlier turn of the task's loop may have settled this.
    if ledger.has_left(running.play_id, running.host.name) or running.queued.successor():
        return skipping.skipped(task, _HOST_IS_HELD_BACK)
    if skip_frozen.is_its_guard(task):
        return skip_frozen.run_its_guard(running, run)
    if task.check_mode:
        return run()

    effect = tasks.effect_of(task)
    writes_on_the_controller = effect.changes == "files" and running.runs_on_the_controller
    if tasks.must_ask(task, effect, running.action._templar) and not writes_on_the_controller:
        return _Gate(running, effect, run).run_if_admitted()
    if effect.module in ("factsd.core.freeze", "factsd.core.override"):
        _forget_refusals(running.play_id, (running.delegate or running.host).name)
    return skipping.end_of_a_futile_wait(running, effect) or run()


def _forget_refusals(play: str, host: str) -> None:
    """A thaw or an override in mid-play counts from the next task."""
    ledger.answers.forget(play, host)
    if ledger.late_answers.get(host):
        ledger.unreached.put(host, value=True)
    known = ledger.package_answers.get(play, host)
    if known and Answer(**known).refusal(["packages"]):
        ledger.package_answers.forget(play, host)


class _Gate:
    """For a task that may change something."""

    def __init__(self, running: RunningTask, effect: Effect, run: Run) -> None:
        self._running, self._effect, self._run = running, effect, run
        self._task, self._host, self._play = running.task, running.host, running.play_id
        self._actions = self._actions_by_host()
        self._admission = Admission(running, self._actions)

    def run_if_admitted(self) -> Result:
        admission = self._admission
        if not admission.admit():
            return skipping.skipped(self._task, _HOST_IS_HELD_BACK)
        if self._changed_host().name != self._host.name and (refusal := admission.admit_delegate()):
            self._fail(refusal, f"it would change {refusal.host}, which is {refusal.guard['msg']}")

        if refusal := admission.refusal_once_reached() or self._refusal_of_actions():
            if not refusal.only_warns:
                return self._skip(refusal)
            admission.hold_back(self._host, refusal, Outcome.TASK_IS_SKIPPED)

        if refusal := self._refusal_of_lost_freezes():
            preview = None if refusal.only_warns else skipping.preview(self._running, self._run)
            if preview and skipping.is_unchanged(preview):
                return preview
            self._fail(refusal, refusal.guard["msg"])

        ledger.skipped_reboots.forget(self._play, self._host.name)
        changed = self._changed_host().name
        if "packages" in self._actions.get(changed, []) or ledger.overridden.get(changed):
            veto.let_through(self._running, self._effect)
        return self._run()

    def _changed_host(self) -> Any:
        """The task's delegate, unless that only acts for the play's host."""
        running = self._running
        if running.delegate is None or running.route.is_to_the_controller():
            return self._host
        return self._host if tasks.only_reads_its_delegate(self._task, self._effect) else running.delegate

    def _actions_by_host(self) -> dict[str, list[str]]:
        """Whose packages the task changes, and whom it reboots."""
        running, effect = self._running, self._effect
        actions = effect.actions
        if running.delegate is not None and running.route.is_to_the_controller():
            # The controller's packages are its own affair, but a reboot from there is surely the host's.
            actions = [action for action in actions if action == "reboot"]
        by_host = {self._changed_host().name: actions}
        if running.delegate is not None or running.action._connection.transport == "local":
            by_host[self._host.name] = [*by_host.get(self._host.name, []), *effect.remote_actions]
        return by_host

    def _refusal_of_actions(self) -> Refusal | None:
        """Each reboot asks afresh. A play's package tasks share one answer, so that none stops halfway."""
        refusals = []
        for name, actions in self._actions.items():
            if "reboot" in actions:
                refusals.append(self._admission.ask_afresh(name, ["reboot"]).refusal(["reboot"]))
            if "packages" in actions:
                refusals.append(self._answer_for_packages(name).refusal(["packages"]))
        return Refusal.strictest(refusals)

    def _answer_for_packages(self, host: str) -> Answer:
        with ledger.package_answers.lock(self._play, host):
            if known := ledger.package_answers.get(self._play, host):
                return Answer(**known)
            answer = self._admission.ask_afresh(host, ["packages"])
            if not answer.connection_error:
                ledger.package_answers.put(self._play, host, value=vars(answer))
            return answer

    def _refusal_of_lost_freezes(self) -> Refusal | None:
        """No override counts here, since an override lifts no freeze."""
        name = self._changed_host().name
        paths = fact_files.at_risk(self._running.action, self._effect, ledger.fact_paths.get(name) or [])
        if not paths:
            return None
        answer = self._admission.ask_afresh(name, ["other"], paths)
        if not answer.endangered:
            return None
        first = answer.endangered[0]
        message = (
            f"it would replace or remove {first['path']}, which holds a freeze of {name} "
            f"({first['ticket'] or first['key']}); lift that freeze first"
        )
        lost = {"verdict": "frozen", "msg": message, "exemptions": answer.endangered}
        return Refusal(name, "fact", lost, answer.only_warns)

    def _skip(self, refusal: Refusal) -> Result:
        running, effect = self._running, self._effect
        reason = f"factsd skips this task, because {refusal.describe()}"
        if running.runs_on(self._host) and self._admission.hand_over_to_the_next_host():
            return skipping.skipped(self._task, reason)

        is_left_running = bool(self._task.async_val and not self._task.poll)
        preview = skipping.preview(running, self._run)
        # Check mode does not refresh the list of packages, and so cannot see the newest.
        may_be_outdated = effect.upgrades and self._task.args.get("update_cache")
        job = skipping.FINISHED_JOB if is_left_running else {}
        if preview and skipping.is_unchanged(preview) and not may_be_outdated:
            return {**preview, **job}

        self._admission.hold_back(self._host, refusal, Outcome.TASK_IS_SKIPPED)
        if any("reboot" in actions for actions in self._actions.values()):
            ledger.skipped_reboots.put(self._play, self._host.name, value=True)
        return {**skipping.fields_of(preview, effect), **job, **skipping.skipped(self._task, reason)}

    def _fail(self, refusal: Refusal, why: str) -> None:
        """Returns only under a policy of `warn`."""
        self._admission.hold_back(self._host, refusal, Outcome.TASK_FAILS)
        if not refusal.only_warns:
            found = {name: refusal.guard[name] for name in ("verdict", "exemptions")}
            message = untemplatable(f"factsd refuses this task: {why}")
            raise AnsibleActionFail(message, result=untemplatable({"changed": False, **found}))
