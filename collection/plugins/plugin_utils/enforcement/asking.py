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


@dataclass
class Block:
    """Why an action may not happen on a host."""

    host: str
    action: str
    guard: Result
    only_warns: bool

    def describe(self) -> str:
        return f"{self.host} is {self.guard['msg']}"


@dataclass
class Answer:
    host: str
    # The guard's result for each action.
    guards: dict[str, Result]
    only_warns: bool
    connection_error: str | None
    # The freezes that the task would lose with the files that it replaces.
    endangered: list[Result]

    def block(self, actions: Sequence[str]) -> Block | None:
        blocked = (action for action in actions if self.guards[action].get("may_change") is not True)
        return next(
            (Block(self.host, action, self.guards[action], self.only_warns) for action in blocked), None
        )


def ask(
    running: RunningTask,
    route: Route,
    actions: Sequence[str],
    *,
    play_uses_root: Callable[[], bool],
    paths: Variables | None = None,
) -> Answer:
    """`actions` are those that are about to happen. An override for the run is journalled if they need it."""
    arguments = _arguments(running, route, actions, paths or {})
    play_route = route if route.keywords is running.play else None
    as_root = route.becomes_root() or (not play_route and running.route_to(route.host).becomes_root())
    result = _ask_as(running, route, arguments, root=as_root)
    if as_root and result.get("did_not_run"):
        # The play may be about to install sudo.
        result = _better(result, _ask_as(running, route, arguments, root=False))
    elif not as_root and _may_need_root(result) and play_uses_root():
        result = _better(result, _ask_as(running, route, arguments, root=True))

    name, details = route.host.name, result.get("admission", {})
    guards = details.get("guards") or dict.fromkeys(ACTIONS, result)
    _remember(name, result)
    return Answer(
        host=name,
        guards={action: _with_advice(guards[action], as_root) for action in ACTIONS},
        only_warns=bool(result.get("only_warns")),
        connection_error=result.get("connection_error"),
        endangered=details.get("endangered", []),
    )


def _arguments(running: RunningTask, route: Route, actions: Sequence[str], paths: Variables) -> Variables:
    arguments = {
        "action": list(actions),
        "on_unknown": "warn",
        "without_facts": "inventory",
        guard.ADMISSION: paths,
        guard.MAY_BE_UNREACHABLE: True,
    }
    if _is_only_the_controller(route) and set(actions) == {"other"}:
        arguments[guard.WITHOUT_CALENDAR] = True
    else:
        # An override opens the veto to every task, since any script may run a package manager.
        arguments["action"] = [*actions, "packages"]
    return arguments


def _is_only_the_controller(route: Route) -> bool:
    """ansible-pull gives `-c local`, and so means `localhost` as a host like any other."""
    has_its_own_facts = not route.host.implicit and "factsd_fact_path" in route.variables
    is_pulled = connections.is_local(connections.command_line_connection())
    return route.is_to_the_controller() and not has_its_own_facts and not is_pulled


def _ask_as(running: RunningTask, route: Route, arguments: Variables, *, root: bool) -> Result:
    try:
        return route.ask_guard(dict(arguments), running.queued.play_context, become=root)
    except AnsibleError as error:
        # There is no connection to ask over, but the policy and an override still count.
        return guard.ask(running.action, route.variables, {**arguments, guard.CAUSE: error.message})


def _may_need_root(result: Result) -> bool:
    return bool(result.get("problems") or result.get("journal_error"))


def _better(first: Result, second: Result) -> Result:
    return first if second.get("did_not_run") or second.get("connection_error") else second


def _remember(name: str, result: Result) -> None:
    known = ledger.hosts.get(name) or {"fact_paths": [], "is_overridden": False}
    known["fact_paths"] = result.get("admission", {}).get("fact_paths") or known["fact_paths"]
    known["is_overridden"] |= bool(result.get("override"))
    ledger.hosts.put(name, value=known)
    if result.get("override"):
        for warning in result.get("warnings", []):
            Display().warning(warning)


def _with_advice(result: Result, as_root: bool) -> Result:
    """Keeps what enforcement reports. Another user's file is the commonest cause of a false `unknown`."""
    kept = {name: result.get(name) for name in ("verdict", "may_change", "msg", "exemptions")}
    if not as_root and "Permission denied" in str(result.get("problems")):
        kept["msg"] = f"{result['msg']}; give the play `become: true`, or let the login user read the facts"
    return kept
