"""`skillcheck emit`."""

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import click

from skillspec.cli import options
from skillspec.cli.output import complain, write
from skillspec.core.errors import InputError
from skillspec.core.events import EVENT_TYPES, TRACE_VERSION, Event
from skillspec.core.json_text import to_json
from skillspec.readers.native.emitting import append, now, record_of_words
from skillspec.readers.native.records import declared_fields, parse_record


@click.command("emit")
@click.argument("trace", type=options.PATH)
@click.argument("event")
@click.argument("pairs", metavar="[KEY=VALUE]...", nargs=-1)
def command(trace: Path, event: str, pairs: tuple[str, ...]) -> int:
    """Add one event to a trace that you write yourself.

    TRACE is a file in skillspec's native format, which has one JSON event on each line. The time is added for you, and
    many programs may write at once. `skillcheck rules ID` shows which events a rule needs, with their fields.

    Write a list as JSON, or as its items with commas between.

    \b
    Example:
      skillcheck emit logs/trace.jsonl pivot kind=structural constraint="a new corpus"
    """
    try:
        record = record_of_words(event, pairs)
    except ValueError as error:
        raise InputError(str(error)) from None
    if "=" in event:
        raise InputError(f"`{event}` is no event name; the order is TRACE EVENT key=value...")
    if event == "trace_start" and record.setdefault("version", TRACE_VERSION) != TRACE_VERSION:
        raise InputError(f"`version` must be {TRACE_VERSION}")
    faults = parse_record(record)[1]
    if faults:
        raise InputError("; ".join(faults))
    _warn_of_near_misses(event, record)
    if str(trace) == "-":
        write(to_json({"ts": now(), **record}, indent=None))
    else:
        append(trace, record)
    return 0


def _warn_of_near_misses(event: str, record: dict[str, Any]) -> None:
    """Other names are allowed, so a misspelt one would be kept and never read."""
    fields = ["event", *(field.name for field in declared_fields(EVENT_TYPES.get(event, Event)))]
    for name, known in [(event, list(EVENT_TYPES)), *((key, fields) for key in record)]:
        close = get_close_matches(name, known, n=1, cutoff=0.75)
        if close and name not in known:
            complain(f"no protocol rule reads `{name}`; did you mean `{close[0]}`?", "warning")
