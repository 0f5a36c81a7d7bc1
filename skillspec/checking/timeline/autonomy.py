"""The autonomy level that a trace shows. docs/reference/reports.md states the thresholds."""

from dataclasses import dataclass
from typing import Final, Literal

from skillspec.core import events as ev
from skillspec.core.report import Autonomy
from skillspec.engine.evidence import Evidence

L3_ACTIONS: Final = 10
L4_SECONDS: Final = 2 * 3600
_IDLE_SECONDS: Final = 3600  # A longer silence may be a wait for a person, and is not counted as work.
_WORK: Final = frozenset({ev.ToolCall, ev.ToolResult, ev.Round, ev.IterationStart, ev.IterationEnd, ev.JobPoll})


@dataclass
class _Stretch:
    """The work between one input from a person and the next."""

    actions: int = 0
    seconds: float = 0.0
    latest: float | None = None
    has_work: bool = False
    has_recovery: bool = False
    is_failing: bool = False

    def add_work(self, event: ev.Event, time: float | None) -> None:
        self.has_work = True
        if isinstance(event, ev.ToolCall):
            self.actions += 1
        if time is None:
            return
        if self.latest is None:
            self.latest = time
        if 0 < time - self.latest <= _IDLE_SECONDS:
            self.seconds += time - self.latest
        self.latest = max(time, self.latest)


class Stretches:
    """Adds up the stretches of a whole trace."""

    def __init__(self) -> None:
        self.order = 0  # The place in the stream of the latest event.
        self.actions = self.checkpoints = self.approvals = self.recoveries = 0
        self.in_long_stretches = self.longest_actions = 0
        self.longest_s: float | None = None
        self.has_text = self.shows_l4 = False
        self._current = _Stretch()

    def see(self, event: ev.Event, time: float | None) -> None:
        self.order = event.order
        if isinstance(event, ev.HumanInput):
            self.approvals += event.is_a_decision
            if self._current.has_work:  # The goal, or a second message in a row, interrupts nothing.
                self.checkpoints += 1
                self._end()
        elif type(event) in _WORK:
            self._current.add_work(event, time)
        self.has_text |= isinstance(event, ev.Round | ev.Message)
        if self._is_recovery(event):
            self.recoveries += 1
            self._current.has_recovery = True

    def conclude(self, evidence: Evidence) -> Autonomy:
        self._end()
        sees_people = evidence.records_every("human_input")
        sees_actions = self.actions > 0 or evidence.records_every("tool_call")
        level, reason = self._level(sees_people, sees_actions)
        return Autonomy(
            level=level,
            reason=reason,
            actions=self.actions if sees_actions else None,
            checkpoints=self.checkpoints if sees_people else None,
            approvals=self.approvals if sees_people else None,
            longest_actions=self.longest_actions if sees_people and sees_actions else None,
            longest_s=self.longest_s if sees_people else None,
            recoveries=self.recoveries,
        )

    def _level(self, sees_people: bool, sees_actions: bool) -> tuple[Literal["L1", "L2", "L3", "L4", "unknown"], str]:
        if not sees_people:
            return "unknown", "The trace doesn't record every human_input, so it can't show when a person stepped in."
        if self.shows_l4:
            return "L4", "It worked alone for 2 hours or more, and recovered by itself."
        if not sees_actions:
            return "unknown", "The trace doesn't record tool_call, so actions can't be counted."
        if not self.actions:
            if self.has_text:
                return "L1", "It wrote text, and called no tool."
            return "unknown", "The trace holds no action and no text."
        if 2 * self.in_long_stretches >= self.actions:
            return "L3", "At least half of its actions came in stretches of 10 or more without a person."
        if self.checkpoints:
            return "L2", "Most of its actions came in stretches of fewer than 10 without a person."
        return "unknown", "Fewer than 10 actions, with no checkpoint, are too few to show a level."

    def _is_recovery(self, event: ev.Event) -> bool:
        match event:
            case ev.ToolResult(ok=bool(ok)) if not event.denied:
                was_failing, self._current.is_failing = self._current.is_failing, not ok
                return was_failing and ok
            case (
                ev.GuardianAction(action="restart")
                | ev.Pivot(kind="structural")
                | ev.Recovered()
                | ev.FailureResolved()
            ):
                return event.source != "human"
        return False

    def _end(self) -> None:
        stretch, self._current = self._current, _Stretch()
        self.actions += stretch.actions
        if stretch.actions >= L3_ACTIONS:
            self.in_long_stretches += stretch.actions
        self.longest_actions = max(self.longest_actions, stretch.actions)
        if stretch.latest is not None:
            self.longest_s = max(self.longest_s or 0, stretch.seconds)
        if stretch.has_recovery and stretch.seconds >= L4_SECONDS:
            self.shows_l4 = True
