"""The trace formats: what a reader provides, and the sign by which each format is recognised."""

from collections.abc import Callable, Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any, Final, NamedTuple, Protocol

from skillspec.core.errors import InputError
from skillspec.core.events import Event
from skillspec.readers.decoding.source import Source

Row = dict[str, Any]


class Reader(Protocol):
    """What the module that reads a format defines."""

    @property
    def RECORDS(self) -> Sequence[str]:
        """The names of the events that the format records. A rule that needs another can't pass."""

    def read(self, source: Source) -> Iterator[Event]:
        """Yield a `TraceStart`, and then the events in the order in which they happened."""


class SubagentFinder(Protocol):
    """What a module defines for a format that keeps each subagent in a file of its own."""

    def subagent_files(self, path: Path) -> list[Path]:
        """The files that are read together with this one, and so are not traces themselves."""


class Format(NamedTuple):
    """A row of the table. It names its modules, so that they are imported only when the format is met."""

    name: str
    reader_module: str
    matches: Callable[[Row], bool]
    subagents_module: str | None = None

    def reader(self) -> Reader:
        reader: Reader = import_module(f"skillspec.readers.{self.reader_module}")
        return reader

    def read(self, source: Source) -> Iterator[Event]:
        return self.reader().read(source)

    def subagent_files(self, path: Path) -> list[Path]:
        if self.subagents_module is None:
            return []
        finder: SubagentFinder = import_module(f"skillspec.readers.{self.subagents_module}")
        return finder.subagent_files(path)


def _has(row: Row, *keys: str) -> bool:
    return all(key in row for key in keys)


def _starts(row: Row, key: str, *prefixes: str) -> bool:
    value = row.get(key)
    return isinstance(value, str) and value.startswith(prefixes)


def _first(row: Row, key: str) -> Row:
    match row.get(key):
        case [dict(item), *_]:
            return item
    return {}


def _is_claude_stream(row: Row) -> bool:
    return "session_id" in row and row.get("type") in ("system", "assistant", "user", "result")


def _is_cursor_stream(row: Row) -> bool:
    # Its first row is like Claude Code's, but lists no tools.
    match row:
        case {"type": "system", "subtype": "init", "apiKeySource": "env" | "flag" | "login"}:
            return "tools" not in row
        case {"type": "tool_call", "call_id": _, "tool_call": dict()}:
            return True
    return False


def _is_cursor(row: Row) -> bool:
    match row:
        case {"role": "user" | "assistant", "message": {"content": _}}:
            return "content" not in row
    return False


def _is_copilot_event(row: Row) -> bool:
    has_its_type = _starts(row, "type", "session.", "user.message", "assistant.", "tool.execution_")
    return has_its_type and isinstance(row.get("data"), dict)


def _is_vscode_event(row: Row) -> bool:
    return _is_copilot_event(row) and "vscodeVersion" in row["data"]


def _is_vscode_chat(row: Row) -> bool:
    match row:
        case {"requests": list(), "responderUsername": _} | {"requests": [{"requestId": _, "message": _}, *_]}:
            return True
        case {"kind": 0, "v": {"requests": list()}}:
            return True
    return False


def _is_opencode(row: Row) -> bool:
    match _first(row, "messages") or row:
        case {"info": {"role": _, "sessionID": _}, "parts": _}:
            return True
    return False


def _is_cline(row: Row) -> bool:
    match row:
        case {"version": _, "updated_at": _, "messages": list()}:
            return "agent" in row or "sessionId" in row
        case {"role": "user", "content": [{"text": str(task)}, *_, {"text": str(context)}]}:
            return task.startswith("<task>") and "<environment_details>" in context
    return False


def _is_amp(row: Row) -> bool:
    return _starts(row, "id", "T-") and _has(row, "v", "messages")


def _is_pi(row: Row) -> bool:
    match row:
        case {"type": "session", "id": _, "cwd": _} | {"type": "agent_start" | "message_end"}:
            return True
    return False


def _is_otel(row: Row) -> bool:
    match row:
        case {"resourceSpans": _} | {"resource_spans": _} | {"batches": [{"resource": _}, *_]}:
            return True
        case {"data": [{"traceID": _, "spans": _}, *_]}:
            return True
    span = _first(row, "spans") or row
    match span:
        case {"span_id": _} | {"spanId": _} | {"context": _, "start_time": _}:
            return "attributes" in span
    return False


def _is_mini_swe_agent(row: Row) -> bool:
    if _starts(row, "trajectory_format", "mini-swe-agent"):
        return True
    # Its old files are a bare message list, which only the system prompt tells from any other.
    match _first(row, "messages") or row:
        case {"role": "system", "content": prompt}:
            return any(sign in str(prompt) for sign in ("mswea_bash_command", "exactly ONE bash code block"))
    return False


def _is_openhands(row: Row) -> bool:
    for event in (row, _first(row, "history")):
        match event:
            case {"id": _, "source": _, "action": _, "args": _} | {
                "id": _,
                "source": _,
                "observation": _,
                "content": _,
            }:
                return True
            case {"source": _, "kind": str(kind)} if kind.endswith("Event"):
                return True
    return False


def _is_message_list(row: Row) -> bool:
    for message in (row, _first(row, "messages"), _first(row, "input")):
        has_a_body = "content" in message or "tool_calls" in message
        if has_a_body and message.get("role") in ("system", "developer", "user", "assistant", "tool", "function"):
            return True
    return False


# The formats are tried on a record in this order, so a sign that other formats could show too comes late.
FORMATS: Final = (
    Format("native", "native.reader", lambda row: isinstance(row.get("event"), str)),
    Format("gemini-cli", "gemini.chat", lambda row: _has(row, "sessionId", "projectHash")),
    Format("gemini-stream-json", "gemini.stream", lambda row: row.get("type") == "init" and "session_id" in row),
    Format("claude-code", "claude.transcript", lambda row: _has(row, "sessionId", "type"), "claude.subagents"),
    Format("cursor-stream-json", "cursor.stream", _is_cursor_stream),
    Format("amp-stream-json", "amp.stream", lambda row: _is_claude_stream(row) and _starts(row, "session_id", "T-")),
    Format("claude-stream-json", "claude.stream", _is_claude_stream),
    Format("codex-rollout", "codex.rollout", lambda row: _has(row, "type", "payload", "timestamp"), "codex.subagents"),
    Format("codex-exec-json", "codex.exec", lambda row: _starts(row, "type", "thread.", "turn.", "item.")),
    Format("pi", "pi.reader", _is_pi),
    Format("atif", "atif.reader", lambda row: _starts(row, "schema_version", "ATIF-"), "atif.reader"),
    Format("otel", "otel.reader", _is_otel),
    Format("swe-agent", "swe_agent.reader", lambda row: isinstance(row.get("trajectory"), list)),
    Format("mini-swe-agent", "swe_agent.mini", _is_mini_swe_agent),
    Format("openhands", "openhands.reader", _is_openhands),
    Format("cursor", "cursor.transcript", _is_cursor),
    Format("copilot-vscode-events", "copilot.event_log", _is_vscode_event),
    Format("copilot-cli", "copilot.event_log", _is_copilot_event),
    Format("copilot-vscode", "copilot.chat", _is_vscode_chat),
    Format("opencode", "opencode.messages", _is_opencode),
    Format("opencode-run-json", "opencode.stream", lambda row: _has(row, "type", "sessionID", "timestamp")),
    Format("cline", "cline.reader", _is_cline),
    Format("amp", "amp.thread", _is_amp),
    Format("messages", "messages.reader", _is_message_list),
)
FORMAT_NAMES: Final = ", ".join(each.name for each in FORMATS)


def formats_named(name: str | None) -> list[Format]:
    """The format of this name, or all of them."""
    wanted = [each for each in FORMATS if name in (None, each.name)]
    if not wanted:
        raise InputError(f"--input-format: there is no format `{name}`; the formats are: {FORMAT_NAMES}")
    return wanted
