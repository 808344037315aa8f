"""The `freeze` module. The agent drafts a freeze, the controller vets it, and the agent writes it."""

from __future__ import annotations

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary, Result, untemplatable


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        call = Call(self, task_vars or {}, self._task.args)
        call.add_policy()
        if call.arguments.get("state") == "absent":
            call.add_inventory()
        try:
            result = call.run("freeze", controller_audits=True)
        except NoBinary as missing:
            raise AnsibleActionFail(str(missing)) from None
        if "draft" not in result:
            return result

        try:
            call.audit_on_controller("vet-freeze", draft=result.pop("draft"))
        except AnsibleActionFail as refusal:
            message = f"{result['path']} is left as it was: {refusal.message}"
            return {"changed": False, "failed": True, "msg": untemplatable(message)}
        if self._task.check_mode or not result["changed"]:
            return result
        return call.run("freeze")
