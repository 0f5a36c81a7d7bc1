"""`skillrun sweep`."""

from typing import Any

import click

from skillspec.reference_impl.rl import grid


@click.command("sweep")
@grid.with_options
def command(**given: Any) -> int:
    """Measure what a noisy verifier does to GRPO.

    Trains once for each noise level, KL weight and seed, from one starting model, and compares the runs that have the
    same seed. Writes results.jsonl, comparisons.json, table.md and plot.png. Run the same command again to resume. It
    needs the extra `rl`.

    Exit status: 0 finished, 1 a non-finite loss, a lack of memory or a failed warm start, 2 unusable input.
    """
    return grid.run(**given)
