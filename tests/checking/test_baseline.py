import json
from pathlib import Path

import pytest

from tests.traces import HOUR, MINUTE, e, end, header, save, start, write

OLD = [write("a.py", 301), e("ask_user")]
CHECK = ("runs", "--baseline", "baseline.json")


@pytest.fixture
def trace(cli, tmp_path):
    path = save(tmp_path / "runs" / "t.jsonl", OLD)
    assert cli(*CHECK, "--update-baseline").status == 0
    return path


def new_findings(cli):
    outcome = cli(*CHECK, "--format", "json")
    lines = [finding["line"] for trace in json.loads(outcome.out)["traces"] for finding in trace["findings"]]
    return outcome.status, lines


@pytest.mark.parametrize(
    ("events", "expected"),
    [
        ([e("round"), e("round"), *reversed(OLD)], (0, [])),
        ([*OLD, write("b.py", 301)], (1, [3])),
        ([*OLD, e("ask_user")], (1, [3])),
        ([write("b.py", 301), e("ask_user")], (1, [1])),
    ],
)
def test_only_new_findings_fail(cli, trace, events, expected):
    save(trace, events)
    assert new_findings(cli) == expected


def test_the_same_finding_in_another_trace_is_new(cli, trace):
    save(trace.with_name("u.jsonl"), OLD)
    assert new_findings(cli) == (1, [1, 2])


def test_it_applies_from_any_folder(cli, trace, monkeypatch):
    monkeypatch.chdir(trace.parent)
    assert cli("t.jsonl", "--baseline", "../baseline.json").status == 0


def test_stale_entries_are_reported_and_an_update_drops_them(cli, trace):
    save(trace, OLD[1:])
    status, out, _ = cli(*CHECK)
    assert (status, "stale baseline entry: runs/t.jsonl: file-lines" in out) == (0, True)
    cli(*CHECK, "--update-baseline")
    assert "stale baseline" not in cli(*CHECK).out


def test_a_partial_run_keeps_the_other_entries(cli, trace):
    assert "stale baseline" not in cli(*CHECK, "--select", "file-lines", "--update-baseline").out
    assert new_findings(cli) == (0, [])


def test_an_undecided_required_rule_still_counts(cli, trace):
    assert cli(*CHECK, "--require", "patrol-gap").status == 3


def test_a_finding_past_the_listed_ones_is_still_new(cli, trace):
    save(trace, [e("ask_user")] * 1001)
    assert cli(*CHECK, "--update-baseline").status == cli(*CHECK).status == 0
    save(trace, [e("ask_user")] * 1002)
    assert cli(*CHECK).status == 1


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "not valid JSON"), ('{"version": 2}', "version 2"), ("[]", "not a baseline")]
)
def test_a_file_that_is_no_baseline_is_left_alone(cli, trace, tmp_path, text, cause):
    (tmp_path / "baseline.json").write_text(text)
    status, _, err = cli(*CHECK, "--update-baseline")
    assert (status, cause in err, (tmp_path / "baseline.json").read_text()) == (2, True, text)


def test_a_missing_baseline(cli, trace):
    assert cli("runs", "--baseline", "absent.json").status == cli("runs", "--update-baseline").status == 2


def patrols(hours):
    return [e("patrol", hour * HOUR) for hour in range(1, hours + 1)]


def iterations(count, *inside):
    return [row for number in range(1, count + 1) for row in (start(number), *inside, end(number, 0))]


BEGUN = e("task_start", 0, task="t")
# For each rule, a trace whose one finding grows with `size`.
OVERRUNS = {
    "round-cap": lambda size: [e("round", session="s")] * (15 + size),
    "time-cap": lambda size: [e("round", minute * MINUTE, session="s") for minute in range(31 + size)],
    "fresh-session": lambda size: iterations(1 + size, e("round", session="s")),
    "file-lines": lambda size: [write("a.py", 300 + step) for step in range(1, size + 1)],
    "large-files": lambda size: [start(1), *(write(f"{number}.py", 200) for number in range(5 + size))],
    "job-polling": lambda size: [
        e("job_submit", 0, job="j"),
        e("round", 6 * MINUTE),
        e("job_end", (6 + size) * MINUTE, job="j", ok=True),
        e("round", HOUR),
    ],
    "patrol-gap": lambda size: [BEGUN, *(e("round", hour * HOUR) for hour in range(3 + size))],
    "citation-check": lambda size: [e("citations_added", keys=[f"k{number}"]) for number in range(20 + size)],
    "nudge-limit": lambda size: [e("guardian_action", action="nudge")] * (3 + size),
    "nudge-stalled": lambda size: [BEGUN, e("message", 1, text="Go on?"), *patrols(3 + size)],
    "restart-dead-loop": lambda size: [BEGUN, e("heartbeat", 0, loop="l", interval_s=60), *patrols(1 + size)],
    "human-flag": lambda size: iterations(4 + size),
}


def check_rule(cli, rule, events, *options):
    save(Path("runs/t.jsonl"), [header(), *events])
    report = json.loads(cli(*CHECK, "--select", rule, "--format", "json", *options).out)
    return report["traces"][0], report.get("stale", [])


@pytest.mark.parametrize("rule", OVERRUNS)
def test_an_overrun_is_accepted_only_as_far_as_it_went(cli, rule):
    assert check_rule(cli, rule, OVERRUNS[rule](3), "--update-baseline")[0]["baselined"] == 1
    for size, new in [(3, []), (2, []), (4, [rule])]:
        trace, stale = check_rule(cli, rule, OVERRUNS[rule](size))
        assert ([finding["rule"] for finding in trace["findings"]], stale) == (new, [])


def test_a_grown_overrun_says_how_much_was_accepted(cli):
    check_rule(cli, "round-cap", OVERRUNS["round-cap"](1), "--update-baseline")
    save(Path("runs/t.jsonl"), OVERRUNS["round-cap"](4985))
    status, out, _ = cli(*CHECK)
    assert (status, "its measure has grown to 5,000; the baseline accepts up to 16\n" in out) == (1, True)


def test_a_smaller_breach_is_accepted_though_its_message_differs(cli):
    check_rule(cli, "file-lines", [write("a.py", 400)], "--update-baseline")
    assert check_rule(cli, "file-lines", [write("a.py", 350)])[0]["findings"] == []


def test_overruns_of_one_subject_each_need_an_entry_that_is_large_enough(cli):
    def streaks(*sizes):
        return [row for size in sizes for row in (*OVERRUNS["nudge-limit"](size), e("pivot", kind="structural"))]

    check_rule(cli, "nudge-limit", streaks(1, 5), "--update-baseline")
    assert check_rule(cli, "nudge-limit", streaks(5, 1))[0]["findings"] == []
    assert [finding["measure"] for finding in check_rule(cli, "nudge-limit", streaks(2, 5))[0]["findings"]] == [5]


def test_an_overrun_past_the_listed_ones_may_not_grow(cli):
    writes = [write(f"{number}.py", 301) for number in range(1001)]
    assert check_rule(cli, "file-lines", writes, "--update-baseline")[0]["verdict"] == "pass"
    assert check_rule(cli, "file-lines", [*writes, write("1000.py", 900)])[0]["verdict"] == "fail"


def test_an_entry_with_no_measure_accepts_what_it_did_until_it_is_updated(cli):
    entry = {"trace": "runs/t.jsonl", "rule": "round-cap", "message": "session s is at round 16; the cap is 15"}
    Path("baseline.json").write_text(json.dumps({"version": 1, "findings": [entry]}))
    trace, _ = check_rule(cli, "round-cap", OVERRUNS["round-cap"](5))
    assert (trace["verdict"], "holds no measure for round-cap" in trace["warnings"][0]) == ("pass", True)
    assert "warnings" not in check_rule(cli, "round-cap", OVERRUNS["round-cap"](5), "--update-baseline")[0]
    assert check_rule(cli, "round-cap", OVERRUNS["round-cap"](6))[0]["verdict"] == "fail"


def test_a_baseline_outlives_the_rewording_of_a_message(cli, tmp_path):
    rule = "{id: r, before: {first: {event: a}, then: {event: b}, since: {event: c}}}"
    (tmp_path / "SKILL.md").write_text(f"```skillspec\n- {rule}\n```\n")
    save(tmp_path / "t.jsonl", [header(), e("b"), e("c"), e("b")])
    stored = ["the event b comes with no a before it", "the event b comes with no a since the event c"]
    findings = [{"trace": "t.jsonl", "rule": "r", "message": message} for message in stored]
    (tmp_path / "baseline.json").write_text(json.dumps({"version": 1, "findings": findings}))
    assert cli("t.jsonl", "--skill", ".").status == 1
    outcome = cli("t.jsonl", "--skill", ".", "--baseline", "baseline.json")
    assert outcome.status == 0
    assert "The check passes, because the baseline accepts" in outcome.out
