"""What the real files say about a write that has yet to happen."""

import os
from pathlib import Path
from typing import Final

from msgspec.structs import replace

from skillspec.core.events import FileWrite, count_lines, keeps_text
from skillspec.core.paths import AREAS, PROTOCOL_FILES, normalise
from skillspec.readers.common.changed_lines import change_between
from skillspec.steps.derive.stage import Deriver

_MAX_BYTES: Final = 64 << 20
_BRANCH_PREFIX: Final = "ref: refs/heads/"
_MEASURES: Final = ("lines", "lines_before", "content", "content_before", "added", "removed", "created")


def text_on_disk(path: str) -> str | None:
    """Return the file's text, which is empty if it doesn't exist yet, or None if it can't be known."""
    try:
        path = os.path.expanduser(path)
        if not os.path.exists(path):
            return ""
        if not os.path.isfile(path) or os.path.getsize(path) > _MAX_BYTES:
            return None
        with open(path, "rb") as stream:
            return stream.read().decode(errors="replace").replace("\r\n", "\n")
    except (OSError, ValueError):
        return None


def branch_at(folder: str) -> str | None:
    """The branch that is checked out here, or HEAD if none is. It is None outside a repository."""
    start = Path(os.path.realpath(folder))
    for each in (start, *start.parents):
        git = each / ".git"
        if not os.path.exists(git):
            continue
        # In a worktree or a submodule, .git is a file that names the real folder.
        link = text_on_disk(str(git))
        if link:
            git = each / link.removeprefix("gitdir:").strip()
        return _branch_in(text_on_disk(str(git / "HEAD")) or "")
    return None


def _branch_in(head: str) -> str | None:
    if not head.startswith(_BRANCH_PREFIX):
        return "HEAD" if head.strip().isalnum() else None
    name = head.removeprefix(_BRANCH_PREFIX).strip()
    return None if name == ".invalid" else name  # A repository that keeps its references in a table has this.


def task_folders(path: str) -> list[str]:
    """The folders above this file that are named as a task's own are."""
    parts = normalise(path).split("/")[:-1]
    return ["/".join(parts[: at + 1]) for at, part in enumerate(parts) if part in AREAS]


def protocol_file_in(folder: str) -> str | None:
    return next(filter(os.path.exists, (f"{folder}/{name}" for name in PROTOCOL_FILES)), None)


def without_texts(write: FileWrite) -> FileWrite:
    """Keep what only the disk could tell. A transcript itself shows what a tool for files wrote."""
    if write.derived:
        return replace(write, content=None, record=None)
    return replace(write, content=None, record=None, added=None, removed=None, quoted=None)


def _compare(write: FileWrite, text: str, *, exists: bool) -> None:
    """Give a command's write what its line can't show: whether the file is new, and which of the lines are."""
    if write.created is None and not write.deleted:
        write.created = not exists
    if write.content is not None:
        write.added, write.removed = change_between(text, write.content)


class MeasuringDeriver(Deriver):
    """Gives writes the sizes that a transcript lacks: from the disk, or as they were measured before the call ran."""

    cwd: str | None = None  # Set while the call is one that has yet to run.
    measured: list[FileWrite]

    @property
    def yet_to_run(self) -> bool:
        return self.cwd is not None

    def look_at_disk(self, cwd: str) -> None:
        self.cwd, self.measured = cwd, []

    def recall(self, measured: list[FileWrite]) -> None:
        self.cwd, self.measured = None, list(measured)

    def measure(self, write: FileWrite) -> None:
        if self.cwd is not None:
            self._from_disk(write, self.cwd)
            self.measured.append(write)
            return
        paths = [each.path for each in self.measured]
        if write.path not in paths:
            return
        known = self.measured.pop(paths.index(write.path))
        # A command that failed may have written less than it was going to.
        if write.derived and write.lines is None and write.lines_at_least is None:
            return
        for name in _MEASURES:
            if getattr(write, name) is None:
                setattr(write, name, getattr(known, name))

    def _from_disk(self, write: FileWrite, cwd: str) -> None:
        path = os.path.join(cwd, os.path.expanduser(write.path))
        text = text_on_disk(path)
        if text is None:
            write.lines = write.lines_at_least = write.lines_gained = None
            return
        if not write.derived and write.lines_before is not None:
            return
        earlier = [each for each in self.measured if each.path == write.path]
        if keeps_text(write.path) and not earlier:
            write.content_before = text
        if write.derived and not earlier:
            _compare(write, text, exists=os.path.exists(path))
        gained = write.lines_gained if write.derived else None
        if gained is None:
            write.lines_before = count_lines(text)
            if write.lines is None:
                write.lines = write.lines_at_least
        elif not earlier:
            # The first line that is appended completes an unfinished one.
            completes_line = gained > 0 and text[-1:] not in ("", "\n")
            write.lines_before = count_lines(text)
            write.lines = write.lines_before + gained - completes_line
        elif earlier[-1].lines is not None:
            write.lines_before = earlier[-1].lines
            write.lines = write.lines_before + gained
