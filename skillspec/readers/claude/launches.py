"""Ties each Claude Code subagent to the call that started it, and notices those whose transcripts are missing."""

import re
from typing import Final

from msgspec import Struct, field

from skillspec.core.events import FAMILIES, EvidenceGap, ToolCall
from skillspec.readers.claude.rows import Outcome
from skillspec.readers.decoding.loose_json import as_dict

AGENT_TOOLS: Final = frozenset({"Task", "Agent"})
RECORDS: Final = [*FAMILIES["sessions"], *FAMILIES["conversation"], *FAMILIES["files"]]

_WITHOUT_TOOLS: Final = ["session_start", "session_end", "round", "message"]
_AGENT_ID: Final = r"\nagentId: ([\w-]+)"


def session_of(agent_id: str) -> str:
    return f"agent-{agent_id}"


class Launch(Struct):
    call: ToolCall
    prompt: object
    child: str | None = None


class Launches(Struct):
    available: set[str] = field(default_factory=set)  # The rows of these subagents have been fed, or will be.
    resuming: set[str] = field(default_factory=set)
    finished: list[tuple[str, bool]] = field(default_factory=list)  # Each says whether it got to the end.
    calls_stated: dict[str, tuple[int, ToolCall]] = field(default_factory=dict)  # Each has the call that says so.
    _open: list[Launch] = field(default_factory=list)
    _parents: dict[str, str | None] = field(default_factory=dict)

    def called(self, call: ToolCall) -> None:
        args = as_dict(call.args)
        self._open.append(Launch(call, args.get("prompt")))
        if isinstance(args.get("resume"), str):
            self.resuming.add(session_of(args["resume"]))

    def parent_of(self, child: str, prompt: str, *, any_call: bool) -> str | None:
        """The session that started this subagent, whose first row has just come.

        With `any_call`, the subagent is put down to the oldest waiting call if none has its prompt.
        """
        self.available.add(child)
        if child in self._parents:
            return self._parents.pop(child)
        waiting = [launch for launch in self._open if launch.child is None]
        candidates = [launch for launch in waiting if launch.prompt == prompt]
        if any_call:
            candidates += waiting
        if not candidates:
            return None
        candidates[0].child = child
        return candidates[0].call.session

    def returned(self, call: ToolCall, outcome: Outcome, text: str, *, ok: bool) -> EvidenceGap | None:
        """Take a subagent's report. The gap says what is missing if the subagent ran."""
        child = self._close(call)
        agent_id = outcome.agent_id or next(reversed(re.findall(_AGENT_ID, f"\n{text}")), None)
        # An id in the text may be one that the subagent quoted, so it counts only if it has a transcript.
        if agent_id and (outcome.agent_id or session_of(agent_id) in self.available):
            child = session_of(agent_id)
        in_background = _is_in_background(call, outcome, text)
        if child not in self.available:
            return _gap(agent_id, outcome.total_tool_use_count, ongoing=ok and in_background)
        self._parents[child] = call.session
        if outcome.total_tool_use_count:
            self.calls_stated[child] = (outcome.total_tool_use_count, call)
        if not in_background:
            self.finished.append((child, ok))
        return None

    def unanswered(self, call: ToolCall) -> EvidenceGap | None:
        """The gap that a call leaves if it has no result when the trace ends."""
        return None if self._close(call) else _gap(None, None, ongoing=True)

    def _close(self, call: ToolCall) -> str | None:
        """Stop waiting for this call, and return the subagent that was put down to it."""
        for index, launch in enumerate(self._open):
            if launch.call is call:
                return self._open.pop(index).child
        return None


def _is_in_background(call: ToolCall, outcome: Outcome, text: str) -> bool:
    if as_dict(call.args).get("run_in_background") is True:
        return True
    return text.startswith("Async agent") or "launched" in str(outcome.status)


def _gap(agent_id: str | None, tool_calls: int | None, *, ongoing: bool) -> EvidenceGap:
    events = _WITHOUT_TOOLS if tool_calls == 0 else [name for name in RECORDS if name != "human_input"]
    reason = "a subagent's transcript is missing"
    if agent_id:
        reason += f" (subagents/{session_of(agent_id)}.jsonl, in the folder named after the session)"
    return EvidenceGap(events=list(events), reason=reason, ongoing=ongoing or None, subagent=True)
