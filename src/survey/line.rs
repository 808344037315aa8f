//! Parses one host's line. Most of it is files whose entries other hosts have too, but for the mtime.
//!
//! Such an entry is parsed once, and then recognised by its text. That needs the layout that the writer gives a
//! line, and any other line is simply parsed whole.

use std::cell::RefCell;
use std::sync::LazyLock;

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;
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

/// A file's entry in a line, and what it parses to.
struct ParsedEntry {
    before_mtime: String,
    after_mtime: String,
    file: File,
}

/// The rest of a line, from the start of a file's entry, cut around the first mtime.
struct Rest<'a> {
    text: &'a str,
    before_mtime: &'a str,
    mtime: Timestamp,
    after_mtime: &'a str,
    hash: Hash,
}

thread_local! {
    static PARSED: RefCell<Recent<ParsedEntry>> = RefCell::default();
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
        let entry = Rest::cut(rest)?;
        rest = PARSED.with_borrow_mut(|table| {
            entry.recall(table, &mut files).or_else(|| entry.parse(table, &mut files))
        })?;
        let Some(more) = rest.strip_prefix(',') else { break };
        rest = more;
    }
    let mut record: Record = serde_json::from_str(&[before, rest].concat()).ok()?;
    record.evidence.as_mut().filter(|evidence| evidence.files.is_empty())?.files = files;
    Some(record)
}

/// `recall` and `parse` each add the entry's file, and return what follows the entry.
impl<'a> Rest<'a> {
    fn cut(text: &'a str) -> Option<Self> {
        let (before_mtime, rest) = text.split_at(end_of(&MTIME, text)?);
        let (mtime, after_mtime) = rest.split_at(memchr::memchr(b'"', rest.as_bytes())?);
        let hash = Hash::of(before_mtime, after_mtime.get(..TELLING_LENGTH)?);
        Some(Self {
            text,
            before_mtime,
            mtime: whole_second(mtime).or_else(|| mtime.parse().ok())?,
            after_mtime,
            hash,
        })
    }

    fn recall(&self, table: &Recent<ParsedEntry>, files: &mut Vec<File>) -> Option<&'a str> {
        let parsed = table.get(self.hash).filter(|parsed| parsed.before_mtime == self.before_mtime)?;
        let following = self.after_mtime.strip_prefix(&parsed.after_mtime)?;
        let mut file = parsed.file.clone();
        file.stat.as_mut()?.mtime = self.mtime;
        files.push(file);
        Some(following)
    }

    fn parse(&self, table: &mut Recent<ParsedEntry>, files: &mut Vec<File>) -> Option<&'a str> {
        let mut entries = serde_json::Deserializer::from_str(self.text).into_iter::<File>();
        let file = entries.next()?.ok()?;
        let (entry, following) = self.text.split_at(entries.byte_offset());
        // A link's entry has the mtimes of directories too.
        let is_its_own_mtime =
            file.link.is_none() && file.stat.as_ref().is_some_and(|stat| stat.mtime == self.mtime);
        if is_its_own_mtime && entry.len() <= LONGEST_TEXT {
            let after_mtime = entry.get(self.text.len() - self.after_mtime.len()..)?;
            table.offer(self.hash, || ParsedEntry {
                before_mtime: self.before_mtime.into(),
                after_mtime: after_mtime.into(),
                file: file.clone(),
            });
        }
        files.push(file);
        Some(following)
    }
}

/// Reads only `2026-12-01T09:00:00Z`, and so is quicker than the parser for every spelling.
fn whole_second(text: &str) -> Option<Timestamp> {
    const SHAPE: &[u8; 20] = b"0000-00-00T00:00:00Z";
    let bytes: &[u8; 20] = text.as_bytes().try_into().ok()?;
    let fits = |(byte, wanted): (&u8, &u8)| byte == wanted || byte.is_ascii_digit() && *wanted == b'0';
    if !bytes.iter().zip(SHAPE).all(fits) {
        return None;
    }
    let pair = |at: usize| ((bytes[at] - b'0') * 10 + (bytes[at + 1] - b'0')).cast_signed();
    let year = i16::from(pair(0)) * 100 + i16::from(pair(2));
    let time = DateTime::new(year, pair(5), pair(8), pair(11), pair(14), pair(17), 0).ok()?;
    Offset::UTC.to_timestamp(time).ok()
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

    #[test]
    fn a_whole_second_reads_as_it_does_to_the_parser() {
        let mut random = fastrand::Rng::with_seed(26);
        for _ in 0..2000 {
            let mut text = Timestamp::from_second(random.i64(0..1 << 33)).unwrap().to_string();
            assert_eq!(whole_second(&text), text.parse().ok());
            let at = random.usize(..text.len());
            text.replace_range(at..=at, ["0", "3", "6", "9", "-", "x"][random.usize(..6)]);
            assert!(whole_second(&text).is_none_or(|time| text.parse().ok() == Some(time)), "{text}");
        }
    }
}
