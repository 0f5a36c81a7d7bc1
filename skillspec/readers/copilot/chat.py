"""Copilot's chats in VS Code.

A request has two accounts of its calls. Its rounds have the model's own arguments, and are missing if it never ended.
Its response has the invocations that the person was shown, and only those have exit codes and refusals.

Limits: The files are `chatSessions/*.json`, `*.jsonl` or an export. They have `created`, and `cwd` if the chat saves
its opening context, but no `branch`. Undone requests count, and a request that never ended has no rounds. Calls have
the time of their round or request. A write by `insert_edit_into_file` has no text. Subagents, tasks and the test runner
are gaps, though a subagent's commands count.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, FileWrite, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.toolsets import exited_well, path_of_uri
from skillspec.readers.common.touched_files import name_in_commands
from skillspec.readers.copilot.chat_log import Chat, chats
from skillspec.readers.copilot.tools import CopilotDialogue, call_id
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_count,
    as_dict,
    as_dicts,
    as_id,
    as_str,
    as_text,
    decoded,
    dig,
    first_of,
    invalid,
    listed_calls,
    session_name,
    text_of,
)
from skillspec.readers.decoding.source import Source

RECORDS: Final = ALL_RECORDS

_TERMINAL: Final = "run_in_terminal"
_DENIED, _SKIPPED = 0, 5  # These are values of VS Code's `ToolConfirmKind`.
_TURNED_DOWN: Final = ("The user chose to skip the tool call", "The user cancelled the tool call")
_FAILED: Final = re.compile(r"\s*(?:ERROR|String replacement failed|Applying patch failed|Invalid input)")
_FOLDER: Final = re.compile(r"workspace with the following folders:\s*- (.+)")
_EXIT_CODE: Final = re.compile(r"Command exited with code (-?\d{1,9})\s*\Z")


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    for number, chat in enumerate(chats(source), 1):
        if isinstance(chat, TraceDamage):
            yield chat
            continue
        session = session_name(source, number, as_id(chat.state.get("sessionId")))
        dialogue = CopilotDialogue(source, session, _folder_of(chat))
        yield from dialogue.start(chat.line, seconds_or_none(chat.state.get("creationDate")), cwd=dialogue.cwd)
        for line, request in chat.requests.values():
            if dig(request, "message") is None:
                yield invalid(source.name, line, "a request has no message")
            else:
                yield from _Request(dialogue, line, request).events()
        yield from dialogue.finish()


def _folder_of(chat: Chat) -> str | None:
    for _, request in chat.requests.values():
        named = _FOLDER.search(text_of(dig(request, "result", "metadata", "renderedGlobalContext")))
        if named:
            return named[1].strip()
    return None


class _Request:
    def __init__(self, dialogue: CopilotDialogue, line: int, request: Fields) -> None:
        self._dialogue, self._line, self._request = dialogue, line, request
        self._ts = seconds_or_none(request.get("timestamp"))
        self._model = as_text(request.get("modelId")).removeprefix("copilot/") or None
        self._metadata = as_dict(dig(request, "result", "metadata"))
        self._parts = as_dicts(request.get("response"))
        # An invocation may be saved again as it proceeds.
        invocations = [part for part in self._parts if part.get("kind") == "toolInvocationSerialized"]
        self._invocations = {call_id(each.get("toolCallId")) or f"part-{id(each)}": each for each in invocations}

    def events(self) -> Iterator[Event]:
        dialogue, request = self._dialogue, self._request
        if request.get("confirmation"):  # The person pressed a button, such as Continue.
            yield from dialogue.human(self._line, self._ts, "operational", "")
        elif not request.get("isSystemInitiated"):
            yield from dialogue.human(self._line, self._ts, text=text_of(request["message"]))
        rounds = as_dicts(self._metadata.get("toolCallRounds"))
        yield from self._with_shown_edits(self._rounds(rounds)) if rounds else list(self._as_shown())
        if request.get("isCanceled") or dig(request, "result", "errorDetails") or not request.get("result"):
            yield from dialogue.release(final=False)

    def _rounds(self, rounds: list[Fields]) -> Iterator[Event]:
        dialogue, line = self._dialogue, self._line
        for each in rounds:
            calls = listed_calls(each.get("toolCalls"))
            self._ts = seconds_or_none(each.get("timestamp")) or self._ts
            yield from dialogue.round(line, self._ts, model=self._model)
            yield from dialogue.say(line, self._ts if calls else self._end(), text_of(each.get("response")))
            for call in calls:
                yield from self._call(call)
        # These are commands of a subagent that no call names, or of a round that was not saved.
        unclaimed = [id for id, each in self._invocations.items() if _command_of(each)]
        for id in unclaimed:
            yield from self._invoked(id)

    def _call(self, call: Fields) -> Iterator[Event]:
        dialogue, name, args = self._dialogue, call.get("name"), decoded(call.get("arguments"))
        id = call_id(call.get("id")) or f"line-{self._line}"
        invocation = self._claim(id, as_str(dig(args, "command")) if name == _TERMINAL else None)
        for inner in [
            key for key, each in self._invocations.items() if call_id(each.get("subAgentInvocationId")) == id
        ]:
            yield from self._invoked(inner)
        edited = as_str(dig(invocation, "toolSpecificData", "commandLine", "userEdited"))
        yield from dialogue.use(self._line, self._ts, name, id, args, edited)
        result = dig(self._metadata, "toolCallResults", as_text(call.get("id")))
        if result or invocation:
            yield from self._ended(id, invocation, _text_in(result) if result else None)

    def _claim(self, id: str, command: str | None) -> Fields:
        """Take the invocation of a call. Older versions give it an id of its own, so a command is found by its text."""
        if id in self._invocations:
            return self._invocations.pop(id)
        if command is None:
            return {}
        for key, each in self._invocations.items():
            if command == _command_of(each, ("original",)) and not each.get("subAgentInvocationId"):
                return self._invocations.pop(key)
        return {}

    def _as_shown(self) -> Iterator[Event]:
        """The events of a request that has no rounds."""
        dialogue, line = self._dialogue, self._line
        if not self._parts:
            return
        yield from dialogue.round(line, self._ts, model=self._model)
        if self._invocations:
            yield from dialogue.gap(line, "a request has its calls, but not its rounds", ("round", "file_read"))
        texts: list[str] = []
        for part in self._parts:
            key = call_id(part.get("toolCallId")) or f"part-{id(part)}"
            if "kind" not in part:
                texts.append(as_text(part.get("value")))
            elif key in self._invocations:
                yield from dialogue.say(line, self._ts, "".join(texts))
                texts.clear()
                yield from self._invoked(key)
            else:
                yield from self._shown_edit(part)
        yield from dialogue.say(line, self._end(), "".join(texts))

    def _invoked(self, id: str) -> Iterator[Event]:
        invocation = self._invocations.pop(id)
        command = _command_of(invocation)
        args = {"command": command} if command else dig(invocation, "toolSpecificData", "rawInput")
        yield from self._dialogue.use(self._line, self._ts, invocation.get("toolId"), id, args, command)
        yield from self._ended(id, invocation, None)

    def _ended(self, id: str, invocation: Fields, output: str | None) -> list[Event]:
        dialogue, line = self._dialogue, self._line
        call, terminal = dialogue.awaiting(id), as_dict(invocation.get("toolSpecificData"))
        if call is None:
            return []
        confirmed = invocation.get("isConfirmed")
        is_refused = confirmed is False or dig(confirmed, "type") in (_DENIED, _SKIPPED)
        if is_refused or as_text(output).startswith(_TURNED_DOWN):
            return dialogue.refused(line, self._ts, id)
        if call.command is None:
            if invocation.get("resultError") or _FAILED.match(output or ""):
                return dialogue.ended(line, self._ts, id, False, output)
            return dialogue.ended(line, self._ts, id, None if output is None else True, output)
        call.cwd = path_of_uri(terminal.get("cwd")) or call.cwd
        if output is None:
            output = as_str(dig(terminal, "terminalCommandOutput", "text"))
        stated = _EXIT_CODE.search(as_text(output)[-100:])
        code = int(stated[1]) if stated else dig(terminal, "terminalCommandState", "exitCode")
        return dialogue.ended(line, self._ts, id, exited_well(code), output)

    def _with_shown_edits(self, events: Iterable[Event]) -> Iterator[Event]:
        """Edit mode and subagents change files with no call in the rounds."""
        gathered = list(events)  # A result may still give its call a folder.
        yield from gathered
        written = {name_in_commands(event.path) for event in gathered if isinstance(event, FileWrite)}
        for part in self._parts:
            if name_in_commands(path_of_uri(part.get("uri")) or "") not in written:
                yield from self._shown_edit(part)

    def _shown_edit(self, part: Fields) -> list[Event]:
        path = path_of_uri(part.get("uri"))
        if part.get("kind") not in ("textEditGroup", "notebookEditGroup") or not path:
            return []
        self._dialogue.files.forget(path)
        return [self._dialogue.stamp(FileWrite(path=path, deleted=False), self._line, self._ts)]

    def _end(self) -> float | None:
        started = seconds_or_none(self._request.get("timestamp"))
        milliseconds = as_count(dig(self._request, "result", "timings", "totalElapsed"))
        if started is None or milliseconds is None:
            return self._ts
        return started + milliseconds / 1000


def _command_of(invocation: Fields, forms: tuple[str, ...] = ("userEdited", "original")) -> str | None:
    data = as_dict(invocation.get("toolSpecificData"))
    if data.get("kind") != "terminal":
        return None
    return as_str(first_of(as_dict(data.get("commandLine")), *forms) or data.get("command"))


def _text_in(node: Any) -> str:
    """A result is text, or a tree of prompt elements with text at its leaves."""
    if isinstance(node, list):
        return "".join(map(_text_in, node))
    if isinstance(node, dict):
        return _text_in(first_of(node, "text", "content", "value", "node", "children"))
    return as_text(node)
