//! What `init` does to a project's files. `tests/real` runs plays with them.

use crate::sandbox::{Run, Sandbox};

fn init(sandbox: &Sandbox) -> Run {
    sandbox.shell("mkdir -p project home; cd project; HOME=$OLDPWD/home PATH=/nonexistent $FACTSD init")
}

#[test]
fn the_configuration_keeps_its_comments_and_settings_and_a_second_run_changes_nothing() {
    let (vars, action) = (
        "vars_plugins = vars_plugins:~/.ansible/plugins/vars",
        "action_plugins = action_plugins:~/.ansible/plugins/action",
    );
    let mut wrong = Vec::new();
    for (before, after) in [
        ("", format!("[defaults]\n{vars}\n{action}\n")),
        (
            "# ours\r\n[defaults]\r\nforks=5",
            format!("# ours\r\n[defaults]\r\n{vars}\r\n{action}\r\nforks=5\r\n"),
        ),
        (
            "[ssh_connection]\nvars_plugins = x\n",
            format!("[ssh_connection]\nvars_plugins = x\n\n[defaults]\n{vars}\n{action}\n"),
        ),
        (
            "[defaults]\n;vars_plugins = old\n  forks = 5\n",
            format!("[defaults]\n  {vars}\n  {action}\n;vars_plugins = old\n  forks = 5\n"),
        ),
        (
            "[defaults]\nVars_Plugins: mine ; why\naction_plugins=./action_plugins/\n",
            "[defaults]\nVars_Plugins: vars_plugins:mine ; why\naction_plugins=./action_plugins/\n".into(),
        ),
        (
            "[defaults]\nhome = .state\n",
            format!("[defaults]\n{vars}\n{action}\nhome = .state\n").replace("~/.ansible", ".state"),
        ),
        ("[defaults]\nvars_plugins =\n", format!("[defaults]\n{action}\nvars_plugins = vars_plugins\n")),
    ] {
        let sandbox = Sandbox::new();
        init(sandbox.write("project/ansible.cfg", before))
            .exits(0)
            .on_stdout("Wrote vars_plugins/factsd_enforce.py");
        init(&sandbox).exits(0).omits("Wrote").omits("Named");
        let found = sandbox.read("project/ansible.cfg");
        wrong.extend((found != after).then_some(found));
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn it_writes_over_no_plugin_and_hides_no_configuration() {
    let sandbox = Sandbox::new();
    init(sandbox.write("home/.ansible.cfg", "[defaults]\nforks = 50\n"))
        .exits(2)
        .on_stderr("would hide the settings");
    assert_eq!(sandbox.shell("ls project").stdout, "");
    sandbox.write("project/ansible.cfg", "").write("project/action_plugins/gather_facts.py", "ours");
    init(&sandbox).exits(0).on_stderr("would be lost");
    assert_eq!(sandbox.read("project/action_plugins/gather_facts.py"), "ours");
    assert!(sandbox.read("project/ansible.cfg").contains("vars_plugins"));
}
