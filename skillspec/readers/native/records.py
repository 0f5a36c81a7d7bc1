"""Events from native records that may be loose or wrong, and native records from events."""

import math
from functools import cache
from typing import Any, Literal, get_args, get_origin

import msgspec

from skillspec.core.events import TRACE_VERSION, UNNUMBERED, Custom, Event, EvidenceGap, TraceDamage, type_of
from skillspec.core.times import parse_time, rfc3339, seconds_or_none
from skillspec.core.wording import listed, shorten

# An event is still of use without these required fields.
_STAND_INS: dict[str, Any] = {"iteration": UNNUMBERED, "status": "unknown", "version": TRACE_VERSION}
# Names that are ours only when the type fits; otherwise they are the user's own fields.
_OPTIONAL_EXTRAS = {"derived", "cwd", "denied", "output", "content", "content_before", "added", "removed"}
_OPTIONAL_EXTRAS |= {"lines_at_least", "lines_gained", "granted", "branch", "created", "deleted"}
# Absent, these would mean "no" or "the default" to a rule. A bad value must not be taken for that.
_MEANINGFUL_WHEN_ABSENT = {"task", "final", "resumed", "role", "metric", "lines_before", "regressions", "command"}
_MEANINGFUL_WHEN_ABSENT |= {"verified", "failed", "source", "root", "higher_is_better", "reopens"}
_IDS = {"task", "session", "loop", "id", "job", "parent", "attempt"}
_COMMAND_INDEX = "skillspec:index"  # It ties a derived event to one command of its call's line.
_TEXTS = {"source", *_IDS}


def events_of_record(record: dict[str, Any], file: str, line: int, *, strict: bool) -> list[Event]:
    """The record's event, after whatever must be said about its faults.

    With `strict` a fault is damage. Without, it is only missing evidence: real logs use our event names loosely.
    """
    event, faults, lost = parse_record(record)
    events: list[Event] = []
    name = record.get("event")
    named = isinstance(name, str) and name != ""
    if faults and (strict or not named):
        events.append(TraceDamage(kind="invalid", reason="; ".join(faults)))
    if lost and type_of(record) is not Custom:
        task = record.get("task")
        events.append(
            EvidenceGap(events=[record["event"]], reason="; ".join(faults), task=task if type(task) is str else None)
        )
        events[-1].ts = seconds_or_none(record.get("ts"))
    if event:
        events.append(event)
    for each in events:
        each.file, each.line = file, line
    return events


def parse_record(record: dict[str, Any]) -> tuple[Event | None, list[str], bool]:
    """The event if enough of it is sound, the faults in words, and whether they cost evidence."""
    name = record.get("event")
    if not isinstance(name, str) or not name:
        return None, ["the record has no `event` name"], False
    cls = type_of(record)
    values: dict[str, Any] = {"label": name} if cls is Custom else {}
    faults: list[str] = []
    usable, lost = True, False
    for field in declared_fields(cls):
        value = record.get(field.name)
        if value is None and not field.required:
            continue
        try:
            values[field.name] = _convert(field, value)
        except ValueError as error:
            if field.name in _OPTIONAL_EXTRAS or (field.name == "direction" and name == "iteration_end"):
                continue
            faults.append(
                f"`{name}` has no `{field.name}`" if value is None else _fault(name, field.name, value, error)
            )
            lost = lost or field.name in _MEANINGFUL_WHEN_ABSENT
            if field.required and field.name in _STAND_INS:
                values[field.name] = _STAND_INS[field.name]
            elif field.required:
                usable = False
    if not usable:
        return None, faults, True
    match record.get(_COMMAND_INDEX):
        case int(index) if index > 0:
            values["command_index"] = index
    lost_metric = record.get("metric") is not None and "metric" not in values
    if lost_metric and values.get("new_findings") and values.get("stale_count"):
        del values["new_findings"]  # The metric may have been worse, as a diverged run's NaN is: believe the count.
    try:
        return cls(**values, record=record), faults, lost
    except ValueError as error:
        return None, [*faults, f"in `{name}`, {error}"], True


def to_record(event: Event) -> dict[str, Any]:
    """The event as a native record, with the undeclared fields that it was read with."""
    record: dict[str, Any] = {"event": event.event}
    declared = [field.name for field in declared_fields(type(event))]
    for name in declared:
        if (value := getattr(event, name)) is not None:
            record[name] = rfc3339(value) if name == "ts" else value
    if event.command_index:
        record[_COMMAND_INDEX] = event.command_index
    for name, value in event.original().items():
        if name not in record and (name not in declared or name in _OPTIONAL_EXTRAS):
            record[name] = value
    return record


@cache
def declared_fields(cls: type[Event]) -> tuple[msgspec.structs.FieldInfo, ...]:
    return tuple(field for field in msgspec.structs.fields(cls) if field.name == field.encode_name)


def _convert(field: msgspec.structs.FieldInfo, value: Any) -> Any:
    if field.type is Any:
        return value
    if type(value) is str and field.name in _TEXTS:
        return value
    if field.name == "ts":
        seconds, has_clock = parse_time(value)
        return seconds if has_clock else None
    if type(value) is int and field.name in _IDS:
        return str(value)
    if type(value) is float:
        if not math.isfinite(value):
            raise ValueError("it is not a finite number")
        # Some writers have only floats.
        value = int(value) if value.is_integer() and abs(value) < 2**53 else value
    try:
        return msgspec.convert(value, field.type)
    except UnicodeError:
        raise ValueError("it is not a value that the field takes") from None
    except msgspec.ValidationError as error:
        if str(error).startswith("Invalid enum value") and (choices := _choices(field.type)):
            raise ValueError(f"it must be {listed(choices, 'or')}") from None
        raise
    except (OverflowError, SystemError):
        raise ValueError("the number is too large") from None


def _choices(declared: Any) -> list[str]:
    if get_origin(declared) is Literal:
        return [f"`{value}`" for value in get_args(declared)]
    parts = get_args(declared)
    return [choice for part in parts for choice in _choices(part)] if type(None) in parts and len(parts) == 2 else []


def _fault(name: str, field: str, value: Any, error: ValueError) -> str:
    shown = shorten(repr(value), 60)
    cause = str(error).replace(" | null", "")
    return f"`{field}` of `{name}` is {shown}: {cause[0].lower()}{cause[1:]}"
