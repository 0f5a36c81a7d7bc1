"""Options that several commands share, and their defaults from the settings file."""

import os
from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import click

from skillspec.cli.overwriting import SETTINGS_FILE
from skillspec.core.errors import InputError
from skillspec.core.settings import is_bundled_name, load_settings
from skillspec.core.spec import BUNDLED_NAMES
from skillspec.core.wording import listed, names_in, suggestion


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # It is usually a variable that wasn't set, and Path("") would be the working directory.
        if value == "":
            self.fail("the path is empty", param, ctx)
        if isinstance(param, click.Argument) and param.nargs == 1:
            value, *more = _matches(Path(value))
            if more:
                self.fail(f"the pattern matches {len(more) + 1:,} paths; name one of them", param, ctx)
        return super().convert(value, param, ctx)


PATH = _Path(path_type=Path, readable=False)
CONFIG_HELP = "The settings file. Default: the nearest skillspec.toml, or pyproject.toml with [tool.skillspec]."


def _matches(path: Path) -> list[Path]:
    """The paths that a pattern stands for, as cmd and PowerShell leave `*`, `?` and `~` to the program."""
    if os.path.lexists(path):
        return [path]
    text = os.path.expanduser(path)
    if "*" not in text and "?" not in text:
        return [Path(text)]
    from glob import glob

    # Brackets are no wildcards on Windows. With no match, the pattern is reported as a missing file.
    return [Path(each) for each in sorted(glob(text.replace("[", "[[]"), recursive=True))] or [path]


def expand_wildcards(_context: click.Context, _option: click.Parameter, paths: Sequence[Path]) -> tuple[Path, ...]:
    return matching_paths(paths)


def matching_paths(paths: Sequence[Path]) -> tuple[Path, ...]:
    return tuple(match for path in paths for match in _matches(path))


def _skills(_context: click.Context, _option: click.Parameter, paths: Sequence[Path]) -> tuple[Path, ...]:
    for path in paths:
        is_a_word = str(path).isalpha() and not os.path.lexists(path)
        if is_a_word and not is_bundled_name(path):
            hint = suggestion(str(path), BUNDLED_NAMES) or f"; the built-in skills are {listed(BUNDLED_NAMES)}"
            raise InputError(f"no such file or folder{hint}", str(path))
    return matching_paths(paths)


def paths(metavar: str) -> Callable[[Any], Any]:
    return click.argument("paths", metavar=metavar, nargs=-1, required=True, type=PATH, callback=expand_wildcards)


def output_format(choices: Collection[str], help: str, default: str = "text") -> Callable[[Any], Any]:
    return click.option("--format", type=click.Choice(choices), default=default, help=f"{help} Default: {default}.")


def _use_settings(context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    context.meta[SETTINGS_FILE] = path
    context.default_map = load_settings(path)


def _split_ids(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> list[str]:
    return names_in(values)


config = click.option(
    "--config",
    type=PATH,
    is_eager=True,
    expose_value=False,
    callback=_use_settings,
    help=CONFIG_HELP,
)
skill = click.option(
    "--skill",
    type=PATH,
    multiple=True,
    callback=_skills,
    help="Take the rules from this file or skill folder, or from the built-in `conduct` or `autoresearch`; repeatable. "
    "Default: the project's instruction files and `conduct`. For a task directory or a trace in skillspec's native "
    "format, it is `autoresearch`.",
)
select = click.option(
    "--select",
    metavar="IDS",
    multiple=True,
    callback=_split_ids,
    help="Use only these rules, with commas between their ids.",
)
ignore = click.option("--ignore", metavar="IDS", multiple=True, callback=_split_ids, help="Leave these rules out.")
require = click.option(
    "--require",
    metavar="IDS|all",
    multiple=True,
    callback=_split_ids,
    help="Exit 3 if one of these rules is unknown. By default, such a rule is only listed.",
)
strict = click.option("--strict/--no-strict", help="Treat every warning as an error.")
output = click.option("--output", "-o", type=PATH, help="Write to this file instead of standard output.")
input_format = click.option(
    "--input-format",
    metavar="NAME",
    help="Accept only traces of this format, such as claude-code. Default: detect the format.",
)
transcripts = click.option(
    "--transcripts", type=PATH, help="For a task directory: also read its agents' transcripts from this folder."
)
allow_none = click.option(
    "--allow-none", is_flag=True, help="Exit 0 if no path is a skill or an instruction file. This is for pre-commit."
)
allow_missing_subagents = click.option(
    "--allow-missing-subagents",
    is_flag=True,
    help="Where a subagent's transcript is missing, judge what is there instead of leaving rules unknown.",
)
