"""Tell a trace's format from its content, or say why the file is no trace."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Final

from skillspec.core.errors import InputError, NotATraceError
from skillspec.core.lenient_json import loads
from skillspec.readers.decoding.document import close_torn, is_cut_short
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.salvage import syntax_fault
from skillspec.readers.decoding.source import MAX_RECORD_BYTES, Source
from skillspec.readers.formats import FORMATS, Format, Row, formats_named

LFS_POINTER: Final = b"version https://git-lfs."
_SAMPLE_SIZES: Final = (1 << 16, 1 << 21, MAX_RECORD_BYTES + 2)
_SAMPLE_ROWS: Final = 10_000
_ROWS_TO_EXPLAIN: Final = 100
_WHAT_IS_READ: Final = (
    "give a transcript as your agent's client saved it (Claude Code, Codex, Gemini CLI, Cursor and others), or JSON "
    "Lines of events as `skillcheck emit` writes them"
)
_INSTRUCTIONS: Final = (
    "the file is Markdown, not a JSON trace; `skillcheck compile PATH --format text` shows the rules in it, and "
    "`skillcheck TRACE --skill PATH` checks a trace against them"
)
_LIST_OF_LISTS: Final = "the file is a list of lists; save each trace in a file of its own"


def detect(source: Source, name: str | None = None) -> Format:
    """The format of the first record that shows one: a transcript often opens with bookkeeping."""
    wanted = formats_named(name)
    for size in _SAMPLE_SIZES:
        head = source.peek(size)
        is_last = _is_last_sample(head, size)
        seen: list[Row] = []
        for row in _sample(source.name, head, is_last):
            found = _format_of([row], wanted)
            if found:
                return found
            _refuse_early_codex(source.name, row)
            if len(seen) < _ROWS_TO_EXPLAIN:
                seen.append(row)
        if is_last:
            break
    if source.is_cut_short:
        raise NotATraceError("the compressed data is cut short before it shows a trace format", source.name)
    if source.name.lower().endswith(".md"):
        raise NotATraceError(_INSTRUCTIONS, source.name)
    raise NotATraceError(_why_no_format(head, seen, name) if seen else _why_no_record(head), source.name)


def _format_of(rows: list[Row], formats: Iterable[Format]) -> Format | None:
    return next((each for row in rows for each in formats if each.matches(row)), None)


def _is_last_sample(head: bytes, size: int) -> bool:
    if len(head) < size or size == _SAMPLE_SIZES[-1]:
        return True
    if size == _SAMPLE_SIZES[0] and b'{"' in head:
        return False  # Records may follow a banner or a torn line.
    return head.lstrip(b" \t\r\n\0")[:1] not in (b"", b"{", b"[")


def _sample(name: str, head: bytes, is_last: bool) -> Iterator[Row]:
    if _is_start_of_a_document(head):
        # A document's sign may come late, so its start counts only when there is no more to read.
        if is_last:
            yield from _closed_document(name, head)
        return
    if re.match(rb'\s*\{\r?\n"', head):  # With no indentation, a document's inner objects look like records.
        with suppress(ValueError, RecursionError):
            yield loads(head)
            return
    for _, value in islice(json_rows(Source(name, iter([head]))), _SAMPLE_ROWS):
        if isinstance(value, dict):
            yield value


def _is_start_of_a_document(head: bytes) -> bool:
    first_line = head[: head.find(b"\n") + 1]
    if first_line.rstrip().endswith(b"}"):
        return False
    return head.lstrip().startswith(b"{") and is_cut_short(head)


def _closed_document(name: str, head: bytes) -> list[Row]:
    with suppress(ValueError, RecursionError):
        return [loads(close_torn(head[: _SAMPLE_SIZES[1]]))]
    if len(head) > MAX_RECORD_BYTES:
        raise InputError("the record is larger than the limit of 64 MiB", name, 1)
    return []


def _refuse_early_codex(name: str, row: Row) -> None:
    if row.get("record_type") == "state" or row.keys() - {"git"} == {"id", "timestamp", "instructions"}:
        raise NotATraceError("the file is an early Codex rollout, with no `payload`; it can't be read", name)


def _why_no_format(head: bytes, rows: list[Row], wanted: str | None) -> str:
    actual = _format_of(rows, FORMATS)
    if actual:
        return f"the file is not in the format {wanted}, but in {actual.name}"
    if any("hook_event_name" in row for row in rows):
        return "the file is a hook's input, not a trace; check the file at its `transcript_path`"
    if re.match(rb"\s*\[\s*\[", head):
        return _LIST_OF_LISTS
    if len(head) <= MAX_RECORD_BYTES and is_cut_short(head):
        return "the file is cut short before it shows a known trace format"
    return f"the file is in no known trace format; {_WHAT_IS_READ}"


def _why_no_record(head: bytes) -> str:
    if not head.strip():
        return "the first 64 MiB of the file are blank" if len(head) > MAX_RECORD_BYTES else "the file is empty"
    if head.startswith(LFS_POINTER):
        return "the file is a Git LFS pointer; fetch the trace with `git lfs pull`"
    if b"\0" in head[:8192]:
        return "the file is binary, not a trace"
    if re.match(rb"\s*\[\s*\[", head):
        return _LIST_OF_LISTS
    if not head.lstrip().startswith((b"{", b"[")):
        return f"the file is not a JSON trace; {_WHAT_IS_READ}"
    reason = "the file holds no whole JSON record"
    if is_cut_short(head):
        return f"{reason}: it is cut short"
    try:
        json.loads(head.decode(errors="replace"), strict=False)
    except json.JSONDecodeError as error:
        return f"{reason}: it is not valid JSON at line {error.lineno}, column {error.colno} ({syntax_fault(error)})"
    except (ValueError, RecursionError):
        pass
    return reason
