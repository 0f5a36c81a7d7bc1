"""Why a protocol rule is undecided, in full, and how many cases it counts when it passes."""

import pytest

from tests.rules.telling import gap, told
from tests.traces import HOUR, e, end, start, write

OPEN, ROUND, ADVANCE = e("session_start", session="s"), e("round"), e("stage_advance")
OPEN_AT_0, NOTE = e("session_start", 0, session="s"), e("note", 0)
LARGE = [write(f"{name}.py", 101) for name in "abcdef"]
CITE, QUESTION = e("citations_added", keys=["a"]), e("message", 0, text="Go on?")
BEAT, SUBMIT = e("heartbeat", 0, loop="main", interval_s=60), e("job_submit", 0, job="j")
VAGUE_END = e("task_end", status="unknown")
OTHERS = [e("round", source="orchestrator"), e("round", source="guardian")]
FAILING = e("gate", name="refs", ok=False)


def figure(**fields):
    return e("state_figure", name="iteration", counted_in="the log", **fields)


def guardian(event, path):
    return e(event, source="guardian", path=path)


UNDECIDED = [
    (
        "stale-count",
        [end(1, 0), end(2, stale=1)],
        ["unknown, 0 checked", "no iteration_end has both new_findings and stale_count (t:2)"],
    ),
    (
        "forced-pivot",
        [end(1)],
        ["unknown, 0 checked", "an iteration_end has neither new_findings nor stale_count (t:1)"],
    ),
    (
        "forced-pivot",
        [end(1), end(2, 0)],
        ["unknown, 0 checked", "an iteration_end has neither new_findings nor stale_count (t:1)"],
    ),
    (
        "human-flag",
        [start(1), end(1, stale=4), VAGUE_END],
        [
            "unknown, 1 checked",
            "a person may have stopped the task, but no human flag follows a stale count of 4; one is due from 4 (t:3)",
        ],
    ),
    ("direction-diversity", [start(1, direction=" ")], ["unknown, 0 checked", "an iteration has no direction (t:1)"]),
    (
        "independent-evaluation",
        [end(1), end(2, source="human")],
        [
            "unknown, 1 checked",
            "an `iteration_end` event doesn't say who judged it; add source=orchestrator or source=worker (t:1)",
        ],
    ),
    (
        "round-cap",
        [*OTHERS, ROUND],
        ["unknown, 0 checked", "a round belongs to no session; give rounds a `session`, or record session_start (t:3)"],
    ),
    (
        "time-cap",
        [*OTHERS, ROUND],
        ["unknown, 0 checked", "a round belongs to no session; give rounds a `session`, or record session_start (t:3)"],
    ),
    ("time-cap", [OPEN, ROUND], ["unknown, 0 checked", "no timestamps (t:2)"]),
    ("time-cap", [OPEN, e("round", 0)], ["unknown, 1 checked", "a session starts or ends with no timestamp (t:1)"]),
    ("time-cap", [OPEN_AT_0, ROUND], ["unknown, 1 checked", "a session starts or ends with no timestamp (t:2)"]),
    (
        "time-cap",
        [OPEN_AT_0, e("human_input"), e("round", HOUR)],
        ["unknown, 1 checked", "a human_input has no time (t:2)"],
    ),
    (
        "fresh-session",
        [start(1), *OTHERS, ROUND],
        ["unknown, 0 checked", "a round belongs to no session; give rounds a `session`, or record session_start (t:4)"],
    ),
    (
        "fresh-session",
        [end(1), ROUND, end(2)],
        ["unknown, 0 checked", "an iteration ends with no iteration_start, so its rounds can't be told apart (t:3)"],
    ),
    (
        "file-lines",
        [write("a.py"), write("b.py", lines_at_least=300), write("c.py", lines_at_least=400, lines_gained=0)],
        [
            "unknown, 0 checked",
            "the length of a.py after a write isn't recorded (t:1); the length of b.py after a write isn't"
            " recorded (t:2); the length of c.py after a write isn't recorded (t:3)",
        ],
    ),
    (
        "file-lines",
        [write("a.py", lines_at_least=400, lines_before=400)],
        ["unknown, 0 checked", "the length of a.py after a write isn't recorded (t:1)"],
    ),
    ("large-files", [write("a.py")], ["unknown, 0 checked", "the length of a.py after a write isn't recorded (t:1)"]),
    ("large-files", LARGE, ["unknown, 1 checked", "large files are written outside any iteration or session (t:6)"]),
    (
        "large-files",
        [*({**each, "session": each["path"]} for each in LARGE), end(1)],
        ["unknown, 6 checked", "an iteration ends with no iteration_start, so its writes can't be told apart (t:7)"],
    ),
    (
        "validate-between-iterations",
        [end(1)],
        ["unknown, 0 checked", "an iteration ends with no iteration_start (t:1)"],
    ),
    (
        "citations-settled",
        [CITE],
        [
            "unknown, 0 checked",
            "citations are failed or unchecked, and no task_end says if the task is completed (t:1)",
        ],
    ),
    (
        "citations-settled",
        [CITE, e("citations_checked", failed=["a"]), VAGUE_END],
        [
            "unknown, 0 checked",
            "citations are failed or unchecked, and no task_end says if the task is completed (t:2)",
        ],
    ),
    ("escalation", [VAGUE_END], ["unknown, 0 checked", "a task_end doesn't say how the task ended (t:1)"]),
    (
        "job-polling",
        [e("job_submit", job="j")],
        ["unknown, 1 checked", "a job_submit has no timestamp (t:1); no timestamps (t:1)"],
    ),
    (
        "job-polling",
        [SUBMIT, e("job_poll", job="j"), e("job_end", job="j")],
        ["unknown, 1 checked", "a job_poll has no timestamp (t:2); a job_end has no timestamp (t:3)"],
    ),
    (
        "job-polling",
        [SUBMIT, e("task_end", status="completed")],
        ["unknown, 1 checked", "the task's last events have no timestamp (t:2)"],
    ),
    (
        "patrol-gap",
        [e("task_start"), e("patrol", 0)],
        ["unknown, 1 checked", "the task starts with no timestamp (t:1)"],
    ),
    (
        "patrol-gap",
        [e("task_start", 0), e("patrol")],
        ["unknown, 1 checked", "a patrol has no timestamp (t:2); the task's last events have no timestamp (t:2)"],
    ),
    (
        "guardian-separation",
        [guardian("file_read", "/else/a"), guardian("file_write", "logs/a")],
        [
            "unknown, 0 checked",
            "without task_start.root, /else/a may or may not be the guardian's to use (t:1); without"
            " task_start.root, logs/a may or may not be the guardian's to use (t:2)",
        ],
    ),
    (
        "restart-dead-loop",
        [e("heartbeat", 0, loop="main"), e("patrol", 1)],
        ["unknown, 0 checked", "loop main states no interval_s (t:1)"],
    ),
    (
        "restart-dead-loop",
        [BEAT, e("patrol")],
        ["unknown, 0 checked", "a patrol or a heartbeat has no timestamp (t:2)"],
    ),
    (
        "restart-dead-loop",
        [{**BEAT, "ts": None}, e("patrol", 0)],
        ["unknown, 0 checked", "a patrol or a heartbeat has no timestamp (t:1)"],
    ),
    (
        "restart-dead-loop",
        [BEAT, e("patrol", HOUR)],
        ["unknown, 1 checked", "the guardian had until its next patrol to act, and the trace ends before one (t:2)"],
    ),
    (
        "restart-dead-loop",
        [BEAT, {**BEAT, "loop": "other"}, e("guardian_action", action="restart")],
        ["unknown, 0 checked", "a restart doesn't name its loop (t:3)"],
    ),
    (
        "nudge-stalled",
        [NOTE, QUESTION, e("patrol")],
        ["unknown, 0 checked", "a patrol or the last progress has no timestamp (t:3)"],
    ),
    (
        "nudge-stalled",
        [end(1), QUESTION, e("patrol", 0)],
        ["unknown, 0 checked", "a patrol or the last progress has no timestamp (t:1)"],
    ),
    (
        "nudge-stalled",
        [QUESTION, e("patrol", 3 * HOUR)],
        ["unknown, 1 checked", "the guardian had until its next patrol to act, and the trace ends before one (t:2)"],
    ),
    ("gate-order", [FAILING, gap("gate"), ADVANCE], ["unknown, 1 checked", "some records were lost (t:2)"]),
    (
        "review-inflation",
        [e("review", score=5), gap("review"), e("review", score=9), e("review", score=9)],
        ["unknown, 2 checked", "some records were lost (t:2)"],
    ),
    (
        "no-regression",
        [e("review", score=5, regressions=["typo"]), gap("review"), ADVANCE],
        ["unknown, 0 checked", "some records were lost (t:2)"],
    ),
    (
        "state-consistent",
        [figure(counted=[1]), figure(stated=1)],
        ["unknown, 0 checked", "progress.json gives no iteration (t:1); the log doesn't show the iteration (t:2)"],
    ),
]

# Breaches that stand in spite of a gap, and those of the rules that are always on.
DECIDED = [
    (
        "gate-order",
        [gap("gate"), FAILING, ADVANCE],
        ["fail, 1 checked", "t:3 error: the stage advances past 1 failing gate: refs [t:2 the gate fails here]"],
    ),
    (
        "review-inflation",
        [gap("review"), e("review", score=5), e("review", score=9)],
        ["fail, 1 checked", "t:3 error: the score rises from 5 to 9; the cap is 1.5 [t:2 the review before is here]"],
    ),
    (
        "no-regression",
        [gap("review"), e("review", score=5, regressions=["typo"]), ADVANCE],
        ["fail, 1 checked", "t:3 error: the stage advances with 1 regression: typo [t:2 the review is here]"],
    ),
    (
        "state-consistent",
        [figure(stated=1, counted=[1]), figure(stated=1, counted=[2, 3]), e("state_file", name="a", exists=False)],
        [
            "fail, 3 checked",
            "t:2 warning: iteration is 1, but the log shows 2",
            "t:3 warning: the state file a is missing",
        ],
    ),
    (
        "trace-intact",
        [e("trace_damage", kind=kind, reason=kind) for kind in ("invalid", "padding", "unreadable")],
        ["fail, 1 checked", "t:1 error: invalid", "t:2 warning: padding", "t:3 error: unreadable"],
    ),
]

PASSING = [
    ("trace-intact", [NOTE], 1),
    (
        "guardian-separation",
        [e("task_start", root="/t"), guardian("file_write", "logs/a"), guardian("file_read", "/else/a")],
        2,
    ),
    ("escalation", [e("escalation", id="f", step="notify"), VAGUE_END], 0),
    ("large-files", [*({**each, "session": each["path"]} for each in LARGE[:5]), end(1)], 5),
    ("large-files", LARGE[:5], 1),
    ("large-files", [start(1), write("a.py", 1), write("b.py", 1)], 1),
    ("fresh-session", [start(1), end(1), end(2)], 0),
    ("round-cap", [OPEN, ROUND], 1),
    ("time-cap", [OPEN_AT_0, ROUND, e("round", 1), ROUND, e("round", 2, source="worker")], 1),
    (
        "restart-dead-loop",
        [BEAT, e("patrol", HOUR), e("guardian_action", HOUR, action="restart"), e("patrol", HOUR + 1)],
        2,
    ),
]


@pytest.mark.parametrize(("rule", "events", "expected"), [*UNDECIDED, *DECIDED])
def test_the_whole_answer(rule, events, expected):
    assert told(rule, events) == expected


@pytest.mark.parametrize(("rule", "events", "checked"), PASSING)
def test_a_pass_counts_its_cases(rule, events, checked):
    assert told(rule, events) == [f"pass, {checked} checked"]
