"""Events from the rows of one Codex rollout."""

import re
from typing import Any, Final

from msgspec import Struct, field

from skillspec.core import events as ev
from skillspec.core.times import seconds_or_none
from skillspec.readers.codex.history import CopiedHistory, Rounds
from skillspec.readers.codex.launches import Launches
from skillspec.readers.codex.rows import Header, fields, header_of, mcp_tool, prompt_in, resolve, string, text_of
from skillspec.readers.codex.tools import Tools
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.holding import count_settled
from skillspec.readers.decoding.loose_json import Fields, as_dict, invalid

_SKILL: Final = r"<skill>\s*<name>([^<]+)</name>"
_NAMED_CALLS: Final = ("function_call", "custom_tool_call")
_SERVER_CALLS: Final = ("web_search_call", "image_generation_call")  # Each is its own result.
_CALLS: Final = (*_NAMED_CALLS, *_SERVER_CALLS, "local_shell_call", "tool_search_call")
_OUTPUTS: Final = ("function_call_output", "custom_tool_call_output", "local_shell_call_output", "tool_search_output")
# fmt: off
_BOOKKEEPING: Final = frozenset({
    "additional_tools", "agent_message", "compaction", "compaction_summary", "context_compaction", "ghost_snapshot",
    "inter_agent_communication", "inter_agent_communication_metadata", "world_state",
})
# fmt: on


class Shared(Struct):
    """What the threads of one trace have in common."""

    events: list[ev.Event] = field(default_factory=list)  # These are not yet released.
    files: FileLengths = field(default_factory=FileLengths)
    children: dict[str, str | None] = field(default_factory=dict)  # The parent of each thread that will be fed.
    unknown_records: int = 0


class Thread:
    def __init__(self, shared: Shared, file: str) -> None:
        self.shared = shared
        self.file = file
        self.session = ""
        self.rounds = Rounds(self.emit)
        self.tools = Tools(self.emit, shared.files)
        self.launches = Launches(self.emit, shared.children)
        self._last_text: ev.Message | None = None  # It is final if the turn ends before the model does more.
        self._owes_words = False  # The agent has made a call in this turn, and hasn't spoken since.
        self._header = Header(None, None, False, False)
        self._copied: CopiedHistory | None = None
        self._line = 1
        self._ts: float | None = None
        self._last_event_ts: float | None = None
        self._phase: Any = None
        self._takes_one_prompt = self._in_turn = self._turn_has_text = self._has_goal = self._has_ended_a_turn = False
        self._unprompted: list[ev.Event] | None = None  # The turn's first event, until a prompt or a call comes.
        self._was_compacted = False

    def emit(self, event: ev.Event) -> None:
        event.ts, event.session, event.file, event.line = self._ts, self.session, self.file, event.line or self._line
        self.shared.events.append(event)
        self._last_event_ts = self._ts
        if self._unprompted == []:
            self._unprompted.append(event)

    def feed(self, line: int, row: Fields | ev.TraceDamage) -> None:
        if isinstance(row, ev.TraceDamage):
            self._damage(row)
            return
        self._line, self._ts = line, seconds_or_none(row.get("timestamp"))
        kind, payload = string(row.get("type")), fields(row.get("payload"))
        if not self.session:
            if kind == "session_meta":
                self._start(payload)
                return
            self._start({})
        if self._copied and self._copied.holds(row, payload, self._ts):
            self.rounds.inherit(fields(payload.get("info")))
            return
        self._copied = None
        match kind:
            case "response_item" | "event_msg" if not string(as_dict(row.get("payload")).get("type")):
                self._invalid(f"the {kind} row has no usable payload")
            case "response_item":
                self._response_item(payload["type"], payload)
            case "event_msg" if payload["type"] == "item_completed":
                item = fields(payload.get("item"))
                self._event(str(item.get("type")), string(item.get("id")), item)
            case "event_msg":
                self._event(payload["type"], string(payload.get("call_id")), payload)
            case "token_usage_record":
                self.rounds.usage_record(payload)
            case "turn_context":
                self.rounds.model = string(payload.get("model"))
                self._set_folder(payload)
            case "compacted":
                self._last_text, self._was_compacted = None, True  # The text was the summary.
                self.rounds.boundary()
            case None:
                self._invalid("the row has no type")
            case _ if kind not in ("session_meta", *_BOOKKEEPING):
                self.shared.unknown_records += 1

    def unsettled(self) -> list[ev.Event | None]:
        """The events that later rows may change, or come before."""
        return [self._last_text, self.rounds.awaiting_usage, *(self._unprompted or ())]

    def finish(self) -> None:
        self._ts = self._last_event_ts  # The last row may be bookkeeping, from long after the work.
        self._end_turn(completed=self._phase == "final_answer" or not self._in_turn)
        self.tools.finish()

    def _start(self, meta: Fields) -> None:
        self._header = header = header_of(meta)
        self.session = self.launches.thread = header.id or "main"
        self._takes_one_prompt = meta.get("source") == "exec"
        self._set_folder(meta)
        self.tools.is_attended = not header.is_subagent
        self.tools.has_every_item = meta.get("history_mode") == "paginated"
        is_fork = bool(meta.get("forked_from_id"))
        has_a_copy = is_fork and not meta.get("history_base")
        if has_a_copy or meta.get("subagent_history_start_ordinal"):
            self._copied = CopiedHistory(meta, self._ts)
        resumed = is_fork and not header.is_subagent
        start = ev.SessionStart(session=self.session, parent=header.parent, resumed=resumed or None)
        # Codex records the branch only here, so calls get none: it may have changed since.
        start.cwd, start.branch = self.tools.cwd, string(fields(meta.get("git")).get("branch"))
        self.emit(start)

    def _set_folder(self, settings: Fields) -> None:
        if folder := string(settings.get("cwd")):
            self.tools.cwd = resolve(None, folder)

    def _response_item(self, kind: str, item: Fields) -> None:
        id = string(item.get("call_id")) or string(item.get("id"))
        if kind == "message":
            self._message(item)
        elif kind in _OUTPUTS:
            self.rounds.tool_output()
            call = self.tools.output(id, item.get("output"))
            if call and call.tool == "spawn_agent":
                self.launches.spawn_output(item.get("output"))
        elif kind == "reasoning":
            self.rounds.model_item()
        elif kind in _CALLS:
            self.rounds.model_item()
            self._last_text = self._unprompted = None
            self._owes_words = True
            self._call(kind, id, item)
        elif kind not in _BOOKKEEPING:
            self.shared.unknown_records += 1

    def _call(self, kind: str, id: str | None, item: Fields) -> None:
        tool = string(item.get("name")) if kind in _NAMED_CALLS else kind.removesuffix("_call")
        args = item.get("arguments") or item.get("input") or item.get("action")
        if tool is None:
            self._invalid("the call names no tool")
        elif kind in _SERVER_CALLS:
            self.emit(ev.ToolCall(tool=tool, id=id, args=args))
            self.emit(ev.ToolResult(id=id, ok={"completed": True, "failed": False}.get(str(item.get("status")))))
        elif str(item.get("namespace")).startswith("mcp__"):
            self.tools.call(f"{item['namespace'].rstrip('_')}__{tool}", id, args)
        else:
            self.tools.call(tool, id, args)

    def _message(self, item: Fields) -> None:
        text = text_of(item.get("content"))
        if item.get("role") == "assistant":
            self.rounds.model_item()
            if text.strip():
                self._say(text)
                self._phase, self._turn_has_text = item.get("phase"), True
                if self._phase == "commentary" and not self._in_turn:
                    self._last_text = None
        elif skill := re.match(_SKILL, text):
            self.emit(ev.SkillLoaded(name=skill[1]))

    def _say(self, text: str) -> None:
        self._last_text, self._owes_words = ev.Message(text=text), False
        self.emit(self._last_text)

    def _event(self, kind: str, id: str | None, event: Fields) -> None:
        """Take an event or a completed item. Versions differ in which of the two they write."""
        match kind:
            case "token_count":
                self.rounds.token_count(fields(event.get("info")))
            case "CommandExecution" | "exec_command_end":
                self.tools.item("exec_command", id, event)
            case "FileChange" | "patch_apply_end":
                self.tools.item("apply_patch", id, event)
            case "McpToolCall" | "mcp_tool_call_end":
                call = event | fields(event.get("invocation"))
                self.tools.item(mcp_tool(call), id, call)
            case "UserMessage" | "user_message":
                self._prompt(prompt_in(event))
            case "task_started" | "turn_started":
                self._in_turn, self._turn_has_text, self._last_text = True, False, None
                self._unprompted, self._was_compacted = [], False
                self.rounds.new_turn()
            case "task_complete" | "turn_complete" | "turn_aborted":
                if self._unprompted and self._was_compacted and not self._last_text:
                    self._person(ev.HumanInput(source="human", kind="operational", text="/compact"))
                elif string(event.get("last_agent_message")) and not self._turn_has_text:
                    self._say(event["last_agent_message"])
                elif self._owes_words and kind != "turn_aborted" and not event.get("error"):
                    self._say("")  # A turn that ends with no words has an empty last message.
                self._end_turn(completed=kind != "turn_aborted" and not event.get("error"))
            case "Plan":
                self.emit(ev.AskUser(kind="plan", text=string(event.get("text"))))
            case _:
                self.launches.event(kind, event)

    def _prompt(self, text: str | None) -> None:
        self._person(ev.HumanInput(source="human", kind=None if self._has_goal else "goal", text=text))
        if not self._in_turn and self._has_goal:  # Old clients mark no turns.
            self._end_turn(completed=True)
        if self._takes_one_prompt and self._has_goal and self._has_ended_a_turn:
            self.emit(ev.SessionStart(session=self.session, resumed=True, cwd=self.tools.cwd))
        self._has_goal, self._has_ended_a_turn = True, False
        self.rounds.boundary()

    def _person(self, event: ev.HumanInput) -> None:
        """A compaction is written before the prompt that set it off, but the person's wait ended before it."""
        first, self._unprompted = self._unprompted, None
        if self._header.is_subagent:
            return
        if not self.shared.files.wanted.text:
            event.text = None
        self.emit(event)
        events = self.shared.events
        place = count_settled(events, first or ())
        if place < len(events):
            event.ts = events[place].ts
            events.insert(place, events.pop())

    def _end_turn(self, *, completed: bool) -> None:
        if self._last_text and completed and not self._header.is_housekeeping:
            self._last_text.final = True
        self._last_text, self._in_turn, self._has_ended_a_turn = None, False, True
        self._unprompted, self._owes_words = None, False
        self.rounds.new_turn()
        self.tools.end_turn()

    def _invalid(self, reason: str) -> None:
        self._damage(invalid(self.file, self._line, reason))

    def _damage(self, damage: ev.TraceDamage) -> None:
        if damage.kind in ("unreadable", "invalid"):
            self._last_text = None  # The lost row may have been a call that followed the text.
            self._owes_words = False
        self.shared.events.append(damage)
