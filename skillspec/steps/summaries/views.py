"""Follow a command's output through pipes and logs, to see how much of it reaches the call's result."""

import re
from collections.abc import Iterator, Sequence
from typing import Final

from msgspec import Struct

from skillspec.shell.command import UNKNOWN, Command, operands_of

_GREPS: Final = ("grep", "egrep", "rg")
_GREP_TAKES_VALUE: Final = "-A -B -C -e --regexp"
_HARMLESS_GREP_OPTION: Final = r"-[EFaivwe]*(?:[ABC]\d*)?|--(?:colou?r.*|line-buffered|regexp|text)?"
_SHOWS_A_FILE: Final = ("cat", "head", "tail", *_GREPS)
_DEFAULT_LINES: Final = 10
_MOST_REPEATS: Final = 3  # With no more than these, and none on a group, a user's regex can't be slow.


class View(Struct, frozen=True):
    """One way in which a command's output is shown."""

    position: int  # This is the index of the command that prints it.
    filters: tuple[Command, ...]

    def keeps(self, line: str) -> bool:
        """Whether such a line is sure to get through every filter, leaving aside where it stands."""
        return all(_keeps(each, line) for each in self.filters)

    def reaches_the_end(self, lines_shown: int) -> bool:
        """Whether the last lines get through. `head` has cut nothing if it had lines to spare."""
        for each in self.filters:
            if each.program in _GREPS:
                if not _is_plain_grep(each):
                    return False
            elif each.program == "head":
                if each is not self.filters[-1] or lines_shown >= _line_count(each):
                    return False
            elif each.program not in ("cat", "tee", "tail", "uniq"):
                return False
        return True

    def reaches_the_start(self, lines_shown: int) -> bool:
        return all(lines_shown < _line_count(each) for each in self.filters if each.program == "tail")


def views_of(commands: Sequence[Command], position: int) -> Iterator[View]:
    filters = _filters_of(commands, position)
    if not any(_file_written_by(each) for each in (commands[position], *filters)):
        yield View(position, filters)

    for count, writer in enumerate((commands[position], *filters)):
        logs = {each.path for each in writer.outputs if each.is_stdout and not each.appends}
        if writer.program == "tee" and "-a" not in writer.words:
            logs.update(operands_of(writer.words[1:]))
        for at in range(position + count + 1, len(commands)):
            reader = commands[at]
            logs -= {_file_written_by(reader)}
            if reader.program in _SHOWS_A_FILE and not logs.isdisjoint((reader.words[-1], *reader.inputs)):
                yield View(at, (*filters[:count], reader, *_filters_of(commands, at)))


def _filters_of(commands: Sequence[Command], position: int) -> tuple[Command, ...]:
    """These include the filters of a group that the command is in, as in `(cd web && jest) | tail`."""
    return tuple(each for each in commands[position + 1 :] if each.pipeline <= position)


def _file_written_by(command: Command) -> str | None:
    return next((each.path for each in command.outputs if each.is_stdout), None)


def _line_count(command: Command) -> int:
    """It is 0 where `head` or `tail` counts something else."""
    options = " ".join(word for word in command.words[1:] if re.match(r"[-+\d]", word))
    if not options:
        return _DEFAULT_LINES
    found = re.fullmatch(r"(?:-n ?|--lines[= ]|-)(\d{1,9})", options)
    return int(found[1]) if found else 0


def _is_plain_grep(grep: Command) -> bool:
    """Whether it prints whole lines, unchanged and to the end."""
    return all(re.fullmatch(_HARMLESS_GREP_OPTION, word) for word in grep.words if word.startswith("-"))


def _keeps(command: Command, line: str) -> bool:
    if command.program not in _GREPS:
        return True
    args = command.words[1:]
    letters = "".join(word for word in args if re.fullmatch(r"-\w+", word))
    patterns = [args[at + 1] for at, word in enumerate(args[:-1]) if word in ("-e", "--regexp")]
    patterns = patterns or operands_of(args, _GREP_TAKES_VALUE)[:1]
    if "F" in letters:
        patterns = list(map(re.escape, patterns))
    elif command.program == "grep" and "E" not in letters:
        patterns = list(map(_from_basic_regex, patterns))
    pattern = "|".join(patterns)
    is_risky = len(re.findall(r"[*+?]", pattern)) > _MOST_REPEATS or re.search(r"\)[*+]|\{|\[\[", pattern)
    if is_risky or UNKNOWN in pattern:
        return False
    if "w" in letters:
        pattern = rf"\b(?:{pattern})\b"
    try:
        matches = re.search(pattern, line, re.IGNORECASE if "i" in letters else 0) is not None
    except (re.error, RecursionError):
        return False
    return matches != ("v" in letters)


def _from_basic_regex(pattern: str) -> str:
    """In grep's basic syntax, these characters are special only after a backslash."""
    return re.sub(r"(\\?)([|(){}+?])", lambda found: found[2] if found[1] else f"\\{found[2]}", pattern)
