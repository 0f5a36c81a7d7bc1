"""`skillcheck hook`."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import chdir, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from skillspec.cli import options
from skillspec.cli.output import complain, write
from skillspec.core.errors import InputError
from skillspec.core.escape import printable
from skillspec.core.masking import mask
from skillspec.core.settings import is_bundled_name, settings_file
from skillspec.core.spec import BUNDLED_NAMES
from skillspec.hook import replies
from skillspec.hook.clients import CLIENTS
from skillspec.hook.project import root_for, session_folder
from skillspec.hook.request import BEFORE_A_CALL, parse_request


class _NeverFails(click.Command):
    """A client takes exit status 2 for a denial, so a mistyped option would stop every call.

    With --print-settings it is a person who runs it, and errors are the usual ones.
    """

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["by_hand"] = any(word.startswith("--print-settings") for word in args)
        with _failing_open(ctx):
            given = self.make_parser(ctx).parse_args(list(args))[0]
            ctx.meta["config"] = given.get("config")
            wants_help = not set(args).isdisjoint(ctx.help_option_names)
            if not ctx.meta["by_hand"] and not wants_help:
                _enter_project(ctx, given)
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        with _failing_open(ctx):
            return super().invoke(ctx)


@contextmanager
def _failing_open(context: click.Context) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if context.meta["by_hand"] or isinstance(error, click.exceptions.Exit):
            raise
        _admit(context, error)
        context.exit(0)


@click.command("hook", cls=_NeverFails)
@options.skill
@options.select
@options.ignore
@options.allow_missing_subagents
@click.option("--strict/--no-strict", help="Enforce warnings too, and not only errors.")
@click.option(
    "--print-settings", type=click.Choice(CLIENTS), help="Print the settings that install the hook in this client."
)
@click.option(
    "--user", is_flag=True, help="With --print-settings: print settings for all your projects, with absolute paths."
)
@click.option(
    "--from-root", is_flag=True, help="Read the paths of --skill and --config as relative to the repository's root."
)
@options.config
@click.pass_context
def command(
    context: click.Context,
    skill: tuple[Path, ...],
    select: list[str],
    ignore: list[str],
    strict: bool,
    allow_missing_subagents: bool,
    print_settings: str | None,
    user: bool,
    from_root: bool,
) -> int:
    """Enforce the rules while Claude Code or Codex works.

    The client runs this before each tool call, and when the agent wants to stop. It denies a call that would break a
    rule, and tells the agent why. For a rule that is a warning, the call goes ahead.

    \b
    To set it up, merge the output of one of these into the client's settings:
      skillcheck hook --print-settings claude   # for .claude/settings.json
      skillcheck hook --print-settings codex    # for .codex/hooks.json

    When a client runs it, it always exits 0, so that a fault of its own never stops the agent.
    """
    from skillspec.core.cache import Cache
    from skillspec.hook.answer import answer
    from skillspec.hook.plans import Selection, compile_plan, load_instructions, notices_about, opening_notices

    selection = Selection(skill, select, ignore, strict, allow_missing_subagents)
    if print_settings:
        if from_root:
            raise click.UsageError("--print-settings takes paths from here, and adds --from-root itself")
        # A mistake shows now, and not at every call.
        instructions = load_instructions(selection)
        plan = compile_plan(instructions)
        for notice in (*notices_about(instructions), *opening_notices(plan)):
            complain(notice, "warning")
        _print_settings(context, print_settings, for_user=user)
        return 0
    with closing(Cache("hook")) as cache:
        reply = answer(context.meta["request"], selection, cache)
        if reply:
            write(json.dumps(reply) + "\n")
        if cache.trouble:
            complain(f"no state is kept: {cache.trouble}", "warning")
    return 0


def _enter_project(context: click.Context, given: dict[str, Any]) -> None:
    """Read the request, and go to the project before click looks for the settings file."""
    if sys.stdin.isatty():
        raise InputError("this command is for a client to run; --print-settings claude|codex shows how")
    request = context.meta["request"] = parse_request(sys.stdin.buffer.read())
    folder = session_folder(request)
    if given.get("from_root") is True:
        paths = [given.get("config"), *given.get("skill", ())]
        folder = root_for([path for path in paths if isinstance(path, str) and path not in BUNDLED_NAMES], folder)
    context.with_resource(chdir(folder))


def _print_settings(context: click.Context, client: str, *, for_user: bool) -> None:
    """What the settings file says is left there, so that a later change to it takes effect."""
    from skillspec.hook.settings import Settings

    settings = Settings(client, for_user=for_user)
    if isinstance(context.meta["config"], str):
        settings.add_path("--config", Path(context.meta["config"]))
    else:
        nearest = settings_file()
        if nearest and (for_user or settings.in_project(nearest)):
            settings.add_path("--config", nearest)
    typed = {name for name in context.params if context.get_parameter_source(name) is ParameterSource.COMMANDLINE}
    if "skill" in typed:
        for path in context.params["skill"]:
            if is_bundled_name(path):
                settings.arguments.append(f"--skill={path}")
            else:
                settings.add_path("--skill", path)
    for name in ("select", "ignore"):
        if name in typed:
            settings.arguments += [f"--{name}={rule}" for rule in context.params[name]]
    if "allow_missing_subagents" in typed:
        settings.arguments.append("--allow-missing-subagents")
    if "strict" in typed:
        settings.arguments.append("--strict" if context.params["strict"] else "--no-strict")
    if not for_user:
        for path in settings.outside:
            complain(f"{path} is outside the project, so a teammate's clone lacks it", "warning")
    write(settings.as_json())


def _admit(context: click.Context, error: Exception) -> None:
    """Clients hide the standard error of a hook that exits 0, and show the user its `systemMessage`."""
    if isinstance(error, click.ClickException):
        cause = error.format_message()
    elif isinstance(error, InputError | OSError):
        cause = str(error)
    else:
        cause = f"internal error: {mask(repr(error))}"
    cause = mask(cause)  # It may quote an argument, or the call.
    request = context.meta.get("request")
    tells_agent = request is not None and request.client == "codex" and request.event == BEFORE_A_CALL
    with suppress(Exception):
        if os.environ.get("SKILLSPEC_DEBUG"):
            import traceback

            traceback.print_exception(error)
        complain(replies.UNCHECKED + cause)
        write(json.dumps(replies.unchecked(printable(cause), tells_agent=tells_agent)) + "\n")
