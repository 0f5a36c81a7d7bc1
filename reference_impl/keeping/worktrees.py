"""A worktree for each parallel worker: the best files so far, with the user's ignored data beside them."""

import os
import re
import shutil
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Final

from skillspec.reference_impl.keeping.history import History
from skillspec.reference_impl.keeping.named_files import without_links
from skillspec.reference_impl.keeping.versioned import ENVIRONMENTS
from skillspec.reference_impl.state.files import OWN_FILES, SPEC_FILE
from skillspec.reference_impl.state.task import TASK_FILE

WORKTREES: Final = "logs/worktrees"
_ABSOLUTE_PATH: Final = re.compile(r"(?<![^\s='\"])/[^\s'\";]+")
_MOST_COPIED_BYTES: Final = 64 << 20
_MOST_COPIED_FILES: Final = 2000


def add_worktree(history: History, place: Path, commit: str) -> None:
    """It is a real worktree of our repository, so a worker's own git commands can't reach the user's."""
    folder = history.folder
    (folder / WORKTREES).mkdir(exist_ok=True)
    (folder / WORKTREES / ".gitignore").write_text("*\n")
    history.git.run("worktree", "add", "--quiet", "--force", "--force", "--detach", str(place), commit)
    for name in ("logs", "state", *history.ignores.folders):
        if (folder / name).is_dir() and not os.path.lexists(place / name):
            (place / name).mkdir(parents=True)
    for name in (TASK_FILE, SPEC_FILE, *OWN_FILES):
        if (folder / name).is_file():
            shutil.copy2(folder / name, place / name)
    for name in history.ignores.list_files(folder).ignored:
        _provide(folder / name, place / name)


def remove_worktrees(history: History, spared: Collection[Path]) -> None:
    home = history.folder / WORKTREES
    stale = [place for place in home.glob("[0-9]*") if place not in spared]
    for place in stale:
        shutil.rmtree(place, ignore_errors=True)
        history.git.index_of(place).unlink(missing_ok=True)
    if stale:
        history.git.run("worktree", "prune")


def relocated(argv: Sequence[str], folder: Path, place: Path) -> list[str]:
    """A command for the task's folder, with its paths changed to mean the same in a worktree."""
    if place == folder:
        return list(argv)
    to_the_folder = re.compile(re.escape(str(folder)) + rf"(?!/{WORKTREES})(?=/|$|[\s'\";])")
    to_its_parent = re.compile(r"(?<![^\s='\"])\.\./")
    way_up = "../" * (len(place.relative_to(folder).parts) + 1)
    direct = (_ABSOLUTE_PATH.sub(lambda found: without_links(found[0], folder), word) for word in argv)
    inside = (to_the_folder.sub(lambda _: str(place), without_links(word, folder)) for word in direct)
    return [to_its_parent.sub(way_up, word) for word in inside]


def import_path(folder: Path, place: Path) -> dict[str, str]:
    """An editable install points at the task's folder, and a worktree must measure its own code."""
    if place == folder:
        return {}
    given = relocated(os.environ.get("PYTHONPATH", "").split(os.pathsep), folder, place)
    roots = [str(root) for root in (place / "src", place) if any(root.glob("*/__init__.py"))]
    entries = [*roots, *filter(None, given)]
    return {"PYTHONPATH": os.pathsep.join(entries)} if entries else {}


def _provide(source: Path, target: Path) -> None:
    """What is small may be an output, which workers must not share. What is large is too dear to copy."""
    if os.path.lexists(target) and not target.is_dir():
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir():  # It is ignored, but holds a file that the user's repository tracks.
        for entry in source.iterdir():
            _provide(entry, target / entry.name)
    elif not _is_small(source):
        target.symlink_to(source)
    elif source.is_dir():
        shutil.copytree(source, target, symlinks=True)
    else:
        shutil.copy2(source, target)


def _is_small(source: Path) -> bool:
    if source.is_symlink() or source.name in ENVIRONMENTS or (source / "pyvenv.cfg").exists():
        return False
    size = 0
    for count, path in enumerate(source.rglob("*") if source.is_dir() else [source], 1):
        size += path.lstat().st_size
        is_plain = path.is_file() or path.is_dir()
        if not is_plain or size > _MOST_COPIED_BYTES or count > _MOST_COPIED_FILES:
            return False
    return True
