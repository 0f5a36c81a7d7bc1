"""Tell a trace, even one that can't be read, from the other files beside it, and from what we wrote ourselves."""

import os
import re
from pathlib import Path
from typing import Final, Literal

from skillspec.core.errors import InputError, NotATraceError
from skillspec.readers.decoding.document import is_cut_short
from skillspec.readers.decoding.source import Source
from skillspec.readers.detection import LFS_POINTER, detect

Written = Literal["report", "baseline", "spec"]

_SAMPLE_BYTES: Final = 1 << 16
_END_BYTES: Final = 1 << 12  # Enough of a report's start or end to show its signature.
_COMPRESSED: Final = r"(\.(gz|zst|zstd|xz|bz2|zip))?$"
_TRACE_NAME: Final = rf"(?i)(\.(jsonl|ndjson|traj)|(trace|traj|transcript|rollout)[^.]*\.json){_COMPRESSED}"
_JSON_NAME: Final = rf"(?i)(\.json{_COMPRESSED}|^[^.]+\.(gz|zst)$)"
# What agents' records have in any format, and settings and data sets don't.
_SIGNS_OF_AN_AGENT: Final = re.compile(
    rb"""
    "role"\s*:\s*"(assistant|user)"
    | "type"\s*:\s*"(assistant|tool[_.]?(use|call|result)|function_call|session\.start|step_start)
    | "(toolCallId|tool_call_id|tool_use_id|requesterUsername)"\s*:
    | "record_type"\s*:\s*"state"
    """,
    re.VERBOSE,
)
_JSON_START: Final = r'\A\{\s*"version":\s*\d+,\s*'
# The first that matches counts. A baseline with no entry is the same bytes as a clean lint report.
_SIGNATURES: Final[tuple[tuple[Written, str], ...]] = (
    ("baseline", _JSON_START + r'"findings":\s*\[\s*\{\s*"trace":'),
    ("spec", _JSON_START + r'"name": ".*",\s*"rules": \['),
    ("spec", r"\A.*: [\d,]+ rules?, [\d,]+ unchecked sentences?$"),
    ("report", _JSON_START + r'"(verdict|findings|entries)":'),
    ("report", r'\A\{\s*"\$schema": ".*sarif.*",(?s:.{,200})"name": "skillcheck'),
    ("report", r'\A<\?xml.*\n<testsuites name="skillcheck'),
    ("report", r"\A\s*<!doctype html>(?s:.*?)<title>skillcheck: "),
    ("report", r"\A(Checked ([\d,]+ traces?|.* events?\)) against |::\w+ title=skillcheck )"),
    ("report", r"\A# Write rules that check this project's instructions$"),
    ("report", r"\AAudited [\d,]+ sessions?\b"),
    ("report", r"^(Linted [\d,]+ skills?|checked \d+ entr(y|ies)): .*\n\Z"),
)


def written_by_us(path: Path) -> Written | None:
    """What the file is, if one of our commands wrote it."""
    if not os.path.isfile(path):
        return None
    try:
        with path.open("rb") as stream:
            ends = stream.read(_END_BYTES)
            size = stream.seek(0, os.SEEK_END)
            stream.seek(max(size - _END_BYTES, len(ends)))
            ends += stream.read(_END_BYTES)
    except OSError:
        return None
    # The signatures are ASCII, and this keeps the ASCII of any encoding, even where a cut splits a character.
    text = ends.replace(b"\0", b"").decode("ascii", "ignore").replace("\r\n", "\n")
    for kind, signature in _SIGNATURES:
        if re.search(signature, text, re.MULTILINE):
            return kind
    return None


def is_named_like_a_trace(path: Path) -> bool:
    return re.search(_TRACE_NAME, path.name) is not None


def is_named_like_json(path: Path) -> bool:
    return is_named_like_a_trace(path) or re.search(_JSON_NAME, path.name) is not None


def holds_a_trace(path: Path) -> bool:
    """Whether the file is a trace, sound or not."""
    try:
        detect(Source.open(path))
    except InputError as error:
        return is_unreadable_trace(path, error)
    return True


def is_unreadable_trace(path: Path, error: InputError) -> bool:
    """Whether a file that was refused with this error still looks like a trace."""
    if not isinstance(error, NotATraceError):
        return is_named_like_json(path)  # It is corrupt, closed to us, or over a limit.
    source = Source.open(path)
    head = source.peek(_SAMPLE_BYTES).lstrip()
    is_json = head.startswith((b"{", b"["))
    if b'"hook_event_name"' in head.partition(b"\n")[0]:
        return False  # It is a log of hooks' input.
    if is_json and _SIGNS_OF_AN_AGENT.search(head):
        return True
    if head.startswith(LFS_POINTER) or source.is_cut_short:
        return is_named_like_json(path)
    if not is_json:
        return is_named_like_a_trace(path)
    ends_early = len(head) < _SAMPLE_BYTES // 2 and is_cut_short(head)
    if ends_early:
        return is_named_like_json(path)
    return is_named_like_a_trace(path) and not _has_a_whole_record(path)


def _has_a_whole_record(path: Path) -> bool:
    """Sound records that show no sign of an agent are somebody's data."""
    from skillspec.readers.decoding.rows import json_rows

    try:
        return any(isinstance(value, dict) for _, value in json_rows(Source.open(path)))
    except InputError:
        return False
