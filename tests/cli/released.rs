//! Whatever a release offered is still offered. `tests/released` has a record of what each release added.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, freeze};

fn releases() -> Vec<Value> {
    let records = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released")).unwrap();
    let read = |path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    records.map(|record| read(record.unwrap().path())).collect()
}

/// Each name that a release lists under `section`, with the key that it is listed under.
fn offered(section: &str) -> Vec<(String, String)> {
    let mut offered = Vec::new();
    for release in releases() {
        for (key, names) in release[section].as_object().unwrap() {
            let names = names.as_array().unwrap().iter();
            offered.extend(names.map(|name| (key.clone(), name.as_str().unwrap().to_owned())));
        }
    }
    assert!(!offered.is_empty());
    offered
}

/// The dotted path of every field, with `[]` for a list's items.
fn add_fields(value: &Value, path: &str, fields: &mut BTreeSet<String>) {
    fields.insert(path.into());
    for item in value.as_array().into_iter().flatten() {
        add_fields(item, &format!("{path}[]"), fields);
    }
    for (key, inner) in value.as_object().into_iter().flatten() {
        add_fields(inner, &format!("{path}.{key}"), fields);
    }
}

#[test]
fn every_flag_and_each_of_its_values_is_accepted() {
    let sandbox = Sandbox::new();
    let is_accepted = |command: &str, flag: &str| sandbox.run(&format!("{command} {flag} --help")).code == 0;
    assert!(!is_accepted("audit", "--no-such-flag") && !is_accepted("audit", "--format=none"));
    let mut lost = offered("flags");
    lost.retain(|(command, flag)| !is_accepted(command, flag));
    assert_eq!(lost, []);
}

#[test]
fn every_rule_keeps_its_name() {
    let rules = column(&Sandbox::new().json("explain")["rules"], "rule");
    let mut lost = offered("rules");
    lost.retain(|(_, rule)| !rules.contains(rule));
    assert_eq!(lost, []);
}

#[test]
fn every_json_field_is_printed() {
    let mut lost = Vec::new();
    for release in releases() {
        for (line, fields) in release["fields"].as_object().unwrap() {
            let sandbox = Sandbox::with("exception.fact", freeze("CHG1", "2001-01-01"));
            sandbox.write("facts/comma.fact", "{,}");
            let mut printed = BTreeSet::new();
            add_fields(&sandbox.shell(line).json(), "", &mut printed);
            let fields = fields.as_array().unwrap().iter().map(|field| field.as_str().unwrap());
            lost.extend(
                fields.filter(|field| !printed.contains(*field)).map(|field| format!("{line}: {field}")),
            );
        }
    }
    assert_eq!(lost, [""; 0]);
}

#[test]
fn every_module_option_is_accepted() {
    let sandbox = Sandbox::new();
    let is_accepted = |module: &str, option: &str| {
        let mut arguments = json!({"_ansible_module_name": module, "fact_path": "facts"});
        arguments.as_object_mut().unwrap().entry(option).or_insert(Value::Null);
        let run = sandbox.write("arguments", arguments.to_string()).run("arguments");
        !run.json()["msg"].to_string().contains("Unsupported parameters")
    };
    assert!(!is_accepted("freeze", "colour"));
    let mut lost = offered("module options");
    lost.retain(|(module, option)| !is_accepted(module, option));
    assert_eq!(lost, []);
}

#[test]
fn every_file_of_the_collection_is_installed_with_its_options_and_variables() {
    let sandbox = Sandbox::new();
    sandbox.run("install collections").exits(0);
    let mut lost = offered("collection");
    lost.retain(|(file, word)| {
        let path = sandbox.path("collections/ansible_collections/factsd/core").join(file);
        !std::fs::read_to_string(path).is_ok_and(|text| text.contains(word))
    });
    assert_eq!(lost, []);
}
