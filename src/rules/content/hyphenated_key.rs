use std::collections::HashSet;

use crate::facts::snapshot::Fact;
use crate::parse::value::{Entry, KeyPath, Node};
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::fix::{Change, Edit, Fix};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::HyphenatedKey,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "A file name or key has a hyphen. Keys that are data, such as package names, give one note \
        for their mapping. In `lint` it is a note if the plays read it, and always in brackets.",
    why: "Jinja reads `a.b-c` as a subtraction, so the usual dotted form fails or falls to its default",
    example: r#"{"build-id": 77}"#,
    remedy: "Use underscores. Read keys that are data with brackets: `packages['openssh-server']`.",
    checks: &[Check::Fact(file_name), Check::Mapping(keys)],
};

fn file_name<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    if let Some(name) = fact.name.as_ref().filter(|name| name.contains('-')) {
        let help = format!(
            "rename the file so that the fact is `{}`, and update the plays that read it",
            name.replace('-', "_")
        );
        subject.report(fact, format!("the fact's name `{name}` has a hyphen"), help).fix(Fix::RenameFile);
    }
}

fn keys<'a>(subject: &mut Subject<'a>, fact: &'a Fact, path: &KeyPath, mapping: &'a Node) {
    let has_hyphen = |entry: &&Entry| entry.key.contains('-');
    if !mapping.entries().iter().any(|entry| has_hyphen(&entry)) {
        return;
    }
    let all_are_data = keys_are_data(path, mapping);
    let (data, names): (Vec<&Entry>, Vec<&Entry>) =
        mapping.entries().iter().filter(has_hyphen).partition(|entry| all_are_data || !is_name(&entry.key));

    let mut taken: HashSet<String> = mapping.entries().iter().map(|entry| entry.key.to_string()).collect();
    for entry in names {
        report_name(subject, fact, &KeyPath::Key(path, &entry.key), entry, &mut taken);
    }
    if let Some(example) = data.first()
        && subject.already_reported(format!("{}.", path.shape())).is_none()
    {
        let message = format!("`{path}` is keyed by data, and some of its keys have hyphens");
        let help = format!("read them with brackets, as in `['{}']`", example.key);
        subject.report(fact, message, help).key(path).at(example.key_span).severity(Severity::Note);
    }
}

/// The same key in every record of a list is one finding, whose fix renames them all.
fn report_name<'a>(
    subject: &mut Subject<'a>,
    fact: &'a Fact,
    key: &KeyPath,
    entry: &Entry,
    taken: &mut HashSet<String>,
) {
    let (name, new_name) = (&entry.key, entry.key.replace('-', "_"));
    let help = format!("rename it to `{new_name}`, or always read it as `['{name}']`");
    let change =
        if taken.insert(new_name.clone()) { Change::Rename(new_name) } else { Change::NameIsTaken(new_name) };
    let edit = Edit { key: key.to_string(), span: entry.key_span, change };
    match subject.already_reported(key.shape()) {
        Some(draft) => draft.edit(edit),
        None => subject
            .report(fact, format!("the key `{name}` has a hyphen"), help)
            .key(key)
            .at(entry.key_span)
            .edit(edit),
    }
}

/// Whether underscores for its hyphens would make the key usable after a dot.
fn is_name(key: &str) -> bool {
    key.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && key.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
}

/// Whether the keys name things that exist outside the fact, which its author cannot rename.
fn keys_are_data(path: &KeyPath, mapping: &Node) -> bool {
    const COLLECTIONS: [&str; 34] = [
        "packages",
        "pkgs",
        "rpms",
        "debs",
        "gems",
        "snaps",
        "versions",
        "installed",
        "dependencies",
        "services",
        "units",
        "timers",
        "modules",
        "plugins",
        "repos",
        "repositories",
        "interfaces",
        "devices",
        "disks",
        "mounts",
        "volumes",
        "users",
        "groups",
        "hosts",
        "nodes",
        "containers",
        "images",
        "databases",
        "certificates",
        "labels",
        "annotations",
        "headers",
        "regions",
        "zones",
    ];
    let entries = mapping.entries();
    let name = path.last_key().unwrap_or_default().to_lowercase();
    let is_collection = name.rsplit(['_', '-']).next().is_some_and(|word| COLLECTIONS.contains(&word));
    let is_version = |entry: &Entry| {
        let text = entry.node.as_str().unwrap_or_default().trim_start_matches('v');
        text.starts_with(|first: char| first.is_ascii_digit())
            && text.contains('.')
            && !entry.key.contains("version")
    };
    let is_same_record = |pair: &[Entry]| {
        let keys =
            |entry: &Entry| entry.node.entries().iter().map(|inner| inner.key.clone()).collect::<Vec<_>>();
        !pair[0].node.entries().is_empty() && keys(&pair[0]) == keys(&pair[1])
    };
    let is_same_kind = |pair: &[Entry]| pair[0].node.kind() == pair[1].node.kind();
    is_collection
        || entries.len() >= 3 && (entries.iter().all(is_version) || entries.windows(2).all(is_same_record))
        || entries.len() >= 20 && entries.windows(2).all(is_same_kind)
}
