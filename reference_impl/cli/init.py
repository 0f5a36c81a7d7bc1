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
    steps: str  # What to do before the first start. `{folder}`, `{quoted}` and `{whole}` spell the task's folder.
    directions: tuple[str, ...] = ()


_TEMPLATES: Final = {
    "plain": Template(
        goal="Say what is to be found out or built, how it is measured, and what counts as finished.",
        steps="Edit {folder}/state/task_spec.md and {folder}/task.toml",
    ),
    "improve-skill": Template(
        goal="Improve the instructions, so that an agent that follows them does its tasks and keeps their rules.",
        steps=(
            "Put your own tasks in {folder}/tasks, and others in {whole}-held-out.\n"
            "Set the agent in {folder}/improve.toml, and the budget in {folder}/task.toml.\n"
            "Lock the rules and the tasks with `skillrun skill lock {quoted}`"
        ),
        directions=(
            "Remove the cause of the commonest fault in the findings.",
            "Where a rule is broken, say why it matters and what to do instead.",
            "Where a task is left undone, add the step that the agent missed.",
        ),
    ),
    "paper": Template(
        goal="Say what question the paper answers, what the experiments may change, and what the metric measures.",
        steps=(
            "Put your code in {folder} and edit {folder}/state/task_spec.md. "
            "In {folder}/task.toml, set `metric` and let the worker search the web"
        ),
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
@click.option("--from", "original", type=options.PATH, help="For improve-skill: the skill or AGENTS.md to copy.")
def command(
    folder: Path, name: str, goal: str | None, worker: str, direction: tuple[str, ...], original: Path | None
) -> int:
    """Write a task.toml, a state/task_spec.md and the template's other files. Nothing is overwritten."""
    if not all(map(str.strip, direction)):
        raise click.UsageError("a --direction is empty")
    if original and name != "improve-skill":
        raise click.UsageError("--from goes with --template improve-skill")
    template, quoted = _TEMPLATES[name], shlex.quote(str(folder))
    values = {
        "goal": template.goal if goal is None else goal,
        "directions": toml_value(direction or template.directions),
        "worker": _WORKERS[worker],
        "agent": _WORKERS[worker].replace("worker.py", "agent.py"),
        "python": toml_value(sys.executable),
    }
    files = template_files(name, values)
    if name == "improve-skill":
        from skillspec.reference_impl.improving.starting import create_bench

        create_bench(folder, files, original)
    else:
        create_files(folder, files)
    steps = template.steps.format(folder=folder, quoted=quoted, whole=folder.resolve())
    if worker == "command":
        steps += f", write {folder / 'worker.py'}"
    write(printable(line) + "\n" for line in f"{steps}, then run: skillrun start {quoted}".split("\n"))
    return 0
