"""From a worker's output to sound events. Nothing that a worker prints can damage the trace."""

import json
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final, TypeGuard

import msgspec

from skillspec.core.events import EVENT_TYPES, count_lines
from skillspec.reference_impl.workers.markers import words_of

Report = dict[str, Any]

MAX_LINE_BYTES: Final = 16 << 20
_MAX_TEXT: Final = 20_000
_NOTE_SIZE: Final = 40
_MAX_DEPTH: Final = 32
_MAX_USD: Final = 1e9
_EVENTS: Final = (
    *("round", "tool_call", "tool_result", "message", "file_read", "file_write", "ask_user"),
    *("citations_added", "citations_removed", "external_failure"),
)
_REQUIRED: Final = {
    "tool_call": "tool",
    "message": "text",
    "file_read": "path",
    "file_write": "path",
    "citations_added": "keys",
    "citations_removed": "keys",
}
_NOT_THE_WORKERS: Final = ("ts", "source", "task", "session", "loop", "level", "derived", "request", "dry")


class Lines:
    """Splits a stream. A line past the limit comes out cut short, and the rest of it is dropped."""

    def __init__(self) -> None:
        self._line = bytearray()

    def feed(self, chunk: bytes) -> Iterator[bytes]:
        *ended, rest = chunk.split(b"\n")
        for piece in ended:
            self._line += piece
            yield self.rest()
        if len(self._line) < MAX_LINE_BYTES:
            self._line += rest

    def rest(self) -> bytes:
        line, self._line = bytes(self._line[:MAX_LINE_BYTES]), bytearray()
        return line


def parse(line: bytes) -> Report | None:
    """None for plain text. Raises ValueError for a report that can't be read."""
    if b'"event"' not in line or not line.lstrip().startswith(b"{"):
        return None
    try:
        value = json.loads(line.decode(errors="replace"), strict=False)
    except (ValueError, RecursionError):
        raise ValueError("it is over 16 MiB" if len(line) >= MAX_LINE_BYTES else "it is not valid JSON") from None
    return value if "event" in value else None


def event_of(report: Report, folder: Path, session: str) -> Report:
    """Raises ValueError. A bad optional field is dropped, and named in `invalid_fields`: it doesn't hide its event."""
    name = report["event"]
    event: Report = _sound(
        {key: value for key, value in report.items() if key not in _NOT_THE_WORKERS and "skillspec:" not in key}
    )
    event = {key: value for key, value in event.items() if value is not None}
    if name == "finding":
        if not isinstance(event.get("text"), str) or not event["text"].strip():
            raise ValueError("a finding needs a `text`")
    elif name == "job":
        event["command"] = words_of(event.get("command"))
    elif name == "cost":
        if not is_amount(event.get("total_usd")):
            raise ValueError("a cost needs a `total_usd` of 0 or more")
    elif name not in _EVENTS:
        raise ValueError("a worker can't report this event")
    else:
        _check_fields(name, event)
    if name == "external_failure":
        event = {"id": f"{session}-failure", "recoverable": True, **event}
    if name in ("file_read", "file_write"):
        event["path"] = relative(event["path"], folder)
    if name == "file_write":
        if event.get("deleted"):
            event["lines"] = 0
        elif "content" in event:
            event["lines"] = count_lines(event["content"])
    return event


def is_amount(value: object) -> TypeGuard[float]:
    """Whether the value can be a sum of money."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return 0 <= value < _MAX_USD


def _check_fields(name: str, event: Report) -> None:
    invalid = []
    for field in msgspec.structs.fields(EVENT_TYPES[name]):
        if field.encode_name in event:
            try:
                msgspec.convert(event[field.encode_name], field.type)
            except msgspec.ValidationError:
                invalid.append(field.encode_name)
                del event[field.encode_name]
    if name == "round" and not is_amount(event.get("cost_usd", 0)):
        invalid.append("cost_usd")
        del event["cost_usd"]
    if (required := _REQUIRED.get(name)) and required not in event:
        raise ValueError(f"it has no valid `{required}`")
    if name.startswith("file_") and (not event["path"] or "\0" in event["path"]):
        raise ValueError("it has no valid `path`")
    if invalid:
        event["invalid_fields"] = invalid


def _sound(value: Any, depth: int = 0) -> Any:
    """What any JSON encoder takes: no lone surrogates, NaN, huge integers or endless nesting."""
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, int | float):
        return value if abs(value) < (1 << 63 if isinstance(value, int) else math.inf) else str(value)[:40]
    if depth > _MAX_DEPTH:
        return "[nested too deeply]"
    if isinstance(value, dict):
        return {_sound(key): _sound(each, depth + 1) for key, each in value.items()}
    return [_sound(each, depth + 1) for each in value] if isinstance(value, list) else value


def clipped(value: Any, size: int = _MAX_TEXT) -> Any:
    """Long texts keep both ends, and say what is missing. The result fits, so clipping it again changes nothing."""
    if isinstance(value, str) and len(value) > size:
        half = (size - _NOTE_SIZE) // 2
        return f"{value[:half]}\n[{len(value) - 2 * half} characters left out]\n{value[-half:]}"
    if isinstance(value, dict):
        return {key: clipped(each, size) for key, each in value.items()}
    return [clipped(each, size) for each in value] if isinstance(value, list) else value


def relative(path: str, folder: Path) -> str:
    """Where the path really leads: relative to `folder` if that is inside it."""
    root = os.path.realpath(folder)
    real = os.path.realpath(os.path.join(root, path))
    return os.path.relpath(real, root) if Path(real).is_relative_to(root) else real


def text_of(path: Path) -> str | None:
    """Empty for a file that doesn't exist. None for one that can't be read, or is huge."""
    try:
        if not path.exists():
            return ""
        if path.is_file() and path.stat().st_size <= 4 * MAX_LINE_BYTES:
            return path.read_bytes().decode(errors="replace")
    except (OSError, ValueError):
        pass
    return None


def end_of(path: Path, size: int) -> str | None:
    """The last `size` bytes of a log, or None if it can't be read."""
    try:
        with path.open("rb") as stream:
            stream.seek(max(0, path.stat().st_size - size))
            return stream.read(size).decode(errors="replace")
    except (OSError, ValueError):
        return None
