"""The steps of a survey. Each host's evidence goes to a spool on the controller, not into a result."""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import time
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible.utils.display import Display
from ansible_collections.factsd.core.plugins.plugin_utils.action import COLLECTING, Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import run_on_controller
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary

_OWN_DIRECTORY = Path(constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]


class ActionModule(ActionBase):
    _VALID_ARGS = frozenset(("step", "spool", "dest", "slice"))

    def run(self, tmp: str | None = None, task_vars: Variables | None = None) -> Result:
        super().run(tmp, task_vars)
        steps = {"begin": self._begin, "collect": self._collect, "finish": self._finish}
        step = steps.get(self._task.args.get("step", ""))
        if step is None:
            raise AnsibleActionFail(f"step must be one of {', '.join(steps)}")
        return {"changed": False, **step(task_vars or {})}

    def _begin(self, variables: Variables) -> Result:
        roster = {
            "started": time.time(),
            "hosts": variables["ansible_play_hosts_all"],
            "groups": variables["groups"],
            "inventory": variables["ansible_inventory_sources"],
            "slice": bool(self._task.args.get("slice")),
        }
        spool = self._spool(variables)
        if spool.parent == _OWN_DIRECTORY:
            # A playbook may import the survey twice.
            shutil.rmtree(spool, ignore_errors=True)
            spool.mkdir()
        _store(spool / "roster.json", roster)
        _store(spool / "folders.json", self._folders_with_freezes(variables))
        return {"spool": str(spool)}

    def _folders_with_freezes(self, variables: Variables) -> dict[str, str]:
        """The path of each folder of playbooks whose own variables declare one, by its name."""
        flags = (
            self._policy_flag(variables),
            "--",
            *map(os.path.realpath, variables["ansible_inventory_sources"]),
        )
        found = json.loads(run_on_controller("internal", "folder-freezes", *flags))
        for name in (folder["name"] for folder in found if folder["name"] != "."):
            Display().warning(
                f"only the playbooks in {name} obey the freezes there; move them to the inventory"
            )
        # `factsd survey` gives its play the variables of the working directory.
        seen_anyway = os.getcwd() if "factsd_spool_only" in variables else None
        return {folder["name"]: folder["path"] for folder in found if folder["path"] != seen_anyway}

    def _collect(self, variables: Variables) -> Result:
        spool = self._spool(variables)
        folders = json.loads((spool / "folders.json").read_bytes())
        record: Result = {"observed": time.time()}
        try:
            call = Call(self, variables, {})
            call.take_variables((*COLLECTING, "root", "packages"))
            record["scope"] = call.scope()
            call.add_policy()
            record["variables"] = dict(call.add_inventory())
            if folders:
                beside = {name: call.variables_beside(path) for name, path in folders.items()}
                record["variables"]["factsd_beside_playbooks"] = beside
            result = call.run("survey")
            if result.get("failed"):
                record["cause"] = result["msg"]
            else:
                record.update(evidence=result["evidence"], packages=result.get("packages"))
        except (AnsibleError, NoBinary) as error:
            unreachable = isinstance(error, AnsibleConnectionFailure)
            record.update(cause=str(error).strip(), unreachable=unreachable)
        name = hashlib.sha256(variables["inventory_hostname"].encode()).hexdigest()
        _store(spool / f"{name}.host", record)
        return {"seen": "evidence" in record, "msg": record.get("cause", "")}

    def _finish(self, variables: Variables) -> Result:
        spool, dest = self._spool(variables), self._task.args.get("dest")
        if not (spool / "roster.json").exists() or (spool / "finished").exists():
            raise AnsibleActionFail("the survey saw no host, since none matches; nothing is written")
        _store(spool / "finished", time.time())
        if not dest:
            return {}
        paths = (str(spool), os.path.expanduser(dest))
        written = json.loads(
            run_on_controller("internal", "assemble", self._policy_flag(variables), "--", *paths)
        )
        counts = {"seen": written["seen"], "unknown": len(written["unknown"])}
        unknown_hosts = [host for host, _ in written["unknown"]]
        summary = {
            "path": written["path"],
            "hosts": sum(counts.values()),
            **counts,
            "unknown_hosts": unknown_hosts,
        }
        stats = {"data": {"factsd_survey": summary}, "per_host": False, "aggregate": False}
        return {"changed": True, **untemplatable(written), "ansible_stats": stats}

    def _policy_flag(self, variables: Variables) -> str:
        config = self._templar.template(variables.get("factsd_config") or "")
        return f"--config={config}" if config else f"--also-from={self._loader.get_basedir()}"

    def _spool(self, variables: Variables) -> Path:
        """Ansible removes its own temporary directory when it exits."""
        given = self._task.args.get("spool") or variables.get("factsd_survey_spool")
        return Path(given or _OWN_DIRECTORY / "factsd-survey")


def _store(path: Path, record: Result | float) -> None:
    unfinished = path.with_suffix(".new")
    unfinished.write_bytes(json.dumps(record).encode())
    unfinished.rename(path)
