"""The builds of factsd that `factsd install` put in the collection."""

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

    @property
    def machines(self) -> str:
        return _MACHINES.get(self.arch, self.arch)


def _find() -> dict[str, Binary]:
    # An interrupted upgrade can leave two for one architecture, and the newer wins.
    paths = sorted(Path(__file__).parents[2].glob("bin/factsd-*-*"), key=lambda path: path.lstat().st_mtime)
    return {binary.arch: binary for binary in (Binary(path, *path.name.split("-")[1:3]) for path in paths)}


BINARIES = _find()


def run_on_controller(*arguments: str) -> str:
    """Returns what factsd prints, and passes its warnings on."""
    own = (str(binary.path) for binary in BINARIES.values() if fnmatch(platform.machine(), binary.machines))
    program = next(own, None) or shutil.which("factsd")
    if program is None:
        raise AnsibleActionFail(
            f"factsd.core has no binary for this controller ({platform.machine()}); "
            "add one with `factsd install --binary FILE`"
        )
    done = subprocess.run([program, *arguments], capture_output=True, encoding="utf-8", check=False)
    if done.returncode != 0:
        raise AnsibleActionFail(done.stderr.strip() or f"factsd ended with status {done.returncode}")
    for line in done.stderr.splitlines():
        Display().warning(line.removeprefix("warning: "))
    return done.stdout
