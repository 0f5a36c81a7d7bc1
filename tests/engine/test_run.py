import pytest

import skillspec
from tests.traces import MINUTE, PASS, UNKNOWN, e, end, outcome, run, start

A, B = e("task_start", task="a"), e("task_start", task="b")
PIVOT = e("pivot", kind="structural")
STALLED_A = [end(1, 0, task="a"), end(2, 0, task="a")]
FATAL = e("external_failure", id="f", recoverable=False)


def test_interleaved_tasks_keep_their_own_counts():
    events = [end(1, 0, 1, task="a"), end(1, 0, 1, task="b"), end(2, 0, 2, task="a"), end(2, 1, 0, task="b")]
    assert outcome("stale-count", events) == PASS


@pytest.mark.parametrize(
    ("others", "expected"), [([], PASS), ([B], [6]), ([B, e("task_end", task="b", status="completed")], PASS)]
)
def test_an_event_without_a_task_goes_to_the_only_running_one(others, expected):
    assert outcome("forced-pivot", [A, *others, *STALLED_A, PIVOT, start(3, task="a")]) == expected


def test_stray_events_before_a_task_do_not_make_a_second_running_task():
    assert outcome("forced-pivot", [e("note"), A, *STALLED_A, PIVOT, start(3, task="a")]) == PASS


def test_a_task_started_again_after_its_end_starts_afresh():
    assert outcome("stale-count", [A, end(1, 0, 1), e("task_end", status="completed"), A, end(1, 0, 1)]) == PASS


def test_a_breach_after_the_end_of_a_task_still_fails():
    tasks = [e("task_end", task=str(number), status="completed") for number in range(300)]
    assert outcome("zero-interaction", [*tasks, e("ask_user", task="0"), e("ask_user", task="299")]) == [301, 302]


def test_a_retried_start_and_a_repeated_end_count_once():
    events = [
        start(1, direction="x"),
        e("recovered"),
        start(1, direction="x"),
        end(1, 0, 1),
        end(1, 0, 1),
        end(5, 0, 2),
    ]
    assert outcome("stale-count", events) == PASS
    assert outcome("direction-diversity", events[:5]) == PASS


def test_recovery_closes_open_sessions():
    events = [e("session_start", session="a"), e("recovered"), e("session_start", session="b"), *[e("round")] * 16]
    assert outcome("round-cap", events) == [19]


def test_time_never_runs_backwards():
    events = [e("note", 60 * MINUTE), e("session_start", 0, session="s"), e("round", 70 * MINUTE)]
    assert outcome("time-cap", events) == PASS


def test_live_leaves_an_open_duty_undecided_until_its_task_ends():
    assert outcome("escalation", [FATAL], live=True) == UNKNOWN
    assert outcome("escalation", [FATAL, e("task_end", status="completed")], live=True) == [1]


def test_stats():
    stats = run([e("round", 5, input_tokens=3), e("tool_call", 0, tool="Bash"), e("round", 65, input_tokens=4)]).stats
    assert (stats.events, stats.rounds, stats.tool_calls, stats.input_tokens) == (4, 2, {"Bash": 1}, 7)
    assert stats.duration_s == 65


def test_a_patrol_without_a_task_covers_all_after_one_that_names_its_own():
    events = [e("task_start", 0, task=name) for name in "ab"]
    events += [e("round", 0), e("patrol", 0, task="a"), e("task_end", 0, task="b", status="completed")]
    assert run([*events, e("task_start", 0, task="c"), e("patrol", 9), e("patrol", 9)]).rules["patrol-gap"].checked == 5


def test_a_task_starts_afresh_each_time_that_it_has_ended():
    life = [A, start(1, direction="x"), e("task_end", task="a", status="completed")]
    assert outcome("direction-diversity", life * 3) == PASS


def test_each_crash_of_a_task_is_excused(tmp_path):
    (tmp_path / "t.jsonl").write_text('{"event": "round"}\n{"event": "rou\n{"event": "recovered"}\n' * 3)
    assert skillspec.check(tmp_path / "t.jsonl").rules["trace-intact"].verdict == "pass"
