"""The options of a sweep, and the runs that they ask for. `skillrun sweep` and the example task share them."""

from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, Literal

import click
from msgspec import structs

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl import options
from skillspec.reference_impl.rl.settings import TINY, Settings

if TYPE_CHECKING:
    from skillspec.reference_impl.rl.run import Run

Start = int | Literal["each"]
_EACH: Final = "each"
_DEFAULT_START: Final = 1
_SEEDS: Final = 5  # As many as fit in 10 CPU minutes.
_COSTLY_SEEDS: Final = 3  # A real model, or a warm start for each seed, takes far longer.


def with_options(command: Any) -> Any:
    noise = options.list_option("noise", options.CHANCE, "0,0.15,0.3,0.45", "Chances of a flip.")
    kl = options.list_option("kl", options.WEIGHT, "0,0.04", "Weights of the KL term.")
    seeds = options.list_option(
        "seeds",
        options.SEED,
        None,
        f"A run for each, in every cell. Default: 1 to {_SEEDS} from the tiny model's shared start, "
        f"else 1 to {_COSTLY_SEEDS}.",
    )
    start = click.option(
        "--warm-seed",
        "start",
        metavar=f"N|{_EACH}",
        callback=_parse_start,
        help=f"The seed of the tiny model's warm start, which all runs share; `{_EACH}` gives each seed its own. "
        f"Default: as in the folder's earlier runs, or {_DEFAULT_START}.",
    )
    return noise(kl(seeds(start(options.output_option(required=True)(options.shared(command))))))


def default_seeds(model: str, start: Start | None) -> list[int]:
    is_costly = model != TINY or start == _EACH
    return list(range(1, 1 + (_COSTLY_SEEDS if is_costly else _SEEDS)))


def run(
    output: Path, noise: list[float], kl: list[float], seeds: list[int] | None, start: Start | None, **given: Any
) -> int:
    if len(noise) > 1 and None not in (given["false_positive"], given["false_negative"]):
        raise InputError("--false-positive and --false-negative together leave --noise nothing to vary")
    if start is not None and given["model"] != TINY:
        raise InputError("--warm-seed is for the tiny model; every run of another model starts from its own weights")

    def work(template: "Run") -> str:
        from skillspec.reference_impl.rl.comparisons import COMPARISONS_FILE
        from skillspec.reference_impl.rl.sweep import earlier_settings, sweep
        from skillspec.reference_impl.rl.tables import tables

        common, chosen = template.settings, start
        if common.model == TINY:
            chosen = _start_of_sweep(start, earlier_settings(output), output)
            common = structs.replace(common, warm_seed=None if chosen == _EACH else chosen)
        # Seed by seed, so that a sweep that is cut short has every cell.
        cells = product(seeds or default_seeds(common.model, chosen), noise, kl)
        grid = [structs.replace(common, seed=seed, noise=level, kl=weight) for seed, level, weight in cells]
        rows = sweep(replace(template, settings=common), grid)
        files = {"Runs": "results.jsonl", "Comparisons": COMPARISONS_FILE, "Plot": "plot.png"}
        return f"{tables(rows)}\n" + "".join(f"{label}: {output / name}\n" for label, name in files.items())

    return options.execute(output, given, work)


def _parse_start(context: click.Context, param: click.Parameter, value: str | None) -> Start | None:
    if value is None:
        return None
    if value.strip().lower() == _EACH:
        return _EACH
    return options.SEED(value, param, context)


def _start_of_sweep(asked: Start | None, earlier: Settings | None, folder: Path) -> Start:
    """A folder keeps the kind of start that it began with, because runs of two kinds could not be compared."""
    if earlier is None:
        return _DEFAULT_START if asked is None else asked
    kept: Start = _EACH if earlier.warm_seed is None else earlier.warm_seed
    if asked not in (None, kept):
        raise InputError(f"it was made with --warm-seed {kept}, not {asked}; choose another --output", str(folder))
    return kept
