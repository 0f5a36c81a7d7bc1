"""`skillrun review`."""

import os
from pathlib import Path

import click

from skillspec.cli import options
from skillspec.cli.output import wants_colour, write
from skillspec.core.escape import printable
from skillspec.reference_impl.cli.posix import require_posix


@click.command("review")
@click.argument("folder", metavar="[DIR]", type=options.PATH, required=False)
@click.option("--paper", type=options.PATH, help="The paper's folder, inside DIR. Default: DIR/paper, else DIR.")
@click.option("--max-rounds", metavar="N", type=click.IntRange(min=1), help="Stop after this many rounds. Default: 12.")
@click.option(
    "--report",
    metavar="HUMANS SCORES",
    nargs=2,
    type=options.PATH,
    help="Run nothing, and compare a reviewer's scores with people's.",
)
@click.option("--split", metavar="NAME", help="With --report: only the papers of this split.")
@click.option("--format", type=click.Choice(["text", "json"]), help="With --report: how to print it.")
def command(
    folder: Path | None,
    paper: Path | None,
    max_rounds: int | None,
    report: tuple[Path, Path] | None,
    split: str | None,
    format: str | None,
) -> int:
    """Have an agent review and revise a LaTeX paper, round by round.

    The agent is the worker in DIR/task.toml. With --report, no agent is run: a reviewer's saved scores are compared
    with people's.

    Exit status: 0 the gates of `skillcheck paper` pass at the end, 1 one fails, 2 the input or the worker can't be
    used, 3 a gate is unknown.
    """
    if report:
        if folder or paper or max_rounds:
            raise click.UsageError("--report takes no DIR, --paper or --max-rounds.")
        return _report(*report, split, format)
    if folder is None:
        raise click.UsageError("Name a task's folder, or give --report HUMANS SCORES.")
    if split or format:
        raise click.UsageError("--split and --format go with --report.")
    require_posix("review")
    return _loop(folder, paper or (folder / "paper" if os.path.isdir(folder / "paper") else folder), max_rounds or 12)


def _loop(folder: Path, paper: Path, max_rounds: int) -> int:
    from skillspec.paper.text import render
    from skillspec.reference_impl.review.loop import ReviewLoop
    from skillspec.reference_impl.state.task import load_task

    loop = ReviewLoop(load_task(folder), paper, lambda line: write(printable(line) + "\n"))
    gates = loop.run(max_rounds)
    if gates.exit_status:
        write("\n" + render(gates, colour=wants_colour()))
    write(f"The trace is {printable(str(loop.journal.path))}\n")
    return gates.exit_status


def _report(humans: Path, scores: Path, split: str | None, format: str | None) -> int:
    from skillspec.core.json_text import to_json
    from skillspec.reference_impl.review.agreement import measure, render

    agreement = measure(humans, scores, split)
    write(to_json(agreement) if format == "json" else render(agreement))
    return 0
