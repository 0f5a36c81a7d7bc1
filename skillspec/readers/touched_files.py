"""Which files a shell command may have changed. It errs towards "may", and is cheap enough for every command."""

import re
from collections.abc import Collection
from functools import lru_cache

_WORD = re.compile(r"""[^\s/\\'"`<>|&;=,:(){}]+""")
_SEPARATOR = re.compile(r"[;|&\n`]|\$\(")
_REDIRECTION_TARGET = re.compile(r""">[>|&]?\s*("[^"]*"|'[^']*'|\S+)""")
_ONLY_READS = re.compile(
    r"\s*(?:cat|head|tail|wc|grep|rg|ls|stat|file|diff|cmp|nl|echo|printf|test|cd|chmod|sed -n(?!.* -i)"
    r"|find(?!.* -(?:exec|ok|delete|fprint))"
    r"|git (?:add|blame|commit|diff|grep|log|show|status)|(?:uv run |python3? -m )?(?:pytest|mypy))(?:\s|$)"
)
_PASSES_NAMES_ON = re.compile(r"\$|\bxargs\b(?! (?:grep|rg|wc|cat|ls)\b)")
_REWRITES_A_TREE = re.compile(
    r"\bgit\s+(?:-C\s+\S+\s+)?(?:am|apply|cherry-pick|merge|pull|rebase|reset|restore|revert|stash"
    r"|(?:checkout|switch)(?!\s+-[bc]\b))\b"
    r"|(?<![\w./-])(?:\w*fmt|format|black|isort|patch|pre-commit|--fix|--write)(?![\w./=-])"
)


@lru_cache(maxsize=1024)
def name_in_commands(path: str) -> str:
    """The last word of a path, which a command that names the file holds however it quotes or shortens the path."""
    name = path.rpartition("/")[2]
    return name if _WORD.fullmatch(name) else ["", *_WORD.findall(name)][-1]


def may_change_unnamed_files(command: str) -> bool:
    return _REWRITES_A_TREE.search(command) is not None


def names_it_may_change(command: str, names: Collection[str]) -> list[str]:
    """Those of these file names, and any globs, that the command uses other than to read."""
    mentioned = _mentioned(command, names)
    # What one part lists, `xargs` or a loop may hand to another.
    if not mentioned or _PASSES_NAMES_ON.search(command):
        return mentioned
    found = []
    for part in _SEPARATOR.split(command.replace(">|", ">")):
        if not _ONLY_READS.match(part):
            found += _mentioned(part, names)
        elif ">" in part:
            found += _mentioned(" ".join(_REDIRECTION_TARGET.findall(part)), names)
    return found


def _mentioned(text: str, names: Collection[str]) -> list[str]:
    return [word for word in _WORD.findall(text) if word in names or "*." in word]
