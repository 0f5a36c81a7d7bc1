"""Measure the baseline and the best attempt again, for the spread and the interval that a paper needs."""

from skillspec.core.wording import listed
from skillspec.reference_impl.orchestration import scoring
from skillspec.reference_impl.orchestration.attempts import Attempts
from skillspec.reference_impl.runtime import Run


def is_due(run: Run) -> bool:
    """Whether the files that the folder holds still lack a trial."""
    best = run.state.ledger.best
    if run.settings.paper is None or best is None or "metric" not in best:
        return False
    measurement = run.state.stages.measurements.get(best["attempt"])
    return measurement is None or not measurement.is_complete(run.settings.trials)


def run_one(run: Run, attempts: Attempts) -> None:
    best, measurements = run.state.ledger.best, run.state.stages.measurements
    assert best
    name = best["attempt"]
    if name not in measurements:
        run.emit("hypothesis", attempt=name, commit=best["commit"], text=_hypothesis(run))
        run.clock.sleep(0.002)  # The trace's times are in milliseconds, and must show which came first.
    number = len(measurements[name].metrics) + len(measurements[name].faults) + 1
    run.undo_protected()
    run.emit("trial_start", attempt=name, trial=number)
    metric, fault = scoring.measure(run, trial=number)
    if tampered := scoring.tampered_with(run, run.undo_protected()):
        metric, fault = None, f"{listed(tampered)} changed while it was measured"
    attempts.settle(is_expected=True)
    run.emit("trial", attempt=name, trial=number, metric=metric, detail=fault)


def _hypothesis(run: Run) -> str:
    ledger = run.state.ledger
    assert ledger.best
    assert ledger.baseline
    if ledger.best is ledger.baseline or "metric" not in ledger.baseline:
        return f"In fresh trials, the files of attempt {ledger.best['attempt']} score about {ledger.best_metric:g}."
    better = "higher" if run.limits.higher_is_better else "lower"
    return (
        f"In fresh trials, the mean of attempt {ledger.best['attempt']} is {better} than the baseline's. "
        f"Its last change was: {ledger.best['direction']}"
    )
