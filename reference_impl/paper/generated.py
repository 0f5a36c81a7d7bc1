"""The files that only the orchestrator writes. They are rebuilt from the trace, so they are part of no attempt."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Final

from skillspec.core.files import replace_file
from skillspec.reference_impl.state.task import Settings
from skillspec.reference_impl.state.undone import move_aside

# These are in the paper's folder.
RESULTS: Final = "results.json"
EXPERIMENTS: Final = "experiments.jsonl"
CITATIONS: Final = "citations.json"
REVIEWS: Final = "reviews.jsonl"
FLOATS: Final = "generated"
# It is not in the paper's folder, where a worker's own build would write over it.
PDF: Final = "paper.pdf"


class Generated:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder = folder
        inside = [CITATIONS, REVIEWS]
        if settings.has_experiment_stage:  # Otherwise the results are the user's.
            inside += [RESULTS, EXPERIMENTS, FLOATS]
        self.names = [*(f"{settings.paper}/{name}" for name in inside), PDF] if settings.paper else []
        self._files: Mapping[str, bytes] = {}

    def publish(self, files: Mapping[str, bytes], emit: Callable[..., object]) -> None:
        """Whatever stands in their way, and isn't an earlier version of ours, is kept under logs/undone/."""
        foreign = set(self._differing_from(self._files)).intersection(self._differing_from(files))
        self._files = files
        for name in self._differing_from(files):
            if saved := self._put_back(name, saves=name in foreign):
                emit("file_set_aside", path=name, saved=saved)

    def undo(self, emit: Callable[..., object]) -> list[str]:
        """Put back those that a worker changed, and give their names."""
        changed = self._differing_from(self._files)
        for name in changed:
            is_deleted = not os.path.lexists(self.folder / name)
            emit("file_write", source="worker", path=name, observed=True, deleted=is_deleted or None, lines=0)
            emit("file_restored", path=name, saved=self._put_back(name, saves=True))
        return changed

    def _differing_from(self, files: Mapping[str, bytes]) -> list[str]:
        """A link or a file that stands where a folder goes comes before the files of that folder."""
        present = set(files)
        for name in self.names:
            path = self.folder / name
            if path.is_dir() and not path.is_symlink():
                inside = (each for each in path.rglob("*") if each.is_symlink() or not each.is_dir())
                present.update(each.relative_to(self.folder).as_posix() for each in inside)
            elif os.path.lexists(path):
                present.add(name)
        return [name for name in sorted(present) if not _holds(self.folder / name, files.get(name))]

    def _put_back(self, name: str, *, saves: bool) -> str | None:
        path, saved = self.folder / name, None
        if saves and os.path.lexists(path):
            saved = str(move_aside(self.folder, path, name).relative_to(self.folder))
        if name in self._files:
            replace_file(path, self._files[name])
        else:
            path.unlink(missing_ok=True)
        return saved


def _holds(path: Path, data: bytes | None) -> bool:
    if data is None:
        return not os.path.lexists(path)
    if path.is_symlink() or not path.is_file():
        return False
    return path.stat().st_size == len(data) and path.read_bytes() == data
