"""The `skillcheck` command."""

import gc
import sys
from collections.abc import Sequence

from skillspec import __version__

_COMMANDS = (
    "audit",
    "check",
    "cite",
    "compile",
    "conform",
    "convert",
    "draft",
    "emit",
    "example",
    "hook",
    "lint",
    "paper",
    "rules",
    "test",
)


def main(argv: Sequence[str] | None = None) -> int:
    # These are imported here, so that `run` has slowed the collector by then.
    import click

    from skillspec.cli.program import Program

    @click.version_option(__version__, prog_name="skillcheck (skillspec)")
    @click.group("skillcheck", cls=Program, package=__name__, modules=_COMMANDS, default="check")
    def skillcheck() -> None:
        """Check an agent's trace against the rules in its AGENTS.md, CLAUDE.md or SKILL.md.

        `skillcheck PATH...` is short for `skillcheck check PATH...`.

        Exit status: 0 no error found, 1 a rule is broken, 2 unusable input, 3 undecided, 4 internal error.
        """

    return skillcheck.run(sys.argv[1:] if argv is None else argv)


def run() -> int:
    """`main`, in a process of its own. A check makes much state and little garbage, so collecting is mostly waste."""
    gc.set_threshold(100_000)
    try:
        return main()
    finally:
        gc.freeze()  # Or the exit would walk all of that state once more.
