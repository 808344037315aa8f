//! Follows every play of a repository, then the tasks that no play reaches, and joins what they show.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use typed_arena::Arena;

use super::deploy::{Deploying, target};
use super::document::{Document, Place};
use super::guards::Guarding;
use super::observation::{Observation, Observed};
use super::play::UNKNOWN;
use super::play::project::{Project, is_playbook, parent};
use super::play::scope::Scope;
use super::play::step::{Step, mentions};
use super::play::walk::{Observer, Play, Walk};
use super::source::{Permissions, Source, Writes};
use super::staleness::{self, Staleness};
use super::tree::{self, Tree};
use super::variables::Variables;
use crate::facts::dialect::ansible::SUFFIX;
use crate::parse::value::Node;

#[derive(Default)]
pub struct Followed {
    pub sources: Vec<Source>,
    pub observations: Vec<Observation>,
    pub read_by_tasks: Vec<String>,
    pub unseen: Vec<String>,
}

/// What following one playbook or one file of tasks shows.
struct FollowedPlaybook<'t> {
    start: &'t Path,
    reached: HashSet<&'t Path>,
    followed: Followed,
    set_unseen: Vec<String>,
    fact_paths: Vec<String>,
}

#[derive(Default)]
struct Watching<'a> {
    deploying: Deploying<'a>,
    staleness: Staleness<'a>,
    guarding: Guarding<'a>,
    observations: Vec<Observation>,
}

pub fn everything(tree: &Tree, variables: &Variables) -> Followed {
    let project = Project::new(tree, variables);
    let is_role_main = |document: &Document| document.path.with_extension("").ends_with("tasks/main");
    let lists_tasks = |document: &Document| document.items().iter().any(Node::is_map);
    let phases: [&(dyn Fn(&Document) -> bool + Sync); 3] = [&is_playbook, &is_role_main, &lists_tasks];

    let mut playbooks: Vec<FollowedPlaybook> = Vec::new();
    for is_a_start in phases {
        let reached: HashSet<&Path> =
            playbooks.iter().flat_map(|followed| followed.reached.iter().copied()).collect();
        let starts = tree
            .documents
            .par_iter()
            .filter(|document| is_a_start(document) && !reached.contains(document.path.as_path()));
        playbooks.extend(outermost(starts.map(|document| follow(document, &project)).collect()));
    }
    join(playbooks, tree)
}

/// Drops each file that another goes through, since that one knows its variables.
fn outermost(mut playbooks: Vec<FollowedPlaybook>) -> Vec<FollowedPlaybook> {
    let by_start: HashMap<&Path, &FollowedPlaybook> =
        playbooks.iter().map(|followed| (followed.start, followed)).collect();
    let mut inner = HashSet::new();
    for followed in &playbooks {
        let is_inside =
            |path: &&&Path| by_start.get(**path).is_some_and(|other| !other.reached.contains(followed.start));
        inner.extend(followed.reached.iter().filter(is_inside).copied());
    }
    playbooks.retain(|followed| !inner.contains(followed.start));
    playbooks
}

fn follow<'t>(document: &'t Arc<Document>, project: &Project<'t>) -> FollowedPlaybook<'t> {
    let made = Arena::new();
    let mut watching = Watching::default();
    watching.staleness.is_nothing_gathered = is_playbook(document)
        && !project.tree.settings.cache_facts()
        && !project.variables.defines("ansible_local");
    if is_playbook(document) {
        watching.guarding.enforced = project.tree.settings.enforcement_of(&document.path);
    }
    let mut walk = Walk::new(&mut watching);
    let scope = Scope::new(project, &made, likely_playbook_directory(&document.path));
    if is_playbook(document) {
        walk.playbook(document, &scope);
    } else {
        walk.alone(document, scope);
    }
    let unseen = walk
        .was_cut_short()
        .then(|| format!("{} runs more tasks than can be followed", document.path.display()));
    let reached =
        walk.reached.iter().filter_map(|path| Some(project.document(path)?.path.as_path())).collect();

    let Watching { deploying, staleness, guarding, mut observations } = watching;
    let unused = guarding
        .unused
        .into_iter()
        .filter(|(name, place)| !may_be_used_elsewhere(name, place, document, project.tree));
    observations.extend(unused.map(|(name, place)| Observation {
        place,
        what: Observed::UnusedGuard { register: Some(name.into()) },
    }));
    observations.extend(
        [deploying.observations, staleness.observations, guarding.observations].into_iter().flatten(),
    );
    let followed = Followed {
        sources: deploying.sources,
        observations,
        read_by_tasks: deploying.read_by_tasks,
        unseen: Vec::from_iter(unseen),
    };
    FollowedPlaybook {
        start: &document.path,
        reached,
        followed,
        set_unseen: deploying.set_unseen,
        fact_paths: deploying.fact_paths,
    }
}

/// For tasks that no play is seen to reach: the directory that holds their `roles` or their `tasks`.
fn likely_playbook_directory(path: &Path) -> &Path {
    let named = |name: &str| path.ancestors().skip(1).find(|place| tree::name(place) == name);
    parent(named("roles").or_else(|| named("tasks")).unwrap_or(path))
}

/// A template or a variable may read a guard's result, and so may whatever calls tasks that stand alone.
fn may_be_used_elsewhere(name: &str, guard: &Place, start: &Document, tree: &Tree) -> bool {
    let is_outside_the_trail = |document: &&Arc<Document>| {
        !Arc::ptr_eq(document, &guard.document) && (document.items().is_empty() || !is_playbook(start))
    };
    tree.documents.iter().filter(is_outside_the_trail).any(|document| mentions(&document.text, name))
}

impl<'a> Observer<'a> for Watching<'a> {
    fn begin_play(&mut self, play: &Play<'a>) {
        self.guarding.begin_play(play);
        self.staleness.begin_play(play);
        let defaults = play.node.get("module_defaults").into_iter().flat_map(Node::entries);
        for path in play
            .node
            .get("fact_path")
            .into_iter()
            .chain(defaults.filter_map(|entry| entry.node.get("fact_path")))
        {
            self.gather_from(
                play.scope.text(path),
                Place { document: play.document.clone(), span: path.span },
            );
        }
    }

    fn step(&mut self, step: &Step<'a>) {
        let written = self.deploying.step(step);
        self.staleness.step(step, written);
        self.guarding.step(step);
        let reads_facts = staleness::gathers(step) || step.module() == "freeze_guard";
        if let Some(paths) = step.argument(&["fact_path"]).filter(|_| reads_facts) {
            for path in step.scope.resolve(paths).unwrap_or(paths).one_or_many() {
                self.gather_from(step.scope.text(path), step.task.place());
            }
        }
    }

    fn unknown_tasks(&mut self) {
        self.staleness.may_have_gathered();
        self.guarding.unknown_tasks();
    }

    fn handlers_run(&mut self) {
        self.staleness.handlers_run();
    }

    fn end_play(&mut self) {
        self.deploying.end_play();
        self.staleness.end_play();
        self.guarding.end_play();
    }
}

impl Watching<'_> {
    fn gather_from(&mut self, path: String, place: Place) {
        let path = target::tidy(&path);
        if path.ends_with(SUFFIX) {
            return self.observations.push(Observation { place, what: Observed::GathersFromFile { path } });
        }
        if target::is_near_miss(&path) {
            self.observations
                .push(Observation { place, what: Observed::GathersElsewhere { directory: path.clone() } });
        }
        self.deploying.fact_paths.push(path);
    }
}

fn join(playbooks: Vec<FollowedPlaybook>, tree: &Tree) -> Followed {
    let mut all = Followed::default();
    let (mut set_unseen, mut fact_paths) = (HashSet::new(), HashSet::new());
    for followed in playbooks {
        all.sources.extend(followed.followed.sources);
        all.observations.extend(followed.followed.observations);
        all.read_by_tasks.extend(followed.followed.read_by_tasks);
        all.unseen.extend(followed.followed.unseen);
        set_unseen.extend(followed.set_unseen);
        fact_paths.extend(followed.fact_paths);
    }

    // Many plays may use one role.
    let mut seen = HashSet::new();
    all.sources.retain(|source| seen.insert(source.identity()));
    note_other_writers(&mut all.sources, &set_unseen);
    judge_directories(&mut all, &fact_paths, tree);
    let mut seen = HashSet::new();
    all.observations
        .retain(|observation| seen.insert((observation.place.identity(), observation.what.clone())));
    all
}

/// Which of two plays runs first cannot be told.
fn note_other_writers(sources: &mut [Source], set_unseen: &HashSet<String>) {
    let mut first_tasks = HashMap::<String, HashSet<_>>::new();
    let mut edited = HashSet::new();
    for (name, task) in sources.iter().filter_map(|source| Some((&source.name, source.task.as_ref()?))) {
        first_tasks.entry(name.clone()).or_default().insert(task.place.identity());
        edited.extend(task.writes.is_an_edit().then(|| name.clone()));
    }
    let sets_any = set_unseen.iter().any(|name| name.contains(UNKNOWN));
    for source in sources {
        let Some(task) = &mut source.task else { continue };
        let has_other_writers = edited.contains(&source.name) && first_tasks[&source.name].len() > 1;
        task.may_have_more |= has_other_writers
            || task.writes == Writes::PartIfThere
            || task.writes.is_an_edit() && source.name.contains(UNKNOWN);
        let is_own_mode = task.mode_set_at.identity() == task.place.identity();
        if set_unseen.contains(&source.name)
            || sets_any && is_own_mode && source.permissions == Permissions::Set(super::mode::DEFAULT)
        {
            source.permissions = Permissions::Unknown;
        }
    }
}

/// A directory that is nearly the usual one is a mistake, unless facts are both put there and gathered from it.
fn judge_directories(all: &mut Followed, fact_paths: &HashSet<String>, tree: &Tree) {
    let deployed: HashSet<&String> =
        all.sources.iter().filter_map(|source| Some(&source.task.as_ref()?.directory)).collect();
    let knows_all = !deployed.is_empty() && !deployed.iter().any(|directory| directory.contains(UNKNOWN));
    all.observations.retain(|observation| match &observation.what {
        Observed::GathersElsewhere { directory } => knows_all && !deployed.contains(directory),
        _ => true,
    });

    let may_gather_anywhere = fact_paths.iter().any(|path| path.contains(UNKNOWN));
    let mut is_gathered = HashMap::new();
    for source in
        all.sources.iter().filter(|source| !may_gather_anywhere && source.writes() != Writes::PartIfThere)
    {
        let Some(task) = source.task.as_ref().filter(|task| target::is_near_miss(&task.directory)) else {
            continue;
        };
        let directory = &task.directory;
        if !*is_gathered
            .entry(directory)
            .or_insert_with(|| fact_paths.contains(directory) || tree.sets_fact_path_to(directory))
        {
            let what = Observed::Misplaced { name: source.shown_name(), directory: directory.clone() };
            all.observations.push(Observation { place: task.place.clone(), what });
        }
    }
}
