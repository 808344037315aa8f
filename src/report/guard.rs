//! One host's verdict, for a person.

use std::io::{self, Write};

use crate::freeze::judge::guard::Guard;
use crate::freeze::judge::judgement::Verdict;
use crate::parse::text::printable;

pub fn write_text(guard: &Guard, out: &mut dyn Write) -> io::Result<()> {
    let meaning = match guard.verdict {
        Verdict::Clear if guard.dormant.is_empty() => "no freeze is declared",
        Verdict::Clear => "no freeze blocks this now",
        _ if guard.may_change => "this host may be changed only because of an override",
        Verdict::Frozen => "do not change this host",
        Verdict::Stale => "do not change this host until its freeze is reviewed and lifted",
        Verdict::Unknown => "do not change this host, which may be frozen",
    };
    writeln!(out, "{}: {meaning}", guard.verdict.name())?;
    let overriding = guard.overriding.as_ref().map(|terms| format!("overridden under {}", terms.describe()));
    for ground in guard.grounds.iter().chain(&guard.outlook()).chain(&guard.dormant).chain(&overriding) {
        writeln!(out, "  {}", printable(ground))?;
    }
    for path in &guard.read {
        writeln!(out, "  read {}", printable(path))?;
    }
    for missing in &guard.missing {
        writeln!(out, "  {} does not exist", printable(missing))?;
    }
    for help in &guard.help {
        writeln!(out, "  help: {}", printable(help))?;
    }
    Ok(())
}
