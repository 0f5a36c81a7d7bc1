"""The gates' report for a person at a terminal."""

from collections import Counter
from collections.abc import Iterator
from typing import Final

from skillspec.core.escape import printable
from skillspec.core.wording import plural
from skillspec.paper.report import Check, PaperReport
from skillspec.reporters.text import paint

_SHOWN_PER_CHECK: Final = 25
_STYLES: Final = {"pass": "good", "fail": "error", "unknown": "warning"}


def render(report: PaperReport, *, colour: bool = False) -> str:
    lines = [paint(f"Checked {printable(report.main)} against the {report.preset} preset", "bold", colour), ""]
    for name, gate in report.gates.items():
        lines.append(f"{name}: {paint(gate.verdict, _STYLES[gate.verdict], colour)}")
        for label, check in gate.checks.items():
            verdict = paint(f"{check.verdict:7}", _STYLES[check.verdict], colour)
            figure = "?" if check.figure is None else f"{round(check.figure, 3):g}"
            lines.append(f"  {verdict}  {label:18} {figure:>5}  ({check.threshold})")
            lines += (f"      {printable(detail)}" for detail in _details(check))
    counts = Counter(gate.verdict for gate in report.gates.values())
    summary = f"{counts['fail']} failed, {counts['pass']} passed, {counts['unknown']} unknown"
    lines += ["", paint(f"{plural(len(report.gates), 'gate')}: {summary}", _STYLES[report.verdict], colour)]
    return "\n".join(lines) + "\n"


def _details(check: Check) -> Iterator[str]:
    if check.reason:
        yield check.reason
    for fault in check.faults[:_SHOWN_PER_CHECK]:
        yield f"{fault.file}:{fault.line}: {fault.message}" if fault.line else f"{fault.file}: {fault.message}"
    if len(check.faults) > _SHOWN_PER_CHECK:
        yield f"{len(check.faults) - _SHOWN_PER_CHECK:,} more; --format json lists them all"
