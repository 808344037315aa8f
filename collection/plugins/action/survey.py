"""The steps of a survey. Each host's evidence goes to a spool on the controller, not into a result."""

from __future__ import annotations

import hashlib
import json
import os
import tempfile
import time
from pathlib import Path

from ansible import constants
from ansible.errors import AnsibleActionFail, AnsibleConnectionFailure, AnsibleError
from ansible.plugins.action import ActionBase
from ansible_collections.factsd.core.plugins.plugin_utils.action import COLLECTING, Call, Variables
from ansible_collections.factsd.core.plugins.plugin_utils.binaries import run_on_controller
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result
from ansible_collections.factsd.core.plugins.plugin_utils.transport import NoBinary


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
        # Ansible removes its own temporary directory when it exits.
        spool = self._task.args.get("spool") or tempfile.mkdtemp(dir=constants.DEFAULT_LOCAL_TMP)  # type: ignore[attr-defined]
        roster = {
            "started": time.time(),
            "hosts": variables["ansible_play_hosts_all"],
            "groups": variables["groups"],
            "inventory": variables["ansible_inventory_sources"],
            "slice": bool(self._task.args.get("slice")),
        }
        _store(Path(spool, "roster.json"), roster)
        return {"spool": spool}

    def _collect(self, variables: Variables) -> Result:
        record: Result = {"observed": time.time()}
        try:
            call = Call(self, variables, {})
            call.take_variables((*COLLECTING, "root", "packages"))
            record["scope"] = call.scope()
            call.add_policy()
            record["variables"] = call.add_inventory()
            result = call.run("survey")
            if result.get("failed"):
                record["cause"] = result["msg"]
            else:
                record.update(evidence=result["evidence"], packages=result.get("packages"))
        except (AnsibleError, NoBinary) as error:
            unreachable = isinstance(error, AnsibleConnectionFailure)
            record.update(cause=str(error).strip(), unreachable=unreachable)
        name = hashlib.sha256(variables["inventory_hostname"].encode()).hexdigest()
        _store(Path(self._spool(variables), f"{name}.host"), record)
        return {"seen": "evidence" in record, "msg": record.get("cause", "")}

    def _finish(self, variables: Variables) -> Result:
        spool, dest = self._spool(variables), self._task.args.get("dest")
        _store(Path(spool, "finished"), time.time())
        if not dest:
            return {}
        config = self._templar.template(variables.get("factsd_config") or "")
        policy = f"--config={config}" if config else f"--also-from={self._loader.get_basedir()}"
        paths = (spool, os.path.expanduser(dest))
        written = json.loads(run_on_controller("internal", "assemble", policy, "--", *paths))
        return {"changed": True, **written}

    def _spool(self, variables: Variables) -> str:
        # A templated argument would be compiled anew for each host, which costs more than collecting does.
        return str(self._task.args.get("spool") or variables["factsd_survey"]["spool"])


def _store(path: Path, record: Result | float) -> None:
    unfinished = path.with_suffix(".new")
    unfinished.write_bytes(json.dumps(record).encode())
    unfinished.rename(path)
