import pytest

from skillspec.core.events import EVENT_TYPES
from skillspec.rules import PROTOCOL, built_in
from tests.traces import IDLE, PASS, UNKNOWN, e, end, outcome, run, start, write

NO_PIVOT = [start(1), end(1, 0), start(2), end(2, 0), start(3)]
ALWAYS_LISTED = [rule for rule in PROTOCOL if not built_in(rule).is_optional]


@pytest.mark.parametrize(("rule", "event"), [(rule, name) for rule in ALWAYS_LISTED for name in built_in(rule).needs])
def test_no_rule_passes_without_an_event_that_it_needs(rule, event):
    result = run([], records=[name for name in EVENT_TYPES if name != event]).rules[rule]
    assert (result.verdict, result.missing) == ("unknown", (event,))


@pytest.mark.parametrize("rule", ALWAYS_LISTED)
def test_every_rule_needs_evidence_and_is_idle_with_all_of_it(rule):
    assert (outcome(rule, [], records=[]), outcome(rule, [])) == (UNKNOWN, IDLE)


def test_a_breach_that_is_there_fails_whatever_is_recorded():
    assert outcome("zero-interaction", [e("ask_user")], records=[]) == [1]


def test_an_absence_proves_nothing_unless_the_event_is_recorded():
    assert outcome("forced-pivot", NO_PIVOT, records=["iteration_start", "iteration_end"]) == UNKNOWN


def test_without_a_header_an_event_shows_that_its_family_is_recorded():
    assert outcome("forced-pivot", NO_PIVOT, records=None) == [5]
    assert outcome("validate-between-iterations", NO_PIVOT, records=None) == UNKNOWN
    assert outcome("validate-between-iterations", [*NO_PIVOT, e("validation")], records=None) == [3, 5]


def test_a_loose_record_excuses_only_the_duty_that_it_may_have_met():
    events = [*NO_PIVOT[:4], e("pivot"), start(3), end(3, 0), start(4)]
    assert outcome("forced-pivot", events[:6], records=None) == UNKNOWN
    assert outcome("forced-pivot", events, records=None) == [8]


def test_a_mistyped_flag_is_not_taken_for_false():
    assert outcome("ready-means-execute", [e("message", text="Go?", final="yes")], records=None) == UNKNOWN


def test_iterations_without_numbers_are_still_judged():
    ends = [e("iteration_end", new_findings=0, stale_count=count) for count in (1, 2)]
    assert outcome("stale-count", ends, records=None) == PASS


def test_findings_past_the_limit_are_counted():
    report = run([write(f"{number}.py", 301) for number in range(1003)])
    assert (len(report.findings), report.rules["file-lines"].omitted) == (1000, 3)
