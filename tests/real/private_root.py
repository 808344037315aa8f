"""A root in which a test may change anything."""

import subprocess

from programs import program, run


class PrivateRoot:
    """An overlay of this machine's root, in a mount namespace of its own."""

    def __init__(self, ansible):
        self.ansible, self.root = ansible, ansible.work / "overlay/root"
        overlay, work = self.root.parent, ansible.work
        overlay.mkdir()
        steps = f"""mount -t tmpfs none {overlay}; cd {overlay}; mkdir upper scratch root
            mount -t overlay -o lowerdir=/,upperdir=upper,workdir=scratch none root
            mount --rbind /dev root/dev; mount -t proc none root/proc
            mkdir -p root{work}; mount --bind {work} root{work}
            echo ready; read line"""
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.holder = subprocess.Popen([program("unshare"), "--mount", "sh", "-ec", steps], **pipes)
        assert self.holder.stdout.readline() == "ready\n"

    def run(self, line):
        inside = ("nsenter", "--mount", "--target", self.holder.pid, "chroot", self.root)
        environment = {
            **self.ansible.env,
            "PATH": self.ansible.env["PATH"] + ":/usr/local/bin:/usr/sbin:/sbin",
        }
        return run(*inside, "sh", "-c", f"cd /; {line}", env=environment)

    def succeeds(self, line):
        done = self.run(line)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def close(self):
        self.holder.communicate("\n")
