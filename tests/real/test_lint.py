"""Template syntax against the real Jinja2, and the CI formats against their readers."""

import json
import random
import xml.etree.ElementTree as ElementTree

import jinja2
from programs import factsd, factsd_json, write

TEMPLATES = [
    '{"a": {{ {"k": v | d(False), "l": [1, 2.5e3,][0:1]} | to_json }}}',
    ""
    "{%- for k, v in m.items() if v is not none and k not in skip recursive -%}"
    "{{ k ~ v }}{% else %}x{% endfor %}",
    "{% set ns = namespace(n=0) %}{% set ns.n = ns.n + 1 %}{% set t | trim %} x "
    "{% endset %}{{ ns.n ** 2 // 3 % 2 }}",
    "{% macro m(a, b='x') %}{{ caller(a) }}{% endmacro %}{% call(z) m(1, *r, **k) %}{{ z }}{% endcall %}",
    "{% import 'a.j2' as a with context %}{% from 'b.j2' import c as d, e %}{% include 'f' ignore missing %}",
    "{% raw %}f'{{x}}' {%"
    "{% endraw %}{# {{ #}{{ '%Y-%m' | strftime }} {{ 'a' 'b\\'' if x is divisibleby 3 else (1,) }}",
    "{%+ if a.0.b is version('1', '>=') %}{{ -x | ansible.builtin.abs }}"
    "{% elif not y[::2] %}{% filter upper %}z{% endfilter %}{% endif %}",
    "{% with a = 1, b = 0x1F %}{{ a is in [1_000] or b is sameas true }}{% endwith %}"
    "{% block x scoped %}{% endblock x %}",
]


def test_template_syntax_is_never_a_false_alarm_and_is_seldom_missed(work):
    rng, environment, broken = random.Random(4417), jinja2.Environment(), set()
    for number in range(3000):
        text = rng.choice(TEMPLATES)
        at = rng.randrange(len(text))
        text = text[:at] + rng.choice(["", "", " ", *"{}%'\"()[],.|:=-x1"]) + text[at + rng.randrange(2) :]
        write(work / f"repo/t{number}.fact.j2", text)
        try:
            environment.parse(text)
        except jinja2.TemplateSyntaxError:
            broken.add(f"repo/t{number}.fact.j2")

    findings = factsd_json("lint", "repo", cwd=work)["findings"]
    flagged = {finding["path"] for finding in findings if finding["rule"] == "template-syntax"}
    assert [(work / path).read_text() for path in flagged - broken] == []
    assert len(flagged) > 0.9 * len(broken) > 900


def test_each_ci_format_parses_and_keeps_text_as_text(work):
    write(work / "repo/a, b.fact", {"<x>-&\n::error::%0A\x1b": 1, "on": "yes"})

    def output(name):
        return factsd("lint", "repo", "--format", name, cwd=work).stdout

    count = len(factsd_json("lint", "repo", cwd=work)["findings"])

    assert len(ElementTree.fromstring(output("junit")).findall(".//testcase")) == count == 3
    assert len({issue["fingerprint"] for issue in json.loads(output("gitlab"))}) == count
    assert [line.split(",")[0].split(" ", 1)[1] for line in output("github").splitlines()] == [
        "file=repo/a%2C b.fact"
    ] * count
    (run,) = json.loads(output("sarif"))["runs"]
    assert {
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in run["results"]
    } == {"repo/a%2C%20b.fact"}
    assert {result["ruleId"] for result in run["results"]} < {
        rule["id"] for rule in run["tool"]["driver"]["rules"]
    }
