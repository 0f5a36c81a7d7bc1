"""`skillcheck convert`."""

from collections.abc import Iterator
from pathlib import Path

import click
from msgspec.structs import replace

from skillspec.checking.defaults import choose_plan, plan_for_format
from skillspec.checking.folders import find_traces
from skillspec.checking.pipeline import Reading, events_of
from skillspec.cli import options
from skillspec.cli.output import write
from skillspec.cli.overwriting import refuse_to_overwrite
from skillspec.core.errors import InputError
from skillspec.core.events import TRACE_VERSION, Event, TraceStart
from skillspec.core.files import reading
from skillspec.core.json_text import to_json
from skillspec.readers.native.records import to_record
from skillspec.readers.traces import open_trace
from skillspec.steps.derive.stage import Deriver


@click.command("convert")
@click.argument("path", type=options.PATH)
@options.skill
@options.input_format
@options.transcripts
@options.output
@options.config
def command(
    path: Path, skill: tuple[Path, ...], input_format: str | None, transcripts: Path | None, output: Path | None
) -> int:
    """Print a trace as the events that the rules see.

    The output is in skillspec's native format, with one JSON event on each line. It includes the events that are
    derived from calls, such as a `validation` for a run of pytest. Use it to see what a rule of yours could match.
    """
    plan = choose_plan(skill)
    found = list(find_traces([path], input_format=input_format).paths)
    if len(found) > 1:
        raise InputError(f"the folder holds {len(found):,} traces; name one of them", str(path))
    (path,) = found
    with reading(path):
        trace = open_trace(path, input_format)
        plan = plan_for_format(plan, trace.format)
        events, joined = events_of(trace, plan, Reading(transcripts=transcripts))
    if plan.defaults and plan.defaults.project.errors:
        raise plan.defaults.project.errors[0]  # The file may map events.
    if output:
        refuse_to_overwrite(output, [path, *plan.skill_files, *(joined or ())])
    write(native_lines(events, Deriver(plan.mappings).applied()), output)
    return 0


def native_lines(events: Iterator[Event], derivations: list[str]) -> Iterator[str]:
    for count, event in enumerate(events):
        if isinstance(event, TraceStart):
            event = replace(event, derivations=list(dict.fromkeys([*(event.derivations or ()), *derivations])))
        elif count == 0:
            yield to_json(to_record(TraceStart(version=TRACE_VERSION, derivations=derivations)), indent=None)
        record = to_record(event)
        record.setdefault("origin", {"file": event.file, "line": event.line})
        yield to_json(record, indent=None)
