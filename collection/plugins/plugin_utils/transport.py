"""Runs factsd on a host in one call, from a copy kept there under its content hash."""

from __future__ import annotations

import base64
import json
import re
import shlex
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import NetworkConnectionBase
from ansible.release import __version__ as ansible_version
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import FOR_HOSTS

Result = dict[str, Any]

_LINES = map(str.strip, Path(__file__).with_name("launch.sh").read_text(encoding="utf-8").splitlines())
_LAUNCH = " ".join(line for line in _LINES if not line.startswith("#"))
# The login shell of `sudo -i` expands `$name` too early, but not `${name}`.
_LAUNCH = re.sub(r"\$(\w+|\$)", r"${\1}", _LAUNCH)
_STATUS = re.compile(r"factsd-launch: (\w+) ([^\r\n]*)")
_ELSEWHERE = "set factsd_remote_dir to a directory where this user may write and run files"
_REFUSALS = {
    "unwritable": f"cannot write factsd to {{}}, which is read-only, full or not this user's; {_ELSEWHERE}",
    "noexec": f"cannot run factsd from {{}}, which is mounted noexec; {_ELSEWHERE}",
    "unsafe": "another user could replace factsd through {}; correct its owner and mode, "
    "or set factsd_remote_dir to a private directory",
    "unverifiable": "cannot verify factsd in {}, because the host has no sha256sum",
    "damaged": "the copy of factsd in {} does not match its hash; run `factsd install` again",
}


class NoBinary(Exception):
    """The collection has no build for the host's platform."""

    def __init__(self, platform: str) -> None:
        super().__init__(f"factsd has no binary for {platform} (see `factsd install --binary`)")


class Transport:
    def __init__(self, action: ActionBase, remote_dir: str) -> None:
        if "$" in remote_dir or (remote_dir.startswith("~") and remote_dir.split("/")[0] != "~"):
            raise AnsibleActionFail(f"factsd_remote_dir is {remote_dir}, but only a leading ~/ is expanded")
        self._action = action
        self._remote_dir = remote_dir

    def call(self, arguments: dict[str, Any]) -> Result:
        connection = self._action._connection
        # On these a shell command fails, or worse, runs on the controller and reads its facts.
        if isinstance(connection, NetworkConnectionBase) or getattr(connection._shell, "_IS_WINDOWS", False):
            raise NoBinary(f"hosts reached through {connection.transport}")
        encoded = base64.b64encode(json.dumps(arguments, default=str).encode()).decode()
        result, arch, output = self._launch(encoded, upload="")
        if result is None:
            # There is no copy, or one that did not answer.
            try:
                result, _, output = self._launch(encoded, self._upload(FOR_HOSTS[arch].path))
            finally:
                self._action._remove_tmp_path(connection._shell.tmpdir)
        if result is None:
            raise AnsibleActionFail(f"factsd gave no result: {output}")
        marked: Result = untemplatable(result)
        return marked

    def _launch(self, encoded: str, upload: str) -> tuple[Result | None, str, str]:
        """Returns the result if there is one, the host's architecture, and what else was printed."""
        cases = " ".join(
            f"Linux?{binary.machines}) arch={arch} hash={binary.sha256} size={binary.path.stat().st_size} ;;"
            for arch, binary in FOR_HOSTS.items()
        )
        done = self._action._low_level_execute_command(
            f"place={shlex.quote(self._remote_dir)}; upload={shlex.quote(upload)}; "
            f"choose() {{ case ${{1}} in {cases} *) false ;; esac; }}; {_LAUNCH} "
            f'{self._action._compute_environment_string()} "${{file}}" --module {encoded}'
        )
        status = _STATUS.search(done["stdout"])
        output = f"status {done['rc']}; {done['stdout'][-500:].strip()} {done['stderr'][-500:].strip()}"
        if status is None:
            raise AnsibleActionFail(f"cannot start factsd: {output}")
        word, detail = status.groups()
        if word == "foreign":
            raise NoBinary(detail)
        if word in _REFUSALS:
            raise AnsibleActionFail(_REFUSALS[word].format(detail))
        if detail not in FOR_HOSTS:
            raise AnsibleActionFail(f"cannot start factsd: {output}")
        return _first_object(done["stdout"][status.end() :]), detail, output

    def _upload(self, binary: Path) -> str:
        shell = self._action._connection._shell
        configured = shell.get_option("remote_tmp")
        # The home that factsd was moved out of may not take the upload either.
        if self._remote_dir and configured.startswith("~"):
            shell.set_option("remote_tmp", shell.get_option("system_tmpdirs")[0])
        try:
            directory = shell.tmpdir or self._action._make_tmp_path()
        finally:
            shell.set_option("remote_tmp", configured)
        remote: str = shell.join_path(directory, "factsd")
        self._action._transfer_file(str(binary), remote)
        if self._action._is_become_unprivileged():
            # The binary is no secret and is verified once copied, so this needs no ACLs.
            self._action._remote_chmod([directory, remote], "a+rX")
        return remote


def _first_object(output: str) -> Result | None:
    line = next((line for line in output.splitlines() if line.startswith("{")), "")
    try:
        result: Result = json.loads(line)
    except ValueError:
        return None
    return result


def untemplatable(value: Any) -> Any:
    """Before 2.19, text from a host is templated unless it is marked."""
    if tuple(int(part) for part in ansible_version.split(".")[:2]) >= (2, 19):
        return value
    from ansible.utils.unsafe_proxy import wrap_var

    return wrap_var(value)
