"""Gathers local facts with factsd, or with `setup` where factsd cannot run."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.utils.display import Display
from ansible_collections.factsd.core.plugins.plugin_utils.action import COLLECTING, Call
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary

LOCAL_ONLY = ["!all", "!min", "local"]


def gather(call: Call, setup: Callable[[dict[str, Any]], Result]) -> Result:
    """`setup` runs the stock module with the arguments that it is given."""
    call.take_variables([*COLLECTING, "on_error"])
    if boolean(call.arguments.get("audit", False), strict=False):
        call.add_policy()
    try:
        result = call.run("local_facts", controller_audits=True)
    except NoBinary as missing:
        if call.arguments.get("dialect", "ansible") != "ansible":
            raise AnsibleActionFail(str(missing)) from None
        Display().warning(f"{missing}, so setup gathers local facts there, without factsd's options")
        return _gather_with_setup(call, setup)
    if "evidence" in result:
        result["findings"] = call.audit_on_controller("audit", evidence=result.pop("evidence"))
    return result


def _gather_with_setup(call: Call, setup: Callable[[dict[str, Any]], Result]) -> Result:
    paths = call.arguments.get("fact_path")
    local: Result = {}
    result: Result = {}
    for path in paths if isinstance(paths, list) else [paths]:
        arguments = {"gather_subset": LOCAL_ONLY, "filter": call.arguments.get("filter"), "fact_path": path}
        result = setup({name: value for name, value in arguments.items() if value is not None})
        if "ansible_local" not in result.get("ansible_facts", {}):
            return result
        local.update(result["ansible_facts"]["ansible_local"])
        result["ansible_facts"]["ansible_local"] = local
    return result
