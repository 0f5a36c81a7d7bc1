"""A run's result, and a sweep's rows and intervals."""

import math
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple

from msgspec import Struct

from skillspec.core.files import read_versioned
from skillspec.reference_impl.rl.settings import TINY, Caps, Settings

VERSION: Final = 1
RESULT_FILE: Final = "result.json"
_TIE: Final = 1e-9
Row = dict[str, Any]


class Scores(Struct, kw_only=True, frozen=True, omit_defaults=True):
    train: float
    heldout: float
    train_greedy: float
    heldout_greedy: float
    train_reward: float
    heldout_reward: float
    train_review: float | None = None  # With --reviewer, its mean score of the same samples.
    heldout_review: float | None = None


class Result(Struct, kw_only=True, frozen=True):
    version: int
    settings: Settings
    problems: int  # A checksum.
    caps: Caps | None = None
    before: Scores
    after: Scores

    def row(self) -> Row:
        row: Row = {"noise": self.settings.noise, "kl": self.settings.kl, "seed": self.settings.seed}
        row["warm_seed"] = self.settings.start_seed if self.settings.model == TINY else None
        for name in Scores.__struct_fields__:
            if (before := getattr(self.before, name)) is not None:
                row |= {f"{name}_before": before, f"{name}_after": getattr(self.after, name)}
        return row


def read_result(path: Path) -> Result:
    return read_versioned(path, Result, "result", VERSION)


class Estimate(NamedTuple):
    mean: float
    margin: float | None  # Half of a 95% interval. One seed gives none, nor do seeds that all tie.

    def __str__(self) -> str:
        return f"{self.mean:+.1f}" + ("" if self.margin is None else f" ± {self.margin:.1f}")


def change(rows: Sequence[Row], score: str) -> Estimate:
    """In points, with Student's interval over the seeds."""
    return estimate([100 * (row[f"{score}_after"] - row[f"{score}_before"]) for row in rows])


def estimate(points: Sequence[float]) -> Estimate:
    mean, count = statistics.fmean(points), len(points)
    # Seeds can tie on a small set of problems. That says nothing of their spread, and is no proof of an effect.
    if max(points) - min(points) < _TIE:
        return Estimate(mean, None)
    return Estimate(mean, t_quantile(count - 1) * statistics.stdev(points) / math.sqrt(count))


def t_quantile(freedom: int) -> float:
    """The 97.5th percentile of Student's t: a table, and then the Cornish-Fisher series."""
    if freedom <= 5:
        return (12.706, 4.303, 3.182, 2.776, 2.571)[freedom - 1]
    return 1.95996 + 2.37227 / freedom + 2.8225 / freedom**2 + 2.55585 / freedom**3


def cells(rows: Iterable[Row]) -> dict[tuple[float, float], list[Row]]:
    """By KL weight, then noise."""
    found: dict[tuple[float, float], list[Row]] = {}
    for row in rows:
        found.setdefault((row["kl"], row["noise"]), []).append(row)
    return dict(sorted(found.items()))


def shares_start(rows: Iterable[Row]) -> bool:
    return len({row["warm_seed"] for row in rows}) == 1
