"""What a client sends to its hook."""

import os
from typing import Any, Final, NamedTuple

from msgspec import Struct

from skillspec.core.errors import InputError
from skillspec.core.lenient_json import loads
from skillspec.core.paths import is_absolute, normalise

BEFORE_A_CALL: Final = "PreToolUse"
STOPS: Final = ("Stop", "SubagentStop")
_ENDED: Final = ("completed", "failed", "killed", "stopped", "cancelled")
# These only watch, or work elsewhere, so they add no step to this session's transcripts.
_WITHOUT_STEPS: Final = ("monitor", "MCP task", "cloud session")


class Background(Struct, frozen=True):
    """Claude Code lists at Stop the work that is still to come. This is the part that could meet a duty."""

    commands: tuple[str, ...] = ()  # A shell can do only what its command says.
    has_agent: bool = False  # An agent is at work, or is due to wake, and it could do anything.


class Request(NamedTuple):
    event: str
    client: str  # A key of `clients.CLIENTS`.
    session: str  # The main session's id, in a subagent too.
    agent: str | None  # A subagent's id.
    transcript: str | None
    cwd: str
    tool: str
    args: Any
    call_id: str | None
    last_message: str | None
    was_blocked: bool  # The agent is still going only because a Stop was blocked.
    background: Background
    has_state: bool = True  # The hook can remember its answers from one call to the next.


def parse_request(data: bytes) -> Request:
    try:
        given = loads(data)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict) or not isinstance(given.get("hook_event_name"), str):
        raise InputError("standard input is not a hook's JSON, with a `hook_event_name`")

    def text(name: str) -> str | None:
        value = given.get(name)
        return value if isinstance(value, str) and value else None

    event, tool, transcript = given["hook_event_name"], text("tool_name"), text("transcript_path")
    if event == BEFORE_A_CALL and tool is None:
        raise InputError(f"the {event} input has no `tool_name`")
    cwd = text("cwd") or "."
    # A client on Windows may call a hook in WSL or a container, where its folder would look relative.
    if not is_absolute(normalise(cwd)):
        cwd = os.path.abspath(cwd)
    is_rollout = os.path.basename(transcript or "").startswith("rollout-")
    is_codex = "turn_id" in given or is_rollout or tool == "apply_patch"
    return Request(
        event=event,
        client="codex" if is_codex else "claude",
        session=text("session_id") or "main",
        agent=text("agent_id"),
        transcript=transcript and os.path.normpath(os.path.join(cwd, os.path.expanduser(transcript))),
        cwd=cwd,
        tool=tool or "",
        args=given.get("tool_input"),
        call_id=text("tool_use_id"),
        last_message=text("last_assistant_message"),
        was_blocked=bool(given.get("stop_hook_active")),
        background=_background(given.get("background_tasks"), given.get("session_crons")),
    )


def _background(tasks: Any, timers: Any) -> Background:
    commands = []
    # A recurring timer is there at every Stop, so a duty that waited for it would never come due.
    has_agent = any(timer.get("recurring") is False for timer in _objects(timers))
    for task in _objects(tasks):
        kind, command = task.get("type"), task.get("command")
        if task.get("status") in _ENDED or kind in _WITHOUT_STEPS:
            continue
        if isinstance(command, str):
            commands.append(command)
        elif kind != "shell":
            has_agent = True
    return Background(tuple(commands), has_agent)


def _objects(value: Any) -> list[dict[str, Any]]:
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []
