"""The native trace: one event a line."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Union

import msgspec

from skillspec.errors import InputError
from skillspec.events import EVENT_TYPES, TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.readers.records import events_of_record
from skillspec.readers.rows import json_rows
from skillspec.readers.source import Source

_decode = msgspec.json.Decoder(Union[*EVENT_TYPES.values()]).decode


def read(source: Source) -> Iterator[Event]:
    file, strict = source.name, False
    for line, value, raw in json_rows(source, _decode, sign="event"):
        if type(value) is dict:
            if value.get("event") == "trace_start":
                _check_version(value.get("version"), file, line)
                strict = True
            yield from events_of_record(value, file, line, strict=strict)
            continue
        if type(value) is TraceStart:
            _check_version(value.version, file, line)
            strict = True
        if raw or type(value) is not TraceDamage:
            value.file = file
            value.line = line
            value.record = raw
        yield value


def read_records(records: Iterable[Mapping[str, Any]], name: str) -> Iterator[Event]:
    """Events from records in memory. A record's line is its place among them."""
    strict = False
    for line, record in enumerate(records, 1):
        if not isinstance(record, Mapping):
            raise InputError(f"an event must be a mapping, not {type(record).__name__}", name, line)
        if record.get("event") == "trace_start":
            _check_version(record.get("version"), name, line)
            strict = True
        yield from events_of_record(dict(record), name, line, strict=strict)


def _check_version(version: object, file: str, line: int) -> None:
    if type(version) is int and version != TRACE_VERSION:
        raise InputError(f"the trace has version {version}; this skillspec reads version {TRACE_VERSION}", file, line)
