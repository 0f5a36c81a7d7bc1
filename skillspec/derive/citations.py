"""Citations from writes to .bib files, and their checks from the output of `skillcheck cite`."""

import re
from collections.abc import Iterator
from typing import Final

from skillspec.events import CitationsAdded, CitationsChecked, CitationsRemoved, Event, FileRead, FileWrite, loads

_ENTRY: Final = re.compile(r"(?<![\w@])@(?!string|comment|preamble)[a-z]+\s*[{(]\s*([^\s,{}=]+)\s*[,}]", re.IGNORECASE)
_COMMENT: Final = re.compile(r"^[ \t]*%.*", re.MULTILINE)
_RESULT_FIELD: Final = re.compile(r'"(key|status)"\s*:\s*("(?:[^"\\\n]|\\.)*")')
_OUTCOMES: Final = {"verified": "verified", "mismatch": "failed", "not_found": "failed", "retracted": "failed"}


def keys_in(text: str) -> dict[str, None]:
    """In order. The text may be any fragment of a file, which no BibTeX parser accepts."""
    return dict.fromkeys(_ENTRY.findall(_COMMENT.sub("", text)))


class Bibliographies:
    def __init__(self) -> None:
        self.keys: dict[str, dict[str, None]] = {}  # By file.

    def read(self, event: FileRead) -> None:
        """Entries that were there before the run are not the agent's additions."""
        self.keys.setdefault(event.path, {}).update(keys_in(event.content or ""))

    def written(self, event: FileWrite) -> Iterator[Event]:
        known = self.keys.get(event.path, {}) | keys_in(event.content_before or "")
        if event.content is not None:
            after = keys_in(event.content)
        else:
            put_in, taken_out = keys_in(event.added or ""), keys_in(event.removed or "")
            known = {**known, **taken_out}
            after = {key: None for key in known if key not in taken_out} | put_in
        self.keys[event.path] = after
        if removed := [key for key in known if not any(key in keys for keys in self.keys.values())]:
            yield CitationsRemoved(keys=removed)
        if added := [key for key in after if key not in known]:
            yield CitationsAdded(keys=added)


def checked_in(output: str) -> tuple[CitationsChecked | None, bool]:
    """The results in a `cite` call's output, and whether that is all of them: clients cut long output short."""
    statuses: dict[str, str] = {}
    whole = False
    try:
        entries = loads(output[output.index("{") : output.rindex("}") + 1])["entries"]
        statuses, whole = {str(entry["key"]): str(entry["status"]) for entry in entries}, True
    except (ValueError, LookupError, TypeError, RecursionError):
        key = None
        for name, value in _RESULT_FIELD.findall(output):
            if name == "status" and key is not None:
                statuses[key] = value[1:-1]
            key = value[1:-1] if name == "key" else None
    lists: dict[str, list[str]] = {"verified": [], "failed": [], "unresolved": []}
    for key, status in statuses.items():
        lists[_OUTCOMES.get(status, "unresolved")].append(key)
    checked = CitationsChecked(verified=lists["verified"], failed=lists["failed"], unresolved=lists["unresolved"])
    return checked if statuses else None, whole
