"""`amp --execute --stream-json`. It has the rows of Claude Code's stream, with Amp's own tools.

Limits: It records `cwd`, but no times or `branch`. A refused call counts as a failed one, and subagents are gaps.
"""

from collections.abc import Iterator
from typing import Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.readers.amp.tools import AmpDialogue
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_dicts,
    as_id,
    as_str,
    decoded,
    dig,
    invalid,
    session_name,
    text_of,
    token_counts,
)
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source

RECORDS: Final = ALL_RECORDS


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    dialogues: dict[str, AmpDialogue] = {}
    cwd = None
    for line, row in json_rows(source, sign="session_id"):
        if isinstance(row, TraceDamage):
            yield row
            continue
        cwd = as_str(row.get("cwd")) or cwd
        thread = as_id(row.get("session_id")) or session_name(source)
        launch = as_id(row.get("parent_tool_use_id"))
        session = f"{thread}/{launch}" if launch else thread
        if session not in dialogues:
            dialogues[session] = AmpDialogue(source, session, cwd)
            lineage = {"role": "subagent", "parent": thread} if launch else {}
            yield from dialogues[session].start(line, None, cwd=cwd, **lineage)
        dialogue = dialogues[session]
        match row:
            case {"type": "assistant", "message": {"content": list(content)}}:
                yield from dialogue.round(line, None, *token_counts(dig(row, "message", "usage")))
                yield from dialogue.blocks(line, None, as_dicts(content))
            case {"type": "user", "message": {"content": list(content)}}:
                yield from _input(dialogue, line, as_dicts(content), is_from_a_person=launch is None)
            case {"type": str(kind)} if kind not in ("assistant", "user"):
                source.unknown_records += kind not in ("system", "result")
            case _:
                yield invalid(source.name, line, "the record has no type or no content")
    for dialogue in dialogues.values():
        yield from dialogue.finish()


def _input(dialogue: AmpDialogue, line: int, blocks: list[Fields], *, is_from_a_person: bool) -> Iterator[Event]:
    for block in blocks:
        if block.get("type") != "tool_result":
            continue
        id, content = as_id(block.get("tool_use_id")), block.get("content")
        if block.get("is_error"):
            yield from dialogue.ended(line, None, id, False, text_of(content))
        else:
            yield from dialogue.done(line, None, id, decoded(content))
    typed = text_of(blocks)
    if typed and is_from_a_person:
        yield from dialogue.human(line, None, text=own_words(typed))
