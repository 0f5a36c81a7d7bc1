"""`skillcheck hook`."""

import json
import os
import sys
from contextlib import closing, suppress
from pathlib import Path

import click
from click.core import ParameterSource

from skillspec.cli import options
from skillspec.cli.output import complain, write
from skillspec.errors import InputError


class _NeverFails(click.Command):
    """A client takes exit status 2 for a denial, so a mistyped option would stop every call.

    With --print-settings it is a person who runs it, and errors are the usual ones.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["by_hand"] = any(word.startswith("--print-settings") for word in args)
        try:
            ctx.meta["config"] = self.make_parser(ctx).parse_args(list(args))[0].get("config")
            return super().parse_args(ctx, args)
        except click.exceptions.Exit:
            raise
        except Exception as error:
            if ctx.meta["by_hand"]:
                raise
            _admit(error)
            ctx.exit(0)

    def invoke(self, ctx: click.Context) -> int:
        try:
            super().invoke(ctx)
        except Exception as error:
            if ctx.meta["by_hand"]:
                raise
            _admit(error)
        return 0


@click.command("hook", cls=_NeverFails)
@options.skill
@options.select
@options.ignore
@click.option("--print-settings", type=click.Choice(["claude", "codex"]), help="Print the settings for this client.")
@options.config
def command(skill: tuple[Path, ...], select: list[str], ignore: list[str], print_settings: str | None) -> int:
    """Enforce the rules live, as a hook of Claude Code or Codex. As a hook, it always exits 0."""
    if print_settings:
        from skillspec.hook.settings import settings_for
        from skillspec.plan import make_plan

        make_plan(skill, select, ignore)  # A mistake shows now, and not at every call.
        write(settings_for(print_settings, _given_arguments(click.get_current_context())))
        return 0
    if sys.stdin.isatty():
        raise InputError("this command is for a client to run; --print-settings claude|codex shows how")
    from skillspec.hook.answer import answer
    from skillspec.hook.cache import Cache
    from skillspec.hook.plans import Selection
    from skillspec.hook.request import parse_request

    request = parse_request(sys.stdin.buffer.read())
    with closing(Cache()) as cache:
        if reply := answer(request, Selection(skill, select, ignore), cache):
            write(json.dumps(reply) + "\n")
        if cache.trouble:
            complain(f"no state is kept, so each call reads the whole transcript: {cache.trouble}", "warning")
    return 0


def _given_arguments(context: click.Context) -> list[str]:
    """With absolute paths, as the client runs the hook wherever the agent is."""
    config = context.meta["config"]
    words = [f"--config={os.path.abspath(config)}"] if isinstance(config, str) else []
    for name in ("skill", "select", "ignore"):
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            words += [f"--{name}={os.path.abspath(each) if name == 'skill' else each}" for each in context.params[name]]
    return words


def _admit(error: Exception) -> None:
    """Clients hide the standard error of a hook that exits 0, and show the user its `systemMessage`."""
    if isinstance(error, click.ClickException):
        cause = error.format_message()
    else:
        cause = str(error) if isinstance(error, InputError | OSError) else f"internal error: {error!r}"
    message = f"the hook checked nothing, and lets the agent go on: {cause}"
    with suppress(Exception):
        if os.environ.get("SKILLSPEC_DEBUG"):
            import traceback

            traceback.print_exception(error)
        complain(message)
        write(json.dumps({"systemMessage": f"skillcheck: {message}"}) + "\n")
