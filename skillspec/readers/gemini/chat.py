"""Gemini CLI's saved chats: one JSON document, or JSON Lines in which a later row may replace an earlier one.

Limits: It records `created` and a file's earlier text, and `cwd` if the chat saves its opening context. It has no
`branch`, and doesn't mark resumes or waits for approval. Subagents are gaps. Rewound messages count, and a history that
is recorded again counts once.
"""

import re
from collections.abc import Iterator
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.dialogue import ALL_RECORDS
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
    containers,
    decoded,
    dig,
    invalid,
    listed_calls,
    text_of,
)
from skillspec.readers.decoding.source import Source
from skillspec.readers.gemini import copies
from skillspec.readers.gemini.tools import SUBAGENTS, GeminiDialogue, never_ran

RECORDS: Final = ALL_RECORDS

_NOTICES: Final = ("info", "warning", "error")
_CLIENT_PROMPTS: Final = ("System: ", "<session_context>", "<state_snapshot>", "This is the Gemini CLI.")
_TURNED_DOWN: Final = ("Plan rejected", "User cancelled", "User dismissed")
_FEEDBACK: Final = "Plan rejected. User feedback: "
_WORKSPACE: Final = re.compile(r"(?:currently working in the directory: |\*\*Workspace Directories:\*\*\n  - )(.+)")


class _Chat:
    """A chat keeps the last version of each message, in the order that they first appeared."""

    def __init__(self, line: int, header: Fields) -> None:
        self.line, self.header = line, header
        self.rows: dict[object, tuple[int, Any]] = {}

    def put(self, line: int, row: Any, *, restated: bool = False) -> None:
        # With the type in the key, a version whose type is mangled is reported, and hides no sound one.
        key = as_id(dig(row, "id")) or object(), as_str(dig(row, "type"))
        # A restated history may be compressed or masked, so it replaces a message only to add calls.
        if not restated or key not in self.rows or len(_calls(row)) > len(_calls(self.rows[key][1])):
            self.rows[key] = line, row


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    chat = _Chat(1, {})
    for line, row, messages in containers(source, "messages"):
        if isinstance(row, TraceDamage):
            chat.put(line, row)
        elif "$set" in row:
            for message in as_list(dig(row, "$set", "messages")):
                chat.put(line, message, restated=True)
        elif "sessionId" in row and "type" not in row:
            if not chat.header:
                chat.line, chat.header = line, row
            elif row["sessionId"] != chat.header["sessionId"]:
                yield from _events(source, chat)
                chat = _Chat(line, row)
            if not isinstance(row.get("messages", []), list):
                chat.put(line, invalid(source.name, line, "`messages` is not a list"))
            for at, message in messages:
                chat.put(at, message)
        elif "$rewindTo" not in row and "$patch" not in row:  # What was rewound or masked still happened.
            chat.put(line, row)
    yield from _events(source, chat)


def _events(source: Source, chat: _Chat) -> Iterator[Event]:
    dialogue = GeminiDialogue(source, as_id(chat.header.get("sessionId")) or "gemini", _folder_of(chat))
    is_subagent = chat.header.get("kind") == "subagent"
    started = seconds_or_none(chat.header.get("startTime"))
    yield from dialogue.start(chat.line, started, role="subagent" if is_subagent else None, cwd=dialogue.cwd)
    for line, row in copies.without_copies(chat.rows.values()):
        ts = seconds_or_none(dig(row, "timestamp"))
        match row:
            case TraceDamage():
                yield from dialogue.release(final=False)  # The lost row may be the one that gave it calls.
                yield row
            case {"type": "gemini"}:
                yield from _response(dialogue, line, ts, row)
            case {"type": copies.COPY}:
                for call in _calls(row):
                    yield from dialogue.loose_call(line, ts, call.get("name"), call.get("id"), call.get("args"))
            case {"type": "user"}:
                if _is_typed(row.get("content")) and not is_subagent:
                    typed = text_of(row.get("displayContent") or row.get("content"))
                    yield from dialogue.human(line, ts, text=own_words(typed))
            case {"type": str(kind)}:
                source.unknown_records += kind not in _NOTICES
            case _:
                yield invalid(source.name, line, "a message has no type")
    yield from dialogue.finish()


def _folder_of(chat: _Chat) -> str | None:
    """The client opens a chat by telling the model where it works. Only newer versions save that message."""
    for _, row in chat.rows.values():
        text = text_of(dig(row, "content")).lstrip()
        if dig(row, "type") == "user" and text.startswith(_CLIENT_PROMPTS):
            named = _WORKSPACE.search(text)
            if named:
                return named[1].strip()
    return None


def _is_typed(content: Any) -> bool:
    is_result = any("functionResponse" in part for part in as_dicts(content))
    return not is_result and not text_of(content).lstrip().startswith(_CLIENT_PROMPTS)


def _calls(row: Any) -> list[Fields]:
    return listed_calls(dig(row, "toolCalls"))


def _response(dialogue: GeminiDialogue, line: int, ts: float | None, row: Fields) -> Iterator[Event]:
    tokens = as_dict(row.get("tokens"))
    dialogue.name_model(row.get("model"))
    yield from dialogue.round(line, ts, as_count(tokens.get("input")), as_count(tokens.get("output")))
    yield from dialogue.say(line, ts, text_of(row.get("content")))
    ended = []
    for index, call in enumerate(_calls(row)):
        id, name = as_id(call.get("id")) or f"line-{line}-{index}", as_str(call.get("name"))
        yield from dialogue.loose_call(line, ts, name, id, call.get("args"))
        if not name:
            continue
        if name in SUBAGENTS or call.get("agentId"):
            yield from dialogue.hidden_subagent(line, name)
        if call.get("status") in ("success", "error", "cancelled") or call.get("result"):
            ended.append((id, call, seconds_or_none(call.get("timestamp")) or ts, *_outcome(call)))
    # The calls of one response are stamped together, when the last has ended, so a person's wait comes first.
    answers: dict[str, tuple[float | None, list[str]]] = {}
    for _, call, at, status, output in ended:
        report = as_text(output)
        kind = _answer(call["name"], status, report)
        if kind:
            answers.setdefault(kind, (at, []))[1].extend(_words_in(report))
    for kind, (at, words) in answers.items():
        yield from dialogue.human(line, at, kind, "\n".join(words))
    for id, call, at, status, output in ended:
        yield from dialogue.ended(line, at, id, status, output, call.get("resultDisplay"))


def _answer(tool: str, status: Any, output: str) -> str | None:
    """The kind of a person's answer to this call, if they gave one."""
    match status, tool:
        case "cancelled", _ if never_ran(output):
            return "refusal"
        case "success", "ask_user" | "exit_plan_mode" if output.startswith(_TURNED_DOWN):
            return "refusal"  # The tool succeeds whatever the answer is.
        case "success", "ask_user":
            return "directional"
        case "success", "exit_plan_mode":
            return "approval"
    return None


def _words_in(answer: str) -> list[str]:
    """What the person typed or chose. A bare yes or no has no words."""
    if answer.startswith(_FEEDBACK):
        return [answer.removeprefix(_FEEDBACK).partition("\n\nThe plan is stored at")[0]]
    return [text_of(each) for each in as_dict(dig(decoded(answer), "answers")).values()]


def _outcome(call: Fields) -> tuple[Any, str | None]:
    result, status = call.get("result"), call.get("status")
    for part in result if isinstance(result, list) else [result]:
        response = as_dict(dig(part, "functionResponse", "response"))
        if response.get("error"):
            return "cancelled" if status == "cancelled" else "error", text_of(response["error"])
        if "output" in response:
            return status, text_of(response["output"])
    return status, text_of(result) or None
