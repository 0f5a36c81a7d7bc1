"""Hold each call until its result has come, so that steps can be given in the order that they took effect."""

from typing import Final

from msgspec import Struct

from skillspec.core import events as ev
from skillspec.steps.scopes import Scope
from skillspec.steps.step import Step

_MOST_HELD: Final = 2000
_EFFECTS: Final = (ev.FileRead, ev.FileWrite, ev.SkillLoaded)


class Held(Struct, eq=False, gc=False):
    step: Step
    ended_scopes: list[Scope]
    result: ev.ToolResult | None = None
    is_overtaken: bool = False  # The model has answered again while the call had no result.
    effects: list[Step] = []  # The events that a reader or a derivation made of the call.


class CallQueue:
    def __init__(self) -> None:
        self._held: list[Held] = []
        self._unanswered: list[Held] = []
        self._latest_call: Held | None = None  # The call that was last made or answered.

    def add(self, step: Step, ended_scopes: list[Scope]) -> list[Held]:
        """Take a step, and return the earlier ones of which nothing more will be known."""
        event = step.event
        call = self._latest_call
        if call and not ended_scopes and _is_effect(event, call.step.event):
            call.effects.append(step)
            self._stop_waiting_after(event)
            return []

        if type(event) is ev.HumanInput and event.granted and len(self._unanswered) == 1:
            self._unanswered[0].step.set("approved", True)  # The call was waiting for this.

        ready = []
        if type(event) is ev.ToolResult:
            self._answer(event)
        else:
            if self._unanswered:
                self._stop_waiting_after(event)
            if not self._unanswered or len(self._held) > _MOST_HELD:
                ready = self.drain()

        held = Held(step, ended_scopes)
        self._held.append(held)
        if type(event) is ev.ToolCall:
            self._unanswered.append(held)
            self._latest_call = held
        return ready

    def drain(self) -> list[Held]:
        ready = self._held
        self._held, self._unanswered, self._latest_call = [], [], None
        return ready

    def _stop_waiting_after(self, event: ev.Event) -> None:
        """An agent may poll a long command for some rounds. Once it has gone on to other work, a result is too late."""
        if type(event) is ev.Round:
            for held in self._unanswered:
                held.is_overtaken |= held.step.event.session == event.session
        if not any(held.is_overtaken for held in self._unanswered):
            return
        is_work = is_other_work(event)
        for held in [each for each in self._unanswered if each.is_overtaken]:
            call = held.step.event
            if call.session == event.session and (is_work or call.get("id") is None):
                self._unanswered.remove(held)

    def _answer(self, result: ev.ToolResult) -> None:
        for held in reversed(self._unanswered):
            call = held.step.event
            is_same_session = call.session == result.session or None in (call.session, result.session)
            if is_same_session and result.id in (None, call.get("id")):
                self._unanswered.remove(held)
                held.result = result
                self._latest_call = held
                return


def is_other_work(event: ev.Event) -> bool:
    """Whether the agent does more here than wait for a command."""
    return type(event) is ev.FileWrite or (type(event) is ev.ToolCall and bool(event.command))


def _is_effect(event: ev.Event, call: ev.Event) -> bool:
    if event.file != call.file or not (event.derived or type(event) in _EFFECTS):
        return False
    if event.line == call.line:
        return True
    # In a converted trace each event has a line of its own, and `origin` has the line that they shared.
    origin = call.get("origin")
    return isinstance(origin, dict) and "line" in origin and origin == event.get("origin")
