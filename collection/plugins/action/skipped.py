"""Lists the hosts that the `patch` playbook skipped, on the controller."""

from __future__ import annotations

import json
import os

from ansible.errors import AnsibleActionFail
from ansible_collections.factsd.core.plugins.plugin_utils.action import OwnAction, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import run_on_controller
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable


class ActionModule(OwnAction):
    _VALID_ARGS = frozenset(("guards", "dest"))
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        skipped = []
        for host in variables["ansible_play_hosts_all"]:
            of_host = variables["hostvars"][host]
            for action, name in self._task.args["guards"].items():
                guard = of_host.get(name) or {}
                if guard.get("may_change") is False:
                    skipped.append({"host": host, "action": action, "guard": guard})

        given = json.dumps(skipped, default=str)
        result: Result = {"changed": False, "lines": untemplatable(json.loads(_list(given)))}
        if dest := self._task.args.get("dest"):
            result["path"] = os.path.abspath(os.path.expanduser(dest))
            try:
                _list(given, f"--output={result['path']}")
            except AnsibleActionFail as failure:
                # The hosts are patched by now, and the list is in the log.
                result["warnings"] = [failure.message]
        return result


def _list(given: str, *flags: str) -> str:
    return run_on_controller("internal", "skipped", *flags, given=given)
