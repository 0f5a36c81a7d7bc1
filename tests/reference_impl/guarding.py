"""Guarded tasks with real processes, which are told from all others by a variable that they inherit."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import msgspec
import psutil

from skillspec import check
from skillspec.compiler.skills import bundled_skill
from skillspec.reference_impl.guardian.site import LocalSite
from skillspec.reference_impl.state.journal import read_trace

LOOPS = ("orchestrator", "L0", "L1")
WORKER = str(Path(__file__).with_name("witnessed_worker.py"))


def wait_for(condition, what):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


class Guarded:
    """A task that goes on until `finish`. Its spec, its score and its worker's witness log lie beside its folder."""

    def __init__(self, base, interval_s=0.3, params=(), **settings):
        self.base, self.folder = base, base / "a task's 100%"
        self.folder.mkdir(parents=True)
        self.site, self.started, self.variables = LocalSite(self.folder), [], {}
        spec = msgspec.to_builtins(bundled_skill().spec)
        # A busy machine must not pass for a hung orchestrator.
        params = {"restart-dead-loop": {"missed_intervals": 200}, **dict(params)}
        spec["rules"] = [{**rule, "params": {**rule["params"], **params.get(rule["id"], {})}} for rule in spec["rules"]]
        (base / "spec.json").write_text(json.dumps(spec))
        (base / "score").write_text("0")
        settings = {
            "version": 1,
            "name": "t",
            "skill": str(base / "spec.json"),
            "directions": [f"idea {number}" for number in range(3000)],
            "metric": ["cat", str(base / "score")],
            "target": 1,
            "interval_s": interval_s,
            "reply_wait_s": 0,
            "worker.command": [sys.executable, "-P", WORKER, str(base / "witness")],
            **settings,
        }
        (self.folder / "task.toml").write_text(
            "".join(f"{key} = {json.dumps(each)}\n" for key, each in settings.items())
        )

    def run(self, *args):
        argv = [sys.executable, "-m", "skillspec.reference_impl", *map(str, args), str(self.folder)]
        env = {**os.environ, **self.variables, "GUARDED_TEST": str(self.base)}
        with (self.base / "output").open("ab") as output:
            self.started.append(subprocess.Popen(argv, env=env, stdout=output, stderr=output))
        return self.started[-1]

    def processes(self):
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error, OSError):
                if process.environ().get("GUARDED_TEST") == str(self.base) and is_alive(process):
                    found.append(process)
        return found

    def find(self, name):
        if name in LOOPS:
            return self.site.process(name)
        for process in self.processes():
            with suppress(psutil.Error):
                if process.cmdline()[2:3] == [WORKER]:
                    return process
        return None

    def whole(self):
        return wait_for(lambda: all(found := [self.find(name) for name in LOOPS]) and found, "all three layers")

    def events(self, name, **fields):
        records = (each for each in read_trace(self.folder) if each["event"] == name)
        return [each for each in records if fields.items() <= each.items()]

    def restarts(self):
        """All but the first start."""
        found = self.events("guardian_action", action="restart")
        return [(each["loop"], each["detail"]) for each in found if each["detail"] != "it has not started"]

    def progress(self):
        count = len(self.events("iteration_end"))
        wait_for(lambda: len(self.events("iteration_end")) > count, "another iteration")

    def finish(self):
        (self.base / "score.new").write_text("1")
        (self.base / "score.new").replace(self.base / "score")
        wait_for(lambda: self.events("task_end"), "the task's end")
        wait_for(lambda: not self.processes(), "every process to end")

    def breaches(self):
        return [f"{each.rule}: {each.message}" for each in check(self.folder, skill=self.base / "spec.json").findings]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        (self.folder / "logs" / "guardian.json").unlink(missing_ok=True)
        while left := self.processes():
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
        for process in self.started:
            process.wait()
