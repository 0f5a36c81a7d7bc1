"""A sweep's paired differences: each noise level against the least, and each KL weight against the least."""

from collections.abc import Iterator, Sequence
from typing import Final, Literal, NamedTuple

import mpmath
import msgspec
from msgspec import Struct

from skillspec.reference_impl.rl.results import Estimate, Row, cells, estimate, shares_start, t_quantile

VERSION: Final = 1
COMPARISONS_FILE: Final = "comparisons.json"
SCORES: Final = {"heldout": "Held-out pass@1", "train": "Training pass@1", "heldout_greedy": "Held-out greedy"}
_LEVEL: Final = 0.05
Factor = Literal["noise", "kl"]


class Comparison(Struct, kw_only=True):
    """A cell's score less that of the cell where `factor` is `against`, seed by seed, in points."""

    score: str
    factor: Factor
    noise: float
    kl: float
    against: float
    seeds: list[int]
    differences: list[float]
    mean: float
    interval: tuple[float, float] | None
    p: float | None
    p_holm: float | None = None
    excludes_zero: bool
    survives_correction: bool = False

    @property
    def estimate(self) -> Estimate:
        return estimate(self.differences)


class _Pairing(NamedTuple):
    factor: Factor
    noise: float
    kl: float
    against: float
    pairs: list[tuple[Row, Row]]  # A run, and the one that it is compared with.


def compare(rows: Sequence[Row]) -> dict[str, list[Comparison]]:
    """For each score, the same comparisons in the same order. The grid alone decides which are made."""
    pairings = list(_pairings(rows))
    families = {score: [_compared(pairing, score) for pairing in pairings] for score in SCORES}
    for family in families.values():
        _correct(family)
    return families


def as_json(rows: Sequence[Row]) -> bytes:
    found = [each for family in compare(rows).values() for each in family]
    document = {"version": VERSION, "shared_start": shares_start(rows), "comparisons": found}
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"


def _pairings(rows: Sequence[Row]) -> Iterator[_Pairing]:
    runs = cells(rows)
    for (kl, noise), own in runs.items():
        least = min(level for weight, level in runs if weight == kl)
        if noise != least and (pairs := _by_seed(own, runs[kl, least])):
            yield _Pairing("noise", noise, kl, least, pairs)
    for (kl, noise), own in runs.items():
        least = min(weight for weight, level in runs if level == noise)
        if kl != least and (pairs := _by_seed(own, runs[least, noise])):
            yield _Pairing("kl", noise, kl, least, pairs)


def _by_seed(runs: Sequence[Row], controls: Sequence[Row]) -> list[tuple[Row, Row]]:
    """Two runs with one seed have the same start, the same order of prompts and the same random draws."""
    control_of = {row["seed"]: row for row in controls}
    return [(row, control_of[row["seed"]]) for row in runs if row["seed"] in control_of]


def _compared(pairing: _Pairing, score: str) -> Comparison:
    differences = [100 * (run[f"{score}_after"] - control[f"{score}_after"]) for run, control in pairing.pairs]
    mean, margin = estimate(differences)
    interval, p = None, None
    if margin is not None:
        freedom = len(differences) - 1
        interval, p = (mean - margin, mean + margin), _two_sided_p(mean / margin * t_quantile(freedom), freedom)
    return Comparison(
        score=score,
        factor=pairing.factor,
        noise=pairing.noise,
        kl=pairing.kl,
        against=pairing.against,
        seeds=[run["seed"] for run, _ in pairing.pairs],
        differences=differences,
        mean=mean,
        interval=interval,
        p=p,
        excludes_zero=margin is not None and abs(mean) > margin,
    )


def _two_sided_p(t: float, freedom: int) -> float:
    return float(mpmath.betainc(freedom / 2, 0.5, 0, freedom / (freedom + t**2), regularized=True))


def _correct(family: Sequence[Comparison]) -> None:
    """Holm's correction. It holds however the comparisons depend on each other, as ours do by sharing controls."""
    tested = sorted(((each.p, each) for each in family if each.p is not None), key=lambda pair: pair[0])
    adjusted = 0.0
    for rank, (p, comparison) in enumerate(tested):
        adjusted = max(adjusted, min(1.0, (len(tested) - rank) * p))
        comparison.p_holm = adjusted
        comparison.survives_correction = comparison.excludes_zero and adjusted < _LEVEL
