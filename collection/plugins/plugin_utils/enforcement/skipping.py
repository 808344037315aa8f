"""The result of a task that does not run, such that the tasks after it can go on."""

from __future__ import annotations

from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement import ledger, tasks
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.running import Run, RunningTask
from ansible_collections.factsd.core.plugins.plugin_utils.enforcement.tasks import Effect
from ansible_collections.factsd.core.plugins.plugin_utils.reply import Result, untemplatable

# What `async_status` is given in place of the job that never began.
FINISHED_JOB = {"ansible_job_id": "factsd-skipped", "started": True, "finished": True}
# What `command` gives in check mode. `raw` and `script` give nothing there.
_NO_OUTPUT = {"rc": 0, "stdout": "", "stdout_lines": [], "stderr": "", "stderr_lines": []}


def skipped(task: Any, reason: str) -> Result:
    # Ansible would try a skipped task again until its condition held.
    task.until = []
    return {"changed": False, "failed": False, "skipped": True, "msg": untemplatable(reason)}


def preview(running: RunningTask, run: Run) -> Result | None:
    """What the task gives in check mode, if it can run there and succeeds."""
    task = running.task
    if not tasks.honours_check_mode(task, running.variables):
        return None
    task.check_mode = running.action._play_context.check_mode = True
    task.async_val, task.until = 0, []
    try:
        result = run()
    except AnsibleConnectionFailure:
        raise
    except AnsibleError:
        return None
    return None if result.get("failed") else result


def is_unchanged(result: Result) -> bool:
    return not result.get("changed") and not result.get("skipped")


def fields_of(result: Result | None, effect: Effect) -> Result:
    """Those of check mode's result that do not claim a change."""
    fields = {**(_NO_OUTPUT if effect.is_command else {}), **(result or {})}
    fields.pop("diff", None)
    if "rebooted" in fields:
        fields["rebooted"] = False
    return fields


def end_of_a_futile_wait(running: RunningTask, effect: Effect) -> Result | None:
    """For a task that waits for a job that was skipped, or for a host to go down that was not rebooted."""
    task = running.task
    if effect.short_name == "async_status" and task.args.get("jid") == FINISHED_JOB["ansible_job_id"]:
        return {
            **_NO_OUTPUT,
            **FINISHED_JOB,
            **skipped(task, "factsd skipped the task that was to start this job"),
        }
    waits_for_an_end = effect.short_name == "wait_for" and task.args.get("state") in ("stopped", "absent")
    if waits_for_an_end and ledger.skipped_reboots.get(running.play_id, running.host.name):
        return skipped(task, "factsd skipped the reboot that this task waits for")
    return None
