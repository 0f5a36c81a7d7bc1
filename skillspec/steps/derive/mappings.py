"""The user's own derived events: the `events` of a spec."""

import json
from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any

import msgspec

from skillspec.core.events import (
    ABOUT_THE_TRACE,
    EVENT_TYPES,
    Custom,
    Event,
    EvidenceGap,
    FileWrite,
    ToolCall,
    ToolResult,
    count_lines,
    type_of,
)
from skillspec.core.spec import EventMapping
from skillspec.core.wording import suggestion
from skillspec.readers.native.records import declared_fields, parse_record
from skillspec.steps.matching import Matcher
from skillspec.steps.step import Step, field_value, steps_of_commands


class Mapping:
    """Raises ValueError if the mapping could never give a valid event."""

    def __init__(self, written: EventMapping) -> None:
        self.when = Matcher(written.when)
        self.emit = written.emit
        self.fields = written.fields or {}
        self.key = json.dumps(msgspec.to_builtins(written), sort_keys=True)
        cls = EVENT_TYPES.get(self.emit)
        if not self.emit or cls in ABOUT_THE_TRACE:
            raise ValueError(f"`{self.emit}` can't be emitted by a mapping")
        if cls is None and (close := get_close_matches(self.emit, EVENT_TYPES, n=1, cutoff=0.9)):
            raise ValueError(f"no rule reads `{self.emit}`; did you mean `{close[0]}`?")
        if type_of({**self.fields, "event": self.emit}) is Custom:
            cls = None
        declared = declared_fields(cls) if cls else ()
        for name in self.fields.keys() - {field.name for field in declared} if cls else ():
            if hint := suggestion(name, (field.name for field in declared)):
                raise ValueError(f"`{self.emit}` has no field `{name}`{hint}")
        for field in declared:
            if field.required and field.name not in (*self.fields, "iteration", "session"):
                raise ValueError(f"`{self.emit}` needs `{field.name}`; give it under `with`")
        self.constants = {name: value for name, value in self.fields.items() if not _is_reference(value, self.when)}
        references = (str(self.fields[name]).removeprefix("event.") for name in self.fields.keys() - self.constants)
        self.wanted_fields = self.when.wanted_fields.union(references)
        for fault in parse_record({"event": self.emit, **self.constants})[1]:
            if " has no " not in fault:
                raise ValueError(fault)

    def steps_of(self, event: Event, result: ToolResult | None, reads_ok: bool) -> list[Step]:
        step = Step(event, event.event, result=result, call_ok=result.ok if result else None)
        if "command" in self.when.names:
            return steps_of_commands(step, reads_ok=reads_ok)
        return steps_of_commands(step, reads_ok=True)[:1] if reads_ok else [step]

    def events_for(self, step: Step) -> Iterator[Event]:
        truth = self.when.matches(step)
        ok = step.command_ok if "command" in self.when.names else step.call_ok
        if truth is None:
            yield EvidenceGap(events=[self.emit], reason=f"the trace doesn't show whether this is a {self.emit}")
        # A failed validation is one still, but a failed write wrote nothing.
        if not truth or (ok is False and self.emit != "validation" and "ok" not in self.when.names):
            return
        record: dict[str, Any] = {"event": self.emit, "session": step.event.session}
        if self.emit == "validation":
            record["ok"] = ok
        record.update(
            {name: _value(value, step.event, ok) for name, value in self.fields.items() if name not in self.constants}
        )
        record.update(self.constants)
        event, faults, lost = parse_record(record)
        if lost:
            yield EvidenceGap(events=[self.emit], reason=f"an `events` mapping gives a bad event: {'; '.join(faults)}")
        if isinstance(event, FileWrite) and event.lines is None and event.content is not None:
            event.lines = count_lines(event.content)
        if event:
            yield event


def _is_reference(value: Any, when: Matcher) -> bool:
    """Whether a value of `with` names a field of the matched event, and isn't a constant."""
    if not isinstance(value, str):
        return False
    types = [EVENT_TYPES.get(name, Event) for name in when.kinds or ("",)]
    names = {"ok", *when.names, *(field.name for cls in types for field in declared_fields(cls))}
    return value.partition(".")[0] in names or value.startswith("event.")


def _value(name: str, event: Event, ok: bool | None) -> Any:
    if name == "ok" and isinstance(event, ToolCall):
        return ok
    return field_value(event, name.removeprefix("event."))
