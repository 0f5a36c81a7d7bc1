"""One task: its sessions, iterations and files, which all of its monitors share."""

from collections.abc import Callable, Mapping
from typing import Any, Final

from skillspec.core import events as ev
from skillspec.core.paths import Layout, Place
from skillspec.engine.clock import NO_TIME
from skillspec.engine.trace import TraceState

Handler = Callable[[Any], None]
Handlers = Mapping[type[ev.Event], Handler]

SUPERVISORS: Final = frozenset({"orchestrator", "guardian"})


class Session:
    __slots__ = ("first", "id", "is_worker", "starts")

    def __init__(self, name: str, first: ev.Event) -> None:
        self.id = name
        self.first = first  # Its first `session_start`, else its first event.
        self.is_worker = first.source not in SUPERVISORS
        self.starts = 0


class Task:
    def __init__(self, trace: TraceState, name: str | None, first: ev.Event) -> None:
        self.trace = trace
        self.name = name
        self.first = first
        self.start = first  # Its first `task_start`, else its first event; or the one that last reopened it.
        self.declared = name is not None  # A task is declared by its name, or by a `task_start`.
        self.end: ev.TaskEnd | None = None
        self.higher_is_better: bool | None = None  # The direction of its metric, if the trace has stated one.
        self.is_resting = False  # A resting task skips the patrols that name no task.
        self.latest_load = 0  # The place in the trace at which a rule last came into force.
        self.layout = Layout(is_task_directory=trace.is_task_directory)
        self.untimed: ev.Event | None = None  # The latest event that has no time.
        self.untimed_at = NO_TIME  # The trace's time when that event came.

        self.sessions: dict[str, Session] = {}
        self.open_sessions: dict[str, Session] = {}
        self.only_session: Session | None = None

        self.iteration: ev.IterationStart | None = None  # An iteration is still open during its own end.
        self._ended_iterations: set[int] = set()
        self._lengths: dict[str, int] = {}

        # These describe the event that is being handled.
        self.session: Session | None = None
        self.place = Place("", None, None)
        self.lines_before = 0

    @property
    def title(self) -> str:
        return "the task" if self.name is None else f"task {self.name}"

    @property
    def is_stray(self) -> bool:
        """Whether this is only where events without `task` collect, beside the real tasks."""
        return not self.declared and self.trace.has_named_task

    def handlers(self) -> Handlers:
        """These bring the task up to date before any listener hears the event."""
        return {
            ev.Custom: self._on_custom,
            ev.TaskStart: self._on_task_start,
            ev.Decision: self._on_decision,
            ev.FilesProtected: self._note_family,
            ev.SessionStart: self._on_session_start,
            ev.SessionEnd: self._on_session_end,
            ev.Round: self._on_round,
            ev.ToolCall: self._on_tool_call,
            ev.Recovered: self._on_recovered,
            ev.Patrol: self._on_guardian_event,
            ev.GuardianAction: self._on_guardian_event,
            ev.FileRead: self._on_file_read,
            ev.FileWrite: self._on_file_write,
        }

    def reopen(self, start: ev.Event) -> None:
        self.start, self.end = start, None

    def note_untimed(self, event: ev.Event) -> None:
        self.untimed, self.untimed_at = event, self.trace.clock.now

    def start_iteration(self, handlers: list[Handler], event: ev.IterationStart) -> None:
        """Tell the handlers, unless this is only a retry after a crash."""
        if self._is_open(event.iteration):
            return
        self.iteration = event
        for handler in handlers:
            handler(event)

    def end_iteration(self, handlers: list[Handler], event: ev.IterationEnd) -> None:
        """Tell the handlers, unless the iteration has ended already."""
        if event.iteration in self._ended_iterations and not self._is_open(event.iteration):
            return
        if event.iteration != ev.UNNUMBERED:
            self._ended_iterations.add(event.iteration)
        for handler in handlers:
            handler(event)
        self.iteration = None

    def _is_open(self, number: int) -> bool:
        return self.iteration is not None and self.iteration.iteration == number != ev.UNNUMBERED

    def _on_custom(self, event: ev.Custom) -> None:
        # This one type stands for many names, and each name shows only itself to be recorded.
        if not event.derived:
            self.trace.evidence.saw(event.label)

    def _on_task_start(self, event: ev.TaskStart) -> None:
        if not isinstance(self.start, ev.TaskStart):
            self.start = event
        if event.root is not None:
            self.layout.set_root(event.root)
        self._note_direction(event)

    def _on_decision(self, event: ev.Decision) -> None:
        self._note_direction(event)
        self._note_family(event)

    def _note_family(self, event: ev.Decision | ev.FilesProtected) -> None:
        # A task may be resumed under a header that was written before its orchestrator had these events.
        self.trace.evidence.on_evidence_recorded(ev.EvidenceRecorded(events=list(ev.family_of(event.event))))

    def _note_direction(self, event: ev.TaskStart | ev.Decision) -> None:
        if event.higher_is_better is not None:
            self.higher_is_better = event.higher_is_better

    def _on_session_start(self, event: ev.SessionStart) -> None:
        session = self.sessions[event.session]
        if not session.starts:
            session.first = event
            session.is_worker = event.role in (None, "worker", "subagent")
        session.starts += 1
        self.open_sessions[event.session] = session
        self._find_only_session()

    def _on_session_end(self, event: ev.SessionEnd) -> None:
        self.open_sessions.pop(event.session, None)
        self._find_only_session()

    def _on_recovered(self, event: ev.Recovered) -> None:
        self.open_sessions.clear()
        self.session = self.only_session = None

    def _find_only_session(self) -> None:
        self.only_session = None
        if len(self.open_sessions) == 1:
            [self.only_session] = self.open_sessions.values()

    def _on_round(self, event: ev.Round) -> None:
        trace, session = self.trace, self.session
        trace.rounds += 1
        trace.input_tokens += event.input_tokens or 0
        trace.output_tokens += event.output_tokens or 0
        # With no start to give its role, a session is a worker's once a worker has a round in it.
        if session and not session.starts and event.source not in SUPERVISORS:
            session.is_worker = True

    def _on_tool_call(self, event: ev.ToolCall) -> None:
        self.trace.tool_calls[event.tool] += 1

    def _on_guardian_event(self, event: ev.Patrol | ev.GuardianAction) -> None:
        self.session = None

    def _on_file_read(self, event: ev.FileRead) -> None:
        self.place = self.layout.locate(event.path)

    def _on_file_write(self, event: ev.FileWrite) -> None:
        self.place = place = self.layout.locate(event.path)
        self.lines_before = self._lengths.get(place.path, 0) if event.lines_before is None else event.lines_before
        if event.lines is not None:
            self._lengths[place.path] = event.lines
