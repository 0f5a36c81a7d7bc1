"""The report for a person at a terminal."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from msgspec.structs import replace

from skillspec.core.escape import printable
from skillspec.core.report import Finding, Related, Report, RuleResult, TraceReport, results_by_rule
from skillspec.core.spec import PROTOCOL_NAME
from skillspec.core.wording import listed, plural, shorten
from skillspec.reporters.unknown_text import missing_subagents, unknown_rules, wrapped

STATES: Final = {"fail": "failed", "pass": "passed", "idle": "never came up", "unknown": "unknown"}
_TITLES: Final = {PROTOCOL_NAME: "the AutoResearch protocol", "conduct": "the conduct rules"}
_MOST_PASSED: Final = 30
_SHOWN_PER_RULE: Final = 25
_MOST_UNFOLDED: Final = 3
_VERDICT_STYLES: Final = {"fail": "error", "unknown": "warning", "pass": "good"}
_COLOURS: Final = {"error": "1;31", "warning": "1;33", "info": "1;36", "good": "1;32", "bold": "1", "dim": "2"}


class RuleRow(NamedTuple):
    rule: str
    applied: int
    broken: int
    undecided: int


def render(report: Report, *, colour: bool = False, verbose: bool = False) -> str:
    """What broke comes first, then the count of verdicts, and then what is unknown."""
    lines = [paint(printable(_what_was_checked(report)), "bold", colour), ""]
    for trace in report.traces:
        lines += _findings(trace, colour)
    if len(report.traces) > 1:
        lines += [*_table(report), ""]
    elif verbose:
        lines += [*_each_verdict(report.rules), ""]
    lines.append(paint(_summary(report), _VERDICT_STYLES[report.verdict], colour))
    details = [
        *_what_it_comes_to(report, verbose),
        *unknown_rules(report, verbose=verbose),
        *missing_subagents(report, verbose=verbose),
        *_notes(report),
    ]
    return "\n".join([*lines, *map(printable, details)]) + "\n"


def _what_was_checked(report: Report) -> str:
    about = plural(len(report.traces), "trace")
    if len(report.traces) == 1:
        trace = report.traces[0]
        about = f"{trace.path} ({trace.format}, {plural(trace.stats.events, 'event')})"
    names = [_TITLES.get(name, name) for name in report.skills]
    return f"Checked {about} against {listed(names, most=12) or 'no rules'}"


def _summary(report: Report) -> str:
    states = Counter(map(state_of, report.rules.values()))
    failed = f"{plural(states.pop('fail', 0), 'rule')} failed"
    others = [f"{states[state]:,} {word}" for state, word in STATES.items() if states[state]]
    if report.verdict == "pass" and not _has_failed_rules(report):
        return f"No rule failed: {', '.join(others)}."
    return ", ".join([failed, *others]) + "."


def _has_failed_rules(report: Report) -> bool:
    return any(result.verdict == "fail" for trace in report.traces for result in trace.rules.values())


def _what_it_comes_to(report: Report, verbose: bool) -> Iterator[str]:
    """Explain an exit status that the count of verdicts doesn't, and name the rules that a clean run kept."""
    paths_by_reason: dict[str, list[str]] = {}
    for trace in report.traces:
        if trace.undecided:
            paths_by_reason.setdefault(trace.undecided, []).append(trace.path)
    for reason, paths in paths_by_reason.items():
        if len(report.traces) == 1:
            yield f"The verdict is unknown: {reason}."
            continue
        yield f"The verdict on {plural(len(paths), 'trace')} is unknown: {reason}."
        yield f"  {listed(paths, most=len(paths) if verbose else 2)}"
    if report.verdict != "pass":
        return
    if any(trace.baselined for trace in report.traces):
        yield "The check passes, because the baseline accepts every error that was found."
    if any(finding.severity == "warning" for finding in report.findings):
        yield "Warnings don't fail the check, unless you add --strict."
    passed = [rule for rule, result in report.rules.items() if state_of(result) == "pass"]
    if len(report.traces) == 1 and passed and not verbose and not _has_failed_rules(report):
        yield from wrapped(f"Passed: {listed(passed, most=_MOST_PASSED)}.", "  ")


def _each_verdict(rules: dict[str, RuleResult]) -> Iterator[str]:
    width = max(map(len, STATES.values()))
    for state, word in STATES.items():
        yield from (f"{word:{width}}  {printable(rule)}" for rule, result in rules.items() if state_of(result) == state)


def paint(text: str, style: str, colour: bool) -> str:
    return f"\x1b[{_COLOURS[style]}m{text}\x1b[0m" if colour else text


def finding_lines(finding: Finding, colour: bool = False) -> Iterator[str]:
    label = paint(f"{finding.severity} {printable(finding.rule)}", finding.severity, colour)
    yield f"{_place(finding.file, finding.line)}: {label}: {printable(finding.message)}"
    for related in finding.related:
        yield f"  {_place(related.file, related.line)}: {printable(related.message)}"
    source = finding.source
    if source and source.text:
        yield f'  {_place(source.file, source.line)}: "{printable(shorten(source.text, 200))}"'
    elif source:
        yield f"  {_place(source.file, source.line)}: the rule is here"
    if finding.help:
        yield paint(f"  help: {printable(finding.help)}", "dim", colour)


def count_verdicts(results: Iterable[RuleResult]) -> str:
    counts = Counter(map(state_of, results))
    return ", ".join(f"{counts[state]} {word}" for state, word in STATES.items())


def state_of(result: RuleResult) -> str:
    is_idle = result.verdict == "pass" and not result.checked
    return "idle" if is_idle else result.verdict


def _place(file: str, line: int) -> str:
    return f"{printable(file)}:{line}" if line else printable(file)


def folded(findings: list[Finding]) -> list[Finding]:
    """Many findings of one rule in one file, for one cause, become the first of them with a count."""
    groups: dict[tuple[str, str, str | None, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.rule, finding.file, finding.task, finding.cause or finding.message), []).append(
            finding
        )
    repeats = {id(group[0]): group[1:] for group in groups.values() if len(group) > _MOST_UNFOLDED}
    hidden = {id(finding) for others in repeats.values() for finding in others}
    return [_with_repeats(each, repeats.get(id(each), [])) for each in findings if id(each) not in hidden]


def _with_repeats(first: Finding, others: list[Finding]) -> Finding:
    if not others:
        return first
    lines = ", ".join(str(each.line) for each in others[:_MOST_UNFOLDED]) + ", ..." * (len(others) > _MOST_UNFOLDED)
    note = f"{len(others) + 1:,} times in all, for the same cause; again at lines {lines}"
    return replace(first, related=(*first.related, Related(first.file, others[0].line, note)))


def _findings(trace: TraceReport, colour: bool) -> Iterator[str]:
    seen: Counter[str] = Counter()
    for finding in folded(trace.findings):
        seen[finding.rule] += 1
        if seen[finding.rule] <= _SHOWN_PER_RULE:
            yield from finding_lines(finding, colour)
            yield ""
    for rule, count in seen.items():
        more = max(count - _SHOWN_PER_RULE, 0) + trace.rules[rule].omitted
        if more:
            yield f"{printable(trace.path)}: {more:,} more of {printable(rule)}; --format json lists the first 1,000"
            yield ""


def _table(report: Report) -> Iterator[str]:
    yield "In how many traces each rule:"
    yield "  Failed   Passed  Was unknown  Never came up  Rule"
    results = results_by_rule(report.traces)
    for row in rule_rows(report):
        states = Counter(map(state_of, results[row.rule]))
        counts = f"{states['fail']:8,} {states['pass']:8,} {states['unknown']:12,} {states['idle']:14,}"
        yield f"{counts}  {printable(row.rule)}"


def rule_rows(report: Report) -> list[RuleRow]:
    """Count the traces in which each rule applied, was broken and was unknown. The worst rule comes first."""
    rows = []
    for rule, results in results_by_rule(report.traces).items():
        verdicts = Counter(result.verdict for result in results)
        applied = sum(result.verdict != "unknown" and result.checked > 0 for result in results)
        rows.append(RuleRow(rule, applied, verdicts["fail"], verdicts["unknown"]))
    return sorted(rows, key=lambda row: (-row.broken, -row.broken / max(row.applied, 1), -row.applied))


def _notes(report: Report) -> Iterator[str]:
    notes = list(dict.fromkeys(f"warning: {warning}" for trace in report.traces for warning in trace.warnings))
    for trace in report.traces:
        if trace.transcripts is not None:
            notes.append(f"{trace.path}: joined with {plural(len(trace.transcripts), 'transcript')}.")
    if unknown := sum(trace.stats.unknown_records for trace in report.traces):
        notes.append(f"Skipped {plural(unknown, 'record')} of a type that skillcheck doesn't read.")
    if report.skipped:
        them = "it" if report.skipped == 1 else "them"
        notes.append(f"Skipped {plural(report.skipped, 'file')} with no trace in {them}.")
    if accepted := sum(trace.baselined for trace in report.traces):
        notes.append(f"The baseline accepts {plural(accepted, 'finding')}.")
    notes += [f"stale baseline entry: {entry.trace}: {entry.rule}: {entry.message}" for entry in report.stale]
    if report.stale:
        notes.append("A stale entry matches no finding any more. --update-baseline removes it.")
    if report.errors:
        notes.append(f"{plural(len(report.errors), 'input')} could not be checked.")
    notes += report.notes
    if notes:
        yield ""
        yield from notes
