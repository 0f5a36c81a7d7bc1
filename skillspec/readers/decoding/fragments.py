"""What a record that is cut short may have held, going by the labels that are left of it."""

import re
from typing import Final

from skillspec.core.events import FAMILIES

_TOKEN: Final = r'(?s)"((?:[^"\\]|\\.)*+)("?)|[\[\]{}:,]'
_LABELS_END: Final = 1 << 16  # A record's labels come before its long text.

_FROM_TEXT: Final = [*FAMILIES["citations"], "iteration_end"]
_FROM_A_CALL: Final = ["tool_call", "ask_user", "skill_loaded", "validation", *FAMILIES["files"], *_FROM_TEXT]
# A call that is left without its result is in doubt already, and so is whatever it may have written.
_RESULT: Final = ["tool_result"]
_FROM_THE_USER: Final = [*_RESULT, "human_input", "skill_loaded", "file_read"]

_BY_EVENT: Final = {"tool_call": _FROM_A_CALL, "file_write": ["file_write", *_FROM_TEXT]}
# The `type` of a row of Claude Code, Gemini CLI or Codex, or of a Codex row's payload.
_BY_TYPE: Final = {
    "user": _FROM_THE_USER,
    "attachment": ["human_input"],
    "user_message": ["human_input"],
    "tool_use": ["round", *_FROM_A_CALL],
    "tool_result": _RESULT,
    "function_call_output": _RESULT,
    "custom_tool_call_output": _RESULT,
    "token_count": ["round"],
    "token_usage_record": ["round"],
    "reasoning": ["round"],
    "agent_message": ["message"],
    "task_complete": ["message"],
    "turn.completed": ["message"],
    "result": ["message"],
}
# fmt: off
_BOOKKEEPING: Final = frozenset({
    "ai-title", "compacted", "cost-state", "custom-title", "file-history-snapshot", "info", "last-prompt",
    "permission-mode", "progress", "queue-operation", "rate_limit_event", "summary", "system", "task_started",
    "turn.started", "turn_context", "warning",
})
# fmt: on
_BY_ROLE: Final = {"user": _FROM_THE_USER, "tool": _RESULT, "toolResult": _RESULT}


def may_have_held(fragment: str) -> list[str] | None:
    """The names of the events, or None if they could be any."""
    labels = _labels(fragment[:_LABELS_END])
    if event := labels.get("event"):
        return _BY_EVENT.get(event, [event])
    if "$set.lastUpdated" in labels:
        return []
    if labels.get("payload.type") == "message":
        return ["round", "message", "skill_loaded"]
    if role := labels.get("role") or labels.get("message.role"):
        return _BY_ROLE.get(role)
    kind = labels.get("payload.type") or labels.get("type", "")
    return [] if kind in _BOOKKEEPING else _BY_TYPE.get(kind)


def _labels(fragment: str) -> dict[str, str]:
    """The whole strings of the outer two levels, by their dotted keys."""
    labels: dict[str, str] = {}
    keys: list[str] = []  # The latest key of each open object, and "" for each open list.
    previous = ""
    for token in re.finditer(_TOKEN, fragment):
        mark = token[0][0]
        if mark in "[{":
            keys.append("")
        elif mark in "]}":
            del keys[-1:]
        elif token[2] and 0 < len(keys) <= 2:
            if previous == ":":
                labels.setdefault(".".join(keys), token[1])
            else:
                keys[-1] = token[1]
        previous = mark
    return labels
