//! One host's verdict, for a person.

use std::io::{self, Write};

use crate::freeze::guard::Guard;
use crate::freeze::judgement::Verdict;
use crate::parse::text::printable;

pub fn write_text(guard: &Guard, out: &mut dyn Write) -> io::Result<()> {
    let meaning = match guard.verdict {
        Verdict::Clear => "no freeze is declared",
        Verdict::Frozen => "do not change this host",
        Verdict::Stale => "do not change this host until its freeze is reviewed and lifted",
        Verdict::Unknown => "do not change this host, which may be frozen",
    };
    writeln!(out, "{}: {meaning}", guard.verdict.name())?;
    for ground in &guard.grounds {
        writeln!(out, "  {}", printable(ground))?;
    }
    for path in &guard.read {
        writeln!(out, "  read {}", printable(path))?;
    }
    for missing in &guard.missing {
        writeln!(out, "  {} does not exist", printable(missing))?;
    }
    Ok(())
}
