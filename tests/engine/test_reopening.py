import pytest

from tests.traces import HOUR, IDLE, PASS, e, end, outcome, run, start

DONE = e("task_end", status="completed")
REOPEN = e("task_start", task="a", reopens=True)
STALLED = [e("task_start", task="a"), start(1, direction="x"), end(1, 0, 1), start(2, direction="y"), end(2, 0, 2)]


@pytest.mark.parametrize(("stale", "expected"), [(3, PASS), (1, [8])])
def test_the_stale_count_carries_on(stale, expected):
    assert outcome("stale-count", [*STALLED, DONE, REOPEN, end(3, 0, stale)]) == expected


def test_a_pivot_is_still_due_and_old_directions_still_count():
    events = [*STALLED, DONE, REOPEN, start(3, direction="x")]
    assert outcome("forced-pivot", events) == outcome("direction-diversity", events) == [8]


def test_the_pause_is_no_silence_and_the_guardian_is_due_again_after_it():
    later = 100 * HOUR
    events = [
        e("task_start", 0, task="a"),
        e("heartbeat", 1, loop="main", interval_s=60, task="a"),
        e("message", 2, text="Shall I?"),
        end(1, 1, at=3),
        e("task_end", 4, status="completed"),
        e("task_start", later, task="a", reopens=True),
        e("patrol", later + 1),
        e("patrol", later + 2),
    ]
    assert [outcome(rule, events) for rule in ("patrol-gap", "restart-dead-loop", "nudge-stalled")] == [
        PASS,
        IDLE,
        IDLE,
    ]
    assert outcome("patrol-gap", [*events, e("note", later + 3 * HOUR)]) == [9]


def test_each_end_is_judged_and_a_failure_only_once():
    failure = e("external_failure", id="f", recoverable=False)
    events = [e("task_start", task="a"), failure, DONE, REOPEN, e("task_end", status="failed")]
    assert outcome("escalation", events) == [2, 5]


def test_a_running_task_is_not_changed_by_it():
    assert outcome("stale-count", [*STALLED, REOPEN, end(3, 0, 3)]) == PASS


@pytest.mark.parametrize(("higher_is_better", "expected"), [(False, PASS), (True, [3]), (None, [3])])
def test_a_task_states_the_direction_of_its_own_metric(higher_is_better, expected):
    events = [e("task_start", higher_is_better=higher_is_better), end(1, 1, 0, metric=2), end(2, 1, 0, metric=1)]
    assert outcome("stale-count", events) == expected


@pytest.mark.parametrize(
    "fields", [{}, {"decision": "use Adam", "attempt": 2, "metric": "loss"}, {"decision": "kept", "iteration": "3a"}]
)
def test_a_decision_of_the_users_own_is_no_damage(fields):
    assert run([e("decision", **fields)]).rules["trace-intact"].verdict == "pass"


def test_a_decision_on_an_attempt_is_held_to_its_fields():
    assert outcome("trace-intact", [e("decision", decision="kept", attempt="1", iteration=1, metric="high")]) == [1]
