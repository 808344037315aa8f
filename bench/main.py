"""Runs the benchmarks that are named, or all of them. See docs/benchmarks.md."""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import cache
import fleet
import host
import measure
import patch_state
import plays
import repository

import history

BENCHMARKS: dict[str, Callable[[Path], None]] = {
    "collect": host.collect,
    "facter": host.facter,
    "ssh": plays.ssh,
    "survey": plays.survey,
    "packages": patch_state.survey,
    "enforce": plays.enforce,
    "cache": cache.audit,
    "fleet": fleet.audit,
    "history": history.growth,
    "year": history.year,
    "scale": fleet.scale,
    "lint": repository.growth,
}

if __name__ == "__main__":
    os.umask(0o022)
    for name in sys.argv[1:] or BENCHMARKS:
        # Gigabytes do not stay in every machine's page cache, and the disk is not what is measured.
        place = "/dev/shm" if name in ("fleet", "history", "year") else None
        with tempfile.TemporaryDirectory(prefix="factsd-bench-", dir=place) as work:
            os.chmod(work, 0o755)
            os.chdir(work)
            BENCHMARKS[name](Path(work))
            os.chdir("/")
    sys.exit(bool(measure.missed))
