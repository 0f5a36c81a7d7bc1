import json
import os
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from skillspec.reference_impl.workers import conversation
from skillspec.reference_impl.workers.config import WorkerConfig
from tests.reference_impl.sessions import Host, is_alive, python, run


def printing(folder, *lines):
    (folder / "lines").write_bytes(
        b"\n".join(each if type(each) is bytes else json.dumps(each).encode() for each in lines)
    )
    return WorkerConfig(command=["cat", "lines"])


def test_a_worker_gets_its_assignment(tmp_path):
    code = """
        names = "TASK SESSION ITERATION DIRECTION PURPOSE MAX_ROUNDS PROMPT_FILE".split()
        print(json.dumps([sys.stdin.read(), prompt(), os.getcwd(), *(os.environ["SKILLRUN_" + n] for n in names)]))
    """
    outcome, host = run(python(code), tmp_path, prompt="Gö.", rounds=15)
    *given, file = json.loads(outcome.text)
    assert given == ["Gö.", "Gö.", str(tmp_path), "task", "s1", "3", "north", "work", "15"]
    assert not os.path.exists(file)
    assert [event["event"] for event in host.events] == ["session_start", "message", "session_end"]
    assert host.of("message")[0]["final"]


def test_a_refused_request_is_not_recorded_as_done(tmp_path):
    (tmp_path / "a.py").write_text("old\n")
    code = """
        print([
            request("file_write", path="a.py", content="x\\n" * 301, lines=1),
            request("file_write", path="./b/../a.py", content="x\\ny"),
            check("file_write", path="never.py", lines=1),
            request("ask_user"),
            request("file_write"),
        ])
        report("file_write", path="unasked.py", lines=999)
    """
    outcome, host = run(python(code), tmp_path)
    assert outcome.text == str(["too many", None, None, "decide", "the report is invalid: it has no valid `path`"])
    assert [(each["path"], each["lines"]) for each in host.of("file_write")] == [("a.py", 2), ("unasked.py", 999)]
    assert host.of("file_write")[0]["lines_before"] == 1
    assert "content" not in host.of("file_write")[0]
    assert [each["request"] for each in host.of("refused")] == ["file_write", "ask_user"]
    assert (host.verdict("zero-interaction"), host.verdict("file-lines")) == ("pass", "fail")


@pytest.mark.parametrize(("budget", "cause"), [({"rounds": 3}, "rounds"), ({"tokens": 25}, "tokens")])
def test_a_worker_that_asks_can_finish_after_a_refusal(tmp_path, budget, cause):
    code = """
        while not check("round"):
            report("round", input_tokens=7, output_tokens=3)
        report("finding", text="last", score=2)
    """
    outcome, _ = run(python(code), tmp_path, **budget)
    assert (outcome.rounds, outcome.tokens, outcome.stopped_by, outcome.exit_code) == (3, 30, cause, 0)
    assert outcome.findings == [{"text": "last", "score": 2}]


def test_a_worker_that_does_not_ask_is_ended_at_its_last_round(tmp_path):
    outcome, _ = run(python("report('round'); report('round'); time.sleep(600)"), tmp_path, rounds=2)
    assert (outcome.rounds, outcome.stopped_by, outcome.exit_code) == (2, "rounds", -9)


def test_rounds_past_the_cap_are_not_hidden(tmp_path):
    outcome, host = run(printing(tmp_path, *[{"event": "round"}] * 20), tmp_path, rounds=15)
    assert (outcome.rounds, host.verdict("round-cap")) == (20, "fail")


@pytest.mark.parametrize("line", ["sleep 600", "yes", "exec >&- 2>&-; sleep 600", "trap '' TERM; yes >&2"])
def test_time_runs_out(tmp_path, line):
    outcome, host = run(WorkerConfig(command=["sh", "-c", line]), tmp_path, prompt="x" * 1_000_000, seconds=0.6)
    assert (outcome.stopped_by, host.events[-1]["event"]) == ("time", "session_end")
    assert host.ticks
    assert not any(event.get("final") for event in host.of("message"))


def test_a_flood_of_reports_ends_the_session(tmp_path, monkeypatch):
    monkeypatch.setattr(conversation, "_MAX_REPORTS", 50)
    outcome, _ = run(WorkerConfig(command=["yes", '{"event": "round", "request": true}']), tmp_path)
    assert (outcome.stopped_by, outcome.rounds) == ("output", 50)


def test_reports_that_time_leaves_unread_are_a_gap(tmp_path):
    host = Host()
    talk = conversation.Conversation(tmp_path, "s1", conversation.Budget(), host.record, host.permit)
    talk.miss([b'{"event": "round"}', b'{"event": "ask_user", "request": true}', b"FINDING: late"])
    talk.end(-9, "")
    assert host.of("evidence_gap")[0]["events"] == ["finding", "round"]


def test_garbage_cannot_damage_the_trace(tmp_path):
    invalid = [
        b'{"event": "round"',
        b'{"event": ' + b"[" * 100_000,
        b'{"event": "message", "text": "' + b"x" * (17 << 20) + b'"}',
        *({"event": name} for name in ("iteration_end", "heartbeat", "session_end", "finding", "job", None, [1], {})),
        {"event": "file_read", "path": "a\0b"},
        {"event": "citations_added", "keys": "one"},
    ]
    odd = [
        {"event": "round", "input_tokens": -1, "output_tokens": 10**30, "source": "guardian", "session": "x", "ts": 1},
        b'{"event": "tool_call", "tool": "\\ud800", "args": [NaN, ' + b"[" * 200 + b"]" * 200 + b"]}",
        b"\xff\0 plain",
    ]
    outcome, host = run(printing(tmp_path, *invalid, *odd), tmp_path)
    assert len(host.of("invalid_report")) == len(invalid)
    (event,) = host.of("round")
    assert (event["source"], event["session"], event["ts"] > 1) == ("worker", "s1", True)
    assert event["invalid_fields"] == ["input_tokens", "output_tokens"]
    assert outcome.text.endswith("plain")
    assert json.loads(json.dumps(host.events, allow_nan=False, ensure_ascii=False).encode()) == host.events
    assert host.verdict("trace-intact") == "pass"


def test_plain_text_can_report_too(tmp_path):
    lines = [b"- **FINDING:** it works", b'JOB: ["a", "b c"]', b"JOB: d 'e f'", b"BLOCKED: none", b"BLOCKED: no data"]
    outcome, host = run(printing(tmp_path, b"no FINDING: here", *lines), tmp_path)
    assert [event["text"] for event in host.of("finding")] == ["it works"]
    assert outcome.jobs == [{"command": ["a", "b c"]}, {"command": ["d", "e f"]}]
    assert [(each["detail"], each["recoverable"]) for each in outcome.failures] == [("no data", False)]


def test_a_missing_program_is_a_failure(tmp_path):
    outcome, host = run(WorkerConfig(command=["no-such-program"]), tmp_path)
    assert [event["event"] for event in host.events] == ["session_start", "external_failure", "session_end"]
    assert outcome.failures[0]["detail"] == "`no-such-program` can't be started: No such file or directory"


def test_a_crash_shows_its_cause(tmp_path):
    outcome, host = run(python("raise SystemExit('out of ideas')"), tmp_path)
    assert (outcome.exit_code, host.of("session_end")[0]["detail"]) == (1, "out of ideas")


def test_a_host_that_cannot_record_ends_the_worker(tmp_path):
    class Full(Host):
        def record(self, event):
            if event["event"] == "finding":
                raise OSError(event["text"])

    with pytest.raises(OSError, match=r"^\d+$") as error:
        run(WorkerConfig(command=["sh", "-c", "echo FINDING: $$; sleep 600"]), tmp_path, host=Full())
    assert not is_alive(int(str(error.value)))


def test_parallel_sessions_leave_each_other_alone(tmp_path):
    config = WorkerConfig(command=["sh", "-c", "read n; sleep 0.$n; echo $n"])
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda n: run(config, tmp_path, prompt=n)[0].text, "0123")) == list("0123")


@pytest.mark.parametrize(
    ("table", "error"),
    [
        ({}, "needs a `command`"),
        ({"command": ["a"], "model": "m"}, "no setting `model`"),
        ({"command": ["a"], "env": {"A=": ""}}, "a name in `env`"),
        ({"kind": "claude", "args": ["--resume=x"]}, "starts afresh"),
        ({"kind": "claude", "args": ["--bare"]}, "switch off the hooks"),
        ({"kind": "claude", "args": ["--bg"]}, "out of skillrun's reach"),
        ({"kind": "codex", "args": ["--disable", "hooks"]}, "`--disable hooks` can't be given"),
        ({"kind": "codex", "command": ["codex", "--config=features.hooks=false"]}, "switch off the hooks"),
        ({"kind": "codex", "args": ["-c", "hooks.PreToolUse=[]"]}, "switch off the hooks"),
        ({"kind": "codex", "args": ["resume"]}, "starts afresh"),
        ({"kind": "codex", "allow_commands": [" "]}, "is blank"),
        ({"kind": "openai", "model": "m"}, "needs a `model` and a `base_url`"),
        ({"kind": "openai", "model": "m", "base_url": "localhost"}, "http or https"),
        ({"kind": "openai", "model": "m", "base_url": "http://localhost", "api_key_env": "sk-1"}, "not the key"),
    ],
)
def test_bad_settings(table, error):
    with pytest.raises(msgspec.ValidationError, match=error):
        msgspec.convert(table, WorkerConfig)
