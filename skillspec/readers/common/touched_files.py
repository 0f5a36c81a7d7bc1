"""Which files a shell command may have changed. It errs towards "may", since a stale length is worse than none."""

import re
from collections import Counter
from collections.abc import KeysView
from functools import lru_cache

from skillspec.shell.files import touches
from skillspec.shell.files.unseen import only_reads
from skillspec.shell.parsing import parse

_TO_SPACES = str.maketrans(dict.fromkeys("/\\'\"`<>|&;=,:(){}", " "))
_REWRITES_A_TREE = (
    r"\bgit\s+(?:-C\s+\S+\s+)?(?:am|apply|cherry-pick|merge|pull|rebase|reset|restore|revert|stash"
    r"|(?:checkout|switch)(?!\s+-[bc]\b))\b"
    r"|(?<![\w./-])(?:\w*fmt|format|black|isort|patch|pre-commit|--fix|--write)(?![\w./=-])"
)


@lru_cache(maxsize=1024)
def name_in_commands(path: str) -> str:
    """The last word of a path, which a command that names the file holds however it quotes or shortens the path."""
    return ["", *_words(path.rpartition("/")[2])][-1]


def may_change_unnamed_files(command: str) -> bool:
    return re.search(_REWRITES_A_TREE, command) is not None


def names_it_may_change(command: str, names: KeysView[str]) -> set[str]:
    """These are the known names, and any globs, that the command mentions other than to read the file."""
    mentions = Counter(word for word in _words(command) if word in names or "*." in word)
    if not mentions or "$" in command:
        return set(mentions)
    line = parse(command)
    # What one command lists, `xargs` may hand to another.
    if not line.exact or any(each.may_repeat and not only_reads(each) for each in line.commands):
        return set(mentions)
    readers = set(filter(only_reads, line.commands))
    read = Counter(word for each in readers for word in _words(" ".join((*each.forms[0], *each.inputs))))
    written = {name_in_commands(touch.word) for each in line.commands for touch in touches(each) if touch.writes}
    return {name for name, count in mentions.items() if count > read[name] or name in written}


def _words(text: str) -> list[str]:
    return text.translate(_TO_SPACES).split()
