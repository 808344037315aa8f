"""Reaches a host over its own connection, whichever connection the running task has."""

from __future__ import annotations

from contextlib import closing
from dataclasses import dataclass
from typing import Any

from ansible import constants, context
from ansible.errors import AnsibleError
from ansible.executor.task_executor import TaskExecutor
from ansible.module_utils.parsing.convert_bool import boolean
from ansible.playbook.block import Block
from ansible.playbook.task import Task
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables, is_this_machine
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list
from ansible_collections.factsd.core.plugins.plugin_utils.plays import play_of
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result

_CONNECTING = ("connection", "remote_user", "port")
_BECOMING = ("become_method", "become_flags", "become_exe")


def is_local(connection: str) -> bool:
    return connection.rpartition(".")[2] in ("local", "mitogen_local")


def command_line_connection() -> str:
    """What `-c` or the configuration gives a host that has no connection of its own."""
    name = str(context.CLIARGS.get("connection") or "ssh")
    return "ssh" if name == "smart" else name


@dataclass
class Route:
    """How a task, or a play, gets to a host."""

    # The running action, which lends its loaders.
    action: ActionBase
    host: Any
    # The task or the play whose keywords count.
    keywords: Any
    variables: Variables

    def __post_init__(self) -> None:
        self.templar = self.action._templar.copy_with_new_env(available_variables=self.variables)

    def setting(self, keyword: str) -> Any:
        """A variable outranks the keyword, as everywhere in Ansible."""
        value = self.variables.get(f"ansible_{keyword}")
        return self.templar.template(getattr(self.keywords, keyword) if value is None else value)

    def becomes_root(self) -> bool:
        try:
            user = self.setting("become_user") or "root"
            return bool(boolean(self.setting("become"), strict=False)) and str(user) in ("root", "0")
        except AnsibleError:
            return False

    def is_to_the_controller(self) -> bool:
        """Whether the host is this machine, under one of the names that Ansible has for it."""
        return self.host.name in constants.LOCALHOST and (self._is_local() or self._names_this_machine())

    def stays_on_the_controller(self) -> bool:
        """Whether a `connection: local` keeps the task from a host that is some other machine."""
        return self._is_local() and not is_local(self._own_connection())

    def ask_guard(self, arguments: Variables, play_context: Any, *, become: bool) -> Result:
        """Runs `freeze_guard` there, as root or as the login user."""
        # The login user needs no password for `become`, which may not even be defined yet.
        unused = () if become else ("ansible_become_", "ansible_sudo_", "ansible_su_")
        variables = {
            **{name: value for name, value in self.variables.items() if not name.startswith(unused)},
            "ansible_connection": self._own_connection() if self._is_local() else self.setting("connection"),
            "ansible_become": become,
            "ansible_become_user": "root",
        }
        if self.stays_on_the_controller():
            # The facts that this play gathered are the controller's.
            variables["ansible_facts"] = {**variables.get("ansible_facts", {}), "ansible_local": {}}
        templar = self.templar.copy_with_new_env(available_variables=variables)
        task = self._guard_task(arguments, become)
        connector = _Connector(self.action, self.host, task, play_context)
        with closing(connector.connect(variables, templar)) as connection:
            guard = self.action._shared_loader_obj.action_loader.get(
                task.action,
                task=task,
                connection=connection,
                play_context=connector._play_context,
                loader=self.action._loader,
                templar=templar,
                shared_loader_obj=self.action._shared_loader_obj,
            )
            result: Result = guard.run(task_vars=variables)
            return result

    def _is_local(self) -> bool:
        return is_local(str(self.setting("connection")))

    def _own_connection(self) -> str:
        """The one that the inventory gives the host, whatever the play says."""
        if self.host.name in constants.LOCALHOST or self._names_this_machine():
            return "local"
        given = self.action._task.get_variable_manager().get_vars(host=self.host).get("ansible_connection")
        return str(self.templar.template(given) if given else command_line_connection())

    def _names_this_machine(self) -> bool:
        """With a port, a loopback address leads to a tunnel or a virtual machine."""
        try:
            address = str(self.templar.template(self.variables.get("ansible_host") or self.host.name))
        except AnsibleError:
            # The play has yet to create the machine.
            return False
        port = self.variables.get("ansible_port") or self.variables.get("ansible_ssh_port")
        return is_this_machine(address) and not port

    def _guard_task(self, arguments: Variables, become: bool) -> Any:
        running = self.action._task
        play = play_of(running)
        task: Any = Task(block=Block(play=play))
        task.set_loader(self.action._loader)
        task._variable_manager = running.get_variable_manager()
        task.squash()
        task.action, task.args = "factsd.core.freeze_guard", arguments
        task.check_mode, task.no_log, task.run_once, task.diff = (
            running.check_mode,
            running.no_log,
            False,
            False,
        )
        task.become, task.become_user = become, "root"
        task.module_defaults = self.keywords.module_defaults
        for keyword in _CONNECTING + (_BECOMING if become else ()):
            setattr(task, keyword, self.templar.template(getattr(self.keywords, keyword)))
        try:
            task.environment = as_list(self.templar.template(play.environment))
        except AnsibleError:
            # It may depend on facts. Ansible gathers without it then too.
            task.environment = None
        return task


class _Connector(TaskExecutor):
    """Has Ansible's own executor set up a connection, with its `become`, and run nothing."""

    # Later versions look this up in the worker, where it is the running task.
    _task: Any = None

    def __init__(self, action: ActionBase, host: Any, task: Any, play_context: Any) -> None:
        self._host, self._task, self._play_context = host, task, play_context
        self._loader, self._shared_loader_obj = action._loader, action._shared_loader_obj
        self._new_stdin = None

    def connect(self: Any, variables: Variables, templar: Any) -> Any:
        engine = getattr(templar, "_engine", templar)
        self._play_context = self._play_context.set_task_and_variable_override(self._task, variables, engine)
        self._play_context.post_validate(engine)
        self._play_context.remote_addr = self._play_context.remote_addr or self._host.address
        self._connection = self._get_connection(variables, engine, variables["ansible_connection"])
        self._set_connection_options(variables, engine)
        return self._connection
