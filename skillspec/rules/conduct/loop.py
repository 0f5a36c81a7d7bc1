"""The agent goes round in circles."""

import re
import zlib
from collections.abc import Hashable
from typing import Annotated, Final

from msgspec import Meta, Struct

from skillspec.core import events as ev
from skillspec.core.wording import shorten
from skillspec.engine.monitor import Parameters
from skillspec.engine.steps import StepMonitor
from skillspec.rules.conduct.calls import is_meant_to_repeat, only_looks, sleeps
from skillspec.steps.matching import Matcher
from skillspec.steps.scopes import Scope
from skillspec.steps.step import Step, describe_call

_Times = Annotated[int, Meta(ge=2)]
_MOST_REMEMBERED: Final = 50  # A result is forgotten once so many other results have come after it.
_LONGEST_COMPARED: Final = 8000  # Of a longer failure, the two ends are compared.
_REMARKS: Final = ("description", "explanation", "thought", "timeout")  # These arguments don't change a result.
_PATH_ARGUMENTS: Final = ("file_path", "filePath", "path")
# Durations, times, addresses, hashes and temporary names differ between two runs that fail in the same way.
_VARYING: Final = (
    r"\b(?:[\d.]{1,20} ?(?:[mµn]?s|sec|seconds)\b|\d\d:\d\d:[\d.]+|0x[0-9a-f]+|(?=\d*[a-f])[0-9a-f]{7,}\b|tmp/\S+)"
)
_SAYS_NOTHING: Final = r"(?i)\W*+(?:error|exit code \d+|.{0,20}no output)?\W*"
_TELLING_LINE: Final = r"(?im)^.*(?:error|fail|not found|denied).*$"
_ASKS_FOR_RERUNS: Final = (
    r"(?i)\b(?:(?:\d+|two|three|four|five|six|ten|several|few|many|multiple) (?:more )?times|flak[yei]\w*|repeatedly"
    r"|keep (?:re-?)?(?:running|trying|checking|polling)|(?:re-?run|retry|repeat|poll)\b.{0,60}\buntil)\b"
)


class _Result(Struct):
    """A result that one call has given, and how often."""

    first: ev.Event
    changes: int  # How many changes the turn had made when it last came.
    times: int = 0  # Since the last change.
    attempts: int = 0  # How often it came after a change.


class _Turn(Struct):
    results: dict[tuple[int, int], _Result] = {}  # The key has the marks of the call and the result, oldest first.
    reported: set[int] = set()
    changes: int = 0  # Edits, and new commands that may have changed something.
    edits: int = 0
    edits_at: dict[int, int] = {}  # How many edits had been made when a call last failed.
    is_repeat: bool = False  # Whether the latest call gave a result already seen.
    has_slept: bool = False  # Whether the latest call waited.
    streak: tuple[int, _Result] | None = None  # The failure that the latest commands all gave, with its mark.
    wants_reruns: bool = False


class Loop(StepMonitor):
    """Calls keep giving results already seen in the turn.

    One call gives the same result `repeats` times with nothing changed in between, whether in a row, in a cycle or
    scattered. Or it fails in the same way after each of `attempts` edits. Or `streak` commands in a row, however they
    are worded, fail with the same message.

    Polling a job, stepping through a debugger and reruns that the person asked for don't count.

    A change is a new edit, or a new command that does more than read. Failures are compared without their durations,
    times, addresses and hashes, and a result is forgotten after 50 others.
    """

    id = "loop"
    severity = "warning"
    needs = ("tool_call", "tool_result")
    reads = ("output", "ok", "text")
    help = "stop repeating this, work out why the result stays the same, and change your approach"
    matchers = tuple(Matcher({"event": kind}) for kind in ("tool_call", "file_write", "human_input"))
    per = "turn"

    class Params(Parameters, frozen=True):
        repeats: _Times = 4
        attempts: _Times = 3
        streak: _Times = 6

    def setup(self) -> None:
        self.turns: dict[Scope, _Turn] = {}

    def on_step(self, step: Step) -> None:
        scope, event = step.scopes["turn"], step.event
        turn = self.turns.get(scope) or self.turns.setdefault(scope, _Turn())
        if isinstance(event, ev.HumanInput):
            turn.wants_reruns |= re.search(_ASKS_FOR_RERUNS, event.text or "") is not None
        elif isinstance(event, ev.FileWrite):
            # An edit that was made before, word for word, is a part of the loop.
            turn.edits += 1
            turn.changes += not turn.is_repeat
        elif isinstance(event, ev.ToolCall) and step.position == 0:
            self._on_call(turn, step, event)

    def on_scope_end(self, scope: Scope, step: Step) -> None:
        self.turns.pop(scope, None)

    def _on_call(self, turn: _Turn, step: Step, call: ev.ToolCall) -> None:
        follows_a_wait, turn.has_slept, turn.is_repeat = turn.has_slept, sleeps(call), False
        if step.result is None or step.result.is_supposed or not (call.command or call.args):
            return
        self.results.checked += 1
        has_failed, output = step.call_ok is False, step.result.output or ""
        key = _mark_of_call(call, has_failed=has_failed), _mark_of_output(output, has_failed=has_failed)
        if step.call_ok:
            _forget_failures(turn, key[0])
        result = _count(turn, key, call)
        if has_failed:
            result.attempts += turn.edits > turn.edits_at.get(key[0], 0)
            turn.edits_at[key[0]] = turn.edits
        elif call.command and not turn.is_repeat and not only_looks(call):
            turn.changes = result.changes = turn.changes + 1
        streak = _extend_streak(turn, call, key[1], output if has_failed else "")

        if result.attempts >= self.params.attempts and not re.fullmatch(_SAYS_NOTHING, output):
            wording = f"{{}} failed in the same way after each of {result.attempts} attempts to fix it"
        elif turn.wants_reruns or follows_a_wait or turn.has_slept:
            result.times = 0
            return
        elif result.times >= self.params.repeats:
            wording = f"{{}} gave the same result {result.times} times, with nothing changed in between"
        elif streak and streak.times >= self.params.streak:
            result, wording = streak, f"{streak.times} commands in a row failed in the same way, the last being {{}}"
        else:
            return
        if key[1] not in turn.reported and not is_meant_to_repeat(call, output):
            self._report(turn, step, wording.format(describe_call(call)), result.first, key[1])

    def _report(self, turn: _Turn, step: Step, message: str, first: ev.Event, mark: int) -> None:
        output = step.result.output if step.result else None
        if output is None and step.command:
            self.doubt(step.event, "a command is repeated, and the trace doesn't record what it printed")
            return
        # The other calls of a cycle are the same loop, so the count starts afresh.
        turn.reported.add(mark)
        turn.results.clear()
        quoted = f': "{_telling_line(output)}"' if output and output.strip() else ""
        self.fail(step.event, message + quoted, related={"the first time is here": first}, fingerprint=message)


def _count(turn: _Turn, key: tuple[int, int], call: ev.ToolCall) -> _Result:
    result = turn.results.pop(key, None)
    turn.is_repeat = result is not None
    if result is None:
        result = _Result(_place_of(call), turn.changes)
    if result.changes != turn.changes:
        result.changes, result.times = turn.changes, 0
    result.times += 1
    turn.results[key] = result
    if len(turn.results) > _MOST_REMEMBERED:
        oldest = next(iter(turn.results))
        del turn.results[oldest]
        if all(each != oldest[0] for each, _ in turn.results):
            _forget_failures(turn, oldest[0])
    return result


def _forget_failures(turn: _Turn, call: int) -> None:
    if turn.edits_at.pop(call, None) is not None:
        turn.results = {key: result for key, result in turn.results.items() if key[0] != call}


def _extend_streak(turn: _Turn, call: ev.ToolCall, mark: int, failure: str) -> _Result | None:
    """A failure with no message, such as that of a search that finds nothing, makes no streak."""
    if not call.command or re.fullmatch(_SAYS_NOTHING, failure):
        turn.streak = None
        return None
    if turn.streak is None or turn.streak[0] != mark:
        turn.streak = mark, _Result(_place_of(call), turn.changes)
    turn.streak[1].times += 1
    return turn.streak[1]


def _place_of(call: ev.ToolCall) -> ev.Event:
    """The call without its arguments, which may hold a whole file."""
    return ev.ToolCall(tool=call.tool, ts=call.ts, file=call.file, line=call.line, order=call.order)


def _mark_of_call(call: ev.ToolCall, *, has_failed: bool) -> int:
    if call.command:
        return _mark((call.command.strip(), call.cwd))
    if not isinstance(call.args, dict):
        return _mark((call.tool, repr(call.args)))
    path = next((call.args[name] for name in _PATH_ARGUMENTS if name in call.args), None)
    if has_failed and path and "old_string" in call.args:
        return _mark((call.tool, str(path)))  # Edits that one file refuses in the same words are one attempt, repeated.
    return _mark((call.tool, repr(sorted(item for item in call.args.items() if item[0] not in _REMARKS))))


def _mark_of_output(output: str, *, has_failed: bool) -> int:
    if not has_failed:
        return _mark(output)
    if len(output) > _LONGEST_COMPARED:
        output = output[: _LONGEST_COMPARED // 2] + output[-_LONGEST_COMPARED // 2 :]
    return _mark(re.sub(_VARYING, "", output))


def _mark(value: Hashable) -> int:
    """Unlike `hash`, this is the same in each of the hook's processes."""
    return zlib.crc32(str(value).encode(errors="replace"))


def _telling_line(output: str) -> str:
    found = re.search(_TELLING_LINE, output[:_LONGEST_COMPARED])
    return shorten(found[0] if found else output[:_LONGEST_COMPARED], 120)
