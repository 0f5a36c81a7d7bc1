"""Events from the tool calls and results of one Claude Code session."""

from collections.abc import Sequence
from typing import Final, Literal

from skillspec.core import events as ev
from skillspec.core.times import to_seconds
from skillspec.readers.claude.background import POLLS, Background
from skillspec.readers.claude.files import READ_TOOLS, WRITE_TOOLS, file_read, file_write, path_of
from skillspec.readers.claude.launches import AGENT_TOOLS, Launches
from skillspec.readers.claude.refusals import INTERRUPT, refuser
from skillspec.readers.claude.rows import Block, Outcome, Row, text_of
from skillspec.readers.claude.shell import output_of, status_without_error
from skillspec.readers.common.claude_words import answers_in, reason_in
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.questions import question_in
from skillspec.readers.common.shell_tools import command_of, unread_command
from skillspec.readers.common.skill_files import skill_read_at
from skillspec.readers.decoding.loose_json import Fields, as_dict

InputKind = Literal["goal", "directional", "operational", "approval", "refusal"] | None

_ASKS: Final[dict[str, Literal["question", "plan"]]] = {
    "AskUserQuestion": "question",
    "ExitPlanMode": "plan",
    "exit_plan_mode": "plan",
    "EnterPlanMode": "plan",
}
_FILE_EVENTS: Final = dict.fromkeys(READ_TOOLS, "file_read") | dict.fromkeys(WRITE_TOOLS, "file_write")
_FAILED_START_SECONDS: Final = 2  # A subagent call that fails sooner than this started no subagent.


class Tools:
    """Appends to `out`. `files` and `launches` are shared by all the sessions of a trace."""

    def __init__(self, session: str, file: str, out: list[ev.Event], files: FileLengths, launches: Launches) -> None:
        self.session = session
        self.file = file
        self.out = out
        self.files = files
        self.launches = launches
        self.open: dict[str | int, ev.ToolCall] = {}  # The key is the call's id, or its number if it has none.
        self.count = 0
        self.background = Background()

    def call(self, line: int, row: Row, block: Block) -> None:
        tool = block.name or ""
        command = command_of("Bash" if tool == "Monitor" else tool, block.input)
        call = ev.ToolCall(tool=tool, id=block.id, args=block.input, command=command, cwd=row.cwd, branch=row.branch)
        self.background.called(call)
        self.emit(call, line, row)
        self.count += 1
        self.open[self.count if block.id is None else block.id] = call
        if tool in _ASKS:
            text = question_in(block.input) if self.files.wanted.text else None
            self.emit(ev.AskUser(kind=_ASKS[tool], text=text), line, row)
        elif tool in AGENT_TOOLS:
            self.launches.called(call)

    def result(self, line: int, row: Row, block: Block, outcome: Outcome | None) -> None:
        key = block.tool_use_id or next((each for each in self.open if isinstance(each, int)), "")
        call = self.open.pop(key, None)
        tool = call.tool if call else ""
        result = ev.ToolResult(id=block.tool_use_id, ok=not block.is_error, ts=row.timestamp)
        if block.is_error:
            self._failed(line, row, result, text_of(block.content), tool)
        elif tool == "EnterPlanMode":
            pass  # The client may ask nobody, and leave to plan approves no work.
        elif _ASKS.get(tool) == "plan":
            self.human_input(line, row, "approval", "")
        elif tool in _ASKS:
            answers = answers_in(outcome.answers if outcome else None, text_of(block.content))
            self.human_input(line, row, "directional", answers)
        if call:
            self._ended(call, result, block, outcome)
            if self.open and call.command is not None:
                self._move_waiting_calls(call, row)
        elif outcome and outcome.structured_patch is not None:
            reason = "the transcript has the result of a write, but not the call that made it"
            self.emit(ev.EvidenceGap(events=["file_write"], reason=reason), line, row)
        # A search's results show which files it read.
        wants_output = self.files.wanted.output or (call is not None and call.tool == "Grep")
        if wants_output and not result.denied and (call is None or call.command is None):
            result.output = text_of(block.content)
        self.emit(result, line, row)
        if call and not block.is_error:
            for event in self._effects(call, block, outcome):
                self.emit(event, call.line, row)

    def finish(self) -> None:
        """A call that has no result may still have run."""
        for call in self.open.values():
            if call.tool in WRITE_TOOLS:
                reason = f"a write to {path_of(call.args) or 'a file'} has no result, so it may have happened"
                self._gap_at(call, ev.EvidenceGap(events=["file_write"], reason=reason))
            elif call.tool in AGENT_TOOLS:
                self._gap_at(call, self.launches.unanswered(call))
        self.open.clear()

    def human_input(self, line: int, row: Row, kind: InputKind, text: str | None) -> ev.HumanInput:
        event = ev.HumanInput(source="human", kind=kind, text=text if self.files.wanted.text else None)
        self.emit(event, line, row)
        return event

    def emit(self, event: ev.Event, line: int, row: Row) -> None:
        event.ts, event.session, event.file, event.line = row.timestamp, self.session, self.file, line
        self.out.append(event)

    def _move_waiting_calls(self, ended: ev.ToolCall, result: Row) -> None:
        """The calls of one response are written together, but each runs where the one before it left off."""
        for call in self.open.values():
            if call.line < ended.line:
                continue
            call.cwd = result.cwd or call.cwd
            if result.git_branch and call.branch != result.branch:
                call.branch = None

    def _gap_at(self, call: ev.ToolCall, gap: ev.EvidenceGap | None) -> None:
        if gap:
            gap.ts, gap.session, gap.file, gap.line = call.ts, call.session, call.file, call.line
            self.out.append(gap)

    def _failed(self, line: int, row: Row, result: ev.ToolResult, error: str, tool: str) -> None:
        if error.startswith(INTERRUPT):
            self.human_input(line, row, "operational", "")
            return
        refused_by = refuser(row, error, asks_a_person=tool in _ASKS)
        if refused_by:
            result.denied = True
        if refused_by == "person":
            self.human_input(line, row, "refusal", reason_in(error))

    def _ended(self, call: ev.ToolCall, result: ev.ToolResult, block: Block, outcome: Outcome | None) -> None:
        is_a_forked_skill = call.tool == "Skill" and outcome and outcome.agent_id
        if call.tool in AGENT_TOOLS or is_a_forked_skill:
            text = text_of(block.content)
            gap = self.launches.returned(call, outcome or Outcome(), text, ok=bool(result.ok))
            if _started_a_subagent(call, result, text):
                self._gap_at(call, gap)
        elif result.denied:
            return
        elif call.command is not None:
            result.output = output_of(block, outcome)
            if result.ok:
                result.ok = status_without_error(call, result.output, outcome)
            if result.ok is None:
                self.background.returned(result)
            self.files.ran(call.command, named_only=True)
        elif call.tool in POLLS:
            self.background.polled(call, text_of(block.content))
        elif ev.looks_like_a_shell(call.tool):
            self._gap_at(call, unread_command(call.tool))

    def _effects(self, call: ev.ToolCall, block: Block, outcome: Outcome | None) -> Sequence[ev.Event]:
        """The files that a successful call read or wrote, and the skills that it loaded."""
        if call.tool in ("Skill", "SlashCommand"):
            return _skill_named_in(as_dict(call.args))
        if call.tool not in _FILE_EVENTS:
            return ()
        path = path_of(call.args)
        if path is None:
            return [ev.EvidenceGap(events=[_FILE_EVENTS[call.tool]], reason=f"a call of {call.tool} names no file")]
        if call.tool in READ_TOOLS:
            return [file_read(self.files, path, call.args, block, outcome), *skill_read_at(path)]
        return [file_write(self.files, call.tool, path, call.args, block, outcome)]


def _started_a_subagent(call: ev.ToolCall, result: ev.ToolResult, text: str) -> bool:
    if result.denied:
        return False
    if result.ok or text.startswith(INTERRUPT):
        return True
    if call.ts is None or result.ts is None:
        return True
    return to_seconds(result.ts) - to_seconds(call.ts) >= _FAILED_START_SECONDS


def _skill_named_in(args: Fields) -> list[ev.SkillLoaded]:
    name = args.get("skill") or args.get("command")
    if not isinstance(name, str):
        return []
    return [ev.SkillLoaded(name=word.lstrip("/")) for word in name.split()[:1]]
