import pytest

import skillspec
from tests.traces import PASS, UNKNOWN, e, outcome

HEAD, ROUND, ASK = b'{"event":"trace_start","version":1}\n', b'{"event":"round"}\n', b'{"event":"ask_user"}\n'


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"\xef\xbb\xbf" + (HEAD + b"\n  \n" + ASK).replace(b"\n", b"\r\n"), []),
        (HEAD + ASK.rstrip(), []),
        (HEAD + b"oops\n" + ASK, [(2, "error")]),
        (HEAD + b"[1]\n" + ASK, [(2, "error")]),
        (HEAD + b'{"ts":1}\n' + ASK, [(2, "error")]),
        (HEAD + ASK + b'{"event":"rou', [(3, "warning")]),
        (HEAD + ASK + b'{"event":"rou\n', [(3, "error")]),
        (HEAD + b'{"event":"rou' + ASK, [(2, "error")]),
        (HEAD + b'{"event":\n' + ASK, [(2, "error")]),
        (HEAD + b'{"event":"rou\n{"event":"recovered"}\n' + ASK, []),
        (HEAD + b'{"event":"rou\n' + HEAD + b'{"event":"recovered"}\n' + ASK, []),
        (HEAD + b'{"event":"rou\n' + ASK + b'{"event":"recovered"}\n', [(2, "error")]),
        (HEAD + b"\0\0\0" + ASK, [(2, "warning")]),
        (HEAD + b'{"event":"ask_user","kind":3}\n', [(2, "error")]),
        (HEAD + b'{"event":"ask_user","ts":"soon"}\n', [(2, "error")]),
        (HEAD + b'{"event":"pivot"}\n' + ASK, [(2, "error")]),
        (ROUND + b'{"event":"pivot"}\n{"event":"ask_user","kind":3}\n', []),
    ],
)
def test_damage_is_reported_and_hides_no_breach(tmp_path, data, expected):
    (tmp_path / "t").write_bytes(data)
    report = skillspec.check(tmp_path / "t")
    assert [(each.line, each.severity) for each in report.findings if each.rule == "trace-intact"] == expected
    assert report.rules["zero-interaction"].verdict == "fail"


@pytest.mark.parametrize(("after", "verdict"), [(b"", "unknown"), (b'{"event":"recovered"}\n', "fail")])
def test_a_garbled_record_may_have_met_a_duty_unless_a_crash_tore_it(tmp_path, after, verdict):
    stall = b'{"event":"iteration_end","iteration":1,"stale_count":2}\n'
    (tmp_path / "t").write_bytes(
        stall + b'{"event":"pivot","ki\n' + after + b'{"event":"iteration_start","iteration":2}'
    )
    assert skillspec.check(tmp_path / "t").rules["forced-pivot"].verdict == verdict


def test_a_torn_last_line_leaves_open_duties_undecided(tmp_path):
    (tmp_path / "t").write_bytes(b'{"event":"callback","loop":"l"}\n{"event":"heartb')
    assert skillspec.check(tmp_path / "t").rules["report-alive"].verdict == "unknown"


@pytest.mark.parametrize(
    ("event", "expected"),
    [
        (e("state_figure", name="iteration", counted_in="log", stated=7, counted=[7]), PASS),
        (e("state_figure", name="iteration", counted_in="log", stated=8, counted=[7]), [1]),
        (e("state_figure", name="iteration", counted_in="log", counted=[7]), UNKNOWN),
        (e("state_file", name="progress.json", exists=False), [1]),
    ],
)
def test_state_consistent(event, expected):
    assert outcome("state-consistent", [event]) == expected
