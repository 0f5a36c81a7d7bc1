"""Each rule's entry in the manual, from its monitor."""

import inspect
import json

import msgspec

from skillspec.core.events import EVENT_TYPES, Event
from skillspec.engine.monitor import Check, Monitor


def summary(monitor: type[Monitor]) -> str:
    """When the rule fails, in a sentence."""
    return paragraphs(monitor)[0]


def paragraphs(monitor: type[Monitor]) -> list[str]:
    return [" ".join(part.split()) for part in inspect.cleandoc(monitor.__doc__ or "").split("\n\n")]


def parameters(check: Check) -> dict[str, str]:
    """The values in force, as JSON."""
    values = msgspec.to_builtins(check.params) if check.rule.kind == "protocol" else check.rule.params
    return {name: json.dumps(value, ensure_ascii=False) for name, value in (values or {}).items()}


def record_shape(name: str) -> str:
    """What a line of a native trace holds for this event. `?` marks an optional field."""
    fields = msgspec.structs.fields(EVENT_TYPES.get(name, Event))
    own = []
    for field in fields:
        if field.encode_name.startswith("skillspec:"):
            continue  # Our readers keep these for themselves, and no producer writes one.
        if field.required:
            own.append(field.name)
        elif field.name not in Event.__struct_fields__:
            own.append(f"{field.name}?")
    return f"{name}: {', '.join(own)}" if own else name
