"""The pipeline: read a trace, run the engine over it, and make the report."""

from collections.abc import Sequence
from pathlib import Path

from skillspec.engine.run import Run
from skillspec.errors import InputError, NotATraceError
from skillspec.plan import Plan
from skillspec.readers.traces import Trace, open_trace
from skillspec.report import REPORT_VERSION, Report, RuleResult, TraceReport, Unusable, Verdict, worst
from skillspec.rules import ALWAYS_ON
from skillspec.rules.integrity import StateConsistent
from skillspec.wording import listed


def check_trace(trace: Trace, plan: Plan, *, live: bool = False) -> TraceReport:
    run = Run(plan.checks, plan.always_on, live=live)
    run.feed(trace.events)
    rules, findings = run.finish()
    stats = run.stats()
    if not stats.events and not findings:
        raise NotATraceError("the trace holds no events", trace.path)
    stats.unknown_records = trace.source.unknown_records if trace.source else 0

    state = rules.get(StateConsistent.id)
    if state and not state.checked and state.verdict == "pass":
        del rules[StateConsistent.id]  # There were no state files to compare.
        if StateConsistent.id in plan.required:
            rules[StateConsistent.id] = RuleResult(verdict="unknown", checked=0, reason="this is not a task directory")

    failed = any(finding.severity == "error" for finding in findings)
    undecided = None if failed else _why_undecided(rules, plan)
    return TraceReport(
        path=trace.path,
        format=trace.format,
        verdict="fail" if failed else "unknown" if undecided else "pass",
        stats=stats,
        rules=rules,
        findings=findings,
        undecided=undecided,
    )


def check_paths(paths: Sequence[Path], plan: Plan, *, live: bool = False, input_format: str | None = None) -> Report:
    """Check each path. One that can't be used is listed in the report, and doesn't stop the rest."""
    traces, errors = [], []
    for path in paths:
        try:
            traces.append(check_trace(open_trace(path, input_format), plan, live=live))
        except InputError as error:
            errors.append(Unusable(path=str(path), message=str(error)))
    return make_report(plan, traces, errors)


def make_report(plan: Plan, traces: list[TraceReport], errors: Sequence[Unusable] = (), skipped: int = 0) -> Report:
    verdicts: list[Verdict] = [trace.verdict for trace in traces]
    return Report(
        version=REPORT_VERSION,
        verdict=worst([*verdicts, "unknown"] if errors else verdicts),
        skills=[skill.spec.name for skill in plan.skills],
        traces=traces,
        errors=tuple(errors),
        skipped=skipped,
    )


def _why_undecided(rules: dict[str, RuleResult], plan: Plan) -> str | None:
    if unknown := [key for key, result in rules.items() if key in plan.required and result.verdict == "unknown"]:
        return f"{listed(unknown)} {'is' if len(unknown) == 1 else 'are'} required, and undecided"
    if not plan.checks:
        return "no rule of a skill is in force; `skillcheck compile` shows what the skill states"
    if all(result.verdict == "unknown" for key, result in rules.items() if key not in ALWAYS_ON):
        return "the trace decides none of the skill's rules"
    return None
