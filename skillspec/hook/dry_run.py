"""A dry run feeds a proposed call or ending to the engine. That spoils the history, so it must be saved first."""

import re
import time
from typing import Final

from msgspec import Struct

from skillspec.core import events as ev
from skillspec.core.report import Finding
from skillspec.hook.blocks import MAX_BLOCKS, Block, blocks_in_a_row, recorded_blocks
from skillspec.hook.decisions import Allowed, Decisions
from skillspec.hook.disk import branch_at, task_folders
from skillspec.hook.history import History
from skillspec.hook.replies import line_of
from skillspec.hook.request import Request

_MOST_DENIED: Final = 256
_EFFECTS: Final = (ev.AskUser, ev.FileRead, ev.FileWrite, ev.SkillLoaded)
_TOUCHES_STATE: Final = r"(?<![\w.-])(?:state|logs)(?![\w.-])|\bskill(?:check|spec) emit\b"
_ENDING_TOOLS: Final = ("StructuredOutput", "SendMessage", "TaskStop", "KillShell", "send_message", "close_agent")


class Findings(Struct, frozen=True):
    errors: list[Finding]  # They deny the call, or block the ending.
    warnings: list[Finding]
    loop: Finding | None = None  # The agent's earlier calls went round in circles.
    lapses: tuple[Finding, ...] = ()  # These warnings send the agent back, once.


class DryRun:
    def __init__(self, history: History, decisions: Decisions, request: Request) -> None:
        self.history = history
        self.engine = history.engine
        self.decisions = decisions
        self.client = history.client
        self.request = request
        if request.agent:
            self.session = self.client.subagent_session(request.agent)
        else:
            self.session = history.sessions.get(history.main, request.session)
        self.file = history.file_of(self.session)
        if self.session not in history.sessions.values():
            self.engine.feed([ev.SessionStart(session=self.session)])

    @property
    def overrun(self) -> Finding | None:
        return self.history.overruns.get(self.file)

    def call(self) -> Findings:
        """Return the findings that the proposed call would cause."""
        decisions, engine = self.decisions, self.engine
        id = self.request.call_id or ""  # Calls without one can't be told apart, so each replaces the one before.
        decisions.allowed.pop(id, None)
        self._suppose_round()
        self._suppose_calls_under_way(before=id)

        open_calls = [call for call, *_ in self.history.open_calls.values() if isinstance(call, ev.ToolCall)]
        request = self.client.completed(self.request, [call for call in open_calls if call.session == self.session])
        call, rest = self.client.events_of(request, self.history.wanted)
        call.id, call.session = id, self.session
        call.branch = branch_at(call.cwd or self.request.cwd)
        effects: list[ev.Event] = [event for event in rest if isinstance(event, _EFFECTS)]
        engine.deriver.look_at_disk(self.request.cwd)
        engine.suppose(call, effects)
        findings, writes = engine.settle(), engine.deriver.measured
        if self.overrun and not _winds_up(call, [*effects, *writes]):
            findings = [self.overrun]
        errors, warnings = _by_severity(findings)
        decisions.denied = [each for each in decisions.denied if each != id][-_MOST_DENIED:]
        if errors:
            decisions.denied.append(id)
            return Findings(errors, [])
        if id:
            decisions.allowed[id] = Allowed(call, effects, writes, time.time())
        return Findings([], warnings + self._new_cap_warnings(), loop=self._new_loop())

    def stop(self) -> Findings:
        """Return the findings that ending here would leave, less the errors once the agent has had its blocks."""
        request, decisions = self.request, self.decisions
        findings, duties = self._suppose_ending(), []
        recorded = []
        if self.session not in decisions.blocks:
            recorded = list(recorded_blocks(self.file, self.client.stop_feedback_in))
        if self.overrun:
            # Past a cap the work for a duty would be denied, so only the last words count.
            wording = self.engine.keys_of("ready-means-execute")
            findings = [finding for finding in findings if finding.rule in wording]
        elif not request.agent and not request.background.has_agent:
            duties = self.engine.open_duties()
            decisions.waived &= _keys(duties)
            decisions.waived |= _keys([duty for duty in duties if self._was_given_up(duty, recorded)])
            findings += [duty for duty in duties if (duty.rule, duty.message) not in decisions.waived]

        errors, warnings = _by_severity(findings)
        blocks = self._blocks_so_far(recorded)
        lapses = self._lapses_among(warnings)
        if errors and blocks < MAX_BLOCKS:
            decisions.blocks[self.session] = blocks + 1
            return Findings(errors, [], lapses=lapses)
        decisions.blocks[self.session] = blocks
        if lapses:
            return Findings([], [], lapses=lapses)
        if blocks >= MAX_BLOCKS:
            decisions.waived |= _keys([duty for duty in duties if duty.severity == "error"])
        # The ending that is let through reports the warnings, and one that stays open is reported once.
        unreported = [warning for warning in warnings if (warning.rule, warning.message) not in decisions.reported]
        if not request.agent:
            decisions.reported = _keys(duties) & _keys(warnings)
        return Findings([], unreported)

    def _lapses_among(self, warnings: list[Finding]) -> tuple[Finding, ...]:
        """The client says whether a hook has sent the agent back already, so this needs no state to happen once."""
        if self.request.was_blocked or self.overrun:
            return ()
        from skillspec.checking.enforcement import sends_back

        rules = {check.key for check in self.engine.run.checks if sends_back(check)}
        # A finding in a file is about an earlier ending, and not about the one that was supposed.
        return tuple(warning for warning in warnings if warning.rule in rules and not warning.file)

    def _new_loop(self) -> Finding | None:
        loop = self.engine.loops.get(self.file)
        stale_until = max(self.history.prompt_lines.get(self.file, 0), self.decisions.loops_told.get(self.file, 0))
        if loop is None or loop.line <= stale_until:
            return None
        self.decisions.loops_told[self.file] = loop.line
        return loop

    def _blocks_so_far(self, recorded: list[Block]) -> int:
        if not self.request.was_blocked:
            return 0
        if self.session in self.decisions.blocks:
            return self.decisions.blocks[self.session]
        return blocks_in_a_row(self.file, recorded)

    def _suppose_round(self) -> None:
        """Start the round of the proposed call, unless the engine has already seen it."""
        waiting = [events[0] for events in self.history.open_calls.values()]
        waiting += [allowed.call for allowed in self.decisions.allowed.values()]
        if self.session in self.history.last_texts:
            self.engine.feed([self.history.last_texts[self.session]])
        elif all(call.session != self.session for call in waiting):
            # Every earlier call has its result, so this one's round hasn't been written yet.
            self.engine.feed([ev.Round(session=self.session, file=self.file)])

    def _suppose_ending(self) -> list[Finding]:
        self._suppose_calls_under_way()
        self._suppose_background_commands()
        written = self.history.last_texts.get(self.session)
        text = self.request.last_message or (written.text if written else "")
        self.engine.feed([ev.Message(text=text, final=True, session=self.session)])
        if self.request.agent:
            self.engine.feed([ev.SessionEnd(session=self.session)])
        return self.engine.settle()

    def _new_cap_warnings(self) -> list[Finding]:
        new = [key for key in self.engine.cap_warnings if key[0] == self.file and key not in self.decisions.caps_told]
        self.decisions.caps_told.update(new)
        return [self.engine.cap_warnings[key] for key in new]

    def _was_given_up(self, duty: Finding, recorded: list[Block]) -> bool:
        """Whether the transcript shows that the agent was let go with this duty open."""
        kinds = {check.key: check.rule.kind for check in self.engine.run.checks}
        last_blocks = [block for block in recorded if block.number == MAX_BLOCKS and line_of(duty) in block.reason]
        # A duty that arose after the block is a new one. The finding of a `require` has no such place.
        if kinds[duty.rule] != "require" and duty.file == self.file:
            return any(duty.line <= block.line for block in last_blocks)
        return bool(last_blocks)

    def _suppose_background_commands(self) -> None:
        """A command that is still running counts from its start. If no transcript shows that, it counts from now."""
        for command in self.request.background.commands:
            if not self.engine.was_started(command):
                running = self.request._replace(tool="Bash", args={"command": command})
                call, _ = self.client.events_of(running, self.history.wanted)
                call.session = self.session
                self.engine.suppose(call)
        self.history.note_overruns(self.engine.settle())

    def _suppose_calls_under_way(self, before: str | None = None) -> None:
        """Feed the calls that were allowed, or were made before this one. What they break is not its doing."""
        decisions, engine = self.decisions, self.engine
        engine.deriver.recall([])
        for id, (call, *effects) in self.history.open_calls.items():
            if id == before:
                break
            if id not in decisions.allowed and id not in decisions.denied and isinstance(call, ev.ToolCall):
                engine.suppose(call, effects)
        for allowed in decisions.allowed.values():
            engine.deriver.recall(allowed.measured)
            engine.suppose(allowed.call, allowed.effects)
        self.history.note_overruns(engine.settle())


def _by_severity(findings: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    errors = [finding for finding in findings if finding.severity == "error"]
    return errors, [finding for finding in findings if finding.severity != "error"]


def _keys(findings: list[Finding]) -> set[tuple[str, str]]:
    return {(finding.rule, finding.message) for finding in findings}


def _winds_up(call: ev.ToolCall, effects: list[ev.Event]) -> bool:
    """Whether the call only saves the session's state, or ends its work."""
    paths = [event.path for event in effects if isinstance(event, ev.FileRead | ev.FileWrite)]
    if paths:
        return all(map(task_folders, paths))
    return call.tool in _ENDING_TOOLS or re.search(_TOUCHES_STATE, call.command or "") is not None
