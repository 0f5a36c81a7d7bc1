"""`skillcheck emit`: one event from words on a command line, appended safely to a trace."""

import os
import re
import sys
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from skillspec.errors import InputError
from skillspec.events import EVENT_TYPES, Event
from skillspec.lenient_json import loads
from skillspec.readers.records import declared_fields

_TAIL_BYTES = 1 << 16


def record_of_words(name: str, pairs: Sequence[str]) -> dict[str, Any]:
    """Each `key=value` typed as the event declares it. Raises ValueError."""
    types = {field.name: str(field.type) for field in declared_fields(EVENT_TYPES.get(name, Event))}
    record: dict[str, Any] = {"event": name}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not equals or not key:
            raise ValueError(f"`{pair}` is not key=value")
        if key in record:
            raise ValueError(f"`{key}` is given twice")
        record[key] = _typed(text, types.get(key, ""))
    return record


def _typed(text: str, declared: str) -> Any:
    if "list[" in declared and not text.startswith("[") and not ("'all'" in declared and text == "all"):
        return [item.strip() for item in text.split(",") if item.strip()]
    if re.match(r"<class 'str'>|str \||typing\.(Optional\[typing\.)?Literal", declared):
        return text
    try:
        return loads(text.lower() if "bool" in declared else text)
    except (ValueError, RecursionError):
        pass
    try:
        return float(text) if "float" in declared else text  # JSON has no `.5`.
    except ValueError:
        return text


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def append(path: Path, record: dict[str, Any]) -> None:
    """Append the record in one write, under a lock, stamped with the time unless it has one."""
    from skillspec.reporters.json_report import to_json

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b", buffering=0) as stream:
            _lock(stream)
            size = stream.seek(0, os.SEEK_END)
            # Stamped under the lock, so that file order and time order agree.
            stamped = {"ts": now(), **record}
            crash = to_json({"ts": now(), "event": "recovered", "task": record.get("task")}, indent=None)
            data = (_mend(path, stream, size, crash) + to_json(stamped, indent=None)).encode()
            try:
                while data:
                    data = data[stream.write(data) or 0 :]
                os.fsync(stream.fileno())
            except OSError:
                stream.truncate(size)  # A full disk must not leave half a record.
                raise
    except OSError as error:
        raise InputError(f"can't be written: {error.strerror}", str(path)) from None


def _lock(stream: BinaryIO) -> None:
    """Held until the file is closed. Windows has no such lock; there, the single append has to do."""
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(stream, fcntl.LOCK_EX)


def _mend(path: Path, stream: BinaryIO, size: int, recovered: str) -> str:
    """What must come before a new record."""
    stream.seek(0)
    head = stream.read(_TAIL_BYTES).removeprefix(b"\xef\xbb\xbf").lstrip()
    is_whole_line = b"\n" in head and head.partition(b"\n")[0].rstrip().endswith(b"}")
    if head and (not head.startswith(b"{") or head[1:2] == b"\0" or (is_whole_line and b'"event"' not in head)):
        raise InputError("the file is not a native trace in plain UTF-8, so a line can't be appended", str(path))
    last, start = b"", size
    while start and b"\n" not in last:
        length = min(start, max(_TAIL_BYTES, len(last)))
        start -= length
        stream.seek(start)
        last = stream.read(length) + last
    last = last.rpartition(b"\n")[2].removeprefix(b"\xef\xbb\xbf")
    if last.strip() in (b"", b"}"):
        return "\n" if last else ""
    try:
        loads(last)
    except (ValueError, RecursionError):
        return "\n" + recovered
    return "\n"
