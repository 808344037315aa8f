"""The `freeze_guard` module, in one call."""

from __future__ import annotations

from ansible_collections.factsd.core.plugins.plugin_utils import guard
from ansible_collections.factsd.core.plugins.plugin_utils.action import OwnAction, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result


class ActionModule(OwnAction):
    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        variables = task_vars or {}
        if self._task.run_once and not self._task.delegate_to and variables["ansible_play_batch"][1:]:
            cause = "run_once would give every host the first one's verdict; remove it"
            return {**guard.unknown(cause), "failed": True}
        return guard.ask(self, variables, self._task.args)
