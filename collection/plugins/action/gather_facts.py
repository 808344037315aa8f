"""Ansible's own fact gathering, with factsd in place of `setup`'s local collector."""

from __future__ import annotations

import importlib.util
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import ansible.plugins.action
from ansible.errors import AnsibleActionFail
from ansible.module_utils.facts.collector import get_collector_names
from ansible.plugins.loader import module_loader
from ansible_collections.factsd.core.plugins.plugin_utils import distribution
from ansible_collections.factsd.core.plugins.plugin_utils.action import SETUP, Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.gathering import LOCAL_ONLY, gather
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result


def _stock_action() -> Any:
    """Loaded by path, because its usual name leads back to this file."""
    path = Path(ansible.plugins.action.__file__).with_name("gather_facts.py")
    spec = importlib.util.spec_from_file_location("factsd_stock_gather_facts", path)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.ActionModule


_Stock = _stock_action()
# Found once here, it need not be searched for in each host's worker.
module_loader.find_plugin_with_context("ansible.legacy.setup")


def _as_list(subset: Any) -> list[str]:
    return subset.split(",") if isinstance(subset, str) else list(subset or ["all"])


def _collectors(given: Any) -> set[str]:
    """What `setup` would run for this `gather_subset`, by its own rule. `rest` stands for the unnamed."""
    subset = _as_list(given)
    named = {name.removeprefix("!") for name in subset} - {"all", "min"}
    minimal = frozenset({"local", "rest of min"})
    return set(get_collector_names(minimal | named | {"rest of all"}, minimal, subset))


class ActionModule(_Stock):  # type: ignore[misc, valid-type]
    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        self._apply_stock_defaults()
        # Mitogen puts its own class in front of this one, so an overriding method would never be called.
        self._execute_module: Callable[..., Result] = partial(self._execute_or_gather, self._execute_module)
        result: Result = super().run(tmp, task_vars)
        return result

    def _apply_stock_defaults(self) -> None:
        """From 2.19, Ansible no longer takes this action for the one that `module_defaults` names."""
        for defaults in reversed(self._task.module_defaults or []):
            given = self._templar.template(defaults.get("ansible.builtin.gather_facts", {}))
            for name, value in given.items():
                self._task.args.setdefault(name, value)

    def _execute_or_gather(
        self, execute: Callable[..., Result], module_name: str, module_args: dict[str, Any], **options: Any
    ) -> Result:
        def stock(arguments: dict[str, Any]) -> Result:
            result: Result = execute(module_name=module_name, module_args=arguments, **options)
            return result

        collectors = _collectors(module_args.get("gather_subset"))
        if module_name not in SETUP or options.get("wrap_async") or "local" not in collectors:
            return stock(module_args)

        alone = collectors == {"local"}
        call = Call(
            self, options["task_vars"], module_args if alone else {**module_args, "gather_subset": LOCAL_ONLY}
        )
        # A play that gathers facts expects `ansible_local`, whatever dialect the host's audits use.
        call.arguments["dialect"] = "ansible"
        can_be_kept = not alone and collectors <= {"local", *distribution.SUBSETS}
        if can_be_kept:
            distribution.ask_for_it(call, module_args, self._task.environment)
        ours = gather(call, stock)
        if ours.get("failed"):
            raise AnsibleActionFail(ours.get("msg", "cannot gather local facts"))
        if alone:
            return ours

        recalled = ours.pop("distribution", None)
        if (kept := distribution.kept_facts(recalled)) is not None:
            facts = {**ours["ansible_facts"], **kept}
            if "gather_subset" in facts:
                facts["gather_subset"] = _as_list(module_args["gather_subset"])
            return {**ours, "ansible_facts": facts}

        # An empty path keeps `setup` from running the scripts again.
        result = stock({**module_args, "fact_path": ""})
        if can_be_kept:
            distribution.keep(call, recalled, result)
        if "ansible_facts" in result:
            result["ansible_facts"].pop("ansible_local", None)
            found = ours.get("ansible_facts", {})
            result["ansible_facts"] = {**found, **result["ansible_facts"]}
        result["warnings"] = [*result.get("warnings", []), *ours.get("warnings", [])]
        return result
