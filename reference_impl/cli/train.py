"""`skillrun train`."""

from pathlib import Path
from typing import Any

import click

from skillspec.reference_impl.rl import options
from skillspec.reference_impl.rl.results import Result


@click.command("train")
@options.option("noise", options.CHANCE, "The chance that the verifier's verdict on a sample is flipped.")
@options.option("kl", options.WEIGHT, "The weight of the KL term to the starting model.")
@options.option("seed", options.SEED, "For the warm start, the order, the samples and the noise.")
@options.shared
def command(output: Path, **given: Any) -> int:
    """Train a model with GRPO against a verifier, which may be noisy.

    Run the same command again to resume. It needs the extra `rl`.

    Exit status: 0 finished, 1 a non-finite loss, a lack of memory or a failed warm start, 2 unusable input.
    """
    return options.execute(output, given, lambda run: _summary(run.finish(), output))


def _summary(result: Result, output: Path) -> str:
    before, after = result.before, result.after
    return (
        f"Training pass@1: {before.train:.1%} -> {after.train:.1%}\n"
        f"Held-out pass@1: {before.heldout:.1%} -> {after.heldout:.1%}\n"
        f"Model: {output / 'model'}\n"
    )
