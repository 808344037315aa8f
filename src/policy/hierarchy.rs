//! Each host's policy: flags, then the levels of the hierarchy, then `factsd.yml`, then the defaults.

use std::collections::{BTreeMap, HashMap};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow, bail};
use glob::Pattern;

use super::find;
use super::layer::Layer;
use super::level::{self, Scope};
use super::merge::Merge;
use super::read::{KEYS, LAYOUT_KEYS};
use super::schema::References;
use super::settings::Policy;
use super::shape::{list, mapping, text};
use crate::parse::document::SyntaxError;
use crate::parse::hash;
use crate::parse::text::near_match;
use crate::parse::value::{Entry, Node};
use crate::sys::atomic;

/// One place that a value could come from.
pub struct Level {
    /// As written, such as `hosts/%{host}`.
    pub template: String,
    pub state: LevelState,
}

pub enum LevelState {
    Found(Arc<Layer>),
    NoFile(PathBuf),
    Skipped(String),
}

impl Level {
    pub fn layer(&self) -> Option<&Arc<Layer>> {
        match &self.state {
            LevelState::Found(layer) => Some(layer),
            _ => None,
        }
    }
}

pub struct Policies {
    flags: Arc<Layer>,
    base: Arc<Layer>,
    templates: Vec<String>,
    datadir: PathBuf,
    /// From the command line. It beats a host's own.
    scope: Scope,
    layers: Mutex<BTreeMap<PathBuf, Arc<Layer>>>,
    resolved: Mutex<HashMap<Vec<PathBuf>, Arc<Policy>>>,
    /// Every host's, when there is no hierarchy.
    pub global: Arc<Policy>,
}

impl Policies {
    /// `flags` holds the settings given on the command line.
    pub fn load(config: Option<&Path>, flags: Node, scope: Scope) -> Result<Self> {
        match config {
            Some(path) => log::info!("the policy is {}", path.display()),
            None => log::info!("there is no policy file, so the defaults apply"),
        }
        let mut base = config.map(Layer::open).transpose()?.unwrap_or_default();
        let (templates, datadir) = read_layout(&base).map_err(|error| base.mistake(&error))?;
        for key in LAYOUT_KEYS {
            base.root.take(key);
        }
        let mut policies = Self {
            flags: Arc::new(Layer { path: "the command line".into(), root: flags, ..Layer::default() }),
            base: Arc::new(base),
            templates,
            datadir,
            scope,
            layers: Mutex::default(),
            resolved: Mutex::default(),
            global: Arc::default(),
        };
        policies.global = Arc::new(policies.build(&[policies.flags.clone(), policies.base.clone()])?);
        Ok(policies)
    }

    /// `scope` is asked for only if there is a hierarchy.
    pub fn for_host(&self, scope: impl FnOnce() -> Scope) -> Result<Arc<Policy>> {
        if self.templates.is_empty() {
            return Ok(self.global.clone());
        }
        let layers = self.layers_for(&scope())?;
        let paths: Vec<PathBuf> = layers.iter().map(|layer| layer.path.clone()).collect();
        if let Some(policy) = lock(&self.resolved).get(&paths) {
            return Ok(policy.clone());
        }
        let policy = Arc::new(self.build(&layers)?);
        lock(&self.resolved).insert(paths, policy.clone());
        Ok(policy)
    }

    /// The settings for a module, which is given them whole because it may read no policy on the host.
    pub fn portable(&self, scope: &Scope) -> Result<Node> {
        let mut settings = merge_all(&self.layers_for(scope)?)?;
        for schema in settings.get_mut("schemas").into_iter().flat_map(Node::entries_mut) {
            if let Some(path) = schema.node.as_str() {
                schema.node = Layer::open(path.as_ref())?.root;
            }
        }
        Ok(settings)
    }

    /// Every place to look, most specific first.
    pub fn levels(&self, host_scope: &Scope) -> Result<Vec<Level>> {
        let fixed = |layer: &Arc<Layer>| {
            let template = layer.path.display().to_string();
            (!layer.root.entries().is_empty())
                .then(|| Level { template, state: LevelState::Found(layer.clone()) })
        };
        let values_of = |variable: &str| self.scope.get(variable).or_else(|| host_scope.get(variable));
        let mut levels = Vec::from_iter(fixed(&self.flags));
        for template in &self.templates {
            for expansion in level::expand(template, &values_of) {
                let state = match expansion {
                    Ok(name) => self.open(&name)?,
                    Err(why) => LevelState::Skipped(why),
                };
                levels.push(Level { template: template.clone(), state });
            }
        }
        levels.extend(fixed(&self.base));
        Ok(levels)
    }

    /// Whether it is the policy that `host_setup` has left on this machine.
    pub fn is_the_hosts_copy(&self) -> bool {
        self.base.path == Path::new(find::ON_HOST)
    }

    pub fn given_scope(&self) -> &Scope {
        &self.scope
    }

    /// The groups given with `--scope`.
    pub fn given_groups(&self) -> &[String] {
        self.scope.get("groups").map_or(&[], Vec::as_slice)
    }

    /// The names given with `--scope` that no level asks for.
    pub fn unused_scope(&self) -> impl Iterator<Item = &String> {
        let is_used = |name: &str| self.templates.iter().any(|template| level::uses(template, name));
        self.scope.keys().filter(move |name| !["host", "groups"].contains(&name.as_str()) && !is_used(name))
    }

    /// `factsd.yml` and every file that any scope could lead to, each with the policy that it alone would give.
    pub fn every_layer(&self) -> Result<Vec<(Arc<Layer>, Policy)>> {
        let mut layers = vec![self.base.clone()];
        for path in self.data_files() {
            let layer = Layer::open(&path)?;
            // One with no setting at all is likelier a schema.
            if layer.root.entries().iter().any(|entry| near_match(&entry.key, KEYS).is_some()) {
                layers.push(Arc::new(layer));
            }
        }
        layers.into_iter().map(|layer| Ok((layer.clone(), policy_of(&layer)?))).collect()
    }

    /// A hash that changes whenever one of these settings changes for any host. None if a level cannot be read.
    pub fn hash_of(&self, keys: &[&str]) -> Option<String> {
        let mut described = String::new();
        for (layer, _) in self.every_layer().ok()? {
            let level = layer.path.strip_prefix(&self.datadir).ok().filter(|_| layer.path != self.base.path);
            let chosen_by = level.map(|level| (level, &self.templates, &self.scope));
            for entry in layer.root.entries().iter().filter(|entry| keys.contains(&&*entry.key)) {
                described += &format!("{chosen_by:?} {} {}\n", entry.key, entry.node.to_json());
            }
        }
        Some(hash::sha256(described.as_bytes()))
    }

    /// The command line if it sets anything, `factsd.yml`, and each data file that a host has used.
    pub fn layers_in_use(&self) -> Vec<Arc<Layer>> {
        let mut layers = vec![self.flags.clone(), self.base.clone()];
        layers.retain(|layer| layer.sha256.is_some() || !layer.root.entries().is_empty());
        layers.extend(lock(&self.layers).values().cloned());
        layers
    }

    /// Each of those, with the policy that it alone would give.
    pub fn used_layers(&self) -> Vec<(Arc<Layer>, Policy)> {
        self.layers_in_use()
            .into_iter()
            .filter_map(|layer| Some((layer.clone(), policy_of(&layer).ok()?)))
            .collect()
    }

    fn data_files(&self) -> Vec<PathBuf> {
        let datadir = Pattern::escape(&self.datadir.to_string_lossy());
        let is_beside_base =
            self.datadir.canonicalize().ok() == atomic::directory_of(&self.base.path).canonicalize().ok();
        let any_value = vec!["*".to_owned()];
        let names = self.templates.iter().flat_map(|template| level::expand(template, &|_| Some(&any_value)));
        let mut files = Vec::new();
        for name in names.flatten() {
            // Beside `factsd.yml` there is much else that such a pattern would match.
            if is_beside_base && name.starts_with('*') {
                continue;
            }
            for ending in level::endings(&name) {
                if let Ok(matches) = glob::glob(&format!("{datadir}/{name}{ending}")) {
                    files.extend(matches.flatten());
                }
            }
        }
        files
    }

    fn layers_for(&self, scope: &Scope) -> Result<Vec<Arc<Layer>>> {
        Ok(self.levels(scope)?.iter().filter_map(Level::layer).cloned().collect())
    }

    fn open(&self, name: &str) -> Result<LevelState> {
        let candidates =
            level::endings(name).iter().map(|ending| self.datadir.join(format!("{name}{ending}")));
        let mut present = candidates.filter(|path| may_exist(path));
        let Some(path) = present.next() else { return Ok(LevelState::NoFile(self.datadir.join(name))) };
        if let Some(twin) = present.next() {
            bail!("{} and {} are the same level; keep one", path.display(), twin.display());
        }
        let mut layers = lock(&self.layers);
        if !layers.contains_key(&path) {
            layers.insert(path.clone(), Arc::new(Layer::open(&path)?));
        }
        Ok(LevelState::Found(layers[&path].clone()))
    }

    fn build(&self, layers: &[Arc<Layer>]) -> Result<Policy> {
        Policy::read(&merge_all(layers)?, References::Files).map_err(|error| {
            anyhow!("{}: after merging its levels, {}", self.base.path.display(), error.message)
        })
    }
}

/// The hierarchy's levels, and the directory that holds their files.
fn read_layout(base: &Layer) -> Result<(Vec<String>, PathBuf), SyntaxError> {
    mapping(&base.root, "a policy")?;
    let hierarchy = base.root.entry("hierarchy");
    let templates = hierarchy.map(|entry| list(&entry.node, level::read)).transpose()?.unwrap_or_default();
    let given = base.root.entry("datadir");
    let name = given.map(|entry| text(&entry.node)).transpose()?.unwrap_or_else(|| "data".into());
    let datadir = base.path.parent().unwrap_or(Path::new("")).join(name);
    if let Some(hierarchy) = hierarchy
        && !datadir.is_dir()
    {
        let message = format!("`datadir` {} is not a directory", datadir.display());
        return Err(SyntaxError::new(message, given.unwrap_or(hierarchy).key_span));
    }
    Ok((templates, datadir))
}

/// A file that is there but cannot be reached must be an error, or its stricter rules would lapse.
fn may_exist(path: &Path) -> bool {
    let is_absent = |error: std::io::Error| {
        matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::InvalidFilename)
    };
    !path.symlink_metadata().is_err_and(is_absent)
}

/// The policy that this file alone would give.
fn policy_of(layer: &Layer) -> Result<Policy> {
    Policy::read(&layer.settings(), References::Files).map_err(|error| layer.mistake(&error))
}

fn merge_all(layers: &[Arc<Layer>]) -> Result<Node> {
    // Each is checked alone first, while a mistake still has its file and line.
    for layer in layers {
        policy_of(layer)?;
    }
    let settings: Vec<Node> = layers.iter().map(|layer| layer.settings()).collect();
    let mut entries = Vec::new();
    for key in KEYS {
        let found: Vec<&Node> = settings.iter().filter_map(|root| root.get(key)).collect();
        if let Some(value) = Merge::configured(layers, key)?.apply(key, &found)? {
            entries.push(Entry::new(key, value));
        }
    }
    Ok(Node::map(entries))
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
