"""Gather what the HTML page draws, in the same pass as the check."""

from collections.abc import Iterable
from typing import Final

from skillspec.checking.timeline.autonomy import Stretches
from skillspec.checking.timeline.marks import Lanes, excerpt, mark_at, stretch_to
from skillspec.core import events as ev
from skillspec.core.masking import mask
from skillspec.core.report import Finding, Mark, Timeline, evidence_key
from skillspec.core.wording import plural, shorten
from skillspec.engine.clock import NO_TIME, Clock
from skillspec.engine.evidence import Evidence
from skillspec.engine.monitor import Check
from skillspec.engine.task import Handlers, Task
from skillspec.rules.autoresearch.citations import CitationCheck, Citations
from skillspec.rules.autoresearch.stalls import ForcedPivot, StaleCount, StallCounter, StallParams, iteration_name

MAX_TASKS: Final = 12
_MAX_TASKS_FOLLOWED: Final = 1000


class TimelineObserver:
    """Keeps each task's lanes, and the events that the findings point at."""

    def __init__(self, checks: Iterable[Check]) -> None:
        self.params = {check.monitor: check.params for check in checks}
        self.lanes: dict[str | None, Lanes] = {}
        self.task_names: set[str | None] = set()
        self.quoted: dict[str, Mark] = {}
        self.stretches = Stretches()
        self._clock = Clock()

    def listener_for(self, task: Task) -> "_TaskLanes":
        self._clock = task.trace.clock
        self.task_names.add(task.name)
        if len(self.lanes) < _MAX_TASKS_FOLLOWED:
            self.lanes.setdefault(task.name, Lanes())
        stalls = StallCounter(task, self.params.get(StaleCount, StallParams()))
        return _TaskLanes(task, self.lanes.get(task.name, Lanes()), self.stretches, stalls)

    def on_finding(self, finding: Finding, events: list[ev.Event]) -> None:
        """Quote the events now, because a stream can't be read again."""
        for event in events:
            key = evidence_key(finding.rule, event.file, event.line)
            if key not in self.quoted:
                # The trace's time says nothing of an event from further back.
                now = self._clock.now if event.order >= self.stretches.order else NO_TIME
                self.quoted[key] = mark_at(event, now, excerpt(event))

    def timeline(self, findings: list[Finding], evidence: Evidence) -> Timeline:
        broken = {finding.task for finding in findings}
        names = sorted(self.lanes, key=lambda name: _as_reported(name) not in broken)[:MAX_TASKS]
        keys = [evidence_key(each.rule, each.file, each.line) for each in findings]
        keys += [evidence_key(each.rule, at.file, at.line) for each in findings for at in each.related]
        limits = {}
        if ForcedPivot in self.params:
            limits["stale"] = self.params[ForcedPivot].stale_count
        if CitationCheck in self.params:
            limits["citations"] = self.params[CitationCheck].max_unchecked
        return Timeline(
            tasks=[self.lanes[name].finish(name) for name in names],
            task_count=len(self.task_names),
            limits=limits,
            evidence={key: self.quoted[key] for key in keys if key in self.quoted},
            autonomy=self.stretches.conclude(evidence),
        )


def _as_reported(name: str | None) -> str | None:
    return None if name is None else mask(name)


class _TaskLanes:
    """Listens to one task, and so sees its sessions and iterations just as the rules do."""

    def __init__(self, task: Task, lanes: Lanes, stretches: Stretches, stalls: StallCounter) -> None:
        self.task = task
        self.clock = task.trace.clock
        self.lanes = lanes
        self.stretches = stretches
        self.stalls = stalls
        self.citations = Citations()
        self.iteration: Mark | None = None
        self.sessions: dict[str, Mark] = {}

    def handlers(self) -> Handlers:
        return {
            ev.Event: self.on_event,
            ev.TaskStart: self.on_task_start,
            ev.IterationStart: self.on_iteration_start,
            ev.IterationEnd: self.on_iteration_end,
            ev.Decision: self.on_decision,
            ev.Pivot: self.on_pivot,
            ev.HumanFlag: self.on_human_flag,
            ev.HumanInput: self.on_human_input,
            ev.ToolCall: self.on_tool_call,
            ev.Round: self.on_round,
            ev.Patrol: self.on_patrol,
            ev.GuardianAction: self.on_guardian_action,
            ev.Recovered: self.on_recovered,
            ev.CitationsAdded: self.on_citations,
            ev.CitationsRemoved: self.on_citations,
            ev.CitationsChecked: self.on_citations,
        }

    def note(self, lane: str, event: ev.Event, label: str = "", value: float = 0, alert: bool = False) -> None:
        # A trace may hold NaN, or an integer that no float reaches.
        if abs(value) < 1e300:
            self.lanes.add(lane, mark_at(event, self.clock.now, shorten(label), value, alert))

    def on_event(self, event: ev.Event) -> None:
        here = mark_at(event, self.clock.now)
        self.lanes.count(here, event.ts is not None)
        self.stretches.see(event, here.start)
        if self.iteration:
            stretch_to(self.iteration, here)
        session = self.task.session
        if session:
            if session.id in self.sessions:
                stretch_to(self.sessions[session.id], here)
            else:
                here.label = f"session {shorten(session.id, 40)}"
                self.sessions[session.id] = here
            if type(event) is ev.SessionEnd:
                self.lanes.add("sessions", self.sessions.pop(session.id))

    def on_task_start(self, event: ev.TaskStart) -> None:
        self.lanes.status = None  # It may have ended before, and is running again.

    def on_iteration_start(self, event: ev.IterationStart | ev.IterationEnd) -> None:
        self._close_iteration()
        direction = f": {shorten(event.direction)}" if event.direction else ""
        self.iteration = mark_at(event, self.clock.now, iteration_name(event) + direction)

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        if self.iteration is None:
            self.on_iteration_start(event)
        assert self.iteration
        stretch_to(self.iteration, mark_at(event, self.clock.now))
        before = self.stalls.low
        if self.stalls.update(event):
            self.note("stale", event, iteration_name(event), max(self.stalls.low, event.stale_count or 0))
        self.iteration.alert = self.stalls.low > before or (event.new_findings == 0 and not self.stalls.has_gained)
        if event.new_findings is not None:
            self.iteration.label += f" ({plural(event.new_findings, 'new finding')})"
        if event.metric is not None:
            self.note("metric", event, iteration_name(event), event.metric)
        self._close_iteration()

    def on_decision(self, event: ev.Decision) -> None:
        self.stalls.on_decision(event)
        self.lanes.attempt_log.add(event, self.stalls.best)

    def on_pivot(self, event: ev.Pivot) -> None:
        self.note("pivots", event, f"{event.kind} pivot" + (f": {event.constraint}" if event.constraint else ""))

    def on_human_flag(self, event: ev.HumanFlag) -> None:
        self.note("flags", event, "flagged for a person")

    def on_human_input(self, event: ev.HumanInput) -> None:
        self.note("human", event, event.kind or "input")

    def on_tool_call(self, event: ev.ToolCall) -> None:
        self.note("tools", event, event.tool)

    def on_round(self, event: ev.Round) -> None:
        tokens = (event.input_tokens or 0) + (event.output_tokens or 0)
        if tokens:
            self.note("tokens", event, "round", tokens)

    def on_patrol(self, event: ev.Patrol) -> None:
        self.note("patrols", event, f"{event.layer or ''} patrol")

    def on_guardian_action(self, event: ev.GuardianAction) -> None:
        if event.action != "liveness_check":
            self.note("guardian", event, event.action)

    def on_citations(self, event: ev.CitationsAdded | ev.CitationsRemoved | ev.CitationsChecked) -> None:
        self.citations.update(event)
        self.note("citations", event, event.event, len(self.citations.unchecked))

    def on_recovered(self, event: ev.Recovered) -> None:
        self._close_sessions()

    def settle(self) -> None:
        """Nothing is held back."""

    def on_close(self) -> None:
        self.lanes.status = self.task.end.status if self.task.end else None
        self._close_iteration()
        self._close_sessions()

    def _close_iteration(self) -> None:
        if self.iteration:
            self.lanes.add("iterations", self.iteration)
        self.iteration = None

    def _close_sessions(self) -> None:
        for mark in self.sessions.values():
            self.lanes.add("sessions", mark)
        self.sessions = {}
