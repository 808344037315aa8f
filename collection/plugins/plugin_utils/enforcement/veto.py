"""Tells the veto on a host that enforcement has let a task through."""

from __future__ import annotations

import time

from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import RunningTask
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.tasks import Effect
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list
from ansible_collections.factsd.core.plugins.plugin_utils.reply import untemplatable
from ansible_collections.factsd.core.plugins.plugin_utils.transport import lacks_a_shell

_VARIABLE = "FACTSD_ADMITTED_UNTIL"
# The permission ends, since a service that the task starts may inherit it.
_SECONDS = 4 * 3600


def let_through(running: RunningTask, effect: Effect) -> None:
    task, until = running.task, str(int(time.time()) + _SECONDS)
    if effect.short_name != "raw":
        task.environment = [*as_list(task.environment), {_VARIABLE: until}]
        return
    # `raw` takes no environment, and is also how people talk to devices.
    may_be_a_device = (
        lacks_a_shell(running.action._connection) or "ansible_network_os" in running.route.variables
    )
    if not may_be_a_device:
        line = task.args.get("_raw_params", "")
        task.args["_raw_params"] = untemplatable(f"export {_VARIABLE}={until}; {line}")
