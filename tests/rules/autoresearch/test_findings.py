"""Each protocol rule's findings, in full."""

import pytest

from skillspec.core.events import EVENT_TYPES
from skillspec.rules import PROTOCOL, built_in
from tests.rules.telling import LOST, told, with_gap
from tests.traces import HOUR, MINUTE, e, end, run, start, write

OPEN, ROUND = e("session_start", session="s"), e("round")
COMPLETED, ADVANCE = e("task_end", status="completed"), e("stage_advance")
NUDGE, QUESTION = e("guardian_action", action="nudge"), e("message", 0, text="Go on?")
LARGE = [write(f"{name}.py", 101) for name in "abcdefg"]
STALLS = [start(1), end(1, 0), start(2), end(2, 0)]
CALLBACK, NOTE = e("callback", loop="main"), e("note", 0)


def cite(*keys):
    return e("citations_added", keys=list(keys))


def patrol(hours):
    return e("patrol", hours * HOUR)


def guardian(event, **fields):
    return e(event, source="guardian", **fields)


# Breaches that an event shows: the rule, the trace, and what the check says.
SHOWN = [
    (
        "stale-count",
        [end(1, 0, 1), end(2, 0, 3)],
        [
            "fail, 2 checked",
            "t:2 error: iteration 2 records a stale count of 3; with 0 new findings it comes to 2"
            " [t:1 the iteration before ends here]",
        ],
    ),
    (
        "stale-count",
        [end(1), end(2, 0, 5)],
        [
            "fail, 1 checked",
            "t:2 error: iteration 2 records a stale count of 5; with 0 new findings it comes to 1 to 2"
            " [t:1 the iteration before ends here]",
        ],
    ),
    (
        "direction-diversity",
        [start(1, direction="Go wide"), start(2, direction="go  wide!")],
        ["fail, 2 checked", 't:2 error: iteration 2 repeats the direction "go wide!" [t:1 it was first tried here]'],
    ),
    (
        "independent-evaluation",
        [end(1, source="human"), end(2, source="guardian"), end(3, source="worker")],
        ["fail, 3 checked", "t:3 error: the worker judged iteration 3 itself"],
    ),
    (
        "round-cap",
        [OPEN, *[ROUND] * 17],
        ["fail, 1 checked", "t:17 error: session s is at round 16; the cap is 15 [t:1 the session starts here]"],
    ),
    (
        "time-cap",
        [e("session_start", 0, session="s"), e("round", 31 * MINUTE), e("round", HOUR)],
        ["fail, 1 checked", "t:2 error: session s has run for 31 min; the cap is 30 min [t:1 the session starts here]"],
    ),
    (
        "zero-interaction",
        [ROUND, ROUND, e("ask_user"), e("ask_user", kind="plan")],
        [
            "fail, 2 checked",
            "t:3 error: the agent asks the user a question",
            "t:4 error: the agent asks the user to approve a plan",
        ],
    ),
    (
        "ready-means-execute",
        [e("message", text="Done. Shall I go on?", final=True)],
        ["fail, 1 checked", 't:1 error: the agent ends its turn on a question: "Shall I go on?"'],
    ),
    (
        "fresh-session",
        [OPEN, OPEN, OPEN, e("session_start", session="r", resumed=True)],
        [
            "fail, 4 checked",
            "t:2 error: session s is started a second time [t:1 it first starts here]",
            "t:4 error: session r is resumed",
        ],
    ),
    (
        "fresh-session",
        [OPEN, start(1), ROUND, start(2), ROUND, ROUND],
        [
            "fail, 1 checked",
            "t:5 error: session s has rounds in iteration 1 and in iteration 2 [t:1 the session starts here]",
        ],
    ),
    (
        "file-lines",
        [write("a.py", 301), write("b.py", lines_at_least=400), write("c.py", lines_gained=301)],
        [
            "fail, 3 checked",
            "t:1 error: a.py is at 301 lines; the cap is 300",
            "t:2 error: b.py is at 400 lines or more; the cap is 300",
            "t:3 error: c.py is at 301 lines or more; the cap is 300",
        ],
    ),
    (
        "large-files",
        [start(1), *LARGE],
        [
            "fail, 1 checked",
            "t:7 error: with f.py, iteration 1 has taken 6 files past 100 lines; the cap is 5 [t:1 it starts here]",
        ],
    ),
    (
        "large-files",
        [OPEN, *LARGE],
        [
            "fail, 1 checked",
            "t:7 error: with f.py, session s has taken 6 files past 100 lines; the cap is 5 [t:1 it starts here]",
        ],
    ),
    (
        "citations-settled",
        [cite("a", "b"), e("citations_checked", failed=["a", "b"]), COMPLETED],
        [
            "fail, 1 checked",
            "t:3 error: the task is completed with 2 failed citations: a and b [t:2 the check fails here]",
        ],
    ),
    (
        "guardian-separation",
        [guardian("guardian_action", action="edit"), guardian("message", text="Hi")],
        [
            "fail, 2 checked",
            't:1 error: the guardian takes the action "edit"; it may take only liveness_check, restart or nudge',
            "t:2 error: the guardian sends a message on the task's behalf",
        ],
    ),
    (
        "guardian-separation",
        [guardian("file_read", path="a.py"), guardian("file_write", path="state/progress.json")],
        [
            "fail, 2 checked",
            "t:1 error: the guardian reads a.py, which is the task's own",
            "t:2 error: the guardian writes state/progress.json, which is the task's own",
        ],
    ),
    (
        "review-inflation",
        [e("review", score=7.5), e("review", score=9.25)],
        [
            "fail, 2 checked",
            "t:1 error: the first review scores 7.5; the cap is 7",
            "t:2 error: the score rises from 7.5 to 9.25; the cap is 1.5 [t:1 the review before is here]",
        ],
    ),
    (
        "protected-files",
        [e("files_protected", paths=["a"]), e("file_write", path="a", deleted=True), e("task_end", status="completed")],
        [
            "fail, 1 checked",
            "t:2 error: the task is completed after a worker deleted a, which is protected and was not restored"
            " [t:1 it is protected here] [t:3 the task is completed here]",
        ],
    ),
    (
        "keep-best",
        [e("decision", iteration=number, attempt="a", decision="kept", metric=0.5) for number in (1, 2)],
        [
            "fail, 2 checked",
            "t:2 error: attempt a is kept at 0.5; the best so far is 0.5, and higher is better [t:1 the best is here]",
        ],
    ),
    (
        "no-regression",
        [e("review", score=5, regressions=["typo", "x" * 41]), ADVANCE],
        [
            "fail, 1 checked",
            "t:2 error: the stage advances with 2 regressions: typo and xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx..."
            " [t:1 the review is here]",
        ],
    ),
    (
        "gate-order",
        [e("gate", name="refs", ok=False), e("gate", name="figures", ok=False), ADVANCE],
        [
            "fail, 1 checked",
            "t:3 error: the stage advances past 2 failing gates: refs and figures [t:1 the gate fails here]",
        ],
    ),
]

# Breaches that rest on an absence: also the events that are absent, and the line since which they are.
INFERRED = [
    (
        "forced-pivot",
        [*STALLS, start(3)],
        [
            "fail, 1 checked",
            "t:5 error: iteration 3 starts with no structural pivot at a stale count of 2; one is due from 2"
            " [t:4 the stale count, of iterations without progress, is 2 here]",
        ],
        ["pivot"],
        4,
    ),
    (
        "forced-pivot",
        [*STALLS, end(3, 1)],
        [
            "fail, 1 checked",
            "t:5 error: iteration 3 ran with no structural pivot at a stale count of 2; one is due from 2"
            " [t:4 the stale count, of iterations without progress, is 2 here]",
        ],
        ["pivot"],
        4,
    ),
    (
        "human-flag",
        [start(1), end(1, stale=5), start(2)],
        [
            "fail, 1 checked",
            "t:3 error: iteration 2 starts with no human flag at a stale count of 5; one is due from 4"
            " [t:2 the stale count, of iterations without progress, is 5 here]",
        ],
        ["human_flag"],
        2,
    ),
    (
        "human-flag",
        [start(1), end(1, stale=5), COMPLETED],
        [
            "fail, 1 checked",
            "t:2 error: no human flag follows a stale count of 5; one is due from 4 [t:3 the task ends here]",
        ],
        ["human_flag"],
        2,
    ),
    (
        "state-in-files",
        [write("state/progress.json", 1), end(1), end(2)],
        [
            "fail, 2 checked",
            "t:3 error: iteration 2 ends with nothing written under state/ [t:2 the iteration before ends here]",
        ],
        ["file_write"],
        2,
    ),
    (
        "report-alive",
        [CALLBACK, e("round", loop="main")],
        [
            "fail, 1 checked",
            "t:2 error: loop main follows its callback with round, not with a heartbeat [t:1 the callback is here]",
        ],
        ["heartbeat"],
        1,
    ),
    (
        "report-alive",
        [CALLBACK],
        ["fail, 1 checked", "t:1 error: no heartbeat follows the callback of loop main"],
        ["heartbeat"],
        1,
    ),
    (
        "validate-between-iterations",
        [start(1), start(2)],
        [
            "fail, 1 checked",
            "t:2 error: iteration 2 starts with no validation since the start of the one before"
            " [t:1 the start of the one before is here]",
        ],
        ["validation"],
        1,
    ),
    (
        "validate-between-iterations",
        [start(1), write("a.py", 1), start(2)],
        [
            "fail, 1 checked",
            "t:3 error: iteration 2 starts with no validation since the last write [t:2 the last write is here]",
        ],
        ["validation"],
        2,
    ),
    (
        "citation-check",
        [cite("a"), cite(*map(str, range(20))), cite("b")],
        ["fail, 3 checked", "t:2 error: 21 citations are unchecked; the cap is 20 [t:1 the oldest was added here]"],
        ["citations_checked"],
        1,
    ),
    (
        "citations-settled",
        [cite("a"), cite("b"), COMPLETED],
        [
            "fail, 1 checked",
            "t:3 warning: the task is completed with 2 unchecked citations: a and b [t:1 the oldest was added here]",
        ],
        ["citations_checked"],
        1,
    ),
    (
        "escalation",
        [e("external_failure", id="f", recoverable=False)],
        [
            "fail, 1 checked",
            "t:1 error: failure f is unrecoverable and lacks a report, a notification and a poll after the"
            " notification",
        ],
        ["escalation"],
        1,
    ),
    (
        "escalation",
        [e("external_failure", id="f", recoverable=True), e("escalation", id="f", step="notify")],
        ["fail, 1 checked", "t:1 error: failure f is unresolved and lacks a report and a poll after the notification"],
        ["escalation", "failure_resolved"],
        1,
    ),
    (
        "escalation",
        [e("task_end", status="abandoned")],
        ["fail, 1 checked", "t:1 error: the task ends abandoned, and nobody was notified"],
        ["escalation"],
        0,
    ),
    (
        "job-polling",
        [e("job_submit", 0, job="j"), e("note", 6 * MINUTE)],
        [
            "fail, 1 checked",
            "t:2 warning: job j has gone 6 min without a poll; the limit is 5 min [t:1 the gap starts here]",
        ],
        ["job_poll", "job_end"],
        1,
    ),
    (
        "job-polling",
        [e("job_submit", 0, job="j"), e("task_end", 6 * MINUTE, status="completed")],
        [
            "fail, 1 checked",
            "t:1 warning: job j has gone 6 min without a poll; the limit is 5 min [t:2 the task ends here]",
        ],
        ["job_poll", "job_end"],
        1,
    ),
    (
        "patrol-gap",
        [e("task_start", 0, task="a"), patrol(1), e("note", 4 * HOUR)],
        [
            "fail, 1 checked",
            "t:3 error: task a has seen no patrol for 3 h; the limit is 2 h 5 min [t:2 the gap starts here]",
        ],
        ["patrol"],
        2,
    ),
    (
        "restart-dead-loop",
        [e("heartbeat", 0, loop="main", interval_s=60), *map(patrol, [1, 2, 3, 4])],
        [
            "fail, 1 checked",
            "t:3 error: loop main was dead at the last patrol and is still not restarted, after 2 h of silence;"
            " the limit is 3 intervals of 1 min [t:1 its last sign of life is here] [t:2 this patrol found it dead]",
        ],
        ["heartbeat", "guardian_action"],
        1,
    ),
    (
        "nudge-stalled",
        [NOTE, end(1, at=0), QUESTION, *map(patrol, [3, 4, 5, 6])],
        [
            "fail, 1 checked",
            "t:5 error: the task was waiting on a question at the last patrol and is still not nudged, after 4 h"
            " without progress; the limit is 2 h [t:3 the question is here] [t:4 this patrol found it stalled]",
        ],
        ["guardian_action", "message", "iteration_end", "pivot", "human_flag"],
        2,
    ),
    (
        "nudge-limit",
        [NUDGE] * 5,
        [
            "fail, 5 checked",
            "t:4 error: the task gets nudge 4 with no progress and no pivot; the cap is 3"
            " [t:1 the first nudge is here]",
        ],
        ["iteration_end", "pivot"],
        1,
    ),
    (
        "gate-order",
        [e("gate", name="refs", ok=True), ADVANCE, ADVANCE],
        ["fail, 2 checked", "t:3 error: the stage advances with no gate run [t:2 the last advance is here]"],
        ["gate"],
        2,
    ),
]
BREACHES = [case[:3] for case in [*SHOWN, *INFERRED]]


def test_every_rule_is_here():
    assert {rule for rule, _, _ in BREACHES} == set(PROTOCOL)


@pytest.mark.parametrize(("rule", "events", "expected"), BREACHES)
def test_the_whole_finding(rule, events, expected):
    assert told(rule, events) == expected


@pytest.mark.parametrize(("rule", "events"), [case[:2] for case in BREACHES])
def test_each_task_gets_its_own_findings_with_help_and_source(rule, events):
    alone, both = run(events), run([{**event, "task": task} for event in events for task in "ab"])
    findings = [finding for finding in both.findings if finding.rule == rule]
    each = sum(finding.rule == rule for finding in alone.findings)
    assert sorted(finding.task for finding in findings) == ["a"] * each + ["b"] * each
    assert both.rules[rule].checked == 2 * alone.rules[rule].checked
    assert {finding.help for finding in findings} == {built_in(rule).help}
    assert all(finding.source.file.endswith("SKILL.md") for finding in findings)


@pytest.mark.parametrize(("rule", "events"), [case[:2] for case in SHOWN])
def test_a_breach_that_is_shown_needs_nothing_recorded(rule, events):
    assert told(rule, events, records=["human_input"]) == told(rule, events)


@pytest.mark.parametrize(
    ("rule", "events", "name", "since"),
    [(rule, events, name, since) for rule, events, _, absent, since in INFERRED for name in absent],
)
def test_an_absence_is_proof_only_where_the_event_would_have_been_recorded(rule, events, name, since):
    unrecorded = run(events, records=[other for other in EVENT_TYPES if other != name]).rules[rule]
    assert (unrecorded.verdict, unrecorded.missing) == ("unknown", (name,))
    assert told(rule, with_gap(events, since, name))[1:] == [f"{LOST} (t:{since + 1})"]
    if since:
        assert run(with_gap(events, since - 1, name)).rules[rule].verdict == "fail"


@pytest.mark.parametrize(
    ("text", "quoted"),
    [
        ("First\nsecond\nGo on?\n", "Go on?"),
        ("One. Two!  Go on?", "Go on?"),
        ("好了。继续吗？", "继续吗？"),
        ("a" + "b" * 199 + "?", "b" * 97 + "..."),
        ("a" + "b" * 198 + "?", "a" + "b" * 96 + "..."),
    ],
)
def test_a_question_is_quoted_by_its_last_sentence(text, quoted):
    [finding] = run([e("message", text=text, final=True)]).findings
    assert finding.message == f'the agent ends its turn on a question: "{quoted}"'
