"""The `freeze_guard` module, in one call."""

from __future__ import annotations

from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils import guard
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables
from ansible_collections.factsd.core.plugins.plugin_utils.connections import Route
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result


class ActionModule(ActionBase):
    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        if self._task.run_once and not self._task.delegate_to and variables["ansible_play_batch"][1:]:
            cause = "run_once would give every host the first one's verdict; remove it"
            return {**guard.unknown(cause), "failed": True}
        if self._connection.transport == "local" and not self._task.delegate_to:
            host = self._task.get_variable_manager()._inventory.get_host(variables["inventory_hostname"])
            route = host and Route(self, host, self._task, variables)
            if route and route.stays_on_the_controller():
                return self._ask_over_its_own_connection(route)
        return guard.ask(self, variables, self._task.args)

    def _ask_over_its_own_connection(self, route: Route) -> Result:
        """Under `connection: local`, the facts at hand are the controller's."""
        arguments = {**self._task.args, guard.MAY_BE_UNREACHABLE: True}
        result = route.ask_guard(arguments, self._play_context, become=route.becomes_root())
        if result.pop("connection_error", None) and result["verdict"] != "unknown":
            result["warnings"] = [*result.get("warnings", []), guard.unreached(route.host.name)]
        return result
