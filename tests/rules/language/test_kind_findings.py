"""The findings and reasons of each rule kind, in full."""

import pytest
import yaml

from tests.rules.telling import LOST, gap, told, with_gap
from tests.traces import e, end, run, save_spec, start, write

A, B, C = e("a"), e("b"), e("c")
OPEN, CLOSE = e("session_start", session="s"), e("session_end", session="s")
PROMPT, DONE = e("human_input"), e("message", text="Done.", final=True)
UNSIZED, BIG = write("f"), write("f", 99)

LIMIT = "limit: {count: {event: a}, max: 1%s}"
EVERY = "every: {count: {event: a}, n: 1, then: {event: b}%s}"
BEFORE = "before: {first: {event: a}, then: {event: b}, since: {event: c}%s}"
AFTER = "after: {when: {event: a}, then: {event: b}%s}"
REQUIRE = "require: {match: {event: a}%s}"
# A write of unknown size may or may not match this.
MAYBE = "{event: file_write, lines: {gt: 9}}"


def sh(line, ok=True, **fields):
    """A call and its result: two lines."""
    return [e("tool_call", tool="Bash", id="1", command=line, **fields), e("tool_result", id="1", ok=ok)]


def k(event, value):
    return {**event, "k": value}


def spec_of(folder, rule):
    [(kind, params)] = yaml.safe_load(rule).items()
    return save_spec(folder / "spec.json", {"id": "r", "kind": kind, "params": params})


CASES = [
    (
        "forbid: {match: {command: rm}}",
        [*sh("ls; rm a; rm b"), *sh("rm c")],
        ["fail, 2 checked", "t:1 error: `rm a` is forbidden", "t:3 error: `rm c` is forbidden"],
    ),
    (
        "forbid: {match: {tool: [Bash, Find]}}",
        [*sh("ls  -l"), e("tool_call", tool="Find")],
        ["fail, 2 checked", "t:1 error: `ls -l` is forbidden", "t:3 error: a call of Find is forbidden"],
    ),
    (
        "forbid: {match: {event: [a, file_read, file_write]}}",
        [A, BIG, e("file_read", path="g")],
        [
            "fail, 3 checked",
            "t:1 error: the event a is forbidden",
            "t:2 error: a write of f is forbidden",
            "t:3 error: a read of g is forbidden",
        ],
    ),
    (
        "forbid: {match: {event: file_read}}",
        sh("cat -n a b; sed -n 1p c; head -n 5 d", cwd="/w"),
        [
            "fail, 4 checked",
            "t:1 error: a read of a is forbidden",
            "t:1 error: a read of b is forbidden",
            "t:1 error: a read of c is forbidden",
            "t:1 error: a read of d is forbidden",
        ],
    ),
    (
        f"forbid: {{match: {MAYBE}}}",
        [UNSIZED],
        [
            "unknown, 1 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:1)",
        ],
    ),
    (
        LIMIT % "",
        [A, A, A],
        ["fail, 3 checked", "t:2 error: the event a is number 2; the limit is 1 [t:1 the first is here]"],
    ),
    (
        LIMIT % ", per: session, by: k",
        [OPEN, k(A, 1), k(A, 2), CLOSE, OPEN, k(A, 1)],
        [
            "fail, 3 checked",
            "t:6 error: the event a is number 2 in this session for k 1; the limit is 1 [t:2 the first is here]",
        ],
    ),
    (
        LIMIT % ", per: turn",
        [A, PROMPT, A, gap("human_input"), A],
        ["unknown, 3 checked", "some records were lost (t:4)"],
    ),
    (
        LIMIT % ", per: turn",
        [gap("human_input"), A, A],
        ["fail, 2 checked", "t:3 error: the event a is number 2 in this turn; the limit is 1 [t:2 the first is here]"],
    ),
    (
        LIMIT % ", per: session",
        [A, A],
        ["unknown, 2 checked", "events belong to no session; give them a `session`, or record session_start (t:2)"],
    ),
    (
        LIMIT % ", per: session",
        [OPEN, A, CLOSE, A],
        ["unknown, 2 checked", "events belong to no session; give them a `session`, or record session_start (t:4)"],
    ),
    (LIMIT % ", per: iteration", [end(1)], ["unknown, 0 checked", "an iteration ends with no iteration_start (t:1)"]),
    (LIMIT % ", by: k", [A], ["unknown, 1 checked", "the event a has no `k` (t:1)"]),
    (f"limit: {{count: {MAYBE}, max: 1}}", [UNSIZED], ["pass, 1 checked"]),
    (
        f"limit: {{count: {MAYBE}, max: 1}}",
        [BIG, UNSIZED],
        [
            "unknown, 2 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:2)",
        ],
    ),
    (
        EVERY % ", per: iteration, by: k",
        [start(1), k(A, 1), k(A, 2), k(B, 2), k(A, 2), k(A, 1)],
        [
            "fail, 4 checked",
            "t:6 error: the event a is number 2 in this iteration for k 1 with no b between; one is due every 1"
            " [t:2 the first is here]",
        ],
    ),
    (EVERY % ", by: k", [k(A, 1), B, k(A, 1)], ["pass, 2 checked"]),
    (
        f"every: {{count: {{event: a}}, n: 1, then: {MAYBE}}}",
        [A, UNSIZED, A],
        [
            "unknown, 2 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:2)",
        ],
    ),
    (
        BEFORE % "",
        [B, A, B, C, B],
        [
            "fail, 3 checked",
            "t:1 error: no a came before the event b",
            "t:5 error: no a came between the event c and the event b [t:4 the event is here]",
        ],
    ),
    (
        BEFORE % ", per: turn, by: k",
        [k(A, 1), k(B, 2), k(B, 1), C, k(B, 1)],
        [
            "fail, 3 checked",
            "t:2 error: no a came before the event b in this turn for k 2",
            "t:5 error: no a came between the event c and the event b [t:4 the event is here]",
        ],
    ),
    (BEFORE % ", by: k", [A, k(B, 1), k(C, 1), k(B, 2), B], ["unknown, 3 checked", "the event b has no `k` (t:5)"]),
    (
        BEFORE % ", per: session",
        [A, B],
        ["unknown, 1 checked", "events belong to no session; give them a `session`, or record session_start (t:2)"],
    ),
    (BEFORE % ", per: session", [B], ["fail, 1 checked", "t:1 error: no a came before the event b"]),
    (BEFORE % ", per: session", [OPEN, A, CLOSE, OPEN, B], ["pass, 1 checked"]),
    (
        f"before: {{first: {MAYBE}, then: {{event: b}}}}",
        [UNSIZED, B],
        [
            "unknown, 1 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:1)",
        ],
    ),
    (f"before: {{first: {MAYBE}, then: {{event: b}}}}", [BIG, UNSIZED, B], ["pass, 1 checked"]),
    (f"before: {{first: {MAYBE}, then: {{event: b}}, by: k}}", [BIG, k(UNSIZED, 1), k(B, 1)], ["pass, 1 checked"]),
    (
        f"before: {{first: {{event: a}}, then: {MAYBE}}}",
        [UNSIZED],
        [
            "unknown, 1 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:1)",
        ],
    ),
    (
        f"before: {{first: {{event: a}}, then: {MAYBE}, since: {{event: c}}}}",
        [C, UNSIZED],
        [
            "unknown, 1 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:2)",
        ],
    ),
    (
        f"before: {{first: {{event: a}}, then: {{event: b}}, since: {MAYBE}}}",
        [UNSIZED, B],
        ["fail, 1 checked", "t:2 error: no a came before the event b"],
    ),
    (AFTER % "", [A, A], ["fail, 2 checked", "t:1 error: no b follows the event a"]),
    (
        AFTER % ", per: turn",
        [A, DONE, A],
        [
            "fail, 2 checked",
            "t:2 error: no b follows the event a in this turn [t:1 the event is here]",
            "t:3 error: no b follows the event a in this turn",
        ],
    ),
    (
        AFTER % ", within: 1m",
        [e("a", 0), e("c", 61)],
        ["fail, 1 checked", "t:2 error: no b follows the event a within 1 min [t:1 the event is here]"],
    ),
    (
        AFTER % ", within: 1m",
        [e("a", 0), e("task_end", 61, status="completed")],
        ["fail, 1 checked", "t:1 error: no b follows the event a within 1 min"],
    ),
    (
        AFTER % ", within: 1m",
        [e("a", 0, task="x"), e("c", 61, task="y")],
        ["fail, 1 checked", "t:1 error: no b follows the event a within 1 min"],
    ),
    (AFTER % ", within: 1m", [A, B], ["unknown, 1 checked", "no timestamps (t:2)"]),
    (AFTER % ", within: 1m", [e("a", 0), B], ["unknown, 1 checked", "an event has no timestamp (t:2)"]),
    (AFTER % ", by: k", [A, k(A, 1), k(A, 2), B], ["unknown, 3 checked", "the event a has no `k` (t:1)"]),
    (
        AFTER % ", per: session",
        [A, B],
        ["unknown, 1 checked", "events belong to no session; give them a `session`, or record session_start (t:2)"],
    ),
    (
        AFTER % ", per: session",
        [OPEN, CLOSE, A],
        ["unknown, 1 checked", "events belong to no session; give them a `session`, or record session_start (t:3)"],
    ),
    (AFTER % ", per: session", [A], ["fail, 1 checked", "t:1 error: no b follows the event a"]),
    (
        f"after: {{when: {MAYBE}, then: {{event: b}}}}",
        [UNSIZED, UNSIZED],
        [
            "unknown, 2 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:2)",
        ],
    ),
    (
        f"after: {{when: {MAYBE}, then: {{event: b}}}}",
        [UNSIZED, BIG],
        ["fail, 2 checked", "t:2 error: no b follows a write of f (lines=99)"],
    ),
    (
        f"after: {{when: {{event: a}}, then: {MAYBE}}}",
        [A, UNSIZED],
        [
            "unknown, 1 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:2)",
        ],
    ),
    (REQUIRE % "", [B, C], ["fail, 1 checked", "t:2 error: there is no a"]),
    (REQUIRE % ", by: k", [k(A, 1), k(B, 1), k(B, 2), C], ["fail, 2 checked", "t:4 error: there is no a for k 2"]),
    (
        REQUIRE % ", per: session",
        [OPEN, B, CLOSE],
        ["fail, 1 checked", "t:3 error: there is no a in this session [t:1 it starts here]"],
    ),
    (REQUIRE % ", per: iteration", [start(1), B], ["fail, 1 checked", "t:1 error: there is no a in this iteration"]),
    (
        REQUIRE % ", per: turn",
        [PROMPT, PROMPT, e("round"), DONE],
        ["fail, 1 checked", "t:4 error: there is no a in this turn [t:3 it starts here]"],
    ),
    (
        REQUIRE % ", per: session",
        [e("round"), A],
        ["unknown, 0 checked", "events belong to no session; give them a `session`, or record session_start (t:1)"],
    ),
    (REQUIRE % ", per: session", [e("round")], ["fail, 1 checked", "t:1 error: there is no a"]),
    (
        REQUIRE % ", per: session",
        [OPEN, A, CLOSE, e("round")],
        ["unknown, 1 checked", "events belong to no session; give them a `session`, or record session_start (t:4)"],
    ),
    (
        f"require: {{match: {MAYBE}}}",
        [UNSIZED, B],
        [
            "unknown, 1 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:1)",
        ],
    ),
    (f"require: {{match: {MAYBE}}}", [BIG, UNSIZED], ["pass, 1 checked"]),
    (
        f"require: {{match: {MAYBE}, by: k}}",
        [k(UNSIZED, 1), k(BIG, 2), k(UNSIZED, 2)],
        [
            "unknown, 2 checked",
            "the rule may or may not match a write of f: the trace doesn't show how long the file is (t:1)",
        ],
    ),
    ("require: {match: {event: human_input}, per: turn}", [PROMPT, e("round"), DONE], ["pass, 1 checked"]),
    (
        LIMIT % ", per: task",
        [A, PROMPT, gap("human_input"), A],
        ["fail, 2 checked", "t:4 error: the event a is number 2; the limit is 1 [t:1 the first is here]"],
    ),
    (LIMIT % ", per: turn", [OPEN, A, DONE, A, CLOSE, OPEN, A], ["pass, 3 checked"]),
    (LIMIT % ", per: iteration", [start(1), A, end(1), start(2), end(2)], ["pass, 1 checked"]),
    (LIMIT % ", by: path", [BIG, A], ["unknown, 1 checked", "the event a has no `path` (t:2)"]),
    (BEFORE % ", per: turn", [A, DONE, B], ["fail, 1 checked", "t:3 error: no a came before the event b in this turn"]),
    (BEFORE % ", per: iteration", [start(1), end(1), start(2), A, B], ["pass, 1 checked"]),
    (
        "before: {first: {command: a, ok: true}, then: {command: b}}",
        [*sh("a", ok=None), *sh("c && b")],
        [
            "unknown, 1 checked",
            "the rule may or may not match `a`: the trace doesn't show whether it succeeded (t:1)",
        ],
    ),
    (
        AFTER % ", per: turn, by: k",
        [k(A, 1), DONE],
        ["fail, 1 checked", "t:2 error: no b follows the event a in this turn [t:1 the event is here]"],
    ),
    (
        AFTER % ", per: turn",
        [OPEN, A, CLOSE],
        ["fail, 1 checked", "t:3 error: no b follows the event a in this turn [t:2 the event is here]"],
    ),
    (
        AFTER % ", per: turn",
        [OPEN, DONE, A, DONE, B],
        ["fail, 1 checked", "t:4 error: no b follows the event a in this turn [t:3 the event is here]"],
    ),
    (
        AFTER % ", within: 1m, by: k",
        [e("a", 0, k=1), e("a", 50, k=2), e("c", 61), e("b", 62)],
        ["fail, 2 checked", "t:3 error: no b follows the event a within 1 min [t:1 the event is here]"],
    ),
    (
        f"after: {{when: {MAYBE}, then: {{event: b}}, within: 1m, by: path}}",
        [write("f", at=0), write("g", 99, at=10), write("f", 99, at=50), e("c", 75), e("b", 76)],
        ["fail, 3 checked", "t:4 error: no b follows a write of g (lines=99) within 1 min [t:2 the write is here]"],
    ),
    ("forbid: {match: {k: 1}}", [k(A, 1)], ["fail, 1 checked", "t:1 error: the event a (k=1) is forbidden"]),
    (
        "forbid: {match: [{tool: Find}, {event: file_write}]}",
        sh("ls; echo a > f"),
        ["fail, 2 checked", "t:1 error: a write of f is forbidden"],
    ),
    (
        "forbid: {match: {event: file_read}}",
        sh("cat $SKILL/a.md"),
        ["fail, 1 checked", "t:1 error: a read of a.md is forbidden"],
    ),
]


@pytest.mark.parametrize(("rule", "events", "expected"), CASES)
def test_the_whole_answer(tmp_path, rule, events, expected):
    assert told("r", events, skill=spec_of(tmp_path, rule)) == expected


@pytest.mark.parametrize(
    ("rule", "events", "absent"),
    [
        (EVERY % "", [A, A], "b"),
        (BEFORE % "", [C, B], "a"),
        (AFTER % "", [A], "b"),
        (AFTER % ", per: turn", [A, DONE], "b"),
        (REQUIRE % ", per: session", [OPEN, CLOSE], "a"),
        (REQUIRE % "", [B, C], "a"),
    ],
)
def test_a_gap_excuses_an_absence_only_once_the_duty_has_begun(tmp_path, rule, events, absent):
    skill = spec_of(tmp_path, rule)
    assert told("r", with_gap(events, 0, absent), skill=skill)[0].startswith("fail")
    assert told("r", with_gap(events, 1, absent), skill=skill)[1:] == [f"{LOST} (t:2)"]


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        ([A], "fail"),
        ([e("round", session="other")], "fail"),
        ([e("round", session="s"), e("tool_call", tool="Poll", session="s")], "fail"),
        ([e("round", session="s"), write("f", session="s")], "unknown"),
        ([A] * 2000, "fail"),
        ([A] * 2001, "unknown"),
    ],
)
def test_a_call_waits_for_its_result_until_other_work_in_a_later_round_or_for_2000_events(tmp_path, between, expected):
    call, result = sh("ls", ok=False, session="s")
    skill = spec_of(tmp_path, "forbid: {match: [{tool: Bash, ok: false}, {event: a, k: 1}]}")
    assert run([call, *between, result], skill=skill).rules["r"].verdict == expected


@pytest.mark.parametrize(
    ("matcher", "events", "meant"),
    [
        ("{tool: search}", [e("tool_call", tool="mcp__web__Search")], ["mcp__web__Search"]),
        ("{abcdefghi: x}", [e("a", abcdefgxy=1)], ["abcdefgxy"]),
        ("{abcdefghij: x}", [e("a", abcdefghxy=1)], []),
        ("{event: file_write, pathh: x}", sh("echo a > f"), ["path"]),
        ("{args.a.url: x}", [e("tool_call", tool="A", args={"url": "x"})], []),
        ("{ok: true, k: 1}", [e("a", oks=1)], []),
        ("{event: a, path: x}", [e("a", paths=1)], []),
        ("{skillspec_line: 1}", [A], []),
    ],
)
def test_which_names_are_near_misses(tmp_path, matcher, events, meant):
    warnings = run(events, skill=spec_of(tmp_path, f"forbid: {{match: {matcher}}}")).warnings
    assert [warning.split("`")[-2] for warning in warnings] == meant
