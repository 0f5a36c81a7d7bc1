"""Score the runs, by each task's check and by `skillcheck` against the locked rules."""

import math
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from skillspec.core.errors import InputError
from skillspec.core.files import read_versioned, replace_file
from skillspec.core.report import REPORT_VERSION, Report, TraceReport
from skillspec.reference_impl.improving.trials import Trial
from skillspec.reference_impl.processes import run_command

_DIGITS: Final = 6  # Equal runs in another order must give an equal score.


@dataclass(frozen=True)
class Graded:
    trial: Trial
    report: TraceReport | None  # None if the skill has no rule.

    @property
    def unkept(self) -> list[str]:
        """An undecided rule counts, or a skill could win by hiding what the agent does.

        One that needs events which no run records says nothing about the skill.
        """
        results = self.report.rules if self.report else {}
        return [rule for rule, result in results.items() if result.verdict != "pass" and not result.missing]

    @property
    def score(self) -> float:
        """An idle agent breaks no rule, so keeping the rules earns nothing unless the task is done."""
        return 0.0 if self.trial.failure else 1 / (1 + len(self.unkept))


def trace_name(trial: Trial) -> str:
    return f"{trial.exercise.name}-{trial.number}.jsonl"


def grade(trials: Sequence[Trial], rules: Path | None) -> list[Graded]:
    if rules is None:
        return [Graded(trial, None) for trial in trials]
    with tempfile.TemporaryDirectory(prefix="skillrun-traces-") as scratch:
        for number, trial in enumerate(trials):
            replace_file(Path(scratch, f"{number}.jsonl"), trial.trace)
        by_number = {int(Path(each.path).stem): each for each in skillcheck(Path(scratch), rules)}
    return [Graded(trial, by_number[number]) for number, trial in enumerate(trials)]


def skillcheck(traces: Path, rules: Path) -> list[TraceReport]:
    with tempfile.TemporaryDirectory(prefix="skillrun-report-") as scratch:
        settings, output = Path(scratch, "skillspec.toml"), Path(scratch, "report.json")
        settings.touch()  # The settings of a project nearby might switch rules off.
        argv = [sys.executable, "-P", "-m", "skillspec", "check", str(traces), "--skill", str(rules)]
        done = run_command([*argv, "--config", str(settings), "--format", "json", "-o", str(output)], Path(scratch))
        if not output.is_file():
            raise InputError(f"skillcheck gave no report: {done.stderr.strip()[-300:]}", str(traces))
        report = read_versioned(output, Report, "report", REPORT_VERSION)
    if report.errors:
        raise InputError(report.errors[0].message)
    return report.traces


def mean_score(runs: Sequence[Graded]) -> float:
    return round(statistics.fmean(each.score for each in runs), _DIGITS)


def chance_gain(runs: Sequence[Graded]) -> float | None:
    """Twice the standard error of the difference between two scorings of one skill. It needs repeats."""
    by_task = defaultdict(list)
    for each in runs:
        by_task[each.trial.exercise].append(each.score)
    if len(by_task) == len(runs):
        return None
    variance = sum(statistics.variance(scores) / len(scores) for scores in by_task.values()) / len(by_task) ** 2
    return 2 * math.sqrt(2 * variance)
