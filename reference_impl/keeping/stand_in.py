"""A repository for a worker's own git commands, so that they can't change the user's branches, index or files."""

import os
import shlex
import shutil
import sys
from pathlib import Path
from typing import Final

from skillspec.reference_impl.keeping.history import History
from skillspec.reference_impl.keeping.named_files import literal
from skillspec.reference_impl.keeping.versioned import NOT_VERSIONED, NOT_WORK

_HOME: Final = "logs/worker-git"
_WRAPPER: Final = Path(__file__).with_name("git_wrapper.py")
_CONFIG: Final = "[user]\nname = worker\nemail = worker@localhost\n[commit]\ngpgSign = false\n[gc]\nauto = 0\n"


def renew(history: History, commit: str) -> None:
    """Its HEAD is this commit, which the task's folder holds. It borrows the history's objects, and adds none there."""
    folder, source = history.folder, history.git.repository
    home = folder / _HOME
    shutil.rmtree(home, ignore_errors=True)
    if not any((each / ".git").exists() for each in (folder, *folder.parents)):
        return
    repository = home / "repository"
    git = os.path.abspath(str(shutil.which("git")))
    launch = shlex.join([sys.executable, "-I", "-S", str(_WRAPPER), git, str(folder), str(repository)])
    ignored = [name for name in history.ignores.list_files(folder).ignored if "\n" not in name]
    left_out = [*map(literal, [*NOT_VERSIONED, *ignored]), *NOT_WORK]
    texts = {
        ".gitignore": "*",
        "bin/git": f'#!/bin/sh\nexec {launch} "$@"',
        "repository/HEAD": "ref: refs/heads/main",
        "repository/refs/heads/main": commit,
        "repository/config": _CONFIG,
        "repository/objects/info/alternates": os.path.relpath(source / "objects", repository / "objects"),
        "repository/info/attributes": (source / "info/attributes").read_text(),
        "repository/info/exclude": "\n".join(left_out),
    }
    home.mkdir(mode=0o700, exist_ok=True)
    for name, text in texts.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(os.fsencode(f"{text}\n"))
    (home / "bin/git").chmod(0o700)
    history.git.run("read-tree", "--reset", f"--index-output={repository / 'index'}", commit, place=folder)


def remove(folder: Path) -> None:
    shutil.rmtree(folder / _HOME, ignore_errors=True)


def variables(folder: Path) -> dict[str, str]:
    """What a worker's environment needs. It is empty for a task with no stand-in."""
    programs = folder / _HOME / "bin"
    if not programs.is_dir():
        return {}
    return {
        "PATH": f"{programs}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        # A login shell may reset PATH. Git then at least finds no repository above the task's folder.
        "GIT_CEILING_DIRECTORIES": str(folder.parent),
    }
