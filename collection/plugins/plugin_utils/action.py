"""What the action plugins share: the controller's side of a module's arguments."""

from __future__ import annotations

import json
import os
import socket
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Any

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import run_on_controller
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import (
    UNRENDERABLE,
    as_list,
    inventory_variables,
    marked_variables,
    wanted,
    without_unmarked_texts,
)
from ansible_collections.factsd.core.plugins.plugin_utils.plays import play_of
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoShell, Transport, lacks_a_shell

Variables = dict[str, Any]

# The arguments of a collecting module that a `factsd_*` variable can also give.
COLLECTING = ("dialect", "custom_dir", "timeout", "jobs", "max_size", "max_total", "max_depth", "max_files")
SETUP = ("setup", "ansible.builtin.setup", "ansible.legacy.setup")
_GATHERERS = (
    *SETUP,
    "ansible.builtin.gather_facts",
    "ansible.legacy.gather_facts",
    "factsd.core.local_facts",
)
# No verdict depends on these settings, which can be long.
_ONLY_FOR_RULES = (
    "ignore",
    "severity",
    "schemas",
    "ticket_pattern",
    "allow_unmanaged",
    "expected_holds",
    "required_fields",
)


def is_this_machine(address: str) -> bool:
    own = socket.gethostname()
    return address in (*constants.LOCALHOST, own, own.split(".")[0]) or address.split(".")[0] == own


def _is_below_a_policy(directory: str) -> bool:
    parent = os.path.dirname(directory)
    here = any(os.path.lexists(f"{directory}/factsd.{ending}") for ending in ("yml", "yaml"))
    return here or (parent != directory and _is_below_a_policy(parent))


def _plain(value: Any) -> Any:
    return json.loads(json.dumps(value, default=str))


def _delegate(task: Any, task_vars: Variables) -> Variables | None:
    """Ansible leaves the delegating host's name among the delegate's variables."""
    delegated = task_vars.get("ansible_delegated_vars", {}).get(task.delegate_to)
    if not delegated:
        return None
    name, hosts = str(task.delegate_to), task_vars["groups"]["all"]
    if name not in hosts:
        # Ansible also finds a delegate by its address.
        short = delegated.get("inventory_hostname_short")
        name = next((host for host in hosts if host.split(".")[0] == short), name)
    return {**delegated, "inventory_hostname": name}


class Call:
    """One call of a factsd module on the host that the task reaches."""

    def __init__(self, action: ActionBase, task_vars: Variables, given: Mapping[str, Any]) -> None:
        self._action = action
        self._task = action._task
        delegated = _delegate(self._task, task_vars)
        self._variables: Variables = delegated or task_vars
        self._templar = action._templar
        if delegated:
            self._templar = self._templar.copy_with_new_env(available_variables=delegated)
        self.host = str(self._variables["inventory_hostname"])
        self.arguments = {name: value for name, value in given.items() if value is not None}
        if "fact_path" not in self.arguments:
            self._default("fact_path", self._gathered_path())
        self.take_variables(["fact_path"])

    @property
    def gathered_facts(self) -> Variables | None:
        """The host's `ansible_local`, from this run or from the cache."""
        gathered = self._variables.get("ansible_facts", {}).get("ansible_local")
        return dict(gathered) if isinstance(gathered, Mapping) else None

    @property
    def is_local(self) -> bool:
        return bool(self._action._connection.transport == "local")

    def variable(self, name: str) -> Any:
        # Facts outrank the inventory, so a host could otherwise pick its own policy or directory.
        if name in self._variables.get("ansible_facts", {}):
            raise AnsibleActionFail(
                f"{name} is set as a fact of {self.host}; set it in the inventory instead"
            )
        return self._template(self._variables.get(name))

    def take_variables(self, names: Iterable[str]) -> None:
        for name in names:
            if name not in self.arguments:
                self._default(name, self.variable(f"factsd_{name}"))

    def scope(self) -> dict[str, list[str]]:
        """The inventory's values for the policy's hierarchy, besides the host's name and groups."""
        given = self.variable("factsd_scope") or {}
        if not isinstance(given, Mapping):
            raise AnsibleActionFail("factsd_scope must be a mapping, such as {environment: prod}")
        lists = {name: value if isinstance(value, list) else [value] for name, value in given.items()}
        return {str(name): [str(item) for item in values] for name, values in lists.items()}

    def add_policy(self, *, for_rules: bool = True) -> None:
        """Resolves the host's policy on the controller. The `policy` argument overrides it key by key."""
        config = self.arguments.pop("config", None) or self.variable("factsd_config")
        basedir = self._action._loader.get_basedir()
        resolved = {}
        # Most plays have no policy, and need not start a process to learn that.
        if config or _is_below_a_policy(os.getcwd()) or _is_below_a_policy(basedir):
            scope = {**self.scope(), "host": [self.host], "groups": self._variables.get("group_names", [])}
            scope.update(self.variable("factsd_scope_override") or {})
            flags = [f"--scope={name}={value}" for name, values in scope.items() for value in values]
            flags.append(f"--config={config}" if config else f"--also-from={basedir}")
            resolved = json.loads(run_on_controller("internal", "policy", *flags))
        if not for_rules:
            resolved = {name: value for name, value in resolved.items() if name not in _ONLY_FOR_RULES}
        given = self.arguments.get("policy", {})
        if not isinstance(given, Mapping):
            return
        self.arguments["policy"] = {**resolved, **given}
        if "calendar" in resolved and "calendar" in given:
            self.arguments["policy"]["calendar"] = [*resolved["calendar"], *as_list(given["calendar"])]

    def add_inventory(self) -> Variables:
        """Passes on, and returns, the variables that can declare a freeze. It needs the policy."""
        policy, groups = self._policy(), self._groups()
        in_inventory = cache(lambda: inventory_variables(self._task.get_variable_manager(), self.host))
        needed = wanted(self._variables, in_inventory, groups, policy)

        # A null shows that a marked variable was asked for, and is not set.
        variables: Variables = dict.fromkeys(marked_variables(policy))
        if needed.from_inventory:
            variables.update(self._render_paths(needed.from_inventory, in_inventory()))
        for name in needed.from_play:
            try:
                variables[name] = _plain(self.variable(name))
            except AnsibleError as error:
                raise AnsibleActionFail(f"{name} may declare a freeze, and cannot be read: {error}") from None
        variables = without_unmarked_texts(variables, needed, policy)
        self.arguments["_ansible_factsd_variables"] = variables
        self.arguments["_ansible_factsd_groups"] = groups
        return variables

    def variables_beside(self, folder: str) -> Variables | None:
        """Those that can declare a freeze, as a playbook there sees them. None if they cannot be read."""
        try:
            there = inventory_variables(self._task.get_variable_manager(), self.host, folder)
        except AnsibleError as error:
            Display().warning(f"the variables in {folder} cannot be read: {error}")
            return None
        needed = wanted(there, lambda: there, self._groups(), self._policy())
        variables = self._render_paths(
            [*needed.from_inventory, *([name] for name in needed.from_play)], there
        )
        return without_unmarked_texts(variables, needed, self._policy())

    def run(self, module: str, *, controller_audits: bool = False) -> Result:
        """With `controller_audits`, an agent hands back what it has no rules to judge."""
        connection = self._action._connection
        if lacks_a_shell(connection) or self._is_a_device():
            raise NoShell(
                f"devices and Windows hosts, such as this one reached through {connection.transport}"
            )
        if "policy" not in self.arguments:
            self.arguments.pop("config", None)
        internal = {
            "_ansible_module_name": module,
            "_ansible_check_mode": bool(self._task.check_mode),
            "_ansible_diff": bool(self._task.diff),
            "_ansible_factsd_host": self.host,
            "_ansible_factsd_controller_audits": controller_audits,
            "_ansible_factsd_has_facts_but_no_path": "fact_path" not in self.arguments
            and bool(self.gathered_facts),
        }
        transport = Transport(self._action, str(self.variable("factsd_remote_dir") or ""))
        result = transport.call({**self.arguments, **internal})
        # Ansible shows warnings even so, and these name tickets and reasons.
        if self._task.no_log and module != "local_facts" and result.get("warnings"):
            result["warnings"] = [f"{self.host} is {result.get('verdict', 'frozen')}; no_log hides the rest"]
        return result

    def judge_without_facts(self, cause: str | None = None) -> Result:
        """The guard's result by the inventory and the calendar alone. With a cause, the host is unknown."""
        result: Result = self.audit_on_controller("judge", _ansible_factsd_cause=cause)
        return result

    def audit_on_controller(self, step: str, **handed_back: Any) -> Any:
        """Runs the rules on what an agent handed back."""
        given = json.dumps({**self.arguments, "_ansible_factsd_host": self.host, **handed_back}, default=str)
        return untemplatable(json.loads(run_on_controller("internal", step, given=given)))

    def _is_a_device(self) -> bool:
        """Linux hosts have `ansible_network_os` too, from a group or because they are routers."""
        if not self._variables.get("ansible_network_os"):
            return False
        if self.is_local:
            # Old network modules run on the controller, and find their device themselves.
            return "fact_path" not in self.arguments and not is_this_machine(self.host)
        return "Linux" not in self._action._low_level_execute_command("uname -s", sudoable=False)["stdout"]

    def _policy(self) -> Mapping[str, Any]:
        given = self.arguments.get("policy")
        return given if isinstance(given, Mapping) else {}

    def _groups(self) -> list[str]:
        return list(self._variables.get("group_names", []))

    def _render_paths(self, paths: list[list[str]], inventory: Variables) -> Variables:
        """Each path is a variable's name, or that and a key in it."""
        whole = [path[0] for path in paths if len(path) == 1]
        rendered = {name: self._render(inventory[name], inventory) for name in whole}
        for name, key in (path for path in paths if path[0] not in whole):
            rendered.setdefault(name, {})[key] = self._render(inventory[name][key], inventory)
        return rendered

    def _template(self, value: Any) -> Any:
        return None if value is None else self._templar.template(value)

    def _render(self, value: Any, inventory: Variables) -> Any:
        """With only the inventory and the host's facts, so that no variable of a play lifts a freeze."""
        own = {
            name: found
            for name, found in self._variables.items()
            if name.startswith(("ansible_", "hostvars"))
        }
        try:
            return _plain(
                self._templar.copy_with_new_env(available_variables={**own, **inventory}).template(value)
            )
        except AnsibleError:
            return UNRENDERABLE

    def _default(self, name: str, value: Any) -> None:
        if value is not None:
            self.arguments[name] = value

    def _gathered_path(self) -> Any:
        """Where this play's own fact gathering looks, if it says."""
        path = play_of(self._task).fact_path
        for defaults in reversed(self._task.module_defaults or []):
            for module in _GATHERERS:
                given = defaults.get(module, {})
                path = path or (self._template(given) if isinstance(given, str) else given).get("fact_path")
        return self._template(path)
