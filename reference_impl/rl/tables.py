"""A sweep's tables, and what they show in words. They are Markdown that also reads well in a terminal."""

import statistics
import textwrap
from collections.abc import Sequence
from typing import Final

from skillspec.reference_impl.rl.comparisons import SCORES, Comparison, compare
from skillspec.reference_impl.rl.results import Row, cells, change, shares_start

_WIDTH: Final = 100
_GAINS: Final = "Noise-free change in points: the mean over the seeds, ± a 95% interval where the seeds give one."
_DIFFERENCES: Final = (
    "Paired differences in points, between runs with the same seed. One star marks a 95% interval that excludes 0, "
    "as 1 in 20 does where there is no effect. Two mark a difference that also survives Holm's correction for all the "
    "comparisons in its column."
)


def tables(rows: Sequence[Row]) -> str:
    parts = [_paragraph(_GAINS), _gains(rows)]
    families = compare(rows)
    if families["heldout"]:
        parts += [_paragraph(_DIFFERENCES), _differences(families), _conclusion(families["heldout"])]
    return "\n".join([*parts, _paragraph(scope(rows))])


def scope(rows: Sequence[Row]) -> str:
    """What the intervals do and don't cover."""
    if shares_start(rows):
        return "All runs share one starting model, so the intervals hold for that model and these problems only."
    return "Each seed has its own warm start, so the intervals include the spread between starts, on these problems."


def _gains(rows: Sequence[Row]) -> str:
    lines = [["KL", "ε", "Seeds", "Before", *SCORES.values()]]
    for (kl, noise), runs in cells(rows).items():
        before = 100 * statistics.fmean(run["heldout_before"] for run in runs)
        changes = [str(change(runs, score)) for score in SCORES]
        lines.append([f"{kl:g}", f"{noise:g}", str(len(runs)), f"{before:.1f}%", *changes])
    return _table(lines)


def _differences(families: dict[str, list[Comparison]]) -> str:
    lines = [["Comparison", "Pairs", *SCORES.values()]]
    for across in zip(*families.values(), strict=True):
        lines.append([_name(across[0]), str(len(across[0].seeds)), *map(_starred, across)])
    return _table(lines)


def _starred(comparison: Comparison) -> str:
    stars = "*" * (comparison.excludes_zero + comparison.survives_correction)
    return f"{comparison.estimate} {stars:2}"


def _name(comparison: Comparison) -> str:
    if comparison.factor == "noise":
        return f"ε {comparison.noise:g} against {comparison.against:g} at KL {comparison.kl:g}"
    return f"KL {comparison.kl:g} against {comparison.against:g} at ε {comparison.noise:g}"


def _conclusion(family: Sequence[Comparison]) -> str:
    groups: dict[str, list[str]] = {}
    for comparison in sorted(family, key=lambda each: (not each.survives_correction, not each.excludes_zero)):
        groups.setdefault(_verdict(comparison), []).append(_name(comparison))
    items = [_paragraph(f"- {verdict}: {'; '.join(names)}.", indent="  ") for verdict, names in groups.items()]
    return "In held-out pass@1:\n\n" + "".join(items)


def _verdict(comparison: Comparison) -> str:
    direction = "Lower" if comparison.mean < 0 else "Higher"
    if comparison.survives_correction:
        return f"{direction}, even after the correction"
    if comparison.excludes_zero:
        return f"{direction}, but not after the correction"
    if comparison.interval:
        return "The interval includes 0, so no difference is shown"
    return "There is no interval, which takes two seeds with different results"


def _paragraph(text: str, indent: str = "") -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent=indent, break_on_hyphens=False) + "\n"


def _table(lines: list[list[str]]) -> str:
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    head, *body = lines
    rule = ["-" * (width - 1) + ":" for width in widths]
    return "".join(f"| {' | '.join(map(str.rjust, line, widths))} |\n" for line in [head, rule, *body])
