//! The fixes that change what a data file says.

use std::collections::BTreeSet;

use super::{Fix, Wanted};
use crate::exemption::flag::{self, Name};
use crate::parse::fact::{self, Channel, Syntax};
use crate::parse::{Limits, conventional, ini};
use crate::policy::Policy;
use crate::rules::content::{hyphenated_key, string_boolean};
use crate::value::{Entry, KeyPath, Node, Span, Value, each_mapping};

/// None if anything is wrong with the text, or rewriting it could lose a repeated key.
pub fn read(text: &str) -> Option<(Syntax, Node)> {
    let reading = fact::read(text, Channel::File, Limits::default());
    reading
        .document
        .filter(|document| reading.flaw.is_none() && document.repeats.is_empty())
        .map(|document| (reading.syntax, document.root))
}

pub fn mend(fix: &mut Fix, name: &str, policy: &Policy, wanted: Wanted) {
    let root = KeyPath::Key(&KeyPath::Root, name);
    if let Some((Syntax::Ini, value)) =
        read(&fix.after).filter(|(_, value)| needs_json(value, &root, &fix.after, policy, wanted))
    {
        match as_json(&value, &fix.after, policy) {
            Some(json) => {
                let kept = if json.get(ini::COMMENTS).is_some() {
                    ", with its comments under `_comments`"
                } else {
                    ""
                };
                let options = value.entries().iter().flat_map(|section| section.node.entries());
                let recased = options
                    .map(|option| (&option.key, option.key_span.slice(&fix.after)))
                    .filter(|(key, written)| key != written);
                fix.notes.extend(recased.map(|(key, written)| {
                    format!("plays must now read `{key}` as `{written}`, as it is written")
                }));
                fix.after = json.to_pretty_json() + "\n";
                fix.notes.push(format!("rewrote the INI as typed JSON{kept}"));
                fix.changed_keys.push(name.into());
            }
            None => {
                fix.notes.push("not rewritten as JSON: INI readers disagree on its sections or keys".into())
            }
        }
    }
    let Some((syntax, value)) = read(&fix.after) else { return };
    let mut edits: Vec<(Span, String)> = Vec::new();
    let mut edit = |span, text: String, key: &KeyPath, note: String| {
        edits.push((span, text));
        fix.changed_keys.push(key.to_string());
        fix.notes.push(note);
    };
    let mut taken = Vec::new();
    let boolean = |key: &KeyPath, node| {
        string_boolean::meaning(key, node, policy)
            .filter(|_| syntax == Syntax::Json && wanted("string-boolean", &key.to_string()))
    };
    if let Some((truth, _)) = boolean(&root, &value) {
        edit(value.span, truth.to_string(), &root, format!("made `{root}` a boolean"));
    }
    each_mapping(&value, &root, &mut |path, mapping| {
        let are_names = !hyphenated_key::keys_are_data(path, mapping);
        let mut names: BTreeSet<String> =
            mapping.entries().iter().map(|entry| entry.key.to_string()).collect();
        for entry in mapping.entries() {
            let key = KeyPath::Key(path, &entry.key);
            if let Some((truth, _)) = boolean(&key, &entry.node) {
                edit(entry.node.span, truth.to_string(), &key, format!("made `{key}` a boolean"));
            }
            if are_names
                && entry.key.contains('-')
                && hyphenated_key::is_name(&entry.key)
                && wanted("hyphenated-key", &key.to_string())
            {
                let new_name = entry.key.replace('-', "_");
                if names.insert(new_name.clone()) {
                    let written = if syntax == Syntax::Json {
                        Node::text(&new_name).to_json()
                    } else {
                        new_name.clone()
                    };
                    edit(entry.key_span, written, &key, format!("renamed `{key}` to `{new_name}`"));
                } else {
                    taken.push(format!("`{key}` is not renamed: `{new_name}` exists"));
                }
            }
        }
    });
    fix.notes.extend(taken);
    edits.sort_by_key(|(span, _)| span.start);
    edits.dedup();
    let (mut text, mut copied) = (String::new(), 0);
    for (span, replacement) in &edits {
        text.extend([&fix.after[copied..span.start as usize], replacement]);
        copied = span.end as usize;
    }
    text.push_str(&fix.after[copied..]);
    match read(&text) {
        Some(_) => fix.after = text,
        None => fix.notes.push("but kept its keys as they were, since the result would not parse".into()),
    }
}

fn needs_json(value: &Node, root: &KeyPath, text: &str, policy: &Policy, wanted: Wanted) -> bool {
    value.entries().iter().any(|section| {
        let path = KeyPath::Key(root, &section.key);
        section.node.entries().iter().any(|option| {
            let key = KeyPath::Key(&path, &option.key);
            let surprises = option.key_span.slice(text) != option.key
                || option.node.as_str().and_then(conventional::surprise).is_some();
            string_boolean::meaning(&key, &option.node, policy).is_some()
                && wanted("string-boolean", &key.to_string())
                || surprises && wanted("ini-surprise", &key.to_string())
        })
    })
}

/// What the author most likely meant, if both readers find the same sections and keys.
fn as_json(value: &Node, text: &str, policy: &Policy) -> Option<Node> {
    let usual = conventional::parse(text)?;
    let mut sections = usual.iter().filter(|(name, options)| name.is_some() || !options.is_empty());
    let (mut json, mut comments) = (Node::map([]), ini::comments(text));
    for section in value.entries() {
        let (name, options) = sections.next()?;
        let keys = options.iter().map(|(key, _)| key.to_lowercase());
        if name != Some(&section.key)
            || !keys.eq(section.node.entries().iter().map(|option| option.key.to_string()))
        {
            return None;
        }
        let after_header =
            text[section.key_span.end as usize + 1..].lines().next().unwrap_or_default().trim();
        comments.extend((!after_header.is_empty()).then(|| Node::text(after_header)));
        let typed = section.node.entries().iter().zip(options.iter()).map(|(option, (key, _))| {
            let written = option.node.as_str().unwrap_or_default();
            let meant = conventional::surprise(written).map_or_else(|| written.into(), |(_, meant)| meant);
            let is_quoted = meant != written && written.starts_with(['"', '\'']);
            let comment = written[meant.len() + if is_quoted { 2 } else { 0 }..].trim();
            comments.extend((!comment.is_empty()).then(|| Node::text(format!("{key}: {comment}"))));
            // Booleans are left to the step after, which knows the keys that only look like one.
            let number = meant.parse::<i64>().ok().filter(|number| {
                !is_quoted && number.to_string() == meant && flag::classify(key, policy) != Name::Flag
            });
            Entry::new(key, number.map_or_else(|| Value::Text(meant.into()), Value::Int))
        });
        json.set(&section.key, Node::map(typed.collect::<Vec<_>>()));
    }
    if !comments.is_empty() {
        json.get(ini::COMMENTS).is_none().then(|| json.set(ini::COMMENTS, Value::List(comments).into()))?;
    }
    sections.next().is_none().then_some(json)
}
