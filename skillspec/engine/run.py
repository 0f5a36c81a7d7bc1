"""The check of one trace: keep the time, find each event's task and session, and hand the event to the listeners."""

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Final, Protocol

from skillspec.core import events as ev
from skillspec.core.report import Finding, RuleResult, Stats
from skillspec.engine.clock import NO_TIME
from skillspec.engine.listeners import Listener, TaskListeners
from skillspec.engine.monitor import Check, Monitor
from skillspec.engine.patrols import Patrols
from skillspec.engine.results import Placed, Results
from skillspec.engine.steps import StepDispatcher, StepMonitor
from skillspec.engine.task import Session, Task
from skillspec.engine.trace import TraceState

if TYPE_CHECKING:
    from skillspec.engine.occasions import Occasions

# A log's last lines often follow `task_end`, so recently ended tasks keep their state. Older ones free it.
_ENDED_TASKS_KEPT: Final = 256
_ALWAYS_ROUTED: Final = (ev.TaskStart, ev.Recovered, ev.Patrol)
_SOURCES_IN_SESSIONS: Final = frozenset({None, "worker", "human"})


class Observer(Protocol):
    """Watches a check, and judges nothing."""

    def listener_for(self, task: Task) -> Listener:
        """Make a listener for a new task. It hears each event after the task's monitors."""

    def on_finding(self, finding: Finding, events: list[ev.Event]) -> None:
        """A rule has reported a finding, which points at these events."""


class Run:
    """`feed` may be called many times, and then `finish` once."""

    def __init__(
        self,
        checks: Iterable[Check],
        always_on: Iterable[Check],
        *,
        live: bool = False,
        allows_missing_subagents: bool = False,
        observer: Observer | None = None,
        occasions: Mapping[str, "Occasions"] | None = None,
    ) -> None:
        """The rules whose keys are in `occasions` record theirs there."""
        self.checks = list(checks)
        self._always_on = list(always_on)
        self.results = {check.key: Results(check.rule.start is None) for check in [*self.checks, *self._always_on]}
        for key, results in self.results.items():
            results.occasions = occasions.get(key) if occasions else None
        self.trace = TraceState(unfinished=live)
        self.trace.evidence.allows_missing_subagents = allows_missing_subagents
        self._patrols = Patrols(self.trace.clock)
        self._observer = observer
        if observer:
            self.trace.on_finding = observer.on_finding
        whole_trace = Task(self.trace, None, ev.Recovered())
        self._whole_trace = TaskListeners(whole_trace, self._monitors(whole_trace, self._always_on))
        self._tasks: dict[str | None, TaskListeners] = {}
        self._destinations: dict[str | None, TaskListeners] = {}  # The key is an event's own `task` field.
        self._ended: dict[str | None, ev.TaskEnd] = {}
        self._recently_ended: dict[str | None, None] = {}
        self._order = 0
        self._notes_from_readers = 0

    @property
    def tasks(self) -> list[Task]:
        return [each.task for each in self._tasks.values()]

    def feed(self, events: Iterable[ev.Event]) -> None:
        clock, destinations, order = self.trace.clock, self._destinations, self._order
        for event in events:
            event.order = order = order + 1
            ts = event.ts
            if ts is not None:
                clock.advance(ts, event)

            try:
                listeners = destinations[event.task]
                handlers = listeners.routes[type(event)]
            except KeyError:
                routed = self._route(event)
                if routed is None:
                    continue
                listeners, handlers = routed, routed.handlers_for(type(event))

            task, name = listeners.task, event.session
            if name is None:
                task.session = task.only_session if event.source in _SOURCES_IN_SESSIONS else None
            else:
                try:
                    task.session = task.sessions[name]
                except KeyError:
                    task.session = task.sessions[name] = Session(name, event)
            if ts is None:
                task.note_untimed(event)
            for handler in handlers:
                handler(event)
        self._order = order

    def settle(self) -> None:
        """For a live check: judge all that is held back. An overrun is then reported again if it grows."""
        self._patrols.wake_all()
        for each in self._tasks.values():
            each.settle()
            for listener in each.listeners:
                if isinstance(listener, Monitor):
                    listener.rearm()

    def take_findings(self) -> list[Finding]:
        """For a live check: give the findings that are proven so far, each of them once."""
        self._patrols.wake_all()
        return [finding for check in self.checks for finding in self.results[check.key].take(self.trace.evidence)]

    def finish(self) -> tuple[dict[str, RuleResult], list[Finding]]:
        self._patrols.wake_all()
        for each in [*self._tasks.values(), self._whole_trace]:
            if each.task.end is None:
                each.close(None)
            else:
                each.settle()
        # Timers are the only way back from the trace to its monitors, so without them the memory is freed at once.
        self.trace.clock.cancel_timers()
        verdicts: dict[str, RuleResult] = {}
        found: list[Placed] = []
        for check in [*self.checks, *self._always_on]:
            needs = check.monitor.needs_for(check.params)
            results = self.results[check.key]
            verdicts[check.key], findings = results.conclude(self.trace.evidence, needs, check.when_loaded)
            found += findings
        return verdicts, [finding for _, finding in sorted(found, key=lambda placed: placed[0])]

    def stats(self) -> Stats:
        trace, clock = self.trace, self.trace.clock
        return Stats(
            events=self._order - self._notes_from_readers,
            rounds=trace.rounds,
            tool_calls=dict(trace.tool_calls),
            input_tokens=trace.input_tokens or None,
            output_tokens=trace.output_tokens or None,
            duration_s=None if clock.now == NO_TIME else round(clock.now - clock.earliest, 3),
        )

    def _monitors(self, task: Task, checks: list[Check]) -> list[Monitor]:
        return [check.monitor(task, check, self.results[check.key]) for check in checks]

    def _listeners(self, task: Task) -> TaskListeners:
        monitors = self._monitors(task, self.checks)
        listeners: list[Listener] = [*monitors]
        step_monitors = [monitor for monitor in monitors if isinstance(monitor, StepMonitor)]
        for monitor in monitors:
            if monitor.check.unless and not isinstance(monitor, StepMonitor):
                from skillspec.engine.waivers import Waiver

                step_monitors.append(Waiver(monitor, monitor.check.unless))
        if step_monitors:
            # It comes first, so that the monitors have all their steps before they are closed.
            listeners.insert(0, StepDispatcher(task, step_monitors))
        if self._observer:
            listeners.append(self._observer.listener_for(task))
        return TaskListeners(task, listeners)

    def _route(self, event: ev.Event) -> TaskListeners | None:
        """Find who should hear the event, or deal with it here and return None."""
        kind, evidence = type(event), self.trace.evidence
        if kind in ev.ABOUT_THE_TRACE:
            self._learn_about_trace(event)
            return None
        # A derived event is a guess from a tool call, and doesn't show that its family is recorded.
        if not event.derived:
            evidence.saw(event.event)
        if isinstance(event, ev.Recovered):
            evidence.on_recovered(event)
            self._whole_trace.announce(event)
        if isinstance(event, ev.Patrol) and event.task is None:
            self._patrol_all_tasks(event)
            return None
        listeners = self._task_of(event)
        if isinstance(event, ev.TaskEnd):
            self._end(listeners, event)
            return None
        has_shown_its_family = not event.derived or evidence.records(event.event)
        if has_shown_its_family and kind not in _ALWAYS_ROUTED:
            listeners.routes[kind] = listeners.handlers_for(kind)
        return listeners

    def _learn_about_trace(self, event: ev.Event) -> None:
        evidence = self.trace.evidence
        if _may_hide_a_patrol(event):
            self._patrols.wake_all()
        match event:
            case ev.TraceStart():
                evidence.on_trace_start(event)
            case ev.EvidenceRecorded():
                evidence.on_evidence_recorded(event)
            case ev.EvidenceGap():
                evidence.on_evidence_gap(event)
            case ev.TraceDamage():
                evidence.on_trace_damage(event)
                self.trace.unfinished |= event.kind == "torn"
            case ev.StateFile():
                self.trace.is_task_directory = True
        is_written_header = isinstance(event, ev.TraceStart) and event.record is not None
        if not is_written_header:
            self._notes_from_readers += 1
        self._whole_trace.announce(event)

    def _patrol_all_tasks(self, patrol: ev.Patrol) -> None:
        self._patrols.announce(patrol)
        unnamed = self._tasks.get(None)
        if unnamed and not unnamed.task.declared and not unnamed.task.end:
            unnamed.announce(patrol)

    def _task_of(self, event: ev.Event) -> TaskListeners:
        name = self.trace.task_name_for(event)
        starts = isinstance(event, ev.TaskStart)
        if name in self.trace.running and not starts:
            self._patrols.cover(self._tasks[name])
            return self._tasks[name]
        starts_again = starts and name in self._ended
        if starts_again:
            self._start_again(name, event)
        if name not in self._tasks:
            self._tasks[name] = self._destinations[name] = self._listeners(Task(self.trace, name, event))
            self._tasks[name].task.end = self._ended.get(name)
            self.trace.has_named_task |= name is not None
        task = self._tasks[name].task
        task.declared |= starts
        if task.declared and task.end is None:
            self.trace.running[name] = None
            self._patrols.cover(self._tasks[name])
        self._choose_default_task()
        return self._tasks[name]

    def _start_again(self, name: str | None, start: ev.Event) -> None:
        """An ended task goes on with its history if the start `reopens` it. Otherwise it is forgotten."""
        del self._ended[name]
        self._recently_ended.pop(name, None)
        if name not in self._tasks:
            return
        if start.get("reopens"):
            self._tasks[name].task.reopen(start)
        else:
            self._tasks.pop(name).settle()

    def _end(self, listeners: TaskListeners, end: ev.TaskEnd) -> None:
        if listeners.task.end is not None:
            return
        listeners.announce(end)
        listeners.close(end)
        name = listeners.task.name
        self.trace.running.pop(name, None)
        self._patrols.forget(listeners)
        self._ended[name] = end
        self._recently_ended[name] = None
        if len(self._recently_ended) > _ENDED_TASKS_KEPT:
            oldest = next(iter(self._recently_ended))
            del self._recently_ended[oldest]
            self._tasks.pop(oldest).settle()
            self._destinations.pop(oldest, None)
        self._choose_default_task()

    def _choose_default_task(self) -> None:
        name = self.trace.default_task_name()
        if name in self._tasks:
            self._destinations[None] = self._tasks[name]
        else:
            self._destinations.pop(None, None)


def _may_hide_a_patrol(event: ev.Event) -> bool:
    if isinstance(event, ev.TraceDamage):
        return event.lost == "patrol"
    return isinstance(event, ev.EvidenceGap) and "patrol" in event.events
