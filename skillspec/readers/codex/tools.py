"""Events from the tool calls of one Codex thread.

A call is recorded up to twice: as the model made it, and as an item, the client's account of what it did. In code
mode the model calls only `exec`, with a script, and the items are all there is of the script's own calls.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Final, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from skillspec.core import events as ev
from skillspec.readers.codex import rows
from skillspec.readers.codex.rows import Outcome, fields, resolve, string
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.patches import unanswered_patch, unread_patch, writes_of_changes, writes_of_patch
from skillspec.readers.common.questions import question_in
from skillspec.readers.common.shell_tools import command_of, unread_command
from skillspec.readers.decoding.loose_json import Fields, as_list

if TYPE_CHECKING:
    from skillspec.readers.codex.scripts import ScriptCall

_SHELL_TOOLS: Final = ("exec_command", "shell", "shell_command", "local_shell", "container.exec")
_COMMAND_TOOLS: Final = (*_SHELL_TOOLS, "write_stdin")
_PATCH: Final = r"(?s)\*\*\* Begin Patch.*?(?:\*\*\* End Patch|\Z)"
_RUNS_A_PATCH: Final = r"(?m)(?:^|[;&|(])[ \t]*apply_?patch\b"
_CD: Final = r"""\s*cd\s+["']?([^"'\n&;]+?)["']?\s*(?:&&|;|\n)"""


class _Open(Struct):
    call: ev.ToolCall
    item: Fields = field(default_factory=dict)
    output: list[str] = field(default_factory=list)  # A running command has printed this so far.
    script: list["ScriptCall"] = field(default_factory=list)  # No item has accounted for these calls yet.


class Tools:
    def __init__(self, emit: Callable[[ev.Event], None], files: FileLengths) -> None:
        self.emit = emit
        self.files = files
        self.cwd: str | None = None
        self.is_attended = True
        self.has_every_item = False  # Some versions keep no items of commands.
        self._open: dict[str | None, _Open] = {}
        self._running: dict[str, _Open] = {}  # The key is the process.
        self._scripted: list[_Open] = []  # These commands are from a script, and their items may yet come.
        self._ended: set[str | None] = set()

    def call(self, tool: str, id: str | None, args: Any) -> None:
        if id in self._open:
            self._abandon(self._open.pop(id))
        self._open[id] = opened = self._start(tool, id, args)
        if tool == "exec" and isinstance(args, str):
            from skillspec.readers.codex.scripts import script_calls

            opened.script = script_calls(args)

    def output(self, id: str | None, output: Any) -> ev.ToolCall | None:
        """Take the result that the model was shown, and return its call."""
        outcome, opened = rows.outcome_of_output(output), self._open.pop(id, None)
        if opened is None:
            self.emit(ev.ToolResult(id=id, ok=outcome.ok, output=outcome.output if self.files.wanted.output else None))
            return None
        call, text = opened.call, outcome.output or ""
        answers = rows.answers_in(text) if call.tool.startswith("request_user_input") else None
        if answers is not None:
            self._human_input("directional", answers)
        elif outcome.denied and "rejected by user" in text[:300].lower():
            self._human_input("refusal", "")
        if call.tool == "write_stdin":
            self._end(opened, outcome._replace(ok=None))  # The exit code is that of the process it typed into.
            self._polled(str(fields(call.args).get("session_id")), outcome)
        elif opened.item:
            recorded = rows.outcome_of_item(opened.item)
            # Either account may have been cut short.
            self._end(opened, recorded._replace(output=max(recorded.output or "", text, key=len)))
        elif outcome.process:
            opened.output.append(text)
            self._running[outcome.process] = opened
        else:
            if not outcome.denied:
                self._unrecorded(opened, error=text if outcome.ok is False else None)
            self._end(opened, outcome)
        return call

    def item(self, tool: str, id: str | None, item: Fields) -> None:
        command = rows.command_line(item.get("command"))
        if item.get("source") == "user_shell":
            self._human_input("operational", command and f"!{command}")
            self.files.ran(command or "")
        elif id in self._open:
            self._open[id].item = item
        elif id is None or id not in self._ended:
            opened = self._take_waiting(id, command)
            if opened is None:
                self._account_for(tool, command)
                args = {"cmd": command, "workdir": item.get("cwd")} if command else item.get("arguments")
                opened = self._start(tool, id, args)
            opened.item = item
            self._end(opened, rows.outcome_of_item(item))

    def end_turn(self) -> None:
        for opened in (*self._running.values(), *self._scripted):
            # The last line keeps the tests that have passed so far from being taken for the whole run.
            output = "".join(opened.output) + "\n[The command was still running.]" if opened.output else None
            self._end(opened, Outcome(output=output))
        self._running.clear()
        self._scripted.clear()

    def finish(self) -> None:
        for id in list(self._open):
            self._abandon(self._open.pop(id))
        self.end_turn()

    def _start(self, tool: str, id: str | None, args: Any) -> _Open:
        given = fields(args)
        call = ev.ToolCall(tool=tool, id=id, args=given or args, command=_command_of(tool, given), cwd=self.cwd)
        folder = string(given.get("workdir") or given.get("working_directory"))
        if folder and call.command is not None:
            call.cwd = resolve(self.cwd, folder)
        self.emit(call)
        if tool.startswith("request_user_input"):
            self.emit(ev.AskUser(kind="question", text=question_in(given) if self.files.wanted.text else None))
        elif call.command is None and ev.looks_like_a_shell(tool):
            self.emit(unread_command(tool, "tool_call"))
        return _Open(call)

    def _end(self, opened: _Open, outcome: Outcome) -> None:
        call = opened.call
        self._ended.add(call.id)
        result = rows.result_of(
            call, outcome, is_mcp=call.tool.startswith("mcp__"), wants_output=self.files.wanted.output
        )
        self.emit(result)
        if result.denied:
            return
        if call.command:
            self.files.ran(re.sub(_PATCH, "", call.command) if _patch_of(call) else call.command)
            if result.ok is not False:
                for name in rows.skills_read_by(call.command):
                    self.emit(ev.SkillLoaded(name=name))
        for event in self._file_events(opened, outcome._replace(ok=result.ok)):
            event.line = call.line
            self.emit(event)

    def _file_events(self, opened: _Open, outcome: Outcome) -> Sequence[ev.Event]:
        call, changes = opened.call, fields(opened.item.get("changes"))
        folder = call.cwd or self.cwd
        opened_file = rows.file_opened_by(call.tool, call.args)
        if opened_file and outcome.ok is not False:
            return [ev.FileRead(path=resolve(folder, opened_file))]
        if not (_may_patch(call) or changes):
            return self._reads(opened.item, folder) if outcome.ok else []
        if not (outcome.ok or "Success. Updated the following files" in str(outcome.output)):
            return [] if outcome.ok is False else [unread_patch()]
        if cd := re.match(_CD, call.command or ""):
            folder = resolve(folder, cd[1])
        in_folder = partial(resolve, folder)
        writes = writes_of_patch(self.files, _patch_of(call), in_folder, changes)
        return writes or list(writes_of_changes(self.files, changes, in_folder)) or [unread_patch()]

    def _reads(self, item: Fields, folder: str | None) -> list[ev.Event]:
        """The files that a command read, by the client's own parse of it."""
        parts = [part for part in map(fields, as_list(item.get("parsed_cmd"))) if part.get("type") == "read"]
        return [self.files.read(resolve(folder, part["path"])) for part in parts if string(part.get("path"))]

    def _polled(self, process: str, outcome: Outcome) -> None:
        if outcome.denied or process not in self._running:
            return
        output = self._running[process].output
        output.append(outcome.output or "")
        if outcome.ok is not None:
            self._end(self._running.pop(process), Outcome(outcome.ok, "".join(output)))

    def _take_waiting(self, id: str | None, command: str | None) -> _Open | None:
        for process, opened in self._running.items():
            if opened.call.id == id:
                return self._running.pop(process)
        for index, opened in enumerate(self._scripted):
            if command and opened.call.command == command:
                return self._scripted.pop(index)
        return None

    def _account_for(self, tool: str, command: str | None) -> None:
        """Strike the call that an item reports off the script that made it."""
        for opened in self._open.values():
            matching = [each for each in opened.script if _is_same_call(each, tool, command)]
            if matching:
                opened.script.remove(min(matching, key=lambda each: each.text is None))
                return

    def _unrecorded(self, opened: _Open, *, error: str | None) -> None:
        """Stand in for the calls of a script that no item has accounted for."""
        failed = error is not None
        for number, (tool, text, is_certain, workdir) in enumerate(opened.script):
            id, is_command = f"{opened.call.id}.{number}", tool in _COMMAND_TOOLS
            may_have_stopped = failed and number > 0
            shell_args = {"cmd": text, "workdir": workdir} if workdir else {"cmd": text}
            if tool == "apply_patch":
                if not (failed and self.has_every_item):
                    self.emit(ev.EvidenceGap(events=["file_write"], reason="a script's patch is not recorded"))
            elif tool.startswith("mcp__") and ev.looks_like_a_shell(tool):
                self.emit(_unrecorded_call(tool))
            elif tool.startswith(("mcp__", "web")) or text == "":
                continue
            elif may_have_stopped or not is_certain or (is_command and text is None):
                self.emit(_unrecorded_call(tool))
            elif tool not in _SHELL_TOOLS:
                self._end(self._start(tool, id, {"chars": text} if is_command else None), Outcome())
            elif "blocked by PreToolUse hook" in str(error):
                self._end(self._start(tool, id, shell_args), Outcome(False, denied=True))
            else:
                self._scripted.append(self._start(tool, id, shell_args))

    def _abandon(self, opened: _Open) -> None:
        """A call that has no result may still have run."""
        if opened.item:
            self._end(opened, rows.outcome_of_item(opened.item))
        elif _may_patch(opened.call):
            self.emit(replace(unanswered_patch(), line=opened.call.line))
        self._unrecorded(opened, error=None)

    def _human_input(self, kind: Literal["directional", "refusal", "operational"], text: str | None) -> None:
        if self.is_attended:
            self.emit(ev.HumanInput(source="human", kind=kind, text=text if self.files.wanted.text else None))


def _command_of(tool: str, args: Fields) -> str | None:
    command = None
    if tool in _SHELL_TOOLS:
        command = rows.command_line(args.get("cmd") or args.get("command"))
    elif tool == "write_stdin":
        typed = string(args.get("chars"))
        if typed and typed.strip("\3\4\r\n "):  # Control keys alone are no command.
            return typed
    return command_of(tool, args) if command is None else command


def _is_same_call(scripted: "ScriptCall", tool: str, command: str | None) -> bool:
    if scripted.tool not in _SHELL_TOOLS:
        return scripted.tool == tool
    if command:
        return scripted.text in (command, None)
    return tool == "apply_patch" and tool in str(scripted.text)


def _unrecorded_call(tool: str) -> ev.EvidenceGap:
    events = ["tool_call", "tool_result"]
    if tool.startswith("request_user_input"):
        events.append("ask_user")
    elif tool in _COMMAND_TOOLS or tool.startswith("mcp__"):
        events.append("file_write")
    return ev.EvidenceGap(events=events, reason=f"a script may have called {tool} unrecorded")


def _may_patch(call: ev.ToolCall) -> bool:
    return call.tool == "apply_patch" or _patch_of(call) != ""


def _patch_of(call: ev.ToolCall) -> str:
    if call.tool == "apply_patch":
        texts = (call.args, fields(call.args).get("input"), fields(call.args).get("patch"))
        return next(filter(None, map(string, texts)), "")
    command = call.command or ""
    return command if "*** Begin Patch" in command and re.search(_RUNS_A_PATCH, command) else ""
