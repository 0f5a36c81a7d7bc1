"""A second, naive checker of the protocol, to compare the engine with."""

from tests.conformance import naive_engineering, naive_guardian, naive_results, naive_stalls  # noqa: F401
from tests.conformance.naive_trace import RULES, UNKNOWN, Trace


def check(events, params, live=False):
    """For each rule, the lines of its findings, or else "pass" or "unknown"."""
    trace, verdicts = Trace(events, live), {}
    for name, (function, needs) in RULES.items():
        results = [result for task in trace.tasks for result in function(trace, task, params) if result]
        undecided = UNKNOWN in results or not all(map(trace.records, needs))
        verdicts[name] = sorted(r for r in results if r != UNKNOWN) or (UNKNOWN if undecided else "pass")
    return verdicts
