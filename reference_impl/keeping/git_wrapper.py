"""The `git` on a worker's PATH. It is run as a script, with the standard library alone.

A command that would reach the user's repository gets the stand-in instead. Any other repository is left to git.
"""

import os
import re
import subprocess
import sys

_TAKE_A_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")
_REMOVES_IGNORED = {"clean": r"-[dfinq]*[xX]\w*", "stash": r"--all|-[kpqu]*a[kpqum]*"}
_MAKE_A_REPOSITORY = ("init", "clone")


def main(git: str, folder: str, stand_in: str, *words: str) -> None:
    options, command = _split(words)
    if command and command[0] not in _MAKE_A_REPOSITORY and _reaches_the_task(git, options, folder):
        pattern = _REMOVES_IGNORED.get(command[0])
        if pattern and any(re.fullmatch(pattern, word) for word in command[1:]):
            sys.exit(f"skillrun: this `git {command[0]}` would remove ignored files, which nothing could bring back")
        # An alias or a hook inherits these, as it should.
        os.environ.update(GIT_DIR=stand_in, GIT_WORK_TREE=folder)
    os.execv(git, [git, *words])


def _split(words: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Git's own options, and then the command with its arguments."""
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _TAKE_A_VALUE else 1
    return words[:at], words[at:]


def _reaches_the_task(git: str, options: tuple[str, ...], folder: str) -> bool:
    """Whether git would work in a tree that is the task's folder, or holds it."""
    argv = [git, *options, "rev-parse", "--show-toplevel"]
    found = subprocess.run(argv, env={**os.environ, "GIT_CEILING_DIRECTORIES": ""}, capture_output=True, check=False)
    top = os.fsdecode(found.stdout).removesuffix("\n")
    return os.path.isabs(top) and os.path.commonpath([top, folder]) == top


if __name__ == "__main__":
    main(*sys.argv[1:])
