"""Run a stage's gate, on a paper whose generated files are up to the trace."""

import json
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Final

from skillspec.core.wording import shorten
from skillspec.reference_impl.paper import generated
from skillspec.reference_impl.paper.floats import floats_of
from skillspec.reference_impl.paper.results import experiments_of, results_of
from skillspec.reference_impl.processes import describe_status
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.journal import Record, encode
from skillspec.reference_impl.state.stages import Stage

_OUTPUT: Final = "logs/paper"  # The latest citation report and PDF.
_MOST_FAULTS: Final = 60


def run_gate(run: Run, stage: Stage) -> None:
    """One event stands for all its checks, so a check that the user drops can't stay failed in the trace."""
    run.undo_protected()
    faults = _paper_faults(run, stage) if stage.paper_gates else []
    if stage.gate:
        status, output, error = run.command(stage.gate)
        if status != 0:
            said = (output + error).strip()[-3000:]
            faults.insert(0, ("command", f"it {describe_status(status)}: {said}".removesuffix(": ")))
        run.undo_protected()
    if faults and stage.kind == "experiment":
        faults += _failed_trials(run)
    failed = list(dict.fromkeys(check for check, _ in faults))
    lines = [f"{check}: {message}" for check, message in faults[:_MOST_FAULTS]]
    run.emit("validation", ok=not faults, check="gate")
    run.emit("gate", name=stage.name, stage=stage.name, ok=not faults, failed=failed, faults=lines)


def publish(run: Run) -> None:
    paper, state = run.settings.paper, run.state
    if paper is None:
        return
    files = {generated.CITATIONS: _output(run, generated.CITATIONS), generated.REVIEWS: _lines(state.stages.reviews)}
    if run.settings.has_experiment_stage:
        files |= _measured_files(run)
    files = {f"{paper}/{name}": data for name, data in files.items()}
    files[generated.PDF] = _output(run, generated.PDF)
    run.generated.publish({name: data for name, data in files.items() if data}, run.emit)


def _measured_files(run: Run) -> dict[str, bytes]:
    files = {generated.EXPERIMENTS: _lines(experiments_of(run.state))}
    # While the search goes on, a table of results would name a best attempt that may yet be beaten.
    results = results_of(run.state) if run.state.stages.has_final_results else None
    if results:
        files[generated.RESULTS] = json.dumps(results, indent=1).encode() + b"\n"
        files |= {f"{generated.FLOATS}/{name}": text.encode() for name, text in floats_of(results).items()}
    return files


def _failed_trials(run: Run) -> list[tuple[str, str]]:
    failures = ((each["attempt"], fault) for each in experiments_of(run.state) for fault in each["failed_trials"][-1:])
    return [("experiment.trials", f"in a trial of attempt {attempt}, {fault}") for attempt, fault in failures]


def _paper_faults(run: Run, stage: Stage) -> list[tuple[str, str]]:
    from skillspec.reference_impl.paper import judge

    paper, output = str(run.settings.paper), run.folder / _OUTPUT
    output.mkdir(exist_ok=True)
    faults = _check_citations(run, Path(paper)) if {"literature", "final"} & set(stage.paper_gates) else []
    publish(run)
    (output / judge.VERDICT).unlink(missing_ok=True)
    # -P keeps a `skillspec` folder among the worker's files from standing in for the checker.
    status, _, error = run.command([sys.executable, "-P", "-m", judge.__name__, paper, _OUTPUT, *stage.paper_gates])
    if status != 0:
        return [("paper", f"the check {describe_status(status)}: {error.strip()[-300:]}")]
    publish(run)
    found = json.loads((output / judge.VERDICT).read_bytes())
    return faults + [(check, shorten(message, 400)) for check, message in found]


def _check_citations(run: Run, paper: Path) -> list[tuple[str, str]]:
    report = run.folder / _OUTPUT / generated.CITATIONS
    report.unlink(missing_ok=True)
    files = sorted(str(path.relative_to(run.folder)) for path in (run.folder / paper).rglob("*.bib"))
    if not files:
        return []
    argv = [sys.executable, "-P", "-m", "skillspec", "cite", *files, *run.settings.cite]
    status, _, error = run.command([*argv, "--format", "json", "--output", str(report)])
    if report.exists():
        return []
    return [("literature.verified", f"the citation check {describe_status(status)}: {error.strip()[-300:]}")]


def _output(run: Run, name: str) -> bytes:
    path = run.folder / _OUTPUT / name
    return path.read_bytes() if path.is_file() else b""


def _lines(records: Iterable[Record]) -> bytes:
    return b"".join(encode({"version": 1, **record}) for record in records)
