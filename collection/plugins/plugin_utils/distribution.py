"""`setup`'s distribution facts, which the agent keeps so that later plays need not start Python for them."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from ansible.errors import AnsibleActionFail
from ansible.release import __version__ as ansible_version
from ansible_collections.factsd.core.plugins.plugin_utils.action import Call
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result

# Each of these names the one collector.
SUBSETS = {
    "distribution",
    "distribution_major_version",
    "distribution_release",
    "distribution_version",
    "os_family",
}
_QUESTION = "_ansible_factsd_distribution"


def ask_for_it(call: Call, setup_arguments: Mapping[str, Any], environment: Any) -> None:
    """Has the call's reply say, under `distribution`, what the agent has kept."""
    asked = json.dumps(
        [call.host, setup_arguments["gather_subset"], setup_arguments.get("filter"), environment], default=str
    )
    call.arguments[_QUESTION] = {
        "asked": hashlib.sha256(asked.encode()).hexdigest(),
        "ansible_version": ansible_version,
    }


def kept_facts(recalled: Any) -> Result | None:
    facts = recalled.get("facts") if isinstance(recalled, Mapping) else None
    return _of_the_distribution(facts) if isinstance(facts, Mapping) else None


def keep(call: Call, recalled: Any, answer: Result) -> None:
    """`answer` is what `setup` has just returned."""
    if not isinstance(recalled, Mapping) or answer.get("failed") or "ansible_facts" not in answer:
        return
    shared = {_QUESTION: call.arguments[_QUESTION], "fingerprint": recalled.get("fingerprint")}
    call.arguments = {**shared, "facts": _of_the_distribution(answer["ansible_facts"])}
    # The play has its facts either way.
    with suppress(AnsibleActionFail):
        call.run("keep_distribution")


def _of_the_distribution(facts: Mapping[str, Any]) -> Result:
    names = ("ansible_distribution", "ansible_os_family")
    return {name: value for name, value in facts.items() if name.startswith(names)}
