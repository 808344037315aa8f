//! Takes the secrets out of evidence before it leaves the host. What is left gives the same verdict.

use jiff::Timestamp;

use crate::facts::evidence::{Content, Evidence, File, Outcome};
use crate::facts::snapshot::{Fact, Origin};
use crate::freeze::judge::misnamed;
use crate::freeze::recognise::record::Source;
use crate::freeze::recognise::{self, Found};
use crate::parse::hash;
use crate::parse::secret::{self, Secrets};
use crate::parse::value::Span;
use crate::policy::settings::Policy;

/// Of a file that is no fact, only its interpreter is kept, and whether it shows a freeze.
pub fn forget_other_files(evidence: &mut Evidence, policy: &Policy, now: Timestamp) {
    for file in evidence.files.iter_mut().filter(|file| file.is_ignored()) {
        file.shows_a_freeze = misnamed::holds_a_freeze(file, policy, now);
        let interpreter = file.text().split_whitespace().next().filter(|first| first.starts_with("#!"));
        file.outcome = Outcome::Ignored(interpreter.map(|first| first.as_bytes().to_vec().into()));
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
    let mut secrets = Secrets::in_data(file.text(), file.stem());
    if secrets.is_empty() {
        return;
    }
    let real = read(file);
    let declared = recognised(&real, policy);
    secrets.read_as_prose(file.text(), places_of_freezes(&real, &declared).map(Span::range).collect());
    let masked = secrets.masked(file.text()).into_owned();

    if let Outcome::Read(content) | Outcome::Ran { stdout: content, .. } = &mut file.outcome
        && masked != content.text
    {
        *content = Content { checksum: Some(content.checksum_of_real_text()), ..content.with_text(&masked) };
        // `verify` checks the text that is stored, and a whole hash of the real one would confirm a guess.
        if file.script.is_none() && file.sha256.is_some() {
            file.sha256 = Some(hash::sha256(&content.bytes()));
        }
    }
    let stored = read(file);
    let left = recognised(&stored, policy);
    let hides_something = left.records.len() < declared.records.len()
        || left.doubts.len() < declared.doubts.len()
        || real.fault.is_some() && stored.fault.is_none();
    if hides_something {
        let why = "masking its secrets would hide a fault or a freeze; run `factsd audit` on the host";
        (file.outcome, file.sha256) = (Outcome::Unreadable(why.into()), None);
    }
}

fn recognised<'a>(fact: &Fact, policy: &'a Policy) -> Found<'a> {
    let mut found = Found::new(Source::Host(0), policy);
    if fact.fault.is_none() {
        recognise::in_fact(fact, Origin::Survey, &mut found);
    }
    found
}

/// Where the value of each freeze's flag is, and each of its fields.
fn places_of_freezes(fact: &Fact, found: &Found) -> impl Iterator<Item = Span> {
    found.records.iter().flat_map(|record| {
        let flag = fact.value_at(&record.key).filter(|value| value.is_scalar()).map(|value| value.span);
        record.fields.iter().map(|written| written.span).chain(flag)
    })
}
