"""`skillrun init`."""

import shlex
from pathlib import Path
from typing import Final

import click

from skillspec.cli import options
from skillspec.cli.output import write
from skillspec.core.escape import printable
from skillspec.reference_impl.state.files import SPEC_FILE
from skillspec.reference_impl.state.scaffold import create_task, toml_value
from skillspec.reference_impl.state.task import TASK_FILE

_SETTINGS: Final = """\
version = 1
directions = {directions}  # Tried in order. After them, a model proposes its own; a command stops.
max_iterations = 20

# metric = ["python", "evaluate.py"]  # Its output ends in a number.
# higher_is_better = true
# target = 0.9
# protect = ["data/"]  # The files that `metric` and `validate` name are protected already.
# validate = ["pytest", "-q"]
# notify = ["./notify.sh"]  # It is given the path of a report.
# webhook = "https://example.org/hook"

# [budget]  # For the whole task.
# usd = 20
# hours = 8

[worker]
{worker}
"""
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
_GOAL: Final = "Say what is to be found out or built, how it is measured, and what counts as finished."


@click.command("init")
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.option("--goal", metavar="TEXT", default=_GOAL, help=f"What {SPEC_FILE} says.")
@click.option("--worker", type=click.Choice(list(_WORKERS)), default="claude", show_default=True)
@click.option("--direction", metavar="TEXT", multiple=True, help="A direction to try; repeatable.")
def command(folder: Path, goal: str, worker: str, direction: tuple[str, ...]) -> int:
    """Write a task.toml and a state/task_spec.md to edit. Nothing is overwritten."""
    if not all(map(str.strip, direction)):
        raise click.UsageError("a --direction is empty")
    text = _SETTINGS.format(directions=toml_value(direction), worker=_WORKERS[worker])
    create_task(folder, text, f"# Goal\n\n{goal}\n")
    settings, spec = folder / TASK_FILE, folder / SPEC_FILE
    steps = f"Edit {spec} and {settings}" + (f", write {folder / 'worker.py'}" if worker == "command" else "")
    write(printable(f"{steps}, then run: skillrun start {shlex.quote(str(folder))}") + "\n")
    return 0
