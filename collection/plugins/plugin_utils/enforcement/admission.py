"""Decides once whether a host takes part, before anything is done to it or for it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ansible import context
from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display
from ansible.utils.multiprocessing import context as processes
from ansible_collections.factsd.core.plugins.plugin_utils import guard
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import asking, ledger
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.asking import Answer, Refusal
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.ledger import HeldBack, Outcome
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.lookahead import Outlook, look_ahead
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import RunningTask


class Admission:
    """Acts for one running task. `actions` has, by host, the packages and reboots that it is about to do."""

    def __init__(self, running: RunningTask, actions: Mapping[str, Sequence[str]]) -> None:
        self._running, self._play, self._actions = running, running.play_id, actions
        self._outlooks: dict[str, Outlook] = {}
        # The answers that this task has just been given, which need no second call.
        self._fresh: dict[str, Answer] = {}

    def admit(self) -> bool:
        """Returns whether the task may go on, on this host."""
        running = self._running
        if boolean(running.play_variable("factsd_all_or_none"), strict=False):
            self._admit_all_or_none()
        batch = running.hosts_at_this_task()
        self._admit_in_parallel([host for host in batch if host.name != running.host.name])
        self._admit_host(running.host)
        staying = self._staying()
        if staying and len(staying) < len(batch):
            # Queued again, a `run_once` task neither lands on a host that left nor lists one.
            ledger.successors.put(*running.queued.key, value=min(staying, key=_is_unreached))
            return False
        return not ledger.has_left(self._play, running.host.name)

    def admit_delegate(self) -> Refusal | None:
        name = self._running.delegate.name
        if _is_unreached(name) and not ledger.admitted.get(name):
            ledger.answers.forget(self._play, name)
        refusal = self._standing_refusal(name)
        if refusal is None or refusal.only_warns:
            ledger.admitted.put(name, value=True)
        return refusal

    def refusal_once_reached(self) -> Refusal | None:
        """A host that was admitted while it was down is asked again at the first task that runs on it.

        It does not leave then, since the play may have to undo a drain. The tasks on it are skipped instead.
        """
        running = self._running
        host = running.delegate or running.host
        if not running.runs_on(host):
            return None
        if _is_unreached(host.name):
            self.ask_afresh(host.name, ["other"])
        known = ledger.late_answers.get(host.name)
        return Answer(**known).refusal(["other"]) if known else None

    def hand_over_to_the_next_host(self) -> bool:
        """For a `run_once` task that a freeze blocks on this host, and perhaps not on the next."""
        staying, name = self._staying(), self._running.host.name
        later = staying[staying.index(name) + 1 :] if name in staying else []
        if later:
            ledger.successors.put(*self._running.queued.key, value=later[0])
        return bool(later)

    def ask_afresh(
        self, name: str, actions: Sequence[str], paths: Variables | None = None, task: Any = None
    ) -> Answer:
        """`task` is a later one that will reach the host, if the running one does not."""
        if name in self._fresh and not paths:
            return self._fresh[name]
        running = self._running
        host = running.find_host(name)
        route = running.route if name == running.route.host.name else running.route_to(host, task)
        wanted = [*actions, *self._actions.get(name, [])]
        answer = asking.ask(
            running, route, wanted, paths=paths, play_uses_root=lambda: self._outlook(host).uses_root
        )
        if not answer.connection_error:
            _note_reached(answer)
        elif running.runs_on(host) and not answer.only_warns:
            raise AnsibleConnectionFailure(answer.connection_error)
        elif (earlier := ledger.answers.get(self._play, name)) and Answer(**earlier).refusal(actions):
            # A freeze that its facts showed earlier in the play is not lifted by its going down.
            answer = Answer(**earlier)
        else:
            Display().warning(guard.unreached(name))
        self._fresh[name] = answer
        return answer

    def hold_back(self, host: Any, refusal: Refusal, outcome: Outcome) -> None:
        """Under a policy of `warn`, a host that would have left is listed once."""
        own = (entry for entry in ledger.held_back() if entry.host == host.name)
        if refusal.only_warns and any(entry.keeps_host_from(self._play) for entry in own):
            return
        uses_the_role = bool(self._outlook(host).actions_of_the_role)
        entry = HeldBack(
            host=host.name,
            play=self._play,
            task=self._running.queued.task.get_name(),
            outcome=outcome,
            action=refusal.action,
            guard=refusal.guard,
            delegate="" if refusal.host == host.name else refusal.host,
            only_warns=refusal.only_warns,
            expects_frozen_hosts=uses_the_role and outcome is not Outcome.TASK_FAILS,
        )
        ledger.hold_back(entry)
        if outcome is not Outcome.TASK_FAILS:
            does = "would hold back" if refusal.only_warns else "holds back"
            what = f'"{entry.task}" on {host.name}' if outcome is Outcome.TASK_IS_SKIPPED else host.name
            Display().warning(f"factsd {does} {what}, because {refusal.describe()}")

    def _admit_host(self, host: Any) -> None:
        with ledger.entered.lock(self._play, host.name):
            if self._is_decided(host):
                return
            refusal = self._own_refusal(host) or self._refusal_of_a_delegate(host)
            if refusal:
                # The role ends a host for one play, and the next may ask for something else.
                uses_the_role = self._outlook(host).actions_of_the_role
                self.hold_back(
                    host, refusal, Outcome.LEAVES_THE_PLAY if uses_the_role else Outcome.LEAVES_THE_RUN
                )
            else:
                ledger.under_way.put(self._play, host.name, value=True)
            if refusal is None or refusal.only_warns:
                ledger.admitted.put(host.name, value=True)
                ledger.entered.put(self._play, host.name, value=True)

    def _is_decided(self, host: Any) -> bool:
        return bool(ledger.entered.get(self._play, host.name)) or ledger.has_left(self._play, host.name)

    def _own_refusal(self, host: Any) -> Refusal | None:
        if actions := self._outlook(host).actions_of_the_role:
            return self._first_answer(host.name, actions).refusal(actions)
        return self._standing_refusal(host.name)

    def _refusal_of_a_delegate(self, host: Any) -> Refusal | None:
        """A host that an earlier play has changed is carried on, since this play may have to undo that."""
        if ledger.admitted.get(host.name):
            return None
        delegates = self._outlook(host).delegates
        return Refusal.strictest([self._standing_refusal(name, task) for name, task in delegates.items()])

    def _standing_refusal(self, name: str, task: Any = None) -> Refusal | None:
        """Asks only about a host that the run has not admitted, and this play has not asked about."""
        with ledger.answers.lock(self._play, name):
            if ledger.admitted.get(name):
                return None
            known = ledger.answers.get(self._play, name)
            return (Answer(**known) if known else self._first_answer(name, ["other"], task)).refusal(
                ["other"]
            )

    def _first_answer(self, name: str, actions: Sequence[str], task: Any = None) -> Answer:
        answer = self.ask_afresh(name, actions, task=task)
        ledger.answers.put(self._play, name, value=vars(answer))
        if answer.connection_error:
            ledger.unreached.put(name, value=True)
        return answer

    def _outlook(self, host: Any) -> Outlook:
        if host.name not in self._outlooks:
            self._outlooks[host.name] = look_ahead(self._running, host)
        return self._outlooks[host.name]

    def _staying(self) -> list[str]:
        names = [host.name for host in self._running.hosts_at_this_task()]
        return [name for name in names if not ledger.has_left(self._play, name)]

    def _admit_all_or_none(self) -> None:
        running = self._running
        with ledger.judged_together.lock(self._play):
            if ledger.judged_together.get(self._play):
                return
            self._admit_in_parallel(
                [running.find_host(name) for name in running.variables["ansible_play_hosts"]]
            )
            everyone = set(running.variables["ansible_play_hosts_all"])
            leaving = [
                entry
                for entry in ledger.held_back()
                if entry.host in everyone and entry.keeps_host_from(self._play)
            ]
            if leaving:
                cause = min(leaving, key=lambda entry: entry.only_warns)
                ledger.hold_back(replace(cause, outcome=Outcome.STOPS_THE_RUN, expects_frozen_hosts=False))
            ledger.judged_together.put(self._play, value=True)

    def _admit_in_parallel(self, hosts: list[Any]) -> None:
        """In as many processes as the run has forks."""
        undecided = [host for host in hosts if not self._is_decided(host)]
        count = min(len(undecided), int(context.CLIARGS.get("forks") or 1))
        workers = [
            processes.Process(target=self._admit_each, args=(undecided[n::count],)) for n in range(count)
        ]
        for worker in workers:
            worker.start()
        for worker in workers:
            worker.join()
        if any(worker.exitcode for worker in workers):
            # Whatever went wrong there is raised here, where it fails the task.
            self._admit_each(undecided)

    def _admit_each(self, hosts: list[Any]) -> None:
        for host in hosts:
            # The task's own host is asked again, and is then unreachable as in any play.
            with suppress(AnsibleConnectionFailure):
                self._admit_host(host)


def _is_unreached(host: str) -> bool:
    return bool(ledger.unreached.get(host))


def _note_reached(answer: Answer) -> None:
    if _is_unreached(answer.host) and ledger.admitted.get(answer.host):
        ledger.late_answers.put(answer.host, value=vars(answer))
    ledger.unreached.forget(answer.host)
