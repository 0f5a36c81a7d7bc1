"""A task in which the orchestrator runs the sweep: an iteration and a job for each noise level.

python -m skillspec.reference_impl.rl.example init DIR
"""

import json
import os
import re
import shlex
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any, Final

import click

from skillspec.cli.options import PATH
from skillspec.cli.output import write
from skillspec.cli.program import Program
from skillspec.reference_impl.rl import grid
from skillspec.reference_impl.rl.options import require_extra
from skillspec.reference_impl.rl.results import RESULT_FILE, Row, cells, change, read_result
from skillspec.reference_impl.state.scaffold import create_task, toml_table
from skillspec.reference_impl.workers import protocol

_SELF: Final = [sys.executable, "-P", "-m", "skillspec.reference_impl.rl.example"]
_SWEEP: Final = "sweep"
_PASS_ON: Final = {"ignore_unknown_options": True}
_GOAL: Final = """\
# Does a noisy verifier erode GRPO?

Hypothesis, registered before any run: the gain in noise-free held-out pass@1 falls as the chance of a flipped verdict
rises.

Each iteration measures one noise level, at every KL weight and seed, and reports each mean change with its 95%
interval, whichever way it points. The metric is the number of finished runs, and the task ends at {runs}.
The table and the plot are in `sweep/`.
"""


@click.command("sweep")
@grid.with_options
def sweep(**given: Any) -> int:
    return grid.run(**given)


class _Example(Program):
    """Its commands are all in this file."""

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return self.commands.get(cmd_name)


@click.group("example", cls=_Example, package=__name__, modules=("init", "work", "job", "metric"), default="init")
def _example() -> None:
    """The verifier-noise sweep, as a task for `skillrun start`."""


@_example.command(context_settings=_PASS_ON)
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def init(folder: Path, options: Sequence[str]) -> None:
    """Write the task. OPTIONS are those of `skillrun sweep`; give paths in them as seen from DIR."""
    given = sweep.make_context("DIR", [*options, "--output", _SWEEP]).params
    require_extra()
    seeds = given["seeds"] or grid.default_seeds(given["model"], given["start"])
    runs = len(given["noise"]) * len(given["kl"]) * len(seeds)
    settings = {
        "version": 1,
        "name": "verifier-noise",
        "directions": [f"measure noise {level}" for level in given["noise"]],
        "metric": [*_SELF, "metric"],
        "validate": [*_SELF, "metric"],
        "target": runs,
        "interval_s": 30,
        "worker.command": [*_SELF, "work", "--seeds", ",".join(map(str, seeds)), *options],
    }
    create_task(folder, toml_table(settings), _GOAL.format(runs=runs))
    write(f"Run it with: skillrun start {shlex.quote(str(folder))}\n")


@_example.command(context_settings=_PASS_ON)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def work(options: Sequence[str]) -> None:
    """The worker: ask for the direction's job, or mend one that failed."""
    if protocol.request("round"):
        return
    if os.environ.get("SKILLRUN_PURPOSE") == "diagnose":
        command, text = mended(protocol.prompt())
    elif level := re.search(r"noise ([0-9.e-]*[0-9])", os.environ.get("SKILLRUN_DIRECTION", "")):
        command, text = [*_SELF, "job", *options, "--noise", level[1]], f"Asked for the runs at noise {level[1]}."
    else:
        command, text = None, "This worker follows only a direction such as `measure noise 0.2`."
    if command:
        protocol.report("job", command=command)
    protocol.report("message", text=text, final=True)


def mended(prompt: str) -> tuple[list[str] | None, str]:
    """A new command for the failed job, if it needs one, and the reason."""
    failed = re.search(r"(?m)^Command: (\[.*\])$", prompt)
    advice = failed and re.search(r"out of memory on .* again with --memory ([0-9.]*[0-9])", prompt[failed.end() :])
    if not failed or not advice:
        return None, "The job goes on from its last checkpoint."
    return [*json.loads(failed[1]), "--memory", advice[1]], f"It lacked memory, so it now plans for {advice[1]} GB."


@_example.command(context_settings=_PASS_ON)
@click.argument("options", nargs=-1, type=click.UNPROCESSED)
def job(options: Sequence[str]) -> int:
    """Run a part of the sweep, and print a finding for each of its cells."""
    options = ["--seeds", "1,2,3", *options]  # The target of a stored task that names no seeds counts these three.
    with sweep.make_context(_SWEEP, [*options, "--output", _SWEEP]) as context, redirect_stdout(sys.stderr):
        if status := sweep.invoke(context):
            return int(status)
    levels = context.params["noise"]
    for (kl, noise), runs in cells(row for row in _rows() if row["noise"] in levels).items():
        write(
            f"FINDING: At noise {noise:g} and KL weight {kl:g}, held-out pass@1 changes by {change(runs, 'heldout')} "
            f"points, and training pass@1 by {change(runs, 'train')} (n = {len(runs)}; {_SWEEP}/results.jsonl).\n"
        )
    return 0


@_example.command()
def metric() -> None:
    """Print the number of finished runs. It fails if a result is damaged."""
    write(f"{len(_rows())}\n")


def _rows() -> list[Row]:
    return [read_result(path).row() for path in sorted(Path(_SWEEP).glob(f"runs/*/{RESULT_FILE}"))]


if __name__ == "__main__":
    sys.exit(_example.run(sys.argv[1:]))
