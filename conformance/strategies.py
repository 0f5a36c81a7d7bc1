"""Hypothesis strategies for native traces, as lists of plain dicts. See docs/development/conformance.md."""

import os
from pathlib import Path
from typing import Any, Final, NamedTuple

from hypothesis import strategies as st

from skillspec.compiler.skills import bundled_skill, load_skill
from skillspec.conformance.coding import BREACHES, CODING_SPEC, write_session
from skillspec.conformance.faults import GAPS, INJECTORS
from skillspec.conformance.runs import write_run
from skillspec.conformance.runs_arbitrary import write_arbitrary
from skillspec.conformance.runs_task import Event, Params

__all__ = [
    "CODING_SPEC",
    "RULES",
    "Fault",
    "arbitrary_traces",
    "conforming_runs",
    "conforming_sessions",
    "faulty_runs",
    "faulty_sessions",
]

RULES: Final = tuple(INJECTORS)

_Skill = str | os.PathLike[str] | None
# Hypothesis draws a seed and the sizes. A draw for each field would shrink further, and cost many times more.
_SEEDS: Final = st.integers(0, 2**64 - 1)


class Fault(NamedTuple):
    """A run that has one finding: of `rule`, at `events[line - 1]`."""

    events: list[Event]
    rule: str
    line: int


def conforming_runs(skill: _Skill = None, *, max_tasks: int = 3) -> st.SearchStrategy[list[Event]]:
    """Runs that keep the skill's protocol rules, with its parameters. The default is the bundled protocol."""
    params, in_force = _parameters(skill)
    return _sizes(max_tasks).map(lambda drawn: write_run(drawn[2], params, in_force, drawn[0], drawn[1])[0])


def faulty_runs(rule: str, skill: _Skill = None, *, max_tasks: int = 3) -> st.SearchStrategy[Fault]:
    """Runs that break this one rule, once. Raises ValueError if the skill's parameters allow no such run."""
    params, in_force = _parameters(skill)
    if rule not in in_force:
        raise ValueError(f"`{rule}` is not one of the skill's protocol rules")

    def build(drawn: tuple[int, int, int]) -> Fault:
        tasks, iterations, seed = drawn
        events, marked = write_run(seed, params, in_force, tasks, iterations, INJECTORS[rule])
        late = marked["ts"] if marked and rule in GAPS else -1
        return Fault(events, rule, next(n for n, e in enumerate(events, 1) if e is marked or e.get("ts") == late))

    build((1, 0, 0))  # To refuse here, and not in the middle of a test.
    return _sizes(max_tasks).map(build)


def arbitrary_traces(*, max_events: int = 40) -> st.SearchStrategy[list[Event]]:
    """Valid events in any order, to compare checkers with. They suit limits of a few rounds, lines and minutes."""
    return st.builds(write_arbitrary, _SEEDS, st.integers(1, max_events))


def conforming_sessions(*, max_turns: int = 8) -> st.SearchStrategy[list[Event]]:
    """Coding sessions that keep every rule of CODING_SPEC."""
    return st.builds(write_session, _SEEDS, st.integers(1, max_turns)).map(lambda written: written[0])


def faulty_sessions(rule: str, *, max_turns: int = 8) -> st.SearchStrategy[Fault]:
    """Coding sessions that break this one rule of CODING_SPEC, once. Raises ValueError for any other rule."""
    if rule not in BREACHES:
        raise ValueError(f"`{rule}` is not one of the rules of CODING_SPEC")

    def build(seed: int, turns: int) -> Fault:
        events, line = write_session(seed, turns, rule)
        return Fault(events, rule, line)

    return st.builds(build, _SEEDS, st.integers(1, max_turns))


def _sizes(max_tasks: int) -> st.SearchStrategy[tuple[int, int, int]]:
    return st.tuples(st.integers(1, max_tasks), st.integers(1, 6), _SEEDS)


def _parameters(skill: _Skill) -> tuple[Params, frozenset[str]]:
    bundled = bundled_skill().spec.rules
    rules = bundled if skill is None else load_skill(Path(skill)).spec.rules
    stated: dict[str, dict[str, Any]] = {rule.id: rule.params for rule in rules if rule.kind == "protocol"}
    return {rule.id: rule.params | stated.get(rule.id, {}) for rule in bundled}, frozenset(stated)
