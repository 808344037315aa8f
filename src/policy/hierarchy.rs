//! Each host's policy: flags, then the levels of the hierarchy, then `factsd.yml`, then the defaults.

use std::collections::{BTreeMap, HashMap};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Context, Result, anyhow};
use glob::Pattern;

use super::layer::Layer;
use super::read::{list, mapping, text};
use super::schema::References;
use super::{KEYS, Merge, Policy};
use crate::parse::SyntaxError;
use crate::sys::atomic;
use crate::text::near_match;
use crate::value::{Entry, Node, Value};

/// What `%{name}` stands for. Several values, as for `groups`, give several levels.
pub type Scope = BTreeMap<String, Vec<String>>;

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
    rules: Vec<&'static str>,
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
    pub fn load(config: Option<&Path>, flags: Node, scope: Scope, rules: Vec<&'static str>) -> Result<Self> {
        let mut base = config.map(Layer::open).transpose()?.unwrap_or_default();
        let layout = |base: &Layer| {
            mapping(&base.root, "a policy")?;
            let templates = base.root.get("hierarchy").map(|levels| list(levels, template)).transpose()?;
            let datadir = base.root.get("datadir").map(text).transpose()?.unwrap_or_else(|| "data".into());
            let datadir = base.path.parent().unwrap_or(Path::new("")).join(datadir);
            match base.root.entry("datadir").or(base.root.entry("hierarchy")) {
                Some(entry) if templates.is_some() && !datadir.is_dir() => Err(SyntaxError::new(
                    format!("`datadir` {} is not a directory", datadir.display()),
                    entry.key_span,
                )),
                _ => Ok((templates.unwrap_or_default(), datadir)),
            }
        };
        let (templates, datadir) = layout(&base).map_err(|error| base.mistake(&error))?;
        if let Value::Map(entries) = &mut base.root.value {
            entries.retain(|entry| entry.key != "hierarchy" && entry.key != "datadir");
        }
        let mut policies = Self {
            rules,
            flags: Arc::new(Layer { path: "the command line".into(), text: String::new(), root: flags }),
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
        let mut settings = self.merged(&self.layers_for(scope)?)?;
        if let Some(Node { value: Value::Map(mut schemas), .. }) = settings.get("schemas").cloned() {
            for entry in &mut schemas {
                if let Some(path) = entry.node.as_str() {
                    entry.node = Layer::open(path.as_ref())?.root;
                }
            }
            settings.set("schemas", Node::map(schemas));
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
        let mut levels = Vec::from_iter(fixed(&self.flags));
        for template in &self.templates {
            for name in
                expand(template, &|variable| self.scope.get(variable).or_else(|| host_scope.get(variable)))
            {
                let state = name.map_or_else(|why| Ok(LevelState::Skipped(why)), |name| self.open(&name))?;
                levels.push(Level { template: template.clone(), state });
            }
        }
        levels.extend(fixed(&self.base));
        Ok(levels)
    }

    /// The names given with `--scope` that no level asks for.
    pub fn unused_scope(&self) -> impl Iterator<Item = &String> {
        let is_used = |name: &str| {
            let mut variables = self.templates.iter().flat_map(|template| template.split("%{").skip(1));
            variables.any(|rest| rest.split('}').next().map(variable_name) == Some(name))
        };
        self.scope.keys().filter(move |name| !["host", "groups"].contains(&name.as_str()) && !is_used(name))
    }

    /// Checks every file that any scope could lead to.
    pub fn check_data(&self) -> Result<()> {
        let (any, datadir) = (vec!["*".to_owned()], Pattern::escape(&self.datadir.to_string_lossy()));
        let names = self.templates.iter().flat_map(|template| expand(template, &|_| Some(&any))).flatten();
        // Beside `factsd.yml` there is much else that a pattern would match.
        let is_shared =
            self.datadir.canonicalize().ok() == atomic::directory_of(&self.base.path).canonicalize().ok();
        for name in names.filter(|name| !is_shared || !name.starts_with('*')) {
            let patterns = endings(&name).iter().map(|ending| format!("{datadir}/{name}{ending}"));
            for path in patterns.flat_map(|pattern| glob::glob(&pattern)).flatten().flatten() {
                let layer = Layer::open(&path)?;
                // One with no setting at all is likelier a schema.
                if layer.root.entries().iter().any(|entry| near_match(&entry.key, KEYS).is_some()) {
                    layer.check(&self.rules)?;
                }
            }
        }
        Ok(())
    }

    /// `factsd.yml` and each data file that a host has used.
    pub fn used_layers(&self) -> Vec<(Arc<Layer>, Policy)> {
        let layers = std::iter::once(self.base.clone())
            .chain(lock(&self.layers).values().cloned().collect::<Vec<_>>());
        layers.filter_map(|layer| layer.check(&self.rules).ok().map(|policy| (layer, policy))).collect()
    }

    fn layers_for(&self, scope: &Scope) -> Result<Vec<Arc<Layer>>> {
        Ok(self.levels(scope)?.iter().filter_map(Level::layer).cloned().collect())
    }

    fn open(&self, name: &str) -> Result<LevelState> {
        let candidates = endings(name).iter().map(|ending| self.datadir.join(format!("{name}{ending}")));
        // A file that is there but cannot be reached must be an error, or its stricter rules would lapse.
        let absent = |error: std::io::Error| {
            use std::io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
            matches!(error.kind(), NotFound | NotADirectory | InvalidFilename)
        };
        let mut present = candidates.filter(|path| !path.symlink_metadata().is_err_and(absent));
        let Some(path) = present.next() else { return Ok(LevelState::NoFile(self.datadir.join(name))) };
        if let Some(twin) = present.next() {
            return Err(anyhow!("{} and {} are the same level; keep one", path.display(), twin.display()));
        }
        let mut layers = lock(&self.layers);
        if !layers.contains_key(&path) {
            layers.insert(path.clone(), Arc::new(Layer::open(&path)?));
        }
        Ok(LevelState::Found(layers[&path].clone()))
    }

    fn merged(&self, layers: &[Arc<Layer>]) -> Result<Node> {
        layers.iter().try_for_each(|layer| layer.check(&self.rules).map(drop))?;
        let settings: Vec<Node> = layers.iter().map(|layer| layer.settings()).collect();
        let mut entries = Vec::new();
        for key in KEYS {
            let found: Vec<&Node> = settings.iter().filter_map(|root| root.get(key)).collect();
            let merged = configured_merge(layers, key)?.apply(&found).map_err(|why| anyhow!(why));
            entries.extend(
                merged.with_context(|| format!("cannot merge `{key}`"))?.map(|node| Entry::new(key, node)),
            );
        }
        Ok(Node::map(entries))
    }

    fn build(&self, layers: &[Arc<Layer>]) -> Result<Policy> {
        let policy = Policy::read(&self.merged(layers)?, &self.rules, References::Files);
        policy.map_err(|error| {
            anyhow!("{}: after merging its levels, {}", self.base.path.display(), error.message)
        })
    }
}

/// What the most specific `lookup_options` says about the key.
pub fn configured_merge(layers: &[Arc<Layer>], key: &str) -> Result<Merge> {
    let options = layers.iter().find_map(|layer| Some((layer, layer.root.get("lookup_options")?.get(key)?)));
    options.map_or(Ok(Merge::First), |(layer, options)| {
        Merge::read(options).map_err(|error| layer.mistake(&error))
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// What a level's name may need after it to be a file's.
fn endings(name: &str) -> &'static [&'static str] {
    const ENDINGS: [&str; 3] = [".yml", ".yaml", ".json"];
    if ENDINGS.iter().any(|ending| name.ends_with(ending)) { &[""] } else { &ENDINGS }
}

fn variable_name(written: &str) -> &str {
    written.trim().trim_start_matches("::")
}

fn stays_inside(name: &str) -> bool {
    Path::new(name).components().all(|part| matches!(part, Component::Normal(_)))
}

fn template(node: &Node) -> Result<String, SyntaxError> {
    let written = text(node)?;
    match written.split("%{").skip(1).all(|rest| rest.contains('}')) {
        false => Err(SyntaxError::new("`%{` has no closing `}`", node.span)),
        true if written.contains("{{") => Err(SyntaxError::new("write a variable as `%{name}`", node.span)),
        true if !stays_inside(&written) => {
            Err(SyntaxError::new("a level must lie inside `datadir`", node.span))
        }
        true => Ok(written),
    }
}

/// The names that a template gives, or for each that it cannot, the reason.
fn expand<'a>(
    template: &str,
    values: &impl Fn(&str) -> Option<&'a Vec<String>>,
) -> Vec<Result<String, String>> {
    let Some((before, (variable, after))) =
        template.split_once("%{").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return vec![Ok(template.into())];
    };
    let variable = variable_name(variable);
    let Some(given) = values(variable).filter(|given| given.iter().any(|value| !value.is_empty())) else {
        return vec![Err(format!("`{variable}` is not set"))];
    };
    let with = |value: &String| match !value.is_empty()
        && !value.contains(['/', '\0'])
        && !value.chars().all(|character| character == '.')
    {
        true => {
            expand(after, values).into_iter().map(|rest| Ok(format!("{before}{value}{}", rest?))).collect()
        }
        false => vec![Err(format!("`{value}` is not a plain file name"))],
    };
    given.iter().flat_map(with).collect()
}
