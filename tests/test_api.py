import dataclasses
import json
from pathlib import Path
from types import SimpleNamespace

import pytest

import skillspec
from tests.traces import e

QUESTION = {"role": "assistant", "content": "Shall I go on?"}


@dataclasses.dataclass
class Block:
    type: str
    text: str


class Model:
    def __init__(self, **fields):
        self._fields = fields

    def model_dump(self):
        return self._fields


@pytest.mark.parametrize(
    "message",
    [
        QUESTION,
        SimpleNamespace(role="assistant", content=[Block("text", "Shall I go on?")]),
        Model(**QUESTION, tool_calls=None),
        Model(choices=[{"message": QUESTION, "finish_reason": "stop"}]),
        Model(
            output=[{"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Go on?"}]}]
        ),
        Model(type="ai", content="Shall I go on?", tool_calls=[]),
    ],
)
def test_messages_and_sdk_objects(message):
    report = skillspec.check([{"role": "user", "content": "Go."}, message], skill="autoresearch")
    assert [(each.rule, each.line) for each in report.findings] == [("ready-means-execute", 2)]


def test_events_from_a_generator():
    report = skillspec.check(e("round", session="s") for _ in range(16))
    assert (report.rules["round-cap"].verdict, report.findings[0].line) == ("fail", 16)


@pytest.mark.parametrize(
    ("trace", "require", "cause"),
    [
        ([e("ask_user")], (), "zero-interaction"),
        ([e("round")], ["file-lines"], "file-lines is required"),
        ([e("note")], (), "no rule could be decided"),
        ([], (), "empty"),
    ],
)
def test_assert_ok_raises_wherever_the_command_would_not_exit_0(trace, require, cause):
    report = skillspec.check(trace, require=require)
    with pytest.raises(AssertionError, match=cause):
        report.assert_ok()


@pytest.mark.parametrize(
    ("trace", "options", "cause"),
    [
        ("absent.jsonl", {}, "absent.jsonl"),
        ([e("round")], {"require": "nonsense"}, "there is no rule"),
        (["text"], {}, "not a chat message"),
        ([{"a": 1}], {}, "no `role`"),
    ],
)
def test_bad_input(trace, options, cause):
    with pytest.raises(skillspec.InputError, match=cause):
        skillspec.check(trace, **options)


def test_a_recorder_is_a_trace_in_memory_and_on_disk(tmp_path):
    recorder = skillspec.Recorder(tmp_path / "t.jsonl")
    recorder.emit("file_write", path=Path("a.py"), lines=301)
    assert json.loads((tmp_path / "t.jsonl").read_text())["path"] == "a.py"
    assert [[each.rule for each in skillspec.check(trace).findings] for trace in (recorder, tmp_path)] == [
        ["file-lines"]
    ] * 2


def test_a_recorder_refuses_an_invalid_event():
    with pytest.raises(skillspec.InputError, match="`pivot` has no `kind`"):
        skillspec.Recorder().emit("pivot")


def test_a_recorders_clock_gives_way_to_the_callers():
    recorder = skillspec.Recorder()
    recorder.emit("task_start")
    recorder.emit("session_start", session="s", ts=0)
    recorder.emit("round", ts=1801)
    assert skillspec.check(recorder).rules["time-cap"].verdict == "fail"


def test_a_request_body_is_read_as_its_messages():
    report = skillspec.check({"model": "m", "messages": [QUESTION]}, skill="autoresearch")
    assert [finding.rule for finding in report.findings] == ["ready-means-execute"]


@pytest.mark.parametrize(("trace", "cause"), [(None, "not NoneType"), (b"run.jsonl", "not bytes"), ("", "is empty")])
def test_what_is_no_trace_is_refused(trace, cause):
    with pytest.raises(skillspec.InputError, match=cause):
        skillspec.check(trace)
