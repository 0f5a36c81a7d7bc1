"""`cursor-agent -p --output-format stream-json`. A round starts where the model follows a result or a prompt.

Limits: It records `cwd`, but no `branch`, tokens or answers to questions. Rounds are inferred, and subagents are gaps.
`created` is known only for a file that was seen before.
"""

from collections.abc import Iterator
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.agent_tools import FileTool
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.prompts import own_words
from skillspec.readers.common.toolsets import ANYTHING, UNQUOTED, ClientDialogue, Toolset, exited_well
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_dict,
    as_id,
    as_str,
    as_text,
    dig,
    invalid,
    session_name,
    text_of,
)
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source

RECORDS: Final = ALL_RECORDS

_TOOLS: Final = Toolset(
    files={
        "read": FileTool("path"),
        "write": FileTool("path", content="fileText"),
        "edit": FileTool("path", old=UNQUOTED),
    },
    deletions=("delete",),
    questions={"askQuestion": "question", "createPlan": "plan"},
    unseen={"task": ANYTHING, "askQuestion": ("human_input",)},
)
_NEVER_RAN: Final = ("rejected", "permissionDenied", "writePermissionDenied", "spawnError")


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    run: _Run | None = None
    for line, row in json_rows(source, sign="session_id"):
        if isinstance(row, TraceDamage):
            yield row
            continue
        if run is None or row.get("subtype") == "init":
            if run:
                yield from run.finish()
            run = _Run(source, row)
            yield from run.dialogue.start(line, None, cwd=run.dialogue.cwd)
        if not as_str(row.get("type")):
            yield invalid(source.name, line, "the record has no type")
        elif row["type"] in ("user", "assistant", "tool_call"):
            yield from run.feed(line, seconds_or_none(row.get("timestamp_ms")), row)
        elif row["type"] not in ("system", "thinking", "result"):
            source.unknown_records += 1
    if run:
        yield from run.finish()


class _Run:
    def __init__(self, source: Source, header: Fields) -> None:
        session = as_id(header.get("session_id")) or session_name(source)
        self.dialogue = ClientDialogue(source, session, _TOOLS, as_str(header.get("cwd")))
        self._model = as_str(header.get("model"))
        self._in_response = False
        self._chunks: list[str] = []
        self._place: tuple[int, float | None] = (0, None)

    def feed(self, line: int, ts: float | None, row: Fields) -> Iterator[Event]:
        text = text_of(dig(row, "message", "content"))
        if row["type"] != "assistant":
            yield from self._flush()
        was_in_response = self._in_response
        self._in_response = row["type"] == "assistant" or row.get("subtype") == "started"
        # While a call is open, another that starts belongs to the same response.
        if self._in_response and not was_in_response and not self.dialogue.open:
            yield from self.dialogue.round(line, ts, model=self._model)
        if row["type"] == "user":
            yield from self.dialogue.human(line, ts, text=own_words(text))
        elif row["type"] == "tool_call":
            yield from self._tool(line, ts, row)
        elif text != "".join(self._chunks):  # With partial output, the whole text follows its pieces.
            self._chunks.append(text)
            self._place = line, ts

    def finish(self) -> list[Event]:
        return self._flush() + self.dialogue.finish()

    def _flush(self) -> list[Event]:
        text = "".join(self._chunks)
        self._chunks.clear()
        return self.dialogue.say(*self._place, text)

    def _tool(self, line: int, ts: float | None, row: Fields) -> Iterator[Event]:
        dialogue, id = self.dialogue, as_id(row.get("call_id"))
        name, args, result = _parts_of(as_dict(row.get("tool_call")))
        if row.get("subtype") == "started" or dialogue.awaiting(id) is None:
            yield from dialogue.use(line, ts, name, id, args)
        call = dialogue.awaiting(id)
        if row.get("subtype") != "completed" or call is None:
            return
        if any(key in result for key in _NEVER_RAN):
            yield from dialogue.denied(line, ts, id)
            return
        report = as_dict(result.get("success") or result.get("failure"))
        ok = "success" in result if result else None
        if call.command is not None:
            if ok:
                ok = None if result.get("isBackground") else exited_well(report.get("exitCode", 0))
            output = text_of([report.get("stdout"), report.get("stderr")]) if report else None
            yield from dialogue.ended(line, ts, id, ok, output)
            return
        text, before = as_str(report.get("afterFullFileContent")), as_str(report.get("beforeFullFileContent"))
        output = as_str(report.get("content") or report.get("message"))
        yield from dialogue.ended(line, ts, id, ok, output, text=text, before=before)


def _parts_of(call: Fields) -> tuple[str, Any, Fields]:
    """The name, the arguments and the result. A built-in tool is named by its key, such as `shellToolCall`."""
    for key, body in call.items():
        if key.endswith("ToolCall"):
            return key.removesuffix("ToolCall"), dig(body, "args"), as_dict(dig(body, "result"))
    function = as_dict(call.get("function"))
    return as_text(function.get("name")), function.get("arguments"), as_dict(function.get("result"))
