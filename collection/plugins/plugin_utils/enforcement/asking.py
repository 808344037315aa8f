"""Gets one host's answer from the guard, as the user who can read its facts."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ansible.errors import AnsibleError
from ansible.utils.display import Display
from ansible_collections.factsd.core.plugins.plugin_utils import connections, guard
from ansible_collections.factsd.core.plugins.plugin_utils.action import Variables
from ansible_collections.factsd.core.plugins.plugin_utils.connections import Route
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import ledger
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import RunningTask
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result

ACTIONS = ("other", "packages", "reboot")
_REPORTED = ("verdict", "may_change", "next_clear", "msg", "exemptions")


@dataclass
class Refusal:
    """Why an action may not happen on a host."""

    host: str
    action: str
    guard: Result
    only_warns: bool

    def describe(self) -> str:
        return f"{self.host} is {self.guard['msg']}"

    @staticmethod
    def strictest(refusals: Sequence[Refusal | None]) -> Refusal | None:
        return min(filter(None, refusals), key=lambda refusal: refusal.only_warns, default=None)


@dataclass
class Answer:
    host: str
    # The guard's result for each action.
    guards: dict[str, Result]
    only_warns: bool
    connection_error: str | None
    # The freezes that the task would lose with the files that it replaces.
    endangered: list[Result]

    @staticmethod
    def of(host: str, result: Result) -> Answer:
        """A guard that could not even look has one result for every action."""
        details = result.get("admission", {})
        guards = details.get("guards") or dict.fromkeys(ACTIONS, result)
        return Answer(
            host=host,
            guards={action: {name: guards[action].get(name) for name in _REPORTED} for action in ACTIONS},
            only_warns=bool(result.get("only_warns")),
            connection_error=result.get("connection_error"),
            endangered=details.get("endangered", []),
        )

    def refusal(self, actions: Sequence[str]) -> Refusal | None:
        for action in actions:
            if self.guards[action]["may_change"] is not True:
                return Refusal(self.host, action, self.guards[action], self.only_warns)
        return None


def ask(
    running: RunningTask,
    route: Route,
    actions: Sequence[str],
    *,
    play_uses_root: Callable[[], bool],
    paths: Variables | None = None,
) -> Answer:
    """`actions` are those that are about to happen. An override for the run is journalled if they need it."""
    arguments = _arguments(route, actions, paths or {})
    is_the_plays_route = route.keywords is running.play
    as_root = route.becomes_root() or (not is_the_plays_route and running.route_to(route.host).becomes_root())
    result = _ask_as(running, route, arguments, root=as_root)
    if as_root and result.get("did_not_run"):
        # The play may be about to install sudo.
        result = _ask_as(running, route, arguments, root=False)
    elif not as_root and _may_need_root(result) and play_uses_root():
        second = _ask_as(running, route, arguments, root=True)
        if not second.get("did_not_run") and not second.get("connection_error"):
            result = second

    _remember(running, route.host.name, result)
    answer = Answer.of(route.host.name, result)
    if not as_root and "Permission denied" in str(result.get("problems")):
        for found in answer.guards.values():
            found["msg"] += "; give the play `become: true`, or let the login user read the facts"
    return answer


def _arguments(route: Route, actions: Sequence[str], paths: Variables) -> Variables:
    shared = {
        "on_unknown": "warn",
        "without_facts": "inventory",
        guard.ADMISSION: paths,
        guard.MAY_BE_UNREACHABLE: True,
    }
    if _is_only_the_controller(route) and set(actions) == {"other"}:
        return {**shared, "action": ["other"], guard.WITHOUT_CALENDAR: True}
    # Any script may run a package manager, so an override must open the veto for any task.
    return {**shared, "action": [*actions, "packages"]}


def _is_only_the_controller(route: Route) -> bool:
    """ansible-pull gives `-c local`, and so means `localhost` as a host like any other."""
    has_its_own_facts = not route.host.implicit and "factsd_fact_path" in route.variables
    is_pulled = connections.is_local(connections.command_line_connection())
    return route.is_to_the_controller() and not has_its_own_facts and not is_pulled


def _ask_as(running: RunningTask, route: Route, arguments: Variables, *, root: bool) -> Result:
    try:
        return route.ask_guard(dict(arguments), running.queued.play_context, become=root)
    except AnsibleError as error:
        # No connection can be set up, as when the play has yet to learn the host's address.
        result = guard.ask(
            running.action, route.variables, {**arguments, guard.CONNECTION_ERROR: error.message}
        )
        return {**result, "did_not_run": True}


def _may_need_root(result: Result) -> bool:
    return bool(result.get("problems") or result.get("journal_error"))


def _remember(running: RunningTask, name: str, result: Result) -> None:
    if paths := result.get("admission", {}).get("fact_paths"):
        ledger.fact_paths.put(name, value=paths)
    if result.get("override") and guard.override_for_run(running.action):
        ledger.overridden.put(name, value=True)
        for warning in result.get("warnings", []):
            Display().warning(warning)
