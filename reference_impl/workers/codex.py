"""The worker of kind `codex`. Its stream shows no rounds and omits calls, so its rollout file is followed too."""

import json
import os
import re
import shlex
import sys
from glob import escape
from pathlib import Path
from typing import BinaryIO, Final

from skillspec.readers.codex.rows import command_line, fields, outcome_of_item, outcome_of_output
from skillspec.readers.codex.rows import text_of as text_in
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.patches import writes_of_patch
from skillspec.reference_impl.workers import adapter, protocol
from skillspec.reference_impl.workers.client import NO_QUESTIONS, NO_SUBAGENTS, Client, Row, row_of, table
from skillspec.reference_impl.workers.config import HOOK_EVENTS
from skillspec.reference_impl.workers.reports import Lines, text_of

_STATUS: Final = re.compile(r"\b(?:status|HTTP):? (\d{3})\b")
_LASTING: Final = re.compile(r"Missing environment variable|invalid_request_error|not logged in", re.IGNORECASE)
# Codex applies a patch that is typed as a shell command itself, as it does one that is given to the tool.
_TYPED_PATCH: Final = re.compile(r"""\s*(?:cd\s+(?P<folder>'[^']*'|"[^"]*"|[^\s'"]+)\s*&&\s*)?apply_?patch\b""")
_CALLS: Final = {"CommandExecution": "exec_command", "FileChange": "apply_patch", "McpToolCall": "mcp"}


class Codex(Client):
    name = "codex"
    hook_advice = "look for `hooks` in its requirements.toml and managed settings, or a wrapper that disables them"

    def __init__(self) -> None:
        super().__init__()
        self._thread: str | None = None
        self._rollout: BinaryIO | None = None
        self._rows = Lines()
        self._held: list[str] = []  # A response's texts come before its round.
        self._has_call = False  # Whether the response that is coming in has one.
        self._latest_text: str | None = None
        self._cut_texts: set[str] = set()
        self._reported: set[str] = set()
        self._requested: dict[str, Row] = {}
        self._is_complete = False

    def arguments(self) -> list[str]:
        command = json.dumps(self.hook_command, ensure_ascii=False)
        hook = f'[{{hooks=[{{type="command",command={command},timeout=3600}}]}}]'
        settings = [f"hooks.{event}={hook}" for event in HOOK_EVENTS["codex"]]
        # The user's configuration can switch off a hook by its place, and ours have the same place in every run.
        states = ",".join(f'"{_place_of_hook(event)}"={{enabled=true}}' for event in HOOK_EVENTS["codex"])
        settings.append(f"hooks.state={{{states}}}")
        # An outage must end the run, rather than use up its time unreported.
        settings += ["features.hooks=true", "features.unbounded_connection_retries=false"]
        return [
            *("exec", "--json", "--skip-git-repo-check", "-s", self.config.sandbox or "workspace-write"),
            "--dangerously-bypass-hook-trust",  # Without it, hooks that are given for one run are silently skipped.
            *(word for setting in settings for word in ("-c", setting)),
            *(["-m", self.config.model] if self.config.model else []),
            *self.config.args,
            "-",
        ]

    def take(self, row: Row) -> None:
        item = table(row.get("item"))
        match row.get("type"):
            case "thread.started":
                self._thread = str(row.get("thread_id"))
            case "item.completed" if item.get("type") == "agent_message":
                self._latest_text = str(item.get("text"))
            case "item.started":
                self._latest_text = None
            case "error":  # It may try again, so this is not yet a failure.
                self._note_if_cut(str(row.get("message")))
            case "turn.completed":
                self.has_ended = self._is_complete = True
            case "turn.failed":
                self._take_failure(str(table(row.get("error")).get("message")))

    def answer(self, question: Row) -> Row:
        if question.get("hook_event_name") == "Stop":
            self._say_held()
        return super().answer(question)

    def poll(self, *, is_last: bool) -> None:
        if self._rollout is None and self._thread:
            self._rollout = _open_rollout(self._thread)
        if self._rollout:
            for line in self._rows.feed(self._rollout.read()):
                self._take_from_rollout(row_of(line))
        if not is_last:
            return
        self._say_held()
        self.release_text(final=self._is_complete)
        if self._is_complete and not self.rounds:
            self.failed("its rollout file shows no rounds, so they can't be capped; update it", recoverable=False)

    def _take_failure(self, detail: str) -> None:
        self._note_if_cut(detail)
        self.poll(is_last=False)
        status = _STATUS.search(detail)
        is_lasting = _LASTING.search(detail) is not None
        if status and int(status[1]) in adapter.LASTING_STATUSES:
            is_lasting = True
        self.failed(detail, recoverable=self.rounds > 0 or not is_lasting)

    def _note_if_cut(self, error: str) -> None:
        if self._latest_text and "Incomplete response" in error:
            self._cut_texts.add(self._latest_text)
        self._latest_text = None

    def _take_from_rollout(self, row: Row) -> None:
        payload = table(row.get("payload"))
        kind, item = str(payload.get("type")), table(payload.get("item"))
        if row.get("type") == "token_usage_record":
            self._take_round(table(payload.get("usage")))
        elif kind in ("function_call", "custom_tool_call"):
            self._has_call = True
            if payload.get("name") != "exec":  # That tool only wraps other calls.
                self._requested[str(payload.get("call_id"))] = payload
        elif kind.endswith("_call_output"):
            self._answered(str(payload.get("call_id")), payload.get("output"))
            self.gate()  # Some calls fire no hook. Here the client doesn't wait, so a round may slip through.
        elif kind == "item_completed":
            self._take_item(item)

    def _take_round(self, usage: Row) -> None:
        self.require_hook("UserPromptSubmit")
        self.release_text()
        protocol.report("round", input_tokens=usage.get("input_tokens"), output_tokens=usage.get("output_tokens"))
        self.rounds += 1
        # Text that a call follows is whole. Any other may yet turn out to have been cut.
        if self._has_call:
            self._say_held()
        self._has_call = False

    def _take_item(self, item: Row) -> None:
        kind = str(item.get("type"))
        if kind == "UserMessage":
            self.require_hook("UserPromptSubmit")
        elif kind == "AgentMessage":
            self._held.append(text_in(item.get("content")))
        elif kind in _CALLS:
            self._completed(_CALLS[kind], item)

    def _say_held(self) -> None:
        held, self._held = self._held, []
        for text in held:
            if text in self._cut_texts:
                self._cut_texts.remove(text)
                self.said_in_part(text)
            else:
                self.said(text)

    def _answered(self, call: str, output: object) -> None:
        """Some calls fire no hook and leave no item: `write_stdin`, or one to a tool that doesn't exist."""
        if (request := self._requested.pop(call, None)) and call not in self._reported:
            self._reported.add(call)
            outcome = outcome_of_output(output)
            self.report_call(str(request.get("name")), call, fields(request.get("arguments")))
            protocol.report("tool_result", id=call, ok=outcome.ok, denied=outcome.denied or None, output=outcome.output)

    def _completed(self, tool: str, item: Row) -> None:
        call, outcome = str(item.get("id")), outcome_of_item(item)
        if tool != "mcp" and not outcome.denied:
            self.require_hook("PreToolUse")
        if call not in self._reported:
            self.report_call(tool, call, None, command_line(item.get("command")))
        self._reported.add(call)
        protocol.report("tool_result", id=call, ok=outcome.ok, denied=outcome.denied or None, output=outcome.output)
        if not outcome.ok:
            return
        for path, change in table(item.get("changes")).items():
            self.writes.saw(path)
            if moved_to := table(change).get("move_path"):
                self.writes.saw(str(moved_to))

    def before_call(self, tool: str, args: Row, question: Row) -> str | None:
        call, text = str(question.get("tool_use_id")), command_line(args.get("command")) or ""
        self._reported.add(call)
        if tool == "Bash":
            self.report_call("exec_command", call, None, text)
        else:
            self.report_call(tool.removeprefix("collaboration"), call, args)
        reason, folder = None, str(args.get("workdir") or question.get("cwd") or ".")
        if "request_user_input" in tool:
            reason = protocol.check("ask_user") or NO_QUESTIONS
        elif tool.endswith("spawn_agent"):
            reason = NO_SUBAGENTS
        elif tool == "apply_patch":
            reason = self._ask_for_patch(text, folder)
        elif tool == "Bash" and (typed := _TYPED_PATCH.match(text)):
            subfolder = "".join(shlex.split(typed["folder"] or ""))
            reason = self._ask_for_patch(text[typed.end() :], os.path.join(folder, subfolder))
        if reason:
            protocol.report("tool_result", id=call, ok=False, denied=True, output=reason)
            self.gate()  # No hook follows a denied call.
        return reason

    def _ask_for_patch(self, patch: str, folder: str) -> str | None:
        files, opened = FileLengths(), set()

        def locate(name: str) -> str:
            path = os.path.abspath(os.path.join(folder, name))
            if path not in opened and (text := text_of(Path(path))) is not None:
                files.write(path, text)
            opened.add(path)
            return path

        for write in writes_of_patch(files, patch, locate):
            lines = write.lines_at_least if write.lines is None else write.lines
            reason = self.writes.ask(
                write.path, content=write.content, lines=lines, added=write.added or "", deleted=bool(write.deleted)
            )
            if reason:
                return reason
        return None


def _open_rollout(thread: str) -> BinaryIO | None:
    home = Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")
    path = next(home.glob(f"sessions/*/*/*/rollout-*-{escape(thread)}.jsonl"), None)
    return path.open("rb") if path else None


def _place_of_hook(event: str) -> str:
    snake_case = re.sub(r"\B(?=[A-Z])", "_", event).lower()
    return f"/<session-flags>/config.toml:{snake_case}:0:0"


if __name__ == "__main__":
    sys.exit(Codex().run())
