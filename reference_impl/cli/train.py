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
@options.option("warm-seed", options.SEED, "For the warm start alone, as in a sweep. Default: --seed.")
@options.output_option(required=False)
@options.shared
@click.option("--estimate", is_flag=True, help="Only print the memory that the run needs. No weights are loaded.")
@click.option("--gpus", type=options.integer(1, 4096), help="With --estimate: for so many GPUs of --memory GB each.")
def command(output: Path | None, estimate: bool, gpus: int | None, **given: Any) -> int:
    """Train a model with GRPO or SimPO against a verifier or a reviewer, which may be noisy.

    Run the same command again to resume. It needs the extra `rl`.

    Exit status: 0 finished, 1 a non-finite loss, a lack of memory or a failed warm start, 2 unusable input.
    """
    if gpus and not (estimate and given["memory"]):
        raise click.UsageError("--gpus goes with --estimate and --memory. To train on several GPUs, use torchrun.")
    if estimate:
        return options.estimate(given, gpus)
    if output is None:
        raise click.UsageError("Missing option '--output' / '-o'.")
    return options.execute(output, given, lambda run: _summary(run.finish(), output))


def _summary(result: Result, output: Path) -> str:
    before, after = result.before, result.after
    lines = [
        f"Training pass@1: {before.train:.1%} -> {after.train:.1%}",
        f"Held-out pass@1: {before.heldout:.1%} -> {after.heldout:.1%}",
    ]
    is_graded = (before.heldout_reward, after.heldout_reward) != (before.heldout, after.heldout)
    if is_graded:
        lines.append(f"Held-out mean reward: {before.heldout_reward:.4g} -> {after.heldout_reward:.4g}")
    if before.heldout_review is not None and after.heldout_review is not None:
        lines.append(f"Held-out reviewer's score: {before.heldout_review:.4g} -> {after.heldout_review:.4g}")
        if after.heldout_review > before.heldout_review and after.heldout_reward <= before.heldout_reward:
            lines.append("The reviewer's score rose and the true one did not: the model may be fooling the reviewer.")
    lines.append(f"Model: {output / 'model'}")
    if result.settings.lora_rank:
        lines.append(f"Adapter: {output / 'adapter'}")
    return "\n".join(lines) + "\n"
