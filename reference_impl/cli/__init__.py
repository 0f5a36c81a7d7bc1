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
    """Run long tasks under the AutoResearch protocol.

    `skillrun DIR...` is short for `skillrun start DIR...`.
    """


def main(argv: Sequence[str] | None = None) -> int:
    return _skillrun.run(sys.argv[1:] if argv is None else argv)
