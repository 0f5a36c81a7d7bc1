"""The files of a Claude Code session's subagents, and their rows merged with the session's own."""

import heapq
import math
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any, Final, NamedTuple

from skillspec.errors import InputError
from skillspec.events import TraceDamage
from skillspec.readers.claude_rows import Row, decode_row, sound_parts
from skillspec.readers.rows import json_rows
from skillspec.readers.source import Source
from skillspec.times import to_seconds

_SUFFIXES: Final = (".jsonl", ".jsonl.gz", ".jsonl.zst")
_OPENING_ROWS: Final = 200
_SESSION_ID: Final = re.compile(r"[\w-]{1,100}", re.ASCII)

Rows = Iterator[tuple[int, Any, bytes | None]]


class Opening(NamedTuple):
    """What the first message row of a file says."""

    session: str | None
    seconds: float
    is_sidechain: bool


def subagent_files(path: Path) -> list[Path]:
    """The files that are read together with this transcript."""
    folder, sessions = path.parent, {_stem(path)}
    own = opening(path) if path.is_file() else None
    # A renamed transcript keeps its subagents. A resumed one opens with the id of a session that has its own file.
    named = own.session if own and not own.is_sidechain else None
    if named and _SESSION_ID.fullmatch(named) and not (folder / f"{named}.jsonl").exists():
        sessions.add(named)
    found = [each for name in sessions for each in (folder / name / "subagents").rglob("agent-*")]
    for sibling in filter(_is_transcript, folder.glob("agent-*")):
        if sibling != path and (other := opening(sibling)) and other.is_sidechain and other.session in sessions:
            found.append(sibling)
    return sorted(filter(_is_transcript, found))


def agent_id(path: Path) -> str:
    return _stem(path).removeprefix("agent-")


def opening(path: Path) -> Opening | None:
    """None if the file can't be read, or has no messages."""
    try:
        status = path.stat()
        return _opening(path, status.st_mtime_ns, status.st_size)
    except (OSError, InputError):
        return None


def rows_of(source: Source) -> Rows:
    return json_rows(source, decode_row, sign="type")


def merged_rows(main: Source, subagents: list[tuple[Path, Opening]]) -> Iterator[tuple[Path | None, int, Any]]:
    """`(a subagent's file or None, line, row)` by time, and in file order within a file.

    A file is opened only when its time comes, since a long session has more than a process may hold open.
    """
    heap: list[tuple[float, int, Path | None, Rows | None, tuple[int, Any] | None]]
    heap = [(start.seconds, rank, path, None, None) for rank, (path, start) in enumerate(subagents, 1)]
    heap.append((-math.inf, 0, None, rows_of(main), None))
    heapq.heapify(heap)
    while heap:
        _, rank, path, rows, waiting = heapq.heappop(heap)
        if waiting:
            yield path, *waiting
        if rows is None:
            assert path is not None
            rows = rows_of(Source.open(path))
        for line, row, _ in rows:
            if type(row) is dict:
                row = sound_parts(Row, row)
            if heap and type(row) is Row and row.timestamp and row.message:
                seconds = to_seconds(row.timestamp)
                if (seconds, rank) > heap[0][:2]:
                    heapq.heappush(heap, (seconds, rank, path, rows, (line, row)))
                    break
            yield path, line, row


def _stem(path: Path) -> str:
    return path.name.partition(".jsonl")[0] if ".jsonl" in path.name else path.stem


def _is_transcript(path: Path) -> bool:
    return path.name.endswith(_SUFFIXES) and path.is_file()


# Each session of a project folder looks at all of the folder's subagent files.
@lru_cache(maxsize=1 << 14)
def _opening(path: Path, modified: int, size: int) -> Opening | None:
    for _, row, _ in islice(rows_of(Source.open(path)), _OPENING_ROWS):
        if isinstance(row, dict):
            row = sound_parts(Row, row)
        if not isinstance(row, TraceDamage) and row.message:
            seconds = to_seconds(row.timestamp) if row.timestamp else math.inf
            return Opening(row.session_id, seconds, bool(row.is_sidechain))
    return None
