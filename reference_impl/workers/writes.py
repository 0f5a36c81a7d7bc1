"""How our adapters ask before a model writes a file, and report the write afterwards."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Final, NamedTuple

from pathspec import GitIgnoreSpec

from skillspec.core.events import count_lines
from skillspec.reference_impl.workers import adapter, protocol
from skillspec.reference_impl.workers.reports import relative, text_of

_OWN_FILES: Final = ("task.toml", "state/task_spec.md")
_OWN_FOLDER: Final = "logs/"
_BIB_ENTRY: Final = re.compile(r"^[ \t]*@(?!string|comment|preamble)[a-z]+\s*[{(]\s*([^\s,{}=]+)\s*,", re.I | re.M)


class _Version(NamedTuple):
    stamp: tuple[int, int, int] | None  # None if there is no such file.
    text: str | None  # None if the file can't be read.


class Writes:
    """A write is reported only once the disk shows it, because a permitted write can still fail."""

    def __init__(self) -> None:
        self._protected = GitIgnoreSpec.from_lines(json.loads(os.environ.get("SKILLRUN_PROTECTED") or "[]"))
        self._pending: dict[str, _Version] = {}
        self._asked: set[str] = set()

    def ask(
        self, given: str, *, content: str | None, lines: int | None = None, added: str = "", deleted: bool = False
    ) -> str | None:
        """A reason to refuse. Where the whole `content` isn't known, `added` is the new text."""
        if not adapter.is_working():
            return "this session is only to answer, and may change no file"
        path = relative(given, Path())
        # The orchestrator is asked first, so that its trace shows an attempt on a protected file.
        if reason := protocol.check("file_write", path=path, content=content, lines=lines, deleted=deleted or None):
            return reason
        if self._is_protected(given):
            return f"{path} is protected, so a worker may not change it"
        before = _version_of(path)
        known = _keys(path, before.text)
        new = [key for key in _keys(path, added if content is None else content) if key not in known]
        if new and (reason := protocol.check("citations_added", keys=new)):
            return reason
        self._asked.add(path)
        self._pending.setdefault(path, before)
        return None

    def settle(self) -> None:
        """Report each permitted write that has happened by now."""
        for path, before in list(self._pending.items()):
            after = _version_of(path)
            if after != before:
                del self._pending[path]
                _report_write(path, before.text, after)

    def saw(self, given: str) -> None:
        """The client says that it wrote or deleted the file, perhaps without calling its hook."""
        self.settle()
        path = relative(given, Path())
        if path not in self._asked:
            _report_write(path, None, _version_of(path))

    def _is_protected(self, given: str) -> bool:
        """A link must not lead round the protection, so both the path as given and the real one count."""
        for path in (os.path.relpath(given), relative(given, Path())):
            if Path(path).is_absolute() or Path(path).parts[:1] == ("..",):
                continue
            if path.lower() in _OWN_FILES or path.lower().startswith(_OWN_FOLDER):
                return True
            if self._protected.match_file(path):
                return True
        return any(_is_same_file(given, name) for name in _OWN_FILES)


def _is_same_file(one: str, other: str) -> bool:
    with suppress(OSError):
        return os.path.samefile(one, other)
    return False


def _version_of(path: str) -> _Version:
    text = text_of(Path(path))
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return _Version(None, text)
    return _Version((status.st_ctime_ns, status.st_size, status.st_ino), text)


def _keys(path: str, text: str | None) -> dict[str, None]:
    if text is None or not path.lower().endswith(".bib"):
        return {}
    return dict.fromkeys(_BIB_ENTRY.findall(text))


def _lines(text: str | None) -> int | None:
    return None if text is None else count_lines(text)


def _report_write(path: str, before: str | None, after: _Version) -> None:
    is_deleted = not os.path.lexists(path)
    protocol.report(
        "file_write", path=path, lines=_lines(after.text), lines_before=_lines(before), deleted=is_deleted or None
    )
    if before is None or after.text is None:
        return
    old, new = _keys(path, before), _keys(path, after.text)
    if removed := [key for key in old if key not in new]:
        protocol.report("citations_removed", keys=removed)
    if added := [key for key in new if key not in old]:
        protocol.report("citations_added", keys=added)
