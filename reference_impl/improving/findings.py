"""What the worker is shown of a scoring: the training runs, and never a held-out one.

It is written beside the skill, so it is kept or reverted with the skill, and always describes the best one.
"""

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

from skillspec.core.files import replace_file
from skillspec.core.masking import mask
from skillspec.core.report import TraceReport
from skillspec.core.spec import Spec
from skillspec.core.wording import plural, shorten
from skillspec.reference_impl.improving.grading import Graded, mean_score, trace_name

RUNS_FOLDER: Final = "past-runs"
FINDINGS_PAGE: Final = f"{RUNS_FOLDER}/findings.md"
_SCORED_SKILL: Final = f"{RUNS_FOLDER}/skill.sha256"
_MOST_FOR_A_RULE: Final = 5


def findings_page(runs: Sequence[Graded], sessions: Sequence[TraceReport], locked: Spec) -> str:
    training = _training(runs)
    lines = ["# Findings", "", f"The skill scores {mean_score(training):.3f} on the training tasks."]
    for run in training:
        lines += ["", f"## {trace_name(run.trial)} scores {run.score:.2f}", "", *_faults(run)]
    if sessions:
        lines += ["", f"## In {plural(len(sessions), 'session')} that the owner supplied", ""]
        lines += list(_breaches(sessions)) or ["- No locked rule was broken."]
    lines += ["", "## The locked rules", ""]
    for rule in locked.rules:
        sentence = rule.source.text if rule.source else ""
        lines.append(f"- {rule.id}: {shorten(sentence, 300)}".removesuffix(": "))
    return mask("\n".join(lines) + "\n")


def publish(place: Path, page: str, runs: Sequence[Graded], skill_digest: str) -> None:
    shutil.rmtree(place / RUNS_FOLDER, ignore_errors=True)
    save_traces(place / RUNS_FOLDER, _training(runs))
    replace_file(place / FINDINGS_PAGE, page.encode(errors="replace"))
    replace_file(place / _SCORED_SKILL, skill_digest.encode())


def was_scored(place: Path, skill_digest: str) -> bool:
    path = place / _SCORED_SKILL
    return path.is_file() and path.read_bytes() == skill_digest.encode()


def save_traces(folder: Path, runs: Sequence[Graded]) -> None:
    for run in runs:
        replace_file(folder / trace_name(run.trial), run.trial.trace)


def _training(runs: Sequence[Graded]) -> list[Graded]:
    return [run for run in runs if not run.trial.exercise.is_held_out]


def _faults(run: Graded) -> list[str]:
    lines = []
    if run.trial.failure:
        lines.append(f"- The task is not done: {shorten(run.trial.failure, 700)}")
    if run.report:
        lines += _breaches([run.report])
        undecided = [rule for rule in run.unkept if run.report.rules[rule].verdict == "unknown"]
        lines += [f"- {rule} may be broken: {run.report.rules[rule].reason}" for rule in undecided]
    return lines or ["- Nothing went wrong."]


def _breaches(reports: Sequence[TraceReport]) -> Iterator[str]:
    findings = [finding for report in reports for finding in report.findings]
    for rule in dict.fromkeys(finding.rule for finding in findings):
        own = [finding for finding in findings if finding.rule == rule]
        yield f"- {rule} is broken {plural(len(own), 'time')}:"
        yield from (f"  - {shorten(finding.message, 300)}" for finding in own[:_MOST_FOR_A_RULE])
