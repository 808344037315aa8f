//! What enforcement needs besides the guard's result, so that one call to a host is enough.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::freeze::judge::guard::{JudgedHost, Question};
use crate::freeze::judge::row::Row;
use crate::freeze::recognise::record::Source;
use crate::parse::value::Node;
use crate::policy::action::Action;
use crate::sys::path;

/// `request` has the paths of the files that a task `replaces`, and of the trees that it `removes`.
pub fn details(request: &Node, question: Question, host: &JudgedHost) -> Value {
    let guard = |action| Question { actions: &[action], ..question }.answer(host);
    let (replaced, removed) = (requested(request, "replaces"), requested(request, "removes"));
    let is_lost =
        |file: &PathBuf| replaced.contains(file) || removed.iter().any(|tree| file.starts_with(tree));

    let directories: Vec<PathBuf> = host.snapshot.directory_paths().into_iter().map(PathBuf::from).collect();
    let mut fact_paths: Vec<PathBuf> =
        directories.iter().flat_map(|directory| spellings(directory)).collect();
    let mut endangered = Vec::new();
    for freeze in &host.judgement.exemptions {
        let Source::Host(index) = freeze.record.source else { continue };
        // A list of blackouts is kept up to date by writing over it.
        if freeze.record.ends_by_itself && !freeze.blocks(&[]) {
            continue;
        }
        let later = directories.get(host.snapshot.facts[index].file.directory + 1..).unwrap_or_default();
        let files = files_that_decide(Path::new(&freeze.path), later);
        if files.iter().any(is_lost) {
            endangered.push(Row::new(question.host, freeze, question.now));
        }
        fact_paths.extend(files);
    }
    fact_paths.sort();
    fact_paths.dedup();
    json!({
        "guards": {"other": guard(Action::Other), "packages": guard(Action::Packages), "reboot": guard(Action::Reboot)},
        "fact_paths": fact_paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>(),
        "endangered": endangered,
    })
}

fn requested(request: &Node, name: &str) -> Vec<PathBuf> {
    let given = request.get(name).into_iter().flat_map(Node::items).filter_map(Node::as_str);
    given.flat_map(|text| spellings(Path::new(&path::expand(text)))).collect()
}

/// A file of the same name in a later directory would hide this one.
fn files_that_decide(file: &Path, later_directories: &[PathBuf]) -> Vec<PathBuf> {
    let hiding = later_directories.iter().filter_map(|directory| Some(directory.join(file.file_name()?)));
    hiding.chain([file.into()]).flat_map(|path| spellings(&path)).collect()
}

/// As given, with the links above it followed, and with a link of its own followed too.
fn spellings(path: &Path) -> Vec<PathBuf> {
    let given = std::path::absolute(path).ok();
    let in_real_directory = || Some(given.as_ref()?.parent()?.canonicalize().ok()?.join(path.file_name()?));
    [in_real_directory(), path.canonicalize().ok(), given].into_iter().flatten().collect()
}
