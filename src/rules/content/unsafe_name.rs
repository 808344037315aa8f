use crate::facts::snapshot::Fact;
use crate::parse::value::{KeyPath, Node};
use crate::policy::rule_name::{RuleName, Severity};
use crate::rules::rule::{Check, Needs, Rule, Subject};

pub static RULE: Rule = Rule {
    name: RuleName::UnsafeName,
    severity: Severity::Warning,
    needs: Needs::Values,
    what: "A file's name has `.fact` in its middle, a dot, a space or punctuation, or a key starts with \
        `_ansible_`.",
    why: "Ansible changes or drops such a name, and `setup` splits or expands a script's path before \
        it runs it",
    example: "facts.d/app.factory.fact    (the fact is `appory`)",
    remedy: "Use letters, digits and underscores.",
    checks: &[Check::Fact(file_name), Check::Mapping(keys)],
};

const RESERVED: &str = "_ansible_";

fn file_name<'a>(subject: &mut Subject<'a>, fact: &'a Fact) {
    let Some(name) = &fact.name else { return };
    let file = &fact.file.name;
    let odd = |character: char| !character.is_alphanumeric() && !matches!(character, '-' | '_');
    let message = match name.chars().find(|character| odd(*character)) {
        _ if file.strip_suffix(".fact").is_some_and(|stem| stem != name) => {
            format!("{file} becomes the fact `{name}`")
        }
        Some(character) => format!("the fact's name `{name}` has {character:?} in it"),
        None if name.starts_with(RESERVED) => format!("the fact's name `{name}` is reserved by Ansible"),
        None => return,
    };
    let safe = file
        .trim_end_matches(".fact")
        .trim_start_matches('_')
        .replace(|character: char| !character.is_alphanumeric(), "_");
    subject.report(fact, message, format!("rename the file to {safe}.fact"));
}

fn keys<'a>(subject: &mut Subject<'a>, fact: &'a Fact, path: &KeyPath, mapping: &'a Node) {
    for entry in
        mapping.entries().iter().filter(|entry| fact.name.is_some() && entry.key.starts_with(RESERVED))
    {
        let message = format!("Ansible removes the key `{}` from `ansible_local`", entry.key);
        subject
            .report(fact, message, "drop its leading underscore")
            .key(KeyPath::Key(path, &entry.key))
            .at(entry.key_span);
    }
}
