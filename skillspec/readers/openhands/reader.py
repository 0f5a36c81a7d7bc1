"""OpenHands event streams, v0 and v1: an array, JSON Lines, or the `history` of each run in an evaluation's output.

Limits: It records `cwd`, `created` and a file's earlier text. `branch` is known only where v0 cloned a repository.
Notebook cells and v1's subagents are gaps.
"""

from collections.abc import Iterator
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.readers.common.holding import MOST_HELD, take
from skillspec.readers.decoding.loose_json import (
    as_dict,
    invalid,
    rows_under,
    session_name,
)
from skillspec.readers.decoding.source import Source
from skillspec.readers.openhands import v0, v1
from skillspec.readers.openhands.run import Run

RECORDS: Final = (
    *("session_start", "round", "tool_call", "tool_result", "message", "ask_user", "human_input"),
    *("file_read", "file_write"),
)


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    name = session_name(source)
    run = Run(source, name)
    held: list[Event] = []
    for number, (line, row) in enumerate(rows_under(source, "history", "source"), 1):
        match row:
            case TraceDamage():
                held.append(row)
            case {"history": list(history)}:
                own = Run(source, f"{name}#{number}")
                for item in history:
                    held += _feed(own, line, item)
                held += own.finish()
            case {"history": history}:
                if history is not None:  # A run that failed to start has a null history.
                    held.append(invalid(source.name, line, "`history` is not a list"))
            case _:
                held += _feed(run, line, row)
        if run.line and len(held) > MOST_HELD:
            run.unplaced.clear()
        if not (run.line and run.unplaced):
            yield from take(held)
    yield from held
    yield from run.finish()


def _feed(run: Run, line: int, item: Any) -> Iterator[Event]:
    # Early evaluations list pairs of an action and its observation.
    for row in map(as_dict, item if isinstance(item, list) else [item]):
        yield from run.move_to(line, row.get("timestamp"))
        if isinstance(row.get("kind"), str):
            yield from v1.events_of(run, row)
        elif isinstance(row.get("action"), str):
            yield from v0.action(run, row)
        elif isinstance(row.get("observation"), str):
            yield from v0.observation(run, row)
        else:
            yield invalid(run.source.name, line, "the event names no `kind`, `action` or `observation`")
