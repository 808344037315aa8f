"""Works out, on the controller, what the `host_setup` playbook installs on a host or removes from it."""

from __future__ import annotations

import json
import shlex

from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import COLLECTING, Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import whole_for
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import UNRENDERABLE, as_list
from ansible_collections.factsd.core.plugins.plugin_utils.package_managers import PackageManagers
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable

_DEFAULT_DIRECTORY = "/etc/ansible/facts.d"


class ActionModule(ActionBase):
    _VALID_ARGS = frozenset(("probe", "state", "veto", "reboot_path"))
    _requires_connection = False

    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        arguments = self._task.args
        managers, wants_veto = PackageManagers(arguments["probe"]), boolean(arguments["veto"])
        if wants_veto and (obstacle := managers.obstacle()):
            raise AnsibleActionFail(
                f"the veto would not protect this host: {obstacle}. "
                "To install everything but the veto, set factsd_veto to false"
            )
        result = {
            "hooks": managers.hooks(),
            "unattended_upgrade": managers.found("unattended_upgrade"),
            "dnf_reboot": managers.dnf_reboot(arguments["reboot_path"], through_veto=wants_veto),
        }
        if arguments["state"] == "present":
            result["binary"] = _binary_for(managers.found("machine") or "")
            result.update(_settings(Call(self, task_vars or {}, {})))
        return {"changed": False, **untemplatable(result)}


def _binary_for(machine: str) -> str:
    binary = whole_for(machine)
    if binary is None:
        raise AnsibleActionFail(
            f"factsd.core has no whole factsd for {machine}; add one with `factsd install --binary FILE`"
        )
    return str(binary.path)


def _settings(call: Call) -> Result:
    call.take_variables(COLLECTING)
    call.add_policy()
    call.add_inventory()
    flags = [
        f"--{name.replace('_', '-')}={value}"
        for name in COLLECTING
        for value in as_list(call.arguments.get(name))
    ]
    directories = [str(path) for path in as_list(call.arguments.get("fact_path"))]
    if any(not path.startswith("/") or "$" in path for path in directories):
        raise AnsibleActionFail("the hooks need a factsd_fact_path that is absolute, with no variable")
    copies = call.audit_on_controller("host-copy")
    for name, value in json.loads(copies["inventory"])["variables"].items():
        if UNRENDERABLE in json.dumps(value):
            raise AnsibleActionFail(
                f"{name} may declare a freeze, and cannot be rendered from the inventory alone, so the veto "
                "would refuse every change; make it need no fact and no variable of a play"
            )
    return {
        **copies,
        "guard_arguments": shlex.join([*flags, f"--scope=host={call.host}", *directories]),
        "fact_directories": shlex.join([*directories, _DEFAULT_DIRECTORY]),
    }
