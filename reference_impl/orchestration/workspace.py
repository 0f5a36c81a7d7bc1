"""A worker's folder before and after a session, which shows what a worker wrote without saying so."""

import os
import stat
from collections.abc import Iterator
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Final

import msgspec

from skillspec.core.errors import InputError
from skillspec.core.files import read_versioned, replace_file
from skillspec.reference_impl.keeping.versioned import NOT_WORK
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.journal import encode
from skillspec.reference_impl.state.ledger import Attempt
from skillspec.reference_impl.workers.reports import relative

_SNAPSHOT: Final = "logs/snapshot.json"


class Seen(msgspec.Struct, array_like=True):
    size: int
    changed_ns: int
    lines: int
    keys: list[str]  # Of a .bib file.


class Snapshot(msgspec.Struct):
    version: int
    files: dict[str, Seen]


class Workspace:
    def __init__(self, run: Run, folder: Path) -> None:
        self.run, self.folder = run, folder
        self.files: dict[str, Seen] = {}
        self.reported: dict[str, int] = {}

    def remember(self) -> None:
        """On disk too, so that the writes of a session that a crash cut short are still found."""
        self.files, self.reported = self._scan(), {}
        replace_file(self.folder / _SNAPSHOT, encode(msgspec.to_builtins(Snapshot(1, self.files))))

    def recover(self, attempt: Attempt | None) -> None:
        if (path := self.folder / _SNAPSHOT).exists():
            self.files = read_versioned(path, Snapshot, "snapshot", 1).files
            self.reported = dict(self.run.state.open.written) if self.run.state.open else {}
            self.account(attempt)

    def account(self, attempt: Attempt | None) -> None:
        """Record what changed since `remember`, as the worker's doing. A protected file has its own record."""
        state, before, after = self.run.state, self.files, self._scan()
        emit = partial(self.run.emit, source="worker", observed=True, attempt=attempt.id if attempt else None)
        changed = [path for path in (before | after) if before.get(path) != after.get(path)]
        for path in filterfalse(state.protected.covers, changed):
            if path in after and self.reported.get(path) != after[path].lines:
                emit("file_write", path=path, lines=after[path].lines, lines_before=self.lines(path))
            elif path not in after and self.reported.get(path) != 0:
                emit("file_write", path=path, deleted=True, lines=0, lines_before=self.lines(path))
        old_keys, new_keys = _keys_in(before), _keys_in(after)
        if removed := sorted((old_keys - new_keys) & state.citations.keys()):
            emit("citations_removed", keys=removed)
        if added := sorted(new_keys - old_keys - state.citations.keys()):
            emit("citations_added", keys=added)
        self.files, self.reported = after, {}
        (self.folder / _SNAPSHOT).unlink(missing_ok=True)

    def lines(self, path: str) -> int:
        return self.reported.get(path, self.files[path].lines if path in self.files else 0)

    def relative(self, path: str) -> str:
        return relative(path.replace("\0", ""), self.folder)

    def _scan(self) -> dict[str, Seen]:
        found = {}
        for name in work_files(self.folder):
            path, known = self.folder / name, self.files.get(name)
            try:
                info = path.lstat()
                if known and (known.size, known.changed_ns) == (info.st_size, info.st_ctime_ns):
                    found[name] = known
                elif stat.S_ISREG(info.st_mode):
                    found[name] = Seen(info.st_size, info.st_ctime_ns, self._count_lines(path), _keys(path))
            except (OSError, InputError):
                continue  # It went away, or isn't ours to read.
        return found

    def _count_lines(self, path: Path) -> int:
        """A binary file, such as a checkpoint, has none."""
        lines, last = 0, b"\n"
        with path.open("rb") as stream:
            while block := stream.read(1 << 20):
                if b"\0" in block:
                    return 0
                lines, last = lines + block.count(b"\n"), block[-1:]
                self.run.pulse()
        return lines + (last != b"\n")


def work_files(root: Path) -> Iterator[str]:
    for folder, folders, names in os.walk(root):
        skipped = NOT_WORK | {"logs", "state"} if folder == str(root) else NOT_WORK
        folders[:] = sorted(name for name in folders if name not in skipped)
        yield from (os.path.relpath(os.path.join(folder, name), root) for name in sorted(names))


def _keys_in(files: dict[str, Seen]) -> set[str]:
    return {key for seen in files.values() for key in seen.keys}


def _keys(path: Path) -> list[str]:
    if path.suffix != ".bib":
        return []
    from skillspec.citations.bibliography import read_bibliography

    return [entry.key for entry in read_bibliography(path)]
