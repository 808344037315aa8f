"""Fixtures for the tests that run factsd against the real programs."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest
from private_root import PrivateRoot
from programs import VERSIONS, Ansible
from rolling import Fleet
from sshd import Sshd


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("FACTSD_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"skipped under FACTSD_NO_SKIPS: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def usual_umask():
    os.umask(0o022)


@pytest.fixture
def work():
    """A directory that other users can enter, which pytest's own is not."""
    path = Path(tempfile.mkdtemp(prefix="factsd-test-")).resolve()
    path.chmod(0o755)
    (path / "factsd.yml").write_text(f"owners: [{os.getuid()}]\n")
    yield path
    shutil.rmtree(path)


@pytest.fixture(params=[VERSIONS[0], VERSIONS[-1]])
def ansible(request, work):
    """The oldest ansible-core and the newest. The main tests of enforcement also run the one between."""
    return Ansible(request.param, work)


@pytest.fixture(params=[VERSIONS[0], VERSIONS[-1]])
def fleet(request, work, sshd):
    """Hosts behind a real sshd, under enforcement with the oldest ansible-core and the newest."""
    return Fleet(Ansible(request.param, work).enforce(), sshd.host("root"))


@pytest.fixture
def sshd(work):
    # On loopback, compressing each upload only takes time.
    server = Sshd(work / "sshd", Compression="no")
    yield server
    server.stop()


@pytest.fixture
def newest(work):
    return Ansible("newest", work)


@pytest.fixture
def private(newest):
    root = PrivateRoot(newest.enforce())
    yield root
    root.close()
