"""Decides once whether a host takes part, before anything is done to it or for it."""

from __future__ import annotations

from collections.abc import Sequence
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
from ansible_collections.factsd.core.plugins.plugin_utils.connections import Route
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import asking, ledger
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.asking import Answer, Block
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.ledger import HeldBack, Outcome
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.lookahead import Outlook, look_ahead
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import RunningTask


class Admission:
    """Acts for one running task, which is about to take the `actions` on its `subject`."""

    def __init__(self, running: RunningTask, subject: Any, actions: Sequence[str]) -> None:
        self._running, self._play = running, running.play_id
        self._subject, self._actions = subject, actions
        self._outlooks: dict[str, Outlook] = {}
        # The answers that this task has just been given, which need no second call.
        self._fresh: dict[str, Answer] = {}

    def admit(self) -> bool:
        """Returns whether the task may go on, on this host."""
        running = self._running
        if boolean(
            running.action._templar.template(running.variables.get("factsd_all_or_none")), strict=False
        ):
            self._admit_all_or_none()
        batch = running.hosts_at_this_task()
        self._admit_in_parallel([host for host in batch if host.name != running.host.name])
        if running.runs_on(running.host):
            forget_if_unreached(self._play, running.host.name)
        self._admit_host(running.host)
        return not self._hand_over(batch) and not ledger.has_left(self._play, running.host.name)

    def admit_delegate(self) -> Block | None:
        route = self._running.route
        if self._running.runs_on(route.host):
            forget_if_unreached(self._play, route.host.name)
        block = self._standing_block(route)
        if block is None or block.only_warns:
            ledger.admitted.put(route.host.name, value=True)
        return block

    def ask_afresh(self, route: Route, actions: Sequence[str], paths: Variables | None = None) -> Answer:
        running, host = self._running, route.host
        if host.name in self._fresh and not paths:
            return self._fresh[host.name]
        wanted = [*actions, *(self._actions if host.name == self._subject.name else [])]
        answer = asking.ask(
            running, route, wanted, paths=paths, play_uses_root=lambda: self._outlook(host).uses_root
        )
        if answer.connection_error and running.runs_on(host):
            raise AnsibleConnectionFailure(answer.connection_error)
        if answer.connection_error:
            # A freeze that its facts showed earlier in the play is not lifted by its going down.
            earlier = ledger.answers.get(self._play, host.name)
            if earlier and Answer(**earlier).block(actions):
                return Answer(**earlier)
            Display().warning(guard.unreached(host.name))
        self._fresh[host.name] = answer
        return answer

    def route_to(self, host: Any) -> Route:
        """The running task's own settings count only for the machine that it is meant for."""
        running = self._running
        return running.route if host.name == running.route.host.name else running.route_to(host)

    def hold_back(self, host: Any, block: Block, outcome: Outcome) -> None:
        """Under a policy of `warn`, a host that would have left is listed once."""
        own = (entry for entry in ledger.held_back() if entry.host == host.name)
        if block.only_warns and any(entry.keeps_host_from(self._play) for entry in own):
            return
        entry = HeldBack(
            host=host.name,
            play=self._play,
            task=self._running.queued.task.get_name(),
            outcome=outcome,
            action=block.action,
            guard=block.guard,
            delegate="" if block.host == host.name else block.host,
            only_warns=block.only_warns,
            expects_frozen_hosts=bool(self._outlook(host).actions_of_the_role)
            and outcome is not Outcome.TASK_FAILS,
        )
        ledger.hold_back(entry)
        if outcome is not Outcome.TASK_FAILS:
            does = "would hold back" if block.only_warns else "holds back"
            what = f'"{entry.task}" on {host.name}' if outcome is Outcome.TASK_IS_SKIPPED else host.name
            Display().warning(f"factsd {does} {what}, because {block.describe()}")

    def _admit_host(self, host: Any) -> None:
        with ledger.entered.lock(self._play, host.name):
            if self._is_decided(host):
                return
            block = self._own_block(host) or self._block_of_a_delegate(host)
            if block:
                # A later play may have to undo what an earlier one did, or may not use the role.
                stays = ledger.admitted.get(host.name) or self._outlook(host).actions_of_the_role
                self.hold_back(host, block, Outcome.LEAVES_THE_PLAY if stays else Outcome.LEAVES_THE_RUN)
            if block is None or block.only_warns:
                ledger.admitted.put(host.name, value=True)
                ledger.entered.put(self._play, host.name, value=block is None)

    def _is_decided(self, host: Any) -> bool:
        return ledger.entered.get(self._play, host.name) is not None or ledger.has_left(self._play, host.name)

    def _own_block(self, host: Any) -> Block | None:
        actions = self._outlook(host).actions_of_the_role
        if not actions:
            return self._standing_block(self.route_to(host))
        return self._first_answer(self.route_to(host), [*actions, "other"]).block([*actions, "other"])

    def _block_of_a_delegate(self, host: Any) -> Block | None:
        delegates = self._outlook(host).delegates
        blocks = [block for route in delegates.values() if (block := self._standing_block(route))]
        return min(blocks, key=lambda block: block.only_warns, default=None)

    def _standing_block(self, route: Route) -> Block | None:
        """Asks only about a host that the run has not admitted, and this play has not asked about."""
        name = route.host.name
        with ledger.answers.lock(self._play, name):
            if ledger.admitted.get(name):
                return None
            known = ledger.answers.get(self._play, name)
            return (Answer(**known) if known else self._first_answer(route, ["other"])).block(["other"])

    def _first_answer(self, route: Route, actions: Sequence[str]) -> Answer:
        answer = self.ask_afresh(route, actions)
        ledger.answers.put(self._play, answer.host, value=vars(answer))
        if answer.connection_error:
            ledger.unreached.put(answer.host, value=answer.connection_error)
        return answer

    def _outlook(self, host: Any) -> Outlook:
        if host.name not in self._outlooks:
            self._outlooks[host.name] = look_ahead(self._running, host)
        return self._outlooks[host.name]

    def _admit_all_or_none(self) -> None:
        running = self._running
        with ledger.judged_together.lock(self._play):
            if ledger.judged_together.get(self._play):
                return
            self._admit_in_parallel(
                [running.find_host(name) for name in running.variables["ansible_play_hosts"]]
            )
            everyone = set(running.variables["ansible_play_hosts_all"])
            for entry in ledger.held_back():
                if entry.host in everyone and entry.keeps_host_from(self._play) and not entry.only_warns:
                    ledger.hold_back(
                        replace(entry, outcome=Outcome.STOPS_THE_RUN, expects_frozen_hosts=False)
                    )
                    break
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

    def _hand_over(self, batch: list[Any]) -> bool:
        """A `run_once` task is queued again, so that it neither lands on a host that left nor lists one."""
        staying = [host.name for host in batch if not ledger.has_left(self._play, host.name)]
        if not staying or len(staying) == len(batch):
            return False
        successor = min(staying, key=lambda name: bool(ledger.unreached.get(name)))
        ledger.successors.put(*self._running.queued.key, value=successor)
        return True


def forget_if_unreached(play: str, host: str) -> None:
    """A host that was judged without its facts is asked again once it can be reached."""
    if ledger.unreached.get(host):
        for records in (ledger.answers, ledger.entered, ledger.package_answers):
            records.forget(play, host)
        ledger.admitted.forget(host)
        ledger.unreached.forget(host)
