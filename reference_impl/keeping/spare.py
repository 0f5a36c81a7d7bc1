"""A second name for each file under logs/ that can't be made again, in case a worker or its code clears that folder.

The names are hard links. They take no room, the trace's stays up to date by itself, and the lock's is the lock.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Final

from skillspec.reference_impl.keeping.authorship import ACTIVITY_FILE
from skillspec.reference_impl.state.journal import TRACE_FILE
from skillspec.reference_impl.state.locking import ORCHESTRATOR_LOCK, is_held

SPARE: Final = ".skillrun-spare"
_LINKS: Final = f"{SPARE}/links"
# We remove nothing from these while a task runs, so whatever is missing was removed by somebody else.
_FOLDERS: Final = ("history.git/objects", "history.git/refs", "history.git/info", "protected", "undone")
_FILES: Final = (
    *("history.git/HEAD", "history.git/config", "history.git/packed-refs", "history.git/ignores.json"),
    *("history.git/.gitignore", ORCHESTRATOR_LOCK, "orchestrator.pid"),
)


def reconcile(folder: Path) -> None:
    """Bring back what has gone from logs/, and link what is new there."""
    logs, links = folder / "logs", folder / _LINKS
    _prepare(folder)
    present, spared = _names(logs), _names(links)
    for name in spared - present:
        _link(links / name, logs / name)
    for name in present - spared:
        _link(logs / name, links / name)
    for name in present & spared:
        # Git never changes an object, but it replaces its other files.
        if not name.startswith("history.git/objects/"):
            _renew(logs / name, links / name)
    if spared - present:
        for private in ("history.git", "protected"):
            with suppress(OSError):
                (logs / private).chmod(0o700)


def discard(folder: Path) -> None:
    shutil.rmtree(folder / SPARE, ignore_errors=True)


def is_in_use(folder: Path) -> bool:
    """An orchestrator holds the lock by this name even while logs/ is gone."""
    return is_held(folder / _LINKS / ORCHESTRATOR_LOCK)


def use_after_a_crash(folder: Path) -> None:
    """Call it with the lock. With no trace, the user has moved logs/ away to start afresh."""
    if os.path.exists(folder / TRACE_FILE):
        reconcile(folder)
    discard(folder)


def _prepare(folder: Path) -> None:
    """Git shows none of it, and even `git clean -fdx` spares a folder that looks like a repository."""
    if (folder / SPARE / ".gitignore").exists():
        return
    (folder / SPARE).mkdir(mode=0o700, exist_ok=True)
    for name in ("objects", "refs"):
        (folder / _LINKS / ".git" / name).mkdir(parents=True, exist_ok=True)
    (folder / _LINKS / ".git/HEAD").write_text("ref: refs/heads/none\n")
    (folder / SPARE / ".gitignore").write_text("*\n")


def _names(root: Path) -> set[str]:
    names = {name for name in _FILES if os.path.exists(root / name)}
    for top in _FOLDERS:
        for parent, _, files in os.walk(root / top):
            prefix = os.path.relpath(parent, root)
            names.update(f"{prefix}/{name}" for name in files if not name.endswith(".lock"))
    return names - {ACTIVITY_FILE.removeprefix("logs/")}  # A link would change its time.


def _renew(source: Path, target: Path) -> None:
    with suppress(OSError):
        if not os.path.samestat(source.lstat(), target.lstat()):
            target.unlink()
            _link(source, target)


def _link(source: Path, target: Path) -> None:
    with suppress(OSError):  # A file system without hard links gets no spare.
        target.parent.mkdir(parents=True, exist_ok=True)
        os.link(source, target, follow_symlinks=False)
