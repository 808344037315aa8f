"""The builds of factsd and its agent that `factsd install` put in the collection."""

from __future__ import annotations

import platform
import shutil
import subprocess
from dataclasses import dataclass
from fnmatch import fnmatch
from pathlib import Path

from ansible.errors import AnsibleActionFail
from ansible.utils.display import Display

# What `uname -m` prints, where that is not the architecture's own name.
_MACHINES = {"i686": "i?86", "arm": "armv*"}


@dataclass(frozen=True)
class Binary:
    path: Path
    arch: str
    sha256: str
    size: int

    @property
    def machines(self) -> str:
        return _MACHINES.get(self.arch, self.arch)


def _find(program: str) -> dict[str, Binary]:
    paths = Path(__file__).parents[2].glob(f"bin/{program}-*-*")
    found = {}
    # An interrupted upgrade can leave two for one architecture, and the newer wins.
    for path in sorted(paths, key=lambda path: path.lstat().st_mtime):
        _, arch, sha256 = path.name.split("-")
        found[arch] = Binary(path, arch, sha256, path.stat().st_size)
    return found


_WHOLE = _find("factsd")
# A host gets the agent or, where there is none for its architecture, factsd itself.
FOR_HOSTS = {**_WHOLE, **_find("agent")}


def whole_for(machine: str) -> Binary | None:
    """The whole factsd for what `uname -m` prints."""
    return next((binary for binary in _WHOLE.values() if fnmatch(machine, binary.machines)), None)


def run_on_controller(*arguments: str, given: str = "") -> str:
    """Returns what factsd prints for the input that it is given, and passes its warnings on."""
    own = whole_for(platform.machine())
    program = str(own.path) if own else shutil.which("factsd")
    if program is None:
        raise AnsibleActionFail(
            f"factsd.core has no binary for this controller ({platform.machine()}); "
            "add one with `factsd install --binary FILE`"
        )
    done = subprocess.run(
        [program, *arguments],
        input=given,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        said = done.stderr.strip().removeprefix("factsd: ")
        raise AnsibleActionFail(said or f"factsd ended with status {done.returncode}")
    for line in done.stderr.splitlines():
        Display().warning(line.removeprefix("warning: "))
    return done.stdout
