"""`skillrun init`."""

import shlex
import sys
from pathlib import Path
from typing import Final, NamedTuple

import click

from skillspec.cli import options
from skillspec.cli.output import write
from skillspec.core.escape import printable
from skillspec.reference_impl.state.files import SPEC_FILE
from skillspec.reference_impl.state.scaffold import create_files, template_files, toml_value


class Template(NamedTuple):
    """Its files are in the folder of its name, under templates/."""

    goal: str
    steps: str  # What the user does before the first start. `{folder}` is the task's folder.
    directions: tuple[str, ...] = ()


_TEMPLATES: Final = {
    "plain": Template(
        goal="Say what is to be found out or built, how it is measured, and what counts as finished.",
        steps="Edit {folder}/state/task_spec.md and {folder}/task.toml",
    ),
}
_WORKERS: Final = {
    "claude": (
        'kind = "claude"\n'
        "# It may edit files, and runs no program that isn't allowed here. Allowing Python allows everything.\n"
        '# allowed_tools = ["Bash(python *)", "WebSearch"]'
    ),
    "codex": 'kind = "codex"',
    "openai": 'kind = "openai"\nbase_url = "http://127.0.0.1:8000/v1"\nmodel = "your-model"',
    "command": 'kind = "command"\ncommand = ["python", "worker.py"]',
}


@click.command("init")
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--template", "name", type=click.Choice(list(_TEMPLATES)), default="plain", show_default=True)
@click.option("--goal", metavar="TEXT", help=f"What {SPEC_FILE} says.")
@click.option("--worker", type=click.Choice(list(_WORKERS)), default="claude", show_default=True)
@click.option("--direction", metavar="TEXT", multiple=True, help="A direction to try; repeatable.")
def command(folder: Path, name: str, goal: str | None, worker: str, direction: tuple[str, ...]) -> int:
    """Write a task.toml, a state/task_spec.md and the template's other files. Nothing is overwritten."""
    if not all(map(str.strip, direction)):
        raise click.UsageError("a --direction is empty")
    template = _TEMPLATES[name]
    values = {
        "goal": template.goal if goal is None else goal,
        "directions": toml_value(direction or template.directions),
        "worker": _WORKERS[worker],
        "python": toml_value(sys.executable),
    }
    create_files(folder, template_files(name, values))
    steps = template.steps.format(folder=folder)
    if worker == "command":
        steps += f", write {folder / 'worker.py'}"
    write(printable(f"{steps}, then run: skillrun start {shlex.quote(str(folder))}") + "\n")
    return 0
