"""The earlier rollouts that a Codex rollout continues. After a revert or a fork, it names them in `history_base`."""

from collections.abc import Iterator
from glob import escape
from pathlib import Path
from typing import Final

from msgspec import Struct

from skillspec.readers.codex.rows import fields, payload_of, string
from skillspec.readers.codex.subagents import first_row, rows_of, sessions_folder
from skillspec.readers.common.subagents import cached_by_file, is_transcript
from skillspec.readers.decoding.loose_json import Fields, as_count
from skillspec.readers.decoding.rows import Row
from skillspec.readers.decoding.source import Source


class Segment(Struct, frozen=True):
    """The part of an earlier rollout that was kept."""

    path: Path
    header: Fields  # Its `session_meta` row.
    end: int  # The ordinal of the first row that was not kept.

    def rows(self) -> Iterator[Row]:
        """Yield the rows after the header. The last is `(line, None)` if the file ends too soon."""
        line, ordinal = 1, as_count(self.header.get("ordinal")) or 0
        rows = rows_of(Source.open(self.path))
        next(rows, None)
        while ordinal + 1 < self.end:
            line, row = next(rows, (line, None))
            ordinal = as_count(fields(row).get("ordinal")) or ordinal + 1
            if ordinal < self.end:
                yield line, row
            if row is None:
                return


def lineage(path: Path, meta: Fields) -> tuple[list[Segment], str | None]:
    """The segments before this rollout, oldest first, and the id of the rollout before them if it is missing."""
    segments: list[Segment] = []
    while base := fields(meta.get("history_base")):
        # The key says "thread", but it holds the id that ends a rollout's file name.
        rollout, end = string(base.get("thread_id")) or "?", as_count(base.get("end_ordinal_exclusive"))
        found = _find(rollout, path)
        header = _header(found) if found else None
        is_a_circle = any(each.path == found for each in segments)
        if not (found and header) or end is None or is_a_circle:
            return segments, rollout
        segments.insert(0, Segment(found, header, end))
        meta = payload_of(header)
    return segments, None


def _find(rollout: str, beside: Path) -> Path | None:
    if not rollout.replace("-", "").isalnum():
        return None
    name, folder = f"*[-_]{escape(rollout)}.jsonl*", beside.parent
    places = [(folder, name)]
    if sessions := sessions_folder(beside):
        places += [(sessions, f"*/*/*/{name}"), (sessions.parent, f"archived_sessions/{name}")]
    elif folder.absolute().name == "archived_sessions":
        places.append((folder.absolute().parent, f"sessions/*/*/*/{name}"))
    for root, pattern in places:
        for each in sorted(root.glob(pattern)):
            if each.name != beside.name and is_transcript(each):
                return each
    return None


_header: Final = cached_by_file(first_row)
