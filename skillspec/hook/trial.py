"""Try a call, or an ending, on the run so far. This spoils the history, which must have been saved before."""

import re
import time
from types import ModuleType
from typing import Final

from skillspec import events as ev
from skillspec.hook.disk import task_folders
from skillspec.hook.history import History
from skillspec.hook.ledger import Allowed, Ledger
from skillspec.hook.request import Request
from skillspec.report import Finding
from skillspec.rules.behaviour import ReadyMeansExecute

MAX_BLOCKS: Final = 3
_MOST_DENIED: Final = 256
_EFFECTS: Final = (ev.AskUser, ev.FileRead, ev.FileWrite, ev.SkillLoaded)
_TOUCHES_STATE: Final = re.compile(r"(?<![\w.-])(?:state|logs)(?![\w.-])|\bskill(?:check|spec) emit\b")
_ENDING_TOOLS: Final = ("StructuredOutput", "SendMessage", "TaskStop", "KillShell", "send_message", "close_agent")


class Trial:
    def __init__(self, history: History, ledger: Ledger, client: ModuleType, request: Request) -> None:
        self.history = history
        self.engine = history.engine
        self.ledger = ledger
        self.client = client
        self.request = request
        if request.agent:
            self.session: str = client.subagent_session(request.agent)
        else:
            self.session = history.sessions.get(history.main, request.session)
        self.file = history.file_of(self.session)
        if self.session not in history.sessions.values():
            self.engine.feed([ev.SessionStart(session=self.session)])

    @property
    def overrun(self) -> Finding | None:
        return self.history.overruns.get(self.file)

    def call(self) -> list[Finding]:
        """The errors that this call would cause."""
        request, ledger, engine = self.request, self.ledger, self.engine
        id = request.call_id or ""  # Calls without one can't be told apart, so each replaces the one before.
        ledger.allowed.pop(id, None)
        waiting = [events[0] for events in self.history.open_calls.values()]
        waiting += [allowed.call for allowed in ledger.allowed.values()]
        if text := self.history.last_texts.get(self.session):
            engine.feed([text])
        elif all(each.session != self.session for each in waiting):
            # Every earlier call has its result, so this one's round hasn't been written yet.
            engine.feed([ev.Round(session=self.session, file=self.file)])
        self._suppose_calls_under_way(before=id)

        call, *rest = self.client.events_of(request)
        call.id, call.session = id, self.session
        effects: list[ev.Event] = [event for event in rest if isinstance(event, _EFFECTS)]
        engine.deriver.look_at_disk(request.cwd)
        engine.suppose(call, effects)
        errors, writes = engine.settle(), engine.deriver.measured
        if self.overrun and not _winds_up(call, [*effects, *writes]):
            errors = [self.overrun]
        ledger.denied = [each for each in ledger.denied if each != id][-_MOST_DENIED:]
        if errors:
            ledger.denied.append(id)
        elif id:
            ledger.allowed[id] = Allowed(call, effects, writes, time.time())
        return errors

    def stop(self) -> list[Finding]:
        """The errors that ending here would leave, unless the agent has been sent back often enough."""
        request, ledger, engine = self.request, self.ledger, self.engine
        self._suppose_calls_under_way()
        written = self.history.last_texts.get(self.session)
        text = request.last_message or (written.text if written else "")
        engine.feed([ev.Message(text=text, final=True, session=self.session)])
        if request.agent:
            engine.feed([ev.SessionEnd(session=self.session)])
        errors, duties = engine.settle(), []
        if self.overrun:
            # Past a cap the work for a duty would be denied, so only the last words count.
            wording = {tally.check.key for tally in engine.run.tallies if tally.check.monitor is ReadyMeansExecute}
            errors = [error for error in errors if error.rule in wording]
        elif not (request.agent or request.will_wake):
            duties = engine.open_duties()
            ledger.waived &= {(duty.rule, duty.message) for duty in duties}
            errors += [duty for duty in duties if (duty.rule, duty.message) not in ledger.waived]

        # A count that was lost must not start again.
        blocks = ledger.blocks.get(self.session, MAX_BLOCKS) if request.was_blocked else 0
        if blocks >= MAX_BLOCKS:
            ledger.waived |= {(duty.rule, duty.message) for duty in duties}
            return []
        ledger.blocks[self.session] = blocks + bool(errors)
        return errors

    def _suppose_calls_under_way(self, before: str | None = None) -> None:
        """Calls that were allowed, or that the model made before this one. What they break is not its doing."""
        ledger, engine = self.ledger, self.engine
        engine.deriver.recall([])
        for id, (call, *effects) in self.history.open_calls.items():
            if id == before:
                break
            if id not in ledger.allowed and id not in ledger.denied and isinstance(call, ev.ToolCall):
                engine.suppose(call, effects)
        for allowed in ledger.allowed.values():
            engine.deriver.recall(allowed.measured)
            engine.suppose(allowed.call, allowed.effects)
        self.history.note_overruns(engine.settle())


def _winds_up(call: ev.ToolCall, effects: list[ev.Event]) -> bool:
    """Whether the call only saves the session's state, or ends its work."""
    paths = [event.path for event in effects if isinstance(event, ev.FileRead | ev.FileWrite)]
    if paths:
        return all(map(task_folders, paths))
    return call.tool in _ENDING_TOOLS or _TOUCHES_STATE.search(call.command or "") is not None
