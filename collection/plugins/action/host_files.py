"""Works out, on the controller, what the `host_setup` playbook installs on a host."""

from __future__ import annotations

import json
import shlex

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import COLLECTING, Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import whole_for
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable


class ActionModule(ActionBase):
    _VALID_ARGS = frozenset(("machine",))
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        machine = self._task.args["machine"]
        binary = whole_for(machine)
        if binary is None:
            raise AnsibleActionFail(
                f"factsd.core has no whole factsd for {machine}; add one with `factsd install --binary FILE`"
            )
        call = Call(self, task_vars or {}, {})
        call.take_variables(COLLECTING)
        call.add_policy()

        flags = [
            f"--{name.replace('_', '-')}={value}"
            for name in COLLECTING
            for value in as_list(call.arguments.get(name))
        ]
        flags.append(f"--scope=host={call.host}")
        directories = [str(path) for path in as_list(call.arguments.get("fact_path"))]
        if any(not path.startswith("/") or "$" in path for path in directories):
            raise AnsibleActionFail("the hooks need a factsd_fact_path that is absolute, with no variable")
        return {
            "changed": False,
            "binary": str(binary.path),
            "policy": untemplatable(json.dumps(call.arguments["policy"], indent=2) + "\n"),
            "guard_arguments": untemplatable(shlex.join([*flags, *directories])),
        }
