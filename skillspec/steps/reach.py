"""The part of the work that an instruction file's rules cover."""

from typing import Any, Final

from msgspec import Struct

from skillspec.core.paths import is_absolute, is_inside
from skillspec.core.truth import Truth, all_of
from skillspec.steps.paths import StepPath, is_in_project, matches_glob
from skillspec.steps.step import Step

_WORK_ON_THE_REPOSITORY: Final = ("git", "gh")  # These act on every folder, wherever they are run.


class Reach(Struct, frozen=True):
    """The project, or a folder of it, or the files that some globs name. Another repository is outside all of them."""

    root: str | None = None  # The project's folder on this machine. A trace from elsewhere shows its own.
    folder: str = ""  # This is relative to the root, as the globs are.
    globs: tuple[str, ...] = ()

    @property
    def is_narrow(self) -> bool:
        """A narrow file's rules come into force only once the agent works on what it covers."""
        return bool(self.folder or self.globs)

    def covers(self, step: Step) -> Truth:
        if step.path:
            return self._covers_file(step, step.path)
        if step.kind != "tool_call":
            return True
        is_ours = is_work_on_project(step)
        is_on_repository = step.command is not None and step.command.program in _WORK_ON_THE_REPOSITORY
        if not self.folder or step.command is None or is_on_repository or not is_ours:
            return is_ours
        return matches_glob(step.value("cwd"), f"{self.folder}/**")

    def is_entered_by(self, step: Step) -> bool:
        """Whether the step is surely work on the folder or the files."""
        if step.path:
            return self._covers_file(step, step.path) is True
        cwd = step.value("cwd")
        return bool(self.folder) and isinstance(cwd, StepPath) and matches_glob(cwd, f"{self.folder}/**") is True

    def _covers_file(self, step: Step, path: StepPath) -> Truth:
        place = step.value("place")
        if place.top and is_inside(path.recorded, place.top):
            is_ours: Truth = True  # It may be in a worktree that lies outside the project's folder.
        elif is_work_on_project(step) is False and is_inside(path.recorded, place.folder):
            is_ours = False
        else:
            is_ours = is_in_project(path)
        globs = self.globs or ([f"{self.folder}/**"] if self.folder else [])
        if is_ours is False or not globs:
            return is_ours
        return all_of((is_ours, matches_glob(path, *globs)))

    def with_own_globs(self, written: Any) -> Any:
        """A rule's parameters, in which each relative glob may also start at the file's own folder."""
        if isinstance(written, list):
            return [self.with_own_globs(each) for each in written]
        if not isinstance(written, dict) or not self.folder:
            return written
        return {
            key: self._both_globs(value) if key in ("path", "cwd") else self.with_own_globs(value)
            for key, value in written.items()
        }

    def _both_globs(self, written: Any) -> Any:
        if isinstance(written, dict):
            return {key: self._both_globs(value) if key == "not" else value for key, value in written.items()}
        globs = written if isinstance(written, list) else [written]
        own = [f"{self.folder}/{glob.removeprefix('./')}" for glob in globs if _starts_at_a_folder(glob)]
        return [*globs, *own] if own else written


def is_work_on_project(step: Step) -> Truth:
    cwd = step.value("cwd")
    return is_in_project(cwd) if isinstance(cwd, StepPath) else None


def _starts_at_a_folder(glob: Any) -> bool:
    if not isinstance(glob, str) or is_absolute(glob) or glob.startswith(("**/", "./**")):
        return False
    return "/" in glob.rstrip("/")
