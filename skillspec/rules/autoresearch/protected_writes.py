"""Find the workers' writes to protected files, by any tool or shell command."""

from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

from pathspec import GitIgnoreSpec

from skillspec.core import events as ev
from skillspec.core.paths import folded, ignores_case, is_absolute, is_inside, normalise
from skillspec.core.truth import Truth
from skillspec.engine.task import Session, Task
from skillspec.shell.files import touches
from skillspec.steps.builder import StepBuilder
from skillspec.steps.calls import Held
from skillspec.steps.matching import Matcher
from skillspec.steps.paths import StepPath, matches_glob
from skillspec.steps.step import Step

_WRITES: Final = (Matcher({"event": "file_write"}),)
_WILDCARDS: Final = frozenset("*?[")


class Write(NamedTuple):
    event: ev.Event
    path: str  # From the task's folder.
    session: str | None
    verb: str
    is_sure: bool  # False if the command may not have run, or may not have reached a protected file.
    globs: tuple[str, ...]  # Those that were protected at the time.


class ProtectedWrites:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._builder = StepBuilder(task.layout, _WRITES, set(), (), ())
        self._has_calls = False
        self._first_folder: str | None = None
        self._globs: tuple[str, ...] = ()
        self._spec = GitIgnoreSpec([])
        self._is_declared = False

    def protect(self, globs: Iterable[str], *, is_declared: bool) -> None:
        self._globs = tuple(self._spelt(glob.removeprefix(".") if glob.startswith("./") else glob) for glob in globs)
        self._spec = GitIgnoreSpec.from_lines(filter(_is_valid, self._globs))
        self._is_declared = is_declared

    def still_matters(self, write: Write) -> bool:
        """A user may stop protecting a file between two starts."""
        return write.globs == self._globs or self._spec.match_file(write.path)

    def add(self, event: ev.Event) -> list[Write]:
        """Take an event, and return the writes that are now known. A call waits for its result."""
        session = self._task.session
        if isinstance(event, ev.ToolCall):
            self._has_calls = True
            if self._is_declared and self._first_folder is None:
                self._first_folder = _folder_of(event, session)
        writes = list(self._writes_in(self._builder.add(event, 0, session.id if session else None, None)))
        return writes if self._has_calls else writes + self.drain()

    def drain(self) -> list[Write]:
        self._has_calls = False
        return list(self._writes_in(self._builder.drain()))

    def name_of(self, recorded: str) -> str:
        """The path from the task's folder. Without a root, that is where its state files are, or where work began."""
        layout = self._task.layout
        path = layout.locate(recorded).path
        if is_absolute(path) and not is_absolute(layout.root or ""):
            folders = sorted(filter(is_absolute, layout.bases)) or [self._first_folder or ""]
            for folder in filter(None, folders):
                if is_inside(f"{path}/", folder):
                    return self._spelt(path[len(folder.rstrip("/")) + 1 :] or ".")
        return self._spelt(path or ".")

    def _spelt(self, path: str) -> str:
        return folded(path) if ignores_case(f"{self._task.layout.root}/") else path

    def _writes_in(self, ready: list[Held]) -> Iterator[Write]:
        for held in ready:
            for step in self._builder.steps_of(held):
                if step.kind != "file_write" or step.path is None or not self._counts(step):
                    continue
                name = self.name_of(step.path.recorded)
                is_hit = self._is_hit(name, step.path, step.action)
                if is_hit is False:
                    continue
                verb = "deleted" if step.action == "remove" or step.event.get("deleted") else "changed"
                is_sure = bool(is_hit) and _has_happened(step)
                yield Write(step.event, name, _session_of(step), verb, is_sure, self._globs)

    def _counts(self, step: Step) -> bool:
        """Whether a worker did it. Where nothing was declared, the trace has to say so outright."""
        source = (step.origin or step).event.source
        session = self._task.sessions.get(_session_of(step) or "")
        if source not in (None, "worker") or (session and not session.is_worker and source is None):
            return False
        if self._is_declared:
            return True
        is_launched = session is not None and session.starts > 0 and session.first.source == "orchestrator"
        return (source == "worker" or is_launched) and not step.event.get("created") and not _adds_to_the_trace(step)

    def _is_hit(self, name: str, path: StepPath, action: str | None) -> Truth:
        if is_absolute(name) or name.startswith("../"):
            if self._task.layout.locate(path.recorded).in_task is False or self._first_folder:
                return False
            return self._may_be_hit(path)
        if not path.is_exact:
            return self._may_be_hit(path)
        if self._spec.match_file(name):
            return True
        if not path.with_contents:
            return False
        if action == "remove" and not path.suffixes and self._holds_protected_files(name):
            return True
        return self._may_be_hit(path)

    def _holds_protected_files(self, folder: str) -> bool:
        named = (glob.lstrip("/") for glob in self._globs if "/" in glob.rstrip("/") and _WILDCARDS.isdisjoint(glob))
        return self._spec.match_file(f"{folder}/\0") or any(name.startswith(f"{folder}/") for name in named)

    def _may_be_hit(self, path: StepPath) -> Truth:
        """None if a wildcard, a folder or a path from an unknown place may reach a protected file, else False."""
        for glob in self._globs:
            if glob.startswith("!"):
                continue
            relative = glob.lstrip("/")
            if any(matches_glob(path, each) is not False for each in (relative, f"{relative.rstrip('/')}/**")):
                return None
        return False


def _is_valid(glob: str) -> bool:
    """Git passes over a pattern that it can't read, such as one that ends in a backslash."""
    try:
        GitIgnoreSpec.from_lines([glob])
    except ValueError:
        return False
    return True


def _folder_of(call: ev.ToolCall, session: Session | None) -> str | None:
    started_in = session.first.get("cwd") if session else None
    folder = started_in or call.cwd
    return normalise(folder) if isinstance(folder, str) else None


def _session_of(step: Step) -> str | None:
    session = step.scopes["session"].id
    return None if session is None else str(session)


def _has_happened(step: Step) -> bool:
    origin = step.origin
    if origin and (origin.ran is not True or origin.command_ok is False):
        return False
    return step.ran is True and step.is_certain


def _adds_to_the_trace(step: Step) -> bool:
    """A worker may record its own events, as `skillcheck emit` does for it."""
    write = step.event
    if not isinstance(write, ev.FileWrite) or not write.path.endswith("trace.jsonl") or step.action:
        return False
    if step.origin and step.origin.command:
        return any(touch.appends for touch in touches(step.origin.command))
    has_grown = (write.lines_gained or 0) > 0 or (write.lines or 0) > (write.lines_before or 0)
    return has_grown and not write.removed
