"""The `override` module, in one call."""

from __future__ import annotations

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        call = Call(self, task_vars or {}, self._task.args)
        call.take_variables(["dialect"])
        call.add_policy(for_rules=False)
        try:
            return call.run("override")
        except NoBinary as missing:
            raise AnsibleActionFail(str(missing)) from None
