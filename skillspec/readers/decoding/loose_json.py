"""Values from JSON that no schema has checked: one of the wrong type is as good as absent."""

import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import Any, Final

from skillspec.core.events import TraceDamage
from skillspec.core.lenient_json import loads
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import MAX_RECORD_BYTES, Source

Fields = dict[str, Any]

# Inside one document, an object follows only a comma, a colon or a bracket.
_SECOND_RECORD: Final = rb"[^,\[:\s\0][ \t\r]*+\n[\s\0]*+\{"


def as_dict(value: Any) -> Fields:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_dicts(value: Any) -> list[Fields]:
    return [as_dict(item) for item in as_list(value)]


def listed_calls(value: Any) -> list[Fields]:
    """The calls in a message. Anything but a list stands for one call without a name, so that it is reported."""
    if isinstance(value, list):
        return as_dicts(value)
    return [{}] if value else []


def dig(value: Any, *keys: str) -> Any:
    """The value at this path through nested objects, or None."""
    for key in keys:
        value = as_dict(value).get(key)
    return value


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else ""


def as_str(value: Any) -> str | None:
    return value if isinstance(value, str) else None


def as_id(value: Any) -> str | None:
    return str(value) if type(value) is int else as_str(value) or None


def as_count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 1 << 60 else None


def first_of(fields: Fields, *keys: str) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def decoded(value: Any, openings: str = "{") -> Any:
    """The JSON in a string that starts with one of these brackets; else the value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(tuple(openings)):
        try:
            return loads(value)
        except (ValueError, RecursionError):
            pass
    return value


def token_counts(usage: Any) -> tuple[int | None, int | None]:
    """Read and written, from a `usage` object of OpenAI's or Anthropic's."""
    fields = as_dict(usage)
    read = as_count(first_of(fields, "prompt_tokens", "input_tokens"))
    return read, as_count(first_of(fields, "completion_tokens", "output_tokens"))


def text_of(content: Any) -> str:
    """The visible text of a string, a content block or a list of either."""
    texts = []
    for part in content if isinstance(content, list) else [content]:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict) and not part.get("thought"):
            texts.append(as_text(part.get("text")))
    return "\n".join(filter(None, texts))


def containers(source: Source, key: str) -> Iterator[tuple[int, Any, list[tuple[int, Any]]]]:
    """`(line, record or TraceDamage, the lines and items of its list at key)`, from one document or many records."""
    if not is_one_object(source):
        for line, row in json_rows(source):
            yield line, row, [(line, item) for item in as_list(dig(row, key))]
        return
    from skillspec.readers.decoding.document import Document

    document = Document(source)
    yield 1, document.value, document.items(key)
    for damage in document.damage:
        yield damage.line, damage, []


def rows_under(source: Source, key: str, sign: str) -> Iterator[tuple[int, Any]]:
    """`(line, record or TraceDamage)`: the items of one object's list `key`, else the file's own rows."""
    if not is_one_object(source):
        yield from json_rows(source, sign=sign)
        return
    from skillspec.readers.decoding.document import Document

    document = Document(source)
    is_listed = isinstance(dig(document.value, key), list)
    yield from document.items(key) if is_listed else [(1, document.value)]
    yield from ((damage.line, damage) for damage in document.damage)


def session_name(source: Source, number: int = 1, id: str | None = None) -> str:
    """Name a file's nth session. With no id it takes the whole path, as runs in different folders share file names."""
    path = "main" if source.path is None else PurePath(source.name).as_posix()
    name = id or path
    return name if number == 1 else f"{name}#{number}"


def invalid(file: str, line: int, reason: str, lost: str | None = None) -> TraceDamage:
    return TraceDamage(kind="invalid", reason=reason, lost=lost, file=file, line=line)


def is_one_object(source: Source) -> bool:
    """Whether the input is a single JSON object, rather than an array or a row of objects."""
    for size in (1 << 16, 1 << 21, MAX_RECORD_BYTES):
        head = source.peek(size)
        if not head.lstrip().startswith(b"{") or re.search(_SECOND_RECORD, head):
            return False
        if b"\0" in head:  # A crash pads the end. Whole records are salvaged, but only a Document mends a cut one.
            from skillspec.readers.decoding.document import is_cut_short

            unpadded = head.rstrip(b"\0")
            return b"\0" not in unpadded and is_cut_short(unpadded)
        if len(head) < size:
            break
    return True
