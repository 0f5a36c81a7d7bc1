"""`skillcheck compile`."""

from pathlib import Path

import click

from skillspec.cli import options
from skillspec.cli.output import refuse_to_overwrite, write
from skillspec.reporters.json_report import to_json
from skillspec.skills import load_skill


@click.command("compile")
@click.argument("path", metavar="SKILL.md", type=options.PATH)
@options.output
def command(path: Path, output: Path | None) -> int:
    """Print the spec that a skill compiles to."""
    refuse_to_overwrite(output, [path])
    write(to_json(load_skill(path).spec), output)
    return 0
