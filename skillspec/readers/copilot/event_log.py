"""Copilot's events: the CLI's `events.jsonl` and `--output-format json`, and the transcripts of VS Code.

Limits: The CLI's file on disk has `cwd`, the `branch` at a session's start, and its subagents. A background command
gets its status and output from a later poll, unless another command ran meanwhile. The transcript that VS Code gives to
hooks has no outputs, exit codes, refusals, `cwd` or `branch`, and its subagents, tasks and test runner are gaps.
"""

import re
from collections.abc import Iterator
from typing import Final

from skillspec.core.events import TRACE_VERSION, Event, SkillLoaded, ToolCall, ToolResult, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.prompts import own_words
from skillspec.readers.common.toolsets import exited_well
from skillspec.readers.copilot.shells import POLLS, split_exit, with_later_statuses
from skillspec.readers.copilot.tools import CopilotDialogue, call_id
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_count,
    as_dict,
    as_id,
    as_str,
    as_text,
    dig,
    first_of,
    invalid,
    listed_calls,
    session_name,
)
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source

RECORDS: Final = ALL_RECORDS

_SHELLS: Final = ("bash", "powershell")
_ANSWER: Final = re.compile(r"User (?:responded|selected): ?")
_CLIENTS_PROMPTS: Final = ("<skill-context", "<system_notification", "<system_reminder")
# fmt: off
_KINDS_READ: Final = frozenset({
    "user.message", "assistant.message", "tool.execution_start", "tool.execution_complete", "tool.user_requested",
    "skill.invoked", "subagent.started", "abort", "session.error", "session.resume", "session.context_changed",
    "session.model_change", "session.usage_record",
})
# fmt: on


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    yield from with_later_statuses(_events(source))


def _events(source: Source) -> Iterator[Event]:
    log: _Log | None = None
    for line, row in json_rows(source, sign="type"):
        if isinstance(row, TraceDamage):
            yield row
            continue
        kind, data, ts = as_text(row.get("type")), as_dict(row.get("data")), seconds_or_none(row.get("timestamp"))
        if not kind or (kind in _KINDS_READ and not isinstance(row.get("data"), dict)):
            yield invalid(source.name, line, "the record has no type or no data")
            continue
        if log is None or kind == "session.start":
            if log:
                yield from log.finish()
            log = _Log(source, data)
            branch = as_str(dig(data, "context", "branch"))
            yield from log.main.start(line, ts, cwd=log.main.cwd, branch=branch)
        if kind in _KINDS_READ:
            yield from log.feed(line, ts, kind, data, as_id(row.get("agentId")))
    if log:
        yield from log.finish()


class _Log:
    """One session, with the subagents whose events lie among its own."""

    def __init__(self, source: Source, header: Fields) -> None:
        self._source = source
        session = as_id(header.get("sessionId")) or session_name(source)
        self.main = CopilotDialogue(source, session, as_str(dig(header, "context", "cwd")))
        self._model = as_str(header.get("selectedModel"))
        self._usage: Fields = {}
        self._subagents: dict[str, CopilotDialogue] = {}  # The key is the id of the call that started one.
        self._launches: dict[str, str] = {}  # That id, by the agent's own.
        self._unrequested: set[str | None] = set()  # These calls started before any response showed them.
        self._persons_calls: set[str | None] = set()

    def feed(self, line: int, ts: float | None, kind: str, data: Fields, agent: str | None) -> Iterator[Event]:
        if kind == "subagent.started":
            if agent:
                self._launches[agent] = call_id(data.get("toolCallId")) or agent
            return
        dialogue = self.main
        launch = call_id(data.get("parentToolCallId")) or self._launches.get(agent or "", agent)
        if launch:
            if launch not in self._subagents:
                subagent = CopilotDialogue(self._source, f"{self.main.session}/{launch}", self.main.cwd)
                subagent.files = self.main.files
                self._subagents[launch] = subagent
                yield from subagent.start(line, ts, role="subagent", parent=self.main.session, cwd=subagent.cwd)
            dialogue = self._subagents[launch]
        match kind:
            case "user.message":
                yield from self._prompt(dialogue, line, ts, data)
            case "assistant.message":
                yield from self._response(dialogue, line, ts, data)
            case "tool.execution_start":
                yield from self._started(dialogue, line, ts, data)
            case "tool.execution_complete":
                yield from self._completed(dialogue, line, ts, data)
            case "skill.invoked" if data.get("trigger") != "agent-invoked" and as_str(data.get("name")):
                yield dialogue.stamp(SkillLoaded(name=data["name"]), line, ts)
            case "session.resume":
                yield from dialogue.release(final=True)
                dialogue.cwd = as_str(dig(data, "context", "cwd")) or dialogue.cwd
                branch = as_str(dig(data, "context", "branch"))
                yield from dialogue.start(line, ts, resumed=True, cwd=dialogue.cwd, branch=branch)
            case "abort" | "session.error":
                yield from dialogue.release(final=False)
            case _:
                self._note(dialogue, kind, data)

    def finish(self) -> Iterator[Event]:
        for dialogue in (*self._subagents.values(), self.main):
            yield from dialogue.finish()

    def _note(self, dialogue: CopilotDialogue, kind: str, data: Fields) -> None:
        match kind:
            case "session.context_changed":
                dialogue.cwd = as_str(data.get("cwd")) or dialogue.cwd
            case "session.model_change" if dialogue is self.main:
                self._model = as_str(data.get("newModel"))
            case "session.usage_record":
                self._usage = as_dict(data.get("usage"))
            case "tool.user_requested":
                self._persons_calls.add(call_id(data.get("toolCallId")))

    def _prompt(self, dialogue: CopilotDialogue, line: int, ts: float | None, data: Fields) -> list[Event]:
        text, origin = as_text(data.get("content")), as_text(data.get("source"))
        is_from_the_client = origin.startswith(("skill", "agent", "system", "autopilot")) or text.startswith(
            _CLIENTS_PROMPTS
        )
        if dialogue is not self.main or is_from_the_client or data.get("isAutopilotContinuation"):
            return []
        return dialogue.human(line, ts, text=own_words(text))

    def _response(self, dialogue: CopilotDialogue, line: int, ts: float | None, data: Fields) -> Iterator[Event]:
        usage, self._usage = data | self._usage, {}
        read, written = as_count(usage.get("inputTokens")), as_count(usage.get("outputTokens"))
        yield from dialogue.round(line, ts, read, written, model=as_str(data.get("model")) or self._model)
        yield from dialogue.say(line, ts, as_text(data.get("content")))
        for request in listed_calls(data.get("toolRequests")):
            id = call_id(request.get("toolCallId"))
            if id in self._unrequested:
                self._unrequested.remove(id)
            else:
                yield from dialogue.use(line, ts, request.get("name"), id, request.get("arguments"))

    def _started(self, dialogue: CopilotDialogue, line: int, ts: float | None, data: Fields) -> list[Event]:
        id = call_id(data.get("toolCallId"))
        if id in self._persons_calls or dialogue.awaiting(id):
            return []
        self._unrequested.add(id)
        return dialogue.use(line, ts, data.get("toolName"), id, data.get("arguments"))

    def _completed(self, dialogue: CopilotDialogue, line: int, ts: float | None, data: Fields) -> Iterator[Event]:
        id, error = call_id(data.get("toolCallId")), as_dict(data.get("error"))
        call = dialogue.awaiting(id)
        if id in self._persons_calls or data.get("isUserRequested"):
            return
        result = as_dict(data.get("result"))
        outcome = error.get("code") or result.get("result_type")
        output = as_str(first_of(result, "content", "text_result_for_llm") if result else error.get("message"))
        if outcome == "rejected":
            yield from dialogue.refused(line, ts, id, as_text(output).partition("User feedback:")[2])
            return
        is_malformed = call is not None and call.tool in _SHELLS and call.command is None
        if outcome == "denied" or (is_malformed and outcome == "failure"):
            yield from dialogue.denied(line, ts, id)
            return
        ok = data.get("success")
        if not isinstance(ok, bool):
            ok = outcome == "success" if outcome else None
        if call and call.command is not None and ok:  # The tool succeeds whatever the command's status.
            ok, output = _shell_outcome(data, output)
        elif call and ok:
            yield from self._beside_result(dialogue, line, ts, call, as_text(output))
        for event in dialogue.ended(line, ts, id, ok, output):
            if isinstance(event, ToolResult) and call and call.tool in POLLS:
                event.output = output  # It has a command's status, so it is needed whichever rules are in force.
            yield event

    def _beside_result(
        self, dialogue: CopilotDialogue, line: int, ts: float | None, call: ToolCall, output: str
    ) -> list[Event]:
        answer = _ANSWER.match(output)
        if call.tool == "ask_user" and answer:
            return dialogue.human(line, ts, "directional", output[answer.end() :])
        if call.tool == "exit_plan_mode" and output.startswith("Plan approved"):
            return dialogue.human(line, ts, "approval", "")
        if call.tool != "task":
            return []
        if call.id in self._subagents:
            return self._subagents[call.id].release(final=True)
        is_still_to_come = call.id in self._launches.values() and dig(call.args, "mode") == "background"
        return [] if is_still_to_come else dialogue.hidden_subagent(call.line, call.tool)


def _shell_outcome(data: Fields, output: str | None) -> tuple[bool | None, str | None]:
    printed, ok = (None, None) if output is None else split_exit(output)
    return exited_well(dig(data, "shellExecution", "exitCode")) if ok is None else ok, printed
