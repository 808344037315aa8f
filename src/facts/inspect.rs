//! Who owns a file, and who could change it through a link or a parent directory.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::evidence::{Directory, File, Link, Listing, Outcome, Place, Trust};
use super::options::Detail;
use super::stat::{Mode, Stat};
use crate::sys::accounts::{self, Accounts};
use crate::sys::{ancestry, atomic, clock};

pub struct Inspector {
    detail: Detail,
    accounts: Accounts,
}

/// Whether this file could be run as a script, whatever its name and mode.
pub fn is_trusted(path: &Path, owners: &[String]) -> bool {
    let mut inspector = Inspector::new(Detail::Full);
    let directory = inspector.directory(atomic::directory_of(path), Listing::Listed);
    let file = File {
        stat: fs::metadata(path).ok().map(|metadata| inspector.stat(&metadata)),
        link: Some(Box::new(inspector.link(path, &directory))),
        ..File::new("", Outcome::Skipped)
    };
    Trust { uid: accounts::own_uid(), owners }.covers_script(&file, &directory)
}

impl Inspector {
    pub fn new(detail: Detail) -> Self {
        Self { detail, accounts: Accounts::default() }
    }

    pub fn directory(&mut self, path: &Path, listing: Listing) -> Directory {
        let mut directory =
            Directory { path: path.to_string_lossy().into(), listing, ..Directory::default() };
        if let Some(metadata) = fs::metadata(path).ok().filter(Metadata::is_dir) {
            directory.above = self.open_places_above(path);
            directory.stat = Some(self.stat(&metadata));
        }
        directory
    }

    pub fn link(&mut self, path: &Path, directory: &Directory) -> Link {
        let target = fs::canonicalize(path).or_else(|_| fs::read_link(path)).unwrap_or_default();
        let own_directory = fs::canonicalize(&*directory.path).unwrap_or_default();
        let is_recorded = |place: &Place| {
            Path::new(&place.path) == own_directory
                || directory.above.iter().any(|known| known.path == place.path)
        };
        let mut above = self.open_places_above(path);
        above.retain(|place| !is_recorded(place));
        Link { target: target.to_string_lossy().into(), above }
    }

    pub fn stat(&mut self, metadata: &Metadata) -> Stat {
        let (uid, gid) = (metadata.uid(), metadata.gid());
        // A link's own mode grants nothing.
        let mode = Mode(if metadata.is_symlink() { 0 } else { metadata.mode() & 0o7777 });
        let mut stat = Stat { mode, uid, gid, mtime: clock::mtime(metadata), ..Stat::default() };
        if self.detail == Detail::Full {
            stat.user = self.accounts.user(uid).map(Into::into);
            stat.group = self.accounts.group(gid).map(Into::into);
            stat.private_group = mode.group_writes() && self.accounts.is_private_group(uid, gid);
        }
        stat
    }

    /// The places on the way to `path` that are not root's alone.
    fn open_places_above(&mut self, path: &Path) -> Vec<Place> {
        if self.detail == Detail::Values {
            return Vec::new();
        }
        let mut places = Vec::new();
        for (path, metadata) in ancestry::of(path) {
            let stat = self.stat(&metadata);
            if stat.uid != 0 || stat.others_can_replace() {
                places.push(Place { path: path.to_string_lossy().into(), stat });
            }
        }
        places
    }
}
