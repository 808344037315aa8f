//! The collection's files of text.

use crate::freeze::recognise::vocabulary;
use crate::module::freeze_guard;

macro_rules! files {
    ($($from:literal => $to:literal: $($name:literal)+;)+) => {
        &[$($((concat!($to, $name), include_str!(concat!("../../", $from, $name))),)+)+]
    };
}

const FILES: &[(&str, &str)] = files! {
    "collection/" => "": "galaxy.yml" "README.md" "meta/runtime.yml";
    "collection/plugins/plugin_utils/" => "plugins/plugin_utils/":
        "launch.sh" "upload.sh" "binaries.py" "transport.py" "reply.py" "action.py" "gathering.py" "inventory.py"
        "distribution.py" "guard.py" "connections.py" "hook.py" "package_managers.py" "plays.py";
    "collection/plugins/plugin_utils/enforcement/" => "plugins/plugin_utils/enforcement/":
        "admission.py" "asking.py" "fact_files.py" "gate.py" "ledger.py" "lookahead.py" "running.py" "skip_frozen.py"
        "skipping.py" "summary.py"
        "tasks.py" "veto.py";
    "collection/plugins/action/" => "plugins/action/":
        "freeze.py" "freeze_guard.py" "gather_facts.py" "host_files.py" "local_facts.py" "override.py"
        "skipped.py" "survey.py";
    "collection/plugins/vars/" => "plugins/vars/": "enforce.py";
    "collection/roles/skip_frozen/" => "roles/skip_frozen/": "README.md" "meta/main.yml" "tasks/main.yml";
    "library/" => "plugins/modules/":
        "freeze.yml" "freeze_guard.yml" "host_files.yml" "local_facts.yml" "override.yml" "skipped.yml"
        "survey.yml";
    "playbooks/" => "playbooks/":
        "deploy.yml" "freeze.yml" "gather.yml" "host_setup.yml" "override.yml" "patch.yml" "survey.yml" "thaw.yml";
    "playbooks/vars_plugins/" => "playbooks/vars_plugins/": "factsd_project.py";
    "playbooks/tasks/" => "playbooks/tasks/":
        "host_install.yml" "missed.yml" "none.yml" "outcome.yml" "reboot.yml" "veto_install.yml" "veto_remove.yml";
    "playbooks/files/" => "playbooks/files/": "probe.sh";
    "playbooks/templates/" => "playbooks/templates/":
        "apt.j2" "dnf4.j2" "dnf5.j2" "dpkg.j2" "notice.j2" "reboot.j2" "unattended-upgrade.j2" "veto.j2"
        "zypper.j2";
};

/// `ansible-doc` finds a module's page only beside a file of code.
const MODULE_BODY: &str =
    "# The action plugin of this name runs the binary. The documentation is beside this file.\n";

/// Each with its path in the collection.
pub fn files() -> Vec<(String, String)> {
    let mut files = vec![
        ("plugins/plugin_utils/undecided.json".into(), freeze_guard::undecided_template()),
        ("plugins/plugin_utils/inventory.json".into(), serde_json::json!(vocabulary::STEMS).to_string()),
    ];
    for (path, text) in FILES {
        files.push(((*path).into(), (*text).into()));
        if path.starts_with("plugins/modules/") {
            files.push((path.replace(".yml", ".py"), MODULE_BODY.into()));
        }
    }
    files
}
