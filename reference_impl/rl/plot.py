"""A sweep's picture."""

import io
from collections.abc import Sequence
from typing import Final

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from skillspec.reference_impl.rl.comparisons import SCORES, Comparison, compare
from skillspec.reference_impl.rl.results import Estimate, Row, cells, change
from skillspec.reference_impl.rl.tables import scope

_MARKERS: Final = "osD^v"
_LEGEND: Final = "Bars are 95% intervals, and dots are seeds. A filled difference survives Holm's correction."
_DIFFERENCES: Final = {"noise": "Paired difference\nfrom ε = {}", "kl": "Paired difference\nfrom KL weight {}"}


def plot(rows: Sequence[Row]) -> bytes:
    """A PNG with a column for each score: the change, then the effect of the noise, then that of the KL weight."""
    families = compare(rows)
    factors = list(dict.fromkeys(each.factor for each in families["heldout"]))
    figure = Figure(figsize=(10, 1 + 2.4 * (1 + len(factors))), layout="constrained")
    panels = figure.subplots(1 + len(factors), len(SCORES), sharex=True, sharey="row", squeeze=False)
    painter = _Painter(rows)
    for column, (score, title) in zip(panels.T, SCORES.items(), strict=True):
        painter.changes(column[0], score)
        for axes, factor in zip(column[1:], factors, strict=True):
            painter.differences(axes, [each for each in families[score] if each.factor == factor])
        column[0].set_title(title)
        column[-1].set(xlabel="ε, the chance of a flipped verdict", xticks=painter.levels)
    for axes in panels.flat:
        axes.axhline(0, color="0.6", linewidth=0.8, zorder=0)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0, 0].set_ylabel("Change in points")
    panels[0, 0].legend(frameon=False)
    for axes, factor in zip(panels[1:, 0], factors, strict=True):
        controls = sorted({each.against for each in families["heldout"] if each.factor == factor})
        axes.set_ylabel(_DIFFERENCES[factor].format(" or ".join(f"{each:g}" for each in controls)))
    figure.supxlabel(f"{_LEGEND}\n{scope(rows)}", fontsize="medium")
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=100, metadata={"Software": None})
    return picture.getvalue()


class _Painter:
    """Gives each KL weight the same colour, marker and place in every panel."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self.cells = cells(rows)
        self.weights = sorted({row["kl"] for row in rows})
        self.levels = sorted({row["noise"] for row in rows})

    def changes(self, axes: Axes, score: str) -> None:
        for at, weight in enumerate(self.weights):
            line = {}
            for noise in (level for kl, level in self.cells if kl == weight):
                runs = self.cells[weight, noise]
                found, seeds = change(runs, score), [change([run], score).mean for run in runs]
                line[self._place(weight, noise)] = found.mean
                self._point(axes, weight, noise, found, seeds, filled=True)
            axes.plot(list(line), list(line.values()), color=f"C{at}", linewidth=1, label=f"KL weight {weight:g}")

    def differences(self, axes: Axes, comparisons: Sequence[Comparison]) -> None:
        for each in comparisons:
            self._point(axes, each.kl, each.noise, each.estimate, each.differences, filled=each.survives_correction)

    def _point(
        self, axes: Axes, weight: float, noise: float, found: Estimate, seeds: Sequence[float], *, filled: bool
    ) -> None:
        at, x = self.weights.index(weight), self._place(weight, noise)
        colour = f"C{at}"
        axes.plot([x] * len(seeds), seeds, ".", color=colour, alpha=0.35, markersize=5)
        axes.errorbar(
            x,
            found.mean,
            found.margin,
            marker=_MARKERS[at % len(_MARKERS)],
            markerfacecolor=colour if filled else "white",
            color=colour,
            capsize=3,
            zorder=3,
        )

    def _place(self, weight: float, noise: float) -> float:
        """A little to one side, which keeps the bars apart."""
        span = (self.levels[-1] - self.levels[0]) or 0.1
        from_middle = self.weights.index(weight) - (len(self.weights) - 1) / 2
        return float(noise + from_middle * span / 25)
