"""What a play is going to do for one host, as far as that can be resolved before it starts.

Nothing here may fail the play or have an effect. What cannot be resolved is judged when the play gets there.
"""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ansible import template
from ansible.errors import AnsibleError
from ansible.playbook.block import Block
from ansible.playbook.conditional import Conditional
from ansible.playbook.handler import Handler
from ansible.playbook.helpers import load_list_of_blocks
from ansible.playbook.role_include import IncludeRole
from ansible.playbook.task_include import TaskInclude
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import ledger, skip_frozen, tasks
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import RunningTask
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list
from ansible_collections.factsd.core.plugins.plugin_utils.reply import TAGS_ITS_DATA

# Any other lookup may run a program or draw a secret, which must not happen twice.
_HARMLESS_LOOKUPS = {
    "items",
    "list",
    "dict",
    "nested",
    "together",
    "subelements",
    "first_found",
    "inventory_hostnames",
}
# Admission itself is about to change these.
_HOSTS_STILL_IN_THE_PLAY = ("ansible_play_hosts", "ansible_play_batch", "play_hosts")


@dataclass
class Outlook:
    # What the role `skip_frozen` asks for. It is empty if the play does not use the role.
    actions_of_the_role: list[str] = field(default_factory=list)
    # By name, the other hosts that the play changes for this one, each with the first task that does.
    delegates: dict[str, Any] = field(default_factory=dict)
    # Whether any of its tasks on this host has `become`.
    uses_root: bool = False


def look_ahead(running: RunningTask, host: Any) -> Outlook:
    play, scan = running.play, _Scan(running, host)
    scan.walk([*play.compile(), *play.compile_roles_handlers(), *play.handlers], {}, ())
    return scan.outlook


class _Scan:
    def __init__(self, running: RunningTask, host: Any) -> None:
        self._running, self._host = running, host
        self._loader: Any = running.action._loader
        # The variables that the tasks walked so far register or set.
        self._results: set[str] = set()
        self.outlook = Outlook()

    def walk(self, entries: list[Any], loop_variables: Variables, includes: tuple[str, ...]) -> None:
        """`includes` names the files and roles that lead here, so that one which includes itself ends."""
        for entry in entries:
            if isinstance(entry, Block):
                self.walk([*entry.block, *entry.rescue, *entry.always], loop_variables, includes)
                continue
            self.outlook.uses_root |= bool(entry.become and not entry.delegate_to)
            with suppress(Exception):
                if isinstance(entry, TaskInclude):
                    for item, templar in self._turns(entry, loop_variables):
                        self._follow(entry, templar, {**loop_variables, **item}, includes)
                elif skip_frozen.is_its_guard(entry):
                    for _, templar in self._turns(entry, loop_variables):
                        given = templar.template(entry.args["action"])
                        self.outlook.actions_of_the_role += skip_frozen.actions_named(given)
                elif entry.delegate_to and entry.delegate_to != "localhost":
                    self._note_delegates(entry, loop_variables)
            self._note_results(entry)

    def _note_results(self, task: Any) -> None:
        # From 2.22, `register` is a mapping of names.
        self._results.update([task.register] if isinstance(task.register, str) else task.register or [])
        if str(task.action).rpartition(".")[2] == "set_fact":
            self._results.update(task.args)

    def _note_delegates(self, task: Any, loop_variables: Variables) -> None:
        """A `run_once` task that loops over a fleet is resolved once, and not again for each of its hosts."""
        key = (
            self._running.play_id,
            task.get_path(),
            task.get_name(),
            self._running.variables["ansible_play_batch"][0],
        )
        is_shared = task.run_once is True and not loop_variables
        names = ledger.run_once_delegates.get(*key) if is_shared else None
        if names is None:
            names = self._changed_delegates(task, loop_variables)
            if is_shared:
                ledger.run_once_delegates.put(*key, value=names)
        for name in names:
            if name != self._host.name:
                self.outlook.delegates.setdefault(name, task)

    def _changed_delegates(self, task: Any, loop_variables: Variables) -> list[str]:
        effect, running = tasks.effect_of(task), self._running
        if (
            task.check_mode is True
            or effect.changes == "nothing"
            or tasks.only_reads_its_delegate(task, effect)
        ):
            return []
        names = []
        for _, templar in self._turns(task, loop_variables):
            name = templar.template(task.delegate_to)
            if (
                name
                and name != templar.available_variables.get("omit")
                and tasks.must_ask(task, effect, templar)
            ):
                delegate = running.find_host(str(name))
                if not running.is_the_controller(delegate):
                    names.append(delegate.name)
        return names

    def _follow(
        self, include: Any, templar: Any, loop_variables: Variables, includes: tuple[str, ...]
    ) -> None:
        if isinstance(include, IncludeRole):
            role = include.copy()
            role._role_name = templar.template(include._role_name)
            role._from_files = dict(templar.template(include._from_files))
            name = f"{role._role_name} {role._from_files}"
            blocks = [] if name in includes else self._load_role(role)
        else:
            file = templar.template(include.args.get("_raw_params") or include.args.get("file"))
            name = self._loader.path_dwim_relative_stack(include.get_search_path(), "tasks", str(file))
            blocks = [] if name in includes else self._load_tasks(include, name)
        self.walk(blocks, loop_variables, (*includes, name))

    def _load_role(self, include: Any) -> list[Any]:
        # Loading a role adds its handlers to the play that it is given.
        blocks, handlers = include.get_block_list(
            play=self._running.play.copy(),
            variable_manager=include.get_variable_manager(),
            loader=self._loader,
        )
        return [*blocks, *handlers]

    def _load_tasks(self, include: Any, path: str) -> list[Any]:
        written = self._loader.load_from_file(
            path, **({"trusted_as_template": True} if TAGS_ITS_DATA else {})
        )
        blocks: list[Any] = load_list_of_blocks(
            written or [],
            play=self._running.play,
            parent_block=include.copy().build_parent_block(),
            role=include._role,
            use_handlers=isinstance(include, Handler),
            variable_manager=include.get_variable_manager(),
            loader=self._loader,
        )
        return blocks

    def _turns(self, task: Any, loop_variables: Variables) -> list[tuple[Variables, Any]]:
        """The item and a templar for each turn of the task's loop that may run."""
        play, variables = self._running.play, {**self._variables_of(task), **loop_variables}
        if not isinstance(task, Handler) and not task.evaluate_tags(
            play.only_tags, play.skip_tags, variables
        ):
            return []
        turns = [(item, self._templar({**variables, **item})) for item in self._items(task, variables)]
        return [
            turn for turn in turns if not any(self._is_false(when, turn[1]) for when in as_list(task.when))
        ]

    def _variables_of(self, task: Any) -> Variables:
        variables = dict(self._running.variables_of(self._host, task))
        for name in _HOSTS_STILL_IN_THE_PLAY:
            variables.pop(name, None)
        variables["ansible_search_path"] = [*task.get_search_path(), self._loader.get_basedir()]
        # A variable hides Jinja's function of the same name.
        query = partial(self._query, variables)
        variables.update(query=query, q=query, lookup=lambda *arguments: ",".join(query(*arguments)))
        return variables

    def _items(self, task: Any, variables: Variables) -> list[Variables]:
        """A loop that cannot be resolved has one turn, with no item."""
        with suppress(Exception):
            items = self._templar(variables).template(task.loop)
            if task.loop_with:
                items = self._query(variables, task.loop_with, *as_list(items))
            if isinstance(items, list):
                return [{task.loop_control.loop_var if task.loop_control else "item": item} for item in items]
        return [{}]

    def _query(self, variables: Variables, name: str, *terms: Any) -> Any:
        if name.removeprefix("ansible.builtin.") not in _HARMLESS_LOOKUPS:
            raise AnsibleError(f"the lookup {name} is not run ahead of its task")
        call = "{{ factsd_lookup_terms and query(factsd_lookup, *factsd_lookup_terms) }}"
        given = {key: value for key, value in variables.items() if key != "query"}
        templar = self._templar({**given, "factsd_lookup": name, "factsd_lookup_terms": list(terms)})
        return templar.template(template.trust_as_template(call) if TAGS_ITS_DATA else call)

    def _is_false(self, condition: Any, templar: Any) -> bool:
        """A condition on a result that is still to come may well be true, whatever default it has."""
        variables = templar.available_variables
        if any(
            name in self._results and name not in variables for name in re.findall(r"\w+", str(condition))
        ):
            return False
        with suppress(Exception):
            if TAGS_ITS_DATA:
                return not templar.evaluate_conditional(condition)
            conditional: Any = Conditional(loader=self._loader)
            conditional.when = [condition]
            return not conditional.evaluate_conditional(templar, variables)
        return False

    def _templar(self, variables: Variables) -> Any:
        return self._running.action._templar.copy_with_new_env(available_variables=variables)
