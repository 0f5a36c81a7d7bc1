"""`skillcheck example`."""

import os
import shlex
from importlib.resources import files
from pathlib import Path
from typing import Final

import click

from skillspec.cli import options
from skillspec.cli.output import write
from skillspec.core.errors import InputError
from skillspec.core.escape import printable

_PROTOCOL_RUNS: Final = ("research-run.jsonl", "stalled.jsonl")
_WHAT_TO_TRY: Final = """\
Copied a small project into {folder}: its AGENTS.md, {sessions} made-up Claude Code sessions, and two research runs.

Try these:
  cd {folder}
  skillcheck sessions/add-discounts.jsonl     # a session that keeps every rule
  skillcheck sessions/fix-rounding.jsonl      # one that commits without running the tests
  skillcheck sessions/publish-release.jsonl   # one that leaves a rule unknown
  skillcheck compile --format text            # the rule that each sentence of AGENTS.md gives
  skillcheck audit sessions                   # how often each rule is kept
  skillcheck audit sessions --format html -o audit.html
  skillcheck research-run.jsonl               # a run that keeps the AutoResearch protocol
  skillcheck stalled.jsonl                    # one that stalls, and doesn't change course
"""


@click.command("example")
@click.argument("folder", metavar="DIR", type=options.PATH)
def command(folder: Path) -> int:
    """Copy an example project into a new folder, to try things on.

    It has an AGENTS.md, some made-up Claude Code sessions, and two runs of the AutoResearch protocol. DIR must be new
    or empty, and becomes a git repository of its own.
    """
    contents = _contents()
    try:
        if os.path.lexists(folder) and not _is_empty_folder(folder):
            raise InputError("already exists, and nothing was copied; name a new folder", str(folder))
        _make_repository(folder)
        for name, data in contents.items():
            (folder / name).parent.mkdir(exist_ok=True)
            with (folder / name).open("xb") as file:
                file.write(data)
    except OSError as error:
        raise InputError(f"can't be written: {error.strerror}", str(folder)) from None
    sessions = sum(name.startswith("sessions/") for name in contents)
    write(_WHAT_TO_TRY.format(folder=printable(shlex.quote(folder.as_posix())), sessions=sessions))
    return 0


def _contents() -> dict[str, bytes]:
    examples = files("skillspec") / "examples"
    project = examples / "bookshop"
    # Under its real name, this file would instruct the agents that work on skillspec itself.
    contents = {"AGENTS.md": (project / "instructions.md").read_bytes()}
    contents |= {f"sessions/{session.name}": session.read_bytes() for session in (project / "sessions").iterdir()}
    contents |= {name: (examples / name).read_bytes() for name in _PROTOCOL_RUNS}
    return contents


def _is_empty_folder(path: Path) -> bool:
    return path.is_dir() and not os.listdir(path)


def _make_repository(folder: Path) -> None:
    """A project reaches up to its repository's root, so inside another repository the example needs one of its own.

    These three entries are all that git asks for, and writing them works where git is not installed.
    """
    (folder / ".git" / "objects").mkdir(parents=True)
    (folder / ".git" / "refs").mkdir()
    (folder / ".git" / "HEAD").write_bytes(b"ref: refs/heads/main\n")
