"""Cursor's agent transcripts. They have the prompts, the replies and the calls, but no results.

Limits: The files are `agent-transcripts/*.jsonl`; the older `.txt` files aren't read. They have no results, so every
status and output is unknown, and a refused call counts as made. They have no `cwd` or `branch`, and at most the prompts
have times. Subagents are gaps.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.readers.common.agent_tools import FileTool
from skillspec.readers.common.claude_words import tagged
from skillspec.readers.common.dialogue import ALL_RECORDS
from skillspec.readers.common.prompts import own_words
from skillspec.readers.common.skill_files import skill_read_at
from skillspec.readers.common.toolsets import ANYTHING, UNQUOTED, ClientDialogue, Toolset
from skillspec.readers.decoding.loose_json import Fields, as_dicts, dig, invalid, session_name, text_of
from skillspec.readers.decoding.rows import json_rows
from skillspec.readers.decoding.source import Source

RECORDS: Final = ALL_RECORDS

_EDIT: Final = FileTool("path", old="old_string", new="new_string", former_path="file_path")
_READ: Final = FileTool("path", former_path="file_path")
_TOOLS: Final = Toolset(
    files={
        "Read": _READ,
        "ReadFile": _READ,
        "Write": FileTool("path", content="contents", former_path="file_path"),
        "StrReplace": _EDIT,
        "MultiStrReplace": _EDIT,
        "EditNotebook": FileTool("target_notebook", old=UNQUOTED),
    },
    patches=("ApplyPatch",),
    deletions=("Delete",),
    questions={"AskQuestion": "question", "CreatePlan": "plan"},
    unseen={"Task": ANYTHING, "Subagent": ANYTHING, "AskQuestion": ("human_input",)},
)
_HIDDEN_THOUGHT: Final = "[REDACTED]"
_PROMPT_TIME: Final = re.compile(r"<timestamp>\w+, ([^<(]{10,30}) \(UTC(?:([+-])(\d\d?)(?::(\d\d))?)?\)</timestamp>")


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    dialogue = ClientDialogue(source, session_name(source), _TOOLS)
    is_subagent = source.path is not None and source.path.parent.name == "subagents"
    yield from dialogue.start(1, None, role="subagent" if is_subagent else None)
    for line, row in json_rows(source, sign="role"):
        match row:
            case TraceDamage():
                yield row
            case {"role": "user", "message": {"content": str() | list() as content}}:
                if not is_subagent:
                    yield from _prompt(dialogue, line, text_of(content))
            case {"role": "assistant", "message": {"content": str() | list()}}:
                yield from _response(dialogue, line, row)
            case {"type": "turn_ended"}:
                yield from dialogue.release(final=row.get("status") not in ("error", "aborted"))
            case {"type": str()} | {"role": "system" | "tool"}:
                source.unknown_records += 1
            case _:
                yield invalid(source.name, line, "a message has no role or no content")
    yield from dialogue.finish()


def _prompt(dialogue: ClientDialogue, line: int, text: str) -> Iterator[Event]:
    words = tagged(text, "user_query") if "</user_query>" in text else text
    yield from dialogue.human(line, _time_in(text), text=own_words(words))
    for path in re.findall(r"^Path: (.+SKILL\.md)$", tagged(text, "manually_attached_skills"), re.MULTILINE):
        yield from (dialogue.stamp(event, line) for event in skill_read_at(path))


def _response(dialogue: ClientDialogue, line: int, row: Fields) -> Iterator[Event]:
    content = dig(row, "message", "content")
    yield from dialogue.round(line, None)
    yield from dialogue.say(line, None, text_of(content).strip().removesuffix(_HIDDEN_THOUGHT).rstrip())
    for index, block in enumerate(as_dicts(content)):
        if block.get("type") != "tool_use":
            continue
        id = f"line-{line}-{index}"
        yield from dialogue.use(line, None, block.get("name"), id, block.get("input"))
        if dialogue.awaiting(id):
            yield from dialogue.ended(line, None, id, None)


def _time_in(prompt: str) -> float | None:
    """Newer versions tell the model the local time of each prompt, as "Tuesday, Sep 8, 2026, 1:56 PM (UTC-7)"."""
    stated = _PROMPT_TIME.search(prompt)
    if stated is None:
        return None
    local, sign, hours, minutes = stated.groups("0")
    offset = timedelta(hours=int(hours), minutes=int(minutes))
    try:
        zone = timezone(-offset if sign == "-" else offset)
        return datetime.strptime(local, "%b %d, %Y, %I:%M %p").replace(tzinfo=zone).timestamp()
    except ValueError:
        return None
