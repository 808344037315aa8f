"""Times commands, and reports figures against their targets."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence

Command = Sequence[object]
missed: list[str] = []


def seconds(command: Command, env: Mapping[str, str] | None = None, accept: Sequence[int] = (0,)) -> float:
    words = [str(word) for word in command]
    quiet = [(os.POSIX_SPAWN_OPEN, stream, os.devnull, os.O_RDWR, 0) for stream in range(3)]
    environment = dict(env or os.environ)
    started = time.perf_counter()
    _, status = os.waitpid(os.posix_spawnp(words[0], words, environment, file_actions=quiet), 0)
    took = time.perf_counter() - started
    if os.waitstatus_to_exitcode(status) not in accept:
        raise RuntimeError(f"{' '.join(words)} ended with status {os.waitstatus_to_exitcode(status)}")
    return took


def medians(rounds: int, *runs: Callable[[], float]) -> list[float]:
    """The runs take turns, so that a busy spell slows them alike."""
    times = [[run() for run in runs] for _ in range(rounds)]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def mebibytes(command: Command) -> float:
    """Through GNU time, since a child of this process would count this process's memory too."""
    words = ["/usr/bin/time", "-f", "%M", *map(str, command)]
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, check=False)
    return int(done.stderr.split()[-1]) / 1024


def report(
    name: str, figure: float, detail: str = "", least: float | None = None, most: float | None = None
) -> None:
    target = f"at least {least}" if least else f"at most {most}" if most else "no target"
    if (least and figure < least) or (most and figure > most):
        missed.append(name)
        target += ", MISSED"
    print(f"{name}: {figure:.2f} ({target}) {detail}", flush=True)
