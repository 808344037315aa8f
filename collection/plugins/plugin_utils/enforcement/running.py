"""The task that a worker is running, and the routes from it to the hosts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from inspect import signature
from typing import Any

from ansible import constants
from ansible.inventory.host import Host
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables
from ansible_collections.factsd.core.plugins.plugin_utils.connections import Route
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import ledger
from ansible_collections.factsd.core.plugins.plugin_utils.plays import play_of
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result

# Runs the task's action.
Run = Callable[[], Result]


@dataclass
class Queued:
    """What the strategy handed to a worker."""

    host: Any
    task: Any
    play_context: Any
    # By host. It is None under a strategy such as `free`, where hosts do not wait for one another.
    next_tasks: Mapping[str, str | None] | None

    @property
    def key(self) -> tuple[str, str]:
        return self.task._uuid, self.host.name

    def successor(self) -> str | None:
        """The host on which this `run_once` task must be queued again, if it must."""
        name: str | None = ledger.successors.get(*self.key)
        return name


class RunningTask:
    """One try of a task, at one turn of its loop."""

    def __init__(self, action: ActionBase, variables: Variables, queued: Queued) -> None:
        self.action, self.variables, self.queued = action, variables, queued
        self.task, self.host = action._task, queued.host
        self.play = play_of(queued.task)
        self.play_id: str = self.play._uuid
        self._variable_manager = queued.task.get_variable_manager()

    @cached_property
    def route(self) -> Route:
        """To the machine that the task is meant for: its delegate, or else its host."""
        if self.delegate is None:
            return Route(self.action, self.host, self.task, self.variables)
        return self.route_to(self.delegate, self.task)

    @cached_property
    def delegate(self) -> Any:
        """None also where a host delegates to itself."""
        delegate = self.task.delegate_to and self.find_host(self.task.delegate_to)
        return delegate if delegate and delegate.name != self.host.name else None

    @cached_property
    def runs_on_the_controller(self) -> bool:
        """Whether it runs there on some other host's behalf."""
        is_delegated_there = self.delegate is not None and self.route.is_to_the_controller()
        return is_delegated_there or self.route.stays_on_the_controller()

    def runs_on(self, host: Any) -> bool:
        is_meant_for_it = host.name == self.route.host.name and not self.runs_on_the_controller
        return is_meant_for_it and bool(getattr(self.action, "_requires_connection", True))

    def is_the_controller(self, host: Any) -> bool:
        return host.name in constants.LOCALHOST and self.route_to(host).is_to_the_controller()

    def play_variable(self, name: str) -> Any:
        """It is the same for all the play's hosts, since no inventory can set it."""
        if name not in self.variables:
            return None
        return self.action._templar.template(self._variable_manager.get_vars(play=self.play).get(name))

    def route_to(self, host: Any, task: Any = None) -> Route:
        """As that task would go, or else as the play does."""
        return Route(self.action, host, task or self.play, self.variables_of(host, task))

    def variables_of(self, host: Any, task: Any = None) -> Variables:
        batch, everyone = self.variables["ansible_play_batch"], self.variables["ansible_play_hosts_all"]
        get_vars = self._variable_manager.get_vars
        # Old versions would render the task's `delegate_to`, and run its lookups.
        no_delegate = (
            {"include_delegate_to": False} if "include_delegate_to" in signature(get_vars).parameters else {}
        )
        found: Variables = get_vars(
            play=self.play, host=host, task=task, _hosts=list(batch), _hosts_all=list(everyone), **no_delegate
        )
        return found

    def find_host(self, name: str) -> Any:
        """Ansible also finds a delegate by its address, and accepts one that is in no inventory."""
        inventory = self._variable_manager._inventory
        by_address = (host for host in inventory.hosts.values() if host.address == name)
        return inventory.get_host(name) or next(by_address, None) or Host(name=name)

    def hosts_at_this_task(self) -> list[Any]:
        """Those for which a `run_once` task runs. There are none for any other task."""
        next_tasks, wanted = self.queued.next_tasks, self.queued.task._uuid
        if next_tasks is None or not (self.task.run_once or getattr(self.action, "BYPASS_HOST_LOOP", False)):
            return []
        batch = self.variables["ansible_play_batch"]
        return [self.find_host(name) for name in batch if next_tasks.get(name, wanted) == wanted]
