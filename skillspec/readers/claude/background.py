"""A command that runs in the background gets its status and output from a later poll or notification.

Its result keeps its place, at the command's start. That is true to the order of events only while the agent does
nothing but wait, so any other command ends the wait and leaves the status unknown.
"""

import re
from typing import Final

from skillspec.core.events import ToolCall, ToolResult
from skillspec.readers.common.claude_words import tagged
from skillspec.readers.decoding.loose_json import as_dict

POLLS: Final = frozenset({"TaskOutput", "BashOutput"})

_STARTED: Final = r"Command [^\n]{0,120}?background[^\n]{0,40}?ID: (\w+)"
_ONLY_WAITS: Final = r"(?:sleep [\d.]+[sm]?(?: ?(?:&&|;) ?|\Z))?(?:(?:cat|tail)(?: [\w./~-]+)+)?"
_LONGEST_WAIT: Final = 300  # In characters.
_EXIT_CODE: Final = r"exit code (-?\d{1,9})\)?\.?\Z"


class Background:
    def __init__(self) -> None:
        self.awaited: dict[str, ToolResult] = {}  # The key is the task's id.
        self._printed: dict[str, str] = {}

    def called(self, call: ToolCall) -> None:
        if not self.awaited or call.command is None:
            return
        if len(call.command) > _LONGEST_WAIT or not re.fullmatch(_ONLY_WAITS, call.command):
            self.give_up()

    def returned(self, result: ToolResult) -> None:
        """Take a result with no status. If it only says that the command has started, that is not its output."""
        started = re.match(_STARTED, result.output or "")
        if started:
            result.output = None
            self.awaited[started[1]] = result

    def polled(self, call: ToolCall, text: str) -> None:
        args = as_dict(call.args)
        task = str(args.get("task_id") or args.get("bash_id"))
        if task not in self.awaited:
            return
        printed = "\n".join(filter(None, (tagged(text, tag) for tag in ("output", "stdout", "stderr"))))
        if call.tool == "BashOutput":  # It gives only what is new.
            printed = self._printed[task] = f"{self._printed.get(task, '')}\n{printed}".strip()
        heading = re.split("<(?:output|stdout|stderr)>", text, maxsplit=1)[0]
        code = tagged(heading, "exit_code")
        if code:
            result = self.awaited.pop(task)
            result.ok = code == "0"
            if not args.get("filter"):
                result.output = printed

    def notified(self, text: str) -> None:
        """The result stays awaited, since a poll may still bring its output."""
        result = self.awaited.get(tagged(text, "task-id") or tagged(text, "shell-id"))
        exited = re.search(_EXIT_CODE, tagged(text, "summary"))
        if result and exited:
            result.ok = exited[1] == "0"

    def give_up(self) -> None:
        self.awaited.clear()
        self._printed.clear()
