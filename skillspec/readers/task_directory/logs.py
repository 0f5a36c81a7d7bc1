"""The lines of one of a task directory's logs, as events with the span of time that each may lie in.

A line with no usable name is a `log_line`, and only moves the clock. A compound name, such as `tick+patrol`, counts as
the event that it holds. Once the logs hold a `pivot`, a name such as `structural_pivot` is missing evidence of another
one, and likewise for flags, validations and patrols. The sources `heartbeat` and `watchdog` mean the guardian, but a
`heartbeat` or `callback` event stays its loop's.
"""

import math
import re
from pathlib import Path
from typing import Final

from msgspec import Struct

from skillspec.core.events import (
    ABOUT_THE_TRACE,
    EVENT_TYPES,
    Callback,
    Custom,
    Event,
    GuardianAction,
    Heartbeat,
    Patrol,
    TaskStart,
    TraceDamage,
)
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source
from skillspec.readers.native.records import events_of_record
from skillspec.readers.task_directory.iterations import (
    Record,
    iteration_end_of,
    iteration_start_of,
    plain_keys,
    source_of,
    time_of,
)

ITERATION_LOG: Final = "iteration_log.jsonl"
PLAIN_LINE: Final = "log_line"  # The name of a line that shows only that something happened at its time.

_DAY_SECONDS: Final = 86400
_WATCHDOG_NAMES: Final = {"guardian", "heartbeat", "watchdog"}
# A log's own `task_start` would begin a second task, and its `trace_start` a second trace.
_NOT_FROM_LOGS: Final = {name for name, cls in EVENT_TYPES.items() if cls in (*ABOUT_THE_TRACE, TaskStart)}


class Entry(Struct):
    event: Event
    log: str  # The file's name.
    place: float = -math.inf  # The time that it is merged by. It never falls within a file.
    earliest: float = -math.inf
    latest: float = math.inf

    @property
    def is_guardians(self) -> bool:
        return isinstance(self.event, Patrol | GuardianAction) or _is_watchdog(self.event.source, self.log)

    def demote(self) -> None:
        """Keep the line's time, and take away its meaning to the rules."""
        old = self.event
        self.event = Custom(
            label=PLAIN_LINE, ts=old.ts, source=old.source, file=old.file, line=old.line, record=old.record
        )


def read_log(path: Path) -> list[Entry]:
    if not path.is_file():
        return []
    entries: list[Entry] = []
    file, log, place = str(path), path.name, -math.inf
    for line, value in json_rows(Source.open(path)):
        if isinstance(value, TraceDamage):
            if log == ITERATION_LOG:
                value.may_hide = ["iteration_start", "iteration_end"]
            entries.append(Entry(value, log, place, place))
            continue
        fields = plain_keys(value)
        earliest, latest, ts = place, math.inf, None
        if time := time_of(fields):
            earliest, has_clock = time
            ts = earliest if has_clock else None
            place = max(place, earliest)
            latest = max(place, earliest if has_clock else earliest + _DAY_SECONDS - 1)
        for event in _events(value, source_of(fields), ts, log):
            event.file, event.line, event.ts = file, line, ts
            entries.append(Entry(event, log, place, earliest, latest))
    bound = math.inf
    for entry in reversed(entries):
        # A line without a time was written before the next one that has one.
        bound = entry.latest = bound if entry.latest == math.inf else entry.latest
    return entries


def _events(record: Record, source: str | None, ts: float | None, log: str) -> list[Event]:
    name = record.get("event")
    name = name if isinstance(name, str) and name and name not in _NOT_FROM_LOGS else PLAIN_LINE
    if "patrol" in re.split(r"\s*[+&,/|]\s*", name.lower()):
        name = "patrol"  # "tick+patrol": one line for two things.
    if source is None and log == "orchestrator.jsonl":
        source = "orchestrator"
    events: list[Event] = []
    if name in ("iteration_start", "iteration_end") or (log == ITERATION_LOG and name not in EVENT_TYPES):
        if iteration := iteration_end_of(record) or iteration_start_of(record):
            iteration.source = source
            return [iteration]
    else:
        events = events_of_record(
            record | {"event": name, "ts": ts, "source": source, "task": None}, "", 0, strict=False
        )
    if all(isinstance(event, ABOUT_THE_TRACE) for event in events):
        label = PLAIN_LINE if name in EVENT_TYPES else name
        events.append(Custom(label=label, source=source, level=record.get("level"), detail=record.get("detail")))
    event = events[-1]
    event.record = record
    # Loops report to the watchdog's log too, and a guardian's heartbeat wouldn't count as theirs.
    if _is_watchdog(source, log) and not isinstance(event, Heartbeat | Callback):
        event.source = source if source and isinstance(event, Custom) else "guardian"
    return events


def _is_watchdog(source: str | None, log: str) -> bool:
    return log == "heartbeat.jsonl" if source is None else source.lower() in _WATCHDOG_NAMES
