"""What enforcement has decided in this run.

Ansible forks a worker for each task, so this is kept in files, in the run's own temporary directory.
"""

from __future__ import annotations

import fcntl
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any

from ansible import constants
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result

_DIRECTORY = Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]
_HELD_BACK = _DIRECTORY / "factsd-held-back"


class Records:
    """One JSON value for each key."""

    def __init__(self, name: str) -> None:
        self._name = name

    def get(self, *key: str) -> Any:
        try:
            return json.loads(self._path(key).read_bytes())
        except FileNotFoundError:
            return None

    def put(self, *key: str, value: Any) -> None:
        unfinished = self._path(key).with_suffix(f".{os.getpid()}")
        unfinished.write_bytes(json.dumps(value).encode())
        unfinished.rename(self._path(key))

    def forget(self, *key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    @contextmanager
    def lock(self, *key: str) -> Iterator[None]:
        with self._path(key).with_suffix(".lock").open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def _path(self, key: tuple[str, ...]) -> Path:
        return _DIRECTORY / f"factsd-{self._name}-{hashlib.sha256(json.dumps(key).encode()).hexdigest()}"


# By host: whether it is admitted for the run.
admitted = Records("admitted")
# By host: whether it was down, so that only the inventory and the calendar have judged it.
unreached = Records("unreached")
# By host: its answer once it was reached, if it was admitted while it was down.
late_answers = Records("late")
# By host: its facts directories, and the files that hold its freezes.
fact_paths = Records("paths")
# By host: whether the run's override has let it through.
overridden = Records("overridden")
# By play and host: the guard's first answer there.
answers = Records("answers")
# By play and host: whether it takes part, if only because the policy is `warn`.
entered = Records("entered")
# By play and host: whether it takes part because nothing stood in its way.
under_way = Records("under-way")
# By play and host: whether a reboot was the last change that was due, and was skipped.
skipped_reboots = Records("skipped-reboots")
# By play and host: the answer that its package tasks share.
package_answers = Records("packages")
# By play: whether `factsd_all_or_none` has judged its hosts.
judged_together = Records("together")
# By play, task and batch: the delegates that a `run_once` task will change.
run_once_delegates = Records("delegates")
# By task and host: where a `run_once` task must be queued again.
successors = Records("successors")


class Outcome(str, Enum):
    LEAVES_THE_RUN = "leaves the run"
    LEAVES_THE_PLAY = "leaves the play"
    ENDED_BY_THE_ROLE = "ended by skip_frozen"
    TASK_IS_SKIPPED = "task is skipped"
    TASK_FAILS = "task fails"
    STOPS_THE_RUN = "stops the run"


@dataclass
class HeldBack:
    """A host, or one task on it, that a freeze stood in the way of."""

    host: str
    play: str
    task: str
    outcome: Outcome
    action: str
    guard: Result
    # The delegate that `guard` is about, if it is not about the host.
    delegate: str = ""
    only_warns: bool = False
    # Whether the play uses `skip_frozen`.
    expects_frozen_hosts: bool = False

    @property
    def fails_the_run(self) -> bool:
        is_expected = self.expects_frozen_hosts and self.guard["verdict"] != "unknown"
        return not self.only_warns and not is_expected

    @property
    def stops_the_run(self) -> bool:
        return self.outcome is Outcome.STOPS_THE_RUN and not self.only_warns

    def keeps_host_from(self, play: str) -> bool:
        """Whether it does, or would without a policy of `warn`."""
        if self.outcome in (Outcome.LEAVES_THE_PLAY, Outcome.ENDED_BY_THE_ROLE):
            return self.play == play
        return self.outcome is Outcome.LEAVES_THE_RUN

    def ends_host_in(self, play: str) -> bool:
        """The role ends its hosts itself, once it has said why."""
        is_for_enforcement = not self.only_warns and self.outcome is not Outcome.ENDED_BY_THE_ROLE
        return is_for_enforcement and self.keeps_host_from(play)


class _Log:
    """It only grows, so a process reads just what was added since it last looked or was forked."""

    def __init__(self) -> None:
        self.entries: list[HeldBack] = []
        self._length = 0

    def catch_up(self) -> None:
        if not _HELD_BACK.exists() or _HELD_BACK.stat().st_size == self._length:
            return
        with _HELD_BACK.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH)
            file.seek(self._length)
            for line in file:
                self._length += len(line)
                fields = json.loads(line)
                self.entries.append(HeldBack(**{**fields, "outcome": Outcome(fields["outcome"])}))


_log = _Log()


def held_back() -> list[HeldBack]:
    _log.catch_up()
    return _log.entries


def hold_back(entry: HeldBack) -> None:
    if entry in held_back():
        return
    with _HELD_BACK.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.write(json.dumps(vars(entry)).encode() + b"\n")


def has_left(play: str, host: str) -> bool:
    return any(
        entry.stops_the_run or (entry.host == host and entry.ends_host_in(play)) for entry in held_back()
    )
