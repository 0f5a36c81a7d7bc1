"""The `skillrun` command."""

import sys
from collections.abc import Sequence

import click

from skillspec import __version__
from skillspec.cli.program import Program

_COMMANDS = ("init", "start", "status", "guard", "reply", "review", "skill", "train", "sweep")


@click.version_option(__version__, prog_name="skillrun (skillspec)")
@click.group("skillrun", cls=Program, package=__name__, modules=_COMMANDS, default="start")
def _skillrun() -> None:
    """Have an agent work on a long task unattended, under the AutoResearch protocol.

    A task is a folder with a goal and a task.toml. skillrun gives it to a worker, such as Claude Code, for one fresh
    session after another. It changes direction when the work stalls, and writes a trace that `skillcheck DIR` checks.

    \b
    Start with one of these:
      skillrun start --demo demo   # watch a scripted task, with no key or network
      skillrun init DIR            # set up a task of your own
      skillrun DIR                 # run it; short for `skillrun start`
    """


def main(argv: Sequence[str] | None = None) -> int:
    return _skillrun.run(sys.argv[1:] if argv is None else argv)
