"""A real sshd on loopback, with its own keys, accounts and sudoers in a private mount namespace."""

import os
import socket
import subprocess
import time
from pathlib import Path

from programs import program, run, write

PASSWORD = "correct-horse"
USERS = {"free": 61001, "asked": 61002, "service": 61003, "readonly": 61004, "noexec": 61005}
SUDOERS = """Defaults requiretty
Defaults:free !requiretty
free ALL=(ALL) NOPASSWD: ALL
asked ALL=(ALL) ALL
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Sshd:
    """`free` may sudo without a password, and `asked` with one. `readonly` and `noexec` have such homes."""

    def __init__(self, work, **more_settings):
        self.work, self.port, self.log = work, free_port(), work / "commands.log"
        program("sudo")
        work.mkdir(exist_ok=True)
        for key in ("host-key", "user-key"):
            run(program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", work / key)
        hashed = run(program("openssl"), "passwd", "-6", PASSWORD).stdout.strip()
        accounts = {"root": 0, **USERS}
        for name, uid in accounts.items():
            self.home(name).mkdir(parents=True)
            os.chown(self.home(name), uid, uid)
        self.home("readonly").chmod(0o555)
        passwd = "".join(
            f"{name}:x:{uid}:{uid}::{self.home(name)}:/bin/sh\n" for name, uid in accounts.items()
        )
        write(
            work / "etc/passwd",
            passwd
            + "sshd:x:61100:65534::/run/sshd:/bin/false\nnobody:x:65534:65534::/nonexistent:/bin/false\n",
        )
        write(
            work / "etc/group",
            "".join(f"{name}:x:{uid}:\n" for name, uid in {**accounts, "nogroup": 65534}.items()),
        )
        write(
            work / "etc/shadow",
            "".join(f"{name}:{hashed}:19000::::::\n" for name in [*accounts, "nobody"]),
            0o600,
        )
        self.sudo_log = work / "sudo.log"
        write(work / "etc/sudoers", f"{SUDOERS}Defaults logfile={self.sudo_log}, loglinelen=0\n", 0o440)
        write(work / "etc/hosts", f"127.0.0.1 localhost {socket.gethostname()}\n")
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": work / "host-key",
            "AuthorizedKeysFile": work / "user-key.pub",
            "Subsystem": "sftp internal-sftp",
            "PidFile": "none",
            "StrictModes": "no",
            "PasswordAuthentication": "no",
            "MaxStartups": 200,
            "MaxSessions": 200,
            "LogLevel": "VERBOSE",
            **more_settings,
        }
        write(work / "sshd_config", "".join(f"{name} {value}\n" for name, value in settings.items()))
        steps = [
            f'for file in {work}/etc/*; do mount --bind "$file" "/etc/${{file##*/}}"; done',
            "mount -t tmpfs -o mode=755 none /run && mkdir /run/sshd",
            "mount -t tmpfs none /var/tmp",
            f"mount -t tmpfs -o noexec,mode=755,uid={USERS['noexec']} none {self.home('noexec')}",
            f"exec {program('sshd')} -D -f {work}/sshd_config -E {self.log}",
        ]
        self.process = subprocess.Popen(
            [program("unshare"), "--mount", "sh", "-ec", "\n".join(steps)], stdin=subprocess.DEVNULL
        )
        while not (self.log.exists() and "Server listening" in self.log.read_text()):
            assert self.process.poll() is None, "sshd did not start"
            time.sleep(0.05)

    def home(self, user):
        return self.work / "home" / user

    def copies(self, user):
        return sorted(Path(self.home(user), ".ansible").glob("factsd-*/*"))

    def sessions(self):
        return self.log.read_text().count("Starting session")

    def host(self, user, **variables):
        options = "-F /dev/null -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no -o LogLevel=ERROR"
        return {
            "ansible_host": "127.0.0.1",
            "ansible_port": self.port,
            "ansible_user": user,
            "ansible_ssh_private_key_file": str(self.work / "user-key"),
            "ansible_ssh_common_args": options,
            "ansible_control_path_dir": str(self.work / "control"),
            "ansible_python_interpreter": "/nonexistent",
            **variables,
        }

    def stop(self):
        for control in self.work.glob("control/*"):
            run("ssh", "-F", "/dev/null", "-O", "exit", "-S", control, "127.0.0.1")
        self.process.terminate()
        self.process.wait()
