"""The stage between reader and engine. It passes every event on, and adds those that follow from it."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Final

from msgspec.structs import replace

from skillspec.core import events as ev
from skillspec.shell.files.programs import APPLY_PATCH
from skillspec.steps.calls import is_other_work
from skillspec.steps.derive.commands import effects_of, events_of
from skillspec.steps.derive.unmapped import Unmapped, looks_like_a_question, looks_like_a_write, question_gap
from skillspec.steps.step import Step, steps_of_commands

if TYPE_CHECKING:
    from skillspec.steps.derive.mappings import Mapping
    from skillspec.steps.derive.texts import Texts

BUNDLED: Final = "bundled"
# Without a mapping or a waiting call, no other event matters here.
_WATCHED: Final = frozenset({ev.TraceStart, ev.ToolCall, ev.FileRead, ev.FileWrite, ev.IterationEnd, ev.EvidenceGap})
_FILE_EVENTS: Final = (ev.FileWrite, ev.FileRead)
_CALLS: Final = frozenset({"tool_call"})
_WELL_KNOWN_WRITERS: Final = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit"})
_MOST_WAITING: Final = 256

_Found = tuple[int, ev.Event, bool]  # The index of a command, its event, and whether `skillcheck emit` gave that.


class Deriver:
    """`feed` may be called many times, then `finish` once."""

    def __init__(
        self, mappings: Sequence["Mapping"] = (), *, leave_out: Collection[str] = (), reads_ok: bool = True
    ) -> None:
        self.reads_ok = reads_ok  # Whether to read a hidden status from what a command printed.
        self.mappings = list(mappings)
        self.leave_out = leave_out  # It has "emit" or "iteration_log" where another file has those events.
        self.bundled = True
        self.is_transcript = False
        self.patches_are_read = False  # Whether the reader gives the writes of `apply_patch` in a shell.
        self.waiting: list[ev.ToolCall] = []  # What a call stands for is placed at its result, which may refuse it.
        self.overtaken: set[str | None] = set()  # The ids of the waiting calls that a later round has passed.
        self.unmapped = Unmapped()
        self.accounted_for: Collection[str] = ()  # The trace is sure to show the writes of these tools.
        self.only_known_tools_write = False  # Whether the reader gives the writes of those tools, and of no other.
        self.recorded: set[str] = set()
        self.tasks: list[str] = []
        self.serves_several_tasks = False
        self.texts: Texts | None = None  # It is made on first use, since most checks needn't import it.

    def applied(self) -> list[str]:
        """The names for `trace_start.derivations`, which keep a converted trace from getting its events twice."""
        return [BUNDLED, *(mapping.key for mapping in self.mappings)]

    def run(self, events: Iterable[ev.Event]) -> Iterator[ev.Event]:
        return chain(self.feed(events), self.finish())

    def feed(self, events: Iterable[ev.Event]) -> Iterator[ev.Event]:
        for event in events:
            if type(event) in _WATCHED or self.waiting or self.mappings:
                yield from self._handle(event)
            else:
                yield event

    def finish(self) -> Iterator[ev.Event]:
        yield from self._stop_waiting(list(self.waiting))
        yield from self._unmapped_gaps()

    @property
    def yet_to_run(self) -> bool:
        """Whether a live check is trying the call."""
        return False

    def measure(self, write: ev.FileWrite) -> None:
        """A live check fills in here what it knows of the real file."""

    def _handle(self, event: ev.Event) -> list[ev.Event]:
        """The event, with those that come before it and after it."""
        if type(event) is ev.ToolResult:
            return [event, *self._answered(event), *self._mapped(event)]
        out = self._stop_waiting(self._overtaken_by(event)) if self.waiting else []
        if type(event) is ev.ToolCall:
            return [*out, event, *self._called(event)]
        if type(event) is ev.TraceStart:
            return [*out, event, *self._start(event)]
        if type(event) is ev.EvidenceGap:
            if event.tool and self._maps(event.tool):
                return out  # A mapping fills the gap.
            if self.is_transcript and "file_write" in event.events:
                self.unmapped.explained.add((event.file, event.line))
        elif type(event) is ev.IterationEnd and self.unmapped.calls:
            out += self._unmapped_gaps()
        out.append(event)
        if self.bundled and isinstance(event, _FILE_EVENTS):
            out += self._file_used(event)
        if self.mappings:
            out += self._mapped(event)
        return out

    def _called(self, call: ev.ToolCall) -> list[ev.Event]:
        if self.mappings or self._may_stand_for_events(call):
            self.waiting.append(call)
        may_ask_unseen = self.is_transcript and not call.is_a_question and looks_like_a_question(call.tool)
        if may_ask_unseen and not self._maps(call.tool):
            return self._derived(question_gap(call.tool), call)
        return []

    def _may_stand_for_events(self, call: ev.ToolCall) -> bool:
        if not self.bundled:
            return False
        return bool(effects_of(call)) if call.command else self._is_unmapped_write(call)

    def _start(self, header: ev.TraceStart) -> list[ev.Event]:
        done = header.derivations or ()
        self.bundled, self.patches_are_read = BUNDLED not in done, "apply_patch" in done
        self.mappings = [mapping for mapping in self.mappings if mapping.key not in done]
        records = ev.EVENT_TYPES if header.records == "all" else header.records or ()
        # A native trace says for itself what it records. A reader can't speak for this stage.
        self.is_transcript = header.record is None and "tool_call" in records
        self.only_known_tools_write = "file_tools" in done
        shows_writes = self.only_known_tools_write or ("file_write" in records and header.record is not None)
        self.accounted_for = _WELL_KNOWN_WRITERS if shows_writes else ()
        names = ["validation"] if self.is_transcript else []
        if self.is_transcript and "file_write" in records:
            names += ev.FAMILIES["citations"]
        names += [each.emit for each in self.mappings if each.when.kinds and each.when.kinds <= set(records)]
        return self._record(names, header)

    def _overtaken_by(self, event: ev.Event) -> list[ev.ToolCall]:
        """The calls whose results, by this event, are not coming."""
        if len(self.waiting) > _MOST_WAITING:
            return self.waiting[:1]
        if self.is_transcript:
            return self._left_behind_by(event)
        if isinstance(event, ev.ToolCall):
            return [call for call in self.waiting if call.id is None]
        return [call for call in self.waiting if _may_be_same(call.task, event.task)]

    def _left_behind_by(self, event: ev.Event) -> list[ev.ToolCall]:
        """An agent may poll a long command for some rounds. This waits for as long as `steps/calls.py` does."""
        calls = [call for call in self.waiting if call.session == event.session]
        if isinstance(event, ev.SessionEnd):
            return calls
        if isinstance(event, ev.Round):
            self.overtaken = {call.id for call in self.waiting if call.id in self.overtaken}
            self.overtaken.update(call.id for call in calls)
            return [call for call in calls if call.id is None]
        if is_other_work(event):
            return [call for call in calls if call.id is not None and call.id in self.overtaken]
        return []

    def _stop_waiting(self, calls: list[ev.ToolCall]) -> list[ev.Event]:
        ended = set(map(id, calls))  # Two calls may be equal, and yet not the same call.
        self.waiting = [call for call in self.waiting if id(call) not in ended]
        return [event for call in calls for event in self._call_ended(call, None)]

    def _answered(self, result: ev.ToolResult) -> list[ev.Event]:
        for at in reversed(range(len(self.waiting))):
            call = self.waiting[at]
            if call.id == result.id and _may_be_same(call.session, result.session):
                del self.waiting[at]
                return [] if result.denied else self._call_ended(call, result)
        return []

    def _call_ended(self, call: ev.ToolCall, result: ev.ToolResult | None) -> list[ev.Event]:
        ok, ts = (result.ok, result.ts) if result else (None, None)
        found: list[_Found] = []
        out: list[ev.Event] = []
        if self.bundled and call.command:
            found += self._of_commands(call, call.command, result)
        elif ok is not False and self._may_stand_for_events(call):
            self.unmapped.called(call)
        if self.mappings:
            found = sorted(found + self._matches(call, result), key=lambda each: each[0])
            out += self._record([each.emit for each in self.mappings if each.when.kinds == _CALLS], call)
        for index, event, emitted in found:
            if emitted and "emit" in self.leave_out:
                continue
            if emitted:
                out += self._from_emit(event, call)
            out += self._derived(event, call, index, ts)
        return out

    def _of_commands(self, call: ev.ToolCall, text: str, result: ev.ToolResult | None) -> Iterator[_Found]:
        patch_is_read = self.patches_are_read and "*** Begin Patch" in text
        this_trace = None if self.is_transcript else call.file
        steps: list[Step] = []
        for effect in effects_of(call):
            if patch_is_read and effect.command.program in APPLY_PATCH:
                continue
            if self.yet_to_run:
                # A call that is yet to run is judged by all that it may do.
                effect = effect._replace(command=replace(effect.command, in_branch=False))
            for event in events_of(effect, call, result, this_trace):
                if isinstance(event, ev.Validation) and effect.kind == "validation" and self.reads_ok and result:
                    steps = steps or _steps_with_statuses(call, result)
                    event.ok = steps[effect.position].command_ok
                yield effect.position, event, effect.kind == "emit"

    def _matches(self, event: ev.Event, result: ev.ToolResult | None) -> list[_Found]:
        return [
            (step.position, derived, False)
            for mapping in self.mappings
            for step in mapping.steps_of(event, result, self.reads_ok)
            for derived in mapping.events_for(step)
        ]

    def _mapped(self, event: ev.Event) -> list[ev.Event]:
        if not self.mappings or isinstance(event, ev.ABOUT_THE_TRACE):
            return []
        out: list[ev.Event] = []
        for _, derived, _ in self._matches(event, None):
            out += self._record([derived.event], event) + self._derived(derived, event)
        return out

    def _is_unmapped_write(self, call: ev.ToolCall) -> bool:
        return call.tool not in self.accounted_for and looks_like_a_write(call) and not self._maps(call.tool)

    def _maps(self, tool: str) -> bool:
        return any(mapping.when.names_tool(tool) for mapping in self.mappings)

    def _derived(
        self, event: ev.Event, origin: ev.Event, index: int = 0, ts: datetime | float | None = None
    ) -> list[ev.Event]:
        """The event, marked and placed, with what follows from it in turn."""
        event.derived, event.file, event.line, event.command_index = True, origin.file, origin.line, index
        event.ts = ts or origin.ts
        event.task, event.session = event.task or origin.task, event.session or origin.session
        if origin.source == "guardian":
            event.source = event.source or origin.source
        if isinstance(event, ev.FileWrite):
            return [event, *self._file_used(event)]
        return [*self._unmapped_gaps(), event] if isinstance(event, ev.IterationEnd) else [event]

    def _from_emit(self, event: ev.Event, call: ev.ToolCall) -> list[ev.Event]:
        """An agent that emits one event of a family has been told to emit them all."""
        out = [] if isinstance(event, ev.EvidenceGap) else self._record(ev.family_of(event.event), call)
        if not self.is_transcript or event.task is None:
            return out
        if event.task not in self.tasks:
            self.tasks.append(event.task)
            if len(self.tasks) == 2:
                out += self._second_task(call)
        if event.task == self.tasks[0]:
            event.task = None  # The transcript's own events name no task, and belong with the first one.
        return out

    def _second_task(self, origin: ev.Event) -> list[ev.Event]:
        if self.serves_several_tasks:
            return []
        self.serves_several_tasks = True
        reason = "the transcript serves several tasks, and doesn't say which one each call is for"
        gap = ev.EvidenceGap(events=["file_write", "validation"], reason=reason, ongoing=True)
        return self._derived(ev.TaskStart(), origin) + self._derived(gap, origin)

    def _file_used(self, event: ev.FileRead | ev.FileWrite) -> list[ev.Event]:
        if isinstance(event, ev.FileWrite):
            self.measure(event)
            if not event.derived and not self.only_known_tools_write:
                self.unmapped.written(event)
        if not ev.keeps_text(event.path):
            return []
        if self.texts is None:
            from skillspec.steps.derive.texts import Texts

            self.texts = Texts(follows_logs="iteration_log" not in self.leave_out)
        out: list[ev.Event] = []
        for each, recorded in self.texts.used(event, self.is_transcript):
            if not self.is_transcript:
                each.task = None  # A native trace names its tasks itself.
            elif each.task:
                out += self._second_task(event)
            out += self._record(recorded, event) + self._derived(each, event, event.command_index)
        return out

    def _unmapped_gaps(self) -> list[ev.Event]:
        return [event for gap, call in self.unmapped.gaps() for event in self._derived(gap, call)]

    def _record(self, names: Iterable[str], origin: ev.Event) -> list[ev.Event]:
        new = [name for name in dict.fromkeys(names) if name not in self.recorded]
        self.recorded.update(new)
        return [ev.EvidenceRecorded(events=new, derived=True, file=origin.file, line=origin.line)] if new else []


def _steps_with_statuses(call: ev.ToolCall, result: ev.ToolResult) -> list[Step]:
    step = Step(call, call.event, result=result, call_ok=result.ok)
    return steps_of_commands(step, result.is_supposed, reads_ok=True)


def _may_be_same(one: str | None, other: str | None) -> bool:
    """An event that names no task or session may belong to any."""
    return one == other or None in (one, other)
