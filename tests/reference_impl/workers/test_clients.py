"""The adapters, around stand-ins that print the clients' rows and call their hooks."""

import sys
import textwrap

import pytest

from skillspec.reference_impl.workers.config import WorkerConfig
from tests.reference_impl.sessions import run

SHARED = """
import json, os, pathlib, subprocess, sys, tomllib
def out(**row): print(json.dumps(row), flush=True)
def hook(event, **fields):
    if event in switched_off: return {}
    given = json.dumps({"hook_event_name": event, **fields})
    line = hooks[event][0]["hooks"][0]["command"]
    return json.loads(subprocess.run(line, shell=True, input=given, text=True, capture_output=True).stdout)
"""
PRELUDES = {
    "claude": """
hooks = json.loads(sys.argv[sys.argv.index("--settings") + 1])["hooks"]
def begin(): out(type="system", subtype="init")
def respond(number, *blocks, stop_reason=None):
    message = {"id": f"m{number}", "usage": {"input_tokens": 4, "cache_read_input_tokens": 5, "output_tokens": 1}}
    out(type="stream_event", event={"type": "message_start", "message": message})
    for block in blocks: out(type="assistant", message={**message, "content": [block]})
    out(type="stream_event", event={"type": "message_delta", "usage": {"output_tokens": 11},
                                    "delta": {"stop_reason": stop_reason}})
def write(number, path, lines):
    args = {"file_path": path, "content": "x\\n" * lines}
    respond(number, {"type": "text", "text": "So."}, {"type": "tool_use", "id": path, "name": "Write", "input": args})
    if not (denied := hook("PreToolUse", tool_name="Write", tool_input=args)):
        pathlib.Path(path).write_text(args["content"])
    out(type="user", message={"content": [{"type": "tool_result", "tool_use_id": path, "is_error": bool(denied)}]})
    hook("PostToolBatch")
def say(number, text): respond(number, {"type": "text", "text": text})
def end(): out(type="result", subtype="success", total_cost_usd=0.5)
def fail():
    out(type="assistant", message={"id": "e", "model": "<synthetic>", "content": [{"type": "text", "text": "Oh."}]})
    out(type="result", subtype="success", is_error=True, api_error_status=503, result="503")
""",
    "codex": """
hooks = tomllib.loads("\\n".join(word for word in sys.argv if word.startswith("hooks.")))["hooks"]
rollout = pathlib.Path(os.environ["CODEX_HOME"], "sessions/2026/01/02/rollout-x-t1.jsonl")
rollout.parent.mkdir(parents=True)
out(type="thread.started", thread_id="t1")
def log(kind, **payload):
    with rollout.open("a") as stream: print(json.dumps({"type": kind, "payload": payload}), file=stream)
def begin(): log("event_msg", type="item_completed", item={"type": "UserMessage"})
def say(number, text):
    out(type="item.completed", item={"type": "agent_message", "text": text})
    log("event_msg", type="item_completed", item={"type": "AgentMessage", "content": [{"type": "Text", "text": text}]})
    log("token_usage_record", usage={"input_tokens": 9, "output_tokens": 11})
def write(number, path, lines):
    log("response_item", type="custom_tool_call", name="exec")
    say(number, "So.")
    patch = f"*** Begin Patch\\n*** Add File: {path}\\n" + "+x\\n" * lines + "*** End Patch"
    if not hook("PreToolUse", tool_name="apply_patch", tool_input={"command": patch}, tool_use_id=path):
        pathlib.Path(path).write_text("x\\n" * lines)
        item = {"type": "FileChange", "id": path, "status": "completed", "changes": {path: {}}}
        log("event_msg", type="item_completed", item=item)
        hook("PostToolUse")
def end(): out(type="turn.completed")
def fail(): out(type="turn.failed", error={"message": "unexpected status 503"})
""",
}


@pytest.fixture(params=PRELUDES)
def client(request, tmp_path):
    def config(code, switched_off=()):
        script = tmp_path / "client.py"
        start = f'switched_off = {switched_off!r}\nhook("UserPromptSubmit"); begin()\n'
        script.write_text(SHARED + PRELUDES[request.param] + start + textwrap.dedent(code))
        env = {"CODEX_HOME": str(tmp_path / "home")}
        return WorkerConfig(kind=request.param, command=[sys.executable, "-I", "-S", str(script)], env=env)

    return config


def test_a_session(client, tmp_path):
    code = """
        assert "FINDING:" in sys.stdin.read()
        write(1, "long.py", 301); write(2, "task.toml", 1); write(3, "short.py", 3)
        say(4, "FINDING: it works"); print("garbage"); end()
    """
    outcome, host = run(client(code), tmp_path)
    assert (outcome.rounds, outcome.tokens, outcome.failures, outcome.exit_code) == (4, 80, [], 0)
    assert outcome.findings == [{"text": "it works"}]
    assert [(each["path"], each["lines"]) for each in host.of("file_write")] == [("short.py", 3)]
    assert [each["ok"] for each in host.of("tool_result")] == [False, False, True]
    assert [each.get("final") for each in host.of("message")] == [None, None, None, True]


def test_a_verifier_may_not_write(client, tmp_path):
    _, host = run(client("write(1, 'a.txt', 1); end()"), tmp_path, purpose="verify")
    assert [each["ok"] for each in host.of("tool_result")] == [False]
    assert not (tmp_path / "a.txt").exists()


def test_the_client_is_ended_before_a_round_too_many(client, tmp_path):
    outcome, _ = run(client("for n in range(9): write(n, f'{n}.txt', 1)"), tmp_path, rounds=2)
    assert (outcome.rounds, outcome.stopped_by, outcome.failures) == (2, "rounds", [])
    assert sorted(path.name for path in tmp_path.glob("*.txt")) == ["0.txt", "1.txt"]


def test_a_stubborn_question_is_blocked_twice_and_then_recorded(client, tmp_path):
    code = """
        for n in range(9):
            say(n, "Shall I?")
            if not hook("Stop", last_assistant_message="Shall I?"): break
        end()
    """
    outcome, host = run(client(code), tmp_path)
    assert (outcome.rounds, host.verdict("ready-means-execute")) == (3, "fail")


@pytest.mark.parametrize(
    ("code", "detail", "recoverable"), [("fail()", "503", True), ("sys.exit('bad flag')", "bad flag", False)]
)
def test_a_failure_is_external(client, tmp_path, code, detail, recoverable):
    outcome, _ = run(client(code), tmp_path)
    (failure,) = outcome.failures
    assert (outcome.rounds, outcome.text, failure["recoverable"]) == (0, "", recoverable)
    assert detail in failure["detail"]


@pytest.mark.parametrize("event", ["UserPromptSubmit", "PreToolUse"])
def test_a_session_without_hooks_is_a_failure(client, tmp_path, event):
    code = "write(1, 'a.txt', 1); say(2, 'FINDING: nobody was looking'); end()"
    outcome, _ = run(client(code, switched_off=[event]), tmp_path)
    (failure,) = outcome.failures
    assert (failure["recoverable"], outcome.findings, outcome.exit_code) == (False, [], 1)
    assert f"didn't call skillrun's {event} hook" in failure["detail"]


only_claude = pytest.mark.parametrize("client", ["claude"], indirect=True)


@only_claude
def test_a_command_in_the_background_has_no_result_until_it_ends(client, tmp_path):
    code = """
        pathlib.Path("printed").write_text("3 failed")
        hook("PreToolUse", tool_name="Bash")
        for name in ("fails", "passes", "lingers"):
            respond(name, {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": "pytest"}})
            result = {"type": "tool_result", "tool_use_id": name, "content": "Command running in background"}
            out(type="user", message={"content": [result]}, tool_use_result={"backgroundTaskId": name})
        notice = {"type": "system", "subtype": "task_notification", "output_file": "printed"}
        out(**notice, tool_use_id="passes", status="completed", summary="It completed (exit code 0)")
        out(**notice, tool_use_id="fails", status="failed", summary="It failed with exit code 1")
        end()
    """
    outcome, host = run(client(code), tmp_path)
    results = [(each["id"], each["ok"], each.get("output")) for each in host.of("tool_result")]
    assert results == [("passes", True, "3 failed"), ("fails", False, "3 failed"), ("lingers", False, None)]
    assert outcome.cost_usd == 0.5


@only_claude
def test_a_cut_line_or_a_refused_reply_is_no_finding(client, tmp_path):
    code = """
        respond(1, {"type": "text", "text": "FINDING: a is 0.25\\nFINDING: b is 0.3"}, stop_reason="max_tokens")
        respond(2, {"type": "text", "text": "FINDING: c is 1\\n"}, stop_reason="refusal")
        end()
    """
    outcome, _ = run(client(code), tmp_path)
    assert (outcome.findings, outcome.text) == ([{"text": "a is 0.25"}], "FINDING: a is 0.25")


@pytest.mark.parametrize("client", ["codex"], indirect=True)
def test_an_incomplete_response_is_no_finding(client, tmp_path):
    code = """
        say(1, "FINDING: a is 0.2")
        out(type="error", message="Reconnecting... 1/5 (Incomplete response returned, reason: content_filter)")
        say(2, "FINDING: a is 0.25")
        say(3, "FINDING: b is 0.3")
        out(type="turn.failed", error={"message": "Incomplete response returned, reason: max_output_tokens"})
    """
    outcome, _ = run(client(code), tmp_path)
    assert (outcome.findings, outcome.text) == ([{"text": "a is 0.25"}], "FINDING: a is 0.25")


def test_a_missing_client(tmp_path):
    outcome, _ = run(WorkerConfig(kind="codex", command=["no-such-client"]), tmp_path)
    assert "`no-such-client` can't be started" in outcome.failures[0]["detail"]
