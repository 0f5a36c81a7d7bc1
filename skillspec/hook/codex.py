"""Codex: where its rollouts are, and the events that a call would give."""

import os
from collections.abc import Iterable, Sequence
from glob import escape, glob
from pathlib import Path
from typing import Any

from skillspec.core.events import AskUser, Event, FileRead, SkillLoaded, ToolCall
from skillspec.hook.disk import text_on_disk
from skillspec.hook.request import Request
from skillspec.readers.codex import subagents as codex_subagents
from skillspec.readers.codex.rollout import DERIVATIONS, RECORDS, Transcript
from skillspec.readers.codex.rows import command_line, fields, file_opened_by, resolve, skills_read_by, string
from skillspec.readers.codex.subagents import opening, rows_of, seconds_of
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.patches import writes_of_patch
from skillspec.readers.common.questions import question_in
from skillspec.readers.common.shell_tools import command_of
from skillspec.readers.decoding.wanted import Wanted
from skillspec.shell.files.programs import APPLY_PATCH
from skillspec.shell.parsing import parse


class Codex:
    records: Sequence[str] = RECORDS
    derivations: Sequence[str] = DERIVATIONS
    rows_of = staticmethod(rows_of)
    seconds_of = staticmethod(seconds_of)

    def main_file(self, request: Request) -> str | None:
        """A subagent's input names its own rollout, but the rules hold for the whole run."""
        if request.agent and request.transcript:
            folder, name = escape(os.path.dirname(request.transcript)), f"rollout-*-{escape(request.session)}*.jsonl"
            for days in ("", "../../../[0-9]*/[0-9]*/[0-9]*"):
                found = glob(os.path.normpath(os.path.join(folder, days, name)))
                if found:
                    # A thread that was reverted goes on in a newer rollout.
                    return max(found, key=os.path.basename)
        return request.transcript

    def subagent_files(self, main: str, request: Request, *, is_first_look: bool) -> dict[str, str]:
        """Finding the files takes the whole rollout, so later subagents are known by their own calls."""
        paths = codex_subagents.subagent_files(Path(main)) if is_first_look or not request.has_state else []
        found = {str(path): start.id for path in paths if path.suffix == ".jsonl" and (start := opening(path))}
        if request.agent and request.transcript and request.transcript != main:
            found.setdefault(request.transcript, request.agent)
        return found

    def subagent_session(self, agent: str) -> str:
        return agent

    def reader(self, main: str, wanted: Wanted) -> Transcript:
        return Transcript(main, wanted)

    def stop_feedback_in(self, row: Any) -> str:
        match row:
            case {"payload": {"type": "item_completed", "item": {"type": "HookPrompt", "fragments": list(fragments)}}}:
                return "\n".join(string(fields(fragment).get("text")) or "" for fragment in fragments)
        return ""

    def completed(self, request: Request, open_calls: Sequence[ToolCall]) -> Request:
        """Codex tells its hook a command, but not the `workdir` that the command is to run in."""
        if request.tool != "Bash":
            return request
        given = fields(request.args)
        line = command_line(given.get("command"))
        own = [call for call in open_calls if call.id == request.call_id]
        folders = {folder for call in own or open_calls for folder in _folders_of(line, call)}
        if len(folders) != 1:
            return request
        return request._replace(args={"workdir": folders.pop(), **given})

    def events_of(self, request: Request, wanted: Wanted) -> tuple[ToolCall, Sequence[Event]]:
        """Tools get the names that the rollout uses, so that a rule means the same here as in a later check."""
        given, tool = fields(request.args), request.tool.removeprefix("collaboration")
        if tool == "apply_patch":
            patch = string(request.args) or string(given.get("command") or given.get("input")) or ""
            return ToolCall(tool=tool, args=patch, cwd=request.cwd), list(_writes(patch, request.cwd, wanted))
        if tool == "Bash":
            cwd = resolve(request.cwd, string(given.get("workdir")) or ".")
            return _shell_events(command_line(given.get("command")) or "", cwd, wanted)
        call = ToolCall(tool=tool, args=request.args, command=command_of(tool, given), cwd=request.cwd)
        opened_file = file_opened_by(tool, given)
        if opened_file:
            return call, [FileRead(path=resolve(request.cwd, opened_file))]
        return call, [AskUser(kind="question", text=question_in(given))] if tool.startswith(
            "request_user_input"
        ) else []


def _folders_of(line: str | None, call: ToolCall) -> list[str | None]:
    """The `workdir` of each run of this line that the call asks for. A script may ask for several."""
    if call.tool == "exec" and isinstance(call.args, str):
        from skillspec.readers.codex.scripts import script_calls

        return [each.workdir for each in script_calls(call.args) if each.text == line]
    return [string(fields(call.args).get("workdir"))] if call.command == line else []


def _shell_events(line: str, cwd: str, wanted: Wanted) -> tuple[ToolCall, Sequence[Event]]:
    effects: list[Event] = [SkillLoaded(name=name) for name in skills_read_by(line)]
    if "*** Begin Patch" in line:
        for command in parse(line).commands:
            if command.program in APPLY_PATCH:
                effects += _writes(command.stdin or command.words[-1], resolve(cwd, command.folder or "."), wanted)
    return ToolCall(tool="exec_command", args={"cmd": line}, command=line, cwd=cwd), effects


def _writes(patch: str, folder: str, wanted: Wanted) -> Iterable[Event]:
    files, opened = FileLengths(wanted), set()

    def locate(name: str) -> str:
        path = resolve(folder, name)
        if path not in opened and os.path.exists(os.path.expanduser(path)):
            files.read(path, text_on_disk(path), to_end=True)
        opened.add(path)
        return path

    return writes_of_patch(files, patch, locate)
