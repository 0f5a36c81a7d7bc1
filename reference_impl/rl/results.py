"""A run's result, and a sweep's table."""

import math
import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Final, NamedTuple

from msgspec import Struct

from skillspec.core.files import read_versioned
from skillspec.reference_impl.rl.settings import Caps, Settings

VERSION: Final = 1
RESULT_FILE: Final = "result.json"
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
        for name in Scores.__struct_fields__:
            if (before := getattr(self.before, name)) is not None:
                row |= {f"{name}_before": before, f"{name}_after": getattr(self.after, name)}
        return row


def read_result(path: Path) -> Result:
    return read_versioned(path, Result, "result", VERSION)


class Estimate(NamedTuple):
    mean: float
    margin: float | None  # Half of a 95% interval. One seed gives none.

    def __str__(self) -> str:
        return f"{self.mean:+.1f}" + ("" if self.margin is None else f" ± {self.margin:.1f}")


def change(rows: Sequence[Row], score: str) -> Estimate:
    """In points, with Student's interval over the seeds."""
    return _estimate([100 * (row[f"{score}_after"] - row[f"{score}_before"]) for row in rows])


def cost(rows: Sequence[Row], cleanest: Sequence[Row]) -> Estimate | None:
    """Held-out pass@1 less that of the same seed with the least noise, which began from the same model."""
    scores = {row["seed"]: row["heldout_after"] for row in cleanest}
    gaps = [100 * (row["heldout_after"] - scores[row["seed"]]) for row in rows if row["seed"] in scores]
    return _estimate(gaps) if gaps else None


def _estimate(changes: Sequence[float]) -> Estimate:
    if (count := len(changes)) < 2:
        return Estimate(changes[0], None)
    return Estimate(statistics.fmean(changes), t_quantile(count - 1) * statistics.stdev(changes) / math.sqrt(count))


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


def table(rows: Sequence[Row]) -> str:
    """Markdown that also reads well in a terminal."""
    lines = [["KL", "ε", "Seeds", "Before", "Held-out pass@1", "Against least ε", "Training pass@1", "Held-out greedy"]]
    cleanest: dict[float, list[Row]] = {}
    for (kl, noise), runs in cells(rows).items():
        before = 100 * statistics.fmean(run["heldout_before"] for run in runs)
        gap = None if cleanest.setdefault(kl, runs) is runs else cost(runs, cleanest[kl])
        changes = [change(runs, "heldout"), gap or "", change(runs, "train"), change(runs, "heldout_greedy")]
        lines.append([f"{kl:g}", f"{noise:g}", str(len(runs)), f"{before:.1f}%", *map(str, changes)])
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * (width - 1) + ":" for width in widths])
    body = "".join(f"| {' | '.join(map(str.rjust, line, widths))} |\n" for line in lines)
    return f"Noise-free change in points: the mean over the seeds, ± a 95% interval where there are several.\n\n{body}"
