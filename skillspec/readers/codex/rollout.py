"""The rollouts that Codex keeps on disk, with those of their subagents.

Limits: It records `cwd` and `created`, and `branch` at a session's start. An edited file's length and earlier text are
known only if the trace showed the file. A fork's copied history is skipped. Turns that stay in an earlier rollout
(`history_base`) are read from there, and are a gap if it is missing. In code mode, both `exec` and the calls inside it
count. A resume shows only for `codex exec` or a fork. Old rollouts with no `payload` aren't read.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Final

from skillspec.core.events import FAMILIES, TRACE_VERSION, Event, EvidenceGap, TraceDamage, TraceStart
from skillspec.readers.codex.launches import RECORDS
from skillspec.readers.codex.lineage import Segment, lineage
from skillspec.readers.codex.rows import fields, header_of, payload_of
from skillspec.readers.codex.subagents import opening, rows_of, seconds_of, subagent_files
from skillspec.readers.codex.thread import Shared, Thread
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.holding import MOST_HELD, count_settled, take
from skillspec.readers.common.subagents import Subagent, merged_rows
from skillspec.readers.decoding.loose_json import Fields
from skillspec.readers.decoding.source import Source
from skillspec.readers.decoding.wanted import EVERYTHING, Wanted

__all__ = ["DERIVATIONS", "RECORDS", "Transcript", "read"]

DERIVATIONS: Final = ["apply_patch"]

_BATCH: Final = 64  # Events are released about this many at a time.


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), derivations=DERIVATIONS, file=source.name, line=1)
    transcript = Transcript(source.name, source.wanted)
    subagents = []
    for path in subagent_files(source.path) if source.path else []:
        if start := opening(path):
            subagents.append((path, start.id, start.seconds))
            transcript.expect(start.id, start.parent)
    for line, row, subagent in merged_rows(source, subagents, rows_of, seconds_of):
        yield from transcript.feed(line, row, subagent)
    source.unknown_records += transcript.unknown_records
    yield from transcript.finish()


class Transcript:
    """Turns rows into events, which come some rows late. It can be pickled between rows, and fed the rest later."""

    def __init__(self, file: str, wanted: Wanted = EVERYTHING) -> None:
        self.file = file
        self._shared = Shared(files=FileLengths(wanted))
        self._threads: dict[str, Thread] = {}  # The key is the file.
        self._release_at = _BATCH

    @property
    def unknown_records(self) -> int:
        return self._shared.unknown_records

    def expect(self, agent: str, parent: str | None = None) -> None:
        """Say that this thread's rows will be fed, so that it doesn't count as missing."""
        self._shared.children[agent] = parent

    def feed(self, line: int, row: Fields | TraceDamage, subagent: Subagent | None = None) -> Sequence[Event]:
        """Take a value of `json_rows`, from the main file or a subagent's."""
        file = subagent[0] if subagent else self.file
        if file not in self._threads:
            self._threads[file] = Thread(self._shared, file)
        thread = self._threads[file]
        if not thread.session and payload_of(row).get("history_base"):
            self._continue(thread, line, fields(row))
        else:
            thread.feed(line, row)
        return self._release() if len(self._shared.events) >= self._release_at else ()

    def flush(self) -> list[Event]:
        """Every event so far, for a live check. Later rows may add to a round that this has released."""
        return take(self._shared.events)

    def finish(self) -> list[Event]:
        """The remaining events, as the trace ends here."""
        for thread in self._threads.values():
            thread.finish()
        return self.flush()

    def _continue(self, thread: Thread, line: int, header: Fields) -> None:
        """Start a thread whose earlier rows are in other rollouts."""
        meta, file = payload_of(header), thread.file
        segments, missing = lineage(Path(file), meta)
        own = [each for each in segments if payload_of(each.header).get("id") == meta.get("id")]
        if not header_of(meta).is_subagent:
            self._read_forked_from([each for each in segments if each not in own])
        elif meta.get("forked_from_id") and not own:
            missing = None  # What a subagent inherits is its parent's work, and counts there.
        started = (own[0].header if own else header).get("timestamp")
        thread.feed(line, {**header, "timestamp": started})
        if missing:
            thread.emit(_missing_history(f"the rollout {missing}, which holds the thread's earlier turns, is missing"))
        for segment in own:
            self._read_segment(thread, segment)
        thread.file = file

    def _read_forked_from(self, segments: list[Segment]) -> None:
        """The threads that a fork comes from are sessions of their own."""
        for _, group in groupby(segments, lambda each: payload_of(each.header).get("id")):
            parts = list(group)
            thread = Thread(self._shared, str(parts[0].path))
            thread.feed(1, parts[0].header)
            for segment in parts:
                self._read_segment(thread, segment)
            thread.finish()

    def _read_segment(self, thread: Thread, segment: Segment) -> None:
        thread.file = str(segment.path)
        for line, row in segment.rows():
            if row is None:
                thread.emit(_missing_history(f"the rollout {segment.path.name} lacks some of the thread's turns"))
            else:
                thread.feed(line, row)

    def _release(self) -> list[Event]:
        events = self._shared.events
        unsettled = (event for thread in self._threads.values() for event in thread.unsettled())
        released = take(events, max(count_settled(events, unsettled), len(events) - MOST_HELD))
        self._release_at = len(events) + _BATCH
        return released


def _missing_history(reason: str) -> EvidenceGap:
    return EvidenceGap(events=[name for name in RECORDS if name not in FAMILIES["sessions"]], reason=reason)
