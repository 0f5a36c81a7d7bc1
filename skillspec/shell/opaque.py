"""The commands that an unknown program, or inline code, may run. No list of launchers will ever be complete."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Final

from msgspec.structs import replace

from skillspec.shell.command import UNKNOWN, Command, Words, program_name
from skillspec.shell.inert import is_inert
from skillspec.shell.inline_code import inline_code_of
from skillspec.shell.launchers import forms_of
from skillspec.shell.parsing import parse

_LONGEST_COMMAND: Final = 64  # In words. The search stays linear in a long text.
_BETWEEN_LIST_ITEMS: Final = r"""\\?["']\s*,\s*\[?\s*\\?["']"""  # As in `["git", "push"]` and `"git", ["push"]`.
_BETWEEN_COMMANDS: Final = r"[;&|\n`(){}!]|\\n|\.main\b"
_WORD: Final = r"""(["'=]?)([^\s"'\\,\[\]=]+)"""


@lru_cache(maxsize=64)  # Each pattern looks at the same command in turn.
def unexplained_text(command: Command) -> str:
    """The lower-case text in which `mentioned_forms` looks. It is empty for most commands."""
    words, texts = _unexplained(command)
    return " ".join((*words, *texts)).lower()


def mentioned_forms(command: Command, name: str, *, is_one_word: bool) -> Iterator[Words]:
    """The runs of the program `name` that the command's words suggest, where we can't see what it does with them.

    A single word such as `make` is also English, so in a longer text it counts only where a command could start.
    """
    words, texts = _unexplained(command)
    for at, word in enumerate(words):
        if name in word.lower():
            yield from _forms(words[at : at + _LONGEST_COMMAND])
    for text in texts:
        for piece in re.split(_BETWEEN_COMMANDS, re.sub(_BETWEEN_LIST_ITEMS, " ", text)):
            if name in piece.lower():
                yield from _forms_in_text(piece, name, is_one_word=is_one_word)


def wrapped_commands(command: Command, programs: Collection[str]) -> Iterator[Command]:
    """The commands of these programs that stand among an unknown program's words."""
    if _is_explained(command):
        return
    for at, word in enumerate(command.words[1:], start=1):
        if word in programs:
            yield Command(forms_of(command.words[at:]), is_followed=True)
            break
    for text in _texts_among(command.words):
        if ">" in text or any(word in programs for word in text.split()):
            yield from (replace(inner, is_followed=True) for inner in parse(text).commands)


def _is_explained(command: Command) -> bool:
    return not command.words or command.is_followed or is_inert(command.words)


def _unexplained(command: Command) -> tuple[Words, list[str]]:
    """The arguments that may start a command, and the texts that may hold some."""
    if command.remote:
        command = command.remote.command
    code = inline_code_of(command)
    if code:
        return (), [code]
    texts = list(_git_settings(command.words)) if command.program == "git" else []
    if command.stdin and any(program_name(form[0]) == "xargs" for form in command.forms):
        # What xargs reads becomes the script of `sh -c {}`, or more arguments.
        if command.is_followed:
            texts.append(command.stdin)
        elif command.program in ("git", "gh"):
            texts.append(command.text)
    if _is_explained(command):
        return (), texts
    return command.words[1:], [*_texts_among(command.words), *texts, command.stdin or ""]


def _texts_among(words: Words) -> list[str]:
    """The words that may be whole commands, as in `--run="git push"`."""
    return [re.sub(r"^--?[\w-]+=", "", word) for word in words if re.search(r"\s|^--?[\w-]+=", word)]


def _git_settings(words: Words) -> Iterator[str]:
    """What git may run because of `-c alias.p=push`, or of a setting such as `-c core.pager="a b"`."""
    for at, word in enumerate(words):
        if words[at - 1] != "-c":
            continue
        name, _, value = word.partition("=")
        if name.startswith("alias."):
            yield " ".join((value if value.startswith("!") else f"git {value}", *words[at + 2 :]))
        elif name.lower().endswith(("pager", "editor", "command", "fsmonitor", "helper", "external")):
            yield value


def _forms_in_text(text: str, name: str, *, is_one_word: bool) -> Iterator[Words]:
    found = re.findall(_WORD, text)
    words = tuple(word for _, word in found)
    for at, (opener, word) in enumerate(found):
        is_named = not is_one_word and name in program_name(word)
        if at == 0 or opener or is_named:
            yield from _forms(words[at : at + _LONGEST_COMMAND])
        elif is_one_word and (words[at - 1] == "-m" or found[at - 1][0] == "="):
            yield (word,)  # It follows `sys.executable, "-m"` or `CI=1`.


def _forms(words: Words) -> Iterator[Words]:
    return (form for form in forms_of(words) if not form[0].endswith(UNKNOWN))
