"""The `freeze` module. The agent drafts a freeze, the controller vets it, and the agent writes it."""

from __future__ import annotations

from ansible.errors import AnsibleActionFail
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        call = Call(self, task_vars or {}, self._task.args)
        call.add_policy()
        if call.arguments.get("state") == "absent":
            call.add_inventory()
        call.arguments["_ansible_factsd_returns_fact"] = call.gathered_facts is not None
        try:
            result = self._draft_then_write(call)
        except NoBinary as missing:
            raise AnsibleActionFail(str(missing)) from None
        fact = result.pop("fact", None)
        if fact and not self._task.check_mode:
            self._refresh(call, fact, result)
        return result

    def _draft_then_write(self, call: Call) -> Result:
        result = call.run("freeze", controller_audits=True)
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

    def _refresh(self, call: Call, fact: Result, result: Result) -> None:
        """Under `gathering = smart`, later plays would go on reading the fact as it was gathered."""
        gathered = call.gathered_facts or {}
        is_frozen = result["change_control"].get("frozen") is True
        # A thaw in some other directory must not lift the freeze that was gathered.
        if not is_frozen and gathered.get("exception") != fact["before"]:
            return
        # Ansible would give these facts to the delegating host, or to every host.
        if self._task.run_once or (self._task.delegate_to and not self._task.delegate_facts):
            warning = f"the gathered facts of {call.host} are out of date; gather them again"
            result["warnings"] = [*result.get("warnings", []), *([warning] if result["changed"] else [])]
            return
        result["ansible_facts"] = {"ansible_local": {**gathered, "exception": fact["after"]}}
