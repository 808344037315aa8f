"""Puts a gate in front of every action's ways to its host.

The methods are wrapped on each instance, so no subclass can replace them. Mitogen's classes do just that.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.utils.multiprocessing import context as worker_context
from ansible_collections.factsd.core.plugins.plugin_utils.gate import Gate

_OF_ACTIONS = ("_execute_module", "_low_level_execute_command", "_transfer_file", "_transfer_data")
# For a third party's action that uses its connection directly.
_OF_CONNECTIONS = ("exec_command", "put_file")

# That of the task which this worker is running. The actions that its action starts share it.
_gate: Gate | None = None


def install() -> str | None:
    """Returns why it could not, if it could not."""
    for name in ("run", "_is_become_unprivileged", *_OF_ACTIONS):
        if not callable(getattr(ActionBase, name, None)):
            return f"its actions have no `{name}`"
    if worker_context.get_start_method() != "fork":
        return "its workers are not forked"
    construct = ActionBase.__init__
    if hasattr(construct, "factsd_enforces"):
        return None

    @functools.wraps(construct)
    def construct_and_wrap(action: Any, *arguments: Any, **options: Any) -> None:
        construct(action, *arguments, **options)
        action.run = _with_a_gate(action, action.run)
        for name in _OF_ACTIONS:
            setattr(action, name, _behind_the_gate(getattr(action, name)))

    construct_and_wrap.factsd_enforces = True  # type: ignore[attr-defined]
    ActionBase.__init__ = construct_and_wrap  # type: ignore[method-assign, assignment]
    return None


def _with_a_gate(action: ActionBase, run: Callable[..., Any]) -> Callable[..., Any]:
    def run_task(tmp: Any = None, task_vars: Any = None) -> Any:
        global _gate
        if _gate is not None:
            return run(task_vars=task_vars)
        gate = _gate = Gate(action, task_vars or {})
        try:
            if gate.must_ask_first():
                gate.enter()
            with _gated(action._connection, () if gate.is_open else _OF_CONNECTIONS):
                return run(task_vars=task_vars)
        finally:
            _gate = None
            # An action may catch the refusal, and report something else or even success.
            if gate.refusal:
                raise gate.refusal from None

    return run_task


def _behind_the_gate(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def enter_and_call(*arguments: Any, **options: Any) -> Any:
        if _gate is not None:
            _gate.enter()
        return method(*arguments, **options)

    return enter_and_call


@contextmanager
def _gated(connection: Any, names: tuple[str, ...]) -> Iterator[None]:
    """A connection outlives its task's action in a loop, so it is wrapped only for the while."""
    for name in names:
        setattr(connection, name, _behind_the_gate(getattr(connection, name)))
    try:
        yield
    finally:
        for name in names:
            delattr(connection, name)
