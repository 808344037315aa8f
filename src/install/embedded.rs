//! The collection's files of text.

use crate::freeze::inventory;
use crate::module::freeze_guard;

macro_rules! files {
    ($($from:literal => $to:literal: $($name:literal)+;)+) => {
        &[$($((concat!($to, $name), include_str!(concat!("../../", $from, $name))),)+)+]
    };
}

const FILES: &[(&str, &str)] = files! {
    "collection/" => "": "galaxy.yml" "README.md" "meta/runtime.yml";
    "collection/plugins/plugin_utils/" => "plugins/plugin_utils/":
        "launch.sh" "binaries.py" "transport.py" "action.py" "gathering.py" "inventory.py";
    "collection/plugins/action/" => "plugins/action/":
        "freeze.py" "freeze_guard.py" "gather_facts.py" "local_facts.py" "override.py" "survey.py";
    "library/" => "plugins/modules/": "freeze.yml" "freeze_guard.yml" "local_facts.yml" "override.yml" "survey.yml";
    "playbooks/" => "playbooks/": "deploy.yml" "gather.yml" "patch.yml" "survey.yml";
};

/// `ansible-doc` finds a module's page only beside a file of code.
const MODULE_BODY: &str =
    "# The action plugin of this name runs the binary. The documentation is beside this file.\n";

/// Each with its path in the collection.
pub fn files() -> Vec<(String, String)> {
    let mut files = vec![
        ("plugins/plugin_utils/undecided.json".into(), freeze_guard::undecided_template()),
        ("plugins/plugin_utils/inventory.json".into(), inventory::names_to_ask_for()),
    ];
    for (path, text) in FILES {
        files.push(((*path).into(), (*text).into()));
        if path.starts_with("plugins/modules/") {
            files.push((path.replace(".yml", ".py"), MODULE_BODY.into()));
        }
    }
    files
}
