"""The `skillcheck` command."""

import gc
import sys
from collections.abc import Sequence

from skillspec import __version__

_SECTIONS = {
    "Check sessions": ("check", "audit", "hook", "example"),
    "Work on rules": ("rules", "compile", "draft", "test", "lint"),
    "Research runs and papers": ("cite", "paper"),
    "Your own traces and tools": ("emit", "convert", "conform"),
}
_COMMANDS = tuple(name for names in _SECTIONS.values() for name in names)


def main(argv: Sequence[str] | None = None) -> int:
    # These are imported here, so that `run` has slowed the collector by then.
    import click

    from skillspec.cli.program import Program

    @click.version_option(__version__, prog_name="skillcheck (skillspec)")
    @click.group("skillcheck", cls=Program, package=__name__, modules=_COMMANDS, sections=_SECTIONS, default="check")
    def skillcheck() -> None:
        """Check whether an AI agent kept the rules in its AGENTS.md, CLAUDE.md or SKILL.md.

        skillcheck reads a trace: the record of what an agent did, such as a Claude Code or Codex transcript. Each rule
        passes, fails at a line, or is unknown because the trace shows too little. No model is called.

        \b
        Start with one of these:
          skillcheck example demo   # copy an example project to try
          skillcheck audit          # how often this project's sessions keep each rule
          skillcheck SESSION.jsonl  # check one trace; short for `skillcheck check`

        Exit status: 0 no error was found, 1 a rule failed, 2 the input can't be used, 3 the verdict is unknown,
        4 skillcheck itself went wrong.
        """

    return skillcheck.run(sys.argv[1:] if argv is None else argv)


def run() -> int:
    """`main`, in a process of its own. A check makes much state and little garbage, so collecting is mostly waste."""
    gc.set_threshold(100_000)
    try:
        return main()
    finally:
        gc.freeze()  # Or the exit would walk all of that state once more.
