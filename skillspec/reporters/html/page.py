"""`--format html`: one page that loads nothing and runs no script."""

from collections import Counter
from typing import Final, NamedTuple

from skillspec.core.escape import printable
from skillspec.core.report import Finding, Mark, Related, Report, TraceReport, evidence_key
from skillspec.core.times import describe_duration
from skillspec.core.wording import shorten
from skillspec.reporters.html.chart import Chart, Pin, chart, compact
from skillspec.reporters.html.curve import Curve, curve, metric_text
from skillspec.reporters.html.templating import page_environment
from skillspec.reporters.text import STATES, rule_rows, state_of

_MAX_ROWS: Final = 500  # In the table of traces.
_MAX_SECTIONS: Final = 30
_MAX_SHAPES: Final = 12_000  # On the page. The chart that passes it is the last.
_MAX_FINDINGS: Final = 500  # On the page, but every broken rule of a section shows one.
_MAX_PER_RULE: Final = 25
_MAX_TEXT: Final = 1500


class Group(NamedTuple):
    """One rule's findings in one trace."""

    rule: str
    anchor: str
    total: int
    shown: list[tuple[str, Finding]]  # With their anchors.


class Section(NamedTuple):
    trace: TraceReport
    anchor: str
    groups: list[Group]
    charts: list[Chart]
    curves: list[Curve]


def render(report: Report) -> str:
    environment = page_environment(__package__, clean=_clean)
    environment.filters.update(
        duration=_duration, number=_number, compact=_compact, metric=metric_text, dollars=_dollars
    )
    environment.globals.update(
        state=state_of, STATES=STATES, quote=_quote, place=_place, count_findings=_count_findings
    )
    traces = sorted(
        report.traces, key=lambda each: (not each.findings, ("fail", "unknown", "pass").index(each.verdict))
    )
    sections = _sections(traces[:_MAX_SECTIONS])
    rules = report.rules
    return environment.get_template("page.html").render(
        report=report,
        many=len(traces) > 1,
        traces=traces[:_MAX_ROWS],
        sections=sections,
        rules=rules,
        rows=sorted(rule_rows(report), key=lambda row: list(STATES).index(state_of(rules[row.rule]))),
        states=Counter(map(state_of, rules.values())),
        anchors={group.rule: group.anchor for section in reversed(sections) for group in section.groups},
        findings=sum(map(_count_findings, traces)),
        events=sum(trace.stats.events for trace in traces),
        tokens=sum(_tokens(trace) for trace in traces),
        warnings=list(dict.fromkeys(warning for trace in traces for warning in trace.warnings)),
    )


def _sections(traces: list[TraceReport]) -> list[Section]:
    sections, shapes = [], 0
    broken = sum(len({finding.rule for finding in trace.findings}) for trace in traces)
    per_rule = max(1, min(_MAX_PER_RULE, _MAX_FINDINGS // max(broken, 1)))
    for number, trace in enumerate(traces, 1):
        anchor = f"t{number}"
        groups, pins = _group(trace, anchor, per_rule)
        charts, curves = [], []
        if timeline := trace.timeline:
            for task in timeline.tasks:
                if shapes < _MAX_SHAPES:
                    if task.attempts:
                        curves.append(curve(task, task.attempts))
                        shapes += len(task.attempts.shown)
                    charts.append(chart(task, timeline.limits, pins.get(task.name, [])))
                    shapes += sum(len(lane.shapes) for lane in charts[-1].lanes)
        sections.append(Section(trace, anchor, groups, [each for each in charts if each.lanes], curves))
    return sections


def _group(trace: TraceReport, prefix: str, per_rule: int) -> tuple[list[Group], dict[str | None, list[Pin]]]:
    """Group the findings by rule, for the list, and by task, for the timeline."""
    groups: dict[str, Group] = {}
    pins: dict[str | None, list[Pin]] = {}
    counts = Counter(finding.rule for finding in trace.findings)
    tasks = trace.timeline.tasks if trace.timeline else []
    for number, finding in enumerate(sorted(trace.findings, key=lambda finding: finding.severity != "error"), 1):
        rule = finding.rule
        if rule not in groups:
            groups[rule] = Group(rule, f"{prefix}-r{len(groups) + 1}", counts[rule] + trace.rules[rule].omitted, [])
        anchor = ""
        if len(groups[rule].shown) < per_rule:
            anchor = f"{prefix}-f{number}"
            groups[rule].shown.append((anchor, finding))
        if at := _quote(trace, rule, finding):
            pin = Pin(at, f"{rule}: {shorten(finding.message, 120)}", finding.severity, anchor)
            pins.setdefault(tasks[0].name if len(tasks) == 1 else finding.task, []).append(pin)
    return list(groups.values()), pins


def _clean(text: str) -> str:
    if len(text) > _MAX_TEXT:
        text = text[:_MAX_TEXT] + "…"
    return printable(text)


def _quote(trace: TraceReport, rule: str, at: Finding | Related) -> Mark | None:
    return trace.timeline.evidence.get(evidence_key(rule, at.file, at.line)) if trace.timeline else None


def _place(trace: TraceReport, at: Finding | Related) -> str:
    file = at.file.removeprefix(trace.path + "/")
    if not at.line:
        return file
    return f"line {at.line}" if at.file == trace.path else f"{file}:{at.line}"


def _count_findings(trace: TraceReport) -> int:
    return len(trace.findings) + sum(trace.rules[rule].omitted for rule in {each.rule for each in trace.findings})


def _tokens(trace: TraceReport) -> int:
    return (trace.stats.input_tokens or 0) + (trace.stats.output_tokens or 0)


def _number(value: int | None) -> str:
    return "unknown" if value is None else f"{value:,}"


def _compact(value: int | None) -> str:
    return compact(min(value, 1e300)) if value else "unknown"


def _dollars(value: float | None) -> str:
    if value is None:
        return "unknown"
    return f"${value:.2g}" if 0 < value < 0.01 else f"${value:,.2f}"


def _duration(seconds: float | None) -> str:
    if seconds is None or not 0 <= seconds < 1e12:
        return "unknown"
    return describe_duration(round(seconds) if seconds < 3600 else round(seconds / 60) * 60)
