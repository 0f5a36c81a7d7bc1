"""Run one session against a host that keeps what it is told."""

import sys
import textwrap
import time

import psutil

import skillspec
from skillspec.reference_impl.workers.config import WorkerConfig
from skillspec.reference_impl.workers.session import Assignment, Budget, run_session

PRELUDE = "import json, os, subprocess, sys, time\nfrom skillspec.reference_impl.workers.protocol import *\n"


class Host:
    """It refuses long files, more than two citations at once, and questions."""

    def __init__(self):
        self.events, self.ticks = [], 0

    def record(self, event):
        self.events.append({"ts": time.time(), **event})

    def permit(self, event):
        if event.get("lines", 0) > 300 or len(event.get("keys", ())) > 2:
            return "too many"
        ends_on_question = event.get("final") and event["text"].endswith("?")
        return "decide" if event["event"] == "ask_user" or ends_on_question else None

    def tick(self):
        self.ticks += 1

    def of(self, name):
        return [event for event in self.events if event["event"] == name]

    def verdict(self, rule):
        report = skillspec.check([{"event": "trace_start", "version": 1, "records": "all"}, *self.events])
        return report.rules[rule].verdict


def python(code):
    return WorkerConfig(command=[sys.executable, "-c", PRELUDE + textwrap.dedent(code)])


def run(config, folder, *, prompt="Go.", purpose="work", host=None, protected=(), **budget):
    host = host or Host()
    assignment = Assignment(folder, "task", "s1", prompt, purpose, 3, "north", protected)
    return run_session(config, assignment, Budget(**{"seconds": 120, **budget}), host), host


def is_alive(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
