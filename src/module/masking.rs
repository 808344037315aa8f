//! Takes the secrets out of evidence before it leaves the host. What is left gives the same verdict.

use std::collections::HashSet;

use jiff::Timestamp;

use crate::facts::evidence::{Checksums, Content, Evidence, File, Outcome};
use crate::facts::snapshot::{Fact, Origin};
use crate::freeze::judge::misnamed;
use crate::freeze::recognise::record::{Record, Source};
use crate::freeze::recognise::{self, Found};
use crate::parse::hash;
use crate::parse::secret::{self, Secrets};
use crate::parse::value::{Entry, KeyPath, Node, Span};
use crate::policy::settings::Policy;

/// Of a file that is no fact, only its interpreter is kept, and whether it is blank or shows a freeze.
pub fn forget_other_files(evidence: &mut Evidence, policy: &Policy, now: Timestamp) {
    for file in evidence.files.iter_mut().filter(|file| file.is_ignored()) {
        file.shows_a_freeze = misnamed::holds_a_freeze(file, policy, now);
        let interpreter = file.text().split_whitespace().next().filter(|first| first.starts_with("#!"));
        let kept = interpreter.or(file.is_blank().then_some(""));
        file.outcome = Outcome::Ignored(kept.map(|text| text.as_bytes().to_vec().into()));
    }
}

pub fn mask_secrets(evidence: &mut Evidence, policy: &Policy) {
    let Evidence { dialect, limits, directories, files, .. } = evidence;
    let read = |file: &File| (dialect.descriptor().fact)(file.clone(), directories, *limits);
    for file in files {
        mask_fact(file, read, policy);
        file.script = file.script.as_deref().map(|line| secret::masked_data(line).into());
        if let Outcome::Ran { stderr, .. } = &mut file.outcome {
            *stderr = stderr.with_text(&secret::masked_data(&stderr.text));
        }
    }
    let own_files =
        directories.iter_mut().flat_map(|directory| [&mut directory.journal, &mut directory.overriding]);
    for text in own_files.flatten() {
        *text = secret::masked_prose(text).into();
    }
}

fn mask_fact(file: &mut File, read: impl Fn(&File) -> Fact, policy: &Policy) {
    if file.is_ignored() {
        return;
    }
    let real = read(file);
    let declared = recognised(&real, policy);
    let secrets = secrets_in(&real, &declared);
    let (Outcome::Read(content) | Outcome::Ran { stdout: content, .. }) = &mut file.outcome else { return };
    let masked = secrets.masked(&content.text);
    if masked == content.text {
        return;
    }
    let checksums = Checksums {
        text: content.checksum_of_real_text(),
        secrets: Checksums::of(secrets.values(&content.text).collect::<Vec<_>>().join("\0").as_bytes()),
    };
    *content = Content { checksums: Some(Box::new(checksums)), ..content.with_text(&masked) };
    // `verify` checks the text that is stored, and a whole hash of the real one would confirm a guess.
    if file.script.is_none() && file.sha256.is_some() {
        file.sha256 = Some(hash::sha256(&content.bytes()));
    }

    let stored = read(file);
    let left = recognised(&stored, policy);
    let reads_the_same = left.records.len() >= declared.records.len()
        && left.doubts.len() >= declared.doubts.len()
        && real.fault.is_some() == stored.fault.is_some();
    if !reads_the_same {
        (file.outcome, file.sha256) = (Outcome::Withheld, None);
    }
}

fn secrets_in(fact: &Fact, declared: &Found) -> Secrets {
    let (text, stem) = (fact.file.text(), fact.file.stem());
    let places_of = |record: &Record| {
        record.fields.iter().map(|field| field.span).chain([record.span]).collect::<Vec<_>>()
    };
    let of_freezes: HashSet<Span> = declared.records.iter().flat_map(places_of).collect();
    let is_needed = |path: &KeyPath, entry: &Entry| {
        [entry.key_span, entry.node.span]
            .iter()
            .any(|span| *span != Span::default() && of_freezes.contains(span))
            || recognise::is_marked_by_policy(path, declared.policy)
    };
    let in_parsed = |value: &Node| {
        Secrets::in_parsed(text, &fact.root(), &Entry::new(stem, value.clone()), &fact.repeats, &is_needed)
    };
    fact.known().and_then(in_parsed).unwrap_or_else(|| {
        let mut secrets = Secrets::in_data(text, stem);
        if let Some(fault) = &fact.fault {
            secrets.keep_fault_at(text, fault.span.range().start);
        }
        secrets
    })
}

fn recognised<'a>(fact: &Fact, policy: &'a Policy) -> Found<'a> {
    let mut found = Found::new(Source::Host(0), policy);
    if fact.fault.is_none() {
        recognise::in_fact(fact, Origin::Survey, &mut found);
    }
    found
}
