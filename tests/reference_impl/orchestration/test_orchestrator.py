import json
from importlib.resources import files

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from skillspec.reference_impl.state.directions import gist, proposals
from skillspec.rules.autoresearch.stalls import _direction_key
from tests.reference_impl.scripted_tasks import (
    assert_conforms,
    breaches,
    events,
    findings,
    make_task,
    progress,
    prompt_of,
    python,
    skillrun,
)

SCORE = python("print('score:', open('score').read())")


def test_a_goal_driven_task_ends_at_its_target(tmp_path):
    worker = """
        request("round")
        Path("score").write_text(direction)
        report("finding", text=f"reached {direction}", evidence="score")
    """
    make_task(tmp_path, worker, directions=["5", "3", "9", "12"], metric=SCORE, target=8)
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "iteration_end", "metric", "stale_count") == [(5, 0), (3, 1), (9, 0)]
    assert progress(tmp_path)["status"] == "completed"
    assert "reached 3" in prompt_of(tmp_path, "s3")
    assert_conforms(tmp_path, "stale-count", "fresh-session", "validate-between-iterations", "state-in-files")
    for path in (tmp_path / "state").glob("*.json*"):
        schema = json.loads((files("skillspec.schemas") / f"{path.stem}.schema.json").read_text())
        for line in path.read_text().splitlines():
            jsonschema.validate(json.loads(line), schema)

    trace = (tmp_path / "logs/trace.jsonl").read_bytes()
    assert skillrun(tmp_path) == 0
    assert (tmp_path / "logs/trace.jsonl").read_bytes() == trace


def test_the_skill_says_which_way_the_metric_goes_and_what_progress_does(tmp_path):
    worker = 'Path("score").write_text(direction); print("FINDING: at", direction)'
    limits = {"stale-count": {"higher_is_better": False, "on_progress": "keep"}}
    make_task(tmp_path, worker, limits=limits, directions=["5", "6", "1", "0"], metric=SCORE, target=2)
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "iteration_end", "stale_count") == [0, 1, 1]
    assert_conforms(tmp_path, "stale-count")


def test_repeated_findings_stall_then_pivot_then_flag(tmp_path):
    worker = 'report("finding", text="It works" + "!" * iteration)'
    notify = python("import shutil, sys; shutil.copy(sys.argv[1], 'logs/told')")
    make_task(tmp_path, worker, directions=[*"abcdef", "A."], pivots=["use trees"], notify=notify)
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "iteration_end", "stale_count") == [0, 1, 2, 3, 4, 5]
    assert events(tmp_path, "pivot", "constraint") == ["use trees"] * 3
    assert events(tmp_path, "human_flag", "stale_count") == [4]
    assert ["use trees" in prompt_of(tmp_path, name) for name in ("s3", "s4")] == [False, True]
    assert "stale count is 4" in (tmp_path / "logs/told").read_text()
    assert findings(tmp_path) == ["It works!"]
    assert_conforms(tmp_path, "forced-pivot", "human-flag", "direction-diversity")


def test_work_that_fails_validation_is_no_progress(tmp_path):
    worker = 'Path("code").write_text(direction); report("finding", text="it is faster")'
    validate = python("assert open('code').read() == 'b', 'the tests fail'")
    make_task(tmp_path, worker, directions=["a", "b"], validate=validate)
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "iteration_end", "new_findings", "valid") == [(0, False), (1, True)]
    assert "the tests fail" in prompt_of(tmp_path, "s2")
    assert_conforms(tmp_path, "validate-between-iterations")


def test_a_model_proposes_until_it_only_repeats_itself(tmp_path):
    worker = 'print("DIRECTION: A!\\nDIRECTION: b" if purpose == "propose" else f"FINDING: {direction}")'
    make_task(tmp_path, worker, propose=True, metric=python("print(1)"), target=2)
    assert skillrun(tmp_path) == 1
    assert events(tmp_path, "iteration_start", "direction") == ["a", "b"]
    detail = "no new direction is left, and the target of 2.0 is not met; nothing beat the baseline of 1"
    assert events(tmp_path, "task_end", "status", "detail") == [("abandoned", detail)]
    assert_conforms(tmp_path, "escalation", "direction-diversity")


def test_parallel_workers_run_at_once_and_share_the_iteration(tmp_path):
    worker = """
        request("round")
        Path(direction).touch()
        wait_for("a"), wait_for("b")
        report("finding", text="shared"), report("finding", text=f"only {direction}")
    """
    make_task(tmp_path, worker, directions=["a", "b", "c"], parallel=2)
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "iteration_end", "direction", "new_findings") == [("a | b", 3), ("c", 1)]
    assert sorted(findings(tmp_path)) == ["only a", "only b", "only c", "shared"]
    assert_conforms(tmp_path, "fresh-session", "round-cap", "time-cap")


def test_only_findings_that_another_session_confirms_count(tmp_path):
    worker = """
        if purpose == "work":
            print("FINDING: sound\\nFINDING: wrong\\nFINDING: vague")
        elif "vague" not in prompt():
            print("FINDING: my own\\nVERDICT:", "refuted" if "wrong" in prompt() else "confirmed")
    """
    make_task(tmp_path, worker, verify=True)
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "finding_checked", "detail") == ["confirmed", "refuted", "no verdict"]
    assert findings(tmp_path) == ["sound"]
    assert_conforms(tmp_path, "independent-evaluation")


def test_two_tasks_run_at_once(tmp_path):
    worker = 'Path("ready").touch(); wait_for("../one/ready"); wait_for("../two/ready"); print("FINDING: met")'
    tasks = [make_task(tmp_path / name, worker) for name in ("one", "two")]
    assert skillrun("start", *tasks, tasks[0]) == 0
    for task in tasks:
        assert (findings(task), events(task, "task_end", "task")) == (["met"], [task.name])
        assert_conforms(task, "report-alive")


def test_sessions_end_inside_limits_that_are_scaled_down(tmp_path):
    worker = """
        print("FINDING:", direction, flush=True)
        while direction == "talks" and request("round") is None:
            pass
        time.sleep(600 if direction == "hangs" else 0)
    """
    limits = {"round-cap": {"max_rounds": 3}, "time-cap": {"max_minutes": 0.05}}
    make_task(tmp_path, worker, directions=["talks", "hangs"], limits=limits)
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "session_end", "stopped_by", "rounds") == [("rounds", 3), ("time", 0)]
    assert findings(tmp_path) == ["talks", "hangs"]
    assert_conforms(tmp_path, "round-cap", "time-cap", "report-alive")


def test_a_worker_that_asks_first_is_kept_within_the_rules(tmp_path):
    worker = """
        request("round")
        sizes = [("long.txt", 301), ("old.txt", 390), ("state/notes.md", 999), ("task.toml", 1)]
        for name, lines in sizes + [(f"{n}.txt", 101) for n in range(6)]:
            if request("file_write", path=name, content="x\\n" * lines) is None:
                Path(name).write_text("x\\n" * lines)
        request("ask_user")
        if request("message", text="Shall I go on?", final=True):
            request("message", text="Done.", final=True)
    """
    (make_task(tmp_path, worker) / "old.txt").write_text("x\n" * 400)
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "refused", "request", "path") == [
        *(("file_write", name) for name in ("long.txt", "task.toml", "5.txt")),
        ("ask_user", None),
        ("message", None),
    ]
    assert not any(events(tmp_path, "file_write", "observed"))
    assert_conforms(tmp_path, "file-lines", "large-files", "zero-interaction", "ready-means-execute")


def test_what_a_worker_does_unasked_is_recorded_as_it_was(tmp_path):
    worker = """
        if iteration == 1:
            Path("long.txt").write_text("x\\n" * 301)
            Path("model.bin").write_bytes(b"\\0\\n" * 999)
            Path("broken.py").write_text("def")
            report("file_write", path="long.txt", lines=3)
            print("Shall I go on?")
    """
    make_task(tmp_path, worker, directions=["a", "b"])
    assert skillrun(tmp_path) == 0
    assert breaches(tmp_path) == [
        ("ready-means-execute", 'the agent ends its turn on a question: "Shall I go on?"'),
        ("file-lines", "long.txt is at 301 lines; the cap is 300"),
    ]
    assert events(tmp_path, "validation", "check", "ok") == [("syntax", False), ("syntax", True)]
    assert "Nobody will answer" in prompt_of(tmp_path, "s2")


@pytest.mark.parametrize(
    "call", ["report('finding', text=text)", "request('finding', text=text)", "print('FINDING:', text)"]
)
def test_a_finding_too_long_to_record_whole_counts_once(tmp_path, call):
    assert skillrun(make_task(tmp_path, f"text = 'x' * 30_000; {call}")) == 0
    (finding,) = findings(tmp_path)
    assert "characters left out" in finding


def test_state_files_that_no_trace_accounts_for_are_set_aside(tmp_path, capsys):
    (tmp_path / "state").mkdir()
    for name in ("findings.jsonl", "notes.md"):
        (tmp_path / "state" / name).write_text("a week of work\n")
    assert skillrun(make_task(tmp_path)) == 0
    (kept,) = tmp_path.glob("logs/state-*/*")
    assert (kept.name, kept.read_text()) == ("findings.jsonl", "a week of work\n")
    assert f"moved to logs/{kept.parent.name}" in capsys.readouterr().err
    assert (findings(tmp_path), (tmp_path / "state/notes.md").exists()) == (["a works"], True)
    assert_conforms(tmp_path)


def test_a_worker_that_dies_gets_a_fresh_session(tmp_path):
    make_task(tmp_path, 'os.environ["SKILLRUN_SESSION"] == "s1" and os.kill(os.getpid(), 9); print("FINDING: late")')
    assert skillrun(tmp_path) == 0
    assert (events(tmp_path, "session_end", "exit_code"), findings(tmp_path)) == ([-9, 0], ["late"])
    assert_conforms(tmp_path, "fresh-session")


@given(st.text("aAeC1 5.-+#_=<!é\u0940−"))
def test_no_direction_that_is_new_to_the_orchestrator_is_a_repeat_to_the_checker(text):
    assert gist(text) == _direction_key(text)


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        ("Thinking.\n1. **Direction:** use  trees\nDIRECTION: prune", ["use trees", "prune"]),
        ("use trees", ["use trees"]),
        ("DIRECTION: None.", []),
        ("I am\nnot sure", []),
        ("", []),
    ],
)
def test_proposals_are_read_from_an_answer(answer, expected):
    assert proposals(answer) == expected
