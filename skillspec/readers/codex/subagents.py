"""The rollouts of a Codex thread's subagents."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final

from msgspec import Struct

from skillspec.core.times import seconds_or_none
from skillspec.readers.codex.rows import fields, header_of, payload_of
from skillspec.readers.common.subagents import Neighbours, cached_by_file, is_transcript
from skillspec.readers.decoding.loose_json import Fields
from skillspec.readers.decoding.rows import Row, json_rows
from skillspec.readers.decoding.source import Source

_SIGNS_OF_A_CHILD: Final = (b"spawn_agent", b'agent_id\\"', b"_thread_id", b"entered_review_mode", b"EnteredReviewMode")
_NAMES_A_CHILD: Final = rb'(?:agent_id|agent_thread_id|new_thread_id|receiver_thread_ids)[\\":\[ ]+([\w-]+)'
_STARTS_A_CHILD: Final = rb'"spawn_agent", ?"(?:namespace|arguments)"|"entered_review_mode"|"EnteredReview'
_ID_LENGTH: Final = 36


class Opening(Struct, frozen=True):
    id: str
    parent: str | None
    seconds: float


def subagent_files(path: Path) -> list[Path]:
    """The rollouts that are read together with this one: its children, theirs, and so on."""
    own = opening(path) if path.is_file() else None
    if own is None:
        return []
    found, waiting = {own.id: path}, [own.id]
    while waiting:
        parent = waiting.pop()
        for candidate in _candidates(found[parent], parent):
            child = opening(candidate)
            if child and child.parent == parent and child.id not in found:
                found[child.id] = candidate
                waiting.append(child.id)
    return sorted(each for each in found.values() if each != path)


def rows_of(source: Source) -> Iterator[Row]:
    return json_rows(source, sign="payload")


def seconds_of(row: Any) -> float | None:
    return seconds_or_none(fields(row).get("timestamp"))


def sessions_folder(rollout: Path) -> Path | None:
    """The folder above the year, the month and the day, if the rollout is filed by date."""
    match rollout.absolute().parents[:4]:
        case [day, month, year, sessions] if all(folder.name.isdigit() for folder in (day, month, year)):
            return sessions
    return None


def _candidates(path: Path, thread: str) -> list[Path]:
    """The files that are named after a child, and the neighbours, since not every child is named."""
    named = _children_named_in(path)
    if named is None:
        return []
    files, sessions = _NEIGHBOURS.children_of(thread, path.parent), sessions_folder(path)
    if named and sessions:
        others = sessions.glob("*/*/*/rollout-*")
        files += [each for each in others if each.name.partition(".jsonl")[0][-_ID_LENGTH:] in named]
    return list(filter(is_transcript, files))


@cached_by_file
def _children_named_in(path: Path) -> set[str] | None:
    """None if the thread shows no sign of a child."""
    named: set[str] = set()
    starts_a_child = False
    for _, line in Source.open(path).lines():
        if any(sign in line for sign in _SIGNS_OF_A_CHILD):
            named.update(each.decode() for each in re.findall(_NAMES_A_CHILD, line))
            starts_a_child |= re.search(_STARTS_A_CHILD, line) is not None
    return named if named or starts_a_child else None


@cached_by_file
def opening(path: Path) -> Opening | None:
    """What the file's first row says, or None if it doesn't start as a rollout."""
    row = first_row(path)
    header = header_of(payload_of(row))
    if header.id is None or header.is_housekeeping:
        return None
    return Opening(header.id, header.parent, seconds_of(row) or math.inf)


def first_row(path: Path) -> Fields | None:
    """The `session_meta` row with which a rollout starts."""
    match next(rows_of(Source.open(path)), None):
        case _, {"type": "session_meta"} as row:
            return dict(row)
    return None


def _parent_of(path: Path) -> str | None:
    found = opening(path)
    return None if found is None else found.parent or ""


_NEIGHBOURS: Final = Neighbours("", _parent_of)
