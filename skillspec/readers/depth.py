"""The limit on how deeply a record may nest."""

import re
from itertools import accumulate
from typing import Final

from skillspec.errors import InputError

MAX_DEPTH: Final = 128
SHALLOW_BYTES: Final = 2 * MAX_DEPTH  # A whole record of this size has no room to nest too deeply.

_TO_PARENTHESES = bytes.maketrans(b"[{]}", b"(())")
_TO_STEPS = bytes.maketrans(b"[{]}", b"\1\1\xff\xff")
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[{]}"))
STRING: Final = rb'(?s)"[^"\\]*+(?:\\.[^"\\]*+)*+"?'
_PIECE: Final = rb'(?s)(?:[^"]++|%b){1,50000}+' % STRING.removeprefix(b"(?s)")


def too_deep(file: str, line: int) -> InputError:
    return InputError(f"the record is nested deeper than the limit of {MAX_DEPTH} levels", file, line)


def check_depth(record: bytes, file: str, line: int) -> None:
    # Finding the strings is slow, so first rule out the usual record by all of its brackets. To count them, `replace`
    # is several times as fast as `count`.
    opened = len(record) - len(record.replace(b"{", b"").replace(b"[", b""))
    if opened > MAX_DEPTH and _may_be_deep(record) and _is_deep(record):
        raise too_deep(file, line)


def _may_be_deep(record: bytes) -> bool:
    brackets = record.translate(_TO_PARENTHESES, _NOT_BRACKETS)
    for peeled in range(12):
        if brackets.count(b"(") + peeled <= MAX_DEPTH:
            return False
        brackets = brackets.replace(b"()", b"")
    return True


def _is_deep(record: bytes) -> bool:
    depth = at = 0
    while at < len(record):
        # In pieces that end outside a string: removing millions of strings at once takes gigabytes.
        piece = re.compile(_PIECE).match(record, at)
        end = piece.end() if piece else len(record)
        steps = memoryview(re.sub(STRING, b"", record[at:end]).translate(_TO_STEPS, _NOT_BRACKETS)).cast("b")
        if max(accumulate(steps, initial=depth)) > MAX_DEPTH:
            return True
        depth, at = depth + sum(steps), end
    return False
