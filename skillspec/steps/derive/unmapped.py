"""Tools that look like file writes or questions, and that neither the reader nor a mapping has turned into any."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, Final

from skillspec.core.events import EvidenceGap, FileWrite, ToolCall

_VERBS: Final = {"write", "save", "create", "edit", "patch", "append", "replace", "insert", "overwrite", "update"} | {
    "modify", "put", "store", "editor", "apply", "make", "new", "add", "dump",
}  # fmt: skip
_NOUNS: Final = {"file", "files", "fs", "notebook", "code", "disk"}
_PATH_KEYS: Final = r"(?:target_?|file_?|relative_?|output_?|notebook_?)?(?:path|file|filename|fname)|dest(?:ination)?"
_TEXT_KEYS: Final = r"(?:file_?|new_?)?(?:contents?|text|body|data|code|source|string|str)"
_QUESTION: Final = (
    r"ask|question(?:s|naire)?|human|clarify|(?:user|human) input"
    r"|.*\bask ?(?:the |a |for )?(?:user|human|operator|follow ?up)\b.*"
    r"|(?:.* )?(?:ask|request|get|wait|prompt)(?: for)?(?: user| human)? (?:clarification|approval|confirmation)"
    r"|(?:.* )?(?:request|get|wait|prompt)(?: for)? (?:user|human) (?:input|help|assistance)|ask questions?|prompt user"
)
# Most tools have none of these in their names, and the pattern is slow to compile.
_IN_EVERY_QUESTION: Final = ("ask", "question", "human", "user", "clarif", "approval", "confirmation")


def _words(tool: str) -> list[str]:
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", tool).lower())


@lru_cache(maxsize=1024)
def looks_like_a_question(tool: str) -> bool:
    """The well-known question tools don't count, since their readers have said that they ask."""
    if len(tool) > 200 or not any(word in tool.lower() for word in _IN_EVERY_QUESTION):
        return False
    if not re.fullmatch(_QUESTION, " ".join(_words(tool))):
        return False
    from skillspec.readers.common.agent_tools import QUESTION_TOOLS

    return tool not in QUESTION_TOOLS


def question_gap(tool: str) -> EvidenceGap:
    reason = (
        f"the tool {tool} looks like a question to the user; if it is one, add to the skill's `events`: "
        f"{{when: {{tool: {tool}}}, emit: ask_user}}"
    )
    return EvidenceGap(events=["ask_user"], reason=reason, tool=tool)


@lru_cache(maxsize=1024)
def _verb_and_noun(tool: str) -> tuple[bool, bool]:
    """Whether the name has a verb of writing, and whether it has a word for a file."""
    words = set(_words(tool))
    if any(f"{verb}file" in words for verb in _VERBS):
        return True, True
    has_noun = not words.isdisjoint(_NOUNS)
    if not has_noun and re.search("dir|folder", tool.lower()):
        return False, False
    return not words.isdisjoint(_VERBS), has_noun


def _key(args: Any, pattern: str) -> str | None:
    """The name of the first text argument that fits the pattern."""
    for key in args if type(args) is dict else ():
        if _fits(key, pattern) and type(args[key]) is str:
            return str(key)
    return None


@lru_cache(maxsize=1024)
def _fits(key: str, pattern: str) -> bool:
    return re.fullmatch(pattern, str(key).lower()) is not None


def looks_like_a_write(call: ToolCall) -> bool:
    has_verb, has_noun = _verb_and_noun(call.tool)
    if not has_verb or call.command is not None:
        return False
    if type(call.args) is dict and call.args.get("command") == "view":
        return False
    return has_noun or _key(call.args, _PATH_KEYS) is not None


class Unmapped:
    """This holds such calls until a write of their file shows that they are accounted for."""

    def __init__(self) -> None:
        self.calls: dict[str | None, ToolCall] = {}  # The key is the name of the file.
        self.last_written: str | None = None
        self.explained: set[tuple[str, int]] = set()  # At these lines, a reader has said why a write isn't shown.

    def called(self, call: ToolCall) -> None:
        key = _key(call.args, _PATH_KEYS)
        name = _file_name(call.args[key]) if key else None
        # A producer may log the write before the call's end.
        if self.last_written is None or name != _file_name(self.last_written):
            self.calls.setdefault(name, call)
        self.last_written = None

    def written(self, event: FileWrite) -> None:
        self.last_written = event.path
        for name in (_file_name(event.path), None) if self.calls else ():
            if name in self.calls:
                del self.calls[name]
                self.last_written = None
                break

    def gaps(self) -> Iterator[tuple[EvidenceGap, ToolCall]]:
        unexplained = [call for call in reversed(self.calls.values()) if (call.file, call.line) not in self.explained]
        calls, self.calls = {call.tool: call for call in unexplained}, {}
        for tool, call in calls.items():
            path, text = _key(call.args, _PATH_KEYS) or "PATH", _key(call.args, _TEXT_KEYS) or "TEXT"
            reason = (
                f"the tool {tool} looks like a file write; if it is one, add to the skill's `events`: "
                f"{{when: {{tool: {tool}}}, emit: file_write, with: {{path: args.{path}, content: args.{text}}}}}"
            )
            yield EvidenceGap(events=["file_write"], reason=reason, tool=tool), call


def _file_name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
