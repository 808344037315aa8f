//! The versionlocks and the excludes of dnf 4, dnf 5 and yum 3.

use anyhow::Result;
use glob::Pattern;
use regex_lite::Regex;

use super::comments::{self, Setting};
use super::dnf::REPOSITORIES;
use super::root::{Root, TextFile};
use super::rpm::{self, Installed, Updates};
use super::state::{Hold, HoldKind};
use crate::parse::date;

const PLUGIN_SETTINGS: [&str; 2] = ["etc/dnf/plugins", "etc/yum/pluginconf.d"];

/// What the tools have said. Each is None if they could not be asked.
#[derive(Clone, Copy)]
pub struct Packages<'a> {
    pub installed: Option<&'a Installed>,
    pub updates: Option<&'a Updates>,
}

pub fn read(root: &Root, packages: Packages) -> Result<Vec<Hold>> {
    // Where both exist, yum.conf is a link to dnf.conf, or is not read.
    let main = root.text("etc/dnf/dnf.conf")?.or(root.text("etc/yum.conf")?);
    let settings = comments::settings(main.as_ref().map_or("", |file| &file.text));
    let mut holds = Vec::new();
    if !comments::is_switched_off(&settings, "main", "plugins") {
        for directory in PLUGIN_SETTINGS {
            holds.extend(plugins_list(root, directory)?.iter().flat_map(|list| packages.locks_in_list(list)));
        }
    }
    holds.extend(root.text("etc/dnf/versionlock.toml")?.iter().flat_map(|file| packages.locks_in_toml(file)));

    let turned_off = comments::setting(&settings, "main", "disable_excludes").map_or(Vec::new(), items);
    let counts = |section: &&str| !turned_off.iter().any(|off| ["all", "*", section].contains(off));
    for file in main.iter().chain(&root.texts_in(REPOSITORIES, |name| name.ends_with(".repo"))?) {
        let settings = comments::settings(&file.text);
        for section in comments::enabled_repositories(&settings).into_iter().chain(["main"]).filter(counts) {
            let excludes = ["exclude", "excludepkgs"].map(|key| comments::setting(&settings, section, key));
            holds.extend(
                excludes.into_iter().flatten().flat_map(|setting| packages.excludes_in(file, setting)),
            );
        }
    }
    Ok(holds)
}

/// None if the plugin is switched off.
fn plugins_list(root: &Root, directory: &str) -> Result<Option<TextFile>> {
    let file = root.text(format!("{directory}/versionlock.conf"))?;
    let settings = comments::settings(file.as_ref().map_or("", |file| &file.text));
    if comments::is_switched_off(&settings, "main", "enabled") {
        return Ok(None);
    }
    let Some(Setting { value: path, .. }) = comments::setting(&settings, "main", "locklist") else {
        return root.text(format!("{directory}/versionlock.list"));
    };
    root.text(if std::path::Path::new(path).starts_with(&root.path) {
        path
    } else {
        path.trim_start_matches('/')
    })
}

/// The words of a list, without a comment at the end of any line.
fn items<'a>(setting: &'a Setting) -> Vec<&'a str> {
    let lines = setting.value.lines().filter_map(|line| line.split('#').next());
    lines.flat_map(|line| line.split([' ', '\t', ',', '"', '\''])).filter(|word| !word.is_empty()).collect()
}

/// Gives a hold the date that ends a line of its comment, as dnf writes one.
fn dated(hold: Hold) -> Hold {
    let lines = hold.comment.iter().flat_map(|comment| comment.lines());
    let date = lines.filter_map(|line| date::earliest(line.rsplit_once(" on ")?.1, None)).min();
    Hold { written: date.map_or(hold.written, |date| date.min(hold.written)), ..hold }
}

impl Packages<'_> {
    /// The installed packages whose name the glob matches, alone or with the version that is on offer.
    fn matching(self, glob: &str) -> Vec<String> {
        let Some(installed) = self.installed else { return vec![glob.into()] };
        let Ok(pattern) = Pattern::new(glob) else { return Vec::new() };
        let is_matched = |name: &&String| {
            let offered = self.updates.and_then(|updates| updates.offered.get(*name));
            let spellings = offered.map(|version| {
                let (release, architecture) = version.rsplit_once('.').unwrap_or_default();
                let number = release.split('-').next().unwrap_or_default();
                [
                    format!("{name}.{architecture}"),
                    format!("{name}-{number}"),
                    format!("{name}-{release}"),
                    format!("{name}-{version}"),
                ]
            });
            pattern.matches(name)
                || spellings.into_iter().flatten().any(|spelling| pattern.matches(&spelling))
        };
        installed.keys().filter(is_matched).cloned().collect()
    }

    /// A version that is barred holds its package only while it is the one on offer.
    fn barring(self, glob: &str) -> Vec<String> {
        self.updates.map_or(Vec::new(), |_| self.matching(glob))
    }

    /// Another repository, or another version, may still upgrade the package.
    fn excludes_in(self, file: &TextFile, setting: &Setting) -> Vec<Hold> {
        let at_the_end = setting.value.lines().filter_map(|line| Some(line.split_once('#')?.1.trim()));
        let comment = setting.comment.clone() + &at_the_end.collect::<Vec<_>>().join("\n");
        let excluded = items(setting).into_iter().flat_map(|glob| self.matching(glob));
        let held = excluded.filter(|name| self.updates.is_none_or(|updates| !updates.allowed.contains(name)));
        held.map(|name| file.hold(HoldKind::Exclude, &name, &comment)).collect()
    }

    /// `toy-0:1.0-1.*`, or `!toy-0:1.1-1.*`. One comment stands above all that were added together.
    fn locks_in_list(self, file: &TextFile) -> Vec<Hold> {
        let (mut holds, mut comment) = (Vec::new(), String::new());
        for line in comments::lines(&file.text, &["#"]) {
            if line.starts_a_stanza || !line.comment.is_empty() {
                comment = line.comment;
            }
            let (entry, at_the_end) = line.text.split_once('#').unwrap_or((line.text, ""));
            let held = match entry.trim().strip_prefix('!') {
                Some(barred) => self.barring(&without_epoch(barred)),
                None => self.matching(name_of_lock(entry.trim())),
            };
            holds.extend(held.iter().map(|name| {
                dated(file.hold(HoldKind::Versionlock, name, &format!("{comment}{at_the_end}")))
            }));
        }
        holds
    }

    /// Each `[[packages]]` has a `name`, a `comment`, and conditions with a `comparator` and a `value`.
    fn locks_in_toml(self, file: &TextFile) -> Vec<Hold> {
        let Ok(pair) = Regex::new(r#"(\w+)["']?\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)')"#) else {
            return Vec::new();
        };
        let lines = comments::lines(&file.text, &["#"]);
        let mut holds = Vec::new();
        for table in lines.chunk_by(|_, next| !next.text.replace(' ', "").starts_with("[[packages]]")) {
            let pairs: Vec<_> = table.iter().flat_map(|line| pair.captures_iter(line.text)).collect();
            let all = |key: &'static str| {
                pairs
                    .iter()
                    .filter(move |pair| &pair[1] == key)
                    .filter_map(|pair| Some(pair.get(2).or(pair.get(3))?.as_str()))
            };
            let Some(name) = all("name").next() else { continue };
            let held = if all("comparator").any(|comparator| comparator != "!=") {
                self.matching(name)
            } else {
                all("value")
                    .flat_map(|version| self.barring(&without_epoch(&format!("{name}-{version}"))))
                    .collect()
            };
            let comment: String =
                table.iter().map(|line| line.comment.as_str()).chain(all("comment")).collect();
            holds.extend(held.iter().map(|name| dated(file.hold(HoldKind::Versionlock, name, &comment))));
        }
        holds
    }
}

/// `toy` of `toy-0:1.0-1.*`, or of `toy-1.*` as `--raw` writes it.
fn name_of_lock(entry: &str) -> &str {
    let is_a_version = |part: &str| part.starts_with(|first: char| first.is_ascii_digit() || first == '*');
    match Vec::from_iter(entry.rsplitn(3, '-'))[..] {
        [_, version, _] if entry.contains(':') || is_a_version(version) => rpm::name_in(entry),
        [version, _, ..] if is_a_version(version) && version.contains('.') => {
            &entry[..entry.len() - version.len() - 1]
        }
        _ => entry,
    }
}

fn without_epoch(nevra: &str) -> String {
    let Some((before, after)) = nevra.split_once(':') else { return nevra.into() };
    format!("{}{after}", before.trim_end_matches(|character: char| character.is_ascii_digit()))
}
