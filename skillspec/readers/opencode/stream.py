"""`opencode run --format json`. It prints each part of a response once that has ended, and no prompt.

Limits: It has no prompts, `cwd` or `branch`. A call shows only once it has ended, so a stream that stops in the middle
of a step has a gap.
"""

from collections.abc import Iterator
from typing import Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.decoding.loose_json import Fields, as_id, as_str, invalid
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source
from skillspec.readers.opencode.parts import OpenCodeDialogue

RECORDS: Final = tuple(name for name in ALL_RECORDS if name != "human_input")

_PARTS: Final = ("step_start", "text", "reasoning", "tool_use", "step_finish")


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    runs: dict[str, _Run] = {}
    for line, row in json_rows(source, sign="sessionID"):
        if isinstance(row, TraceDamage):
            yield row
            continue
        kind, session = as_str(row.get("type")), as_id(row.get("sessionID"))
        if not kind or not session or (kind in _PARTS and not isinstance(row.get("part"), dict)):
            yield invalid(source.name, line, "the record has no type, session or part")
            continue
        ts = seconds_or_none(row.get("timestamp"))
        if session not in runs:
            runs[session] = _Run(OpenCodeDialogue(source, session, is_attended=False))
            yield from runs[session].dialogue.start(line, ts)
        if kind in _PARTS:
            yield from runs[session].add(line, ts, kind, row["part"])
        elif kind != "error":
            source.unknown_records += 1
    for run in runs.values():
        yield from run.finish()


class _Run:
    """A step's parts wait for its last, which has the tokens."""

    def __init__(self, dialogue: OpenCodeDialogue) -> None:
        self.dialogue = dialogue
        self._parts: list[tuple[int, Fields]] = []
        self._started: float | None = None

    def add(self, line: int, ts: float | None, kind: str, part: Fields) -> Iterator[Event]:
        if kind == "step_start":
            yield from self._flush()
        if not self._parts:
            self._started = ts
        self._parts.append((line, part))
        if kind == "step_finish":
            yield from self._flush()

    def finish(self) -> Iterator[Event]:
        if self._parts:
            last_line = self._parts[-1][0]
            yield from self._flush()
            yield from self.dialogue.gap(
                last_line, "the stream ends in a step, and shows a call only once it has ended"
            )
        yield from self.dialogue.finish()

    def _flush(self) -> Iterator[Event]:
        parts, self._parts = self._parts, []
        if parts:
            yield from self.dialogue.step(parts[0][0], self._started, parts, None)
