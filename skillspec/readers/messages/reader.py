"""Message lists in OpenAI's chat and Responses shapes and in Anthropic's, alone or in request logs.

Limits: It is one session, with no times, `cwd` or `branch`. In a log of growing requests, each message counts once.
Your own tools for files and questions need a mapping under `events`.
"""

from collections.abc import Iterator
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.claude.shell import status_without_error
from skillspec.readers.common.dialogue import AGENT_TOOLS, RECORDS_WITH_OWN_TOOLS, Dialogue, status_in_text
from skillspec.readers.common.plain_results import output_in, plain_result
from skillspec.readers.common.prompts import own_words
from skillspec.readers.common.shell_tools import listed_outcome
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_dict,
    as_dicts,
    as_id,
    as_list,
    as_str,
    as_text,
    containers,
    decoded,
    dig,
    first_of,
    invalid,
    listed_calls,
    text_of,
    token_counts,
)
from skillspec.readers.decoding.source import Source
from skillspec.readers.decoding.wanted import EVERYTHING, Wanted

RECORDS: Final = RECORDS_WITH_OWN_TOOLS

_PROVIDER_CALLS: Final = ("server_tool_use", "mcp_tool_use")
_OK_BY_STATUS: Final = {"completed": True, "failed": False}
_CUT_OFF: Final = ("length", "max_tokens", "pause_turn", "content_filter")


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    chat, chats = Chat(source.name, wanted=source.wanted), 1
    history: list[tuple[Any, ...]] = []
    for line, row, items in containers(source, "messages"):
        if isinstance(row, TraceDamage):
            yield row
            continue
        if not _is_request(row):
            yield from chat.add(line, row)
            continue
        items = items or [(line, item) for item in as_list(row.get("input"))]
        if not items and row.get("messages") != []:
            yield invalid(source.name, line, "`messages` is not a list")
        last_line = items[-1][0] if items else line
        items += [(last_line, reply) for reply in replies_in(row.get("response"))]
        # Each request of a log repeats the conversation so far. One that doesn't is another conversation.
        marks = [_mark(item) for _, item in items]
        if marks[: len(history)] != history[: len(marks)]:
            yield from chat.finish()
            source.unknown_records += chat.unknown_records
            chats += 1
            chat, history = Chat(source.name, f"chat-{chats}", source.wanted), []
        for at, item in items[len(history) :]:
            yield from chat.add(at, item)
        history += marks[len(history) :]
    yield from chat.finish()
    source.unknown_records += chat.unknown_records


def _is_request(row: Fields) -> bool:
    match row:
        case {"role": _} | {"call_id": _}:
            return False
        case {"messages": _} | {"input": list()}:
            return True
    return False


def replies_in(response: Any) -> list[Any]:
    response = as_dict(response)
    usage = {"usage": response.get("usage")}
    match response:
        case {"choices": [choice, *_]}:
            message = as_dict(dig(choice, "message"))
            return [{"role": "assistant", **message, **usage, "stop_reason": dig(choice, "finish_reason")}]
        case {"output": [first, *rest]}:
            return [as_dict(first) | usage, *rest]
    if response.get("content") or response.get("tool_calls"):
        return [{"role": "assistant", **response}]
    return []


def _mark(item: Any) -> tuple[Any, ...]:
    """A message's mark stays the same when a client sends it again, with other cache marks or a shortened result."""
    item = as_dict(item)
    role = item.get("role")
    blocks = _blocks(item, "tool_use")
    calls = [item] if str(item.get("type")).endswith("_call") else blocks + _calls(item)
    # Ids alone won't do: other runs of the same prompt may have the same ones, or none.
    made = [(call.get("call_id") or call.get("id"), *_name_and_arguments(call)) for call in calls]
    text = text_of(item.get("content")).strip() if role in ("user", "assistant") else ""
    return role or item.get("type"), hash(text), item.get("call_id"), made


def _blocks(message: Fields, kind: str) -> list[Fields]:
    return [block for block in as_dicts(message.get("content")) if block.get("type") == kind]


def _calls(message: Fields) -> list[Fields]:
    if message.get("function_call") and not message.get("tool_calls"):
        return [as_dict(message["function_call"])]
    return listed_calls(message.get("tool_calls"))


def _name_and_arguments(call: Fields) -> tuple[Any, Any]:
    function = as_dict(call.get("function") or call.get("custom")) or call
    return function.get("name"), decoded(first_of(function, "arguments", "input", "args", "action", "operation"))


def _item_output(output: Any) -> str | None:
    """The output of a `shell_call` has an entry for each command."""
    streams = [entry.get(name) for entry in as_dicts(output) for name in ("stdout", "stderr") if name in entry]
    return output_in(streams or output)


class Chat:
    """One conversation, fed a message at a time. Its first event is its `session_start`."""

    def __init__(self, file: str, session: str = "chat", wanted: Wanted = EVERYTHING) -> None:
        self.unknown_records = 0
        self._dialogue = Dialogue(file, session, wanted=wanted)
        self._started = False
        # A Responses round is a run of items. This says whether a message would join it, and is None between rounds.
        self._takes_message: bool | None = None

    def add(self, line: int, message: Fields) -> list[Event]:
        message = as_dict(message)
        ts = seconds_or_none(message.get("timestamp"))
        events = [] if self._started else self._dialogue.start(line, ts)
        self._started = True
        role, kind = message.get("role"), as_text(message.get("type"))
        if role == "assistant":
            events += self._response(line, ts, message)
        elif role is None and (kind == "reasoning" or kind.endswith("_call")):
            events += self._model_item(line, ts, kind, message)
        else:
            events += self._input(line, ts, kind, message)
            self._takes_message = None
        return events

    def finish(self) -> list[Event]:
        return self._dialogue.finish()

    def _round(self, line: int, ts: float | None, message: Fields) -> list[Event]:
        return self._dialogue.round(line, ts, *token_counts(message.get("usage")))

    def _response(self, line: int, ts: float | None, message: Fields) -> Iterator[Event]:
        dialogue, content = self._dialogue, message.get("content")
        if not self._takes_message:
            yield from self._round(line, ts, message)
        self._takes_message = message.get("phase") == "commentary"
        texts = [] if isinstance(content, list) else [content]
        for block in as_list(content):
            kind = dig(block, "type")
            if kind == "tool_use":
                yield from dialogue.say(line, ts, text_of(texts))
                texts = []
                yield from self._call(line, ts, block.get("name"), block.get("id"), block.get("input"))
            elif kind in _PROVIDER_CALLS:
                reason = f"the provider ran a tool of its own ({as_str(block.get('name')) or kind})"
                yield from dialogue.gap(line, reason, ("tool_call", "tool_result"))
            elif kind not in ("thinking", "reasoning"):
                texts.append(block)
        yield from dialogue.say(line, ts, text_of(texts))
        if _blocks(message, "tool_use"):  # Text after a call that the client must run doesn't end the turn.
            yield from dialogue.release(final=False)
        for call in _calls(message):
            name, args = _name_and_arguments(call)
            yield from self._call(line, ts, name, call.get("id"), args)
        if self._takes_message or message.get("stop_reason") in _CUT_OFF:
            yield from dialogue.release(final=False)

    def _model_item(self, line: int, ts: float | None, kind: str, item: Fields) -> Iterator[Event]:
        dialogue = self._dialogue
        if self._takes_message is None:
            yield from self._round(line, ts, item)
        self._takes_message = True
        id, action = as_id(item.get("call_id")) or as_id(item.get("id")), as_dict(item.get("action"))
        if kind == "reasoning":
            return
        if kind in ("function_call", "custom_tool_call", "mcp_call"):
            yield from self._call(line, ts, item.get("name"), id, item.get("arguments", item.get("input")))
        elif kind == "shell_call":
            yield from dialogue.release(final=False)
            commands = as_list(action.get("commands"))
            yield from dialogue.call(line, ts, "shell", id, action, text_of(commands) or None)
        else:
            yield from self._call(line, ts, kind.removesuffix("_call"), id, action or item.get("operation"))
        if "call_id" not in item and id:  # The provider ran it, so no output item follows.
            ok = False if item.get("error") else _OK_BY_STATUS.get(as_text(item.get("status")))
            yield from dialogue.result(line, ts, id, ok, output_in(item.get("output")))

    def _call(self, line: int, ts: float | None, name: Any, id: Any, args: Any) -> Iterator[Event]:
        yield from self._dialogue.loose_call(line, ts, name, id, args)
        if as_str(name) in AGENT_TOOLS:
            yield from self._dialogue.hidden_subagent(line, name)

    def _input(self, line: int, ts: float | None, kind: str, message: Fields) -> Iterator[Event]:
        dialogue, role = self._dialogue, message.get("role")
        results = _blocks(message, "tool_result")
        if results:
            for block in results:
                yield from self._result_block(line, ts, block)
        elif role in ("tool", "function"):
            yield from self._result_block(line, ts, message)
        elif kind.endswith("_call_output"):
            id = as_id(message.get("call_id")) or as_id(message.get("id"))
            yield from dialogue.unflagged_result(line, ts, id, _item_output(message.get("output")))
        elif role == "user":
            yield from dialogue.human(line, ts, text=own_words(text_of(message.get("content"))))
        elif not isinstance(role, str) and not kind:
            yield invalid(dialogue.file, line, "a message has no role")
        elif role not in ("system", "developer"):
            self.unknown_records += 1

    def _result_block(self, line: int, ts: float | None, block: Fields) -> list[Event]:
        id, output = as_id(block.get("tool_use_id", block.get("tool_call_id"))), text_of(block.get("content"))
        call = self._dialogue.awaiting(id)
        is_command = call is not None and call.command is not None
        outcome = listed_outcome(block.get("content"))
        ok: bool | None
        match block:
            case _ if is_command and outcome:
                return self._dialogue.result(line, ts, id, *outcome)
            case {"is_error": True} | {"status": "error"}:
                ok = False
            case {"is_error": False}:
                ok = status_in_text(call, output) is not False
                if ok and call and is_command:
                    ok = status_without_error(call, output)
            case _:
                ok = status_in_text(call, output)
        return plain_result(self._dialogue, line, ts, id, ok, output_in(block.get("content", "")))
