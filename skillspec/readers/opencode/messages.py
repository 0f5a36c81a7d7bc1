"""OpenCode's messages, as `opencode export` writes them or its server lists them.

Limits: It records `cwd` and `created`, but no `branch`. Subagents are gaps. OpenCode's own database isn't read, so
export each session.
"""

from collections.abc import Iterator
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_dict,
    as_dicts,
    as_id,
    as_str,
    containers,
    dig,
    invalid,
    session_name,
    text_of,
)
from skillspec.readers.decoding.source import Source
from skillspec.readers.opencode.parts import OpenCodeDialogue

RECORDS: Final = ALL_RECORDS

_NO_QUESTIONS: Final = {"permission": "question", "pattern": "*", "action": "deny"}
_PERSONS_COMMAND: Final = "The following tool was executed by the user"


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    listed: list[tuple[int, Any]] = []
    exports = 0
    rows = list(containers(source, "messages"))
    is_cut_short = any(isinstance(row, TraceDamage) and row.kind == "torn" for _, row, _ in rows)
    for line, row, messages in rows:
        if is_cut_short and messages and dig(messages[-1][1], "parts") is None:
            messages.pop()  # The cut is reported already.
        if isinstance(row, TraceDamage) or "messages" not in row:
            listed.append((line, row))
            continue
        exports += 1
        if not isinstance(row["messages"], list):
            yield invalid(source.name, line, "`messages` is not a list")
        yield from _session(source, line, as_dict(row.get("info")), messages, exports)
    if exports and all(isinstance(row, TraceDamage) for _, row in listed):
        yield from (damage for _, damage in listed)
    elif listed:
        yield from _session(source, listed[0][0], {}, listed, exports + 1)


def _session(
    source: Source, line: int, header: Fields, messages: list[tuple[int, Any]], number: int
) -> Iterator[Event]:
    infos = [as_dict(dig(message, "info")) for _, message in messages] or [{}]
    name = session_name(source, number, as_id(header.get("id")) or as_id(infos[0].get("sessionID")))
    folders = [header.get("directory"), *(dig(info, "path", "cwd") for info in infos)]
    # `opencode run` marks its sessions by forbidding questions.
    is_attended = _NO_QUESTIONS not in as_dicts(header.get("permission"))
    dialogue = OpenCodeDialogue(source, name, next(filter(as_str, folders), None), is_attended=is_attended)
    parent = as_id(header.get("parentID"))
    started = seconds_or_none(dig(header or infos[0], "time", "created"))
    yield from dialogue.start(line, started, cwd=dialogue.cwd, parent=parent, role="subagent" if parent else None)
    follows_persons_command = False
    for at, message in messages:
        info, parts = as_dict(dig(message, "info")), as_dicts(dig(message, "parts"))
        ts = seconds_or_none(dig(info, "time", "created"))
        if isinstance(message, TraceDamage):
            yield message
        elif not isinstance(dig(message, "parts"), list) or info.get("role") not in ("user", "assistant"):
            yield invalid(source.name, at, "a message has no role or no parts")
        elif info["role"] == "user":
            follows_persons_command = text_of(parts).startswith(_PERSONS_COMMAND)
            typed = [part for part in parts if part.get("type") in ("text", "file") and not part.get("synthetic")]
            if typed and not parent:
                yield from dialogue.human(at, ts, text=own_words(text_of(typed)))
        elif follows_persons_command:  # The client files a command that the person ran as a response.
            follows_persons_command = False
        elif info.get("summary") is not True:
            dialogue.cwd = as_str(dig(info, "path", "cwd")) or dialogue.cwd
            for step in _steps(parts):
                yield from dialogue.step(at, ts, [(at, part) for part in step], as_str(info.get("modelID")))
    yield from dialogue.finish()


def _steps(parts: list[Fields]) -> list[list[Fields]]:
    """Early versions keep all the responses of a turn in one message."""
    steps: list[list[Fields]] = []
    for part in parts:
        if not steps or part.get("type") == "step-start":
            steps.append([])
        steps[-1].append(part)
    return steps
