"""JSON Lines as it is found: with blank lines, indented objects, damage, or as one JSON array."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from typing import Any

import msgspec

from skillspec.core.errors import InputError
from skillspec.core.events import TraceDamage
from skillspec.core.lenient_json import loads
from skillspec.readers.decoding.depth import SHALLOW_BYTES, check_depth, too_deep
from skillspec.readers.decoding.source import MAX_RECORD_BYTES, Source

Row = tuple[int, Any]
Lines = Iterator[tuple[int, bytes]]

_NOT_OBJECTS = frozenset({list, str, int, float, bool, type(None)})


def json_rows(source: Source, decode: Callable[[bytes], Any] = msgspec.json.decode, *, sign: str = "") -> Iterator[Row]:
    """Yield `(line number, value)` for each record.

    The value is what `decode` gives; or a plain dict, if a typed `decode` refuses the record or it had to be
    salvaged; or a TraceDamage, for the reader to pass on. `sign` is a key that every record of the format has: it
    tells a whole record that is glued to a torn one from an object nested in the torn one.
    """
    if is_array(source):
        from skillspec.readers.decoding.document import array_rows

        with source.in_memory():
            yield from array_rows(source)
        return
    pending = lines = source.lines()
    while True:
        for number, line in pending:
            if len(line) > SHALLOW_BYTES:
                check_depth(line, source.name, number)
            try:
                value = decode(line)
            except ValueError:
                if line.strip():
                    break
                continue
            except RecursionError:
                raise too_deep(source.name, number) from None
            if type(value) in _NOT_OBJECTS:
                break
            yield number, value
        else:
            return
        rows, pending = refused_rows(source, number, line, lines, sign)
        yield from rows


def is_array(source: Source) -> bool:
    return re.match(rb"\s*\[\s*[{\]]", source.peek(4096)) is not None


def refused_rows(source: Source, number: int, line: bytes, lines: Lines, sign: str) -> tuple[Iterator[Row], Lines]:
    """The rows that start on a line which a decoder refused, and the lines to go on with."""
    rows, ahead = _difficult_rows(source, number, line.removesuffix(b"\n"), lines, sign)
    return _counted(rows, source), chain(ahead, lines) if ahead else lines


def _counted(rows: Iterable[Row], source: Source) -> Iterator[Row]:
    for row in rows:
        if not row[1] or type(row[1]) is TraceDamage:
            source.count_unreadable(row[0])
        yield row


def _difficult_rows(
    source: Source, number: int, line: bytes, lines: Lines, sign: str
) -> tuple[Iterable[Row], list[tuple[int, bytes]]]:
    """The rows that start on a line which `decode` refused, and the line that was read too far, if any."""
    if (whole := _one_object(line, source, number)) is not None:
        return [(number, whole)], []
    from skillspec.readers.decoding import salvage

    group, ahead, last = bytearray(line), [], number
    if salvage.opens_object(line):
        for at, following in lines:
            if following.startswith(b"{") or _is_record(following, sign):
                ahead = [(at, following)]
                break
            if len(group) + at - last + len(following) > MAX_RECORD_BYTES:
                raise InputError("the record is larger than the limit of 64 MiB", source.name, number)
            group += b"\n" * (at - last) + following.removesuffix(b"\n")
            last = at
            if following.rstrip() == b"}" and line.startswith(b"{"):
                break
    text = bytes(group)
    if len(text) > SHALLOW_BYTES:
        check_depth(text, source.name, number)
    is_tail = not ahead and (source.ends_mid_line or (last > number and salvage.opens_object(text)))
    return _salvaged(text, source.name, number, sign, is_tail), ahead


def _salvaged(text: bytes, file: str, number: int, sign: str, is_tail: bool) -> Iterator[Row]:
    from skillspec.readers.decoding import salvage

    try:
        for offset, value in salvage.records(text, sign, is_tail):
            if isinstance(value, TraceDamage):
                value.file, value.line = file, number + offset
            yield number + offset, value
    except RecursionError:
        raise too_deep(file, number) from None


def _one_object(line: bytes, source: Source, number: int) -> dict[str, Any] | None:
    if b"\0" in line:
        return None
    try:
        value = loads(line)
    except ValueError:
        return None
    except RecursionError:
        raise too_deep(source.name, number) from None
    return value if isinstance(value, dict) else None


def _is_record(line: bytes, sign: str) -> bool:
    """Whether a line that follows an unfinished object is a record of its own, behind NUL padding or a BOM."""
    return line[:1] in (b"\0", b"\xef") and f'"{sign}'.encode() in line
