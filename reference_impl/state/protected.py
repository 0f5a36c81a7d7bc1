"""What the trace says of the protected files."""

from collections.abc import Callable, Iterable

from pathspec import GitIgnoreSpec

from skillspec.reference_impl.state.journal import Record


def glob_matcher(globs: Iterable[str]) -> Callable[[str], bool]:
    """Raises ValueError for a glob that .gitignore couldn't hold."""
    spec = GitIgnoreSpec.from_lines(globs)
    return lambda path: not path.startswith("/") and spec.match_file(path)


class Protected:
    def __init__(self) -> None:
        self.globs: list[str] = []
        self.covers = glob_matcher(())
        self.outputs: set[str] = set()  # A command names them, but they are made as the task runs.
        self.unrestored: set[str] = set()
        self.had_tool_calls = False  # Since all were last found whole. A shell command may write what we don't see.
        self.named: set[str] | None = None

    def declare(self, record: Record) -> None:
        self.globs, self.named = record["paths"], set(record.get("named", ()))
        self.covers = glob_matcher(self.globs)

    def note_write(self, path: str) -> None:
        if self.covers(path):
            self.unrestored.add(path)
        elif self.named is None or path in self.named:
            self.outputs.add(path)

    def note_restore(self, path: str) -> None:
        self.unrestored.discard(path)
        if path == ".":
            self.unrestored.clear()
            self.had_tool_calls = False
