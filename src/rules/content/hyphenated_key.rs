use crate::finding::Severity;
use crate::rules::{Check, Needs, Rule, Subject};
use crate::snapshot::Fact;
use crate::value::{Entry, KeyPath, Node};

pub static RULE: Rule = Rule {
    name: "hyphenated-key",
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "A file name or key has a hyphen. Keys that are data, such as package names, give one note \
        for their mapping.",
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
        subject.report(fact, format!("the fact's name `{name}` has a hyphen"), help);
    }
}

fn keys<'a>(subject: &mut Subject<'a>, fact: &'a Fact, path: &KeyPath, mapping: &'a Node) {
    let mut hyphenated = mapping.entries().iter().filter(|entry| entry.key.contains('-')).peekable();
    let Some(first) = hyphenated.peek().copied() else { return };
    let all_data = keys_are_data(path, mapping);
    let (data, names): (Vec<&Entry>, Vec<&Entry>) =
        hyphenated.partition(|entry| all_data || !is_name(&entry.key));
    for entry in names {
        let key = KeyPath::Key(path, &entry.key);
        if subject.first(key.shape()) {
            let help = format!(
                "rename it to `{}`, or always read it as `['{}']`",
                entry.key.replace('-', "_"),
                entry.key
            );
            subject
                .report(fact, format!("the key `{}` has a hyphen", entry.key), help)
                .key(key)
                .at(entry.key_span);
        }
    }
    if !data.is_empty() && subject.first(format!("{}.", path.shape())) {
        let example = if all_data { first } else { data[0] };
        let message = format!("`{path}` is keyed by data, and some of its keys have hyphens");
        let help = format!("read them with brackets, as in `['{}']`", example.key);
        subject.report(fact, message, help).key(path).at(example.key_span).severity(Severity::Note);
    }
}

/// Whether underscores for its hyphens would make the key usable after a dot.
pub fn is_name(key: &str) -> bool {
    key.starts_with(|first: char| first.is_alphabetic() || first == '_')
        && key.chars().all(|character| character.is_alphanumeric() || "-_".contains(character))
}

/// Whether the keys name things that exist outside the fact, which its author cannot rename.
pub fn keys_are_data(path: &KeyPath, mapping: &Node) -> bool {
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
