"""All that a check tells of one rule, as lines that a table can hold."""

from tests.traces import e, run

LOST = "some records were lost"


def told(rule, events, **options):
    """The verdict and count, then the reason, or each finding with its related places in brackets."""
    report = run(events, **options)
    result = report.rules[rule]
    lines = [f"{result.verdict}, {result.checked} checked", *([result.reason] if result.reason else [])]
    for finding in report.findings:
        if finding.rule == rule:
            places = "".join(f" [{place.file}:{place.line} {place.message}]" for place in finding.related)
            lines.append(f"{finding.file}:{finding.line} {finding.severity}: {finding.message}{places}")
    return lines


def gap(*names, **fields):
    """Events of these names may have happened here, unrecorded."""
    return e("evidence_gap", events=list(names), reason=LOST, **fields)


def with_gap(events, line, *names):
    """The events, with a gap after this line."""
    return [*events[:line], gap(*names), *events[line:]]
