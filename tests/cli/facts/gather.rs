//! `collect` and the module, against results recorded from `setup`.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

fn lay(files: &Value) -> Sandbox {
    let sandbox = Sandbox::new();
    for (name, spec) in files.as_object().unwrap() {
        let name = format!("facts/{name}");
        match (spec["link"].as_str(), spec["kind"].as_str()) {
            (Some(target), _) => _ = sandbox.link(&name, target),
            (_, Some("fifo")) => {
                nix::unistd::mkfifo(&sandbox.path(&name), nix::sys::stat::Mode::S_IRUSR).unwrap()
            }
            (_, Some(_)) => std::fs::create_dir(sandbox.path(&name)).unwrap(),
            _ => {
                let text = spec["text"].as_str().unwrap();
                let bytes = if spec["encoding"].is_null() {
                    text.into()
                } else {
                    text.chars().map(|latin| latin as u8).collect::<Vec<_>>()
                };
                sandbox
                    .write(&name, bytes)
                    .chmod(&name, u32::from_str_radix(spec["mode"].as_str().unwrap_or("644"), 8).unwrap());
            }
        }
    }
    sandbox
}

#[test]
fn each_recorded_case_gives_its_value_outcome_and_rules() {
    let cases: Value = serde_json::from_str(include_str!("../../cases/collector.json")).unwrap();
    assert_eq!(cases.as_object().unwrap().len(), 42);
    for (name, case) in cases.as_object().unwrap() {
        let sandbox = lay(&case["files"]);
        sandbox.write(
            "args",
            json!({"_ansible_module_name": "local_facts", "fact_path": "facts", "timeout": 3}).to_string(),
        );
        let result = sandbox.run("args").stdout;
        assert!(result.is_ascii(), "{name}");
        assert_eq!(result.contains(r#""failed": true"#), case["task"] == "failed", "{name}: {result}");
        // Compared as text, since strict JSON cannot hold all of Python's numbers.
        if let Some(recorded) = case["stock"]["ansible_local"].as_str() {
            assert!(
                result.contains(&format!(r#""ansible_local": {},"#, recorded.replace("DIR", "facts"))),
                "{name}: {result}"
            );
        }
        for warning in case["stock"]["warnings"].as_array().into_iter().flatten() {
            let warnings = result.split_once(r#""warnings": "#).unwrap().1;
            assert!(warnings.contains(&warning.to_string().replace("DIR", "facts")), "{name}: {result}");
        }
        let mut rules = sandbox.rules("audit facts --timeout 3");
        rules.dedup();
        assert_eq!(json!(rules), case["rules"], "{name}");
    }
}

#[test]
fn a_stray_percent_costs_one_file() {
    let sandbox = Sandbox::with("disk.fact", "[a]\nfull = 85%\nmount = /srv\n");
    let facts = sandbox.write("facts/good.fact", "1").run("collect facts").exits(0).json();
    assert_eq!(facts["good"], 1);
    assert!(facts["disk"].as_str().unwrap().starts_with("error loading facts as ini"));
}

#[test]
fn collect_prints_what_it_has_when_the_task_would_fail() {
    let sandbox = Sandbox::with("data.fact", "{}");
    sandbox.chmod("facts/data.fact", 0o755).write("facts/good.fact", "1");
    assert_eq!(
        sandbox.run("collect facts").exits(1).on_stdout("facts/data.fact: it is data").json()["good"],
        1
    );
    sandbox.run("collect facts --on-error warn").exits(0);
}

#[test]
fn a_later_directory_overrides_file_by_file_and_the_loser_is_not_run() {
    let sandbox = Sandbox::with("b.fact", r#"{"list": [1, {"x.y": 2}]}"#);
    sandbox.script("facts/a.fact", "touch ran").write("site/a.fact", "3");
    assert_eq!(sandbox.run("collect facts site --get a").stdout, "3\n");
    assert_eq!(sandbox.run("collect facts site --get b.list.1.x.y").stdout, "2\n");
    sandbox.run("collect facts site --get b.nope").exits(1).on_stderr("no fact `b.nope`");
    assert!(!sandbox.path("ran").exists());
}

#[test]
fn scripts_run_side_by_side_with_no_input() {
    let sandbox = Sandbox::new();
    sandbox.script("facts/a.fact", "cat; touch a; until [ -e b ]; do sleep 0.05; done; echo 1");
    sandbox.script("facts/b.fact", "touch b; until [ -e a ]; do sleep 0.05; done; echo 2");
    assert_eq!(sandbox.run("collect facts --timeout 20").json(), json!({"a": 1, "b": 2}));
}

#[test]
fn output_of_a_background_child_counts_as_in_setup() {
    let sandbox = Sandbox::new();
    sandbox.script("facts/a.fact", "printf '[1,'; (sleep 0.1; printf '2]') &");
    assert_eq!(sandbox.run("collect facts").json(), json!({"a": [1, 2]}));
}

#[test]
fn what_the_controller_would_refuse_fails_the_task_and_names_the_file() {
    for text in [r#""\ud800""#, r#"{"__ansible_type": "x"}"#] {
        Sandbox::with("a.fact", text).run("collect facts").exits(1).on_stderr("error: facts/a.fact");
    }
}

#[test]
fn a_link_to_dev_null_masks_a_fact() {
    assert_eq!(
        Sandbox::new().link("facts/a.fact", "/dev/null").run("collect facts").exits(0).json(),
        json!({"a": {}})
    );
}

#[test]
fn the_module_refuses_bad_arguments_by_name() {
    for (arguments, cause) in [
        (json!({"jobs": "many"}), "bad `jobs`"),
        (json!({"on_error": "ignore"}), "none of stock, fail, warn"),
        (json!({"fact_path": {"a": 1}}), "`fact_path` cannot take a mapping"),
        (json!({"gather_subset": "locl"}), "Bad subset 'locl'"),
        (json!({"_ansible_module_name": "a.b.thaw"}), "no module `a.b.thaw`"),
        (json!([]), "not a JSON object"),
    ] {
        let run = Sandbox::new().write("args", arguments.to_string()).run("args");
        assert_eq!((&run.on_stdout(cause).json()["failed"], run.stderr.as_str()), (&json!(true), ""));
    }
}
