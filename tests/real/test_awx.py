"""The shipped playbooks under ansible-runner, which is AWX's engine, and the replies of AWX's API."""

import json
import shutil
import sys

import pytest
from pretend import freeze
from programs import LOCAL_ONLY, ROOT, VERSIONS, Ansible, factsd, factsd_json, run, write
from sshd import free_port

FORM = dict.fromkeys(
    (f"factsd_{name}" for name in ("until", "for", "owner", "approver", "only", "hosts")), ""
)


class Awx:
    """The facts' place is in the project's own group_vars. The host `down` refuses connections."""

    def __init__(self, version, work):
        self.ansible, self.work, self.jobs = Ansible(version, work), work, 0
        del self.ansible.env["ANSIBLE_CONFIG"]
        local = {"ansible_connection": "local", "ansible_python_interpreter": str(self.ansible.python)}
        down = {"ansible_host": "127.0.0.1", "ansible_port": free_port()}
        write(work / "inventory/hosts.json", {"all": {"hosts": {"a": local, "b": local, "down": down}}})
        variables = {"factsd_fact_path": f"{work}/{{{{ inventory_hostname }}}}", "ansible_become": False}
        write(work / "project/group_vars/all.yml", variables)
        write(work / "a/exception.fact", freeze("CHG1"))
        write(work / "b/app.fact", {"tier": "gold"})

    def init(self):
        assert factsd("init", cwd=self.work / "project", env=self.ansible.env).returncode == 0
        return self

    def job(self, playbook, *options, **variables):
        """Returns whether it succeeded, and its artifacts."""
        plays = [{"import_playbook": f"factsd.core.{playbook}"}] if isinstance(playbook, str) else playbook
        write(self.work / "project/job.yml", plays)
        write(self.work / "env/extravars", variables)
        self.jobs += 1
        command = (f"{sys.prefix}/bin/ansible-runner", "run", self.work, "-p", "job.yml", "-i", self.jobs)
        done = run(*command, *options, env=self.ansible.env)
        self.output = done.stdout + done.stderr
        print(self.output)
        (stats,) = (event for event in self.events() if event["event"] == "playbook_on_stats")
        return done.returncode == 0, stats["event_data"]["artifact_data"]

    def events(self):
        files = self.work.glob(f"artifacts/{self.jobs}/job_events/*.json")
        return sorted((json.loads(path.read_text()) for path in files), key=lambda event: event["counter"])


@pytest.fixture(params=[VERSIONS[0], VERSIONS[-1]])
def awx(request, work):
    return Awx(request.param, work)


def test_an_imported_survey_has_the_projects_variables_and_fails_if_it_saw_no_host(awx, work):
    succeeded, artifacts = awx.init().job("survey", factsd_survey_dir="", factsd_hosts="")
    counts = {
        name: artifacts["factsd_survey"][name] for name in ("hosts", "seen", "unknown", "unknown_hosts")
    }
    assert (succeeded, counts) == (True, {"hosts": 3, "seen": 2, "unknown": 1, "unknown_hosts": ["down"]})
    assert [row["host"] for row in factsd_json("exemptions", work / "project/surveys")["exemptions"]] == ["a"]
    assert not awx.job("survey", "--limit", "down")[0]
    assert not awx.job("survey", factsd_hosts="nobody")[0] and "saw no host" in awx.output


def test_a_form_freezes_overrides_and_thaws_and_a_host_that_was_down_fails_the_job(awx, work):
    def verdict():
        guard = factsd_json("guard", work / "b", cwd=work)
        return guard["verdict"], guard["may_change"]

    form = {**FORM, "factsd_ticket": "CHG2", "factsd_reason": "year end", "factsd_for": "7d"}
    succeeded, artifacts = awx.init().job("freeze", **{**form, "factsd_hosts": "b:down:mistyped:!c"})
    assert (succeeded, artifacts["factsd_missed"], verdict()) == (
        False,
        ["down", "mistyped"],
        ("frozen", False),
    )
    assert "These hosts were not frozen: down" in awx.output
    assert awx.job("override", "--limit", "b", **{**form, "factsd_for": ""})[0] and verdict() == (
        "frozen",
        True,
    )
    assert awx.job("override", "--limit", "b", factsd_state="absent")[0] and verdict() == ("frozen", False)
    assert (
        not awx.job("thaw", "--limit", "a,b", factsd_ticket="CHG9")[0] and "under that ticket" in awx.output
    )
    assert awx.job("thaw", "--limit", "a,b", **form)[0] and verdict() == ("clear", True)
    assert factsd_json("guard", work / "a", cwd=work)["verdict"] == "frozen"
    assert awx.job("thaw", "--limit", "a,b", **form)[0]
    listed = write(work / "listed", "# for tonight\r\nb\r\n\r\nmistyped\r\na,b\r\n")
    succeeded, artifacts = awx.job("thaw", "--limit", f"@{listed}", **form)
    assert (succeeded, artifacts["factsd_missed"]) == (False, ["mistyped", "a,b"])
    assert not awx.job("thaw", **{**form, "factsd_hosts": "nobody"})[0]


@pytest.mark.parametrize("is_enforced", [True, False])
def test_the_skipped_hosts_come_back_as_an_artifact(work, is_enforced):
    awx = Awx("newest", work)
    awx.init() if is_enforced else awx.ansible.install()
    form = {
        f"factsd_{name}": ""
        for name in ("hosts", "patch_serial", "patch_handlers", "patch_reboot", "patch_report")
    }
    _, artifacts = awx.job("patch", factsd_patch_tasks=str(write(work / "none.yml", [])), **form)
    skipped = [(row["host"], row["verdict"], row["ticket"]) for row in artifacts["factsd_skipped"]]
    assert sorted(skipped) == [("a", "frozen", "CHG1"), ("down", "unreachable", "")]


def test_a_shipped_playbook_has_the_variables_beside_the_top_playbook_and_its_importer(awx, work):
    awx.ansible.install()
    write(work / "project/night/host_vars/b.yml", {"no_patch": True})
    write(work / "project/night/patch.yml", [{"import_playbook": "factsd.core.patch"}])
    tasks = str(write(work / "none.yml", []))
    _, artifacts = awx.job(
        [{"import_playbook": "night/patch.yml"}], "--limit", "a,b", factsd_patch_tasks=tasks
    )
    assert sorted((row["host"], row["verdict"]) for row in artifacts["factsd_skipped"]) == [
        ("a", "frozen"),
        ("b", "frozen"),
    ]


def test_pages_of_a_jobs_events_are_one_run_and_a_missing_page_is_not_passed_over(work):
    awx = Awx("newest", work).init()
    awx.job([{"hosts": "all", "gather_subset": LOCAL_ONLY}], "--limit", "a,b")
    events = [{"id": 900 + event["counter"], "job": 7, **event} for event in awx.events()]
    parts = [events[start : start + 3] for start in range(0, len(events), 3)]
    pages = []
    for number, part in enumerate(parts, 1):
        following = f"/api/v2/jobs/7/job_events/?page={number + 1}" if number < len(parts) else None
        page = {"count": len(events), "next": following, "previous": None, "results": part}
        pages.append(write(work / f"pages/{10 - number}.json", json.dumps(page, indent=number % 2 or None)))
    joined = write(work / "joined.json", "".join(page.read_text() for page in pages))

    for sources in ([work / "pages"], pages, [joined], [*pages, pages[0]]):
        done = factsd("exemptions", *sources, "--format", "json")
        register = json.loads(done.stdout)
        assert (done.returncode, register["clear"], len(register["exemptions"])) == (0, ["b"], 1), sources
    for sources in (pages[:1], pages[:-1], pages[1:], [pages[0], *pages[2:]]):
        done = factsd("exemptions", *sources)
        assert (done.returncode, "was not fetched" in done.stdout) == (3, True), sources


def test_ansible_builder_accepts_the_execution_environment(work):
    definition = write(work / "examples/ee.yml", (ROOT / "examples/execution-environment.yml").read_text())
    write(work / "dist/factsd-0-py3-none-any.whl", "")
    builder = shutil.which("ansible-builder", path=f"{sys.prefix}/bin")
    done = run(builder, "create", "--file", definition, "--output-filename", "Containerfile", cwd=work)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "factsd init --user" in (work / "context/Containerfile").read_text()
    assert list(work.glob("context/_build/wheels/*.whl"))
