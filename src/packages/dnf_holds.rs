//! The versionlocks and the excludes of dnf 4, dnf 5 and yum 3.

use anyhow::Result;
use glob::Pattern;
use regex_lite::Regex;

use super::comments::{self, Setting};
use super::dnf::{self, REPOSITORIES};
use super::root::{Root, TextFile};
use super::rpm::{self, Installed, Updates};
use super::state::{Hold, HoldKind};
use super::version;
use crate::parse::date;

pub struct DnfHolds<'a> {
    /// What the tools have said. Each is None if they could not be asked.
    installed: Option<&'a Installed>,
    updates: Option<&'a Updates>,
    pub found: Vec<Hold>,
    /// Whether some entry holds a package only while a certain update is on offer.
    pub depends_on_updates: bool,
}

pub fn read<'a>(
    root: &Root,
    installed: Option<&'a Installed>,
    updates: Option<&'a Updates>,
) -> Result<DnfHolds<'a>> {
    let mut holds = DnfHolds { installed, updates, found: Vec::new(), depends_on_updates: false };
    let (main, is_dnf) = (dnf::main_settings(root)?, dnf::is_dnf(root));
    let settings = comments::settings(main.as_ref().map_or("", |file| &file.text));
    if !comments::is_switched_off(&settings, "main", "plugins")
        && let Some(list) =
            plugins_list(root, if is_dnf { "etc/dnf/plugins" } else { "etc/yum/pluginconf.d" })?
    {
        holds.add_locks_in_list(&list, is_dnf);
    }
    if let Some(file) = root.text("etc/dnf/versionlock.toml")? {
        holds.add_locks_in_toml(&file);
    }

    let turned_off = comments::setting(&settings, "main", "disable_excludes").map_or(Vec::new(), items);
    let repositories = root.texts_in(REPOSITORIES, |name| name.ends_with(".repo"))?;
    let mut excludes = Vec::new();
    for file in main.iter().chain(&repositories) {
        let settings = comments::settings(&file.text);
        let mut sections = [comments::enabled_repositories(&settings), vec!["main"]].concat();
        sections.retain(|section| !turned_off.iter().any(|off| ["all", "*", section].contains(off)));
        for section in sections {
            let keys = ["exclude", "excludepkgs", "includepkgs"].iter();
            let set = keys.filter_map(|key| comments::setting(&settings, section, key));
            excludes.extend(
                set.filter(|setting| !setting.value.is_empty()).map(|setting| (file, setting.clone())),
            );
        }
    }
    holds.add_excludes(&excludes);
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

fn excluded(file: &TextFile, setting: &Setting, name: &str) -> Hold {
    let at_the_end = setting.value.lines().filter_map(|line| Some(line.split_once('#')?.1.trim()));
    file.hold(HoldKind::Exclude, name, &(setting.comment.clone() + &Vec::from_iter(at_the_end).join("\n")))
}

/// `toy` of `toy-1.0*` or `toy.noarch`. Only the tool can tell what such a glob matches.
fn name_before_version(glob: &str) -> Option<&str> {
    let has_a_digit_after =
        |(index, _): &(usize, &str)| glob[index + 1..].starts_with(|next: char| next.is_ascii_digit());
    let (end, _) = glob.match_indices('-').find(has_a_digit_after).or(glob.match_indices('.').next())?;
    Some(&glob[..end])
}

fn is_match(glob: &str, text: &str) -> bool {
    Pattern::new(glob).is_ok_and(|pattern| pattern.matches(text))
}

/// Whether the glob matches this `VERSION-RELEASE.ARCH` of the package, in any of the ways to write it.
fn matches_version(glob: &str, name: &str, version: &str) -> bool {
    let release = version.rsplit_once('.').unwrap_or_default().0;
    let number = release.split('-').next().unwrap_or_default();
    [number, release, version]
        .iter()
        .any(|written| is_match(&without_epoch(glob), &format!("{name}-{written}")))
}

impl DnfHolds<'_> {
    /// The installed packages whose name the glob matches.
    fn named(&self, glob: &str) -> Vec<String> {
        let Some(installed) = self.installed else { return vec![glob.into()] };
        if !glob.contains(['*', '?', '[']) {
            return installed.contains_key(glob).then(|| glob.into()).into_iter().collect();
        }
        let Ok(pattern) = Pattern::new(glob) else { return Vec::new() };
        installed.keys().filter(|name| pattern.matches(name)).cloned().collect()
    }

    fn matches_the_offer(&self, glob: &str, name: &str) -> bool {
        let offered = self.updates.and_then(|updates| updates.offered.get(name));
        offered.is_some_and(|version| matches_version(glob, name, version))
    }

    /// dnf cannot upgrade a package whose installed version is excluded, although it lists the update.
    fn hidden_by(&self, glob: &str) -> Option<String> {
        let (name, package) = self.installed?.get_key_value(name_before_version(glob)?)?;
        matches_version(glob, name, &package.version).then(|| name.clone())
    }

    /// A version that is barred holds its package only while it is the one on offer.
    fn barred(&mut self, glob: &str) -> Vec<String> {
        let (name, mut names) = (name_of_lock(glob), self.named(name_of_lock(glob)));
        if name != glob {
            self.depends_on_updates = true;
            names.retain(|name| self.matches_the_offer(glob, name));
        }
        names
    }

    /// A lock holds nothing back if it admits every version, or the one that is on offer.
    fn locked(&self, glob: &str) -> Vec<String> {
        let mut names = if name_of_lock(glob) == glob { Vec::new() } else { self.named(name_of_lock(glob)) };
        names.retain(|name| !self.matches_the_offer(glob, name));
        names
    }

    /// The tool has said which updates the excludes stop, so their files only have to show where. A name that is
    /// excluded from every repository is held even while it has no update.
    fn add_excludes(&mut self, excludes: &[(&TextFile, Setting)]) {
        let is_allowed = |name: &String| self.updates.is_some_and(|updates| updates.allowed.contains(name));
        for (file, setting) in excludes {
            let is_general = setting.section == "main" && setting.key != "includepkgs";
            for glob in items(setting) {
                self.depends_on_updates |= !is_general || name_before_version(glob).is_some();
                if is_general {
                    let held = self
                        .named(glob)
                        .into_iter()
                        .filter(|name| !is_allowed(name))
                        .chain(self.hidden_by(glob));
                    self.found.extend(held.map(|name| excluded(file, setting, &name)));
                }
            }
        }
        for name in self.updates.iter().flat_map(|updates| updates.stopped()) {
            let is_about_it = |glob: &&str| is_match(glob, name) || name_before_version(glob) == Some(name);
            let causes_it = |(_, setting): &&(&TextFile, Setting)| {
                items(setting).iter().any(is_about_it) != (setting.key == "includepkgs")
            };
            let cause = excludes.iter().find(causes_it).or(excludes.first());
            self.found.extend(cause.map(|(file, setting)| excluded(file, setting, name)));
        }
    }

    /// `toy-0:1.0-1.*`, or `!toy-0:1.1-1.*`. One comment stands above all that were added together.
    fn add_locks_in_list(&mut self, file: &TextFile, is_dnf: bool) {
        let mut comment = String::new();
        for line in comments::lines(&file.text, &["#"]) {
            if line.starts_a_stanza || !line.comment.is_empty() {
                comment = line.comment;
            }
            let (entry, at_the_end) = line.text.split_once('#').unwrap_or((line.text, ""));
            let glob = entry.trim().trim_start_matches('!');
            // dnf understands neither a comment after an entry nor yum's `0:toy-1.0-1.*`.
            let starts_with_epoch =
                glob.split_once(':').is_some_and(|(start, _)| start.parse::<u32>().is_ok());
            let held = match entry.trim().starts_with('!') {
                _ if is_dnf && (entry != line.text || starts_with_epoch) => Vec::new(),
                true => self.barred(glob),
                false => self.locked(glob),
            };
            self.add_locks(file, &held, &format!("{comment}{at_the_end}"));
        }
    }

    /// Each `[[packages]]` has a `name`, a `comment`, and conditions with a `comparator` and a `value`.
    fn add_locks_in_toml(&mut self, file: &TextFile) {
        let Ok(pair) = Regex::new(r#"(\w+)["']?\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'([^']*)')"#) else { return };
        let lines = comments::lines(&file.text, &["#"]);
        for table in lines.chunk_by(|_, next| !next.text.replace(' ', "").starts_with("[[packages]]")) {
            let pairs: Vec<_> = table.iter().flat_map(|line| pair.captures_iter(line.text)).collect();
            let all = |key: &'static str| {
                pairs
                    .iter()
                    .filter(move |pair| &pair[1] == key)
                    .filter_map(|pair| Some(pair.get(2).or(pair.get(3))?.as_str()))
            };
            let Some(name) = all("name").next() else { continue };
            let held: Vec<String> = if all("comparator").any(|comparator| comparator != "!=") {
                let conditions = all("key").zip(all("comparator")).zip(all("value"));
                let conditions = Vec::from_iter(conditions.filter(|((key, _), _)| *key == "evr"));
                let admits_the_offer = |name: &String| {
                    let offered =
                        self.updates.and_then(|updates| updates.offered.get(name)?.rsplit_once('.'));
                    offered.is_some_and(|(offered, _)| {
                        conditions
                            .iter()
                            .all(|((_, comparator), bound)| version::satisfies(offered, comparator, bound))
                    })
                };
                self.named(name).into_iter().filter(|name| !admits_the_offer(name)).collect()
            } else {
                all("value").flat_map(|version| self.barred(&format!("{name}-{version}"))).collect()
            };
            let comment: String =
                table.iter().map(|line| line.comment.as_str()).chain(all("comment")).collect();
            self.add_locks(file, &held, &comment);
        }
    }

    fn add_locks(&mut self, file: &TextFile, names: &[String], comment: &str) {
        self.found.extend(names.iter().map(|name| dated(file.hold(HoldKind::Versionlock, name, comment))));
    }
}

/// `toy` of `toy-0:1.0-1.*`, or of `toy-1.*` as `--raw` writes it.
fn name_of_lock(entry: &str) -> &str {
    let is_a_version = |part: &str| part.starts_with(|first: char| first.is_ascii_digit() || first == '*');
    match Vec::from_iter(entry.rsplitn(3, '-'))[..] {
        [_, version, _] if entry.contains(':') || is_a_version(version) => rpm::name_in(entry),
        [version, _, ..] if is_a_version(version) && version.contains(['.', '*']) => {
            &entry[..entry.len() - version.len() - 1]
        }
        _ => entry,
    }
}

fn without_epoch(nevra: &str) -> String {
    let Some((before, after)) = nevra.split_once(':') else { return nevra.into() };
    format!("{}{after}", before.trim_end_matches(|character: char| character.is_ascii_digit()))
}
