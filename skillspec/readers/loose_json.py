"""Values from JSON that no schema has checked: one of the wrong type is as good as absent."""

import re
from collections.abc import Iterator
from typing import Any, Final

from skillspec.events import TraceDamage
from skillspec.readers.document import Document
from skillspec.readers.rows import json_rows
from skillspec.readers.source import MAX_RECORD_BYTES, Source

# Inside one document, an object follows only a comma, a colon or a bracket.
_SECOND_RECORD: Final = re.compile(rb"[^,\[:\s\0][ \t\r]*+\n[\s\0]*+\{")


def as_dict(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_str(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def as_id(value: Any) -> str | None:
    return str(value) if type(value) is int else as_str(value) or None


def as_count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 60 else None


def text_of(content: Any) -> str:
    """The visible text of a string, a content block or a list of either."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) and not part.get("thought") else part for part in parts)
    return "\n".join(text for text in texts if text and isinstance(text, str))


def containers(source: Source, key: str) -> Iterator[tuple[int, Any, list[tuple[int, Any]]]]:
    """`(line, record or TraceDamage, the lines and items of its list at key)`, from one document or many records."""
    if not _is_one_object(source):
        for line, row, _ in json_rows(source):
            yield line, row, [(line, item) for item in as_list(as_dict(row).get(key))]
        return
    document = Document(source)
    yield 1, document.value, document.items(key)
    for damage in document.damage:
        yield damage.line, damage, []


def invalid(file: str, line: int, reason: str, lost: str | None = None) -> TraceDamage:
    return TraceDamage(kind="invalid", reason=reason, lost=lost, file=file, line=line)


def _is_one_object(source: Source) -> bool:
    for size in (1 << 16, 1 << 21, MAX_RECORD_BYTES):
        head = source.peek(size)
        if not head.lstrip().startswith(b"{") or b"\0" in head or _SECOND_RECORD.search(head):
            return False
        if len(head) < size:
            break
    return True
