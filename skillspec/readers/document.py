"""Formats that are one JSON document. Their events still point at lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from skillspec.errors import InputError
from skillspec.events import TraceDamage
from skillspec.readers.depth import SHALLOW_BYTES, check_depth, too_deep
from skillspec.readers.source import MAX_RECORD_BYTES, Source

_decode_at = json.JSONDecoder(strict=False).raw_decode
_BETWEEN = re.compile(r"[\s,\0]*")


def array_rows(source: Source) -> Iterator[tuple[int, Any, None]]:
    """The rows of `json_rows`, for records that were saved as one JSON array."""
    text = source.text()
    at = text.index("[") + 1
    line, counted, depth = 1, 0, 1
    while (at := _skip(text, at)) < len(text) or depth:
        line, counted = line + text.count("\n", counted, at), at
        if text.startswith("]" if depth else "[", at):  # More records, or another array, may follow it.
            at, depth = at + 1, 1 - depth
            continue
        try:
            value, end = _decode_at(text, at)
        except ValueError as error:
            raise _broken(source, error, line) from None
        except RecursionError:
            raise too_deep(source.name, line) from None
        if end - at > MAX_RECORD_BYTES:
            raise InputError("the record is larger than the limit of 64 MiB", source.name, line)
        if end - at > SHALLOW_BYTES:
            check_depth(text[at:end].encode(errors="replace"), source.name, line)
        if not isinstance(value, dict):
            reason = "the record can't be read: it is not a JSON object"
            value = TraceDamage(kind="unreadable", reason=reason, file=source.name, line=line)
        yield line, value, None
        at = end


def _skip(text: str, at: int) -> int:
    match = _BETWEEN.match(text, at)
    return match.end() if match else at


def _broken(source: Source, error: ValueError, line: int) -> InputError:
    cause = getattr(error, "msg", "a number is too long").removesuffix(" at")
    return InputError(
        f"the JSON document is broken or cut short ({cause})", source.name, getattr(error, "lineno", line)
    )
