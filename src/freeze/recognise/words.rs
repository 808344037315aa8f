//! What the words in a key say about it.

pub use crate::parse::words::{has_one_of, is_one_of, of};

/// What a freeze of a host can be of. One kind of change is left out, since ending its freeze ends no other.
const CHANGE_WORDS: [&str; 22] = [
    "is",
    "in",
    "has",
    "change",
    "changes",
    "control",
    "patch",
    "patches",
    "patching",
    "host",
    "server",
    "node",
    "system",
    "os",
    "update",
    "updates",
    "upgrade",
    "upgrades",
    "deploy",
    "release",
    "code",
    "maintenance",
];

/// Each makes a name a capability or a tool's, as in `CanFreeze` or `pip_freeze`.
const CAPABILITIES: [&str; 12] = [
    "can",
    "cannot",
    "could",
    "may",
    "able",
    "allow",
    "allows",
    "supports",
    "supported",
    "pip",
    "pip3",
    "cx",
];
/// Each mostly makes a name a quantity, as in `max_freeze`.
const QUANTITIES: [&str; 16] = [
    "max",
    "min",
    "num",
    "count",
    "total",
    "limit",
    "threshold",
    "last",
    "next",
    "time",
    "seconds",
    "minutes",
    "hours",
    "days",
    "pages",
    "bytes",
];
const NEGATIONS: [&str; 4] = ["no", "not", "non", "never"];

/// The part after the last dot. In Facter's flat files, a dotted name stands for a mapping's key.
pub fn last_segment(key: &str) -> &str {
    key.bytes().rposition(|byte| byte == b'.').map_or(key, |dot| &key[dot + 1..])
}

/// Whether a squeezed subject, such as the `ispatch` of `isPatchExempt`, speaks only of changing the host.
pub fn is_about_change(subject: &str) -> bool {
    is_made_of(subject, &CHANGE_WORDS, &[])
}

/// The same, or of one kind of change.
pub fn is_about_change_or_reboots(subject: &str) -> bool {
    is_made_of(subject, &CHANGE_WORDS, &["reboot", "reboots", "kernel", "package", "packages"])
}

pub(super) fn is_made_of(text: &str, known: &[&str], more: &[&str]) -> bool {
    let continues = |word: &&str| text.strip_prefix(*word).is_some_and(|rest| is_made_of(rest, known, more));
    text.is_empty() || text.len() <= 40 && known.iter().chain(more).any(continues)
}

/// Whether the words in front of a flag's word make the name a capability, or deny it.
pub fn deny_a_flag(before: &[&str]) -> bool {
    before.iter().any(|word| is_one_of(word, &CAPABILITIES))
        || before.last().is_some_and(|word| is_one_of(word, &NEGATIONS))
}

/// The same, or make it a quantity.
pub fn only_describe(before: &[&str]) -> bool {
    deny_a_flag(before) || before.iter().any(|word| is_one_of(word, &QUANTITIES))
}

/// For each byte, the bit of its letter in either case, or none.
const LETTER_BITS: [u32; 256] = {
    let (mut bits, mut letter) = ([0; 256], 0);
    while letter < 26 {
        bits[b'a' as usize + letter] = 1 << letter;
        bits[b'A' as usize + letter] = 1 << letter;
        letter += 1;
    }
    bits
};

/// The letters in a key. Testing for a few of them rules out most keys before any real work.
#[derive(Clone, Copy)]
pub struct Letters(u32);

impl Letters {
    const FLAGS: [Self; 3] = [Self::of("frozen"), Self::of("freeze"), Self::of("exempt")];
    const MARKS: [Self; 5] = [
        Self::of("blackout"),
        Self::of("patch"),
        Self::of("reboot"),
        Self::of("update"),
        Self::of("upgrade"),
    ];
    const OTHERS: [Self; 4] =
        [Self::of("locked"), Self::of("hold"), Self::of("maintenance"), Self::of("change_control")];

    pub const fn of(key: &str) -> Self {
        let (bytes, mut letters, mut at) = (key.as_bytes(), 0, 0);
        while at < bytes.len() {
            letters |= LETTER_BITS[bytes[at] as usize];
            at += 1;
        }
        Self(letters)
    }

    /// A misspelling may lack one letter.
    pub fn may_spell_a_flag(self) -> bool {
        Self::FLAGS.iter().any(|word| self.lack(*word) & self.lack(*word).wrapping_sub(1) == 0)
    }

    pub fn may_spell_a_mark(self) -> bool {
        Self::MARKS.iter().any(|word| self.lack(*word) == 0)
    }

    /// Whether any built-in recogniser could know the key by its name.
    pub fn may_spell_anything(self) -> bool {
        self.may_spell_a_flag()
            || self.may_spell_a_mark()
            || Self::OTHERS.iter().any(|word| self.lack(*word) == 0)
    }

    fn lack(self, word: Self) -> u32 {
        word.0 & !self.0
    }

    pub fn spell(self, word: &str) -> bool {
        self.lack(Self::of(word)) == 0
    }
}
