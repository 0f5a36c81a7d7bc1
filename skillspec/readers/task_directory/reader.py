"""A task directory: state/ and logs/, as the protocol lays them out. See docs/reference/task-directories.md."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Final

from skillspec.core.events import (
    TRACE_VERSION,
    Event,
    EvidenceGap,
    IterationEnd,
    IterationStart,
    TaskEnd,
    TaskStart,
    TraceStart,
)
from skillspec.core.files import reading
from skillspec.core.times import to_seconds
from skillspec.readers.decoding.source import Source
from skillspec.readers.task_directory import timeline as task_timeline
from skillspec.readers.task_directory.logs import ITERATION_LOG, Entry, read_log
from skillspec.readers.task_directory.state import STATE_FILES, State

TRACE: Final = "trace.jsonl"
# By authority: where two of them end the same iteration, the earlier one is believed.
LOG_FILES: Final = ("orchestrator.jsonl", TRACE, "work.jsonl", "heartbeat.jsonl")


def is_task_directory(path: Path) -> bool:
    try:
        return any(file.is_file() for file in _own_files(path))
    except OSError:
        return False


def read_directory(path: Path) -> Iterator[Event]:
    with reading(path):
        yield from _events(path)


def _events(path: Path) -> Iterator[Event]:
    state = State(path / "state")
    iteration_log = read_log(path / "state" / ITERATION_LOG)
    logged = [entry.event for entry in iteration_log]
    events = _read_native(path / "logs" / TRACE) if _has_whole_trace(path) else _read_logs(path, iteration_log, state)
    first = next(events)
    # The state files come before any path: they show whose state/ and logs/ a relative one names.
    opening = [first, *state.files()] if type(first) is TraceStart else [*state.files(), first]
    open_iteration = None
    for event in chain(opening, events):
        if type(event) is IterationStart:
            open_iteration = event.iteration
        elif type(event) is IterationEnd:
            open_iteration = None
        yield event
    yield from state.events(logged, open_iteration)


def _own_files(path: Path) -> list[Path]:
    return [path / "state" / name for name in STATE_FILES] + [path / "logs" / name for name in LOG_FILES]


def _has_whole_trace(path: Path) -> bool:
    """Whether logs/trace.jsonl tells the run, and isn't just a few events that an agent added to the other logs."""
    trace = path / "logs" / TRACE
    if not trace.is_file():
        return False
    has_events = False
    for event in _read_native(trace):
        if isinstance(event, TraceStart | IterationEnd):
            return True
        has_events = True
    others = [path / "state" / ITERATION_LOG, *(path / "logs" / name for name in LOG_FILES if name != TRACE)]
    return has_events and not any(file.is_file() and file.stat().st_size for file in others)


def _read_logs(path: Path, iteration_log: list[Entry], state: State) -> Iterator[Event]:
    entries = task_timeline.merge([iteration_log, *(read_log(path / "logs" / name) for name in LOG_FILES)])
    task_timeline.drop_running_totals(iteration_log, [state.findings.stated, *(state.findings.counted or ())])
    held = task_timeline.names_held(entries)
    events = [entry.event for entry in entries]

    timed = [(to_seconds(event.ts), at) for at, event in enumerate(events) if event.ts is not None]
    ts, at = min(timed) if timed else (None, 0)
    file, line = (events[at].file, events[at].line) if events else (state.progress.file, 1)
    yield TraceStart(version=TRACE_VERSION, records=held, file=file, line=line)
    yield TaskStart(ts=ts, file=file, line=line)
    yield from task_timeline.doubts_about_order(entries, held)
    if (state.iteration.stated or 0) > 1 and not any(isinstance(event, IterationEnd) for event in events):
        reason = f"progress.json is at iteration {state.iteration.stated}, but {ITERATION_LOG} shows none ending"
        at_figure = state.iteration
        yield EvidenceGap(
            events=["iteration_end"], ongoing=True, reason=reason, file=at_figure.file, line=at_figure.line
        )

    if (ending := state.progress.ending()) and not any(isinstance(event, TaskEnd) for event in events):
        index, ending.ts = task_timeline.place_end(entries, state.progress.end_time())
        events.insert(index, ending)
    for event in events:
        # The gap comes first, as the line's own time could make a breach look certain.
        yield from task_timeline.doubts_about_line(event, held)
        yield event


def _read_native(path: Path) -> Iterator[Event]:
    from skillspec.readers.native import reader as native

    return native.read(Source.open(path))
