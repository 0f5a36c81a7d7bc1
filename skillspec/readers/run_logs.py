"""What the readers of spans and of SWE-agent's relatives share: JSON of any shape, in one document or in rows."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, Final

from skillspec.events import TraceDamage
from skillspec.readers.document import Document
from skillspec.readers.rows import json_rows
from skillspec.readers.source import MAX_RECORD_BYTES, Source

Fields = dict[str, Any]

_PEEK_SIZES: Final = (1 << 16, 1 << 21, MAX_RECORD_BYTES + 2)


def as_dict(value: Any) -> Fields:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_str(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def as_id(value: Any) -> str | None:
    return str(value) if type(value) in (str, int) and value != "" else None


def as_count(value: Any) -> int | None:
    """OTLP writes its integers as strings."""
    if isinstance(value, str) and re.fullmatch(r"[0-9]{1,18}", value):
        return int(value)
    return value if type(value) is int and 0 <= value < 1 << 63 else None


def first_of(fields: Fields, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def text_of(content: Any) -> str:
    """A message's content: a string, or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(text for block in as_list(content) if (text := as_str(as_dict(block).get("text"))))


def invalid(file: str, line: int, reason: str) -> TraceDamage:
    return TraceDamage(kind="invalid", reason=reason, file=file, line=line)


def session_name(source: Source) -> str:
    """For a format with no session id. The whole path, since runs in different folders often share a file name."""
    return "main" if source.path is None else PurePath(source.name).as_posix()


def is_one_object(source: Source) -> bool:
    """Whether the input is a single JSON object, rather than an array or a row of objects."""
    if source.peek(4096).lstrip().startswith(b"["):
        return False
    for size in _PEEK_SIZES:
        head = source.peek(size)
        for start in re.finditer(rb"\n\0*\{", head):
            if head[max(0, start.start() - 64) : start.start()].rstrip()[-1:] not in (b"", b"[", b",", b":"):
                return False
        if len(head) < size:
            break
    return True


def rows_under(source: Source, key: str, sign: str) -> Iterator[tuple[int, Any]]:
    """`(line, record or TraceDamage)`: the items of one object's list `key`, else the file's own rows."""
    if not is_one_object(source):
        yield from ((line, row) for line, row, _ in json_rows(source, sign=sign))
        return
    document = Document(source)
    is_listed = isinstance(as_dict(document.value).get(key), list)
    yield from document.items(key) if is_listed else [(1, document.value)]
    yield from ((damage.line, damage) for damage in document.damage)
