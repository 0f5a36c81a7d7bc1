"""One session's rounds, messages and calls, for readers of formats that are a plain series of messages."""

import re
from typing import Any, Final

from skillspec.core.events import FAMILIES, Event, EvidenceGap, HumanInput, Message, Round, SessionStart, ToolCall
from skillspec.readers.common.agent_tools import AgentTools
from skillspec.readers.decoding.loose_json import as_id, invalid

ALL_RECORDS: Final = (*FAMILIES["sessions"], *FAMILIES["conversation"], *FAMILIES["files"])
# Where the tools are the agent's own, no name proves that it wrote no file, asked nothing or loaded no skill.
RECORDS_WITH_OWN_TOOLS: Final = (*FAMILIES["sessions"], "round", "tool_call", "tool_result", "message", "human_input")
AGENT_TOOLS: Final = frozenset({"Task", "Agent", "subagent", "spawn_agent", "delegate_to_agent", "invoke_agent"})

_FAILURE: Final = (
    r"(?i)\W{0,9}(?:(?:error|failed|invalid|exception|traceback|permission denied|ran into|tool_use_error|an error)\b"
    r"|no replacement was performed|file already exists|the path .* does not exist|apply_patch verification failed)"
)
_EXIT_CODE: Final = (
    r"(?im)^\[?(?:(?:the )?(?:command|process) (?:finished|completed|exited) with (?:exit )?code|exit code:?)"
    r" (-?\d{1,9})\b"
)


class Dialogue(AgentTools):
    """A message with no call beside it is held back until the next event shows whether it ended the turn."""

    model: str | None = None  # The model of the rounds that follow, if the format names it.
    _held: Message | None = None
    _recent_from = 0

    def start(self, line: int, ts: float | None, **fields: Any) -> list[Event]:
        return [self.stamp(SessionStart(session=self.session, **fields), line, ts)]

    def round(self, line: int, ts: float | None, read: int | None = None, written: int | None = None) -> list[Event]:
        for call in self.open[self._recent_from :]:
            if call.command is not None:  # It has no result, but may have run.
                self.files.ran(call.command)
        self._recent_from = len(self.open)
        round = Round(input_tokens=read, output_tokens=written, model=self.model)
        return [*self.release(final=False), self.stamp(round, line, ts)]

    def name_model(self, name: Any) -> None:
        if name and isinstance(name, str):
            self.model = name

    def say(self, line: int, ts: float | None, text: str) -> list[Event]:
        if not text.strip():
            return []
        events = self.release(final=False)
        self._held = Message(text=text)
        self.stamp(self._held, line, ts)
        return events

    def release(self, *, final: bool) -> list[Event]:
        held, self._held = self._held, None
        if held is None:
            return []
        held.final = final or None
        return [held]

    def human(self, line: int, ts: float | None, kind: Any = None, text: str | None = None) -> list[Event]:
        event = HumanInput(source="human", kind=kind, text=text if self.wanted.text else None)
        return [*self.release(final=True), self.stamp(event, line, ts)]

    def loose_call(self, line: int, ts: float | None, tool: Any, id: Any, args: Any) -> list[Event]:
        events = self.release(final=False)
        if not tool or not isinstance(tool, str):
            return [*events, invalid(self.file, line, "a tool call names no tool", "tool_call")]
        return events + self.call(line, ts, tool, as_id(id), args)

    def unflagged_result(self, line: int, ts: float | None, id: str | None, output: str | None) -> list[Event]:
        """Take a result in a format with no error flag, where only its text can show a failure."""
        return self.result(line, ts, id, status_in_text(self.awaiting(id), output or ""), output)

    def gap(self, line: int, reason: str, events: tuple[str, ...] = (), *, ongoing: bool = False) -> list[Event]:
        names = list(events) or [name for name in ALL_RECORDS if name != "human_input"]
        return [self.stamp(EvidenceGap(events=names, reason=reason, ongoing=ongoing or None), line)]

    def hidden_subagent(self, line: int, tool: str) -> list[Event]:
        return self.gap(line, f"the trace doesn't show what the subagent of a call of {tool} did")

    def finish(self) -> list[Event]:
        return self.release(final=True) + super().finish()


def status_in_text(call: ToolCall | None, output: str) -> bool | None:
    if call and call.command is not None:
        codes = re.findall(_EXIT_CODE, output[:300]) + re.findall(_EXIT_CODE, output[-300:])
        # Codes that disagree include one that the command itself printed.
        outcomes = {int(code) == 0 for code in codes if code != "-1"}  # -1 is a command that still runs.
        return outcomes.pop() if len(outcomes) == 1 else None
    return False if re.match(_FAILURE, output[:1000]) else None
