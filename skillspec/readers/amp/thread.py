"""Amp's threads, each one JSON document.

Limits: It records `cwd`, and `branch` at a session's start. Results have no times, and subagents are gaps. `created` is
known only for a file that was seen before.
"""

from collections.abc import Iterator
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.amp.tools import AmpDialogue
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.prompts import own_words
from skillspec.readers.common.toolsets import path_of_uri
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
    invalid,
    session_name,
    text_of,
)
from skillspec.readers.decoding.source import Source

RECORDS: Final = ALL_RECORDS


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    for number, (line, thread, messages) in enumerate(containers(source, "messages"), 1):
        if isinstance(thread, TraceDamage):
            yield thread
        elif isinstance(thread.get("messages"), list):
            yield from _thread(source, line, thread, messages, number)
        else:
            yield invalid(source.name, line, "`messages` is not a list")


def _thread(source: Source, line: int, thread: Fields, messages: list[tuple[int, Any]], number: int) -> Iterator[Event]:
    tree = next(iter(as_dicts(dig(thread, "env", "initial", "trees"))), {})
    dialogue = AmpDialogue(source, session_name(source, number, as_id(thread.get("id"))), path_of_uri(tree.get("uri")))
    branch = as_text(dig(tree, "repository", "ref")).partition("refs/heads/")[2] or None
    yield from dialogue.start(line, seconds_or_none(thread.get("created")), cwd=dialogue.cwd, branch=branch)
    for at, message in messages:
        match message:
            case {"role": "assistant", "content": list()}:
                yield from _response(dialogue, at, message)
            case {"role": "user", "content": list()}:
                yield from _input(dialogue, at, message)
            case {"role": "info"}:  # This is a summary, or a command that the person ran.
                pass
            case _:
                yield invalid(source.name, at, "a message has no role or no content")
    yield from dialogue.finish()


def _response(dialogue: AmpDialogue, line: int, message: Fields) -> Iterator[Event]:
    usage, state = as_dict(message.get("usage")), as_dict(message.get("state"))
    ts = seconds_or_none(usage.get("timestamp"))
    read, written = as_count(usage.get("inputTokens")), as_count(usage.get("outputTokens"))
    yield from dialogue.round(line, ts, read, written, model=as_str(usage.get("model")))
    yield from dialogue.blocks(line, ts, as_dicts(message["content"]))
    if state.get("type", "complete") != "complete" or state.get("stopReason") == "max_tokens":
        yield from dialogue.release(final=False)


def _input(dialogue: AmpDialogue, line: int, message: Fields) -> Iterator[Event]:
    blocks = as_dicts(message["content"])
    for block in blocks:
        if block.get("type") == "tool_result":
            yield from _result(dialogue, line, as_id(block.get("toolUseID")), as_dict(block.get("run")))
    typed = [block for block in blocks if block.get("type") in ("text", "image")]
    if typed:
        yield from dialogue.human(line, seconds_or_none(dig(message, "meta", "sentAt")), text=own_words(text_of(typed)))


def _result(dialogue: AmpDialogue, line: int, id: str | None, run: Fields) -> list[Event]:
    match run.get("status"):
        case "done":
            return dialogue.done(line, None, id, run.get("result"))
        case "error" | "cancelled":
            return dialogue.ended(line, None, id, False, as_str(dig(run, "error", "message")))
        case "rejected-by-user":
            return dialogue.refused(line, None, id)
        case "blocked-on-user":
            return dialogue.denied(line, None, id)
    return []  # It still runs.
