"""What must hold of the engine on every trace. SKILLSPEC_PROFILE=long runs many more cases.

Withholding events is not safe on an arbitrary trace, where they may have moved the clock, named a task or given a
`role`. So that property holds only on generated runs. `granted` can't be withheld, since input without it is no
approval.
"""

import os
from collections import Counter
from itertools import cycle
from random import Random

import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

import skillspec
from skillspec.conformance.runs import interleave
from skillspec.conformance.strategies import RULES, arbitrary_traces, conforming_runs, faulty_runs
from tests.conformance import naive
from tests.conformance.naive_comparison import (
    SPECS,
    case_of,
    engine,
    explain,
    params_of,
    report_of,
    spec_file,
)
from tests.conformance.naive_trace import FAMILIES
from tests.engine.test_clock import SPELLINGS
from tests.traces import header, save, save_spec

IS_LONG = os.environ.get("SKILLSPEC_PROFILE") == "long"
FIRST_SEED = int(os.environ.get("SKILLSPEC_FIRST_SEED", "0"))
COMPARISONS = 100_000 if IS_LONG else 2000

specs = st.just(0) | st.integers(1, SPECS - 1)
seeds = st.integers(0, 2**32)


def cases(quick):
    return settings(
        max_examples=quick * (20 if IS_LONG else 1),
        derandomize=not IS_LONG,
        database=None,
        deadline=None,
        print_blob=True,
        suppress_health_check=[HealthCheck.too_slow],
    )


@st.composite
def faults(draw, rules=RULES):
    rule, spec = draw(st.sampled_from(rules)), draw(specs)
    try:
        strategy = faulty_runs(rule, spec_file(spec))
    except ValueError:
        assume(spec == 0)  # Some small limits let no run break just this rule. The bundled ones always do.
        raise
    return draw(strategy), spec


faulty = faults().map(lambda pair: (pair[0].events, pair[1]))
conforming = specs.flatmap(lambda spec: st.tuples(conforming_runs(spec_file(spec)), st.just(spec)))
arbitrary = st.tuples(arbitrary_traces(), specs)


def verdicts(events, spec):
    return {rule: result if isinstance(result, str) else "fail" for rule, result in engine(events, spec).items()}


def worst(*parts):
    return {rule: max((part[rule] for part in parts), key=("pass", "unknown", "fail").index) for rule in RULES}


def test_every_protocol_rule_has_an_injector_and_a_naive_twin():
    assert set(RULES) == set(naive.RULES) == set(params_of(0))


@cases(80)
@given(conforming)
def test_a_conforming_run_passes_every_rule(case):
    assert engine(*case) == dict.fromkeys(RULES, "pass")


def test_conforming_runs_exercise_every_rule():
    exercised = set()

    @cases(15)
    @given(conforming_runs())
    def collect(events):
        exercised.update(rule for rule, result in skillspec.check(events).rules.items() if result.checked)

    collect()
    assert exercised >= set(RULES)


@pytest.mark.parametrize("rule", RULES)
@cases(8)
@given(data=st.data())
def test_a_fault_is_found_at_its_line_and_nothing_else_is(rule, data):
    fault, spec = data.draw(faults([rule]))
    assert [(f.rule, f.line) for f in report_of(fault.events, spec).findings] == [(rule, fault.line)]


def test_a_fault_that_the_skill_does_not_allow_is_refused(tmp_path):
    skill = save_spec(tmp_path / "spec.json", {"id": "large-files"}, {"id": "file-lines", "params": {"max_lines": 50}})
    with pytest.raises(ValueError, match="a large file is too long"):
        faulty_runs("large-files", skill)
    with pytest.raises(ValueError, match="not one of the skill's protocol rules"):
        faulty_runs("round-cap", skill)


@cases(100)
@given(arbitrary | faulty, seeds)
def test_live_findings_of_a_prefix_stay(case, seed):
    events, spec = case
    prefix = events[: Random(seed).randint(min(2, len(events)), len(events))]

    def findings(events, live):
        return Counter((f.rule, f.line) for f in report_of(events, spec, live).findings)

    assert findings(prefix, live=True) <= findings(events, live=True) <= findings(events, live=False)


@cases(40)
@given(faulty)
def test_timed_tasks_get_the_same_verdicts_together_as_apart(case):
    events, spec = case
    tasks = {event["task"] for event in events[1:]}
    apart = [verdicts([event for event in events if event.get("task") in (None, task)], spec) for task in tasks]
    assert verdicts(events, spec) == worst(*apart)


@cases(100)
@given(arbitrary_traces(), arbitrary_traces(), specs, seeds)
def test_any_interleaving_of_untimed_tasks_gets_the_same_verdicts(one, other, spec, seed):
    scripts = [
        [{**event, "task": task, "ts": None} for event in events if event["event"] != "trace_start"]
        for task, events in (("a", one), ("b", other))
    ]
    apart = [verdicts([header(), *script], spec) for script in scripts]
    assert verdicts([header(), *interleave(Random(seed), scripts)], spec) == worst(*apart)


@cases(100)
@given(arbitrary | faulty)
def test_renaming_ids_changes_nothing(case):
    events, spec = case

    def renamed(field, value):
        if field in ("keys", "verified", "failed", "unresolved"):
            return [f"é {key[::-1]}" for key in value]
        if field in ("task", "session", "loop", "id", "job", "name"):
            return f"é {value[::-1]}"
        return 1000 - value if field == "iteration" else value

    assert engine([{f: renamed(f, v) for f, v in event.items()} for event in events], spec) == engine(events, spec)


@cases(100)
@given(arbitrary | faulty, st.integers(-(10**9), 10**9) | st.floats(-1e6, 1e6))
def test_shifting_all_times_changes_nothing(case, shift):
    events, spec = case
    shifted = [{**event, "ts": event["ts"] + shift} if "ts" in event else event for event in events]
    assert engine(shifted, spec) == engine(events, spec)


@cases(100)
@given(arbitrary | faulty, st.lists(st.sampled_from(list(SPELLINGS.values())), min_size=1, max_size=3))
def test_the_spelling_of_a_files_times_changes_nothing(tmp_path_factory, case, spellings):
    events, spec = case
    events = [{**event, "ts": round(event["ts"], 3)} if "ts" in event else event for event in events]
    spelt = [
        {**event, "ts": spell(event["ts"])} if "ts" in event else event
        for event, spell in zip(events, cycle(spellings))
    ]
    path = save(tmp_path_factory.getbasetemp() / "spelt.jsonl", spelt)
    reports = [report_of(events, spec), skillspec.check(path, skill=spec_file(spec)).traces[0]]
    ours, theirs = ((each.stats, [(f.rule, f.line, f.message) for f in each.findings]) for each in reports)
    assert ours == theirs


@cases(20)
@given(conforming | faulty)
def test_withholding_a_family_turns_no_pass_into_a_fail(case):
    events, spec = case
    passed = {rule for rule, verdict in verdicts(events, spec).items() if verdict == "pass"}
    for family in FAMILIES:
        if family == {"decision"}:
            continue  # A trace without decisions has another meaning of a stall.
        kept = [event for event in events[1:] if event["event"] not in family]
        after = verdicts([header(sorted(set().union(*FAMILIES) - family)), *kept], spec)
        assert [rule for rule in passed if after[rule] == "fail"] == [], f"without {sorted(family)}"


def test_the_engine_agrees_with_the_naive_checker():
    """Plain seeds drive this one: at this many cases, Hypothesis would cost more than both checkers."""
    outcomes = Counter()
    for seed in range(FIRST_SEED, FIRST_SEED + COMPARISONS):
        events, spec, live = case_of(seed)
        results = engine(events, spec, live)
        if results != naive.check(events, params_of(spec), live):
            pytest.fail(explain(seed), pytrace=False)
        outcomes.update((rule, result if isinstance(result, str) else "fail") for rule, result in results.items())
    assert set(outcomes) == {(rule, verdict) for rule in RULES for verdict in ("pass", "unknown", "fail")}
    rarest = min(RULES, key=lambda rule: outcomes[rule, "fail"])
    print(f"{outcomes.total() // len(RULES)} traces agree; the rarest failure, {rarest}, in {outcomes[rarest, 'fail']}")
