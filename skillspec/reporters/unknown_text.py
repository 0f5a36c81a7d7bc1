"""The part of the text report that says which rules are unknown, why, and what to do about it."""

import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Final

from skillspec.core.report import Report, RuleResult, results_by_rule, worst
from skillspec.core.wording import listed, plural

WIDTH: Final = 100
_MOST_REASONS: Final = 3
_MOST_NAMES: Final = 6
# Each doubt ends with its place, as in "no timestamps (run.jsonl:17)".
_BETWEEN_DOUBTS: Final = re.compile(r"(?<=\d\)); ")


def wrapped(text: str, indent: str = "") -> list[str]:
    """Only our own sentences are wrapped. One that holds a place or a command stays on its line, to be copied."""
    return textwrap.wrap(text, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False)


def unknown_rules(report: Report, *, verbose: bool) -> Iterator[str]:
    """The reasons are folded into a few lines, unless they are asked for."""
    rules = {}
    for rule, results in results_by_rule(report.traces).items():
        example = next(filter(_needs_a_reason, results), None)
        if example and worst(result.verdict for result in results) == "unknown":
            rules[rule] = example
    if not rules:
        return
    yield ""
    yield "Unknown, because the trace shows too little:"
    if verbose or len(set(map(_reason_of, rules.values()))) <= _MOST_REASONS:
        yield from _by_reason(rules, verbose=verbose)
    else:
        yield from _folded(rules)
    if any(result.missing for result in rules.values()):
        yield "  `skillcheck rules ID` shows which events a rule needs, and how to record them."


def _needs_a_reason(result: RuleResult) -> bool:
    """A rule that only waits for a subagent's transcript is explained with that transcript."""
    return result.verdict == "unknown" and result.without_subagents not in ("pass", "fail")


def _reason_of(result: RuleResult) -> str:
    return result.reason or ""


def _is_only_unrecorded(result: RuleResult) -> bool:
    return bool(result.missing) and ";" not in _reason_of(result)


def _by_reason(rules: dict[str, RuleResult], *, verbose: bool) -> Iterator[str]:
    names_by_reason = defaultdict(list)
    for rule, result in rules.items():
        names_by_reason[_reason_of(result)].append(rule)
    for reason, names in names_by_reason.items():
        first, *others = _BETWEEN_DOUBTS.split(reason)
        yield f"  {listed(names, most=len(names) if verbose else _MOST_NAMES)}: {first}"
        if verbose:
            yield from (f"    {doubt}" for doubt in others)
        elif others:
            yield "    It is in doubt at other places too, which --verbose lists."


def _folded(rules: dict[str, RuleResult]) -> Iterator[str]:
    unrecorded = [rule for rule, result in rules.items() if _is_only_unrecorded(result)]
    in_doubt = [rule for rule in rules if rule not in unrecorded]
    shown, others = in_doubt[: _MOST_REASONS - 1], in_doubt[_MOST_REASONS - 1 :]
    for rule in shown:
        yield f"  {rule}: {_BETWEEN_DOUBTS.split(_reason_of(rules[rule]))[0]}"
    if others:
        yield from wrapped(f"Also in doubt: {listed(others, most=_MOST_NAMES)}.", "  ")
    if unrecorded:
        need = "needs" if len(unrecorded) == 1 else "need"
        lead = f"{plural(len(unrecorded), 'rule')} {need} events that the trace doesn't record"
        yield from wrapped(f"{lead}: {listed(unrecorded, most=_MOST_NAMES)}.", "  ")
    yield "  --verbose gives the reason for each."


def missing_subagents(report: Report, *, verbose: bool) -> Iterator[str]:
    """Say once what is missing, and what the rest shows."""
    traces = [trace for trace in report.traces if trace.missing_subagents]
    if not traces:
        return
    places = [place for trace in traces for place in trace.missing_subagents]
    is_many = len(report.traces) > 1
    among = f", in {plural(len(traces), 'trace')}" if is_many else ""
    yield ""
    yield f"The transcript is missing for {plural(len(places), 'subagent')}{among}:"
    shown = places if verbose else places[:1]
    yield from (f"  {place.file}:{place.line}: {place.message}" for place in shown)

    results = [(rule, result.without_subagents) for trace in traces for rule, result in trace.rules.items()]
    broken = Counter(rule for rule, verdict in results if verdict == "fail")
    kept = Counter(rule for rule, verdict in results if verdict == "pass")
    if not broken and not kept:
        return
    yield f"  That leaves {plural(len(broken | kept), 'rule')} unknown. --allow-missing-subagents judges what is there."
    for outcome, counts in (("fail", broken), ("pass", kept)):
        names = [f"{rule} ({number:,})" if is_many else rule for rule, number in counts.most_common()]
        if names and (verbose or outcome == "fail"):
            yield from wrapped(f"With it, these would {outcome}: {listed(names, most=len(names))}.", "  ")
