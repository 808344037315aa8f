//! Keeps a directory of owners' pages up to date.

use std::path::Path;

use anyhow::{Context, Result, bail};

use super::output::{Holds, Output, say};
use crate::audit::register::Register;
use crate::audit::summary::Summary;
use crate::parse::text::count;
use crate::report::owner_pages::{self, SIGNATURE};
use crate::sys::directory::visible_names;

/// With no directory, the pages follow one another on standard output.
pub fn write(register: &Register, summary: &Summary, directory: Option<&Path>) -> Result<()> {
    let pages = owner_pages::of(register);
    let Some(directory) = directory.filter(|directory| directory.as_os_str() != "-") else {
        return Output::default()
            .write(Holds::Report, |out| Ok(pages.iter().try_for_each(|page| page.write(summary, out))?));
    };
    std::fs::create_dir_all(directory)
        .with_context(|| format!("cannot make the directory {}", directory.display()))?;
    for path in pages.iter().map(|page| directory.join(&page.file_name)) {
        if path.symlink_metadata().is_ok() && !is_a_page(&path) {
            bail!("{} is no owner's page, and would be lost; give `-o` another directory", path.display());
        }
    }
    for page in &pages {
        Output::to(directory.join(&page.file_name))
            .write(Holds::Report, |out| Ok(page.write(summary, out)?))?;
    }

    // An owner who has lifted everything must not be sent last week's page.
    for name in visible_names(directory)? {
        let path = directory.join(&name);
        if pages.iter().all(|page| page.file_name != name) && is_a_page(&path) {
            std::fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))?;
            say([format!("Removed {}, whose owner has no exemption in this register.", path.display())])?;
        }
    }
    say([format!("Wrote {} in {}.", count(pages.len(), "page"), directory.display())])
}

fn is_a_page(path: &Path) -> bool {
    let is_markdown = path.is_file() && path.extension().is_some_and(|extension| extension == "md");
    is_markdown && std::fs::read(path).is_ok_and(|bytes| bytes.ends_with(SIGNATURE.as_bytes()))
}
