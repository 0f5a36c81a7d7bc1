"""What a line's own `echo` commands show: where each command's output lies, and statuses."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Final

from msgspec import Struct

from skillspec.shell.command import UNKNOWN, Command

_ECHO: Final = r"""\becho\b(?:"[^"]*"|'[^']*'|[^;&|\n"'])*"""
_LAST_STATUS: Final = r"\$\?|\$\{\?\}"
_FIRST_OF_PIPE: Final = r"\$\{PIPESTATUS(?:\[0\])?\}|\$\{?pipestatus\[1\]"
_SEPARATOR: Final = r"[;\n]|&&|\|\|?"


class Echoes(Struct, frozen=True):
    seen: dict[int, re.Match[str]]  # Where each echo's text is in the output, by the echo's index.
    missing: set[int]  # The text of these is nowhere in it.


def find_echoes(commands: Sequence[Command], output: str) -> Echoes:
    alike: dict[str, list[int]] = defaultdict(list)
    for position, command in enumerate(commands):
        is_piped = any(each.pipeline <= position for each in commands[position + 1 :])
        if command.program == "echo" and not (command.outputs or command.in_loop or is_piped):
            alike[(command.printed() or "").strip()].append(position)
    alike.pop("", None)

    echoes = Echoes({}, set())
    for text, positions in alike.items():
        if text.count(UNKNOWN) > 1:
            continue
        pattern = re.escape(text).replace(UNKNOWN, r"(\d{1,3})")
        found = list(re.finditer(f"(?m)^ *{pattern} *$", output))
        if len(found) == len(positions):
            echoes.seen.update(zip(positions, found, strict=True))
        elif UNKNOWN not in text and text not in output:
            echoes.missing.update(positions)
    return echoes


def echoed_statuses(text: str, commands: Sequence[Command], echoes: Echoes) -> Iterator[tuple[int, bool]]:
    """The statuses that `echo $?` and `|| echo failed` show, each after its command's index."""
    positions = [at for at, command in enumerate(commands) if command.program == "echo"]
    sources = list(re.finditer(_ECHO, text))  # The parsed words no longer say which variable they had.
    if len(sources) != len(positions):
        return
    for position, source in zip(positions, sources, strict=True):
        before = text[: source.start()].rstrip(" \t\n;")
        if position == 0 or not _is_last_in(before.removesuffix("||"), commands[position - 1]):
            continue
        found = echoes.seen.get(position)
        if before.endswith("||"):
            if found or position in echoes.missing:
                yield position - 1, found is None
        elif found and found.groups():
            if re.search(_FIRST_OF_PIPE, source[0]):
                yield commands[position - 1].pipeline, found[1] == "0"
            elif re.search(_LAST_STATUS, source[0]):
                yield position - 1, found[1] == "0"


def _is_last_in(text: str, command: Command) -> bool:
    """An assignment, a `[ ... ]` or a `!` may stand between the command and the echo, and the parser shows none."""
    if command.in_branch or command.in_loop or not command.forms:
        return False
    statement = re.split(_SEPARATOR, text)[-1].strip()
    return command.forms[0][0] in statement.split() and not statement.startswith("!") and not statement.endswith("&")
