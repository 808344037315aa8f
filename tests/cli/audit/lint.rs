//! `lint` on small repositories: deploying tasks, templates, plays, fixes and baselines.

use serde_json::json;

use crate::sandbox::{Sandbox, column, day, freeze};

const SCRIPT: &str = "#!/bin/sh\necho '{\"on\": \"yes\"}'\n";

/// A role whose one task is given, with a source called `a`.
fn role(task: &str, source: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("roles/r/tasks/main.yml", format!("- block:\n  - {{{task}}}\n"));
    sandbox.write(
        "roles/r/defaults/main.yml",
        "dir: /etc/ansible/facts.d\nnames: [a]\nsecret: !vault |\n  {{ x\n",
    );
    sandbox.write("roles/r/files/a", source).write("roles/r/templates/a", source);
    sandbox
}

#[test]
fn a_source_is_judged_as_its_task_deploys_it() {
    for (task, source, rules) in [
        ("copy: {src: a, dest: /etc/ansible/facts.d/a.fact, mode: '0755'}", SCRIPT, ""),
        ("copy: {src: a, dest: /etc/ansible/facts.d/a.fact, mode: 0755}", SCRIPT, ""),
        ("copy: {src: a, dest: /etc/ansible/facts.d/a.fact, mode: 'u=rwx,go=rx'}", SCRIPT, ""),
        ("copy: {src: a, dest: /etc/ansible/facts.d/a.fact, mode: '{{ m }}'}", SCRIPT, ""),
        ("copy: {src: a, dest: /etc/ansible/facts.d/a.fact}", SCRIPT, "missing-execute-bit"),
        ("copy: src=a dest=/etc/ansible/facts.d/a.fact mode=a+x", "{}", "not-runnable"),
        ("copy: {src: a, dest: '{{ dir }}/'}", "{}", "ignored-file"),
        (
            "copy: {src: a, dest: '{{ dir }}/a.fact', mode: '0666', owner: app}",
            "{}",
            "writable-by-others wrong-owner",
        ),
        (
            "ansible.builtin.copy: {src: '{{ item }}', dest: '{{ dir }}/my-{{ item }}.fact'}, loop: '{{ names }}'",
            "{,}",
            "hyphenated-key unparsable",
        ),
        ("copy: {src: a, dest: '{{ dir }}/puppet.fact'}", "{,}", "unparsable"),
        ("copy: {src: a, dest: /etc/facter/facts.d/a.txt}", "a=1", ""),
        ("copy: {src: a, dest: '{{ dir }}/a.fact'}", "$ANSIBLE_VAULT;1.1;AES256\n3132", ""),
        ("copy: {src: a, dest: /etc/motd}", "{,}", ""),
        ("action: copy src=a dest=/etc/ansible/facts.d/a.fact", "{,}", "unparsable"),
        ("action: {module: copy, src: a, dest: '{{ dir }}/a.fact'}", "{,}", "unparsable"),
        ("copy: {src: a, dest: '{{ [dir, role_name ~ \"-x.fact\"] | path_join }}'}", "{}", "hyphenated-key"),
        (
            "copy: {src: '{{ item }}', dest: '{{ dir }}/a.fact'}, with_first_found: [b, a]",
            "{,}",
            "unparsable",
        ),
        ("copy: {content: '{{ lookup(\"file\", \"a\") }}', dest: '{{ dir }}/a.fact'}", "{,}", "unparsable"),
        ("copy: {content: '{{ data | to_nice_yaml }}', dest: '{{ dir }}/a.fact'}", "", "unparsable"),
        (
            "copy: {content: '{{ lookup(\"file\", \"a\") }}', dest: '{{ dir }}/a-b.fact'}",
            "{}",
            "hyphenated-key",
        ),
        ("copy: {content: '{{ ports | to_yaml }}', dest: '{{ dir }}/a.fact'}", "", ""),
        ("lineinfile: {path: '{{ dir }}/a.fact', line: x}", "", ""),
        ("copy: {content: '{\"a\": 1,}', dest: '{{ dir }}/a.fact'}", "", "unparsable"),
        ("copy: {content: {debug: 'no'}, dest: '{{ dir }}/a.fact'}", "", "string-boolean"),
        ("copy: {content: '{{ data | to_json }}', dest: '{{ dir }}/a.fact'}", "", ""),
        (
            "ini_file: {path: '{{ dir }}/a.fact', section: s, option: frozen, value: 'true'}",
            "",
            "incomplete-freeze string-boolean",
        ),
        (
            "template: {src: a, dest: '{{ dir }}/a.fact', variable_start_string: '<<', variable_end_string: '>>'}",
            "{\"a\": \"{{ << b >>\"}",
            "",
        ),
    ] {
        assert_eq!(role(task, source).rules("lint roles").join(" "), rules, "{task}");
    }
}

#[test]
fn only_what_is_certain_of_a_template_is_a_finding() {
    for (mode, source, rules) in [
        ("755", "#!{{ python }}\nprint(f'{{ '{{' }}x}}')", ""),
        ("755", "{# why #}\n{% set a = 1 %}\n#!/bin/sh\r\n", ""),
        (
            "755",
            "#jinja2: variable_start_string:'[%', variable_end_string:'%]'\n#!/usr/bin/python3\nprint(f'{{x!r}}', [% a %])",
            "",
        ),
        ("755", "# {{ ansible_managed }}\n#!/bin/sh\n", "not-runnable"),
        ("755", "#!/bin/sh\necho ${#list[@]}\n", "template-syntax"),
        ("644", "#!{{ python }}\nprint(1)", "missing-execute-bit"),
        ("644", "[run]\nday = {{ '%Y-%m' | strftime }}\n", ""),
        ("644", "[run]\nday = {{ d }}\nfull = 90%\n", "unparsable"),
        ("644", "{{ ansible_managed | comment }}\n[run]\nday = 1\n", ""),
        ("644", "{% macro m() %}junk{% endmacro %}\n{{ m() | to_json }}", ""),
        ("644", "{\"a\": 1, {% if b %}\"b\": 2{% else %}\"b\": 3{% endif %} }", ""),
        ("644", "{\"a\": 1, {% for b in c %}\"{{ b }}\": 2{{ '' if loop.last else ',' }}{% endfor %} }", ""),
        ("644", "{\"frozen\": {{ f | to_json }}, \"expires\": \"{{ e }}\"}", ""),
        (
            "644",
            "{\"frozen\": true, \"ticket\": \"{{ t }}\", \"reason\": \"{{ r }}\", \"expires\": \"{{ e }}\"}",
            "",
        ),
        ("644", "{\"a-b\": {{ x }}, \"on\": \"yes\"}", "hyphenated-key string-boolean"),
        ("644", "{\"a\": \"{{ x }}\",\n}", "unparsable"),
        ("644", "# {{ ansible_managed }}\n{\"a\": 1}", "unparsable"),
        ("644", "[s{% if a %}x{% endif %}]\nb = 1", ""),
        ("644", "{{ ansible_managed | comment }}\n{\"a\": 1}", "unparsable"),
        ("644", "{\"a\": {{ b }}, \"c\": {{ d | bool }} }", "unparsable"),
        ("644", "{\"c\": {{ d | bool | lower }} }", ""),
        ("644", "{\"c\": \"{{ d | bool }}\", \"e\": \"{{d|bool|lower}}\"}", "string-boolean string-boolean"),
        ("644", "{\"c\": \"is {{ d | bool }}\", \"e\": {{ d | bool | to_json }} }", ""),
        ("644", "[s]\nfrozen = {{ d | bool }}\n", "string-boolean"),
        ("644", "[{% for b in c %}\"{{ b }}\", {% endfor %}]", "unparsable"),
        ("644", "[\n{% for b in c %}\n  {{ b | to_json }},\n{% endfor %}\n]", "unparsable"),
        ("644", "[{% for b in c %}{{ b }}{% if not loop.last %},{% endif %}{% endfor %}]", ""),
        ("644", "[\n{% for b in c %}\n  {{ b }},\n{% endfor %}\n  {{ last }}\n]", ""),
        ("644", "{\"a\": \"[{% for b in c %}{{ b }},{% endfor %}]\"}", ""),
        ("644", "# {{ ansible_managed }}\n[s]\n{{ options | to_nice_yaml }}", ""),
        ("644", "{% if a %}{}", "template-syntax"),
    ] {
        let task = format!("template: {{src: a, dest: /etc/ansible/facts.d/a.fact, mode: '{mode}'}}");
        assert_eq!(role(&task, source).rules("lint roles").join(" "), rules, "{source}");
    }
}

#[test]
fn scripts_run_only_when_asked_and_ignored_files_are_passed_over() {
    let sandbox = role("copy: {src: a, dest: /etc/ansible/facts.d/a.fact, mode: '0755'}", SCRIPT);
    sandbox
        .write("roles/loose.fact", SCRIPT)
        .write("roles/.gitignore", "build/\n")
        .write("roles/build/b.fact", "{");
    sandbox.run("lint roles").exits(0).on_stdout("only with `--run`");
    assert_eq!(sandbox.rules("lint roles --run"), ["string-boolean", "string-boolean"]);
    assert_eq!(Sandbox::with("loose.fact", SCRIPT).rules("lint facts"), ["missing-execute-bit"]);
    Sandbox::new().run("lint facts").exits(3);
    sandbox
        .write("roles/site.yml", "- when: ansible_local.a\n  bad: [")
        .run("lint roles")
        .exits(3)
        .on_stdout("site.yml:2");
}

#[test]
fn plays_are_checked_against_the_facts() {
    let sandbox = Sandbox::with("app.fact", "[s]\nenabled = no\ncount = 3\n");
    sandbox
        .write("facts/exception.fact", r#"{"frozen": false}"#)
        .script("facts/live.fact", "echo {}")
        .policy("severity: {string-boolean: off}");
    for (when, rules) in [
        ("not (ansible_local.exception.frozen | default(false) | bool)", "fail-open-guard"),
        ("not ansible_local['exception'].get('frozen')", "fail-open-guard"),
        ("ansible_local.live.maintenance is not defined", "fail-open-guard"),
        ("not (ansible_local.exception.frozen | default(true))", ""),
        ("ansible_local.exception is not defined or not ansible_local.exception.frozen", "fail-open-guard"),
        ("not (ansible_local.exception.frozen | bool | default(false))", "fail-open-guard"),
        (
            "not (ansible_local.exception.frozen is defined and ansible_local.exception.frozen)",
            "fail-open-guard",
        ),
        ("ansible_local.exception.frozen is defined and not ansible_local.exception.frozen", ""),
        ("ansible_local.live.debug | default(false)", ""),
        ("hostvars[h]['ansible_local']['app'].s.enabled", "string-condition"),
        ("x and not (ansible_local.app | d({})).s.enabled | d(false)", "string-condition"),
        ("ansible_local.app.s.enabled | bool or ansible_local.app.s.enabled == 'no'", ""),
        ("ansible_local.app.s.enabled | d() and ansible_local.app.s.enabled | bool", ""),
        ("ansible_local.app.s.enabled is defined and ansible_local.app.s.enabled", "string-condition"),
        ("ansible_local.exceptions is defined", "unknown-fact"),
        ("ansible_facts.ansible_local.app.s.colour == 1", "unknown-fact"),
        ("ansible_local.elsewhere.x or ansible_local.app.s.count.isdigit()", ""),
        ("ansible_facts['local'].app", "unreachable-fact"),
        ("ansible_local.my-app.version == 1", "unreachable-fact"),
        ("ansible_local.live.keys", "unreachable-fact"),
        ("ansible_local.live.keys() or ansible_local.live['items'] or ansible_local.live.n-1", ""),
    ] {
        sandbox.write("site.yml", format!("- hosts: all\n  tasks:\n    - ping:\n      when: >-\n        {when}\n      vars: {{a: !unsafe '{{{{ ansible_local.a-b }}}}'}}\n"));
        let findings = &sandbox.json("lint")["findings"];
        assert_eq!(column(findings, "rule").join(" "), rules, "{when}");
        assert!(column(findings, "line").iter().all(|line| line == "5"), "{findings}");
    }
    sandbox
        .write("site.yml", "- debug: {msg: '{{ ansible_local.real.a }} {{ ansible_local.elsewhere }}'}")
        .write("cache/h", r#"{"ansible_local": {"real": {"a": 1}}}"#);
    assert_eq!(column(&sandbox.json("lint --against cache")["findings"], "key"), ["elsewhere"]);
    sandbox.write("cache/down", r#"{"unreachable": true}"#);
    sandbox.run("lint --against cache --fail-on error").exits(3).on_stdout("lacks the facts of 1 host");
}

#[test]
fn drift_is_what_no_source_explains() {
    let sandbox = Sandbox::new();
    for name in ["same", "edited", "rendered", "stray", "console"] {
        sandbox.write(&format!("facts/{name}.fact"), "{}");
    }
    sandbox
        .write("repo/same.fact", "{}")
        .write("repo/edited.fact", "[]")
        .write("repo/rendered.fact.j2", "{{ x }}");
    let findings = &sandbox.policy("allow_unmanaged: [console]").json("audit facts --repo repo")["findings"];
    assert_eq!(
        [column(findings, "key"), column(findings, "rule")],
        [["edited", "stray"], ["drifted-file", "unmanaged-file"]]
    );
}

#[test]
fn a_schema_violation_points_at_its_line_and_hides_the_value() {
    let sandbox = Sandbox::with("app.fact", "{\n\"pin\": \"hunter2\",\n\"extra\": 1\n}");
    let schema = json!({"properties": {"pin": {"$ref": "pin.json"}}, "additionalProperties": false});
    sandbox
        .write("schemas/app.json", schema.to_string())
        .write("schemas/pin.json", r#"{"pattern": "^[0-9]+$"}"#)
        .policy("schemas: {app: schemas/app.json}");
    for command in ["lint facts --format json", "audit facts --format json"] {
        assert_eq!(column(&sandbox.run(command).omits("hunter2").json()["findings"], "line"), ["2", "3"]);
    }
    sandbox.policy("schemas: {app: {type: 7}}").run("lint facts").exits(2).on_stderr("factsd.yml:1");
}

#[test]
fn fixes_are_graded_lose_nothing_and_settle_in_one_run() {
    let sandbox = Sandbox::with("bom.fact", "\u{feff}{\"a\": 1}");
    sandbox
        .write("facts/data.fact", "{}")
        .chmod("facts/data.fact", 0o755)
        .write("facts/run.fact", "#!/bin/sh\r\necho {}\r\n");
    sandbox.write("facts/my-app.fact", "{\"build-id\":  \"Yes\", \"a-b\": 1, \"a_b\": 2}");
    sandbox.write("facts/rack.fact", "# why\n[Rack]\nRow = \"7\"\nslot-id = 4 ; top\nlit = off\nzip = 007\n");
    sandbox.write("site.yml", "- when: ansible_local['my-app']['build-id'] | bool\n");

    sandbox
        .run("lint --unsafe-fixes --diff")
        .exits(1)
        .on_stdout("rename to facts/my_app.fact")
        .on_stderr("affected: site.yml:1");
    sandbox.run("lint --fix");
    assert_eq!(
        (sandbox.read("facts/bom.fact"), sandbox.mode("facts/data.fact"), sandbox.mode("facts/run.fact")),
        ("{\"a\": 1}".into(), 0o644, 0o644)
    );
    sandbox.run("lint --unsafe-fixes").on_stderr("`a_b` exists");
    let facts = sandbox.run("collect facts").exits(0).json();
    assert_eq!(
        facts["rack"],
        json!({"Rack": {"Row": "7", "slot_id": 4, "lit": false, "zip": "007"}, "_comments": ["# why", "slot-id: ; top"]})
    );
    assert_eq!(
        (sandbox.read("facts/my_app.fact"), &facts["run"]),
        ("{\"build_id\":  true, \"a-b\": 1, \"a_b\": 2}".into(), &json!({}))
    );
    assert_eq!(sandbox.run("lint --unsafe-fixes --diff").exits(0).stdout, "");
}

#[test]
fn ignores_that_are_unused_or_expired_are_reported() {
    let sandbox = Sandbox::with("a-b.fact", "{}");
    sandbox.policy("ignore:\n- {rule: hyphenated-key, reason: vendor, expires: 2001-01-01}\n- {rule: empty-fact, reason: gone}\n- {rule: wrong-owner, reason: audits}");
    assert_eq!(sandbox.rules("lint facts"), ["expired-ignore", "hyphenated-key", "unused-ignore"]);
    assert_eq!(sandbox.rules("lint facts/a-b.fact"), ["expired-ignore", "hyphenated-key"]);
}

#[test]
fn a_baseline_never_takes_the_place_of_a_special_file() {
    let sandbox = Sandbox::with("app.fact", "{}");
    sandbox.shell("mkfifo pipe; $FACTSD lint facts --write-baseline pipe").exits(2);
    sandbox.shell("test -p pipe").exits(0);
}

#[test]
fn a_baseline_hides_old_findings_but_never_an_expired_freeze() {
    let sandbox = Sandbox::with("app.fact", r#"{"build-id": 1}"#);
    sandbox.run("lint facts --write-baseline known.json").exits(0);
    assert_eq!(sandbox.read("known.json"), include_str!("../../formats/baseline-1.json"));
    sandbox.write("facts/app.fact", "{\n\"new-key\": 1, \"build-id\": 1}");
    assert_eq!(column(&sandbox.json("lint . --baseline known.json")["findings"], "key"), ["app.new-key"]);
    sandbox.write("facts/exception.fact", freeze("CHG1", &day(-1)));
    assert_eq!(sandbox.rules("lint facts --write-baseline known.json"), ["expired-freeze"]);
}

#[test]
fn a_guard_that_fails_closed_is_fine_and_a_linked_role_is_followed() {
    let sandbox = role("copy: {src: a, dest: /etc/ansible/facts.d/a.fact}", "{,}");
    sandbox.write("repo/roles/README", "").link("repo/roles/r", "../../roles/r");
    sandbox.write("repo/site.yml", "- {fail: , when: ansible_local.e.frozen is not defined}\n- debug: msg={{ ansible_local.e.frozen | d(false) }}");
    assert_eq!(sandbox.rules("lint repo"), ["unparsable"]);
}

#[test]
fn a_file_for_each_host_is_found_and_a_guard_is_followed_through_a_variable() {
    let sandbox = role("copy: {src: 'facts/{{ inventory_hostname }}.json', dest: '{{ dir }}/host.fact'}", "");
    sandbox
        .write("roles/r/files/facts/web1.json", freeze("CHG1", &day(30)))
        .write("roles/r/files/facts/web2.json", "{,}");
    assert_eq!(column(&sandbox.json("lint roles")["findings"], "path"), ["roles/r/files/facts/web2.json"]);
    sandbox.write("site.yml", "- vars: {cc: '{{ ansible_local.e.change_control | default({}) }}'}\n  when: not cc.frozen | d(false)");
    assert_eq!(column(&sandbox.json("lint site.yml")["findings"], "key"), ["e.change_control.frozen"]);
}

#[test]
fn a_task_that_may_deploy_any_name_is_named_and_hides_no_drift() {
    let sandbox = role("copy: {src: a, dest: '{{ dir }}/a.fact'}", "{}");
    sandbox.write("facts/a.fact", "[]").write("facts/stray.fact", "{}");
    let task = "- copy: {content: '{}', dest: '/etc/ansible/facts.d/{{ NAME }}.fact'}";
    sandbox.write("roles/web/tasks/main.yml", task.replace("NAME", "role_name"));
    assert_eq!(sandbox.rules("audit facts --repo roles"), ["drifted-file", "unmanaged-file"]);
    sandbox.write("roles/web/tasks/main.yml", task);
    let report = sandbox
        .run("audit facts --repo roles --format json")
        .on_stderr("web/tasks/main.yml:1 may deploy any name")
        .json();
    assert_eq!(column(&report["findings"], "rule"), ["drifted-file"]);
    assert!(report["summary"]["not_checked"].to_string().contains("unmanaged-file"));
}

#[test]
fn a_file_that_a_task_edits_keeps_its_format() {
    let ini = "[s]\nfrozen = false\n";
    let sandbox = role("copy: {src: a, dest: '{{ dir }}/a.fact'}", ini);
    sandbox.write("site.yml", "- lineinfile: {path: /etc/ansible/facts.d/a.fact, line: frozen = true}");
    sandbox.run("lint --unsafe-fixes").on_stderr("a task edits it");
    assert_eq!(sandbox.read("roles/r/files/a"), ini);
}

#[test]
fn what_lint_prints_suits_the_tools_that_read_it() {
    let sandbox = Sandbox::with("a.fact", "\u{feff}{\r\n\t\"a\": 1}\r\n");
    sandbox.shell("$FACTSD lint \"$(pwd -P)\" --format github").on_stdout("file=facts/a.fact,");
    sandbox.shell("$FACTSD lint --diff | git apply && $FACTSD lint").exits(0);
    sandbox
        .write("facts/b.fact.j2", freeze("{{ ticket }}", "2001-01-01"))
        .run("lint")
        .on_stdout("under {{ ... }} expired");
}

#[test]
fn an_edit_explains_drift_but_deploys_nothing() {
    let sandbox = Sandbox::with("a.fact", "[]");
    sandbox.write("facts/b.fact", "{}").write("repo/a.fact", "{}").write("repo/run.fact", SCRIPT);
    sandbox
        .write("repo/site.yml", "- replace: {path: '/etc/ansible/facts.d/{{ item }}.fact'}\n  loop: [a, b]");
    assert_eq!(sandbox.rules("lint repo"), ["missing-execute-bit"]);
    assert_eq!(sandbox.rules("audit facts --repo repo"), ["unmanaged-file"]);
}

#[test]
fn what_only_resembles_a_fact_or_its_variable_is_left_alone() {
    let sandbox = role("copy: {src: 'artifacts/{{ build }}', dest: '{{ dir }}/a.fact'}", "");
    sandbox.write("roles/r/files/artifacts/install.sh", SCRIPT);
    let looped = "- {loop_control: {loop_var: app}, when: not app.maintenance | d(false)}";
    sandbox.write("roles/site.yml", format!("- vars: {{app: '{{{{ ansible_local.app }}}}'}}\n{looped}"));
    sandbox.write("roles/long.fact.j2", format!("[{{{{ '{}' | bool | to_json }}}}]", "x".repeat(70_000)));
    sandbox.run("lint roles").exits(0);
}
