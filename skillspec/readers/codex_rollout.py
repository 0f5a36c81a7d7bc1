"""The rollouts that Codex keeps on disk, with those of their subagents."""

from collections.abc import Iterator, Sequence
from typing import Any, Final

from skillspec.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.readers.codex_launches import RECORDS
from skillspec.readers.codex_subagents import opening, rows_of, seconds_of, subagent_files
from skillspec.readers.codex_thread import Shared, Thread
from skillspec.readers.source import Source
from skillspec.readers.subagents import merged_rows

__all__ = ["DERIVATIONS", "RECORDS", "Transcript", "read", "subagent_files"]

DERIVATIONS: Final = ["apply_patch"]

# Events are let go in batches. Past the greater number, they no longer wait for a thread that has gone quiet.
_BATCH: Final = 64
_MOST_HELD: Final = 2048


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), derivations=DERIVATIONS, file=source.name, line=1)
    transcript = Transcript(source.name)
    paths = subagent_files(source.path) if source.path else []
    subagents = {path: start for path in paths if (start := opening(path))}
    for start in subagents.values():
        transcript.expect(start.id, start.parent)
    starts = {path: start.seconds for path, start in subagents.items()}
    for origin, line, row in merged_rows(source, starts, rows_of, seconds_of):
        yield from transcript.feed(line, row, (str(origin), subagents[origin].id) if origin else None)
    source.unknown_records += transcript.unknown_records
    yield from transcript.finish()


class Transcript:
    """Turns rows into events. It can be pickled between rows, and fed the rest later.

    Events come late, since later rows settle a round's tokens and whether its text ended the turn.
    """

    def __init__(self, file: str) -> None:
        self.file = file
        self._shared = Shared()
        self._threads: dict[str, Thread] = {}  # By file.
        self._release_at = _BATCH

    @property
    def unknown_records(self) -> int:
        return self._shared.unknown_records

    def expect(self, agent: str, parent: str | None = None) -> None:
        """Say that this thread's rows will be fed, so that it doesn't count as missing."""
        self._shared.children[agent] = parent

    def feed(
        self, line: int, row: dict[str, Any] | TraceDamage, subagent: tuple[str, str] | None = None
    ) -> Sequence[Event]:
        """Take a value of `json_rows`. For a row of a subagent's file, `subagent` is that file and the thread's id."""
        file = subagent[0] if subagent else self.file
        if file not in self._threads:
            self._threads[file] = Thread(self._shared, file)
        thread = self._threads[file]
        if isinstance(row, TraceDamage):
            if row.kind in ("unreadable", "invalid"):
                thread.last_text = None  # The lost row may have been a call that followed the text.
            self._shared.events.append(row)
        else:
            thread.feed(line, row)
        return self._release() if len(self._shared.events) >= self._release_at else ()

    def flush(self) -> list[Event]:
        """Every event so far, for a live check. Later rows may add to a round that this has let go."""
        events, self._shared.events = self._shared.events, []
        return events

    def finish(self) -> list[Event]:
        """The remaining events, as the trace ends here."""
        for thread in self._threads.values():
            thread.finish()
        return self.flush()

    def _release(self) -> list[Event]:
        events = self._shared.events
        unsettled = {id(each) for thread in self._threads.values() for each in thread.unsettled()}
        count = next((at for at, event in enumerate(events) if id(event) in unsettled), len(events))
        count = max(count, len(events) - _MOST_HELD)
        self._shared.events = events[count:]
        self._release_at = len(events) - count + _BATCH
        return events[:count]
