//! One fact as a repository holds it, and the snapshot that it would give on a host.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::template::Outline;
use super::tree::{Document, Tree};
use super::variables::UNKNOWN;
use crate::collect::{self, Options, Role, Scripts, ansible};
use crate::evidence::{Evidence, File, Mode, Outcome, Stat};
use crate::parse::SyntaxError;
use crate::parse::jinja::{self, Delimiters};
use crate::snapshot::{Fault, FaultKind, Origin, Snapshot, Stock};
use crate::sys::{atomic, read};
use crate::value::{Node, Span};

pub struct Source {
    /// On the host. Parts that cannot be told are `UNKNOWN`.
    pub name: String,
    pub body: Body,
    pub permissions: Permissions,
    pub task: Option<Deployment>,
}

pub enum Body {
    File(PathBuf),
    Template(PathBuf, Delimiters),
    /// Text in the task itself, which Ansible templates.
    Inline(Node),
    /// A file that is not near any facts, so it counts only if it is a freeze.
    Stray(PathBuf),
    Unknown,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Permissions {
    Set(Mode),
    OnDisk,
    /// Taken to suit the content.
    Unknown,
}

pub struct Deployment {
    pub document: Arc<Document>,
    pub span: Span,
    pub owner: Option<String>,
    pub manner: Manner,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Manner {
    Writes,
    /// Through a lookup, which strips the end of the file.
    WritesStripped,
    /// Changes part of a file, and makes it if need be.
    Edits,
    EditsIfThere,
}

pub struct Examined {
    /// Of one fact.
    pub snapshot: Snapshot,
    pub outline: Option<Outline>,
    pub syntax_error: Option<SyntaxError>,
    /// The template or the file, as it is written.
    pub text: String,
}

impl Source {
    /// A file that no task deploys.
    pub fn loose(path: &Path, tree: &Tree, others_are_deployed: bool) -> Option<Self> {
        let (name, directory) = (path.file_name()?.to_string_lossy(), path.parent()?);
        let whole = || std::path::absolute(path).unwrap_or_default();
        let is_in_facts_directory = || {
            let whole = whole();
            whole
                .parent()
                .is_some_and(|parent| parent.ends_with("facts.d") && !parent.ends_with("facter/facts.d"))
                || tree.bare_roots.contains(directory) && tree.with_facts.contains(directory)
        };
        let is_near_facts = || {
            tree.with_facts.contains(directory)
                || tree.bare_roots.contains(directory)
                || directory.iter().any(|part| part == "facts")
        };
        let permissions = if others_are_deployed { Permissions::Unknown } else { Permissions::OnDisk };
        let (name, body, permissions) = match name.strip_suffix(".j2") {
            Some(stem) if stem.ends_with(".fact") => {
                (stem, Body::Template(path.into(), Delimiters::default()), Permissions::Unknown)
            }
            Some(_) => return None,
            None if name.starts_with("factsd") && !name.ends_with(".fact") => return None,
            None if name.ends_with(".fact") || is_in_facts_directory() => {
                (&*name, Body::File(path.into()), permissions)
            }
            None if is_near_facts() => (&*name, Body::Stray(path.into()), permissions),
            None => return None,
        };
        Some(Self { name: name.into(), body, permissions, task: None })
    }

    pub fn file(&self) -> Option<&Path> {
        match &self.body {
            Body::File(path) | Body::Template(path, _) | Body::Stray(path) => Some(path),
            Body::Inline(_) | Body::Unknown => None,
        }
    }

    pub fn manner(&self) -> Manner {
        self.task.as_ref().map_or(Manner::Writes, |task| task.manner)
    }

    pub fn may_be_named(&self, name: &str) -> bool {
        self.name == name || self.name.contains(UNKNOWN)
    }

    /// Ansible decrypts such a file as it deploys it.
    pub fn is_vaulted(&self) -> bool {
        let mut head = [0; 15];
        self.file()
            .is_some_and(|path| read::open(path).and_then(|mut file| file.read_exact(&mut head)).is_ok())
            && head == *b"$ANSIBLE_VAULT;"
    }

    /// With a plain letter for what cannot be told, so that no rule finds fault with it.
    fn plain_name(&self) -> String {
        let ending = if self.name.ends_with(UNKNOWN) { ansible::SUFFIX } else { "" };
        self.name.replace(UNKNOWN, "X") + ending
    }

    pub fn examine(&self, options: &Options) -> Examined {
        let is_as_it_lies =
            self.task.is_none() && self.permissions == Permissions::OnDisk && !self.is_vaulted();
        let skipping = Options { scripts: Scripts::Skip, ..options.clone() };
        let mut evidence = self.file().map_or_else(Evidence::default, |path| {
            collect::gather_file(path, if is_as_it_lies { options } else { &skipping })
        });
        let (mut outline, mut syntax_error, mut text) = (None, None, String::new());
        let on_disk = evidence.files.first().and_then(|file| Some(file.stat.as_ref()?.mode));
        let mut deployed = None;
        if !is_as_it_lies {
            let bytes = match &self.body {
                Body::Inline(content) => Ok(content.to_string().into_bytes()),
                _ => self.file().map_or(Ok(Vec::new()), |path| {
                    read::steady(path, options.limits.size).map(|(bytes, _)| bytes)
                }),
            };
            let mut file = File::new(
                self.plain_name(),
                Outcome::Unreadable(bytes.as_ref().err().map(ToString::to_string).unwrap_or_default()),
            );
            if let Ok(bytes) = bytes {
                text = String::from_utf8_lossy(&bytes).into();
                (outline, syntax_error) = self.outline(&text);
                let is_trusted = |owners| self.file().is_none_or(|path| collect::is_trusted(path, owners));
                let may_run = if let Scripts::RunTrusted(owners) = &options.scripts {
                    Some(is_trusted(owners))
                } else {
                    None
                };
                self.deploy(&mut file, bytes, outline.as_ref(), on_disk, may_run, options);
            }
            deployed = Some(vec![file]);
        }
        evidence.forget_ownership();
        evidence.files = deployed.unwrap_or(evidence.files);
        let mut snapshot =
            collect::interpret(Evidence { limits: options.limits, ..evidence }, Origin::Repository);
        for (fact, outline) in snapshot.facts.iter_mut().zip(&outline) {
            let Some(fault) = &mut fact.fault else { continue };
            if outline.is_after_last_item(fault.span) {
                fault.help = "write it only `if not loop.last`, or write the whole value `| to_json`".into();
            } else if !matches!(fault.kind, FaultKind::MissingExecuteBit | FaultKind::NotRunnable)
                && !outline.is_surely_broken(fault.span, &fault.cause)
            {
                *fault = Fault::new(FaultKind::Skipped, Stock::Accepts, "it is a template", "");
            }
        }
        Examined { snapshot, outline, syntax_error, text }
    }

    /// None for plain text. A template that cannot be followed is uncertain throughout.
    fn outline(&self, text: &str) -> (Option<Outline>, Option<SyntaxError>) {
        let delimiters = match &self.body {
            _ if self.is_vaulted() => return (Some(Outline::opaque()), None),
            Body::Template(_, delimiters) => delimiters.clone(),
            Body::Inline(_) => Delimiters::default(),
            Body::Unknown => return (Some(Outline::opaque()), None),
            Body::File(_) | Body::Stray(_) => return (None, None),
        };
        match jinja::template(text, delimiters) {
            Ok(pieces) if pieces.len() == 1 && !text.contains('\r') => (None, None),
            Ok(pieces) => (Some(Outline::new(text, &pieces)), None),
            Err(jinja::Error::Syntax(error)) => (Some(Outline::opaque()), Some(error)),
            Err(jinja::Error::Unsupported) => (Some(Outline::opaque()), None),
        }
    }

    /// Fills in what a host would see. `may_run` is None unless scripts are being run.
    fn deploy(
        &self,
        file: &mut File,
        bytes: Vec<u8>,
        outline: Option<&Outline>,
        on_disk: Option<Mode>,
        may_run: Option<bool>,
        options: &Options,
    ) {
        let head = outline
            .map_or(Some(&bytes[..]), |outline| outline.head.as_ref().map(String::as_bytes))
            .map(collect::first_line);
        let is_program = head.as_ref().is_some_and(|head| head.contains("#!") || head.contains("ELF"));
        let suiting = |runs: bool| Mode(if runs { 0o755 } else { 0o644 });
        let mode = match (self.permissions, on_disk) {
            (Permissions::Set(mode), _) => mode,
            (Permissions::OnDisk, Some(mode)) => suiting(mode.owner_executes()),
            _ => suiting(is_program),
        };
        let owner = self.task.as_ref().and_then(|task| task.owner.as_deref()).unwrap_or("root");
        let uid = if owner == "root" { 0 } else { owner.parse().unwrap_or(u32::MAX) };
        file.stat = Some(Stat {
            mode,
            uid,
            user: Some(owner.into()),
            group: Some("of the file".into()),
            ..Stat::default()
        });
        let content = |bytes: Vec<u8>| match outline {
            Some(_) if is_program => head.clone().unwrap_or_default().into_bytes().into(),
            Some(outline) => outline.text.clone().into_bytes().into(),
            None => bytes.into(),
        };
        file.outcome = match ansible::role(&file.name, mode) {
            Role::Ignored => Outcome::Ignored(Some(content(bytes))),
            Role::Data => Outcome::Read(content(bytes)),
            Role::Script => {
                file.script = Some(head.as_deref().unwrap_or("#!/").into());
                match may_run.filter(|_| outline.is_none() && is_program) {
                    Some(true) => run_copy(&file.name, &bytes, options)
                        .unwrap_or_else(|error| Outcome::Unreadable(format!("{error:#}"))),
                    Some(false) => Outcome::Untrusted,
                    None => Outcome::Skipped,
                }
            }
        };
    }

    /// Whether the file itself is what a host gets, so that a fix may edit it.
    pub fn plain_file(&self) -> Option<&Path> {
        if let Body::File(path) = &self.body { Some(path) } else { None }
    }
}

/// The file in the repository may have no execute bit.
fn run_copy(name: &str, bytes: &[u8], options: &Options) -> anyhow::Result<Outcome> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join(name);
    atomic::write(&path, bytes, 0o700)?;
    let mut evidence = collect::gather_file(&path, &Options { scripts: Scripts::RunAll, ..options.clone() });
    Ok(evidence.files.pop().map_or(Outcome::Skipped, |file| file.outcome))
}
