"""The files of a Claude Code session's subagents."""

import math
import os
import re
from collections.abc import Iterator
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, Final

from msgspec import Struct

from skillspec.core.times import to_seconds
from skillspec.readers.claude.rows import ApiMessage, Row, decode_row, sound_parts
from skillspec.readers.common.subagents import Neighbours, cached_by_file, is_transcript
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source

_OPENING_ROWS: Final = 200
_SESSION_ID: Final = re.compile(r"[\w-]{1,100}", re.ASCII)


class Opening(Struct, frozen=True):
    session: str | None
    seconds: float
    is_sidechain: bool


def subagent_files(path: Path) -> list[Path]:
    """The files that are read together with this transcript."""
    folder, sessions = path.parent, {_stem(path)}
    # A renamed transcript keeps its subagents. A resumed one opens with the id of a session that has its own file.
    match opening(path) if path.is_file() else None:
        case Opening(session=str(named), is_sidechain=False):
            if _SESSION_ID.fullmatch(named) and not (folder / f"{named}.jsonl").exists():
                sessions.add(named)
    found = [sibling for name in sessions for sibling in _NEIGHBOURS.children_of(name, folder) if sibling != path]
    for below in filter(os.path.isdir, (os.path.join(folder, name, "subagents") for name in sessions)):
        found += filter(is_transcript, Path(below).rglob("agent-*"))
    return sorted(found)


def agent_id(path: Path) -> str:
    return _stem(path).removeprefix("agent-")


def rows_of(source: Source) -> Iterator[tuple[int, Any]]:
    return json_rows(source, decode_row, sign="type")


def seconds_of(row: Any) -> float | None:
    """Only messages have a place in time."""
    if type(row) is dict:
        row = sound_parts(Row, row)
    match row:
        case Row(message=ApiMessage(), timestamp=datetime() as time):
            return to_seconds(time)
    return None


def _stem(path: Path) -> str:
    return path.name.partition(".jsonl")[0] if ".jsonl" in path.name else path.stem


@cached_by_file
def opening(path: Path) -> Opening | None:
    """What the file's first message says, or None if it has no messages."""
    for _, row in islice(rows_of(Source.open(path)), _OPENING_ROWS):
        if isinstance(row, dict):
            row = sound_parts(Row, row)
        if isinstance(row, Row) and row.message:
            seconds = to_seconds(row.timestamp) if row.timestamp else math.inf
            return Opening(row.session_id, seconds, bool(row.is_sidechain))
    return None


def _parent_of(path: Path) -> str | None:
    match opening(path):
        case None:
            return None
        case Opening(session=str(parent), is_sidechain=True):
            return parent
    return ""


_NEIGHBOURS: Final = Neighbours("agent-", _parent_of)
