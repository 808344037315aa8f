//! Parses one host's line. Most of it is files whose entries other hosts have too, but for the mtime.
//!
//! Such an entry is parsed once, and then recognised by its text. That needs the layout that the writer gives a
//! line, and any other line is simply parsed whole.

use std::cell::RefCell;
use std::sync::LazyLock;

use memchr::memmem::Finder;

use super::format::Record;
use crate::facts::evidence::File;
use crate::sys::recent::{Hash, LONGEST_TEXT, Recent};

// None of these can occur inside a string, where a quote is escaped.
static EVIDENCE: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""evidence":{"dialect":"#));
static FILES: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""files":["#));
static MTIME: LazyLock<Finder> = LazyLock::new(|| Finder::new(r#""mtime":""#));

/// So much of what follows an mtime reaches into the file's hash.
const TELLING_LENGTH: usize = 24;

struct Known {
    before_mtime: String,
    after_mtime: String,
    file: File,
}

thread_local! {
    static KNOWN: RefCell<Recent<Known>> = RefCell::default();
}

/// None if it is damaged.
pub fn parse(line: &str) -> Option<Record> {
    with_known_files(line).or_else(|| serde_json::from_str(line).ok())
}

fn with_known_files(line: &str) -> Option<Record> {
    // The inventory's variables come earlier, and may have any keys.
    let evidence = EVIDENCE.find_iter(line.as_bytes()).last()?;
    let (before, mut rest) = line.split_at(evidence + end_of(&FILES, &line[evidence..])?);
    let mut files = Vec::with_capacity(16);
    loop {
        rest = KNOWN.with_borrow_mut(|table| take_file(rest, table, &mut files))?;
        let Some(more) = rest.strip_prefix(',') else { break };
        rest = more;
    }
    let mut record: Record = serde_json::from_str(&[before, rest].concat()).ok()?;
    record.evidence.as_mut().filter(|evidence| evidence.files.is_empty())?.files = files;
    Some(record)
}

/// Adds the file whose entry starts the text, and returns what follows it.
fn take_file<'a>(text: &'a str, table: &mut Recent<Known>, files: &mut Vec<File>) -> Option<&'a str> {
    let (before, rest) = text.split_at(end_of(&MTIME, text)?);
    let (mtime, after) = rest.split_at(memchr::memchr(b'"', rest.as_bytes())?);
    let mtime = mtime.parse().ok()?;
    let hash = Hash::of(before, after.get(..TELLING_LENGTH)?);
    if let Some(known) = table.get(hash).filter(|known| known.before_mtime == before)
        && let Some(rest) = after.strip_prefix(&known.after_mtime)
    {
        files.push(known.file.clone());
        files.last_mut()?.stat.as_mut()?.mtime = mtime;
        return Some(rest);
    }

    let mut entries = serde_json::Deserializer::from_str(text).into_iter::<File>();
    let file = entries.next()?.ok()?;
    let rest = &text[entries.byte_offset()..];
    // A link's entry has the mtimes of directories too.
    let is_its_own_mtime = file.link.is_none() && file.stat.as_ref().is_some_and(|stat| stat.mtime == mtime);
    if is_its_own_mtime && entries.byte_offset() <= LONGEST_TEXT {
        let after_mtime = after.get(..after.len().checked_sub(rest.len())?)?;
        table.offer(hash, || Known {
            before_mtime: before.into(),
            after_mtime: after_mtime.into(),
            file: file.clone(),
        });
    }
    files.push(file);
    Some(rest)
}

fn end_of(finder: &Finder, text: &str) -> Option<usize> {
    Some(finder.find(text.as_bytes())? + finder.needle().len())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_reads_as_it_would_whole_however_it_is_damaged_and_whatever_came_before() {
        let samples = [
            include_str!("../../tests/formats/survey-1.jsonl"),
            include_str!("../../tests/formats/survey-2.jsonl"),
        ];
        let lines = Vec::from_iter(samples.iter().flat_map(|survey| survey.lines().skip(2)));
        let written = |record: Option<Record>| serde_json::to_string(&record).unwrap();
        let (mut random, mut quick) = (fastrand::Rng::with_seed(26), 0);
        for _ in 0..4000 {
            let mut line = lines[random.usize(..lines.len())].to_owned();
            let at = line.floor_char_boundary(random.usize(..line.len()));
            let end = line.ceil_char_boundary(at + random.usize(..2));
            line.replace_range(at..end, ["", "", "1", " ", ",", "\"", "]"][random.usize(..7)]);
            assert_eq!(written(parse(&line)), written(serde_json::from_str(&line).ok()), "{line}");
            quick += usize::from(with_known_files(&line).is_some());
        }
        assert!(quick > 500, "{quick}");
    }
}
