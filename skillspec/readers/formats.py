"""The trace formats, and how each is recognised by its content.

A reader is a module with `read(source) -> Iterator[Event]`. It is imported only when its format is met.
"""

from collections.abc import Callable, Iterator
from importlib import import_module
from typing import Any, Final, NamedTuple

from skillspec.errors import InputError, NotATraceError
from skillspec.events import Event
from skillspec.readers.rows import json_rows
from skillspec.readers.source import MAX_RECORD_BYTES, Source

Record = dict[str, Any]


class Format(NamedTuple):
    name: str
    module: str
    matches: Callable[[Record], bool]

    def read(self, source: Source) -> Iterator[Event]:
        events: Iterator[Event] = import_module(f"skillspec.readers.{self.module}").read(source)
        return events


FORMATS: Final = (
    Format("claude-code", "claude_code", lambda row: "sessionId" in row and "type" in row and "event" not in row),
    Format("native", "native", lambda row: isinstance(row.get("event"), str)),
)


def detect(source: Source, name: str | None = None) -> Format:
    """The format of the first record that shows one: a transcript often opens with bookkeeping."""
    formats = [each for each in FORMATS if name in (None, each.name)]
    size, objects = 1 << 16, False
    while True:
        head = source.peek(size)
        for row in _sample(source.name, head, whole=len(head) < size):
            objects = True
            if found := next((each for each in formats if each.matches(row)), None):
                return found
        if len(head) < size or size > MAX_RECORD_BYTES or b"{" not in head:
            raise NotATraceError(_why_not(head, objects, name), source.name)
        size *= 33


def _sample(name: str, head: bytes, whole: bool) -> Iterator[Record]:
    try:
        for count, (_, value, _) in enumerate(json_rows(Source(name, iter([head])))):
            if isinstance(value, dict):
                yield value
            if count > 10_000:
                return
    except InputError:
        if whole or len(head) > MAX_RECORD_BYTES:
            raise


def _why_not(head: bytes, objects: bool, name: str | None) -> str:
    if not head.strip():
        return "the file is empty"
    if not objects and b"\0" in head[:8192]:
        return "the file is binary, not a trace"
    if name:
        return f"the file is not in the format {name}"
    known = ", ".join(each.name for each in FORMATS)
    return f"the file is {'in no known trace format' if objects else 'not a JSON trace'}; the formats are: {known}"
