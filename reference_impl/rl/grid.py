"""The options of a sweep, and the runs that they ask for. `skillrun sweep` and the example task share them."""

from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import structs

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl import options
from skillspec.reference_impl.rl.results import table

if TYPE_CHECKING:
    from skillspec.reference_impl.rl.run import Run


def with_options(command: Any) -> Any:
    noise = options.list_option("noise", options.CHANCE, "0,0.15,0.3,0.45", "Chances of a flip.")
    kl = options.list_option("kl", options.WEIGHT, "0,0.04", "Weights of the KL term.")
    seeds = options.list_option("seeds", options.SEED, "1,2,3", "A run for each, in every cell.")
    return noise(kl(seeds(options.output_option(required=True)(options.shared(command)))))


def run(output: Path, noise: list[float], kl: list[float], seeds: list[int], **given: Any) -> int:
    if len(noise) > 1 and None not in (given["false_positive"], given["false_negative"]):
        raise InputError("--false-positive and --false-negative together leave --noise nothing to vary")

    def work(template: "Run") -> str:
        from skillspec.reference_impl.rl.sweep import sweep

        # Seed by seed, so that a sweep that is cut short has every cell.
        grid = [structs.replace(template.settings, seed=s, noise=n, kl=k) for s, n, k in product(seeds, noise, kl)]
        return f"{table(sweep(template, grid))}\nRuns: {output / 'results.jsonl'}\nPlot: {output / 'plot.png'}\n"

    return options.execute(output, given, work)
