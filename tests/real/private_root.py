"""A root in which a test may change anything."""

import subprocess

from programs import program, run, write

LOCAL_HOST = "-c local -e ansible_python_interpreter=/usr/bin/python3"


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
            "ANSIBLE_PIPELINING": "true",
            "PATH": self.ansible.env["PATH"] + ":/usr/local/bin:/usr/sbin:/sbin",
        }
        return run(*inside, "sh", "-c", f"cd /; {line}", env=environment)

    def succeeds(self, line):
        done = self.run(line)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def is_refused(self, line):
        done = self.run(line)
        assert done.returncode != 0 and "factsd refuses" in done.stderr, done.stdout + done.stderr
        return done.stderr

    def ansible_playbook(self, arguments):
        """The command line that runs a playbook on this root, as the host db01."""
        inventory = self.ansible.work / "hosts.ini"
        if not inventory.exists():
            write(inventory, "db01\n")
        return f"cd {self.ansible.work}; ansible-playbook -i hosts.ini {LOCAL_HOST} {arguments}"

    def play(self, tasks, flags=""):
        write(self.ansible.work / "play.yml", [{"hosts": "all", "gather_facts": False, "tasks": tasks}])
        return self.ansible_playbook(f"play.yml {flags}")

    def set_up(self, flags=""):
        return self.succeeds(self.ansible_playbook(f"factsd.core.host_setup {flags}"))

    def close(self):
        self.holder.communicate("\n")
