"""results.json and experiments.jsonl. Every figure in them is a measurement in the trace, or follows from some."""

import math
from statistics import fmean, stdev
from typing import Final

from skillspec.reference_impl.state.fold import State
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.state.stages import Measurement

# Student's t for a two-sided 95% interval, for 1 to 29 degrees of freedom.
_T_95: Final = (
    *(12.706, 4.303, 3.182, 2.776, 2.571, 2.447, 2.365, 2.306, 2.262, 2.228, 2.201, 2.179, 2.160, 2.145, 2.131),
    *(2.120, 2.110, 2.101, 2.093, 2.086, 2.080, 2.074, 2.069, 2.064, 2.060, 2.056, 2.052, 2.048, 2.045),
)


def results_of(state: State) -> Record | None:
    """None until the best attempt has been measured again. Only the attempts since the latest baseline compare."""
    ledger, measurements = state.ledger, state.stages.measurements
    if ledger.baseline is None or ledger.best is None:
        return None
    best = _summary(measurements.get(ledger.best["attempt"]))
    if best is None:
        return None
    search = ledger.decisions[ledger.decisions.index(ledger.baseline) :]
    counts = {word: sum(each["decision"] == word for each in search) for word in ("kept", "reverted")}
    results = {"version": 1, "higher_is_better": ledger.baseline["higher_is_better"], "best": best}
    if baseline := _summary(measurements.get(ledger.baseline["attempt"])):
        results["baseline"] = baseline
        if ledger.best is not ledger.baseline:
            results["gain"] = _gain(best, baseline, ledger.baseline["higher_is_better"])
    shown = ("direction", "decision", "metric", "reason", "commit")
    attempts = {each["attempt"]: {key: each[key] for key in shown if key in each} for each in search}
    return {**results, "search": {"attempts": len(search) - 1, **counts}, "attempts": attempts}


def experiments_of(state: State) -> list[Record]:
    ledger, records = state.ledger, {}
    for name, decision in (("best", ledger.best), ("baseline", ledger.baseline)):
        measurement = state.stages.measurements.get(decision["attempt"]) if decision else None
        if decision and measurement:
            records[decision["attempt"]] = _experiment(name, measurement)
    return list(reversed(records.values()))


def _experiment(name: str, measurement: Measurement) -> Record:
    registration = measurement.registration
    record = {
        "name": name,
        "attempt": registration["attempt"],
        "commit": registration["commit"],
        "hypothesis": registration["text"],
        "registered": registration["ts"],
        "started": measurement.started,
        "trials": measurement.metrics,
        "failed_trials": measurement.faults,
    }
    if summary := _summary(measurement):
        record |= {"spread": summary["spread"], "interval": [summary["low"], summary["high"]]}
    return record


def _summary(measurement: Measurement | None) -> Record | None:
    """The score that won the search is left out: it was picked for being good, so it flatters the attempt."""
    if measurement is None or len(measurement.metrics) < 2:
        return None
    metrics = measurement.metrics
    spread = stdev(metrics)
    mean = fmean(metrics) if spread else metrics[0]
    return {
        "attempt": measurement.registration["attempt"],
        **_with_interval(mean, spread / math.sqrt(len(metrics)), len(metrics)),
        "spread": spread,
        "count": len(metrics),
        "failed": len(measurement.faults),
        "trials": metrics,
    }


def _gain(best: Record, baseline: Record, higher_is_better: bool) -> Record:
    """The smaller sample sets the degrees of freedom, so the interval is no narrower than Welch's."""
    difference = best["mean"] - baseline["mean"]
    error = math.hypot(*(each["spread"] / math.sqrt(each["count"]) for each in (best, baseline)))
    gain = _with_interval(difference if higher_is_better else -difference, error, min(best["count"], baseline["count"]))
    return {**gain, "confirmed": gain["low"] > 0}


def _with_interval(mean: float, error: float, count: int) -> dict[str, float]:
    margin = _T_95[count - 2] * error
    return {"mean": mean, "low": mean - margin, "high": mean + margin}
