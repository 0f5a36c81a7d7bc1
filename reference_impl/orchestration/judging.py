"""The orchestrator, never the worker, decides whether an iteration made progress."""

from typing import NamedTuple

from skillspec.reference_impl.orchestration import scoring
from skillspec.reference_impl.orchestration.attempts import Attempts
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.fold import Iteration


class Verdict(NamedTuple):
    has_progressed: bool
    new_findings: int
    metric: float | None
    valid: bool | None
    detail: str | None


def judge(run: Run, iteration: Iteration, attempts: Attempts) -> None:
    state = run.state
    verdict = _by_attempts(run, iteration, attempts) if iteration.attempts else _by_findings(run, iteration)
    for failure in list(state.failures.values()):
        if iteration.number not in failure.iterations and not failure.needs_a_person:
            run.emit("failure_resolved", id=failure.id, detail="an iteration ran without it")
    run.undo_protected()
    run.emit(
        "iteration_end",
        iteration=iteration.number,
        direction=" | ".join(iteration.directions),
        new_findings=verdict.new_findings,
        metric=verdict.metric,
        stale_count=run.limits.next_stale_count(state.stale_count, has_progressed=verdict.has_progressed),
        valid=verdict.valid,
        detail=verdict.detail,
    )


def _by_attempts(run: Run, iteration: Iteration, attempts: Attempts) -> Verdict:
    """Only a kept attempt is progress, and only its findings are counted, though the others stay on record."""
    attempts.judge(iteration)
    tried = list(iteration.attempts.values())
    if kept := [each for each in tried if each.is_kept]:
        new = sum(each["decision"] == "kept" for each in iteration.accepted_findings().values() if "attempt" in each)
        return Verdict(True, new, kept[-1].metric, kept[-1].score.get("valid"), None)
    if not any(each.score for each in tried):
        scoring.validate(run)  # The protocol asks for a validation in each iteration.
    measured = [each for each in tried if each.metric is not None]
    nearest = max(measured, key=lambda each: run.limits.gain(each.score["metric"], 0), default=tried[-1])
    return Verdict(False, 0, nearest.metric, nearest.score.get("valid"), f"reverted: {nearest.decision['reason']}")


def _by_findings(run: Run, iteration: Iteration) -> Verdict:
    """Where every change is kept, progress is a new finding and a metric that is no worse."""
    run.undo_protected()
    fault = scoring.validate(run)
    valid = (fault is None) if run.settings.validate else None
    run.undo_protected()
    metric, metric_fault = scoring.measure(run)
    # Work that fails the task's own validation or metric has shown nothing.
    new = 0 if valid is False or metric_fault else len(iteration.accepted_findings())
    last = run.state.metric
    has_fallen = metric is not None and last is not None and run.limits.is_worse(metric, last)
    detail = "; ".join(filter(None, (fault, metric_fault)))
    return Verdict(new > 0 and not has_fallen, new, metric, valid, detail or None)
