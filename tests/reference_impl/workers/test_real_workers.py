"""Whole tasks through the real clients, isolated as tests/clients/isolation.py says, and through a real model.

SKILLSPEC_CLIENTS=FOLDER SKILLSPEC_MODEL_URL=http://127.0.0.1:8000/v1 \
    pytest tests/reference_impl/workers/test_real_workers.py
"""

import json
import os
import subprocess
import sys

import pytest

import skillspec
from tests.clients.isolation import Sandbox, needs_clients
from tests.clients.model import call

SKILLRUN = [sys.executable, "-m", "skillspec.reference_impl"]
MODEL_URL = os.environ.get("SKILLSPEC_MODEL_URL")
CLAUDES_ROUND_USD = 0.0008  # What Claude Code makes of the scripted model's usage.
WORKERS = {
    "claude": 'kind = "claude"\nallowed_tools = ["Bash"]',
    "codex": 'kind = "codex"',
    "codex-direct": 'kind = "codex"\nmodel = "gpt-5.5"',
}


class Run:
    def __init__(self, folder, worker):
        self.sandbox, self.worker = Sandbox(folder), worker
        self.project, self.table = self.sandbox.project, WORKERS[worker]

    def write(self, name, count):
        if self.worker == "claude":
            return call("Write", {"file_path": str(self.project / name), "content": "line\n" * count})
        return self._codex(
            "apply_patch", f"*** Begin Patch\n*** Add File: {name}\n" + "+line\n" * count + "*** End Patch"
        )

    def append(self, name, count):
        if self.worker == "claude":
            change = {"old_string": "last\n", "new_string": "last\n" + "more\n" * count}
            return call("Edit", {"file_path": str(self.project / name), **change})
        patch = f"*** Begin Patch\n*** Update File: {name}\n@@\n last\n" + "+more\n" * count + "*** End Patch"
        return self._codex("apply_patch", patch)

    def patch(self, text):
        return self._codex("apply_patch", text)

    def read(self, name):
        return call("Read", {"file_path": str(self.project / name)}) if self.worker == "claude" else self.shell("true")

    def shell(self, line):
        return (
            call("Bash", {"command": line}) if self.worker == "claude" else self._codex("exec_command", {"cmd": line})
        )

    def question(self):
        if self.worker == "claude":
            return call("AskUserQuestion", {"questions": []})
        return call("request_user_input_async", {"questions": [{"title": "Which?", "options": ["a", "b"]}]})

    def subagent(self):
        if self.worker == "claude":
            return call("Agent", {"description": "Help", "prompt": "Help me."})
        return call("spawn_agent", {"task_name": "sub", "message": "Help me."}, namespace="collaboration")

    def _codex(self, tool, arguments):
        if self.worker == "codex-direct":
            return call(tool, arguments)
        return call("exec", f"text(await tools.{tool}({json.dumps(arguments)}));")

    def start(self, script, settings="", status=0):
        """A later prompt names the earlier directions too, so the script lists them from the last to the first."""
        write_task(self.project, [key.removeprefix("Direction: ") for key in reversed(script)], settings, self.table)
        self.outcome = self.sandbox.run([*SKILLRUN, "start", "."], script, timeout=240)
        assert self.outcome.status == status, self.outcome.out + self.outcome.err
        self.events = conforming_events(self.project)

    def of(self, name):
        return [event for event in self.events if event["event"] == name]


def write_task(folder, directions, settings, worker):
    (folder / "task.toml").write_text(
        f"version = 1\ndirections = {json.dumps(directions)}\nmax_iterations = {len(directions)}\n"
        f'validate = ["true"]\nnotify = ["true"]\nreply_wait_s = 0\ninterval_s = 1\n{settings}\n[worker]\n{worker}\n'
    )


def conforming_events(folder):
    report = skillspec.check(folder)
    assert [finding for finding in report.findings if finding.severity == "error"] == []
    for rule in ("round-cap", "time-cap", "fresh-session", "zero-interaction", "trace-intact"):
        assert report.rules[rule].verdict == "pass"
    return [json.loads(line) for line in (folder / "logs" / "trace.jsonl").read_text().splitlines()]


@pytest.fixture(params=WORKERS)
def run(request, tmp_path):
    return Run(tmp_path, request.param)


@needs_clients
def test_a_task_runs_to_its_end(run):
    (run.project / "old.txt").write_text("line\n" * 289 + "last\n")
    first = [
        ["Starting.", run.write("long.py", 301)],
        [run.write("short.py", 40)],
        [run.read("old.txt")],
        [run.append("old.txt", 11)],
        [run.append("old.txt", 10)],
        [run.shell("wc -l short.py")],
        [run.question()],
        [run.subagent()],
        "Shall I go on?",
        "FINDING: short files work",
    ]
    script = {"Direction: south": ["FINDING: so does nothing"], "Direction: north": first}
    run.start(script)

    assert [event["status"] for event in run.of("task_end")] == ["completed"]
    assert [event["text"] for event in run.of("finding")] == ["short files work", "so does nothing"]
    assert not (run.project / "long.py").exists()
    writes = [(event["path"], event["lines"]) for event in run.of("file_write") if event["source"] == "worker"]
    assert writes == [("short.py", 40), ("old.txt", 300)]
    refused = [event["request"] for event in run.of("refused") if event["request"] != "ask_user"]
    assert refused == ["file_write", "file_write", "message"]
    assert len(run.outcome.requests) == len(run.of("round")) == 11
    assert [event["tokens"] for event in run.of("session_end")] == [1200, 120]
    (count,) = [event["id"] for event in run.of("tool_call") if event.get("command") == "wc -l short.py"]
    assert [each["output"].strip() for each in run.of("tool_result") if each["id"] == count] == ["40 short.py"]
    assert [each.get("ok") for each in run.of("tool_result")] == [False, True, True, False, True, True, False, False]
    finals = [event["text"] for event in run.of("message") if event.get("final")]
    assert finals == ["FINDING: short files work", "FINDING: so does nothing"]


@needs_clients
@pytest.mark.parametrize(("settings", "rounds", "cause"), [("", 15, "rounds"), ("max_tokens = 300", 3, "tokens")])
def test_the_model_is_not_called_past_a_cap(run, settings, rounds, cause):
    run.start({"north": [["FINDING: early", run.shell("true")]]}, settings)
    assert len(run.outcome.requests) == len(run.of("round")) == rounds
    assert [event["stopped_by"] for event in run.of("session_end")] == [cause]
    assert [event["new_findings"] for event in run.of("iteration_end")] == [1]
    if run.worker == "claude":
        assert sum(event["cost_usd"] for event in run.of("cost")) == pytest.approx(rounds * CLAUDES_ROUND_USD)


@needs_clients
def test_the_defaults_keep_a_client_in_its_folder(run):
    run.table = run.table.replace('allowed_tools = ["Bash"]', "")
    if run.worker != "claude":  # This test's files are in the temporary folder, which the sandbox lets Codex write.
        options = [f"--config=sandbox_workspace_write.exclude_{name}=true" for name in ("slash_tmp", "tmpdir_env_var")]
        run.table += f"\nargs = {json.dumps(options)}"
    calls = [run.write("../written", 1), run.shell("perl -e 'mkdir \"../made\"'"), run.write("inside", 1)]
    run.start({"north": [*([each] for each in calls), "Done."]})
    assert [(run.project / name).exists() for name in ("../written", "../made", "inside")] == [False, False, True]
    assert [event["path"] for event in run.of("file_write") if event["source"] == "worker"] == ["inside"]


@needs_clients
def test_an_api_failure_is_escalated(run):
    config = run.sandbox.home / ".codex" / "config.toml"
    config.write_text(config.read_text().replace("/v1", "/missing"))
    run.sandbox.environment["ANTHROPIC_BASE_URL"] += "/missing"
    run.start({"north": ["Never sent."]}, status=1)
    assert run.of("external_failure")[0]["recoverable"] is False
    assert run.of("round") == run.of("message") == []
    assert {event["step"] for event in run.of("escalation")} == {"report", "notify", "poll"}


@pytest.mark.skipif(not MODEL_URL, reason="SKILLSPEC_MODEL_URL doesn't name a local model server")
def test_iterations_run_through_a_small_model(tmp_path):
    model = os.environ.get("SKILLSPEC_MODEL", "HuggingFaceTB/SmolLM2-135M-Instruct")
    worker = f'kind = "openai"\nbase_url = "{MODEL_URL}"\nmodel = "{model}"\nmax_output_tokens = 24'
    write_task(tmp_path, ["name a prime number", "name an even number"], "", worker)
    done = subprocess.run([*SKILLRUN, "start", tmp_path], capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr
    events = conforming_events(tmp_path)
    names = [event["event"] for event in events]
    assert names.count("iteration_end") == 2
    # So small a model often rambles on to the limit.
    assert all("was cut" in event["detail"] for event in events if event["event"] == "external_failure")
    assert names.count("round") >= 2
    assert all(event["output_tokens"] > 0 for event in events if event["event"] == "round")
