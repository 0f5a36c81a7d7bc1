"""The worker of kind `claude`: Claude Code, headless."""

import json
import os
import re
import signal
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Final

from skillspec.reference_impl.workers import adapter, protocol
from skillspec.reference_impl.workers.client import NO_QUESTIONS, NO_SUBAGENTS, Client, Row, table, tables
from skillspec.reference_impl.workers.config import HOOK_EVENTS
from skillspec.reference_impl.workers.reports import end_of, is_amount, text_of

_QUESTIONS: Final = ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode")
# --max-turns doesn't count a subagent's rounds, and the others wake a run that has ended.
_ELSEWHERE: Final = ("Agent", "Task", "Workflow", "SendMessage", "CronCreate", "ScheduleWakeup", "Monitor")
_WRITES: Final = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_INPUT_TOKENS: Final = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_HOOKS_ON: Final = {"CLAUDE_CODE_SIMPLE": "0", "CLAUDE_CODE_SAFE_MODE": "0"}  # Either mode skips our hooks.
_TOO_LONG: Final = ("max_tokens", "model_context_window_exceeded")
_EXIT_CODE: Final = re.compile(r"exit code (-?\d+)\)?\.?\Z")
_PARTING_S: Final = 2.0  # How long an interrupted client has to say what the session cost.
_SHOWN_BYTES: Final = 16_000


@dataclass
class _Response:
    """One response of the model. It comes as several rows, and its blocks are reported after its round."""

    usage: Row
    blocks: list[Row] = field(default_factory=list)
    stop_reason: object = None


class Claude(Client):
    name = "claude"
    variables = _HOOKS_ON
    hook_advice = (
        "look for `allowManagedHooksOnly` or `disableAllHooks` in its managed settings, "
        "a CLAUDE_CODE_SHELL_PREFIX, or a wrapper that adds `--bare` or `--safe-mode`"
    )

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()
        self._response: _Response | None = None
        self._calls: dict[str, Row] = {}
        self._in_background: set[str] = set()
        self._notices: dict[str, Row] = {}  # How each command in the background ended, by the id of its call.
        self._results = 0

    def arguments(self) -> list[str]:
        hook = [{"hooks": [{"type": "command", "command": self.hook_command, "timeout": 3600}]}]
        # The variables go here as well, because `env` in the user's settings overrides the environment.
        settings = {"disableAllHooks": False, "env": _HOOKS_ON, "hooks": dict.fromkeys(HOOK_EVENTS["claude"], hook)}
        words = [
            *("-p", "--output-format", "stream-json", "--verbose"),
            "--include-partial-messages",  # Only these rows have a response's real output tokens.
            *("--settings", json.dumps(settings), "--permission-mode", "acceptEdits"),
            *("--disallowedTools", ",".join([*_QUESTIONS, *_ELSEWHERE, "EnterWorktree"])),
        ]
        if self.config.allowed_tools:
            words += ["--allowedTools", *self.config.allowed_tools]
        if rounds := adapter.cap("ROUNDS"):
            words += ["--max-turns", str(rounds)]
        if self.config.model:
            words += ["--model", self.config.model]
        return [*words, *self.config.args]

    def take(self, row: Row) -> None:
        message = table(row.get("message"))
        match row.get("type"), row.get("subtype"):
            case "system", "init":
                self.require_hook("UserPromptSubmit")
            case "system", "task_notification":
                self._notices[str(row.get("tool_use_id"))] = row
            case "stream_event", _:
                self._take_partial(table(row.get("event")))
            case "assistant", _ if message.get("model") != "<synthetic>":  # That is how it words an API error.
                self._take_blocks(message)
            case "user", _:
                self._close_round()
                for block in tables(message.get("content")):
                    if block.get("type") == "tool_result":
                        self._take_tool_result(block, row)
            case "result", _:
                self._close_round()
                self._take_result(row)
        for call in self._in_background & self._notices.keys():
            self._in_background.remove(call)
            _report_background_end(call, self._notices.pop(call))

    def poll(self, *, is_last: bool) -> None:
        if not is_last:
            return
        self._close_round()
        for call in sorted(self._in_background):
            protocol.report("tool_result", id=call, ok=False, detail="it was still running when the session ended")

    def between_reads(self) -> None:
        """A client that is killed at the time cap never says what it cost, so it is interrupted just before."""
        if self.rounds == 0 or self.is_cut_off:
            return
        if adapter.seconds_left() < _PARTING_S:
            self.is_cut_off = self.is_out_of_time = True
            self.cut_off()

    def cut_off(self) -> None:
        """Only the `result` row has the cost, and an interrupt brings it. A hook that is waiting holds the model."""
        results, deadline = self._results, time.monotonic() + _PARTING_S
        with suppress(OSError):
            self.process.send_signal(signal.SIGINT)
        while self._results == results and self.process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.01)
            self.catch_up()
        self.kill()

    def before_call(self, tool: str, args: Row, question: Row) -> str | None:
        if tool in _QUESTIONS:
            return protocol.check("ask_user") or NO_QUESTIONS
        if tool in _ELSEWHERE:
            return NO_SUBAGENTS
        if tool in _WRITES and (path := _path(args)):
            return self.writes.ask(path, content=_planned(tool, args, path))
        return None

    def _take_partial(self, event: Row) -> None:
        if event.get("type") == "message_start":
            self._open_round(table(event.get("message")))
        elif event.get("type") == "message_delta" and self._response:
            self._response.usage |= {name: count for name, count in table(event.get("usage")).items() if count}
            self._response.stop_reason = table(event.get("delta")).get("stop_reason")
            self._close_round()

    def _take_blocks(self, message: Row) -> None:
        self._open_round(message)
        blocks = tables(message.get("content"))
        if self._response is None:
            self._report_blocks(blocks, message.get("stop_reason"))
        else:
            self._response.blocks += blocks
            self._response.stop_reason = message.get("stop_reason")

    def _open_round(self, message: Row) -> None:
        """Rounds are counted by their ids, because `num_turns` is not their number."""
        if str(message.get("id")) in self._seen:
            return
        self.require_hook("UserPromptSubmit")
        self._close_round()
        self.release_text()
        self._seen.add(str(message.get("id")))
        self._response = _Response(table(message.get("usage")))
        self.has_ended = False  # The end of a command in the background starts another turn.

    def _close_round(self) -> None:
        response, self._response = self._response, None
        if response is None:
            return
        counts = [response.usage.get(name) for name in _INPUT_TOKENS]
        read = sum(count for count in counts if isinstance(count, int))
        protocol.report("round", input_tokens=read, output_tokens=response.usage.get("output_tokens"))
        self.rounds += 1
        self._report_blocks(response.blocks, response.stop_reason)

    def _report_blocks(self, blocks: list[Row], stop_reason: object) -> None:
        for block in blocks:
            if block.get("type") == "tool_use":
                self._calls[str(block.get("id"))] = block
                tool, args = str(block.get("name")), table(block.get("input"))
                self.report_call(tool, block.get("id"), args, args.get("command") if tool == "Bash" else None)
            elif block.get("type") == "text":
                self._report_text(str(block.get("text", "")), stop_reason, is_last=block is blocks[-1])

    def _report_text(self, text: str, stop_reason: object, *, is_last: bool) -> None:
        if stop_reason == "refusal":
            self.said_in_part(text)
        elif stop_reason in _TOO_LONG and is_last:
            # The client has the model go on from the cut, so the lines that it finished won't come again.
            whole_lines, _, cut_line = text.rpartition("\n")
            self.said(whole_lines)
            self.said_in_part(cut_line)
        else:
            self.said(text)

    def _take_tool_result(self, block: Row, row: Row) -> None:
        call_id, account = str(block.get("tool_use_id")), table(row.get("tool_use_result"))
        call = self._calls.pop(call_id, {})
        tool, args = call.get("name"), table(call.get("input"))
        output = block.get("content") if isinstance(block.get("content"), str) else None
        if block.get("is_error"):
            is_denied = tool in (*_QUESTIONS, *_ELSEWHERE) or _was_rejected(row)
            protocol.report("tool_result", id=call_id, ok=False, denied=is_denied or None, output=output)
            return
        if tool == "Bash" or tool in _WRITES:
            self.require_hook("PreToolUse")
        # A command goes to the background when the model says so, and when it passes its timeout.
        if account.get("backgroundTaskId") or args.get("run_in_background") is True:
            self._in_background.add(call_id)
        elif tool == "Bash":
            # The client takes the status 1 of `grep` or `diff` for an answer, and doesn't call it an error.
            has_failed = account.get("interrupted") or account.get("returnCodeInterpretation")
            protocol.report("tool_result", id=call_id, ok=not has_failed, output=output)
        else:
            protocol.report("tool_result", id=call_id, ok=True)
            self._report_file(tool, _path(args))

    def _report_file(self, tool: object, path: str | None) -> None:
        if not path:
            return
        if tool == "Read":
            protocol.report("file_read", path=path)
        elif tool in _WRITES:
            self.writes.saw(path)

    def _take_result(self, row: Row) -> None:
        self.has_ended = True
        self._results += 1
        self._report_cost(row)
        if self.is_cut_off:
            return
        if row.get("subtype") == "error_max_turns":
            self.is_cut_off = True
            protocol.check("round")  # The refusal shows why the session ended.
            self.kill()
        elif row.get("is_error") or row.get("subtype") != "success":  # An API failure has the subtype "success".
            detail = str(row.get("result") or row.get("errors") or row.get("subtype"))
            is_lasting = row.get("api_error_status") in adapter.LASTING_STATUSES or "/login" in detail
            self.failed(detail, recoverable=self.rounds > 0 or not is_lasting)
        else:
            self.release_text(final=True)

    def _report_cost(self, result: Row) -> None:
        """Claude Code guesses the price of a model that it doesn't know, so the user's prices then go first."""
        bases = [table(usage).get("costBasis") for usage in table(result.get("modelUsage")).values()]
        if "unknown" in bases and self.config.usd_per_million_input is not None:
            return
        if is_amount(result.get("total_cost_usd")):
            protocol.report("cost", total_usd=result["total_cost_usd"])


def _was_rejected(row: Row) -> bool:
    decisions = [table(each.get("permission_decision")) for each in tables(row.get("tool_result_meta"))]
    return any(each.get("decision") == "reject" for each in decisions)


def _report_background_end(call: str, notice: Row) -> None:
    summary = str(notice.get("summary"))
    exited = _EXIT_CODE.search(summary)
    is_ok = exited[1] == "0" if exited else None
    if notice.get("status") != "completed":
        is_ok = False
    output = end_of(Path(str(notice.get("output_file"))), _SHOWN_BYTES)
    protocol.report("tool_result", id=call, ok=is_ok, output=output, detail=summary)


def _path(args: Row) -> str | None:
    path = args.get("file_path") or args.get("notebook_path")
    return os.path.expanduser(path) if isinstance(path, str) else None


def _planned(tool: str, args: Row, path: str) -> str | None:
    """The file's text after the call, where that can be told."""
    if tool == "Write":
        content = args.get("content")
        return content if isinstance(content, str) else None
    text = text_of(Path(path))
    if tool == "NotebookEdit" or text is None:
        return None
    text = text.replace("\r\n", "\n")
    for edit in tables(args.get("edits")) or [args]:
        old, new = str(edit.get("old_string", "")), str(edit.get("new_string", ""))
        if old not in text:
            return None  # The client matches more loosely.
        replaces_all = edit.get("replace_all") and old
        text = text.replace(old, new, -1 if replaces_all else 1)
    return text


if __name__ == "__main__":
    sys.exit(Claude().run())
