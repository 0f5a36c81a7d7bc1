import json
import shlex
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from skillspec.reference_impl.workers.config import WorkerConfig
from tests.reference_impl.sessions import Host, run

KEY = "made-up-key-123"


def reply(text=None, *calls):
    functions = [{"name": name, "arguments": args if type(args) is str else json.dumps(args)} for name, args in calls]
    message = {"content": text, "tool_calls": [{"function": each} for each in functions]}
    return 200, json.dumps({"choices": [{"message": message}], "usage": {"prompt_tokens": 9, "completion_tokens": 1}})


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        requests, replies = self.server.requests, self.server.replies
        requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.keys.add(self.headers["Authorization"])
        status, body = replies[min(len(requests), len(replies)) - 1]
        if status:  # Else it hangs up.
            self.send_response(status)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("TEST_KEY", KEY)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:

        def worker(*replies, **settings):
            server.replies = replies
            url = f"http://127.0.0.1:{server.server_port}/v1"
            settings = {"api_key_env": "TEST_KEY", "backoff_s": 0.001, **settings}
            return WorkerConfig(kind="openai", model="m", base_url=url, **settings)

        server.requests, server.keys, server.worker = [], set(), worker
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def told(server):
    return [message["content"] for message in server.requests[-1]["messages"] if message["role"] == "tool"]


def test_a_session_with_every_tool(server, tmp_path):
    config = server.worker(
        reply("Starting.", ("write", {"path": "src/a.py", "content": "a\nb\n"}), ("read", {"path": "src/a.py"})),
        reply(None, ("run", {"command": "cat src/a.py"}), ("read", {"path": "."}), ("record_finding", {"text": "one"})),
        reply("Shall I go on?"),
        reply('FINDING: two\nJOB: ["cat", "big"]\nJOB: touch other'),
        allow_commands=["cat"],
    )
    outcome, host = run(config, tmp_path)
    assert told(server) == ["Written.", "a\nb\n", "Exit status 0\na\nb\n", "src/", "Recorded."]
    assert [each["text"] for each in outcome.findings] == ["one", "two"]
    assert outcome.jobs == [{"command": ["cat", "big"]}]
    assert (outcome.rounds, outcome.tokens, outcome.exit_code) == (4, 40, 0)
    assert [(each["path"], each["lines"]) for each in host.of("file_write")] == [("src/a.py", 2)]
    assert [host.verdict(rule) for rule in ("ready-means-execute", "trace-intact")] == ["pass", "pass"]


def test_tools_are_confined(server, tmp_path):
    (task := tmp_path / "task").mkdir()
    (tmp_path / "outside").write_text("private")
    (task / "link").symlink_to(tmp_path / "outside")
    writes = ("../new", "link", "task.toml", "logs/trace.jsonl", ".git/config", ".")
    calls = [
        *(("read", {"path": path}) for path in ("../outside", "link", str(tmp_path / "outside"), ".env")),
        *(("write", {"path": path, "content": "x"}) for path in writes),
        ("write", {"path": "long.py", "content": "x\n" * 301}),
        ("write", {"path": "refs.bib", "content": "@misc{a,}\n@misc{b,}\n@misc{c,}\n"}),
        *(("run", {"command": line}) for line in ("touch new", "echo", "echo hi; touch new", "'", "")),
        *[("write", "{not json"), ("write", {"path": 1}), ("unknown", {}), ("record_finding", {"text": " "})],
    ]
    _, host = run(server.worker(reply(None, *calls), reply("Done."), allow_commands=["echo hi"]), task)
    assert [event.get("denied") for event in host.of("tool_result")] == [True] * len(calls)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["link", "outside", "task"]
    assert (tmp_path / "outside").read_text() == "private"


def test_only_what_reached_the_disk_is_reported(server, tmp_path):
    (tmp_path / "refs.bib").write_text("@misc{old,}\n@misc{kept,}\n")
    writes = [("refs.bib", "@misc{kept,}\n@book{new,}\n"), ("refs.bib/impossible", "x")]
    calls = [("write", {"path": path, "content": content}) for path, content in writes]
    _, host = run(server.worker(reply(None, *calls), reply("Done.")), tmp_path)
    assert [event["path"] for event in host.of("file_write")] == ["refs.bib"]
    assert [host.of(name)[0]["keys"] for name in ("citations_added", "citations_removed")] == [["new"], ["old"]]


def test_the_key_reaches_only_the_endpoint(server, tmp_path, monkeypatch):
    monkeypatch.setenv("COPY", f"Bearer {KEY}")
    (tmp_path / "notes").write_text(KEY)
    look = shlex.join([sys.executable, "-c", f"import os; print({KEY[::-1]!r}[::-1] in str(os.environ))"])
    calls = ("run", {"command": look}), ("read", {"path": "notes"})
    outcome, host = run(server.worker(reply(KEY, *calls), (401, f"bad {KEY}"), allow_commands=["*"]), tmp_path)
    assert told(server) == ["Exit status 0\nFalse\n", "[key]"]
    assert server.keys == {f"Bearer {KEY}"}
    assert KEY not in repr((outcome, host.events, server.requests))


def test_the_model_is_not_called_past_the_cap(server, tmp_path):
    outcome, _ = run(server.worker(reply(None, ("read", {"path": "."}))), tmp_path, rounds=4)
    assert (len(server.requests), outcome.rounds, outcome.stopped_by, outcome.exit_code) == (4, 4, "rounds", 0)


def test_a_reviewer_can_only_read(server, tmp_path):
    outcome, _ = run(server.worker(reply("Fine.")), tmp_path, purpose="review")
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["read"]
    assert outcome.text == "Fine."


def test_passing_faults_are_retried(server, tmp_path):
    faults = [(429, ""), (0, ""), (200, "<html>"), (400, "use max_completion_tokens"), (200, '{"choices": [1]}')]
    outcome, _ = run(server.worker(*faults, reply(None), max_output_tokens=5), tmp_path)
    assert (outcome.rounds, outcome.failures, outcome.exit_code) == (1, [], 0)
    assert (server.requests[0]["max_tokens"], server.requests[-1]["max_completion_tokens"]) == (5, 5)


@pytest.mark.parametrize(("status", "requests", "recoverable"), [(503, 3, True), (401, 1, False), (307, 1, False)])
def test_an_api_failure_is_external(server, tmp_path, status, requests, recoverable):
    outcome, _ = run(server.worker((status, "no"), retries=2), tmp_path)
    assert (len(server.requests), outcome.rounds, outcome.errors) == (requests, 0, "")
    assert [each["recoverable"] for each in outcome.failures] == [recoverable]


def test_a_missing_key(server, tmp_path):
    outcome, _ = run(server.worker(api_key_env="NOT_SET"), tmp_path)
    assert [each["detail"] for each in outcome.failures] == ["the variable NOT_SET holds no key"]


def varied(response, message=(), usage=(), **choice):
    body = json.loads(response[1])
    body["choices"][0] |= choice
    body["choices"][0]["message"] |= dict(message)
    body["usage"] |= dict(usage)
    return 200, json.dumps(body)


def said_by_the_model(request):
    return [message for message in request["messages"] if message["role"] == "assistant"]


def test_reasoning_goes_back_as_it_came(server, tmp_path):
    signed = {"google": {"thought_signature": "c2ln"}}
    call = {"id": "c", "type": "function", "function": {"name": "read", "arguments": "{}"}, "extra_content": signed}
    details = [{"type": "reasoning.encrypted", "data": "e30="}]
    messages = [
        {"content": "", "reasoning_content": "FINDING: a guess", "tool_calls": [call]},
        {"content": "", "reasoning_content": "", "tool_calls": [call]},
        {"content": [{"type": "thinking", "text": "FINDING: a guess"}], "tool_calls": [call]},
        {"content": "<think>\nFINDING: a guess\n</think>Shall I?", "reasoning": "Hm.", "reasoning_details": details},
    ]
    replies = [varied(reply(), {**message, "audio": None}) for message in messages]
    outcome, _ = run(server.worker(*replies, reply("FINDING: a guess\n</think>\nFINDING: `</think>` helps")), tmp_path)
    assert said_by_the_model(server.requests[-1]) == [{**message, "role": "assistant"} for message in messages]
    assert outcome.findings == [{"text": "`</think>` helps"}]
    assert "guess" not in outcome.text


@pytest.mark.parametrize(
    ("complaint", "kept", "failures"),
    [("property 'reasoning_content' is unsupported", False, 0), ("`reasoning_content` must be passed back", True, 1)],
)
def test_a_field_is_left_out_only_for_a_server_that_rejects_it(server, tmp_path, complaint, kept, failures):
    first = varied(reply(None, ("read", {"path": "."})), {"reasoning_content": "Hm.", "reasoning": "Hm."})
    outcome, _ = run(server.worker(first, (400, complaint), reply("Done.")), tmp_path)
    (sent,) = said_by_the_model(server.requests[-1])
    assert ("reasoning_content" in sent, "reasoning" in sent, len(outcome.failures)) == (kept, True, failures)


CUT = reply("FINDING: the loss is 0.3", ("write", {"path": "a.py", "content": "x"}), ("record_finding", {"text": "y"}))


def test_nothing_in_a_cut_or_filtered_reply_is_used(server, tmp_path):
    flawed = [
        *(varied(CUT, finish_reason=reason) for reason in ("length", "content_filter", "error", "MAX_TOKENS")),
        varied(CUT, finish_reason="insufficient_system_resource"),
        varied(CUT, finish_reason="tool_calls", native_finish_reason="max_tokens"),
        varied(CUT, usage={"completion_tokens": 50}, finish_reason="tool_calls"),
        varied(CUT, {"refusal": "No."}, finish_reason="stop"),
    ]
    whole = varied(reply(None, ("read", {"path": "."})), finish_reason="tool_calls")
    replies = [each for cut in flawed for each in (cut, whole)]
    last = varied(reply("FINDING: the loss is 0.31"), finish_reason="stop")
    outcome, host = run(server.worker(*replies, last, max_output_tokens=50), tmp_path)
    assert (outcome.findings, outcome.failures, outcome.rounds) == ([{"text": "the loss is 0.31"}], [], 17)
    assert list(tmp_path.iterdir()) == []
    assert sum("cut" in event for event in host.of("round")) == len(flawed)
    assert "Give a shorter reply" in server.requests[1]["messages"][-1]["content"]
    assert "0.3" not in json.dumps(server.requests[-1])


@pytest.mark.parametrize(("reason", "detail"), [("length", "raise `max_output_tokens`"), ("sensitive", "`sensitive`")])
def test_replies_that_stay_unusable_are_a_failure(server, tmp_path, reason, detail):
    outcome, _ = run(server.worker(varied(reply("VERDICT: confirmed"), finish_reason=reason)), tmp_path)
    assert (outcome.rounds, outcome.text, outcome.exit_code) == (3, "", 1)
    assert detail in outcome.failures[0]["detail"]


def test_the_servers_cost_goes_before_the_users_prices(server, tmp_path):
    look, upstream = reply(None, ("read", {"path": "."})), {"cost_details": {"upstream_inference_cost": 2}}
    config = server.worker(
        varied(look, usage={"cost": 0.25, **upstream}),
        varied(look, usage={"cost": 0.5, "is_byok": True, **upstream}),
        varied(reply("Done."), usage={"total_tokens": 1009}),
        usd_per_million_input=0,
        usd_per_million_output=1000,
    )
    outcome, host = run(config, tmp_path)
    assert [event["cost_usd"] for event in host.of("round")] == [0.25, 2.5, 1]
    assert (outcome.tokens, outcome.cost_usd) == (1029, 3.75)


def test_a_blocked_model_may_end_on_a_question(server, tmp_path):
    outcome, host = run(server.worker(reply("BLOCKED: the key has expired. Can you renew it?")), tmp_path)
    assert (outcome.rounds, host.of("refused")) == (1, [])
    assert [each["detail"] for each in outcome.failures] == ["the key has expired. Can you renew it?"]
    assert host.verdict("ready-means-execute") != "fail"


def test_the_goal_and_protected_files_cannot_be_written(server, tmp_path):
    (tmp_path / "state").mkdir()
    for name in ("goal.md", "score.py", "scorer.py"):
        (tmp_path / name).write_text("kept")
    (tmp_path / "state/task_spec.md").symlink_to("../goal.md")
    (tmp_path / "alias.py").symlink_to("score.py")
    (tmp_path / "check.py").symlink_to("scorer.py")
    paths = ["state/task_spec.md", "./State/../State/Task_Spec.md", "goal.md", "alias.py", "check.py", "data/a/b.csv"]
    calls = [("write", {"path": path, "content": "changed"}) for path in (*paths, "src/score.py")]
    config = server.worker(reply(None, *calls), reply("Done."))
    _, host = run(config, tmp_path, protected=["/score.py", "check.py", "data/"])
    assert ["is protected" in output for output in told(server)] == [True] * len(paths) + [False]
    assert [event["path"] for event in host.of("file_write")] == ["src/score.py"]
    assert {path.read_text() for path in tmp_path.glob("*.*")} == {"kept"}


def test_the_orchestrator_hears_of_an_attempt_and_the_model_hears_its_reason(server, tmp_path):
    class Strict(Host):
        def permit(self, event):
            return "that is the user's" if event["event"] == "file_write" else None

    calls = [("write", {"path": path, "content": "x"}) for path in ("task.toml", "score.py")]
    _, host = run(server.worker(reply(None, *calls), reply("Done.")), tmp_path, host=Strict(), protected=["score.py"])
    assert told(server) == ["Refused: that is the user's"] * 2
    assert [event["path"] for event in host.of("refused")] == ["task.toml", "score.py"]
