"""What `skillcheck` and `skillrun` share: commands that load on use, and the exit status of each kind of error."""

import os
import sys
from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import click

from skillspec.cli.output import complain
from skillspec.cli.overwriting import ReportCommand
from skillspec.core.errors import InputError
from skillspec.core.masking import mask
from skillspec.core.wording import suggestion


class Program(click.Group):
    """Each command is a module of `package` with a `command` that returns the exit status."""

    def __init__(
        self,
        *args: Any,
        package: str,
        modules: Sequence[str],
        default: str,
        sections: Mapping[str, Sequence[str]] | None = None,
        **options: Any,
    ) -> None:
        settings = {"help_option_names": ["-h", "--help"], "max_content_width": 100}
        super().__init__(*args, context_settings=settings, **options)
        self.package, self.modules, self.default = package, modules, default
        self.sections = sections or {"Commands": modules}

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.modules)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{self.package}.{cmd_name}").command if cmd_name in self.modules else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        """Each command gets its whole first sentence, which click would cut short."""
        width = max(map(len, self.modules))
        for title, names in self.sections.items():
            commands = {name: self.get_command(ctx, name) for name in names}
            rows = [(name.ljust(width), each.get_short_help_str(200)) for name, each in commands.items() if each]
            with formatter.section(title):
                formatter.write_dl(rows)
        formatter.write_paragraph()
        formatter.write_text(f"`{self.name} COMMAND --help` explains a command and its options.")

    def run(self, args: Sequence[str]) -> int:
        _replace_closed_streams()
        if args and args[0] == "help" and not os.path.lexists("help"):
            args = [*args[1:], "--help"]
        if args and args[0] not in (*self.modules, "-h", "--help", "--version"):
            if hint := self._near_command(args[0]):
                command = self.get_command(click.Context(self), self.default)
                if isinstance(command, ReportCommand):
                    command.remove_report_named_in(list(args))
                return self._give_up(f"`{args[0]}` is not a command, a file or a folder{hint}", 2)
            args = [self.default, *args]
        try:
            with self.make_context(self.name, list(args)) as context:
                return int(self.invoke(context) or 0)
        except click.exceptions.Exit as done:
            return done.exit_code
        except click.ClickException as error:
            error.show()
            return 2
        except InputError as error:
            return self._give_up(str(error), 2)
        except MemoryError:
            return self._give_up("there is not enough memory for this input", 2)
        except KeyboardInterrupt:
            return 130
        except Exception as error:
            if os.environ.get("SKILLSPEC_DEBUG"):
                raise
            return self._give_up(f"internal error: {mask(repr(error))}. Set SKILLSPEC_DEBUG=1 to see where.", 4)

    def _near_command(self, word: str) -> str:
        return suggestion(word, self.modules) if word.isalpha() and not os.path.lexists(word) else ""

    def _give_up(self, message: str, status: int) -> int:
        complain(message, program=str(self.name))
        return status


def _replace_closed_streams() -> None:
    """After `>&-`, as some daemons start a program, Python's stream is None."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
