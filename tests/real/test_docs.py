"""Runs the commands that the manual shows, and checks what else can drift from the product."""

import re
import shutil

import pretend
from programs import FACTSD, ROOT, factsd, needs_root, program, run, write

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The examples that find something in the pretend fleet, or cannot see all of it. Every other one exits 0.
EXIT_CODES = {
    "factsd exemptions surveys --by ticket": 1,
    "factsd audit surveys --tickets tickets.csv --since 2026-07-01 -o quarter.xlsx": 1,
    "factsd survey -i inventory.ini": 3,
    "factsd survey -i inventory.ini -- --forks 50": 3,
    "factsd audit surveys": 1,
    "factsd audit surveys -o factsd.prom": 1,
    "factsd audit surveys --tickets tickets.csv -o report.html": 1,
    "factsd audit surveys --tickets tickets.csv --repo repo -o report.html": 1,
    "factsd exemptions surveys --tickets tickets.csv": 1,
    "factsd exemptions surveys --tickets tickets.csv --by owner -o pages": 1,
    "factsd exemptions surveys --as-of 2026-09-30 --where @group:fleet -o register.xlsx": 3,
    "factsd history surveys --since 2026-07-01 --until 2026-09-30 -o quarter.xlsx": 3,
    "factsd diff surveys": 3,
    "factsd lint repo": 1,
    "factsd lint --format github": 1,
    "factsd lint repo --fix": 1,
    "factsd lint repo --unsafe-fixes --diff": 1,
    "factsd lint repo --write-baseline factsd-baseline.json": 1,
    "factsd lint repo --baseline factsd-baseline.json": 1,
    "factsd guard facts.d": 1,
}


def blocks(language):
    return [
        block
        for page in PAGES
        for block in re.findall(f"^```{language}\n(.*?)^```", page.read_text(), re.S | re.M)
    ]


@needs_root
def test_every_command_that_the_manual_shows_works(newest, work):
    program("jq")
    pretend.build(work)
    write(work / "hosts/web01/facts.d/inventory.fact", {"tier": "gold"})
    (work / "hosts").rename(work / "machines")
    write(work / "inventory.ini", (work / "inventory.ini").read_text().replace("/hosts/", "/machines/"))
    write(work / "facts.d/app.fact", {"tier": "gold"})
    write(work / "facter.d/site.yaml", "site: {rack: 4}")
    write(work / "sysinspect/traits/site.cfg", "site.rack: 4")
    shutil.copytree(ROOT / "tests/formats/chain-2", work / "surveys")
    (work / "bin").mkdir()
    (work / "bin/factsd").symlink_to(FACTSD)
    environment = {**newest.env, "PATH": f"{work}/bin:{newest.env['PATH']}"}

    lines = [line for block in blocks("sh") for line in block.splitlines()]
    wrong = []
    for line in lines:
        done = run("sh", "-c", line, cwd=work, env=environment)
        if done.returncode != EXIT_CODES.get(line, 0) or not (done.stdout or " -o " in line):
            wrong.append((line, done.returncode, done.stderr))
    assert wrong == [] and set(EXIT_CODES) <= set(lines)
    assert len(lines) > 20 and (work / "hosts").read_text() == "web01\n"


def test_the_tutorial_goes_from_an_empty_directory_to_a_refused_patch_and_a_report(newest, work):
    (work / "bin").mkdir()
    (work / "bin/factsd").symlink_to(FACTSD)
    empty = work / "empty"
    empty.mkdir()
    (work / "factsd.yml").unlink()
    environment = {"PATH": f"{work}/bin:{newest.env['PATH']}", "HOME": str(work), "LC_ALL": "C.UTF-8"}

    printed = []
    for language, block in re.findall(
        "^```(\\w+)\n(.*?)^```", (ROOT / "docs/tutorial.md").read_text(), re.S | re.M
    ):
        if language == "bash":
            printed.append(run("sh", "-c", block, cwd=empty, env=environment).stdout)
        else:
            assert block in printed[-1]
    *_, refused, _, history = printed
    assert "CHG0004417" in refused and "db01.patched" not in refused.splitlines()
    assert sorted(path.stem for path in empty.glob("*.patched")) == ["db01", "web01"]
    assert "unparsable" in (empty / "report.html").read_text() and "lifted" in history


def test_every_policy_that_the_manual_shows_loads(work):
    policies = re.findall("^```yaml\n(.*?)^```", (ROOT / "docs/reference/policy.md").read_text(), re.S | re.M)
    (work / "data").mkdir()
    assert [
        factsd("lookup", "max_age", "--config", write(work / "shown.yml", text)).stderr for text in policies
    ] == [""] * 5


def test_the_rule_reference_is_current():
    assert factsd("explain", "--format", "markdown").stdout == (ROOT / "docs/rules.md").read_text()


def test_every_link_leads_somewhere():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([\w./-]+)#?([\w-]*)\)", page.read_text()):
            assert (page.parent / target).exists(), (page, target)
            assert not anchor or f"#-{anchor}\n" in (page.parent / target).read_text().lower().replace(
                " ", "-"
            )


def test_every_help_has_an_example():
    commands = re.findall(r"^  (\w+)  ", factsd("--help").stdout.split("Options:")[0], re.M)
    assert len(commands) == 20
    for command in set(commands) - {"help"}:
        assert f"\n  factsd {command}" in factsd(command, "--help").stdout, command


def test_the_collection_has_the_binarys_version():
    assert (
        f"version: {factsd('--version').stdout.split()[1]}\n" in (ROOT / "collection/galaxy.yml").read_text()
    )
