"""SWE-agent's `.traj` files. Each step is one model response, one command line and what it printed.

Limits: It records `cwd` and `created`, but no times, exit codes or `branch`. The prompt is the issue's text, a tool is
the first word of an action, and a file's length comes from the editor's banner.
"""

import re
from collections.abc import Iterator
from typing import Any, Final

from skillspec.core.events import (
    TRACE_VERSION,
    Event,
    Message,
    TraceDamage,
    TraceStart,
)
from skillspec.readers.common.dialogue import Dialogue
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_count,
    as_dicts,
    as_str,
    as_text,
    containers,
    decoded,
    dig,
    invalid,
    session_name,
    text_of,
)
from skillspec.readers.decoding.source import Source
from skillspec.readers.swe_agent.window import Window, words_of

RECORDS: Final = (
    "session_start",
    "round",
    "tool_call",
    "tool_result",
    "message",
    "ask_user",
    "human_input",
    "file_write",
)

_WINDOW_TOOLS: Final = ("open", "create", "edit", "insert", "append", "str_replace_editor")
_OTHER_TOOLS: Final = ("goto", "scroll_up", "scroll_down", "find_file", "search_dir", "search_file", "filemap")
_EDITOR_DID_IT: Final = re.compile(r"File created|The file .+ has been edited|Last edit to|Here's the ")


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    for number, (line, run, steps) in enumerate(containers(source, "trajectory"), 1):
        if isinstance(run, TraceDamage):
            yield run
        elif isinstance(dig(run, "trajectory"), list):
            dialogue = Dialogue(source.name, session_name(source, number), wanted=source.wanted)
            yield from _run(dialogue, line, run, steps)
        else:
            yield invalid(source.name, line, "the record has no `trajectory` list")


def _run(dialogue: Dialogue, first_line: int, run: Fields, steps: list[tuple[int, Any]]) -> Iterator[Event]:
    window = Window(dialogue)
    yield from dialogue.start(first_line, None, cwd=_first_folder(steps[0][1]) if steps else None)
    yield from dialogue.human(first_line, None, "goal", _task_of(run))
    for number, (line, step) in enumerate(steps, 1):
        yield from dialogue.round(line, None)
        if isinstance(dig(step, "action"), str):
            yield from _step(dialogue, window, line, f"step-{number}", step)
        else:
            yield invalid(dialogue.file, line, "the step has no `action` text")
    last_line = steps[-1][0] if steps else first_line
    yield from missing_rounds(dialogue, last_line, run.get("info"), len(steps))


def _task_of(run: Fields) -> str | None:
    for message in as_dicts(run.get("history")):
        if message.get("role") == "user" and not message.get("is_demo"):
            return own_words(text_of(message.get("content")))
    return None


def _folder_of(step: Any) -> str | None:
    """Old files give the state before the step, as text. New ones give the state after it."""
    return as_str(dig(decoded(dig(step, "state")), "working_dir"))


def _first_folder(step: Any) -> str | None:
    has_moved = isinstance(dig(step, "state"), dict) and as_text(step.get("action")).lstrip().startswith("cd ")
    return None if has_moved else _folder_of(step)


def missing_rounds(dialogue: Dialogue, line: int, info: Any, rounds: int) -> list[Event]:
    """A run's own count of model calls shows whether its trajectory leaves some out."""
    calls = as_count(dig(info, "model_stats", "api_calls"))
    if calls is None or calls <= rounds:
        return []
    return dialogue.gap(line, f"the model was called {calls} times, and the trajectory shows {rounds}", ("round",))


def _step(dialogue: Dialogue, window: Window, line: int, id: str, step: Fields) -> Iterator[Event]:
    action, printed = step["action"].strip(), as_text(step.get("observation"))
    if as_text(step.get("thought")):
        yield dialogue.stamp(Message(text=step["thought"]), line)
    directory = _folder_of(step) or dialogue.cwd
    if isinstance(step.get("state"), str):
        dialogue.cwd = directory
    elif not dialogue.cwd:
        dialogue.cwd = _first_folder(step)
    match action.split(maxsplit=1):
        case ["str_replace_editor", *_] if args := _editor_arguments(action):
            yield from dialogue.call(line, None, "str_replace_editor", id, args)
            yield from dialogue.result(line, None, id, _editor_succeeded(printed), printed)
        case [tool, *_] if tool in _WINDOW_TOOLS:
            yield from dialogue.call(line, None, tool, id, {"command": action})
            yield from window.result(line, id, tool, action, printed)
        case [tool, *_]:
            command = None if tool in _OTHER_TOOLS else action
            yield from dialogue.call(line, None, tool, id, {"command": action}, command)
            yield from dialogue.result(line, None, id, None, as_str(step.get("observation")))
            if command is None:
                window.scrolled(printed)
    dialogue.cwd = directory


def _editor_arguments(action: str) -> Fields:
    words = words_of(action)
    if len(words) < 3:
        return {}
    args, rest = {}, iter(words[3:])
    for word in rest:
        if word.startswith("--"):
            name, has_value, value = word[2:].partition("=")
            args[name] = value if has_value else next(rest, "")
    return {**args, "command": words[1], "path": words[2]}


def _editor_succeeded(printed: str) -> bool | None:
    if _EDITOR_DID_IT.match(printed.lstrip()):
        return True
    failures = ("No replacement", "Invalid", "File already exists", "The path", "Parameter", "usage", "Ran into")
    return False if printed.lstrip().startswith(failures) else None
