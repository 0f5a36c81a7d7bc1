"""Keep a copy of each protected file while a task runs, and put back any that a worker changes."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Collection, Iterator
from functools import partial
from pathlib import Path
from typing import Final

import msgspec
from msgspec import Struct

from skillspec.core.errors import InputError
from skillspec.core.events import count_lines
from skillspec.core.files import read_versioned, replace_file
from skillspec.reference_impl.keeping.authorship import is_the_users, note_activity
from skillspec.reference_impl.keeping.bytecode import forget_bytecode
from skillspec.reference_impl.keeping.permissions import make_writable
from skillspec.reference_impl.keeping.versioned import NOT_WORK
from skillspec.reference_impl.processes import kill_leftovers
from skillspec.reference_impl.state.files import OWN_FILES
from skillspec.reference_impl.state.journal import Journal, Record
from skillspec.reference_impl.state.protected import glob_matcher
from skillspec.reference_impl.state.undone import move_aside, new_place
from skillspec.reference_impl.workers.reports import text_of

COPIES: Final = "logs/protected"
_MANIFEST: Final = f"{COPIES}/manifest.json"

Emit = Callable[..., object]


class Original(Struct):
    digest: str
    mode: int
    lines: int
    link: str | None = None  # Where it points, if it is a symbolic link.


class Manifest(Struct):
    version: int
    task: str
    globs: list[str]
    files: dict[str, Original]


class Protection:
    def __init__(self, folder: Path, manifest: Manifest, pulse: Callable[[], None] = lambda: None) -> None:
        self.folder, self.manifest, self._pulse = folder, manifest, pulse
        self._covers = glob_matcher(manifest.globs)
        self._digests: dict[tuple[int, ...], str] = {}

    @classmethod
    def establish(cls, folder: Path, task: str, globs: list[str], pulse: Callable[[], None]) -> "Protection":
        """Take the files as they now are for the originals."""
        (folder / COPIES).mkdir(mode=0o700, parents=True, exist_ok=True)
        (folder / COPIES / ".gitignore").write_text("*\n")
        protection = cls(folder, Manifest(1, task, globs, {}), pulse)
        for name in protection._covered(folder):
            protection.manifest.files[name] = protection._copy(folder / name)
        protection._write_manifest()
        return protection

    def drop(self, globs: Collection[str]) -> None:
        manifest = self.manifest
        manifest.globs = [glob for glob in manifest.globs if glob not in globs]
        self._covers = glob_matcher(manifest.globs)
        manifest.files = {name: original for name, original in manifest.files.items() if self._covers(name)}
        self._write_manifest()

    def _write_manifest(self) -> None:
        replace_file(self.folder / _MANIFEST, json.dumps(msgspec.to_builtins(self.manifest)).encode())

    def digest(self, without: Collection[str]) -> str:
        files = {name: original.digest for name, original in self.manifest.files.items() if name not in without}
        return hashlib.sha256(json.dumps(files, sort_keys=True).encode()).hexdigest()

    def changed(self, place: Path) -> list[str]:
        """The protected files that differ in the task's folder or in a worktree, new ones included."""
        files = self.manifest.files
        altered = [name for name, original in files.items() if self._digest_of(place / name) != original.digest]
        return altered + [name for name in self._covered(place) if name not in files]

    def undo(self, place: Path, name: str, emit: Emit) -> None:
        """What stood there is kept. The write is recorded first, so that a crash can't hide it."""
        path, original = place / name, self.manifest.files.get(name)
        make_writable(place, name)
        is_deleted = not os.path.lexists(path)
        sizes = {"lines": _lines_in(path), "lines_before": original.lines if original else 0}
        emit("file_write", source="worker", path=name, observed=True, deleted=is_deleted or None, **sizes)
        saved = None if is_deleted else self._save(path, name, original)
        if original:
            self._put_back(path, original)
        forget_bytecode(place, [name])
        emit("file_restored", path=name, saved=saved and str(saved.relative_to(self.folder)))

    def _save(self, path: Path, name: str, original: Original | None) -> Path:
        was_written_through = original and original.link and path.is_symlink() and path.is_file()
        if not was_written_through:
            return move_aside(self.folder, path, name)
        return Path(shutil.copyfile(path, new_place(self.folder, name)))

    def _put_back(self, path: Path, original: Original) -> None:
        copy = self.folder / COPIES / original.digest
        if self._digest_of(copy) != original.digest:
            raise InputError(f"it was changed, and its copy in {COPIES} is damaged; put it back by hand", str(path))
        for parent in path.parents:
            if os.path.lexists(parent) and not parent.is_dir():  # A worker put this where one of its folders was.
                move_aside(self.folder, parent, parent.name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if original.link:
            path.unlink(missing_ok=True)
            path.symlink_to(original.link)
        if self._digest_of(path) == original.digest:
            return
        # It is whole before it has its name: after a crash, half a file would pass for the user's edit.
        staged = self.folder / COPIES / "staged"
        shutil.copyfile(copy, staged)
        staged.chmod(original.mode)
        shutil.move(staged, os.path.realpath(path))

    def _copy(self, path: Path) -> Original:
        digest = self._digest_of(path)
        if digest is None:
            raise InputError("it is protected, but can't be read", str(path))
        copy = self.folder / COPIES / digest
        if self._digest_of(copy) != digest:
            with path.open("rb") as source, copy.open("wb") as target:
                target.writelines(self._blocks(source.read))
                target.flush()
                os.fsync(target.fileno())
        link = os.readlink(path) if path.is_symlink() else None
        return Original(digest, path.stat().st_mode & 0o777, _lines_in(path), link)

    def _digest_of(self, path: Path) -> str | None:
        if not os.path.isfile(path) or not os.access(path, os.R_OK):
            return None
        status = path.stat()
        key = (status.st_dev, status.st_ino, status.st_size, status.st_ctime_ns)
        # A small file may be rewritten within one tick of the clock, and costs little to read again.
        if key not in self._digests or status.st_size < 1 << 20:
            hasher = hashlib.sha256()
            with path.open("rb") as stream:
                for block in self._blocks(stream.read):
                    hasher.update(block)
            self._digests[key] = hasher.hexdigest()
        return self._digests[key]

    def _blocks(self, read: Callable[[int], bytes]) -> Iterator[bytes]:
        for count, block in enumerate(iter(partial(read, 1 << 20), b"")):
            if count:
                self._pulse()
            yield block

    def _covered(self, place: Path) -> list[str]:
        """The journal guards the trace, and the state files are rebuilt from it."""
        names = {glob[1:] for glob in self.manifest.globs if glob.startswith("/")}
        for folder, folders, files in os.walk(place):
            folders[:] = [name for name in folders if name not in NOT_WORK and Path(folder, name) != place / "logs"]
            names.update(os.path.relpath(os.path.join(folder, name), place) for name in files if name != ".git")
        ours = {name for name in names if name in OWN_FILES or name.startswith("logs/")}
        return sorted(name for name in names - ours if self._covers(name) and os.path.isfile(place / name))


def _lines_in(path: Path) -> int:
    """Data that is huge or binary has none."""
    text = text_of(path)
    return 0 if text is None or "\0" in text else count_lines(text)


def release(folder: Path) -> None:
    """From now until the next start, every change is the user's."""
    (folder / _MANIFEST).unlink(missing_ok=True)
    shutil.rmtree(folder / COPIES, ignore_errors=True)


def has_crashed(folder: Path) -> bool:
    """It is also true of a task that is running."""
    return os.path.exists(folder / _MANIFEST)


def undo_after_a_crash(folder: Path, say: Callable[[Record], None]) -> None:
    """Put back what a worker changed before the orchestrator died. Call it with the lock, before task.toml is read."""
    if kill_leftovers(folder):
        note_activity(folder)
    protection = Protection(folder, read_versioned(folder / _MANIFEST, Manifest, "list of protected files", 1))
    journal = Journal(folder, protection.manifest.task, "orchestrator")
    journal.repair()
    for name in protection.changed(folder):
        if not is_the_users(folder, name):
            protection.undo(folder, name, lambda event, **fields: say(journal.emit(event, **fields)))
    (folder / _MANIFEST).unlink()
