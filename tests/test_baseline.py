import json

import pytest

from tests.traces import e, save, write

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
