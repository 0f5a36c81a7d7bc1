"""pi's sessions (versions 1 to 3) and its JSON print mode. Abandoned branches of a session happened, and are read.

Limits: It records `cwd` but no `branch`. `created` is known only for a file that was seen before. All branches of a
session count, and inherited history makes a session `resumed`.
"""

import re
from collections.abc import Iterator
from typing import Final

from skillspec.core.events import TRACE_VERSION, Event, SkillLoaded, ToolCall, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.agent_tools import FileTool
from skillspec.readers.common.dialogue import AGENT_TOOLS, ALL_RECORDS, Dialogue, status_in_text
from skillspec.readers.common.plain_results import output_in
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_count,
    as_dict,
    as_dicts,
    as_id,
    as_list,
    as_str,
    as_text,
    dig,
    invalid,
    text_of,
)
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source

RECORDS: Final = ALL_RECORDS

_FILE_TOOLS: Final = {
    "read": FileTool("path", former_path="file_path"),
    "write": FileTool("path", content="content", former_path="file_path"),
    "edit": FileTool("path", old="oldText", new="newText", former_path="file_path"),
}
# Print mode repeats each message in several of these, and has it whole in `message_end`.
_BOOKKEEPING: Final = re.compile(
    r"(?:agent|turn|message|tool_execution|auto_compaction|compaction|auto_retry|queue)_(?:start|update|end|settled)"
    r"|(?:model|thinking_level)_change|compaction|branch_summary|custom|custom_message|label|session_info"
)
_OTHER_ROLES: Final = ("custom", "hookMessage", "branchSummary", "compactionSummary", "system")
_SKILL: Final = re.compile(r'<skill name="([^"]+)"')
_NEVER_RAN: Final = re.compile(r"Skipped due to |Tool execution was blocked|Tool \S+ not found|Validation failed for ")
_READ_LIMIT_LINES: Final = 2000


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    session = _Session(source, 1, {})
    seen = set()
    for line, row in json_rows(source, sign="type"):
        if isinstance(row, TraceDamage):
            yield row
            continue
        match row.get("type"):
            case "session":
                yield from session.finish()
                session = _Session(source, line, row)
                session.is_repeated = session.dialogue.session in seen
                seen.add(session.dialogue.session)
            case "message" | "message_end":
                yield from session.feed(line, row)
            case str(kind):
                source.unknown_records += not _BOOKKEEPING.fullmatch(kind)
            case _:
                yield invalid(source.name, line, "the record has no type")
    yield from session.finish()


class _Session:
    def __init__(self, source: Source, line: int, header: Fields) -> None:
        name, cwd = as_id(header.get("id")) or "pi", as_str(header.get("cwd"))
        self.dialogue = Dialogue(source.name, name, cwd=cwd, file_tools=_FILE_TOOLS, wanted=source.wanted)
        self.is_repeated = False
        self._source, self._line, self._header = source, line, header
        self._started = False

    def feed(self, line: int, row: Fields) -> Iterator[Event]:
        dialogue, message = self.dialogue, as_dict(row.get("message"))
        ts = seconds_or_none(row.get("timestamp")) or seconds_or_none(message.get("timestamp"))
        if not self._started:
            yield from self._start(ts)
        match message.get("role"):
            case "assistant":
                yield from self._response(line, ts, message)
            case "toolResult":
                yield from self._result(line, ts, message)
            case "user":
                prompt = text_of(message.get("content"))
                yield from dialogue.human(line, ts, text=own_words(prompt))
                skill = _SKILL.match(prompt)
                if skill:
                    yield dialogue.stamp(SkillLoaded(name=skill[1]), line, ts)
            case "bashExecution":
                command = text_of(message.get("command"))
                dialogue.files.ran(command)
                yield from dialogue.human(line, ts, "operational", f"!{command}")
            case str(role):
                self._source.unknown_records += role not in _OTHER_ROLES
            case _:
                yield invalid(dialogue.file, line, "a message has no role")

    def finish(self) -> Iterator[Event]:
        if self._header and not self._started:
            yield from self._start(None)
        yield from self.dialogue.finish()

    def _start(self, first: float | None) -> list[Event]:
        self._started = True
        created = seconds_or_none(self._header.get("timestamp"))
        # Print mode repeats the first run's header when it continues a session.
        if self.is_repeated or self._inherits(first, created):
            return self.dialogue.start(self._line, first, resumed=True, cwd=self.dialogue.cwd)
        return self.dialogue.start(self._line, first if created is None else created, cwd=self.dialogue.cwd)

    def _inherits(self, first: float | None, created: float | None) -> bool:
        """A branched session opens with its parent's messages, which are older than its header."""
        if first is None or created is None:
            return False
        return first < created and any(map(self._header.get, ("branchedFrom", "parentSession")))

    def _response(self, line: int, ts: float | None, message: Fields) -> Iterator[Event]:
        dialogue, usage, stop = self.dialogue, as_dict(message.get("usage")), message.get("stopReason")
        dialogue.name_model(message.get("model"))
        yield from dialogue.round(line, ts, as_count(usage.get("input")), as_count(usage.get("output")))
        content = message.get("content")
        if not isinstance(content, list | str):
            yield invalid(dialogue.file, line, "a response has no content", "tool_call")
        yield from dialogue.say(line, ts, text_of(content))
        for block in as_dicts(content):
            match block.get("type"):
                case "toolCall":
                    id, name = as_id(block.get("id")), as_text(block.get("name"))
                    yield from dialogue.loose_call(line, ts, name, id, block.get("arguments"))
                    if name and stop in ("aborted", "error"):  # pi runs no call of a response that was cut off.
                        yield from dialogue.result(line, ts, id, False, denied=True)
                    elif name in AGENT_TOOLS:
                        yield from dialogue.hidden_subagent(line, name)
                case str(kind):
                    self._source.unknown_records += kind not in ("text", "thinking")
                case _:
                    yield invalid(dialogue.file, line, "a part of a response has no type")
        yield from dialogue.release(final=stop in ("stop", None))

    def _result(self, line: int, ts: float | None, message: Fields) -> list[Event]:
        id, output, failed = as_id(message.get("toolCallId")), text_of(message.get("content")), message.get("isError")
        call = self.dialogue.awaiting(id)
        ok = not failed if isinstance(failed, bool) else None
        text = None
        match call:
            case ToolCall(tool="write" | "edit") if status_in_text(call, output) is False:
                ok = False  # Early versions report a failed write in its text alone.
            case ToolCall(tool="read", args=args) if ok and _is_whole_file(as_dict(args), message, output):
                text = output
        denied = ok is False and _NEVER_RAN.match(output) is not None
        printed = "" if output == "(no output)" else output_in(message.get("content"))
        return self.dialogue.result(line, ts, id, ok, printed, denied=denied, text=text)


def _is_whole_file(args: Fields, result: Fields, output: str) -> bool:
    signs_of_a_part = (
        args.get("offset"),
        args.get("limit"),
        dig(result, "details", "truncation"),
        dig(result, "details", "truncated"),
        len(as_list(result.get("content"))) != 1,
        output.count("\n") >= _READ_LIMIT_LINES,
        "offset=" in output[-200:],
        output.startswith("Error: "),
    )
    return bool(output) and not any(signs_of_a_part)
