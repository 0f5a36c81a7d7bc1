"""The loop's `validate` and `metric`."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Final, NamedTuple

from skillspec.core.spec import Spec
from skillspec.reference_impl.improving import findings, grading, locking
from skillspec.reference_impl.improving.bench import SESSIONS_FOLDER, Bench, load_bench, visible_entries
from skillspec.reference_impl.improving.recording import Account, Unscored
from skillspec.reference_impl.improving.trials import Trial, run_trial
from skillspec.reference_impl.state.task import load_task

_HELD_OUT_RUNS: Final = ".runs"


class Evaluation(NamedTuple):
    runs: list[grading.Graded]
    page: str
    skill_digest: str

    @property
    def held_out(self) -> float:
        return grading.mean_score([run for run in self.runs if run.trial.exercise.is_held_out])


def open_bench(home: Path, place: Path) -> Bench:
    bench, task = load_bench(home, place), load_task(home)
    locking.require_protection(bench, task)
    # The metric is given the worker's key for an agent that shares it. Nothing else that we start needs it.
    for name in set(task.worker.key_variables()) - set(bench.settings.agent.key_variables()):
        os.environ.pop(name, None)
    return bench


def validate(bench: Bench) -> Spec:
    """Give the locked rules. Raises Unscored if the skill no longer states them all."""
    locked = locking.locked_spec(bench)
    if lost := locking.lost_rules(bench.skill, locked):
        raise Unscored(f"the skill must still state every locked rule: {'; '.join(lost)}")
    return locked


def evaluate(bench: Bench, account: Account, *, is_attempt: bool, say: Callable[[str], None]) -> Evaluation:
    locked = validate(bench)
    skill_digest = locking.digest_of(bench.skill.parent)
    if is_attempt and findings.was_scored(bench.place, skill_digest):
        raise Unscored("the skill is unchanged, so any gain would be luck")
    rules = bench.home / locking.RULES_LOCK if locked.rules else None
    sessions = []
    # These are read first, so that a bad file is found before anything is spent.
    if rules and visible_entries(bench.home / SESSIONS_FOLDER):
        sessions = grading.skillcheck(bench.home / SESSIONS_FOLDER, rules)

    trials: list[Trial] = []
    for exercise in bench.exercises:
        for number in range(1, bench.settings.repeats + 1):
            say(f"run {len(trials) + 1} of {len(bench.exercises) * bench.settings.repeats}")
            trials.append(run_trial(bench, exercise, number, locked.name, account))
    locking.locked_spec(bench)  # An agent with a shell could have changed a held-out task meanwhile.
    runs = grading.grade(trials, rules)
    hidden = [run for run in runs if run.trial.exercise.is_held_out]
    label = os.environ.get("SKILLRUN_ATTEMPT") or "baseline"
    findings.save_traces(bench.held_out / _HELD_OUT_RUNS / label, hidden)
    return Evaluation(runs, findings.findings_page(runs, sessions, locked), skill_digest)
