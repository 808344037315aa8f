"""The `local_facts` module, in one call."""

from __future__ import annotations

from typing import Any

from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.gathering import gather
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        variables = task_vars or {}

        def setup(arguments: dict[str, Any]) -> Result:
            result: Result = self._execute_module("ansible.legacy.setup", arguments, task_vars=variables)
            return result

        return gather(Call(self, variables, self._task.args), setup)
