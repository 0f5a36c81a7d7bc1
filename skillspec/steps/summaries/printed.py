"""Give each known tool of a line the part of the output that is its own, and read its status there."""

import re
from collections.abc import Sequence
from typing import Final

from msgspec import Struct

from skillspec.core.truth import Truth
from skillspec.shell.command import Command
from skillspec.steps.summaries import signs
from skillspec.steps.summaries.echoes import Echoes
from skillspec.steps.summaries.tools import TOOLS, Tool, kinds_of_task, tool_of
from skillspec.steps.summaries.views import View, views_of

_ANY_ERROR: Final = "sh: 1: something: not found"
# With one of these in the line, a command's output may go elsewhere, or come too late.
_DIVERTS_OUTPUT: Final = r"\$\(|`|(?<![&>|])&(?![&>])|\btimeout |\bexit(?: \d|;)|(?:[)}]|done|exec) *\d?>"
# Another command may show an old summary if it reads a log, or a new one if it is a script that runs tests.
_SHOWS_LOGS: Final = ("cat", "head", "tail", "grep", "rg", "sed", "awk", "gh", "docker", "kubectl", "curl")
_A_LOG: Final = r"(?i)\b(?:logs?|out|output|txt|md|results?)\b"
_A_TEST_SCRIPT: Final = r"(?i)test|check|lint|\bci\b|verify|\.sh$"


class _Source(Struct, frozen=True):
    """A command that prints what a known tool does."""

    position: int
    view: View
    tools: tuple[Tool, ...]  # A runner comes first, and then those that its task may run.


class _Window(Struct, frozen=True):
    """The output of the commands between two echoes."""

    positions: range
    text: str

    @property
    def line_count(self) -> int:
        return len(self.text.strip("\n").split("\n"))


class Printed:
    def __init__(self, text: str, commands: Sequence[Command], tools: dict[int, Tool], output: str, echoes: Echoes):
        self._commands = commands
        self._output = output
        self._echoes = echoes
        self._has_ended = not signs.is_unfinished(output)
        self._is_diverted = bool(re.search(_DIVERTS_OUTPUT, text)) or any(c.is_followed and c.outputs for c in commands)
        # Some clients put all of the standard error before or after the standard output.
        self._is_in_order = text.count("2>&1") >= len(tools)
        self._sources = [
            _Source(position, view, _with_inner_tools(tool, commands[position]))
            for position, tool in tools.items()
            for view in views_of(commands, position)
        ]
        accounted_for = {source.view.position for source in self._sources} | tools.keys()
        self._strangers = [
            at for at, each in enumerate(commands) if at not in accounted_for and _may_print_a_summary(each, at)
        ]

    def status(self, position: int) -> Truth:
        """The status that the command's own words show."""
        statuses = {self._status_of(source) for source in self._sources if source.position == position}
        if False in statuses:
            return False
        return True if True in statuses else None

    def is_silent(self, position: int) -> bool:
        """Whether the command said nothing, and would have said something had it run and failed."""
        command = self._commands[position]
        if self._is_diverted or not self._has_ended or any(not each.is_stdout for each in command.outputs):
            return False
        return any(self._is_silent(source) for source in self._sources if source.position == position)

    def _is_silent(self, source: _Source) -> bool:
        tool = source.tools[0]
        window = self._window(source, tool)
        hides_success = any(each.program == "grep" for each in source.view.filters) and tool.kind == "test"
        if not (tool.is_quiet or hides_success):
            return False
        if not source.view.keeps(_ANY_ERROR) or not self._shows_failures(source, tool, window):
            return False
        # A later command's output may have pushed this one's out of a `tail` that they share.
        if any(each.pipeline != self._commands[source.position].pipeline for each in source.view.filters):
            return source.view.position != source.position and not signs.lines_of(window.text)
        others = {each for other in self._sources if other is not source for each in other.tools}
        echoed = {found[0] for found in self._echoes.seen.values()}
        return all(_is_success_of(others, line) for line in signs.lines_of(window.text) if line not in echoed)

    def _status_of(self, source: _Source) -> Truth:
        statuses = {tool: self._status_as(source, tool) for tool in source.tools}
        if False in statuses.values():
            return False
        passed = {tool.kind for tool, status in statuses.items() if status}
        runner = source.tools[0]
        if not passed or runner.kind != "runner":
            return bool(passed) or None
        window = self._window(source, runner)
        if signs.has_failure(signs.signs_in(window.text, runner)):
            return None  # One of the line's runners failed, and it may be this one.
        kinds = kinds_of_task(self._commands[source.position])
        # A task of several steps may fail in one that we don't know, and only the runner would say so.
        return kinds == ("test",) or self._shows_failures(source, runner, window) or None

    def _status_as(self, source: _Source, tool: Tool) -> Truth:
        window = self._window(source, tool)
        found = signs.signs_in(window.text, tool)
        if not found or any(at in window.positions for at in self._strangers):
            return None
        rivals = [each for each in self._sources if each.view.position in window.positions and _overlap(each, tool)]
        if any(each.position != source.position for each in rivals):
            return self._share_of(source, rivals, tool, window)
        if self._commands[source.position].in_loop and signs.has_failure(found):
            return False
        return signs.verdict(found, self._shows_failures(source, tool, window))

    def _share_of(self, source: _Source, rivals: list[_Source], tool: Tool, window: _Window) -> Truth:
        """Several commands print in one form. Their summaries are in order, if each can be seen to have one."""
        found = signs.signs_in(window.text, tool)
        if not tool.passed:
            return False if signs.has_failure(found) and self._stopped_the_rest(source, rivals, window) else None
        # A compiler that passes prints none of a test runner's summaries, but one that fails may print its errors.
        relatives = [each.tools[0] for each in rivals if tool not in each.tools and each.tools[0].passed]
        if "passed" in found and any(signs.has_failure(signs.signs_in(window.text, each)) for each in relatives):
            return None
        rivals = [each for each in rivals if tool in each.tools]
        commands = [self._commands[each.position] for each in rivals]
        if "cut" in found or not all(self._shows_failures(each, tool, window) for each in rivals):
            return None
        summaries = [sign == "passed" for sign in found if sign in ("passed", "failed", "fatal")]
        if all(summaries) and signs.has_failure(found):
            return None
        if len(rivals) == 1 and summaries:
            return signs.verdict(found, shows_failures=True)
        if all(summaries) and len(summaries) > len(rivals) and tool.has_parts:
            known = {each for other in self._sources for each in other.tools}
            return all(_is_success_of(known, line) for line in signs.lines_of(window.text)) or None

        has_many = any(each.in_loop or (tool.has_parts and not _names_one_package(each)) for each in commands)
        if not summaries or len(summaries) > len(rivals) or (has_many and not all(summaries)):
            return None
        last_to_run = rivals[len(summaries) - 1].position
        were_skipped = all(last_to_run in each.requires and not summaries[-1] for each in commands[len(summaries) :])
        turn = rivals.index(source)
        return summaries[turn] if were_skipped and turn < len(summaries) else None

    def _stopped_the_rest(self, source: _Source, rivals: list[_Source], window: _Window) -> bool:
        """In `go build && go test`, an error is the build's if the tests have no summary."""
        for rival in rivals:
            tool = rival.tools[0]
            if rival.position == source.position:
                continue
            if source.position not in self._commands[rival.position].requires or not tool.passed:
                return False
            if set(signs.signs_in(window.text, tool)) - {"trouble"} or not self._shows_failures(rival, tool, window):
                return False
        return True

    def _shows_failures(self, source: _Source, tool: Tool, window: _Window) -> bool:
        if not self._has_ended or not source.view.reaches_the_end(window.line_count):
            return False
        if tool.commands == "dotnet test" and not source.view.reaches_the_start(window.line_count):
            return False  # Its last summary says nothing of the projects before.
        return all(map(source.view.keeps, tool.samples))

    def _window(self, source: _Source, tool: Tool) -> _Window:
        seen = self._echoes.seen if self._is_in_order or not tool.uses_stderr else {}
        if not seen:
            return _Window(range(len(self._commands)), self._output)
        position = source.view.position
        before = max((at for at in seen if at < position), default=-1)
        after = min((at for at in seen if at > position), default=len(self._commands))
        start = seen[before].end() if before in seen else 0
        end = seen[after].start() if after in seen else len(self._output)
        return _Window(range(before + 1, after), self._output[start:end])


def failing_line(command: Command, output: str) -> str:
    """For messages: the first line that shows the command's failure, or nothing. A runner's own says the least."""
    tool = tool_of(command)
    if tool is None:
        return ""
    text = signs.plain(output)
    lines = (signs.failing_line(text, each) for each in reversed(_with_inner_tools(tool, command)))
    return next(filter(None, lines), "")


def _with_inner_tools(tool: Tool, command: Command) -> tuple[Tool, ...]:
    if tool.kind != "runner":
        return (tool,)
    kinds = kinds_of_task(command)
    return (tool, *(each for each in TOOLS if each.kind in kinds))


def _overlap(source: _Source, tool: Tool) -> bool:
    """Whether the source may print the tool's lines. `go test` also prints the errors that `go build` does."""
    family = tool.commands.split()[0]
    if family in ("go", "cargo"):
        return any(each.commands.split()[0] == family for each in source.tools)
    return tool in source.tools


def _names_one_package(command: Command) -> bool:
    packages = [word for word in command.forms_anywhere[-1] if word.startswith(".")]
    return command.program == "go" and len(packages) <= 1 and "..." not in "".join(packages)


def _is_success_of(tools: set[Tool], line: str) -> bool:
    return any(signs.signs_in(line, tool) == ["passed"] for tool in tools if tool.passed)


def _may_print_a_summary(command: Command, position: int) -> bool:
    if command.pipeline < position or command.is_followed or any(each.is_stdout for each in command.outputs):
        return False
    if command.program in _SHOWS_LOGS:
        return re.search(_A_LOG, " ".join(command.words[1:])) is not None
    is_script = len(command.forms) > 1 or "/" in "".join(command.words[:1])
    return is_script and re.search(_A_TEST_SCRIPT, command.words[0].rpartition("/")[2]) is not None
