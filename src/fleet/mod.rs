//! Where hosts come from.

use std::path::PathBuf;

use anyhow::Result;

use crate::collect::{self, Detail, Options, Scripts};
use crate::host::Host;
use crate::policy::hierarchy::{Policies, Scope};
use crate::snapshot::Origin;

pub fn local(name: String, paths: &[PathBuf], options: Options, policies: &Policies) -> Result<Host> {
    let owners = policies.for_host(Scope::new)?.owners.clone();
    let evidence =
        collect::gather(paths, &Options { scripts: Scripts::RunTrusted(owners), ..options }, Detail::Full);
    Ok(Host::new(name, Ok(collect::interpret(evidence, Origin::Directory))))
}
