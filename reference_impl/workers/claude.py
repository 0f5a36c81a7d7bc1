"""The worker of kind `claude`: Claude Code, headless."""

import json
import os
import sys
from pathlib import Path
from typing import Final

from skillspec.reference_impl.workers import adapter, protocol
from skillspec.reference_impl.workers.client import NO_QUESTIONS, NO_SUBAGENTS, Client, Row, table
from skillspec.reference_impl.workers.reports import is_amount, text_of

_QUESTIONS: Final = ("AskUserQuestion", "EnterPlanMode", "ExitPlanMode")
# --max-turns doesn't count a subagent's rounds, and the others wake a run that has ended.
_ELSEWHERE: Final = ("Agent", "Task", "Workflow", "SendMessage", "CronCreate", "ScheduleWakeup", "Monitor")
_WRITES: Final = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_INPUT_TOKENS: Final = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


class Claude(Client):
    name = "claude"

    def __init__(self) -> None:
        super().__init__()
        self._seen: set[str] = set()
        self._usage: Row | None = None  # Of the response that is coming in,
        self._held: list[Row] = []  # and its blocks, which are reported after its round.
        self._calls: dict[str, Row] = {}

    def arguments(self) -> list[str]:
        hook = [{"hooks": [{"type": "command", "command": self.hook_command, "timeout": 3600}]}]
        settings = {"disableAllHooks": False, "hooks": dict.fromkeys(["PreToolUse", "PostToolBatch", "Stop"], hook)}
        config, rounds = self.config, adapter.cap("ROUNDS")
        return [
            *("-p", "--output-format", "stream-json", "--verbose"),
            "--include-partial-messages",  # Only these rows have a response's real output tokens.
            *("--settings", json.dumps(settings), "--permission-mode", "acceptEdits"),
            *("--disallowedTools", ",".join([*_QUESTIONS, *_ELSEWHERE, "EnterWorktree"])),
            *(["--allowedTools", *config.allowed_tools] if config.allowed_tools else []),
            *(["--max-turns", str(rounds)] if rounds else []),
            *(["--model", config.model] if config.model else []),
            *config.args,
        ]

    def take(self, row: Row) -> None:
        kind, message = row.get("type"), table(row.get("message"))
        blocks = [table(each) for each in content] if isinstance(content := message.get("content"), list) else []
        if kind == "stream_event":
            event = table(row.get("event"))
            if event.get("type") == "message_start":
                self._open_round(table(event.get("message")))
            elif event.get("type") == "message_delta" and self._usage is not None:
                self._usage |= {name: count for name, count in table(event.get("usage")).items() if count}
                self._close_round()
        elif kind == "assistant" and message.get("model") != "<synthetic>":  # That is how it words an API error.
            self._open_round(message)
            self._held += blocks
            if self._usage is None:
                self._close_round()
        elif kind == "user":
            self._close_round()
            for block in blocks:
                if block.get("type") == "tool_result":
                    self._result(block, row)
        elif kind == "result":
            self._close_round()
            self._end(row)

    def poll(self, *, is_last: bool) -> None:
        if is_last:
            self._close_round()

    def before_call(self, tool: str, args: Row, question: Row) -> str | None:
        if tool in _QUESTIONS:
            return protocol.check("ask_user") or NO_QUESTIONS
        if tool in _ELSEWHERE:
            return NO_SUBAGENTS
        if tool in _WRITES and (path := _path(args)):
            return self.writes.ask(path, content=_planned(tool, args, path))
        return None

    def _open_round(self, message: Row) -> None:
        """One response comes as several rows, and `num_turns` is not their number."""
        if str(message.get("id")) not in self._seen:
            self._close_round()
            self.release_text()
            self._seen.add(str(message.get("id")))
            self._usage = table(message.get("usage"))

    def _close_round(self) -> None:
        if self._usage is not None:
            read = sum(count for name in _INPUT_TOKENS if isinstance(count := self._usage.get(name), int))
            protocol.report("round", input_tokens=read, output_tokens=self._usage.get("output_tokens"))
            self.rounds += 1
        blocks, self._held, self._usage = self._held, [], None
        for block in blocks:
            if block.get("type") == "text":
                self.said(str(block.get("text", "")))
            elif block.get("type") == "tool_use":
                self._calls[str(block.get("id"))] = block
                tool, args = str(block.get("name")), table(block.get("input"))
                self.report_call(tool, block.get("id"), args, args.get("command") if tool == "Bash" else None)

    def _result(self, block: Row, row: Row) -> None:
        call, is_ok = self._calls.pop(str(block.get("tool_use_id")), {}), not block.get("is_error")
        tool, path, output = call.get("name"), _path(table(call.get("input"))), block.get("content")
        decisions = [table(table(each).get("permission_decision")) for each in row.get("tool_result_meta") or ()]
        is_denied = tool in (*_QUESTIONS, *_ELSEWHERE) or any(each.get("decision") == "reject" for each in decisions)
        protocol.report(
            "tool_result",
            id=block.get("tool_use_id"),
            ok=is_ok,
            denied=(is_denied and not is_ok) or None,
            output=output if isinstance(output, str) and (tool == "Bash" or not is_ok) else None,
        )
        if is_ok and path and tool == "Read":
            protocol.report("file_read", path=path)
        elif is_ok and path and tool in _WRITES:
            self.writes.saw(path)

    def _report_cost(self, result: Row) -> None:
        """Claude Code guesses the price of a model that it doesn't know, so the user's prices then go first."""
        bases = {table(usage).get("costBasis") for usage in table(result.get("modelUsage")).values()}
        if "unknown" in bases and self.config.usd_per_million_input is not None:
            return
        if is_amount(result.get("total_cost_usd")):
            protocol.report("cost", total_usd=result["total_cost_usd"])

    def _end(self, row: Row) -> None:
        self.has_ended = True
        self._report_cost(row)
        if row.get("subtype") == "error_max_turns":
            self.gate()
        elif row.get("is_error") or row.get("subtype") != "success":  # An API failure has the subtype "success".
            detail = str(row.get("result") or row.get("errors") or row.get("subtype"))
            is_lasting = row.get("api_error_status") in adapter.LASTING_STATUSES or "/login" in detail
            self.failed(detail, recoverable=self.rounds > 0 or not is_lasting)
        else:
            self.release_text(final=True)


def _path(args: Row) -> str | None:
    path = args.get("file_path") or args.get("notebook_path")
    return os.path.expanduser(path) if isinstance(path, str) else None


def _planned(tool: str, args: Row, path: str) -> str | None:
    """The file's text after the call, where that can be told."""
    if tool == "Write":
        return content if isinstance(content := args.get("content"), str) else None
    if tool == "NotebookEdit" or (text := text_of(Path(path))) is None:
        return None
    text = text.replace("\r\n", "\n")
    for edit in map(table, args.get("edits") or [args]):
        old, new = str(edit.get("old_string", "")), str(edit.get("new_string", ""))
        if old not in text:
            return None  # The client matches more loosely.
        text = text.replace(old, new, -1 if edit.get("replace_all") and old else 1)
    return text


if __name__ == "__main__":
    sys.exit(Claude().run())
