"""Gemini CLI's `--output-format stream-json`. Nothing marks a round: one starts where the model follows a result.

Limits: It has no tokens, exit codes, `created`, `cwd` or `branch`, and rounds are inferred. `output` is what the person
saw, so it is unknown for reads and searches.
"""

import re
from collections.abc import Iterator
from typing import Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_id,
    as_str,
    dig,
    invalid,
    text_of,
)
from skillspec.readers.decoding.rows import Row, json_rows
from skillspec.readers.decoding.source import Source
from skillspec.readers.gemini.tools import SUBAGENTS, GeminiDialogue

RECORDS: Final = ALL_RECORDS

# The stream has what the person was shown. For the tools that read and search, that is only a summary, or nothing.
_SUMMARY: Final = re.compile(
    r"\Z|(?:Found|Listed) \d|Read (?:all )?lines |Search results for|Content processed from|### ReadManyFiles"
)


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    run: _Run | None = None
    sessions = set()
    for line, row in _without_notices(json_rows(source, sign="type")):
        if isinstance(row, TraceDamage):
            yield row
            continue
        kind, ts = row.get("type"), seconds_or_none(row.get("timestamp"))
        if run is None or kind == "init":
            if run:
                yield from run.finish()
            run = _Run(source, as_id(row.get("session_id")) or f"gemini-{line}")
            yield from run.dialogue.start(line, ts, resumed=run.dialogue.session in sessions or None)
            sessions.add(run.dialogue.session)
        if kind in ("message", "tool_use", "tool_result", "result"):
            yield from run.feed(line, ts, row)
        elif not isinstance(kind, str):
            yield invalid(source.name, line, "the record has no type")
        elif kind not in ("init", "error"):
            source.unknown_records += 1
    if run:
        yield from run.finish()


def _without_notices(rows: Iterator[Row]) -> Iterator[Row]:
    """The client prints notices, such as "Loaded cached credentials.", before a run's `init`."""
    between_runs = True
    notices: list[Row] = []
    for line, row in rows:
        match row:
            case TraceDamage(kind="unreadable", may_hide=[]) if between_runs:
                notices.append((line, row))
                continue
        kind = dig(row, "type")
        if kind != "init":
            yield from notices
        notices.clear()
        between_runs = kind == "result"
        yield line, row
    yield from notices


class _Run:
    def __init__(self, source: Source, session: str) -> None:
        self.dialogue = GeminiDialogue(source, session)
        self._in_response = False
        self._chunks: list[str] = []
        self._place: tuple[int, float | None] = (0, None)

    def feed(self, line: int, ts: float | None, row: Fields) -> Iterator[Event]:
        dialogue, kind, id = self.dialogue, row["type"], as_id(row.get("tool_id"))
        speaks = kind == "message" and row.get("role") == "assistant"
        if not (speaks and row.get("delta")):
            yield from self._flush()
        was_in_response, self._in_response = self._in_response, speaks or kind == "tool_use"
        if self._in_response and not was_in_response:
            yield from dialogue.round(line, ts)
        if speaks:
            self._chunks.append(text_of(row.get("content")))
            self._place = line, ts
        elif kind == "tool_use":
            yield from dialogue.loose_call(line, ts, row.get("tool_name"), id, row.get("parameters"))
            if as_str(row.get("tool_name")) in SUBAGENTS:
                yield from dialogue.hidden_subagent(line, row["tool_name"])
        elif kind == "tool_result":
            yield from dialogue.ended(line, ts, id, row.get("status"), self._output(id, row))
        elif kind == "result":
            yield from dialogue.release(final=row.get("status") == "success")
        elif row.get("role") == "user":
            yield from dialogue.human(line, ts, text=own_words(text_of(row.get("content"))))
        else:
            yield invalid(dialogue.file, line, "a message has no role", "message")

    def finish(self) -> list[Event]:
        """Text with no `result` after it was cut off."""
        return self._flush() + self.dialogue.release(final=False) + self.dialogue.finish()

    def _output(self, id: str | None, row: Fields) -> str | None:
        output = text_of(row.get("output")) or text_of(dig(row, "error", "message"))
        call = self.dialogue.awaiting(id)
        if call and call.command is not None and "output" in row:
            return output
        return None if _SUMMARY.match(output) else output

    def _flush(self) -> list[Event]:
        text, self._chunks = "".join(self._chunks), []
        return self.dialogue.say(*self._place, text)
