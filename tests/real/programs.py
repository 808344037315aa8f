"""Runs factsd and Ansible as a user would."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
FACTSD = Path(os.environ.get("FACTSD", ROOT / "library/local_facts")).resolve()
AGENT = FACTSD.with_name("factsd-agent")
VERSIONS = ["2.14", "2.19", "newest"]
LOCAL_ONLY = ["!all", "!min", "local"]

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def program(name):
    path = shutil.which(name) or shutil.which(name, path="/usr/sbin")
    return path or pytest.skip(f"needs {name}")


def addons():
    found = next(ROOT.glob(".venv/addons/lib/*/site-packages"), None)
    return found or pytest.skip("needs `scripts/venv addons`")


def run(*command, **options):
    options = {"text": True, "capture_output": True, "timeout": 600, **options}
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return subprocess.run([str(word) for word in command], check=False, **options)


def factsd(*arguments, **options):
    return run(FACTSD, *arguments, **options)


def factsd_json(*arguments, **options):
    done = factsd(*arguments, "--format", "json", **options)
    assert done.returncode != 2, done.stderr
    return json.loads(done.stdout)


def write(path, content, mode=0o644):
    """Text and bytes are written as they are, anything else as JSON."""
    path.parent.mkdir(parents=True, exist_ok=True)
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    path.chmod(mode)
    return path


class Ansible:
    """One ansible-core, confined to a working directory."""

    def __init__(self, version, work):
        self.version, self.work, self.bin = version, work, ROOT / ".venv" / version / "bin"
        if not (self.bin / "ansible-playbook").exists():
            pytest.skip(f"needs a Python for ansible-core {version}; see scripts/venv")
        self.python = self.bin / "python"
        self.env = {
            "PATH": f"{self.bin}:{os.environ['PATH']}",
            "HOME": str(work),
            "LC_ALL": "C.UTF-8",
            "ANSIBLE_CONFIG": str(write(work / "ansible.cfg", "[defaults]\n")),
            "ANSIBLE_LOCAL_TEMP": str(work / "local-tmp"),
            "ANSIBLE_CALLBACK_PLUGINS": str(ROOT / "tests/real/callback_plugins"),
            "ANSIBLE_CALLBACKS_ENABLED": "record",
            "RECORD": str(work / "record.jsonl"),
        }

    def run(self, name, *arguments):
        return run(self.bin / name, *arguments, env=self.env, cwd=self.work)

    def install(self):
        """With the one line of configuration that hands fact gathering to factsd."""
        done = factsd("install", env={**self.env, "PATH": "/nonexistent"})
        assert done.returncode == 0, done.stderr
        self.collection = self.work / ".ansible/collections/ansible_collections/factsd/core"
        write(self.work / "ansible.cfg", f"[defaults]\naction_plugins = {self.collection}/plugins/action\n")
        return self

    def configure(self, *lines):
        config = self.work / "ansible.cfg"
        write(config, config.read_text() + "".join(f"{line}\n" for line in lines))
        return self

    def enforce(self):
        # Ansible otherwise wakes a thousand times a second to look for results.
        self.install().configure("internal_poll_interval = 0.02")
        return self.configure("vars_plugins_enabled = host_group_vars, factsd.core.enforce")

    def with_collections(self):
        """The real ansible.posix, ansible.netcommon and the rest."""
        return self.configure(f"collections_path = {self.work}/.ansible/collections:{addons()}")

    def with_mitogen(self):
        plugins = addons() / "ansible_mitogen/plugins/strategy"
        return self.configure(
            f"strategy_plugins = {plugins}", "strategy = mitogen_linear", "host_key_checking = false"
        )

    def factsd(self, *arguments):
        return factsd(*arguments, env=self.env, cwd=self.work)

    def playbook(self, playbook, inventory, *arguments):
        record = write(Path(self.env["RECORD"]), "")
        done = self.run("ansible-playbook", "-i", inventory, playbook, *arguments)
        return Run(done, [json.loads(line) for line in record.read_text().splitlines()])

    def play(self, tasks, hosts=None, *arguments, **keywords):
        """`hosts` maps names to variables. By default there is one, local, with no Python."""
        hosts = hosts or {
            "here": {"ansible_connection": "local", "ansible_python_interpreter": "/nonexistent"}
        }
        play = {"hosts": "all", "gather_facts": False, "tasks": tasks, **keywords}
        inventory = write(self.work / "inventory.json", {"all": {"hosts": hosts}})
        return self.playbook(write(self.work / "play.yml", [play]), inventory, *arguments)


class Run:
    def __init__(self, done, events):
        self.status, self.output = done.returncode, done.stdout + done.stderr
        self.events = [event for event in events if "task" in event]
        self.stats = next((event["stats"] for event in reversed(events) if "stats" in event), {})
        print(self.output)  # pytest shows it if the test fails.

    def of(self, task):
        """Each host's result of the task, with its `outcome`."""
        found = {event["host"]: event["result"] for event in self.events if event["task"] == task}
        assert found, self.output
        return found

    def __getitem__(self, task):
        (result,) = self.of(task).values()
        return result

    def ok(self):
        assert self.status == 0, self.output
        return self
