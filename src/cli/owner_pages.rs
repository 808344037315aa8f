//! Keeps a directory of owners' pages up to date.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::output::{Content, Output, say, warn};
use crate::audit::register::Register;
use crate::audit::summary::Summary;
use crate::parse::text::count;
use crate::report::owner_pages::{self, SIGNATURE};
use crate::survey::as_of::AsOf;
use crate::sys::directory::visible_names;

/// With no directory, the pages follow one another on standard output.
pub fn write(register: &Register, summary: &Summary, as_of: AsOf, directory: Option<&Path>) -> Result<()> {
    let pages = owner_pages::of(register);
    let Some(directory) = directory.filter(|directory| directory.as_os_str() != "-") else {
        return Output::default()
            .write(Content::Report, |out| Ok(pages.iter().try_for_each(|page| page.write(summary, out))?));
    };
    std::fs::create_dir_all(directory)
        .with_context(|| format!("cannot make the directory {}", directory.display()))?;
    for path in pages.iter().map(|page| directory.join(page.file_name())) {
        if path.symlink_metadata().is_ok() && text_of_page(&path).is_none() {
            bail!("{} is no owner's page, and would be lost; give `-o` another directory", path.display());
        }
    }
    let earlier = earlier_pages(directory)?;
    for page in &pages {
        Output::to(directory.join(page.file_name()))
            .write(Content::Report, |out| Ok(page.write(summary, out)?))?;
    }

    // An owner who has lifted everything must not be sent last week's page.
    let written: HashSet<PathBuf> = pages.iter().map(|page| directory.join(page.file_name())).collect();
    let of_another_day = as_of.given.filter(|given| !(given.start()..=given.end()).contains(&as_of.now));
    let doubt_of_all = of_another_day
        .map(|_| "this register is not today's")
        .or(why_it_may_lack_owners(register, summary, &earlier));
    for (path, text) in earlier.iter().filter(|(path, _)| !written.contains(path)) {
        let unknown = register.unknown.iter().map(|listed| &listed.unknown.host);
        match doubt_of_all.or(owner_pages::names_any(text, unknown).then_some("one of its hosts is unknown"))
        {
            Some(doubt) => say([format!("Kept {} as it was, since {doubt}.", path.display())])?,
            None => {
                std::fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
                say([format!("Removed {}, whose owner has no exemption in this register.", path.display())])?;
            }
        }
    }
    let unknown = register.unknown.iter().filter(|listed| listed.unknown.host.is_empty());
    warn(unknown.map(|listed| listed.unknown.to_string()));
    say([format!("Wrote {} in {}.", count(pages.len(), "page"), directory.display())])
}

fn why_it_may_lack_owners(
    register: &Register,
    summary: &Summary,
    earlier: &[(PathBuf, String)],
) -> Option<&'static str> {
    let hosts = || register.patching.iter().map(|listed| &listed.host);
    if summary.unknown.iter().any(|unknown| unknown.host.is_empty()) {
        Some("not every source could be read")
    } else if summary.is_partial || summary.judged_by.selection.is_some() {
        Some("this register has only some of the hosts")
    } else if !summary.judged_by.actions.is_empty() {
        Some("this register has only some of the freezes")
    } else if !earlier.iter().any(|(_, text)| owner_pages::names_any(text, hosts())) {
        Some("no host of the earlier pages is in this register")
    } else {
        None
    }
}

fn earlier_pages(directory: &Path) -> Result<Vec<(PathBuf, String)>> {
    let paths = visible_names(directory)?.into_iter().map(|name| directory.join(name));
    Ok(paths.filter_map(|path| text_of_page(&path).map(|text| (path, text))).collect())
}

/// None for any other file.
fn text_of_page(path: &Path) -> Option<String> {
    let is_markdown = path.is_file() && path.extension().is_some_and(|extension| extension == "md");
    is_markdown.then(|| std::fs::read_to_string(path).ok())?.filter(|text| text.ends_with(SIGNATURE))
}
