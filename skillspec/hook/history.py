"""The run so far: the transcripts, read up to their last whole lines and folded into the engine."""

import heapq
import math
import pickle
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from operator import itemgetter
from typing import Any, Final

from skillspec.checking.plan import Plan
from skillspec.core import events as ev
from skillspec.core.report import Finding
from skillspec.core.times import to_seconds
from skillspec.hook.clients import Client
from skillspec.hook.decisions import Decisions
from skillspec.hook.disk import without_texts
from skillspec.hook.live_run import LiveRun, ProtocolNeededError
from skillspec.hook.request import Request
from skillspec.hook.tail import Tail
from skillspec.readers.decoding.wanted import Wanted

_MOST_UNRECORDED: Final = 128


class History:
    def __init__(self, plan: Plan, client: Client, main: str | None, *, defers_protocol: bool) -> None:
        self.client = client
        self.main = main or ""
        self.engine = LiveRun(plan, defers_protocol=defers_protocol)
        self.open_calls: dict[str, list[ev.Event]] = {}  # A call and its `ask_user`, which may yet be denied.
        self.last_texts: dict[str | None, ev.Message] = {}  # Later rows say if these end their sessions' turns.
        self.sessions: dict[str, str] = {}  # Each file maps to its latest session.
        self.overruns: dict[str, Finding] = {}  # A file maps to a cap passed since a person last spoke.
        self.prompt_lines: dict[str, int] = {}  # A file maps to the line where a person last spoke.
        self.is_new = True
        self.wanted = Wanted.of(plan.wanted_fields)
        self._reader = client.reader(self.main, self.wanted)
        self._tails = {main: Tail(main)} if main else {}
        self._first_gaps: set[tuple[str, int]] = set()  # Where the first look found a subagent's file missing.
        # The writes as they were measured before each call ran, kept for `with_protocol`. Only it unpickles them.
        self._measured: dict[str, bytes] = {}
        records, derivations = list(client.records), list(client.derivations)
        self.engine.feed([ev.TraceStart(version=ev.TRACE_VERSION, records=records, derivations=derivations)])

    def is_stale(self) -> bool:
        return any(tail.was_replaced() for tail in self._tails.values())

    def with_protocol(self, plan: Plan, request: Request, decisions: Decisions) -> "History":
        """Read the same lines again, to reach the state of a history that has had the protocol's rules all along."""
        again = History(plan, self.client, self.main, defers_protocol=False)
        again.is_new, again._first_gaps, again._measured = False, self._first_gaps, self._measured
        for path, tail in self._tails.items():
            if tail.agent:
                again._follow(path, tail.agent)
            again._tails[path].end = tail.offset
        # The calls that are under way must stay in `decisions`, whatever the old lines say.
        again.engine.feed(again._settled(again._new_events(), request, Decisions(denied=decisions.denied)))
        again.note_overruns(again.engine.take_errors())
        again._measured = {}
        for tail in again._tails.values():
            tail.end = None
        return again

    def catch_up(self, request: Request, decisions: Decisions) -> None:
        subagents = self.client.subagent_files(self.main, request, is_first_look=self.is_new) if self.main else {}
        for path, agent in subagents.items():
            if path not in self._tails:
                self._follow(path, agent)
        self.engine.feed(self._settled(self._new_events(), request, decisions))
        # With no transcript at all, the hook's own answers are the only record.
        while len(decisions.allowed) > _MOST_UNRECORDED:
            oldest = decisions.allowed.pop(next(iter(decisions.allowed)))
            if not self.sessions:
                if self.engine.lacks_protocol:
                    raise ProtocolNeededError  # No transcript could give this call to its rules later.
                self.engine.deriver.recall(oldest.measured)
                self.engine.suppose(oldest.call, oldest.effects)
        self.note_overruns(self.engine.take_errors())
        self.is_new = False

    def note_overruns(self, findings: Iterable[Finding]) -> None:
        self.overruns.update((finding.file, finding) for finding in findings if finding.rule in self.engine.caps)

    def file_of(self, session: str) -> str:
        return next((file for file, each in self.sessions.items() if each == session), session)

    def _follow(self, path: str, agent: str) -> None:
        self._tails[path] = Tail(path, agent)
        self._reader.expect(agent)

    def _new_events(self) -> Iterator[ev.Event]:
        grown = [self._timed_rows(tail) for tail in self._tails.values() if tail.has_grown()]
        for _, tail, line, row in heapq.merge(*grown, key=itemgetter(0)):
            if type(row) is ev.EvidenceGap:
                yield from (*self._reader.flush(), row)
                continue
            subagent = (tail.path, tail.agent) if tail.agent else None
            yield from filterfalse(self._is_early_gap, self._reader.feed(line, row, subagent))
        yield from filterfalse(self._is_early_gap, self._reader.flush())

    def _timed_rows(self, tail: Tail) -> Iterator[tuple[float, Tail, int, Any]]:
        seconds = -math.inf
        for line, row in tail.rows(self.client.rows_of, list(self.client.records)):
            seconds = self.client.seconds_of(row) or seconds
            yield seconds, tail, line, row

    def _is_early_gap(self, event: ev.Event) -> bool:
        """The file of a subagent that has just been launched isn't missing: it is yet to be written."""
        if type(event) is not ev.EvidenceGap or "session_start" not in event.events:
            return False
        if self.is_new:
            self._first_gaps.add((event.file, event.line))
        return (event.file, event.line) not in self._first_gaps

    def _settled(self, events: Iterable[ev.Event], request: Request, decisions: Decisions) -> Iterator[ev.Event]:
        """Hold back the events that may still change. A call is passed on just before its result."""
        latest: list[ev.Event] = []
        for event in events:
            if event.session in self.last_texts:
                yield self.last_texts.pop(event.session)
            match event:
                case ev.Message():
                    self.last_texts[event.session] = event
                    continue
                case ev.ToolCall() if event.id:
                    yield from self.open_calls.pop(event.id, ())
                    self.open_calls[event.id] = latest = [event]
                    continue
                case ev.AskUser() if latest and (latest[0].file, latest[0].line) == (event.file, event.line):
                    latest.append(event)
                    continue
                case ev.ToolResult():
                    yield from self._answered(event, decisions)
                case ev.Round():
                    yield from self._overtaken(event, request, decisions)
                case ev.SessionStart():
                    self.sessions[event.file] = event.session
                case ev.HumanInput(is_a_decision=False):
                    self.note_overruns(self.engine.take_errors())
                    self.overruns.pop(event.file, None)
                    self.prompt_lines[event.file] = event.line
            yield event

    def _answered(self, result: ev.ToolResult, decisions: Decisions) -> list[ev.Event]:
        """Release the call that has this result. A call that was denied asked the user nothing."""
        id = result.id or ""
        allowed = decisions.allowed.pop(id, None)
        measured = allowed.measured if allowed else []
        if self.engine.lacks_protocol:
            if measured:
                self._measured[id] = pickle.dumps([without_texts(write) for write in measured])
        elif id in self._measured:
            measured = pickle.loads(self._measured[id])
        self.engine.deriver.recall(measured)
        events = self.open_calls.pop(id, [])
        return events[:1] if result.denied else events

    def _overtaken(self, next_round: ev.Round, request: Request, decisions: Decisions) -> Iterator[ev.Event]:
        """By a session's next round, the transcript has all that it will have of the calls before."""
        for id, events in list(self.open_calls.items()):
            if events[0].session == next_round.session and id != request.call_id:
                del self.open_calls[id]
                decisions.allowed.pop(id, None)
                if id not in decisions.denied:
                    yield from events
        if next_round.ts is None:
            return
        for id, allowed in list(decisions.allowed.items()):
            if allowed.call.session == next_round.session and allowed.seconds < to_seconds(next_round.ts):
                del decisions.allowed[id]
