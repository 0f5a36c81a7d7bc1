"""The commands and the settings, from click's help texts."""

import inspect
import pkgutil
import textwrap
from collections.abc import Iterator
from importlib import import_module

import click

from generators.markdown import escaped, filled, table
from skillspec.cli import check
from skillspec.core.settings import SETTINGS

PROGRAMS = {"skillcheck": "skillspec.cli", "skillrun": "skillspec.reference_impl.cli"}


def commands() -> Iterator[str]:
    contexts = [context for program in PROGRAMS for context in _contexts(program)]
    yield from table(["Command", "What it does"], map(_summary_row, contexts))
    for context in contexts:
        yield from _section(context)


def settings() -> Iterator[str]:
    options = {each.name: each for each in check.command.params if isinstance(each, click.Option)}
    rows = []
    for name in sorted(SETTINGS):
        option = options[name.replace("-", "_")]
        rows.append((f"`{name}`", _setting_type(option), escaped(option.help or "")))
    yield from table(["Setting", "Value", "Meaning"], rows)


def _setting_type(option: click.Option) -> str:
    if option.is_flag:
        return "`true` or `false`"
    if option.multiple:
        return "a string or a list"
    if isinstance(option.type, click.Choice):
        return ", ".join(f"`{choice}`" for choice in option.type.choices)
    return "a string"


def _contexts(program: str) -> Iterator[click.Context]:
    package = import_module(PROGRAMS[program])
    for module in pkgutil.iter_modules(package.__path__):
        command = getattr(import_module(f"{package.__name__}.{module.name}"), "command", None)
        if isinstance(command, click.Command):
            yield click.Context(command, info_name=f"{program} {module.name}")


def _summary_row(context: click.Context) -> tuple[str, str]:
    name = context.command_path
    return f"[`{name}`](#{name.replace(' ', '-')})", escaped(context.command.get_short_help_str(limit=200))


def _section(context: click.Context) -> Iterator[str]:
    command = context.command
    yield f"\n## {context.command_path}\n"
    yield f"```text\n{' '.join([context.command_path, *command.collect_usage_pieces(context)])}\n```"
    yield from _help_text(command.help)
    records = [option.get_help_record(context) for option in command.params if isinstance(option, click.Option)]
    rows = [(f"`{flags}`", escaped(" ".join(meaning.split()))) for flags, meaning in filter(None, records)]
    if rows:
        yield from table(["Option", "Meaning"], rows)
    yield from _help_text(command.epilog)
    if isinstance(command, click.Group):
        for name, subcommand in command.commands.items():
            yield from _section(click.Context(subcommand, info_name=f"{context.command_path} {name}"))


def _help_text(text: str | None) -> Iterator[str]:
    if not text:
        return
    for paragraph in inspect.cleandoc(text).split("\n\n"):
        # click keeps the lines of a paragraph that starts with this character.
        if paragraph.lstrip().startswith("\b"):
            lines = textwrap.dedent(paragraph.lstrip().removeprefix("\b")).strip("\n")
            yield f"\n```text\n{lines}\n```"
        else:
            yield "\n" + filled(escaped(" ".join(paragraph.split())))
