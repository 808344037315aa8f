//! The snapshot that a fact in a repository would give on a host.

use std::path::Path;

use super::play::UNKNOWN;
use super::source::{Body, Permissions, Source};
use super::template::Outline;
use crate::facts::cause::{Cause, FaultKind};
use crate::facts::dialect::ansible;
use crate::facts::dialect::descriptor::Role;
use crate::facts::evidence::{Directory, Evidence, File, Outcome};
use crate::facts::fault::{Fault, SetupResponse};
use crate::facts::gather::gather_file;
use crate::facts::interpret::interpret;
use crate::facts::options::{Options, Scripts};
use crate::facts::snapshot::{Origin, Snapshot};
use crate::facts::stat::{Mode, Stat};
use crate::facts::{inspect, script};
use crate::parse::document::SyntaxError;
use crate::parse::jinja::{self, Delimiters};
use crate::sys::{atomic, read};

pub const NAME_STAND_IN: &str = "zqUnknownqz";

#[derive(Default)]
pub struct Examined {
    /// Of one fact.
    pub snapshot: Snapshot,
    /// None for plain text. A template that cannot be followed is uncertain throughout.
    pub outline: Option<Outline>,
    pub syntax_error: Option<SyntaxError>,
    /// The template or the file, as it is written.
    pub text: String,
}

impl Source {
    pub fn examine(&self, options: &Options) -> Examined {
        let is_deployed_as_it_lies =
            self.task.is_none() && self.permissions == Permissions::OnDisk && !self.is_vaulted();
        if is_deployed_as_it_lies && let Some(path) = self.file() {
            let mut evidence = gather_file(path, options);
            evidence.forget_ownership();
            return Examined { snapshot: interpret(evidence, Origin::Repository), ..Examined::default() };
        }

        let mut examined = Examined::default();
        let file = match self.bytes(options) {
            Ok(bytes) => {
                examined.text = String::from_utf8_lossy(&bytes).into();
                (examined.outline, examined.syntax_error) = self.outline(&examined.text);
                self.as_deployed(bytes, examined.outline.as_ref(), options)
            }
            Err(error) => File::new(self.plain_name(), Outcome::Unreadable(error.to_string())),
        };
        let directory = self.file().map(atomic::directory_of).unwrap_or(Path::new(""));
        let evidence = Evidence { limits: options.limits, ..Evidence::of_file(directory, file) };
        examined.snapshot = interpret(evidence, Origin::Repository);
        examined.excuse_uncertain_faults();
        examined
    }

    fn bytes(&self, options: &Options) -> Result<Vec<u8>, read::Error> {
        match (self.own_text(), self.file()) {
            (Some(text), _) => Ok([self.text_before(), &text].concat().into_bytes()),
            (_, Some(path)) => Ok(read::steady(path, options.limits.size)?.0),
            (_, None) => Ok(Vec::new()),
        }
    }

    /// Stands for what other plays may have written, where these tasks only edit the file.
    pub fn text_before(&self) -> &'static str {
        let may_follow =
            self.task.as_ref().is_some_and(|task| task.may_have_more && task.writes.is_an_edit());
        if may_follow { "{% include earlier %}\n" } else { "" }
    }

    /// With a plain word for what cannot be told, so that no rule finds fault with it.
    fn plain_name(&self) -> String {
        let ending = if self.name.ends_with(UNKNOWN) { ansible::SUFFIX } else { "" };
        self.name.replace(UNKNOWN, NAME_STAND_IN) + ending
    }

    fn outline(&self, text: &str) -> (Option<Outline>, Option<SyntaxError>) {
        let delimiters = match &self.body {
            _ if self.is_vaulted() => return (Some(Outline::opaque()), None),
            Body::Template(_, delimiters) => delimiters.clone(),
            Body::Built(parts) if parts.is_empty() => return (Some(Outline::opaque()), None),
            Body::Inline(_) | Body::Built(_) => Delimiters::default(),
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

    /// The file as a host would see it.
    fn as_deployed(&self, bytes: Vec<u8>, outline: Option<&Outline>, options: &Options) -> File {
        // None where a template's output decides how the file starts.
        let first_line = match outline {
            Some(outline) => outline.head.as_ref().map(|head| script::first_line(head.as_bytes())),
            None => Some(script::first_line(&bytes)),
        };
        let is_program = first_line.as_deref().is_some_and(script::is_program);
        let stat = self.deployed_stat(is_program);
        let mut file = File::new(self.plain_name(), Outcome::Skipped);
        let role = ansible::role(Path::new(file.name.as_str()), stat.mode);
        file.stat = Some(stat);

        if role == Role::Script {
            file.script = Some(first_line.as_deref().unwrap_or("#!/").into());
            if outline.is_none() && is_program {
                file.outcome = self.run(&file.name, &bytes, options);
            }
            return file;
        }
        let content = match outline {
            Some(_) if is_program => first_line.unwrap_or_default().into_bytes(),
            Some(outline) => outline.text.clone().into_bytes(),
            None => bytes,
        };
        file.outcome = if role == Role::Data {
            Outcome::Read(content.into())
        } else {
            Outcome::Ignored(Some(content.into()))
        };
        file
    }

    fn deployed_stat(&self, is_program: bool) -> Stat {
        let mode_for = |runs: bool| Mode(if runs { 0o755 } else { 0o644 });
        let mode = match self.permissions {
            Permissions::Set(mode) => mode,
            Permissions::OnDisk => mode_for(self.is_executable_on_disk().unwrap_or(is_program)),
            Permissions::Unknown => mode_for(is_program),
        };
        stat_of(mode, self.task.as_ref().and_then(|task| task.owner.as_deref()))
    }

    fn is_executable_on_disk(&self) -> Option<bool> {
        use std::os::unix::fs::MetadataExt;
        Some(Mode(self.file()?.metadata().ok()?.mode()).owner_executes())
    }

    fn run(&self, name: &str, bytes: &[u8], options: &Options) -> Outcome {
        let Scripts::RunTrusted(owners) = &options.scripts else { return Outcome::Skipped };
        if self.file().is_some_and(|path| !inspect::is_trusted(path, owners)) {
            return Outcome::Untrusted;
        }
        run_copy(name, bytes, options).unwrap_or_else(|error| Outcome::Unreadable(format!("{error:#}")))
    }
}

impl Examined {
    /// A template's fault stands only if it is there however the template is rendered.
    fn excuse_uncertain_faults(&mut self) {
        let Some(outline) = &self.outline else { return };
        for fault in self.snapshot.facts.iter_mut().filter_map(|fact| fact.fault.as_mut()) {
            let is_of_the_mode =
                matches!(fault.kind(), FaultKind::MissingExecuteBit | FaultKind::NotRunnable);
            if !is_of_the_mode && !outline.is_after_last_item(fault.span) && !outline.is_surely_broken(fault)
            {
                *fault = Fault::new(Cause::NotRendered, SetupResponse::Accepts);
            }
        }
    }
}

/// The facts directory alone, as a task leaves it.
pub fn directory(path: &str, mode: Mode, owner: Option<&str>) -> Snapshot {
    let directory = Directory { path: path.into(), stat: Some(stat_of(mode, owner)), ..Directory::default() };
    Snapshot { origin: Origin::Repository, directories: vec![directory], ..Snapshot::default() }
}

fn stat_of(mode: Mode, owner: Option<&str>) -> Stat {
    let owner = owner.unwrap_or("root");
    let uid = if owner == "root" { 0 } else { owner.parse().unwrap_or(u32::MAX) };
    Stat { mode, uid, user: Some(owner.into()), group: Some("that owns it".into()), ..Stat::default() }
}

/// The file in the repository may have no execute bit.
fn run_copy(name: &str, bytes: &[u8], options: &Options) -> anyhow::Result<Outcome> {
    let directory = tempfile::tempdir()?;
    let path = directory.path().join(name);
    atomic::write(&path, bytes, 0o700)?;
    Ok(script::run_directly(&path, options))
}
