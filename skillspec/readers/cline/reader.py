"""Cline's messages: the SDK's `ID.messages.json`, and the extension's `api_conversation_history.json`.

Limits: It has no `branch`, and `cwd` only where the prompt names it. Only the SDK records `created`, and older versions
of the extension have no times or exit codes. Subagents are gaps. Calls that the model wrote as XML count, and
`attempt_completion` is a reply.
"""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.cline import markup
from skillspec.readers.cline.tools import ClineDialogue
from skillspec.readers.common.claude_words import tagged
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_count,
    as_dict,
    as_dicts,
    as_id,
    as_str,
    as_text,
    containers,
    dig,
    first_of,
    invalid,
    session_name,
    text_of,
)
from skillspec.readers.decoding.source import Source

RECORDS: Final = ALL_RECORDS

_FOLDER: Final = re.compile(r"Working Directory: (.+)|# Current (?:Working|Workspace) Directory \((.+)\) Files")
_REPLIES: Final = ("attempt_completion", "plan_mode_respond", "submit_and_exit")  # These tools end the turn.
_TYPED_TAGS: Final = ("task", "feedback", "user_message")
_WRAPPER: Final = re.compile(r"</?user_(?:input|command)\b[^>]{0,200}>")
_CLIENTS_PROMPTS: Final = ("[SYSTEM]", "[TASK RESUMPTION]", "<hook_context")


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    history: list[tuple[int, Any]] = []
    documents = 0
    for line, row, messages in containers(source, "messages"):
        if isinstance(row, TraceDamage) and not history:
            yield row
        elif isinstance(row, TraceDamage) or "messages" not in row:
            history.append((line, row))
        elif isinstance(row["messages"], list):
            documents += 1
            session = session_name(source, documents, as_id(row.get("sessionId")))
            yield from _Session(source, session, row, as_text(row.get("system_prompt"))).events(line, messages)
        else:
            yield invalid(source.name, line, "`messages` is not a list")
    if history:
        opening = text_of(dig(history[0][1], "content"))
        yield from _Session(source, session_name(source), {}, opening).events(history[0][0], history)


class _Session:
    def __init__(self, source: Source, session: str, header: Fields, context: str) -> None:
        """`context` is the text that tells the model where it works. Only the SDK writes a header."""
        named = _FOLDER.search(context)
        self._dialogue = ClineDialogue(source, session, (named[1] or named[2]).strip() if named else None)
        self._is_from_the_sdk = bool(header)
        self._is_subagent = header.get("agent") in ("subagent", "teammate")
        self._numbers = count(1)
        self._awaited: list[str | None] = []  # The calls of the latest response. A result in markup has no id.

    def events(self, line: int, messages: list[tuple[int, Any]]) -> Iterator[Event]:
        dialogue = self._dialogue
        started = seconds_or_none(dig(messages[0][1], "ts")) if messages else None
        yield from dialogue.start(line, started, cwd=dialogue.cwd, role="subagent" if self._is_subagent else None)
        for at, message in messages:
            ts = seconds_or_none(dig(message, "ts"))
            match message:
                case TraceDamage():
                    yield message
                case {"role": "assistant", "content": str() | list()}:
                    yield from self._response(at, ts, message)
                case {"role": "user", "content": str() | list()}:
                    yield from self._input(at, ts, message)
                case _:
                    yield invalid(dialogue.file, at, "a message has no role or no content")
        yield from dialogue.finish()

    def _response(self, line: int, ts: float | None, message: Fields) -> Iterator[Event]:
        dialogue, metrics = self._dialogue, as_dict(message.get("metrics"))
        model = as_str(first_of(as_dict(message.get("modelInfo")), "id", "modelId"))
        read, written = as_count(metrics.get("inputTokens")), as_count(metrics.get("outputTokens"))
        yield from dialogue.round(line, ts, read, written, model=model)
        blocks = _blocks(message)
        if not self._is_from_the_sdk and not _of_type(blocks, "tool_use"):
            blocks = markup.blocks_in(_without_thoughts(text_of(blocks)))
        yield from dialogue.say(line, ts, text_of(_of_type(blocks, "text")).strip())
        earlier_calls = len(dialogue.open)
        for call in _of_type(blocks, "tool_use"):
            name, args = call.get("name"), call.get("input")
            if name in _REPLIES:
                yield from dialogue.say(line, ts, as_text(first_of(as_dict(args), "result", "response", "summary")))
            else:
                yield from dialogue.use(line, ts, name, call.get("id") or f"call-{next(self._numbers)}", args)
        self._awaited = [call.id for call in dialogue.open[earlier_calls:]]

    def _input(self, line: int, ts: float | None, message: Fields) -> Iterator[Event]:
        dialogue, blocks = self._dialogue, _blocks(message)
        if not self._is_from_the_sdk:
            blocks = markup.with_results(blocks)
        typed = [text_of(block) for block in _of_type(blocks, "text")]
        for block in _of_type(blocks, "tool_result"):
            id, content = as_id(block.get("tool_use_id")), block.get("content")
            if not self._is_from_the_sdk:
                content = markup.without_heading(text_of(content))
            if id is None and self._awaited:
                id = self._awaited.pop(0)
            if id is not None and dialogue.awaiting(id):
                yield from dialogue.answered(line, ts, id, content, is_error=block.get("is_error") is True)
            elif not self._is_from_the_sdk:  # This is the person's answer to a reply.
                typed.append(text_of(content))
        words = self._words_in(typed)
        if words and not self._is_subagent and dig(message, "metadata", "displayRole") != "system":
            yield from dialogue.human(line, ts, text=words)

    def _words_in(self, texts: list[str]) -> str:
        if not self._is_from_the_sdk:
            texts = [text for text in texts if not text.startswith(("<environment_details>", "[ERROR]", "\n#", "#"))]
            return text_of([tagged(text, tag) for text in texts for tag in _TYPED_TAGS])
        prompts = [own_words(_without_notice(_WRAPPER.sub("", text))) for text in texts]
        return text_of([prompt for prompt in prompts if not prompt.startswith(_CLIENTS_PROMPTS)])


def _blocks(message: Fields) -> list[Fields]:
    content = message["content"]
    return [{"type": "text", "text": content}] if isinstance(content, str) else as_dicts(content)


def _of_type(blocks: list[Fields], kind: str) -> list[Fields]:
    return [block for block in blocks if block.get("type") == kind]


def _without_thoughts(text: str) -> str:
    return (
        text.partition("</thinking>")[2] if text.lstrip().startswith("<thinking>") and "</thinking>" in text else text
    )


def _without_notice(prompt: str) -> str:
    """The client says so when the person has switched between planning and acting."""
    return prompt.partition("</mode_notice>")[2] if prompt.lstrip().startswith("<mode_notice>") else prompt
