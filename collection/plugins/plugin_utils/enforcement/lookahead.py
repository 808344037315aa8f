"""What a play is going to do for one host, as far as that can be resolved before it starts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ansible.errors import AnsibleError
from ansible.playbook.block import Block
from ansible.playbook.conditional import Conditional
from ansible.playbook.handler import Handler
from ansible.playbook.helpers import load_list_of_blocks
from ansible.playbook.role_include import IncludeRole
from ansible.playbook.task_include import TaskInclude
from ansible.plugins.loader import lookup_loader
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables
from ansible_collections.factsd.core.plugins.plugin_utils.connections import Route
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import tasks
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.asking import ACTIONS
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import RunningTask
from ansible_collections.factsd.core.plugins.plugin_utils.inventory import as_list
from ansible_collections.factsd.core.plugins.plugin_utils.reply import TAGS_ITS_DATA

# Any other lookup may run a program or draw a secret, which must not happen twice.
_HARMLESS_LOOKUPS = ("items", "list", "dict", "nested", "together", "subelements", "inventory_hostnames")


@dataclass
class Outlook:
    # What the role `skip_frozen` asks for. It is empty if the play does not use the role.
    actions_of_the_role: list[str] = field(default_factory=list)
    # By name, the other hosts that the play changes for this one.
    delegates: dict[str, Route] = field(default_factory=dict)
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
        self.outlook = Outlook()

    def walk(self, entries: list[Any], loop_variables: Variables, includes: tuple[str, ...]) -> None:
        """`includes` names the files and roles that lead here, so that one which includes itself ends."""
        for entry in entries:
            if isinstance(entry, Block):
                self.walk([*entry.block, *entry.rescue, *entry.always], loop_variables, includes)
                continue
            self.outlook.uses_root |= bool(entry.become and not entry.delegate_to)
            if (
                isinstance(entry, TaskInclude)
                or entry.delegate_to
                or tasks.is_the_guard_of_skip_frozen(entry)
            ):
                # What cannot be resolved now is judged when the play gets there.
                with suppress(AnsibleError):
                    self._visit(entry, loop_variables, includes)

    def _visit(self, task: Any, loop_variables: Variables, includes: tuple[str, ...]) -> None:
        play = self._running.play
        variables = {**self._running.variables_of(self._host, task), **loop_variables}
        if not isinstance(task, Handler) and not task.evaluate_tags(
            play.only_tags, play.skip_tags, variables
        ):
            return
        for item in self._turns_of_the_loop(task, variables):
            templar = self._templar({**variables, **item})
            if any(self._is_false(condition, templar) for condition in as_list(task.when)):
                continue
            if isinstance(task, TaskInclude):
                self._follow(task, templar, {**loop_variables, **item}, includes)
            elif tasks.is_the_guard_of_skip_frozen(task):
                self._note_the_role(templar.template(task.args["action"]))
            else:
                self._note_the_delegate(task, templar)

    def _note_the_role(self, given: Any) -> None:
        names = [name.strip() for item in as_list(given) for name in str(item).split(",")]
        self.outlook.actions_of_the_role += [action for action in ACTIONS if action in names] or ACTIONS

    def _note_the_delegate(self, task: Any, templar: Any) -> None:
        name = templar.template(task.delegate_to)
        if not name or name == templar.available_variables.get("omit") or task.check_mode is True:
            return
        delegate = self._running.find_host(str(name))
        if delegate.name in (self._host.name, *self.outlook.delegates) or delegate.implicit:
            return
        route, effect = self._running.route_to(delegate, task), tasks.effect_of(task)
        is_changed = tasks.must_ask(task, effect, templar) and not tasks.only_reads_its_delegate(task, effect)
        if is_changed and not route.is_to_the_controller():
            self.outlook.delegates[delegate.name] = route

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

    def _turns_of_the_loop(self, task: Any, variables: Variables) -> Iterator[Variables]:
        """A loop that cannot be resolved has one turn, with no item."""
        items = None
        with suppress(AnsibleError):
            items = self._items(task, self._templar(variables))
        if not isinstance(items, list):
            yield {}
            return
        name = task.loop_control.loop_var if task.loop_control else "item"
        yield from ({name: item} for item in items)

    def _items(self, task: Any, templar: Any) -> Any:
        if task.loop is None or (task.loop_with and task.loop_with not in _HARMLESS_LOOKUPS):
            return None
        terms = templar.template(task.loop)
        if not task.loop_with:
            return terms
        lookup = lookup_loader.get(task.loop_with, loader=self._loader, templar=templar)
        return lookup.run(as_list(terms), variables=templar.available_variables)

    def _is_false(self, condition: Any, templar: Any) -> bool:
        """A condition on a result that is still to come may well be true."""
        with suppress(AnsibleError):
            if TAGS_ITS_DATA:
                return not templar.evaluate_conditional(condition)
            conditional: Any = Conditional(loader=self._loader)
            conditional.when = [condition]
            return not conditional.evaluate_conditional(templar, templar.available_variables)
        return False

    def _templar(self, variables: Variables) -> Any:
        return self._running.action._templar.copy_with_new_env(available_variables=variables)
