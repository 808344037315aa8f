"""Lists, at the end of a run, what enforcement held back."""

from __future__ import annotations

import json
from typing import Any

from ansible import constants
from ansible.utils.display import Display
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import run_on_controller
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import ledger
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.ledger import HeldBack, Outcome
from ansible_collections.factsd.core.plugins.plugin_utils.reply import untemplatable

_HEADINGS = {
    Outcome.LEAVES_THE_RUN: "Hosts that left the run, untouched",
    Outcome.LEAVES_THE_PLAY: "Hosts that left one play, before it changed them",
    Outcome.ENDED_BY_THE_ROLE: "Hosts that skip_frozen ended",
    Outcome.TASK_IS_SKIPPED: "Tasks that were skipped",
    Outcome.TASK_FAILS: "Tasks that were refused",
}
_STOPPED = "The run {stopped}, because {host} must leave a play that has factsd_all_or_none."
_ONLY_WARNED = "Let through by `enforcement: warn`, and otherwise held back"
_EMERGENCY = (
    "In an emergency, run it again with: -e factsd_override_ticket=TICKET -e 'factsd_override_reason=\"WHY\"'"
)


def add_to(stats: Any) -> list[str]:
    """Sets `factsd_skipped` as `set_stats` would, and returns the same in words."""
    entries = ledger.held_back()
    rows, lines = [], []
    for heading in [*_HEADINGS.values(), _ONLY_WARNED]:
        if under_it := [entry for entry in entries if _heading(entry) == heading]:
            listed = _list(under_it)
            rows += [{**row, "enforced": heading != _ONLY_WARNED} for row in listed["rows"]]
            lines += [f"{heading}:", *(f"  {line}" for line in dict.fromkeys(listed["lines"]))]
    # The playbook `patch` also lists the hosts that it could not reach.
    earlier = stats.custom.get("_run", {}).get("factsd_skipped", [])
    rows += [row for row in earlier if row["verdict"] == "unreachable" and row not in rows]
    stats.set_custom_stats("factsd_skipped", untemplatable(rows))

    for entry in entries:
        if entry.outcome is Outcome.STOPS_THE_RUN:
            stopped = "stopped" if entry.stops_the_run else "would have stopped"
            lines.append(_STOPPED.format(stopped=stopped, host=entry.host))
    if any(entry.fails_the_run and entry.action != "fact" for entry in entries):
        lines.append(_EMERGENCY)
    return lines


def show(lines: list[str]) -> None:
    """Any other callback than the default one may be writing JSON to standard output."""
    is_for_people = str(constants.DEFAULT_STDOUT_CALLBACK).rpartition(".")[2] == "default"  # type: ignore[attr-defined]
    if lines:
        Display().display("\n".join(["FACTSD: HELD BACK", *lines]), stderr=not is_for_people)


def _heading(entry: HeldBack) -> str | None:
    if entry.outcome is Outcome.STOPS_THE_RUN:
        return None
    # The role ends its hosts whatever the policy says.
    is_let_through = entry.only_warns and entry.outcome is not Outcome.ENDED_BY_THE_ROLE
    return _ONLY_WARNED if is_let_through else _HEADINGS[entry.outcome]


def _list(entries: list[HeldBack]) -> Any:
    given = json.dumps([vars(entry) for entry in sorted(entries, key=lambda entry: entry.host)])
    return json.loads(run_on_controller("internal", "skipped", given=given))
