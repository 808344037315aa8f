"""Runs factsd on a host in one call, from a copy kept there under its content hash."""

from __future__ import annotations

import json
import re
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import FOR_HOSTS, whole_for
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, read_reply


def _one_line(name: str) -> str:
    lines = map(str.strip, Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines())
    script = " ".join(line for line in lines if line and not line.startswith("#"))
    # The login shell of `sudo -i` expands `$name` too early, but not `${name}`.
    return re.sub(r"\$(\w+|\$)", r"${\1}", script)


_LAUNCH = _one_line("launch.sh")
_UPLOAD = _one_line("upload.sh")
_STATUS = re.compile(r"factsd-launch: (\w+) ([^\r\n]*)")
_ELSEWHERE = "set factsd_remote_dir to a directory where this user may write and run files"
_INSTALLED = "/usr/local/bin/factsd"
_INSTALL = f"run the playbook factsd.core.host_setup, so that this version is in {_INSTALLED}"
_CANNOT_EXECUTE = 126
_DENIED = (
    f"the host does not let factsd run, as under fapolicyd; {_INSTALL}, and then on the host: "
    f"fapolicyd-cli --file add {_INSTALLED} && fapolicyd-cli --update"
)
_REFUSALS = {
    "unwritable": f"cannot write factsd to {{}}, which is read-only, full or not this user's; {_ELSEWHERE}",
    "noexec": f"cannot run factsd from {{}}, which is mounted noexec; {_ELSEWHERE}, or {_INSTALL}",
    "unsafe": "another user could replace factsd through {}; correct its owner and mode, "
    "or set factsd_remote_dir to a private directory",
    "unverifiable": "cannot verify factsd in {}, because the host has no sha256sum",
    "damaged": "the copy of factsd in {} does not match its hash; run `factsd install` again",
}


class NoBinary(Exception):
    """The collection has no build for the host's platform."""

    def __init__(self, platform: str) -> None:
        super().__init__(f"factsd has no binary for {platform} (see `factsd install --binary`)")
        self.platform = platform


class NoShell(NoBinary):
    """The host is a device or runs Windows, and has no facts directory that factsd could read."""


def lacks_a_shell(connection: Any) -> bool:
    """On these a shell command fails, or worse, runs on the controller and reads its facts."""
    is_device = getattr(connection, "force_persistence", False)
    runs_on_controller = getattr(connection, "_remote_is_local", False) and connection.transport != "local"
    return bool(is_device or runs_on_controller or getattr(connection._shell, "_IS_WINDOWS", False))


@dataclass
class _Answer:
    result: Result | None
    arch: str
    output: str
    is_denied: bool


class Transport:
    def __init__(self, action: ActionBase, remote_dir: str) -> None:
        if "$" in remote_dir or (remote_dir.startswith("~") and remote_dir.split("/")[0] != "~"):
            raise AnsibleActionFail(f"factsd_remote_dir is {remote_dir}, but only a leading ~/ is expanded")
        self._action = action
        self._remote_dir = remote_dir
        self._upload_directory = ""
        self._pipes = self._is_known_to_pipe() or self._is_sudo_over_ssh()

    def call(self, arguments: dict[str, Any]) -> Result:
        payload = json.dumps(arguments, default=str, separators=(",", ":")).encode()
        try:
            answer = self._launch(payload, binary=None)
            if answer.result is None:
                # There is no copy, or one that did not answer.
                answer = self._launch(payload, FOR_HOSTS[answer.arch].path)
            if answer.is_denied:
                # The launcher can now see that the copy does not run, and turns to the installed factsd.
                answer = self._launch(payload, binary=None)
        finally:
            if self._upload_directory:
                self._action._remove_tmp_path(self._upload_directory)
        if answer.result is None:
            raise AnsibleActionFail(
                _DENIED if answer.is_denied else f"factsd gave no result: {answer.output}"
            )
        return answer.result

    def _launch(self, payload: bytes, binary: Path | None) -> _Answer:
        done = self._run(payload, binary)
        if self._pipes and not self._is_known_to_pipe() and not _STATUS.search(done["stdout"]):
            # This sudo insists on a terminal.
            self._pipes = False
            done = self._run(payload, binary)
        return _read(done)

    def _run(self, payload: bytes, binary: Path | None) -> Any:
        """Standard input or files carry the arguments and the binary, since sudo logs the command line."""
        if self._pipes:
            piped = payload + b"\n" + (binary.read_bytes() if binary else b"")
            command = self._command("-" if binary else "", "--module -")
            return self._action._low_level_execute_command(command, in_data=piped)
        upload = self._put("factsd", binary) if binary else ""
        command = self._command(upload, shlex.quote(self._put("arguments", payload)))
        return self._action._low_level_execute_command(command)

    def _command(self, upload: str, arguments: str) -> str:
        cases = " ".join(
            f"Linux?{binary.machines}) arch={arch} hash={binary.sha256} size={binary.size} "
            f"sum={_hash_of_whole(arch)} ;;"
            for arch, binary in FOR_HOSTS.items()
        )
        environment: dict[str, Any] = {}
        self._action._compute_environment_string(environment)
        steps = [
            f"{_assignment('place', self._remote_dir)};",
            f"{_assignment('piped', 'yes' if self._pipes else '')};",
            f"installed={_INSTALLED};",
            f"choose() {{ case ${{1}} in {cases} *) false ;; esac; }};",
            _LAUNCH,
            "IFS= read -r given;" if upload == "-" else "",
            f"{_assignment('upload', upload)}; {_UPLOAD}"
            if upload
            else '[ -n "${whole}" ] || stop absent "${arch}";',
            'echo "factsd-launch: started ${arch}";',
            'printf %s "${given}" |' if upload == "-" else "",
            *(_assignment(name, str(value)) for name, value in environment.items()),
            f'"${{file}}" {arguments}',
        ]
        # `ansible_shell_executable` may be zsh, csh or fish.
        return f"/bin/sh -c {shlex.quote(' '.join(steps))}"

    def _is_known_to_pipe(self) -> bool:
        connection = self._action._connection
        # Pipelining is off by default only because sudo may insist on a terminal.
        needs_no_terminal = connection.transport in ("ssh", "local") and not connection.become
        return bool(needs_no_terminal or self._action._is_pipelining_enabled("new"))

    def _is_sudo_over_ssh(self) -> bool:
        """Few hosts' sudo needs a terminal, and one refusal costs less than uploading a file each time."""
        connection = self._action._connection
        return bool(connection.transport == "ssh" and connection.become and connection.become.name == "sudo")

    def _put(self, name: str, content: Path | bytes) -> str:
        shell = self._action._connection._shell
        self._upload_directory = shell.tmpdir or self._make_upload_directory()
        remote: str = shell.join_path(self._upload_directory, name)
        if isinstance(content, Path):
            self._action._transfer_file(str(content), remote)
        else:
            self._action._transfer_data(remote, content)
        if self._action._is_become_unprivileged():
            try:
                self._action._fixup_perms2([self._upload_directory, remote], execute=False)
            except AnsibleError:
                # With no ACLs, the other user can read the files only if everyone can, until the call ends.
                self._action._remote_chmod([self._upload_directory, remote], "a+rX")
        return remote

    def _make_upload_directory(self) -> str:
        shell = self._action._connection._shell
        configured = shell.get_option("remote_tmp")
        # The home that factsd was moved out of may not take the upload either.
        if self._remote_dir and configured.startswith("~"):
            shell.set_option("remote_tmp", shell.get_option("system_tmpdirs")[0])
        try:
            return str(self._action._make_tmp_path())
        finally:
            shell.set_option("remote_tmp", configured)


def _hash_of_whole(arch: str) -> str:
    whole = whole_for(arch)
    return whole.sha256 if whole else ""


def _assignment(name: str, value: str) -> str:
    # Each layer of `become` multiplies quotes, so an empty value gets none.
    return f"{name}={shlex.quote(value) if value else ''}"


def _read(done: Any) -> _Answer:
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
    return _Answer(read_reply(done["stdout"][status.end() :]), detail, output, done["rc"] == _CANNOT_EXECUTE)
