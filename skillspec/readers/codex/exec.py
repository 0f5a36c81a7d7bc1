"""What `codex exec --json` prints. It has no times, rounds, prompts, question calls or file lengths.

Limits: It has no times, rounds, prompts, questions, `cwd` or `branch`. A write has no text or length. Subagents' calls,
and calls that a hook denied, are missing.
"""

import re
from collections.abc import Iterator
from typing import Final

from skillspec.core import events as ev
from skillspec.readers.codex.rows import (
    command_line,
    fields,
    mcp_tool,
    outcome_of_item,
    result_of,
    skills_read_by,
    string,
)
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.patches import unanswered_patch, unread_patch, writes_of_changes
from skillspec.readers.common.shell_tools import command_of, unread_command
from skillspec.readers.decoding.loose_json import Fields, as_list
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source

RECORDS: Final = [*ev.FAMILIES["sessions"], "tool_call", "tool_result", "message", "file_write"]

_TOOLS: Final = ("command_execution", "file_change", "mcp_tool_call", "web_search", "collab_tool_call")
_INTERACTIVE_SHELL: Final = re.compile(r"""(?:\S+ -l?c )?['"]?(?:\S*/)?(?:ba|z|da)?sh(?: -[il]+)?['"]?""")


def read(source: Source) -> Iterator[ev.Event]:
    yield ev.TraceStart(version=ev.TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    stream = _Stream(source)
    for line, row in json_rows(source, sign="type"):
        stream.feed(line, row)
        if stream.last_text is None:
            yield from stream.events
            stream.events.clear()
    stream.abandon_calls()
    yield from stream.events


class _Stream:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.events: list[ev.Event] = []
        self.last_text: ev.Message | None = None  # It is final if the turn completes before any call.
        self._wanted = source.wanted
        self._session = ""
        self._sessions: set[str] = set()
        self._line = 1
        self._open: dict[str | None, ev.ToolCall] = {}
        self._ended: set[str] = set()

    def feed(self, line: int, row: Fields | ev.TraceDamage) -> None:
        self._line = line
        if isinstance(row, ev.TraceDamage):
            self.events.append(row)
            return
        kind = string(row.get("type"))
        if kind == "thread.started" or not self._session:
            self._start(string(row.get("thread_id")) or "main")
        if kind in ("item.started", "item.updated", "item.completed"):
            self._item(fields(row.get("item")), is_complete=kind == "item.completed")
        elif kind in ("turn.started", "turn.completed", "turn.failed"):
            if self.last_text and kind == "turn.completed":
                self.last_text.final = True
            elif self._ended and kind == "turn.completed":
                self._emit(ev.Message(text="", final=True))  # The turn ended with no words.
            self.last_text = None
            self._ended.clear()
        elif kind not in ("thread.started", "error"):
            self.source.unknown_records += 1

    def abandon_calls(self) -> None:
        for call in self._open.values():
            if call.tool == "file_change":
                self._emit(unanswered_patch())
        self._open.clear()

    def _start(self, session: str) -> None:
        """A resumed run numbers its items from the start again."""
        self.abandon_calls()
        self._ended.clear()
        self._session, self.last_text = session, None
        self._emit(ev.SessionStart(session=session, resumed=session in self._sessions or None))
        self._sessions.add(session)

    def _item(self, item: Fields, *, is_complete: bool) -> None:
        kind, id = string(item.get("type") or item.get("item_type")), string(item.get("id"))
        if kind is None:
            self._emit(ev.TraceDamage(kind="invalid", reason="the row has no usable item"))
        elif kind in ("agent_message", "assistant_message"):
            if is_complete and string(item.get("text")):
                self.last_text = ev.Message(text=item["text"])
                self._emit(self.last_text)
        elif kind in _TOOLS:
            if id in self._ended:
                return
            if id not in self._open:
                self._call(kind, id, item)
            if is_complete:
                self._result(self._open.pop(id), item)
        elif kind not in ("reasoning", "todo_list", "error"):
            self.source.unknown_records += 1

    def _call(self, kind: str, id: str | None, item: Fields) -> None:
        args = {key: item[key] for key in ("command", "server", "tool", "arguments", "query", "prompt") if key in item}
        call = ev.ToolCall(tool=kind, id=id, args=args, command=command_line(item.get("command")))
        self._open[id], self.last_text = call, None
        self._emit(call)
        match kind:
            case "mcp_tool_call":
                call.command = command_of(mcp_tool(item), fields(item.get("arguments")))
                if call.command is None and ev.looks_like_a_shell(mcp_tool(item)):
                    self._emit(unread_command(mcp_tool(item), "tool_call"))
            case "collab_tool_call" if item.get("tool") not in ("wait", "close_agent"):
                reason = "the stream leaves out a subagent's work; check the rollout"
                self._emit(ev.EvidenceGap(events=list(RECORDS), reason=reason, ongoing=True))
            case "command_execution" if not call.command or _INTERACTIVE_SHELL.fullmatch(call.command[:200]):
                reason = "the stream doesn't show what a shell ran; check the rollout"
                self._emit(ev.EvidenceGap(events=["tool_call", "file_write"], reason=reason))

    def _result(self, call: ev.ToolCall, item: Fields) -> None:
        if call.id:
            self._ended.add(call.id)
        is_mcp = call.tool == "mcp_tool_call"
        result = result_of(call, outcome_of_item(item), is_mcp=is_mcp, wants_output=self._wanted.output)
        self._emit(result)
        if result.ok is False:
            return
        for name in skills_read_by(call.command or ""):
            self._emit(ev.SkillLoaded(name=name))
        if call.tool == "file_change":
            changes = {
                change["path"]: {"type": fields(change.get("kind")).get("type", change.get("kind"))}
                for change in map(fields, as_list(item.get("changes")))
                if string(change.get("path"))
            }
            for write in writes_of_changes(FileLengths(self._wanted), changes, str):
                self._emit(write)
            if not changes:
                self._emit(unread_patch())

    def _emit(self, event: ev.Event) -> None:
        event.session, event.file, event.line = self._session, self.source.name, self._line
        self.events.append(event)
