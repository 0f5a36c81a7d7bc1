"""A sweep's picture."""

import io
from collections.abc import Sequence
from typing import Final

from matplotlib.figure import Figure

from skillspec.reference_impl.rl.results import Row, cells, change

_PANELS: Final = {"heldout": "Held-out pass@1", "train": "Training pass@1", "heldout_greedy": "Held-out, greedy"}
_MARKERS: Final = "osD^v"


def plot(rows: Sequence[Row]) -> bytes:
    """A PNG of the change against the noise, with a line for each KL weight, and a faint one for each seed."""
    figure = Figure(figsize=(10, 3.6), layout="constrained")
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    runs, weights, levels = cells(rows), sorted({row["kl"] for row in rows}), sorted({row["noise"] for row in rows})
    for axes, (score, title) in zip(panels, _PANELS.items(), strict=True):
        axes.axhline(0, color="0.6", linewidth=0.8)
        for at, weight in enumerate(weights):
            shift = (at - (len(weights) - 1) / 2) * (levels[-1] - levels[0]) / 50  # Keeps the bars apart.
            columns = {noise + shift: each for (kl, noise), each in runs.items() if kl == weight}
            points = {x: change(each, score) for x, each in columns.items()}
            axes.errorbar(
                list(points),
                [each.mean for each in points.values()],
                [each.margin or 0 for each in points.values()],
                marker=_MARKERS[at % len(_MARKERS)],
                capsize=3,
                color=f"C{at}",
                label=f"KL weight {weight:g}",
            )
            for seed in sorted({row["seed"] for row in rows}):
                line = {
                    x: change([row], score).mean for x, each in columns.items() for row in each if row["seed"] == seed
                }
                axes.plot(list(line), list(line.values()), color=f"C{at}", alpha=0.35, linewidth=0.7)
        axes.set(title=title, xlabel="ε, the chance of a flipped verdict", xticks=levels)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("Change in points, with 95% interval")
    panels[0].legend(frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110, metadata={"Software": None})
    return picture.getvalue()
