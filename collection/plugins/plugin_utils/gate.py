"""Stands between one task and its host, and opens once the guard has said that the host may change."""

from __future__ import annotations

import copy
import shlex
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.plugins.action import ActionBase
from ansible.plugins.loader import connection_loader
from ansible_collections.factsd.core.plugins.plugin_utils import guard, tasks
from ansible_collections.factsd.core.plugins.plugin_utils.action import OwnAction, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable
from ansible_collections.factsd.core.plugins.plugin_utils.transport import lacks_a_shell


class Gate:
    def __init__(self, action: ActionBase, variables: Variables) -> None:
        self._action = action
        self._task = action._task
        self._variables = variables
        # An action may rewrite its task before it first touches the host, as `shell` and `package` do.
        self._actions = tasks.actions(self._task)
        self._is_synchronize = tasks.short_name(self._task) == "synchronize"
        self.is_open = self._passes_unasked()
        self.refusal: AnsibleActionFail | None = None

    def must_ask_first(self) -> bool:
        """These do their work from the controller, so no call to the host gives warning of it."""
        delegated = self._variables.get("ansible_delegated_vars", {}).get(self._task.delegate_to)
        is_device = lacks_a_shell(self._action._connection, delegated or self._variables)
        return self._is_synchronize or (is_device and getattr(self._action, "_requires_connection", True))

    def enter(self) -> None:
        """Raises the refusal. If the host cannot be reached, that is raised, and the next try asks again."""
        if self.refusal:
            raise self.refusal
        if self.is_open:
            return
        # The guard's own calls come through here too.
        self.is_open = True
        try:
            host, answer = self._ask()
        except BaseException:
            self.is_open = False
            raise
        if answer.get("may_change") is not True:
            self.is_open = False
            self.refusal = _refusal(host, self._actions, answer, self._variables)
            raise self.refusal

    def _passes_unasked(self) -> bool:
        if self._task.check_mode or isinstance(self._action, OwnAction) or tasks.only_reads(self._task):
            return True
        # A host must not be able to switch enforcement off with a fact.
        declared = self._variables.get("factsd_read_only")
        if declared is None or "factsd_read_only" in self._variables.get("ansible_facts", {}):
            return False
        return bool(boolean(self._action._templar.template(declared), strict=False))

    def _ask(self) -> tuple[str, Result]:
        action = self._action
        if self._is_synchronize and self._task.delegate_to and self._task.args.get("mode", "push") == "push":
            action = _action_on_inventory_host(action, self._variables)
        # A service's account may have no home for the agent, and can read no more than the login user.
        become = not action._is_become_unprivileged()
        arguments = {"action": self._actions, "on_unknown": "warn", "without_facts": "inventory"}
        host = action._task.delegate_to or self._variables["inventory_hostname"]
        return str(host), guard.ask(action, self._variables, arguments, become=become)


def _refusal(host: str, actions: list[str], answer: Result, variables: Variables) -> AnsibleActionFail:
    asked = " and ".join(action for action in actions if action != "other") or "a change"
    message = f"factsd refuses {asked} on {host}, which is {answer.get('msg')}."
    if answer.get("help"):
        message += f" In an emergency: {_override_command(host, variables)}."
    if actions == ["other"]:
        message += " If this task changes nothing, give it the variable `factsd_read_only: true`."
    result = {"changed": False, "verdict": answer.get("verdict"), "exemptions": answer.get("exemptions")}
    return AnsibleActionFail(untemplatable(message), result=result)


def _override_command(host: str, variables: Variables) -> str:
    """It names the play's inventory, since Ansible exits 0 for a host that its default one lacks."""
    words = ["ansible", host]
    for source in variables.get("ansible_inventory_sources") or []:
        words += ["-i", str(source)]
    words += ["--become", "-m", "factsd.core.override", "-a", 'ticket=TICKET reason="REASON" for=2h']
    return shlex.join(words)


def _action_on_inventory_host(action: ActionBase, variables: Variables) -> ActionBase:
    """A delegated `synchronize` has a connection to the delegate, and writes to the inventory's host."""
    own = {name: value for name, value in variables.items() if name != "ansible_delegated_vars"}
    templar = action._templar.copy_with_new_env(available_variables=own)
    task = copy.copy(action._task)
    task.delegate_to = None

    def options(kind: str, plugin: Any) -> Variables:
        names = constants.config.get_plugin_vars(kind, plugin._load_name)
        return {name: templar.template(own[name]) for name in names if name in own}

    context = action._play_context.copy()
    context.remote_addr = templar.template(own.get("ansible_host", own["inventory_hostname"]))
    connection = connection_loader.get(
        templar.template(own.get("ansible_connection", task.connection)), context, None
    )
    connection.set_options(task_keys=task.dump_attrs(), var_options=options("connection", connection))
    connection._shell.set_options(var_options=options("shell", connection._shell))
    return _Bare(task, connection, context, action._loader, templar, action._shared_loader_obj)


class _Bare(OwnAction):
    """It only lends its connection to the guard."""

    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        raise NotImplementedError
