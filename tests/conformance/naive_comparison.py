"""Runs the engine and the naive checker on the same trace and spec, and shrinks a disagreement.

To replay one: python -m tests.conformance.naive_comparison SEED
"""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from random import Random

from skillspec.checking.pipeline import Reading, check_trace
from skillspec.checking.plan import make_plan
from skillspec.compiler.skills import bundled_skill
from skillspec.conformance.runs_arbitrary import write_arbitrary
from skillspec.readers.native.reader import read_records
from skillspec.readers.traces import Trace
from tests.conformance import naive
from tests.traces import save_spec

SPECS = 200
_EXEMPT = (["state/**", "logs/**", "**/*.bib"],) * 3 + (["logs/**"], [])
_SMALL = {
    "on_progress": ("reset", "decrement", "keep"),
    "higher_is_better": (True, False),
    "stale_count": (1, 2, 3),
    "max_rounds": (0, 1, 2, 3),
    "max_minutes": (0, 0.5, 1, 3),
    "max_lines": (0, 2, 3, 4),
    "exempt": _EXEMPT,
    "max_files": (0, 1, 2),
    "large_lines": (0, 1, 2),
    "max_unchecked": (0, 1, 2),
    "actions": (["liveness_check", "restart", "nudge"],) * 3 + (["nudge"], []),
    "max_hours": (0, 0.025, 0.05),
    "grace_minutes": (0.5, 1),
    "missed_intervals": (1, 1.5, 3),
    "stall_hours": (0, 0.025, 0.05),
    "max_nudges": (0, 1, 2, 3),
    "max_first": (6.8, 7),
    "max_rise": (0, 1.5),
}
_folder = tempfile.TemporaryDirectory(prefix="skillspec-properties-")


@cache
def params_of(spec):
    """Spec 0 is the bundled protocol. The others have small limits, so that short traces reach them."""
    rng = Random(spec)
    return {
        rule.id: {name: rng.choice(_SMALL[name]) if spec else value for name, value in rule.params.items()}
        for rule in bundled_skill().spec.rules
    }


@cache
def spec_file(spec):
    rules = [{"id": rule, "params": params} for rule, params in params_of(spec).items()]
    return save_spec(Path(_folder.name, f"{spec}.json"), *rules)


@cache
def _plan(spec):
    return make_plan([spec_file(spec)], require=["protected-files", "keep-best"])  # Otherwise they may be left out.


def report_of(events, spec, live=False):
    return check_trace(Trace("t", "native", read_records(events, "t")), _plan(spec), Reading(live=live))


def engine(events, spec, live=False):
    """What `naive.check` gives, from the engine."""
    report = report_of(events, spec, live)
    assert report.rules["trace-intact"].verdict == "pass", report.findings
    return {
        rule: sorted(f.line for f in report.findings if f.rule == rule) or report.rules[rule].verdict
        for rule in params_of(spec)
    }


def case_of(seed):
    rng = Random(f"case {seed}")
    return write_arbitrary(seed, rng.randint(1, 40)), rng.randrange(SPECS), rng.random() < 0.2


def differences(events, spec, live):
    ours, theirs = engine(events, spec, live), naive.check(events, params_of(spec), live)
    return {rule: (ours[rule], theirs[rule]) for rule in ours if ours[rule] != theirs[rule]}


def explain(seed):
    """The disagreement, on as few of the trace's events and fields as still show it."""
    events, spec, live = case_of(seed)
    rule = next(iter(differences(events, spec, live)), None)
    if rule is None:
        return "they agree"
    while smaller := next((each for each in _smaller(events) if rule in differences(each, spec, live)), None):
        events = smaller
    ours, theirs = differences(events, spec, live)[rule]
    return "\n".join(
        [
            f"{rule} {params_of(spec)[rule]}, spec {spec}, live={live}: engine {ours}, naive {theirs}",
            *map(json.dumps, events),
            f"replay: python -m tests.conformance.naive_comparison {seed}",
        ]
    )


def _smaller(events):
    for index in range(len(events)):
        rest = events[:index] + events[index + 1 :]
        if any(event["event"] != "trace_start" for event in rest):
            yield rest
    for index, event in enumerate(events):
        for field in {"source", "task"} & event.keys():
            yield [*events[:index], {key: event[key] for key in event if key != field}, *events[index + 1 :]]


if __name__ == "__main__":
    print(explain(int(sys.argv[1])))
