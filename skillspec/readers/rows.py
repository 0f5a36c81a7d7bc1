"""JSON Lines as it is found: with blank lines, indented objects, damage, or as one JSON array."""

import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import msgspec

from skillspec.errors import InputError
from skillspec.events import TraceDamage, loads
from skillspec.readers import salvage
from skillspec.readers.depth import SHALLOW_BYTES, check_depth, too_deep
from skillspec.readers.source import MAX_RECORD_BYTES, Source

Row = tuple[int, Any, bytes | None]


def json_rows(source: Source, decode: Callable[[bytes], Any] = msgspec.json.decode, *, sign: str = "") -> Iterator[Row]:
    """Yield `(line number, value, the line's bytes)` for each record.

    The value is what `decode` gives; or a plain dict, if a typed `decode` refuses the record or it had to be
    salvaged; or a TraceDamage, for the reader to pass on. `sign` is a key that every record of the format has: it
    tells a whole record that is glued to a torn one from an object nested in the torn one.
    """
    if re.match(rb"\s*\[\s*[{\]]", source.peek(4096)):
        from skillspec.readers.document import array_rows

        yield from array_rows(source)
        return
    lines: Iterator[tuple[int, bytes]] = enumerate(source.lines(), 1)
    pending = lines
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
            if isinstance(value, dict | msgspec.Struct):
                yield number, value, line
            else:
                break
        else:
            return
        rows, ahead = _difficult_rows(source, number, line, lines, sign)
        yield from rows
        pending = chain(ahead, lines)


def _difficult_rows(
    source: Source, number: int, line: bytes, lines: Iterator[tuple[int, bytes]], sign: str
) -> tuple[list[Row], list[tuple[int, bytes]]]:
    """The rows that start on a line which `decode` refused, and the line that was read too far, if any."""
    if (whole := _one_object(line, source, number)) is not None:
        return [(number, whole, None)], []
    group, ahead = [(number, line)], []
    if salvage.opens_object(line):
        size = len(line)
        for following in lines:
            if following[1].startswith(b"{") or _is_record(following[1], sign):
                ahead = [following]
                break
            group.append(following)
            size += len(following[1]) + 1
            if size > MAX_RECORD_BYTES:
                raise InputError("the record is larger than the limit of 64 MiB", source.name, number)
            if following[1].rstrip() == b"}" and line.startswith(b"{"):
                break
    text = b"\n".join(part for _, part in group)
    if len(text) > SHALLOW_BYTES:
        check_depth(text, source.name, number)
    is_tail = not ahead and (source.ends_mid_line or (len(group) > 1 and salvage.opens_object(text)))
    try:
        found = salvage.records(text, sign, is_tail)
    except RecursionError:
        raise too_deep(source.name, number) from None
    rows: list[Row] = []
    for offset, value in found:
        if isinstance(value, TraceDamage):
            value.file, value.line = source.name, number + offset
        rows.append((number + offset, value, None))
    return rows, ahead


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
