"""The `freeze_guard` module, in one call. Whatever goes wrong, the verdict is `unknown`."""

from __future__ import annotations

import json
from pathlib import Path

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import COLLECTING, Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary, Result

# `factsd install` writes this from the guard's own result.
_UNDECIDED = Path(__file__).parents[1] / "plugin_utils/undecided.json"


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        try:
            if self._task.run_once and not self._task.delegate_to and variables["ansible_play_batch"][1:]:
                raise AnsibleActionFail("run_once would give every host the first one's verdict; remove it")
            call = Call(self, variables, self._task.args)
            call.take_variables(COLLECTING)
            call.add_policy()
            call.add_inventory()
            return call.run("freeze_guard")
        except NoBinary as missing:
            result = _unknown(str(missing))
            if self._task.args.get("on_unknown") == "warn":
                return {**result, "warnings": [f"{call.host} is {result['msg']}"]}
        except AnsibleActionFail as failure:
            result = _unknown(failure.message)
        return {**result, "failed": True}


def _unknown(cause: str) -> Result:
    escaped = json.dumps(cause)[1:-1]
    result: Result = json.loads(_UNDECIDED.read_text(encoding="utf-8").replace("{cause}", escaped))
    return result
