"""mini-swe-agent's trajectories: a bare message list, or from v1 on an object with `messages`.

The agent has only a shell, so it records no file events.

Limits: The agent has only a shell, and the prompt is the task's text. Old files have no times. `cwd` is known if its
settings name one, and there is no `branch`. In a batch that submits the work, the earlier commands have an unknown
status.
"""

import re
from collections.abc import Iterator
from typing import Any, Final

from skillspec.core.events import TRACE_VERSION, Event, Message, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.dialogue import Dialogue
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.loose_json import (
    Fields,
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
    token_counts,
)
from skillspec.readers.decoding.source import Source
from skillspec.readers.swe_agent.reader import missing_rounds

RECORDS: Final = ("session_start", "round", "tool_call", "tool_result", "message", "ask_user", "human_input")

_BLOCKS: Final = (("```mswea_bash_command", "\n```"), ("<mswea_bash_command>", "</mswea_bash_command>"))
_OLD_BLOCK: Final = ("```bash", "\n```")
_RETURN_CODE: Final = re.compile(r'(?:<returncode>|^\{\s*"returncode": )(-?\d{1,9})')
_SUBMIT: Final = "COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
_REJECTED: Final = ("Command not executed", "Commands not executed")
_FROM_A_PERSON: Final = (*_REJECTED, "Interrupted by user", "The user added a new task")
_BEFORE_THEIR_WORDS: Final = re.compile(
    r"(?:Commands? not executed\. [^:]*|Interrupted by user|The user added a new task): "
)


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    bare: list[tuple[int, Any]] = []  # These are an old file's messages, and any damage.
    runs = 0
    for line, record, messages in containers(source, "messages"):
        if as_dict(record).keys().isdisjoint(("messages", "trajectory_format")):
            bare.append((line, record))
        elif isinstance(record.get("messages"), list):
            runs += 1
            yield from _trajectory(source, runs, line, as_dict(record.get("info")), messages)
        else:
            yield invalid(source.name, line, "the trajectory has no list of `messages`")
    if all(isinstance(row, TraceDamage) for _, row in bare):
        yield from (row for _, row in bare)
    else:
        yield from _trajectory(source, runs + 1, 1, {}, bare)


def _trajectory(
    source: Source, number: int, first_line: int, info: Fields, rows: list[tuple[int, Any]]
) -> Iterator[Event]:
    run = _Run(source, info, session_name(source, number))
    times = (_time(as_dict(row)) for _, row in rows)
    yield from run.dialogue.start(first_line, next((ts for ts in times if ts is not None), None), cwd=run.dialogue.cwd)
    line = 1
    for line, row in rows:
        yield from [row] if isinstance(row, TraceDamage) else run.feed(line, as_dict(row))
    yield from missing_rounds(run.dialogue, line, info, run.rounds)


class _Run:
    def __init__(self, source: Source, info: Fields, session: str) -> None:
        cwd = as_str(dig(info, "config", "environment", "cwd"))
        self.dialogue = Dialogue(source.name, session, cwd=cwd or None, wanted=source.wanted)
        self.rounds = 0
        self._source = source

    def feed(self, line: int, row: Fields) -> Iterator[Event]:
        extra, ts = as_dict(row.get("extra")), _time(row)
        match row:
            case {"role": "assistant"} | {"object": "response"}:
                yield from self._response(line, ts, row, extra)
            case {"extra": {"interrupt_type": "FormatError"}}:  # v2 keeps the complaint, and drops the response.
                yield from self._round(line, ts, as_dict(extra.get("response")))
            case {"role": "user" | "tool"} | {"type": "function_call_output"}:
                yield from self._reply(line, ts, row, extra)
            case {"role": "exit", "extra": {"exit_status": "Submitted"}}:
                yield from self._submitted(line, ts, text_of(row.get("content")))
            case _ if isinstance(row.get("role") or row.get("type"), str):
                self._source.unknown_records += row.get("role") not in ("system", "exit")
            case _:
                yield invalid(self.dialogue.file, line, "the message has no `role`")

    def _submitted(self, line: int, ts: float | None, submission: str) -> Iterator[Event]:
        """A batch ends at the command that submits. The earlier results are dropped, and later commands never run."""
        calls = self.dialogue.open.copy()
        submitting = [at for at, call in enumerate(calls) if len(calls) == 1 or _SUBMIT in as_text(call.command)]
        for at in range(len(calls)):
            if submitting == [at]:
                yield from self.dialogue.result(line, ts, None, True, submission)
            else:
                never_ran = bool(submitting) and at > submitting[-1]
                yield from self.dialogue.result(line, ts, None, None, denied=never_ran)

    def _round(self, line: int, ts: float | None, response: Fields) -> list[Event]:
        self.rounds += 1
        return self.dialogue.round(line, ts, *token_counts(response.get("usage")))

    def _response(self, line: int, ts: float | None, row: Fields, extra: Fields) -> Iterator[Event]:
        self.dialogue.open.clear()
        yield from self._round(line, ts, as_dict(extra.get("response")) or row)
        output = as_dicts(row.get("output"))
        text = "".join(text_of(item.get("content")) for item in [row, *output] if item.get("type") != "reasoning")
        if text:
            yield self.dialogue.stamp(Message(text=text), line, ts)
        for number, (id, args) in enumerate(_actions(row, extra, text), 1):
            yield from self.dialogue.call(line, ts, "bash", id or f"step-{self.rounds}.{number}", args)
            if self.dialogue.open[-1].command is None:
                yield invalid(self.dialogue.file, line, "the action has no `command` text")

    def _reply(self, line: int, ts: float | None, row: Fields, extra: Fields) -> Iterator[Event]:
        text = text_of(first_of(row, "content", "output"))
        interruption = as_text(extra.get("interrupt_type"))
        if interruption.startswith("User") or text.startswith(_FROM_A_PERSON) or extra.get("actions"):
            refused = interruption == "UserRejection" or text.startswith(_REJECTED)
            notice = _BEFORE_THEIR_WORDS.match(text)
            words = text[notice.end() :] if notice else text
            yield from self.dialogue.human(line, ts, "refusal" if refused else None, words)
            while self.dialogue.open and refused:
                yield from self.dialogue.result(line, ts, None, False, denied=True)
        elif not self.rounds and row.get("role") == "user":
            yield from self.dialogue.human(line, ts, "goal", own_words(text))
        elif self.dialogue.open:
            yield from self._result(line, ts, as_id(first_of(row, "tool_call_id", "call_id")), text, extra)

    def _result(self, line: int, ts: float | None, id: str | None, text: str, extra: Fields) -> list[Event]:
        if not self.dialogue.awaiting(id):
            id = None
        stated = _RETURN_CODE.search(text[:2000])
        code = extra.get("returncode", int(stated[1]) if stated else None)
        denied = extra.get("exception_info") == "action was not executed"
        # The command that submits is cut off by the exit, and is padded with this same notice.
        if denied and _SUBMIT in as_text(self.dialogue.open[0].command):
            denied, code = False, None
        ok = code == 0 if type(code) is int else None
        return self.dialogue.result(line, ts, id, ok, _output(text, extra), denied=denied)


def _time(row: Fields) -> float | None:
    return seconds_or_none(as_dict(row.get("extra")).get("timestamp", row.get("timestamp")))


def _actions(row: Fields, extra: Fields, text: str) -> list[tuple[str | None, Any]]:
    """Each command's call id and arguments."""
    if isinstance(extra.get("actions"), list):
        actions = as_dicts(extra["actions"])
        return [(as_id(action.get("tool_call_id")), {"command": action.get("command")}) for action in actions]
    calls = as_dicts(row.get("tool_calls"))
    if calls:
        return [(as_id(call.get("id")), dig(call, "function", "arguments")) for call in calls]
    commands = [each for marks in _BLOCKS for each in _between(text, *marks)] or _between(text, *_OLD_BLOCK)
    # With any other number of blocks the agent runs none, and asks again.
    return [(None, {"command": commands[0]})] if len(commands) == 1 else []


def _between(text: str, opening: str, closing: str) -> list[str]:
    found = []
    start = text.find(opening)
    while start >= 0:
        end = text.find(closing, start + len(opening))
        if end < 0:
            break
        found.append(text[start + len(opening) : end].strip())
        start = text.find(opening, end + len(closing))
    return found


def _output(text: str, extra: Fields) -> str:
    match extra:
        case {"raw_output": str(raw)}:
            return raw
    _, opened, rest = text.partition("<output>\n")
    return rest.rsplit("</output>", 1)[0] if opened else text
