"""Attaches enforcement to Ansible, by wrapping the methods through which every task passes.

None of them is public, so `install` makes sure that each is there.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable
from typing import Any

from ansible.executor.play_iterator import FailedStates, IteratingStates, PlayIterator
from ansible.executor.task_executor import TaskExecutor
from ansible.executor.task_queue_manager import TaskQueueManager
from ansible.plugins.action import ActionBase
from ansible.plugins.strategy import StrategyBase
from ansible.utils.multiprocessing import context as worker_context
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import ledger, summary
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.gate import run_behind_the_gate
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import Queued, RunningTask

Method = Callable[..., Any]

# Enforcement calls these, and does not wrap them.
_CALLED = {
    ActionBase: ("_low_level_execute_command", "_transfer_file", "_transfer_data", "_is_become_unprivileged"),
    PlayIterator: ("get_active_state", "set_run_state_for_host", "set_fail_state_for_host"),
    StrategyBase: ("add_tqm_variables",),
    TaskExecutor: ("_get_connection", "_set_connection_options"),
}

# The controller sets these. A worker is forked for one task, and so sees them as they were for that task.
_queued: list[Queued] = []
_next_task_of_host: dict[str, str | None] = {}


def install() -> str | None:
    """Returns why it could not, if it could not."""
    wrappers: dict[tuple[type, str], Method] = {
        (StrategyBase, "_queue_task"): _queue_task,
        (TaskExecutor, "_get_action_handler_with_module_context"): _get_action,
        (PlayIterator, "get_next_task_for_host"): _get_next_task,
        (StrategyBase, "_wait_on_pending_results"): _wait_for_results,
        (TaskQueueManager, "send_callback"): _send_callback,
    }
    called = [(owner, name) for owner, names in _CALLED.items() for name in names]
    for owner, name in [*wrappers, *called]:
        if not callable(getattr(owner, name, None)):
            return f"its {owner.__name__} has no `{name}`"
    if worker_context.get_start_method() != "fork":
        return "its workers are not forked"
    if not hasattr(StrategyBase._queue_task, "factsd_enforces"):
        for (owner, name), wrapper in wrappers.items():
            setattr(owner, name, _wrapped(getattr(owner, name), wrapper))
    return None


def _wrapped(method: Method, wrapper: Method) -> Method:
    @functools.wraps(method)
    def call(instance: Any, *arguments: Any, **options: Any) -> Any:
        return wrapper(instance, functools.partial(method, instance), *arguments, **options)

    call.factsd_enforces = True  # type: ignore[attr-defined]
    return call


def _queue_task(strategy: Any, queue: Method, host: Any, task: Any, task_vars: Any, play_context: Any) -> Any:
    # The task that gathers a play's facts is made without one.
    task._variable_manager = task._variable_manager or strategy._variable_manager
    runs_in_lockstep = hasattr(strategy, "_get_next_task_lockstep")
    _queued[:] = [Queued(host, task, play_context, _next_task_of_host if runs_in_lockstep else None)]
    return queue(host, task, task_vars, play_context)


def _get_action(_executor: Any, get: Method, *arguments: Any, **options: Any) -> Any:
    """Only a task's own action comes from here, so the actions that it starts in turn are not gated again."""
    action, module = get(*arguments, **options)
    run = action.run

    def run_task(tmp: Any = None, task_vars: Any = None) -> Any:
        running = RunningTask(action, task_vars or {}, _queued[0])
        return run_behind_the_gate(running, lambda: run(task_vars=task_vars))

    action.run = run_task
    return action, module


def _get_next_task(iterator: Any, get: Method, host: Any, *arguments: Any, **options: Any) -> Any:
    _end_hosts_that_left(iterator)
    state, task = get(host, *arguments, **options)
    _next_task_of_host[host.name] = task and task._uuid
    return state, task


def _end_hosts_that_left(iterator: Any) -> None:
    """Each batch has a new iterator, which must also learn of the hosts that left before it."""
    held = ledger.held_back()
    for entry in held[getattr(iterator, "factsd_entries_seen", 0) :]:
        if entry.stops_the_run:
            for name in list(iterator._host_states):
                _end_host(iterator, name)
        elif entry.ends_host_in(iterator._play._uuid):
            _end_host(iterator, entry.host)
    # An iterator that is still looking for `--start-at-task` does not know all its hosts yet.
    if hasattr(iterator, "end_play"):
        iterator.factsd_entries_seen = len(held)


def _end_host(iterator: Any, name: str) -> None:
    if state := iterator._host_states.get(name):
        # The failure that led to a `rescue` is not the host's last word.
        if iterator.get_active_state(state).run_state == IteratingStates.RESCUE:
            iterator.set_fail_state_for_host(name, FailedStates.NONE)
        iterator.set_run_state_for_host(name, IteratingStates.COMPLETE)
    iterator._play._removed_hosts.append(name)


def _wait_for_results(strategy: Any, wait: Method, iterator: Any) -> Any:
    """A `run_once` task that a worker has handed over is queued again, on the host that it chose."""
    results = wait(iterator)
    successor = _queued and _queued[0].successor()
    if not successor:
        return results
    first = _queued[0]
    ledger.successors.forget(*first.key)
    if successor == first.host.name:
        strategy._tqm._stats.decrement("skipped", successor)
    _end_hosts_that_left(iterator)
    host = strategy._inventory.get_host(successor)
    hosts = {"_hosts": strategy._hosts_cache, "_hosts_all": strategy._hosts_cache_all}
    variables = strategy._variable_manager.get_vars(play=iterator._play, host=host, task=first.task, **hosts)
    strategy.add_tqm_variables(variables, play=iterator._play)
    strategy._queue_task(host, first.task, variables, first.play_context)
    return [*results, *_wait_for_results(strategy, wait, iterator)]


def _send_callback(manager: Any, send: Method, event: str, *arguments: Any, **options: Any) -> None:
    is_a_skip = event in ("v2_runner_on_skipped", "v2_runner_item_on_skipped")
    if is_a_skip and _queued and _queued[0].successor() == _queued[0].host.name:
        # The task is about to run on this very host.
        return
    if event != "v2_playbook_on_stats":
        send(event, *arguments, **options)
        return
    lines = summary.add_to(manager._stats)
    send(event, *arguments, **options)
    summary.show(lines)
    if any(entry.fails_the_run for entry in ledger.held_back()):
        _exit_with_failure()


def _exit_with_failure() -> None:
    """A play that returned a failure would stop the later playbooks, so only the exit status changes."""
    leave = sys.exit
    sys.exit = lambda status=None: leave(status or 2)
