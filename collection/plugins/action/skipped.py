"""Lists the hosts that the `patch` playbook skipped, on the controller."""

from __future__ import annotations

import json
import os
from contextlib import suppress

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import run_on_controller
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import ledger
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.ledger import Outcome
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable


class ActionModule(ActionBase):
    _VALID_ARGS = frozenset(("guards", "dest", "state"))
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        dest = self._task.args.get("dest")
        path = os.path.abspath(os.path.expanduser(dest)) if dest else None
        if self._task.args.get("state") == "absent":
            _remove_list(path)
            return {"changed": False}

        skipped = self._stopped_by_guards(task_vars or {})
        for entry in ledger.held_back():
            is_listed_already = entry.outcome in (Outcome.ENDED_BY_THE_ROLE, Outcome.STOPS_THE_RUN)
            if not entry.only_warns and not is_listed_already:
                skipped.append(vars(entry))
        given = json.dumps(skipped, default=str)
        listed = untemplatable(json.loads(_list(given)))
        rows = [{**row, "enforced": True} for row in listed["rows"]]
        stats = {"data": {"factsd_skipped": rows}, "per_host": False, "aggregate": False}
        result: Result = {"changed": False, "lines": listed["lines"], "ansible_stats": stats}
        if path:
            result["path"] = path
            try:
                _list(given, f"--output={path}")
            except AnsibleActionFail as failure:
                # The hosts are patched by now, and the list is in the log.
                result["warnings"] = [failure.message]
        return result

    def _stopped_by_guards(self, variables: Variables) -> list[Result]:
        skipped = []
        for host in variables["ansible_play_hosts_all"]:
            of_host = variables["hostvars"][host]
            for action, name in self._task.args.get("guards", {}).items():
                guard = of_host.get(name) or {}
                if guard.get("unreachable"):
                    guard = {"may_change": False, "verdict": "unreachable", "msg": guard.get("msg", "")}
                if guard.get("may_change") is False:
                    skipped.append({"host": host, "action": action, "guard": guard})
        return skipped


def _list(given: str, *flags: str) -> str:
    return run_on_controller("internal", "skipped", *flags, given=given)


def _remove_list(path: str | None) -> None:
    """`dest` may be a device, or in a directory that takes no new file, and the run must go on."""
    if path and os.path.isfile(path) and not os.path.islink(path):
        with suppress(OSError):
            os.remove(path)
