"""Options that several commands share, and their defaults from the settings file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from skillspec.config import load_settings
from skillspec.wording import names_in


class _Path(click.Path):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        # It is usually a variable that wasn't set, and Path("") would be the working directory.
        if value == "":
            self.fail("the path is empty", param, ctx)
        return super().convert(value, param, ctx)


PATH = _Path(path_type=Path, readable=False)


def _use_settings(context: click.Context, _option: click.Parameter, path: Path | None) -> None:
    context.default_map = load_settings(path)


def _split_ids(_context: click.Context, _option: click.Parameter, values: Sequence[str]) -> list[str]:
    return names_in(values)


config = click.option(
    "--config",
    type=PATH,
    is_eager=True,
    expose_value=False,
    callback=_use_settings,
    help="Settings file. Default: the nearest skillspec.toml, or pyproject.toml with [tool.skillspec].",
)
skill = click.option(
    "--skill",
    type=PATH,
    multiple=True,
    help="A SKILL.md, its folder or a compiled spec; repeatable. Default: the bundled AutoResearch protocol.",
)
select = click.option("--select", metavar="IDS", multiple=True, callback=_split_ids, help="Check only these rules.")
ignore = click.option("--ignore", metavar="IDS", multiple=True, callback=_split_ids, help="Leave these rules out.")
require = click.option(
    "--require", metavar="IDS|all", multiple=True, callback=_split_ids, help="Exit 3 if one of these is undecided."
)
output = click.option("--output", "-o", type=PATH, help="Write to this file instead of standard output.")
input_format = click.option("--input-format", metavar="NAME", help="Refuse any other format. Default: by content.")
transcripts = click.option("--transcripts", type=PATH, help="Join the transcripts in this folder to a task directory.")
allow_none = click.option("--allow-none", is_flag=True, help="Exit 0 if no path belongs to a skill, as a hook needs.")
