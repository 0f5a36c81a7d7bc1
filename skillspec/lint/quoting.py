"""Put quotes around a YAML value, where what the author meant is plain."""

import re
from collections.abc import Sequence
from typing import Final

from skillspec.lint.vocabulary import KNOWN, PROSE

_HEAD: Final = re.compile(r"(?P<indent> *)(?P<key>[\w-]+):(?P<gap>[ \t]*)")
_COMMENT: Final = re.compile(r"(?:^|\s)#")
_SUPPRESSION: Final = re.compile(r"\s#\s*skillcheck:")


def quoted(lines: Sequence[str], start: int, end: int) -> list[str]:
    """Quote from column `start` of the first line to column `end` of the last. Lines fold as they did before."""
    before, after = lines[0][:start], lines[-1][end:]
    whole = "\n".join(lines)
    value = whole[start : len(whole) - len(after)]
    value = "'" + value.replace("'", "''") + "'" if '"' in value or "\\" in value else f'"{value}"'
    return (before + value + after).split("\n")


def repaired(lines: Sequence[str]) -> list[str] | None:
    """The lines of a `key: value` that is not valid YAML, mended. None if that would take a guess."""
    head = _HEAD.match(lines[0])
    if not head or not (value := lines[0][head.end() :]):
        return None
    if not head["gap"]:
        return [f"{head[0]} {value}", *lines[1:]] if head["key"] in KNOWN else None
    suppression = _SUPPRESSION.search(lines[-1], head.end() if len(lines) == 1 else 0)
    last = lines[-1][: suppression.start() if suppression else None].rstrip()
    parts = [*lines[:-1], last]
    parts[0] = parts[0][head.end() :]
    if any(_COMMENT.search(part) for part in parts) or not _is_one_text(head["key"], parts):
        return None
    return quoted(lines, head.end(), len(last))


def _is_one_text(key: str, parts: Sequence[str]) -> bool:
    opener = parts[0][:1]
    # "Note: a: b" is likelier the body's prose, after a forgotten fence, than a field.
    if not opener or opener in "|>" or not key.islower():
        return False
    if key not in PROSE:
        return len(parts) == 1 and opener not in "[{\"'&*!-" and KNOWN.get(key, "text") in ("text", "words")
    for part in filter(str.strip, parts[1:]):
        head = _HEAD.match(part)
        if not part.startswith(" ") or part.lstrip().startswith("- ") or (head and head["key"].islower()):
            return False
    # `"Go" is a trigger` starts with a quotation. `"say "go""` and `"go` were meant to be quoted already.
    return opener not in "\"'" or (opener in parts[0][1:] and not parts[-1].endswith(opener))
