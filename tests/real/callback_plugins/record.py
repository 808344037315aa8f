"""Appends each task's result, and what `set_stats` set, to the file that $RECORD names."""

import json
import os

from ansible.plugins.callback import CallbackBase


class CallbackModule(CallbackBase):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "record"
    CALLBACK_NEEDS_ENABLED = True

    def record(self, outcome, given):
        host, task, result = (
            getattr(given, name if hasattr(given, name) else f"_{name}")
            for name in ("host", "task", "result")
        )
        event = {"host": host.name, "task": task.name, "result": {**result, "outcome": outcome}}
        self.append(event)

    def append(self, event):
        with open(os.environ["RECORD"], "a") as record:
            print(json.dumps(event, default=str), file=record)

    def v2_playbook_on_stats(self, stats):
        self.append({"stats": stats.custom.get("_run", {})})

    def v2_runner_on_ok(self, result):
        self.record("ok", result)

    def v2_runner_on_failed(self, result, ignore_errors=False):
        self.record("failed", result)

    def v2_runner_on_skipped(self, result):
        self.record("skipped", result)

    def v2_runner_on_unreachable(self, result):
        self.record("unreachable", result)
