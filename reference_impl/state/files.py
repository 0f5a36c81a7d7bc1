"""The protocol's files under state/. They are a view of the trace, and are rebuilt from it after a crash."""

import os
import shutil
import time
from pathlib import Path
from typing import Final, Literal

import msgspec
from msgspec import Struct

from skillspec.reference_impl.state.fold import State
from skillspec.reference_impl.state.journal import Record, encode

STATE_VERSION: Final = 1
SPEC_FILE: Final = "state/task_spec.md"
PROGRESS_FILE: Final = "state/progress.json"
FINDINGS_FILE: Final = "state/findings.jsonl"
DIRECTIONS_FILE: Final = "state/directions_tried.json"
LOG_FILE: Final = "state/iteration_log.jsonl"
LEDGER_FILE: Final = "state/decisions.jsonl"
OWN_FILES: Final = (PROGRESS_FILE, FINDINGS_FILE, DIRECTIONS_FILE, LOG_FILE, LEDGER_FILE)

Status = Literal["running", "waiting", "completed", "stopped", "failed", "abandoned"]


class Progress(Struct, kw_only=True):
    """state/progress.json. `iteration` is the open one, else the last. `metric` is that of the folder's files."""

    version: int
    task: str
    status: Status
    iteration: int
    total_findings: int
    stale_count: int
    metric: float | None
    flagged: bool
    detail: str | None
    best_attempt: str | None = None
    tokens: int = 0
    cost_usd: float | None = None
    stages_passed: list[str] = []


class Directions(Struct, kw_only=True):
    """state/directions_tried.json."""

    version: int
    directions: list[str]


class FindingLine(Struct, kw_only=True):
    """A line of state/findings.jsonl. The other fields that the worker reported are kept."""

    version: int
    ts: str
    iteration: int
    text: str
    attempt: str | None = None
    decision: Literal["kept", "reverted"] | None = None  # About its attempt.
    measured: float | None = None  # The metric of its attempt.


class IterationLine(Struct, kw_only=True):
    """A line of state/iteration_log.jsonl."""

    version: int
    ts: str
    iteration: int
    direction: str
    new_findings: int
    stale_count: int
    metric: float | None = None
    valid: bool | None = None


class DecisionLine(Struct, kw_only=True):
    """A line of state/decisions.jsonl. The cost is this attempt's own."""

    version: int
    ts: str
    iteration: int
    attempt: str
    direction: str | None = None
    metric: float | None = None
    decision: Literal["baseline", "kept", "reverted"]
    reason: str
    tokens: int = 0
    cost_usd: float | None = None
    seconds: float
    commit: str


def progress_of(task: str, state: State) -> Progress:
    awaited = [each for each in state.failures.values() if each.needs_a_person and "notify" in each.steps]
    status: Status = state.ending["status"] if state.ending else "waiting" if awaited else "running"
    trouble = f"{awaited[0].id}: {awaited[0].detail}" if awaited else None
    return Progress(
        version=STATE_VERSION,
        task=task,
        status=status,
        iteration=state.iteration,
        total_findings=len(state.findings),
        stale_count=state.stale_count,
        metric=state.metric,
        flagged=state.flagged,
        detail=state.ending.get("detail") if state.ending else trouble,
        best_attempt=state.ledger.best["attempt"] if state.ledger.best else None,
        tokens=state.spend.tokens,
        cost_usd=state.spend.usd,
        stages_passed=state.stages.passed,
    )


def rendered(task: str, state: State, with_history: bool) -> dict[str, bytes]:
    """progress.json comes last, so that it never announces what the other files lack."""
    directions = Directions(version=STATE_VERSION, directions=state.directions)
    history = {FINDINGS_FILE: state.findings.values(), LOG_FILE: state.log} if with_history else {}
    decisions = state.ledger.decisions
    return {
        **{name: b"".join(map(_line, records)) for name, records in history.items()},
        **({LEDGER_FILE: b"".join(map(_decision_line, decisions))} if decisions else {}),
        DIRECTIONS_FILE: encode(msgspec.to_builtins(directions)),
        PROGRESS_FILE: encode(msgspec.to_builtins(progress_of(task, state))),
    }


def set_aside(folder: Path) -> str | None:
    """Before a first start: files that no trace can rebuild are someone's work. Returns where they went, if any."""
    if not (found := [folder / name for name in OWN_FILES if os.path.lexists(folder / name)]):
        return None
    place = time.strftime("logs/state-%Y%m%dT%H%M%SZ", time.gmtime())
    (folder / place).mkdir(exist_ok=True)
    for path in found:
        shutil.move(path, folder / place / path.name)
    return place


def remove_half_written(folder: Path) -> None:
    for path in (folder / name for name in (*OWN_FILES, SPEC_FILE)):
        for temporary in path.parent.glob(f".{path.name}.*.tmp"):
            temporary.unlink()


def _decision_line(record: Record) -> bytes:
    return encode(msgspec.to_builtins(msgspec.convert({**record, "version": STATE_VERSION}, DecisionLine)))


def _line(record: Record) -> bytes:
    own = {key: value for key, value in record.items() if key not in ("event", "source", "task", "purpose", "version")}
    return encode({"version": STATE_VERSION, **own})
