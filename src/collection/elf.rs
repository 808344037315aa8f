//! A build of factsd: which hosts it is for, and whether it needs their libraries.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::sys::read;

pub struct Binary {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub architecture: &'static str,
    pub is_dynamic: bool,
}

/// In every build of factsd, and unlikely in any other program.
const MARK: &[u8] = b"factsd-launch: ";

impl Binary {
    /// This program, then the others.
    pub fn own_and(others: &[PathBuf]) -> Result<Vec<Self>> {
        let own = std::env::current_exe().context("cannot find factsd's own binary")?;
        let mut binaries = vec![Self::open(&own)?];
        for path in others {
            let binary = Self::open(path)?;
            if !binary.bytes.windows(MARK.len()).any(|window| window == MARK) {
                bail!("{} is not a build of factsd", path.display());
            }
            binaries.push(binary);
        }
        Ok(binaries)
    }

    fn open(path: &Path) -> Result<Self> {
        let bytes = read::named(path)?;
        let (architecture, is_dynamic) = inspect(&bytes).with_context(|| {
            format!("{} is not a whole Linux executable for a known architecture", path.display())
        })?;
        Ok(Self { path: path.into(), bytes, architecture, is_dynamic })
    }
}

fn inspect(image: &[u8]) -> Option<(&'static str, bool)> {
    const INTERPRETER: usize = 3;
    let [class, order, ..] = image.strip_prefix(b"\x7fELF")? else { return None };
    let (wide, little) = (*class == 2, *order == 1);
    let number = |at: usize, size: usize| {
        let field = image.get(at..at.checked_add(size)?)?.iter();
        let push = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        usize::try_from(if little { field.rfold(0, push) } else { field.fold(0, push) }).ok()
    };
    let architecture = match (number(18, 2)?, wide, little) {
        (3, ..) => "i686",
        (21, _, true) => "ppc64le",
        (22, true, _) => "s390x",
        (40, ..) => "arm",
        (62, true, _) => "x86_64",
        (183, _, true) => "aarch64",
        (243, true, _) => "riscv64",
        _ => return None,
    };
    let word = if wide { 8 } else { 4 };
    let (table, sizes) = (number(24 + word, word)?, 30 + 3 * word);
    let mut is_dynamic = false;
    for index in 0..number(sizes + 2, 2)? {
        let header = table.checked_add(index * number(sizes, 2)?)?;
        is_dynamic |= number(header, 4)? == INTERPRETER;
        // A segment that ends beyond the file shows a copy that was cut short.
        image.get(..number(header + word, word)?.checked_add(number(header + 4 * word, word)?)?)?;
    }
    Some((architecture, is_dynamic))
}
