"""Finds a task's play."""

from __future__ import annotations

from typing import Any


def play_of(task: Any) -> Any:
    """Before ansible-core 2.15, only a block knows its play."""
    while getattr(task, "_play", None) is None:
        task = task._parent
    return task._play
