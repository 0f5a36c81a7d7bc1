"""The `skillcheck` command."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

import click

from skillspec import __version__
from skillspec.cli.output import complain
from skillspec.errors import InputError

# Each is a module of this package with a `command`, imported only when it runs.
_COMMANDS = ("check", "cite", "compile", "conform", "convert", "emit", "hook", "lint", "paper", "rules")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"skillspec.cli.{cmd_name}").command if cmd_name in _COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="skillcheck (skillspec)")
def _skillcheck() -> None:
    """Check an agent's trace against the rules in a SKILL.md.

    `skillcheck PATH...` is short for `skillcheck check PATH...`.

    Exit status: 0 no error found, 1 a rule is broken, 2 unusable input, 3 undecided, 4 internal error.
    """


def main(argv: Sequence[str] | None = None) -> int:
    args = list(sys.argv[1:] if argv is None else argv)
    if args and args[0] not in (*_COMMANDS, "-h", "--help", "--version"):
        args.insert(0, "check")
    try:
        with _skillcheck.make_context("skillcheck", args) as context:
            return int(_skillcheck.invoke(context) or 0)
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return 2
    except InputError as error:
        complain(str(error))
        return 2
    except MemoryError:
        complain("there is not enough memory for this input, so nothing is decided")
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        if os.environ.get("SKILLSPEC_DEBUG"):
            raise
        complain(f"internal error, so nothing is decided: {error!r}. Set SKILLSPEC_DEBUG=1 to see where.")
        return 4
