"""From a wheel to a refused patch, with `factsd init`."""

import shutil
import sys
import zipfile

import pytest
from programs import AGENT, FACTSD, ROOT, VERSIONS, Ansible, run, write

PLAY = [
    {
        "hosts": "all",
        "gather_subset": ["!all", "!min", "local"],
        "tasks": [{"raw": "touch {{ own }}/patched"}],
    }
]


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The directory of a new virtual environment's programs, once it has the wheel."""
    work = tmp_path_factory.mktemp("wheel")
    (work / "programs").mkdir()
    for program in (FACTSD, AGENT):
        (work / "programs" / program.name).symlink_to(program)
    tools = {"PATH": "/usr/bin:/bin", "WHEEL": f"{sys.prefix}/bin/wheel"}
    packed = run(
        ROOT / "scripts/wheels", work / "programs", run("uname", "-m").stdout.strip(), work, env=tools
    )
    (for_musl,), (for_glibc,) = work.glob("*musllinux*.whl"), work.glob("*manylinux*.whl")
    assert zipfile.ZipFile(for_musl).namelist() == zipfile.ZipFile(for_glibc).namelist(), packed.stderr
    run(sys.executable, "-m", "venv", "--without-pip", work / "venv")
    done = run(
        sys.executable, "-m", "pip", "--python", work / "venv/bin/python", "install", "--no-index", for_glibc
    )
    assert done.returncode == 0, done.stderr
    return work / "venv/bin"


class Project:
    """It has one frozen host and one clear one, neither with Python, on a machine with no cargo."""

    def __init__(self, version, work, installed):
        self.work, self.path = work, work / "project"
        programs = f"{installed}:{Ansible(version, work).bin}:/usr/bin:/bin"
        self.env = {"PATH": programs, "HOME": str(work / "home"), "LC_ALL": "C.UTF-8"}
        (work / "home").mkdir()
        (work / "clear").mkdir()
        write(work / "frozen/exception.fact", {"frozen": True, "ticket": "CHG1"})
        shared = {"ansible_connection": "local", "ansible_python_interpreter": "/nonexistent"}
        shared |= {"own": f"{work}/{{{{ inventory_hostname }}}}", "factsd_fact_path": "{{ own }}"}
        write(work / "inventory/hosts.json", {"all": {"hosts": {"clear": {}, "frozen": {}}, "vars": shared}})
        write(self.path / "patch.yml", PLAY)

    def run(self, *command, cwd=None):
        return run(*command, env=self.env, cwd=cwd or self.path)

    def patches(self, *command, cwd=None):
        """The exit status, and the hosts that were patched."""
        command = command or ("ansible-playbook", "-i", self.work / "inventory", self.path / "patch.yml")
        done = self.run(*command, cwd=cwd)
        print(done.stdout, done.stderr)
        patched = sorted(self.work.glob("*/patched"))
        for path in patched:
            path.unlink()
        return done.returncode, [path.parent.name for path in patched]


@pytest.mark.parametrize("version", [VERSIONS[0], VERSIONS[-1]])
def test_a_play_is_refused_after_init_and_stops_without_the_collection(version, work, installed):
    project = Project(version, work, installed)
    assert project.run("factsd", "init").returncode == 0
    assert project.patches() == project.patches(cwd=work / "home") == (2, ["clear"])
    runner = (f"{sys.prefix}/bin/ansible-runner", "run", work, "-p", "patch.yml")
    assert project.patches(*runner) == (2, ["clear"])
    assert project.run("factsd", "doctor").returncode == 0

    shutil.rmtree(work / "home/.ansible/collections")
    for command in ((), runner):
        status, patched = project.patches(*command)
        assert (status != 0, patched) == (True, [])
    assert "factsd install" in project.run("ansible", "all", "-i", work / "inventory", "-m", "ping").stderr
    assert project.run("factsd", "doctor").returncode == 1


@pytest.mark.parametrize("version", [VERSIONS[0], VERSIONS[-1]])
def test_for_a_user_it_binds_ad_hoc_commands_anywhere_until_it_is_removed(version, work, installed):
    project = Project(version, work, installed)
    ad_hoc = ("ansible", "all", "-i", work / "inventory", "-m", "raw", "-a", "touch {{ own }}/patched")
    assert project.run("factsd", "init", "--user").returncode == 0
    assert [path.name for path in project.path.iterdir()] == ["patch.yml"]
    assert project.patches(*ad_hoc, cwd=work / "clear") == (2, ["clear"])
    project.run("factsd", "init", "--user", "--remove")
    assert project.patches(*ad_hoc) == (0, ["clear", "frozen"])


def test_it_binds_playbooks_that_are_run_from_their_own_folder(work, installed):
    project = Project(VERSIONS[0], work, installed)
    night = write(project.path / "plays/night/patch.yml", [{**PLAY[0], "gather_facts": False}]).parent
    write(project.path / "roles/web/tests/test.yml", PLAY)
    assert project.run("factsd", "init").returncode == 0
    assert project.patches("ansible-playbook", "-i", work / "inventory", "patch.yml", cwd=night) == (
        2,
        ["clear"],
    )
    assert not list(project.path.glob("roles/**/*.py"))
    write(project.path / "later/patch.yml", PLAY)
    done = project.run("factsd", "doctor")
    assert done.returncode == 1 and "the playbooks in later" in done.stdout
    project.run("factsd", "init", "--remove")
    assert not list(project.path.glob("**/*.py"))


def test_for_a_user_the_collection_does_not_go_into_the_project(work, installed):
    project = Project("newest", work, installed)
    write(project.path / "ansible.cfg", "[defaults]\ncollections_path = ./collections\n")
    done = project.run("factsd", "init", "--user")
    assert done.returncode == 1 and "run `factsd install` here too" in done.stderr
    assert project.patches(cwd=work / "home") == (2, ["clear"])


def test_a_sites_own_way_of_gathering_goes_on_under_enforcement(work, installed):
    project = Project("newest", work, installed)
    own = "from ansible.plugins.action import ActionBase\n\nclass ActionModule(ActionBase):\n"
    write(
        project.path / "action_plugins/gather_facts.py", own + "    def run(self, **_):\n        return {}\n"
    )
    assert project.run("factsd", "init").returncode == 0
    assert project.patches() == (2, ["clear"])


def test_it_says_so_when_ansible_would_not_load_what_it_wrote(work, installed):
    project = Project("newest", work, installed)
    project.env["ANSIBLE_VARS_PLUGINS"] = "/nowhere"
    done = project.run("factsd", "init")
    assert done.returncode == 1 and "ANSIBLE_VARS_PLUGINS" in done.stderr
