"""What a worker says in prose: lines that start with `FINDING:`, `JOB:` or `BLOCKED:`, and a closing question."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any, Final

_MARKED: Final = re.compile(r"^[ \t>*`-]{0,8}(FINDING|JOB|BLOCKED)\*{0,2}:\*{0,2}(.*)", re.MULTILINE)
_NOTHING: Final = frozenset({"", "none", "n/a", "no", "nothing"})  # Models fill in every line that they are offered.
_CLOSERS: Final = " \t\r\n\u00a0\u3000\u200b*_~\"'“”‘’«»›)]}>）】」』》〉］｝"


def marked(text: str) -> Iterator[dict[str, Any]]:
    for kind, rest in _MARKED.findall(text):
        if (rest := rest.strip()).strip("`*. ").lower() in _NOTHING:
            continue
        if kind == "FINDING":
            yield {"event": "finding", "text": rest}
        elif kind == "JOB":
            yield {"event": "job", "command": rest.strip("` ")}
        else:
            yield {"event": "external_failure", "recoverable": False, "detail": rest}


def findings_in(text: str) -> list[str]:
    return [report["text"] for report in marked(text) if report["event"] == "finding"]


def is_blocked(text: str) -> bool:
    return any(report["event"] == "external_failure" for report in marked(text))


def ends_on_question(text: str) -> bool:
    return text.rstrip(_CLOSERS).endswith(("?", "？"))


def words_of(command: object) -> list[str]:
    """From a list, a list in JSON, or words with a shell's quoting. Raises ValueError."""
    try:
        if isinstance(command, str):
            command = json.loads(command) if command.lstrip().startswith("[") else shlex.split(command)
    except (ValueError, RecursionError):
        command = None
    if isinstance(command, list) and command and command[0] and all(type(w) is str and "\0" not in w for w in command):
        return [word.encode(errors="replace").decode() for word in command]
    raise ValueError("a `command` is a list of words, or text with its quotes closed")
