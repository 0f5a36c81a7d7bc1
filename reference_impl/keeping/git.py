"""Run git on the task's own repository, apart from the user's repository, index, hooks and settings."""

import os
import shutil
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Final

from skillspec.core.errors import InputError
from skillspec.reference_impl.processes import POLL_S, marker

REPOSITORY: Final = "logs/history.git"

_VARIABLES: Final = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    **dict.fromkeys(("GIT_AUTHOR_NAME", "GIT_COMMITTER_NAME"), "skillrun"),
    **dict.fromkeys(("GIT_AUTHOR_EMAIL", "GIT_COMMITTER_EMAIL"), "skillrun@localhost"),
}
_SETTINGS: Final = (
    "core.fsync=committed,index",  # A commit is on disk before the trace names it.
    f"core.hooksPath={os.devnull}",
    "core.fsmonitor=false",
    "core.protectNTFS=false",  # It would skip a file with a backslash in its name.
    "commit.gpgSign=false",
)
# These outrank any .gitattributes, so each file is stored and restored byte for byte.
_ATTRIBUTES: Final = "* -text -eol -filter -ident -working-tree-encoding\n"


def require_git(task: Path) -> None:
    if shutil.which("git") is None:
        cause = "git isn't installed, and it is needed to undo a worse attempt; install it, or set `revert = false`"
        raise InputError(cause, str(task))


def nul_separated(paths: Iterable[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class Git:
    def __init__(self, folder: Path, pulse: Callable[[], None]) -> None:
        """`pulse` is called while git works, which can be for minutes on large files."""
        self.folder, self.repository, self._pulse = folder, folder / REPOSITORY, pulse

    def prepare(self) -> None:
        """Make the repository, or clear away the locks that a crash left in it."""
        # Only the owner may read it, since it holds copies of private files.
        self.repository.mkdir(mode=0o700, parents=True, exist_ok=True)
        for lock in [*self.repository.glob("*.lock"), *self.repository.glob("refs/**/*.lock")]:
            lock.unlink()
        attributes = self.repository / "info/attributes"
        if attributes.exists() and attributes.read_text() == _ATTRIBUTES:
            return
        (self.repository / ".gitignore").write_text("*\n")
        self.run("init", "--quiet", "--bare", "--template=", "--initial-branch=best")
        attributes.parent.mkdir(exist_ok=True)
        attributes.write_text(_ATTRIBUTES)

    def run(self, *words: str, place: Path | None = None, given: bytes = b"") -> str:
        """Give git's output. `place` is the tree of files to work on, which has an index of its own."""
        variables = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        variables |= {**_VARIABLES, "GIT_DIR": str(self.repository), marker(self.folder): "git"}
        if place is not None:
            variables |= {"GIT_WORK_TREE": str(place), "GIT_INDEX_FILE": str(self.index_of(place))}
        argv = ["git", *(word for setting in _SETTINGS for word in ("-c", setting)), *words]

        def call() -> subprocess.CompletedProcess[bytes]:
            # In a session of its own, so that Ctrl-C doesn't cut a restore short.
            return subprocess.run(
                argv, cwd=place or self.folder, env=variables, input=given, capture_output=True, start_new_session=True
            )

        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(call)
            while wait([future], POLL_S).not_done:
                self._pulse()
        done = future.result()
        if done.returncode:
            raise InputError(f"git {words[0]} failed: {os.fsdecode(done.stderr).strip()[-400:]}", str(self.repository))
        return os.fsdecode(done.stdout)

    def index_of(self, place: Path) -> Path:
        return self.repository / ("index" if place == self.folder else f"index-{place.name}")
