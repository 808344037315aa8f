//! Takes the recognisers through one fact, and adds what only its file shows.

use super::blackout::Blackout;
use super::doubt::{Doubt, DoubtKind};
use super::found::Found;
use super::place::{File, Place};
use super::record::{Record, Source};
use super::words::Letters;
use super::{buried, flag, flagless, flags, layout, marks, reworded};
use crate::facts::snapshot::{Fact, Origin};
use crate::facts::value::Search;
use crate::parse::fact::Syntax;
use crate::parse::text::squeeze;
use crate::parse::value::{Entry, KeyPath, Node, Span, each_mapping, is_within};
use crate::policy::settings::Policy;

type Recogniser = for<'a> fn(&Place<'a>, &'a Entry, &mut Found);

/// These know an entry by its name, so the many keys that can be no such name never reach them.
const OF_NAMED_SCALARS: &[Recogniser] = &[
    flags::flag,
    marks::built_in,
    marks::misspelt,
    marks::lock,
    reworded::switch,
    reworded::lone_field,
    flagless::scalar_for_a_record,
];
const OF_OTHER_NAMED_VALUES: &[Recogniser] = &[marks::built_in, flagless::named_mapping];
const OF_ANY_TEXT: &[Recogniser] = &[reworded::state, buried::in_value];

pub fn in_fact(fact: &Fact, origin: Origin, found: &mut Found) {
    let Some(value) = &fact.value else { return };
    value.search(Search::Freezes, &found.policy.id, |value| {
        let before = (found.records.len(), found.doubts.len());
        search(fact, value, origin, found);
        found.is_full() || before != (found.records.len(), found.doubts.len())
    });
}

fn search(fact: &Fact, value: &Node, origin: Origin, found: &mut Found) {
    let (stem, policy) = (fact.file.stem(), found.policy);
    let file = File {
        stem,
        text: fact.file.text(),
        is_named_for_freezes: flagless::is_freeze_name(stem, policy),
        policy,
    };
    let (first_record, first_doubt) = (found.records.len(), found.doubts.len());

    match &fact.name {
        // To a play, the file's name is the key of its value.
        Some(name) if value.is_scalar() => {
            let entry = Entry { key: name.clone(), key_span: value.span, node: value.clone() };
            in_mapping(&Place::new(file, &KeyPath::Root, &[entry]), found);
        }
        _ => walk(file, &fact.root(), value, found),
    }
    if fact.syntax == Syntax::Ini {
        dropped_lines(fact, found);
    }
    repeats(fact, file, found);
    // A doubt that names a key says more than one about the whole file, and blocks the same.
    if file.is_named_for_freezes && found.doubts.len() == first_doubt {
        whole_file(fact, value, file, origin, found);
    }
    // The stand-in is there for readers that see only `change_control`. Once it is alone, it is a freeze.
    let has_company = found.records.len() > first_record + 1 || found.doubts.len() > first_doubt;
    if has_company && fact.name.as_deref() == Some(layout::STEM) && layout::has_stand_in(value) {
        let is_stand_in = |record: &mut Record| record.key == layout::FIRST_FLAG && record.fields.is_empty();
        found.records.extract_if(first_record.., is_stand_in).for_each(drop);
    }
    for lost in &fact.overridden {
        for record in found.records.extract_if(first_record.., |record| is_within(&record.key, &lost.key)) {
            let Record { source, key, span, .. } = record;
            found.doubts.push(Doubt {
                source,
                key,
                span,
                kind: DoubtKind::Overridden(lost.by.clone()),
                only: &[],
            });
        }
    }
}

/// For a value that is no whole fact. The file has this stem.
pub fn in_value<'a>(stem: &str, path: &KeyPath, value: &Node, policy: &'a Policy) -> Found<'a> {
    let file = File { stem, text: "", is_named_for_freezes: flagless::is_freeze_name(stem, policy), policy };
    let mut found = Found::new(Source::Host(0), policy);
    walk(file, path, value, &mut found);
    if file.is_named_for_freezes
        && let Some(span) = flagless::unanswered(file, path, value)
    {
        found.doubt(path, span, DoubtKind::NoFlag);
    }
    found
}

fn walk(file: File, path: &KeyPath, value: &Node, found: &mut Found) {
    each_mapping(value, path, &mut |path, mapping| {
        in_mapping(&Place::new(file, path, mapping.entries()), found)
    });
}

fn in_mapping(place: &Place, found: &mut Found) {
    let first = found.records.len();
    let any_name_may_count = !found.policy.flags.is_empty() || Letters::of(place.name()).may_spell_a_mark();
    if let Some(blackout) = Blackout::at(place.path, place.file.stem, place.entries, found.policy)
        && blackout.flag.is_none()
    {
        blackout.record(place.path, found);
    }
    let names_a_freeze = flag::may_hold_a_word(place.name());
    for entry in place.entries {
        if found.is_full() {
            return;
        }
        let first_doubt = found.doubts.len();
        let mut run = |recognisers: &[Recogniser]| {
            recognisers.iter().for_each(|recognise| recognise(place, entry, found))
        };
        if any_name_may_count || Letters::of(&entry.key).may_spell_anything() {
            run(if entry.node.is_scalar() { OF_NAMED_SCALARS } else { OF_OTHER_NAMED_VALUES });
        }
        if names_a_freeze || entry.key.contains('.') {
            run(&[reworded::topic]);
        }
        if entry.node.as_str().is_some() {
            run(OF_ANY_TEXT);
        }
        if !place.file.policy.marks.is_empty() {
            marks::of_policy(place, entry, found);
        }
        // One doubt about a key is enough.
        found.doubts.truncate(first_doubt + 1);
    }
    if found.records.len() > first + 1 {
        merge_synonyms(place, first, found);
    }
}

/// `{"frozen": true, "do_not_patch": true}` says one thing twice. Flags with other fields are other freezes.
fn merge_synonyms(place: &Place, first: usize, found: &mut Found) {
    let parent = KeyPath::Key(place.path, "").to_string();
    let name_of = |record: &Record| record.key.get(parent.len()..).unwrap_or_default().to_owned();
    let is_plain = |record: &&Record| flag::subject(&squeeze(&name_of(record))).is_empty();
    let Some(plain) = found.records[first..].iter().find(is_plain).cloned() else { return };
    let is_synonym = |record: &mut Record| {
        record.key != plain.key && record.fields == plain.fields && !name_of(record).contains('.')
    };
    if found.records.extract_if(first.., is_synonym).count() > 0 {
        let kept = found.records[first..].iter_mut().filter(|record| record.key == plain.key);
        kept.for_each(|record| record.has_synonym = true);
    }
}

fn whole_file(fact: &Fact, value: &Node, file: File, origin: Origin, found: &mut Found) {
    let key = fact.name.as_deref().unwrap_or(file.stem);
    let is_a_flag = || found.records.last().is_some_and(|record| record.key == key);
    if value.is_scalar() {
        if flag::truth(value) != Some(false) && !is_a_flag() {
            found.doubt(key, value.span, DoubtKind::NoFlag);
        }
    } else if let Some(span) = flagless::unanswered(file, &fact.root(), value) {
        found.doubt(key, span, DoubtKind::NoFlag);
    } else if origin == Origin::Store && value.is_map() && value.entries().is_empty() {
        found.doubt(key, Span::default(), DoubtKind::EmptyInStore);
    }
}

/// A true flag that is in the file's text and not in its value, so that rewriting the file would lose it.
pub fn dropped_flag(fact: &Fact) -> Option<String> {
    let policy = Policy::default();
    let mut found = Found::new(Source::Host(0), &policy);
    dropped_lines(fact, &mut found);
    match found.doubts.pop()?.kind {
        DoubtKind::Buried(flag) => Some(flag),
        _ => None,
    }
}

/// Ansible drops what follows a section's name. Facter drops a line that has no `=`, or nothing after it.
fn dropped_lines(fact: &Fact, found: &mut Found) {
    let (text, root) = (fact.file.text(), fact.root());
    for line in text.lines() {
        let dropped = match (&fact.name, line.strip_suffix('=')) {
            (Some(_), _) if line.trim_start().starts_with('[') => line.into(),
            // That is how an unset shell variable comes out.
            (None, Some(name)) if !name.contains('=') => format!("{name}=true"),
            (None, None) if !line.contains('=') => line.into(),
            _ => continue,
        };
        if let Some(flag) = buried::true_flag_in(&dropped, &root, found.policy) {
            let key = fact.name.as_ref().unwrap_or(&fact.file.name);
            found.doubt(key, Span::of(line, text), DoubtKind::Buried(flag));
        }
    }
}

fn repeats(fact: &Fact, file: File, found: &mut Found) {
    let root = fact.root();
    for repeat in &fact.repeats {
        let parent = repeat.path.strip_suffix(&*repeat.lost.key).and_then(|path| path.strip_suffix('.'));
        let parent = parent.map_or(root, |parent| KeyPath::Key(&root, parent));
        let place = Place::new(file, &parent, std::slice::from_ref(&repeat.lost));
        let mut lost = Found::new(found.source, found.policy);
        in_mapping(&place, &mut lost);
        walk(file, &place.path_of(&repeat.lost), &repeat.lost.node, &mut lost);
        let is_flag = repeat.lost.node.is_scalar() && place.classify(&repeat.lost) == flag::Name::Flag;
        if is_flag || !lost.is_empty() {
            found.doubt(place.path_of(&repeat.lost), repeat.again, DoubtKind::Repeated);
        }
    }
}
