//! `lint` follows a play's tasks in order, with the variables and the files that Ansible would find.

use serde_json::Value;

use crate::sandbox::{Sandbox, column, day};

const SCRIPT: &str = "#!/bin/sh\necho '{}'\n";

/// `DIR` stands for the facts directory.
fn play(tasks: &[&str]) -> String {
    let tasks: String = tasks.iter().map(|task| format!("    - {{{task}}}\n")).collect();
    format!("- hosts: all\n  tasks:\n{}", tasks.replace("DIR", "/etc/ansible/facts.d"))
}

/// The rules of the findings above a note, sorted.
fn raised(sandbox: &Sandbox) -> String {
    let report = sandbox.json("lint");
    let findings =
        report["findings"].as_array().unwrap().iter().filter(|finding| finding["severity"] != "note");
    let mut rules = column(&findings.cloned().collect(), "rule");
    rules.sort();
    rules.join(" ")
}

fn assert_plays(files: &[(&str, &str)], rows: &[(&[&str], &str)]) {
    let mut wrong = Vec::new();
    for (tasks, rules) in rows {
        let sandbox = Sandbox::new();
        for (name, text) in files {
            sandbox.write(name, text.replace("DIR", "/etc/ansible/facts.d"));
        }
        let found = raised(sandbox.write("site.yml", play(tasks)));
        if found != *rules {
            wrong.push(format!("{tasks:?} gave `{found}`, not `{rules}`"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn each_stored_case_gives_its_rule() {
    let cases: Value = serde_json::from_str(include_str!("../../cases/lint.json")).unwrap();
    let mut wrong = Vec::new();
    for (name, case) in cases.as_object().unwrap() {
        let sandbox = Sandbox::new();
        for (path, file) in case["files"].as_object().unwrap() {
            sandbox.write(path, file["text"].as_str().unwrap());
        }
        let found = raised(&sandbox);
        let is_right = case["rule"].as_str().map_or(found.is_empty(), |rule| found.contains(rule));
        if !is_right {
            wrong.push((name, found));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_fact_is_judged_once_as_its_tasks_leave_it() {
    let option = |name: &str, value: &str| {
        format!("ini_file: {{path: DIR/my-app.fact, section: s, option: {name}, value: '{value}'}}")
    };
    let (flag, ticket, reason) = (option("frozen", "1"), option("ticket", "CHG1"), option("reason", "r"));
    assert_plays(
        &[("files/run", SCRIPT), ("files/seed", "[s]\n"), ("files/json", "{}\n")],
        &[
            (&["copy: {src: run, dest: DIR/a.fact}", "file: {path: DIR/a.fact, mode: a+x}"], ""),
            (&["copy: {src: run, dest: DIR/a.fact}", "shell: chmod +x DIR/a.fact"], ""),
            (
                &[
                    "copy: {src: run, dest: DIR/a.fact, mode: '0755'}",
                    "file: {path: DIR/a.fact, mode: '0644'}",
                ],
                "missing-execute-bit",
            ),
            (
                &[
                    "copy: {src: json, dest: DIR/a.fact}, when: a",
                    "file: {path: DIR/a.fact, mode: '0755'}, when: b",
                ],
                "",
            ),
            (&["copy: {content: '{,}', dest: DIR/a.fact}", "copy: {src: json, dest: DIR/a.fact}"], ""),
            (
                &["copy: {content: '{,}', dest: DIR/a.fact}", "copy: {src: json, dest: DIR/a.fact}, when: b"],
                "unparsable",
            ),
            (&["copy: {src: seed, dest: DIR/a.fact}"], "empty-fact"),
            (&["copy: {src: seed, dest: DIR/a.fact}", "script: fill.sh"], ""),
            (&["copy: {src: json, dest: DIR/a.json}"], "ignored-file"),
            (&["copy: {src: json, dest: DIR/a.json}", "slurp: {src: DIR/a.json}"], ""),
            (
                &["copy: {src: seed, dest: DIR/a.fact}", "lineinfile: {path: DIR/a.fact, line: on = yes}"],
                "string-boolean",
            ),
            (
                &["copy: {src: json, dest: DIR/a.fact}", "lineinfile: {path: DIR/a.fact, line: a = 1}"],
                "unparsable",
            ),
            (&["copy: {src: seed, dest: DIR/a.fact}", "replace: {path: DIR/a.fact, regexp: x}"], ""),
            (&["lineinfile: {path: DIR/a.fact, line: a = 1, create: true}"], "unparsable"),
            (&["lineinfile: {path: DIR/a.fact, line: '{{ item }}', create: true}, loop: ['[s]', a = 1]"], ""),
            (&["blockinfile: {path: DIR/a.fact, block: '{\"a\": 1}', create: true}"], "unparsable"),
            (&["blockinfile: {path: DIR/a.fact, block: \"[s]\\na = 1\", create: true}"], ""),
            (
                &[
                    "copy: {src: seed, dest: DIR/a.fact}",
                    "lineinfile: {path: DIR/a.fact, line: a = 1}, when: x",
                    "lineinfile: {path: DIR/a.fact, line: a = 2}, when: not x",
                ],
                "",
            ),
            (
                &[
                    "file: {path: DIR/a.fact, state: touch}",
                    "ini_file: {path: DIR/a.fact, section: s, option: a, value: b}",
                ],
                "",
            ),
            (
                &[&flag, &ticket, &reason, &option("expires", "2001-01-01")],
                "expired-freeze hyphenated-key string-boolean",
            ),
            (&["copy: {content: {a: '{{ x | bool }}', b: '{{ y | d(\"z\") }}'}, dest: DIR/a.fact}"], ""),
            (
                &["copy: {content: '{{ data | to_json }}', dest: DIR/a.fact}, vars: {data: {a-b: 1}}"],
                "hyphenated-key",
            ),
        ],
    );
}

#[test]
fn every_task_that_touches_the_directory_is_judged() {
    assert_plays(
        &[("files/run", SCRIPT), ("files/all/a.fact", "{}")],
        &[
            (&["shell: rm -rf DIR"], "erases-facts"),
            (&["shell: cd /; sudo rm -f DIR/*.fact"], "erases-facts"),
            (&["command: rm -f DIR/*"], ""),
            (&["command: rm DIR/old.fact"], ""),
            (&["shell: 'echo \"rm -rf DIR\" # rm -rf DIR'"], ""),
            (&["file: {path: /etc/ansible, state: absent}"], "erases-facts"),
            (&["file: {path: DIR, state: absent}, when: uninstall"], ""),
            (&["file: {path: DIR, state: absent}, delegate_to: localhost"], ""),
            (&["file: {path: 'DIR/{{ name }}', state: absent}"], ""),
            (&["synchronize: {src: all/, dest: DIR/, delete: true}"], "erases-facts"),
            (&["synchronize: {src: all/, dest: DIR/}"], ""),
            (&["copy: {src: all, dest: DIR/}"], "wrong-fact-path"),
            (&["copy: {src: all/, dest: DIR, mode: '0755'}"], "not-runnable"),
            (&["copy: {src: all/, dest: DIR}", "shell: chmod -R 755 DIR"], "not-runnable"),
            (
                &["file: {path: DIR, recurse: true, mode: '0755'}", "copy: {src: all/, dest: DIR}"],
                "not-runnable",
            ),
            (&["copy: {src: all/, dest: DIR}", "file: {path: DIR, recurse: true, mode: 'u=rwX,go=rX'}"], ""),
            (&["file: {path: DIR, recurse: true, mode: '0755'}", "copy: {src: run, dest: DIR/b.fact}"], ""),
            (&["file: {path: DIR, state: directory, owner: app}"], "wrong-owner"),
            (&["file: {path: DIR, state: directory, mode: '0777'}", "file: {path: DIR, mode: go-w}"], ""),
            (&["shell: \"echo '{\\\"a\\\": 1,}' > DIR/a.fact\""], "unparsable"),
            (&["shell: \"echo '[s]' >DIR/a.fact && echo a=1 >>DIR/a.fact 2>/dev/null\""], ""),
            (&["shell: \"cat >DIR/a.fact <<END\\n[s]\\non = yes\\nEND\\n\""], "string-boolean"),
            (&["shell: 'make-facts | tee DIR/a-b.fact'"], "hyphenated-key"),
            (
                &["copy: {src: run, dest: /opt/run}", "file: {src: /opt/run, dest: DIR/a.fact, state: link}"],
                "missing-execute-bit",
            ),
            (&["file: {src: /opt/run, dest: DIR/a.fact, state: link}"], ""),
            (&["copy: {src: all/a.fact, dest: /etc/ansible/facts/}"], "wrong-fact-path"),
            (
                &[
                    "copy: {src: all/a.fact, dest: /etc/ansible/facts/}",
                    "setup: {fact_path: /etc/ansible/facts}",
                ],
                "",
            ),
            (
                &["copy: {src: all/a.fact, dest: DIR/}", "setup: {fact_path: /etc/ansible/fact.d}"],
                "wrong-fact-path",
            ),
            (&["copy: {src: all/a.fact, dest: /opt/site/}"], ""),
        ],
    );
}

#[test]
fn a_variable_has_the_value_that_its_own_play_or_role_gives_it() {
    let task = "- copy: {content: '{}', dest: 'DIR/{{ name }}.fact', mode: '{{ mode }}'}";
    assert_plays(
        &[
            ("roles/a/tasks/main.yml", task),
            ("roles/a/defaults/main.yml", "{name: a, mode: '0644'}"),
            ("roles/b/tasks/main.yml", "- debug: {msg: x}"),
            ("roles/b/defaults/main.yml", "{name: b-b, mode: '0755'}"),
            ("roles/c/meta/main.yml", "dependencies: [{role: a, mode: '0666'}]"),
            ("open.yml", "mode: '0666'"),
        ],
        &[
            (&["import_role: {name: b}", "import_role: {name: a}"], ""),
            (&["include_role: {name: a}, vars: {mode: '0755'}"], "not-runnable"),
            (&["include_role: {name: a}, vars: {name: '{{ item }}'}, loop: [x, y-z]"], "hyphenated-key"),
            (&["set_fact: {mode: '0755'}", "import_role: {name: a}"], "not-runnable"),
            (&["import_role: {name: a}", "set_fact: {mode: '0755'}, when: x", "import_role: {name: a}"], ""),
            (&["import_role: {name: c}"], "writable-by-others"),
            (&["include_vars: open.yml", "import_role: {name: a}"], "writable-by-others"),
            (&["command: x, register: mode", "import_role: {name: a}"], ""),
        ],
    );
}

#[test]
fn a_loop_takes_only_the_items_that_its_condition_lets_through() {
    let looped = |when: &str| {
        format!(
            "copy: {{src: '{{{{ item.src }}}}', dest: 'DIR/{{{{ item.src }}}}.fact', mode: '0755'}}, when: '{when}', \
             loop: [{{src: run, script: true}}, {{src: data}}]"
        )
    };
    assert_plays(
        &[("files/run", SCRIPT), ("files/data", "{}")],
        &[
            (&[&looped("item.script | d(false)")], ""),
            (&[&looped("item.src not in [\"data\"]")], ""),
            (&[&looped("item.src is match(\"r\")")], ""),
            (&[&looped("item.script is not defined")], "not-runnable"),
        ],
    );
}

#[test]
fn a_fact_is_gathered_before_it_is_read() {
    let (write, read) =
        ("copy: {content: '{\"a\": 1}', dest: DIR/a.fact}", "debug: {msg: '{{ ansible_local.a.a }}'}");
    let notifying = format!("{write}, notify: gather");
    assert_plays(
        &[],
        &[
            (&[write, read], "read-before-gather"),
            (&[write, "setup: {filter: ansible_local}", read], ""),
            (&[&notifying, read], "read-before-gather"),
            (&[&notifying, "meta: flush_handlers", read], ""),
            (&[write, "include_role: {name: from.galaxy}", read], ""),
            (&[write, "debug: {msg: '{{ ansible_local.a.a | d(0) }}'}"], ""),
            (&[write, &format!("{read}, when: ansible_local.a is defined")], ""),
            (&[read, write, read], ""),
        ],
    );
}

#[test]
fn a_read_must_suit_the_type_of_the_fact() {
    let facts = [
        ("facts.d/j.fact", r#"{"on": true, "n": 1, "list": []}"#),
        ("facts.d/i.fact", "[s]\nn = 1\n"),
        ("t.fact.j2", r#"{"any": {{ x }}, "text": "{{ y }}", "by": {"{{ key }}": 1}}"#),
    ];
    let rows = [
        ("ansible_local.j.on == \"true\"", "type-mismatch"),
        ("ansible_local.j.on in [\"yes\", \"true\"]", "type-mismatch"),
        ("ansible_local.j.on == \"true\" or ansible_local.j.on == true", ""),
        ("ansible_local.j.on | lower == \"true\"", ""),
        ("ansible_local.j.n == \"1\"", "type-mismatch"),
        ("ansible_local.j.list", "type-mismatch"),
        ("not ansible_local.j.list", ""),
        ("ansible_local.i.s.n > 0", "type-mismatch"),
        ("ansible_local.i.s.n | int > 0", ""),
        ("ansible_local.t.any == \"1\" and ansible_local.t.by.other == 1", ""),
        ("ansible_local.t.text == 1", "type-mismatch"),
        ("ansible_local.t.nothing is defined", "unknown-fact"),
        ("ansible_local.exception.change_control.frozen != \"true\"", "type-mismatch"),
        ("ansible_local.j.on &&", "template-syntax"),
        ("a = b", "template-syntax"),
    ];
    let tasks = rows.map(|(when, _)| format!("ping: , when: '{when}'"));
    let tasks = tasks.each_ref().map(|task| [task.as_str()]);
    assert_plays(
        &facts,
        &tasks.iter().zip(rows).map(|(task, (_, rules))| (&task[..], rules)).collect::<Vec<_>>(),
    );
}

#[test]
fn an_upgrade_or_a_reboot_needs_a_guard_where_freezes_are_used() {
    let guard = "factsd.core.freeze_guard: , register: g";
    let freezes = ("group_vars/db.yml", "patching_exempt: true");
    assert_plays(
        &[freezes],
        &[
            (&["apt: {upgrade: dist}"], "unguarded-change"),
            (&["shell: sleep 2 && shutdown -r now"], "unguarded-change"),
            (&["apt: {name: vim}", "command: apt-get update", "reboot: , delegate_to: other"], ""),
            (&[guard, "reboot: "], "unguarded-change unused-guard"),
            (&[guard, "reboot: , when: g.may_change", "dnf: {name: '*', state: latest}"], "unguarded-change"),
            (&[guard, "meta: end_host, when: not g.may_change", "reboot: "], ""),
            (&[guard, "set_fact: {go: '{{ g.may_change }}'}", "block: [{reboot: }], when: go"], ""),
            (&["factsd.core.freeze_guard: , register: g, failed_when: not g.may_change", "reboot: "], ""),
            (&["import_role: {name: factsd.core.skip_frozen}", "reboot: "], ""),
            (&["reboot: , when: not patching_exempt"], ""),
        ],
    );
    let enforced =
        ("ansible.cfg", "[defaults]\nvars_plugins_enabled = host_group_vars, factsd.core.enforce\n");
    assert_plays(&[freezes, enforced], &[(&["reboot: "], "")]);
    let warning = ("factsd.yml", "enforcement: warn");
    assert_plays(&[freezes, enforced, warning], &[(&["reboot: "], "unguarded-change")]);
}

#[test]
fn the_freezes_of_the_inventory_and_the_calendar_are_linted() {
    let freeze =
        |expires: &str| format!("factsd_freezes:\n  - ticket: CHG1\n    reason: r\n    expires: {expires}\n");
    let mut wrong = Vec::new();
    for (file, text, expected) in [
        ("host_vars/db.yml", freeze("2001-01-01"), "expired-freeze:4"),
        ("host_vars/db.yml", freeze(&day(30)), ""),
        ("host_vars/db.yml", freeze("'{{ end }}'"), ""),
        ("group_vars/db.yml", "factsd_freezes: [{ticket: CHG1}]".into(), "incomplete-freeze:1"),
        (
            "hosts.yml",
            "all:\n  hosts:\n    db: {no_patch: true, no_patch_expires: 2001-01-01}".into(),
            "expired-freeze:3",
        ),
        (
            "inventory/hosts",
            "[db]\ndb01 no_patch=true no_patch_expires=2001-01-01\n".into(),
            "expired-freeze:2",
        ),
        ("hosts.ini", "[db:vars]\npatching_exempt = maybe\n".into(), "unclear-flag:2"),
        ("factsd.yml", "calendar:\n  - {reason: year end, expires: 2001-01-01}".into(), "expired-freeze:2"),
        ("factsd.yml", "calendar:\n  - {reason: trading, during: Moonday}".into(), "unclear-flag:2"),
        ("factsd.yml", "calendar:\n  - {reason: trading, during: Mon-Fri 07:00-19:00}".into(), ""),
    ] {
        let findings = &Sandbox::with("a.fact", "{}").write(file, &text).json("lint")["findings"];
        let found =
            [column(findings, "path"), column(findings, "rule"), column(findings, "line")].concat().join(":");
        if found != if expected.is_empty() { String::new() } else { format!("{file}:{expected}") } {
            wrong.push((text, found));
        }
    }
    assert_eq!(wrong, []);
}

#[test]
fn what_could_not_be_seen_is_said() {
    let sandbox = || {
        let sandbox = Sandbox::new();
        sandbox.write("roles/r/tasks/main.yml", "- debug: {var: ansible_local.agent.version}");
        sandbox
    };
    sandbox().run("lint").exits(0).on_stdout("Plays read 1 fact whose source was not found: agent.");
    sandbox().write("roles/r/files/chart.yml", "a: {{ b }}: [").run("lint").exits(0);
    sandbox().write("roles/r/tasks/more.yml", "- a: [").run("lint").exits(3).on_stdout("more.yml:");
    for link in ["roles/gone", "roles/r/tasks/gone.yml", "roles/r/gone.j2"] {
        sandbox().link(link, "nowhere").run("lint").exits(3).on_stdout("leads nowhere");
    }
}

#[test]
fn a_tests_fixture_and_a_file_that_no_task_deploys_prove_nothing() {
    let fixture = play(&["copy: {content: '{\"a\": 1}', dest: DIR/site.fact}"]);
    assert_plays(
        &[("molecule/default/prepare.yml", &fixture)],
        &[(&["debug: {var: ansible_local.site.b}"], "")],
    );
    assert_plays(&[("files/run.fact", SCRIPT)], &[(&["ping: "], "")]);
}

#[test]
fn includes_that_never_end_are_cut_short() {
    let sandbox = Sandbox::new();
    sandbox
        .write("site.yml", play(&["import_tasks: t0.yml", "import_tasks: loop.yml"]))
        .write("loop.yml", "- import_tasks: loop.yml");
    sandbox.write("t0.yml", "- ping:").run("lint").exits(0);
    for number in 0..30 {
        sandbox.write(&format!("t{number}.yml"), format!("- import_tasks: t{}.yml\n", number + 1).repeat(2));
    }
    sandbox.run("lint").exits(3).on_stdout("more tasks than can be followed");
}

#[test]
fn advice_is_safe_to_follow() {
    let help = |task: &str| {
        column(&Sandbox::new().write("site.yml", play(&[task])).json("lint")["findings"], "help").concat()
    };
    assert!(
        help("ping: , when: not ansible_local.a.maintenance | d(false)").contains("`flags: [maintenance]`")
    );
    let private =
        |content: &str| help(&format!("copy: {{content: '{content}', dest: DIR/a.fact, mode: '0600'}}"));
    assert!(private(r#"{"a": 1}"#).contains("0644"));
    for secret in [r#"{"db_password": "x"}"#, r#"{"a": "{{ vault_a }}"}"#] {
        assert!(private(secret).contains("`become`") && !private(secret).contains("0644"), "{secret}");
    }
    let sandbox = Sandbox::with("a.fact", r#"{"token": "x"}"#);
    sandbox.chmod("facts/a.fact", 0o600).run("audit facts").on_stdout("`become`").omits("0644");
}

#[test]
fn a_fix_leaves_a_string_alone_that_a_play_compares_with_text() {
    let sandbox = Sandbox::with("a.fact", r#"{"x": "true", "y": "true"}"#);
    sandbox.write("facts/b.fact", "[s]\nx = yes\n");
    sandbox.write(
        "site.yml",
        play(&["ping: , when: ansible_local.a.x == 'true' and ansible_local.b.s.x != 'yes'"]),
    );
    sandbox.run("lint --unsafe-fixes").on_stderr("`a.x` stays a string");
    assert_eq!(
        [sandbox.read("facts/a.fact"), sandbox.read("facts/b.fact")],
        [r#"{"x": "true", "y": true}"#, "[s]\nx = yes\n"]
    );
}

#[test]
fn a_baselines_entry_for_one_freeze_does_not_hide_another_tickets() {
    let freeze = |ticket: &str| format!(r#"{{"frozen": true, "ticket": "{ticket}", "reason": "r"}}"#);
    let stored = include_str!("../../formats/baseline-1-tickets.json");
    let sandbox = Sandbox::with("a.fact", freeze("CHG1"));
    sandbox.run("lint facts --write-baseline known.json").exits(0);
    assert_eq!(sandbox.read("known.json"), stored);
    sandbox.write("facts/a.fact", freeze("CHG2"));
    assert_eq!(sandbox.rules("lint facts --baseline known.json"), ["incomplete-freeze", "unused-ignore"]);
    // As the first release wrote it.
    sandbox
        .write("known.json", stored.replace(r#""ticket": "CHG1","#, ""))
        .run("lint facts --baseline known.json")
        .exits(0);
}

#[test]
fn what_stands_in_for_a_templates_output_never_shows() {
    let sandbox = Sandbox::new();
    sandbox.write("a.fact.j2", r#"{"frozen": true, "ticket": "CHG1111111", "reason": "{{ r }}", "owner": "{{ o }}", "expires": "2001-01-01"}"#);
    sandbox.write("site.yml", play(&["copy: {content: '{}', dest: 'DIR/my-{{ x }}.fact'}"]));
    sandbox
        .run("lint")
        .on_stdout("under CHG1111111 expired")
        .on_stdout("ask {{ ... }}; then")
        .on_stdout("`my-{{ ... }}`");
    sandbox
        .run("lint --format sarif")
        .on_stdout("ask {{{{ ... }}}}")
        .on_stdout("\"endColumn\"")
        .on_stdout("fullDescription");
}

#[test]
fn a_string_boolean_or_a_hyphen_is_a_note_only_if_it_is_read_and_always_safely() {
    let (flag, hyphen) = ("copy: {src: flag.fact, dest: DIR/}", "copy: {src: my-app.fact, dest: DIR/}");
    let when = |condition: &str| format!("ping: {{}}, when: \"{condition}\"");
    let (converted, tested) =
        (when("ansible_local.flag.s.a | default(0) | bool"), when("ansible_local.flag.s.a"));
    let defined = when("ansible_local.flag.s.a is defined");
    assert_plays(
        &[("files/flag.fact", "[s]\na = no\n")],
        &[
            (&[&converted, flag], ""),
            (&["debug: {msg: '{{ ansible_local.flag.s.a }}'}", &defined, flag], ""),
            (&[flag], "string-boolean"),
            (&[&defined, flag], ""),
            (&[&when("ansible_local.flag.s.a | lower in ['no', 'off']"), flag], ""),
            (&[&when("ansible_local.flag.s.a | lower"), flag], "string-boolean"),
            (&[&when("ansible_local.flag.s.a == wanted"), flag], "string-boolean"),
            (&[&when("other | default(ansible_local.flag.s.a)"), flag], "string-boolean"),
            (&[&converted, &when("ansible_local.flag.s[key]"), flag], "string-boolean"),
            (&[&converted, &tested, flag], "string-boolean string-condition"),
            (&[&converted, "set_fact: {a: '{{ ansible_local.flag.s.a }}'}", flag], "string-boolean"),
        ],
    );
    let (bracketed, dotted) = (when("ansible_local['my-app'].a == 1"), when("ansible_local.my-app.a == 1"));
    assert_plays(
        &[("files/my-app.fact", r#"{"a": 1}"#)],
        &[
            (&[&bracketed, hyphen], ""),
            (&[hyphen], "hyphenated-key"),
            (&[&bracketed, &dotted, hyphen], "hyphenated-key unreachable-fact"),
        ],
    );
}

#[test]
fn a_read_is_reported_where_nothing_can_have_gathered() {
    let reads = "- {hosts: all, gather_facts: false, tasks: [debug: {msg: '{{ ansible_local.a.b }}'}]}\n";
    let mut wrong = Vec::new();
    for (setting, before, rules) in [
        ("", "", "read-before-gather"),
        ("", "- {hosts: all}\n", ""),
        ("gathering = explicit", "- {hosts: all}\n", "read-before-gather"),
        ("fact_caching = jsonfile", "", ""),
        ("", "- {hosts: all, gather_facts: false, tasks: [setup: {}]}\n", ""),
        ("", "- {hosts: all, gather_facts: false, roles: [from.galaxy]}\n", ""),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write("ansible.cfg", format!("[defaults]\n{setting}\n"))
            .write("site.yml", format!("{before}{reads}"));
        wrong.extend((raised(&sandbox) != rules).then_some((setting, before)));
    }
    assert_eq!(wrong, []);
}

#[test]
fn a_file_that_is_no_yaml_is_unseen_unless_it_is_a_template() {
    let mut wrong = Vec::new();
    for (path, text, code) in [
        ("conf/sent.yml", "- url: {{ host }}:80\n", 0),
        ("conf/any.yml", "{% if a %}\n- b: [\n{% endif %}\n", 0),
        ("conf/other.yml", "a: {{ ansible_facts.distribution }}: b\n", 0),
        ("conf/indented.yml", "- a:\n  {% for b in c %}\n", 0),
        ("host_vars/.gitignore", "*.local\n", 0),
        ("more/included.yml", "{% if a %}\n", 3),
        ("inventory/hosts.yml", "{% if a %}\n", 3),
        ("includes/more.yml", "- name: {{ host }}:80\n", 3),
        ("other.yml", "- hosts: all\n  tasks:\n{% if a %}\n", 3),
        ("roles/r/tasks/sent.yml", "- name: {{ host }}:80\n", 3),
    ] {
        let sandbox = Sandbox::new();
        sandbox
            .write(
                "site.yml",
                play(&["template: src=conf/sent.yml dest=/etc/a", "include_tasks: more/included.yml"]),
            )
            .write(path, text);
        wrong.extend((sandbox.run("lint").code != code).then_some(path));
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn an_upgrade_is_guarded_after_init_unless_enforcement_only_warns() {
    let sandbox = Sandbox::new();
    sandbox.write("host_vars/db01.yml", "no_patch: true").write("site.yml", play(&["apt: {upgrade: dist}"]));
    let is_reported = || raised(&sandbox).contains("unguarded-change");
    assert!(is_reported());
    sandbox.shell("HOME=$PWD/.home PATH=/nonexistent $FACTSD init").exits(0);
    assert!(!is_reported());
    assert!(
        sandbox
            .write("later/site.yml", play(&["reboot: {}"]))
            .run("lint")
            .stdout
            .contains("run `factsd init` again")
    );
    sandbox.write("factsd.yml", "enforcement: warn");
    assert!(is_reported());
    sandbox.write("factsd.yml", "hierarchy: [db]\ndatadir: data").write("data/db.yml", "enforcement: warn");
    assert!(is_reported());
    sandbox
        .write("factsd.yml", "")
        .write("other/ansible.cfg", "")
        .write("other/site.yml", play(&["reboot: {}"]));
    assert_eq!(column(&sandbox.json("lint")["findings"], "path").last().unwrap(), "other/site.yml");
}

#[test]
fn synchronize_erases_where_it_deletes_on_the_host_and_spares_nothing() {
    assert_plays(
        &[],
        &[
            (&["synchronize: {src: /built/, dest: DIR, rsync_opts: [--delete]}"], "erases-facts"),
            (
                &["synchronize: {src: /built/, dest: DIR, rsync_opts: [--delete-after, --force]}"],
                "erases-facts",
            ),
            (&["synchronize: {src: /built/, dest: DIR, rsync_opts: [--delay-updates]}"], ""),
            (&["synchronize: {src: /built/, dest: DIR, delete: true, rsync_opts: [-vF]}"], ""),
            (
                &["synchronize: {src: /built/, dest: DIR, delete: true, rsync_opts: [--chown=root]}"],
                "erases-facts",
            ),
            (
                &[
                    "synchronize: {src: /built/, dest: DIR, delete: true, rsync_opts: [--exclude=exception.fact]}",
                ],
                "",
            ),
            (&["synchronize: {src: /built/, dest: DIR, delete: true}, check_mode: true"], ""),
            (&["synchronize: {src: '{{ playbook_dir }}', dest: /etc/ansible/, delete: true}"], ""),
        ],
    );
}

#[test]
fn a_private_mode_is_a_note_for_a_secret_or_where_every_play_is_root() {
    let copy = |key: &str| format!("copy: {{content: {{{key}: abcdef}}, dest: DIR/a.fact, mode: '0600'}}");
    assert_plays(&[], &[(&[&copy("tier")], "not-world-readable"), (&[&copy("password")], "")]);
    let as_root = play(&[&copy("tier")]).replace("  tasks:", "  become: true\n  tasks:");
    assert_eq!(raised(Sandbox::new().write("site.yml", as_root)), "");
}
