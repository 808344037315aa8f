//! A build of factsd or of its agent: which hosts it is for, and whether it needs their libraries.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use elf::endian::AnyEndian;
use elf::file::{Class, FileHeader};
use elf::{ElfBytes, abi};
use memchr::memmem;

use crate::module::call::AGENT_VERSION;
use crate::sys::read;

/// In the launcher that every build of `factsd` carries, and unlikely in any other program.
const FACTSD_MARK: &str = "factsd-launch: ";

/// A release has this architecture's two programs under their plain names, and the other's under these.
const BESIDE: [(&str, Program); 5] = [
    ("factsd-aarch64", Program::Factsd),
    ("factsd-x86_64", Program::Factsd),
    ("factsd-agent-aarch64", Program::Agent),
    ("factsd-agent-x86_64", Program::Agent),
    ("factsd-agent", Program::Agent),
];

#[derive(Clone, Copy, Eq, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Program {
    Factsd,
    Agent,
}

pub struct Binary {
    pub path: PathBuf,
    pub bytes: Vec<u8>,
    pub program: Program,
    pub architecture: &'static str,
    is_dynamic: bool,
}

/// The builds that go into a collection.
#[derive(Default)]
pub struct Builds {
    pub binaries: Vec<Binary>,
    pub warnings: Vec<String>,
}

impl Builds {
    /// This program, the builds beside it that are of the `wanted` programs, then the others.
    pub fn own_and(others: &[PathBuf], wanted: &[Program]) -> Result<Self> {
        let own = std::env::current_exe().context("cannot find factsd's own binary")?;
        let mut builds = Self::default();
        builds.add(Binary::open(&own)?);
        let beside = BESIDE.iter().filter(|(_, program)| wanted.contains(program));
        for path in beside.map(|(name, _)| own.with_file_name(name)).filter(|path| path.exists()) {
            match Binary::open(&path) {
                Ok(binary) => builds.add(binary),
                Err(error) => builds.warnings.push(format!("{error:#}, so it is left out")),
            }
        }
        for path in others {
            builds.add(Binary::open(path)?);
        }
        for binary in builds.binaries.iter().filter(|binary| binary.is_dynamic) {
            builds.warnings.push(binary.warning_that_it_is_dynamic());
        }
        Ok(builds)
    }

    /// Hosts get the build that was given last for their architecture. An earlier `factsd` stays for the
    /// controller.
    fn add(&mut self, binary: Binary) {
        log::info!("{} is the {} for {}", binary.path.display(), binary.program, binary.architecture);
        self.binaries.retain(|earlier| {
            earlier.architecture != binary.architecture
                || earlier.program == Program::Factsd && binary.program == Program::Agent
        });
        self.binaries.push(binary);
    }
}

impl Binary {
    fn open(path: &Path) -> Result<Self> {
        let bytes = read::named(path)?;
        let (architecture, is_dynamic) = inspect(&bytes).with_context(|| {
            format!("{} is not a whole Linux executable for a known architecture", path.display())
        })?;
        let holds = |mark: &str| memmem::find(&bytes, mark.as_bytes()).is_some();
        let program = if holds(FACTSD_MARK) {
            Program::Factsd
        } else if holds(AGENT_VERSION) {
            Program::Agent
        } else {
            bail!("{} is not a build of factsd or of {}", path.display(), AGENT_VERSION.trim_end());
        };
        Ok(Self { path: path.into(), bytes, program, architecture, is_dynamic })
    }

    fn warning_that_it_is_dynamic(&self) -> String {
        format!(
            "{} is dynamically linked, and fails on hosts with an older libc. For a static one, in factsd's source: \
             RUSTFLAGS='-C target-feature=+crt-static' cargo install --locked --target {}-unknown-linux-gnu --path .",
            self.path.display(),
            self.architecture
        )
    }
}

/// The architecture, and whether the program needs a dynamic linker.
fn inspect(image: &[u8]) -> Option<(&'static str, bool)> {
    let file = ElfBytes::<AnyEndian>::minimal_parse(image).ok()?;
    let segments = file.segments()?;
    let is_cut_short = segments.iter().any(|segment| file.segment_data(&segment).is_err());
    if is_cut_short {
        return None;
    }
    Some((architecture(&file.ehdr)?, segments.iter().any(|segment| segment.p_type == abi::PT_INTERP)))
}

/// As `uname -m` names it.
fn architecture(header: &FileHeader<AnyEndian>) -> Option<&'static str> {
    match (header.e_machine, header.class, header.endianness) {
        (abi::EM_386, ..) => Some("i686"),
        (abi::EM_ARM, ..) => Some("arm"),
        (abi::EM_X86_64, Class::ELF64, _) => Some("x86_64"),
        (abi::EM_AARCH64, _, AnyEndian::Little) => Some("aarch64"),
        (abi::EM_PPC64, _, AnyEndian::Little) => Some("ppc64le"),
        (abi::EM_S390, Class::ELF64, _) => Some("s390x"),
        (abi::EM_RISCV, Class::ELF64, _) => Some("riscv64"),
        _ => None,
    }
}
