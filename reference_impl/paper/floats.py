"""The tables and figures of the results, each ready to `\\input`.

They hold no text of a worker's. It could fail the build or a gate, in a file that no worker may mend.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Final

from skillspec.reference_impl.paper.plots import Plot, ticks
from skillspec.reference_impl.state.journal import Record

_MOST_ROWS: Final = 30  # More would not fit on a page.
_SHRINK_TO_FIT: Final = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"  # It needs graphicx.


def floats_of(results: Record) -> dict[str, str]:
    """The LaTeX of each file, by its name."""
    tables = _Tables(results)
    return {
        "table-results.tex": tables.summary(),
        "table-trials.tex": tables.trials(),
        "table-search.tex": tables.search(),
        "figure-search.tex": _search_figure(results),
        "figure-trials.tex": _trials_figure(results),
        "figure-gains.tex": _gains_figure(results),
    }


class _Tables:
    def __init__(self, results: Record) -> None:
        self.results, self.arms = results, _arms(results)
        means = {results[key]["mean"] for key in self.arms}
        # There are enough digits to tell the baseline from the best.
        self.digits = next((n for n in range(4, 12) if len({f"{each:.{n}g}" for each in means}) == len(means)), 12)

    def summary(self) -> str:
        rows = []
        for key, name in self.arms.items():
            count = self._count(f"{key}.count", self.results[key]["count"])
            rows.append([name, self._field(key, "mean"), self._field(key, "spread"), self._interval(key), count])
        caption = f"The metric in fresh trials, of which none served to select an attempt. {_better(self.results)}"
        if "gain" in self.results:
            rows.append(["Gain", self._field("gain", "mean"), "", self._interval("gain"), ""])
            if not self.results["gain"]["confirmed"]:
                caption += " The trials do not confirm a gain."
        elif self.results["search"]["kept"] == 0:
            caption += " No attempt beat the baseline."
        if not any(self.results[key]["spread"] for key in self.arms):
            caption += " Each repeat gave the same value, so the intervals say nothing of other seeds or data."
        for key, name in self.arms.items():
            if failed := self.results[key]["failed"]:
                caption += f" {name}: further trials that gave no number: {self._count(f'{key}.failed', failed)}."
        heads = ["", "Mean", "Standard deviation", r"\given{95\%} interval", "Trials"]
        return _table("results", caption, heads, rows)

    def trials(self) -> str:
        rows = []
        for at in range(max(self.results[key]["count"] for key in self.arms)):
            rows.append([rf"\given{{{at + 1}}}", *(self._trial(key, at) for key in self.arms)])
        return _table("trials", "The metric in each trial.", ["Trial", *self.arms.values()], rows)

    def search(self) -> str:
        attempts = list(self.results["attempts"].items())
        caption = "The attempts of the search, each measured once."
        if len(attempts) > _MOST_ROWS:
            attempts = [each for each in attempts if each[1]["decision"] != "reverted"][-_MOST_ROWS:]
            caption = "The latest attempts that the search kept, each measured once."
        rows = []
        for name, attempt in attempts:
            metric = self._bound(f"attempts.{name}.metric", attempt["metric"]) if "metric" in attempt else "none"
            rows.append([rf"\given{{{name}}}", metric, attempt["decision"]])
        return _table("search", caption, ["Attempt", "Metric", "Decision"], rows)

    def _trial(self, key: str, at: int) -> str:
        trials = self.results[key]["trials"]
        return self._bound(f"{key}.trials.{at}", trials[at]) if at < len(trials) else ""

    def _interval(self, key: str) -> str:
        return f"{self._field(key, 'low')} to {self._field(key, 'high')}"

    def _field(self, key: str, name: str) -> str:
        return self._bound(f"{key}.{name}", self.results[key][name])

    def _count(self, key: str, count: int) -> str:
        return rf"\result{{{key}}}{{{count}}}"

    def _bound(self, key: str, value: float) -> str:
        digits, _, exponent = f"{value:#.{self.digits}g}".partition("e")
        power = rf"\times10^{{{int(exponent)}}}" if exponent else ""
        return rf"$\result{{{key}}}{{{digits.removesuffix('.')}{power}}}$"


def _search_figure(results: Record) -> str:
    scored = _scored(results)
    last = max(map(int, results["attempts"]))
    plot = _by_attempt([*scored, last], [each["metric"] for each in scored.values()], "Metric")
    for number, attempt in scored.items():
        plot.dot(number, attempt["metric"], filled=attempt["decision"] != "reverted")
    steps = [(number, each["metric"]) for number, each in scored.items() if each["decision"] != "reverted"]
    for (start, metric), (end, following) in pairwise([*steps, (last, steps[-1][1])]):
        plot.across(start, end, metric)
        plot.upright(end, metric, following)
    caption = "The search. Open circles are reverted attempts, and the line is the best so far."
    return _float("figure", "fig:search", f"{caption} {_better(results)}", plot.lines())


def _trials_figure(results: Record) -> str:
    arms = _arms(results)
    values = [each for key in arms for each in (*results[key]["trials"], results[key]["low"], results[key]["high"])]
    plot = Plot([-0.5, len(arms) - 0.5], values, "", "Metric")
    for x, (key, name) in enumerate(arms.items()):
        arm = results[key]
        plot.label(x, name)
        for at, metric in enumerate(arm["trials"]):
            plot.dot(x - 0.25 + 0.25 * at / arm["count"], metric, filled=False)
        plot.upright(x + 0.1, arm["low"], arm["high"])
        plot.dot(x + 0.1, arm["mean"], filled=True)
    caption = r"Each trial as an open circle, beside their mean and its \given{95\%} interval."
    return _float("figure", "fig:trials", caption, plot.lines())


def _gains_figure(results: Record) -> str:
    sign = 1 if results["higher_is_better"] else -1
    scored, gains = _scored(results), {}
    best = next(iter(scored.values()))["metric"]
    for number, attempt in scored.items():
        gains[number] = sign * (attempt["metric"] - best)
        if attempt["decision"] == "kept":
            best = attempt["metric"]
    plot = _by_attempt(list(gains), list(gains.values()), "Gain")
    plot.across(min(gains), max(gains), 0)
    for number, gain in gains.items():
        plot.upright(number, 0, gain)
        plot.dot(number, gain, filled=scored[number]["decision"] != "reverted")
    caption = "The gain of each attempt over the best before it. Open circles are reverted attempts."
    return _float("figure", "fig:gains", caption, plot.lines())


def _by_attempt(numbers: Sequence[int], values: Sequence[float], y_label: str) -> Plot:
    first, last = min(numbers), max(max(numbers), min(numbers) + 1)
    plot = Plot([first, last], values, "Attempt", y_label)
    for number in ticks(first, last, least_step=1):
        plot.label(number, str(math.floor(number)))
    return plot


def _scored(results: Record) -> dict[int, Record]:
    return {int(name): attempt for name, attempt in results["attempts"].items() if "metric" in attempt}


def _arms(results: Record) -> dict[str, str]:
    """The keys of what was measured in trials, with their names in print."""
    if "gain" in results:
        return {"baseline": "Baseline", "best": "Best attempt"}
    return {"best": "Best attempt" if results["search"]["kept"] else "Baseline"}


def _better(results: Record) -> str:
    return "Higher is better." if results["higher_is_better"] else "Lower is better."


def _table(name: str, caption: str, heads: list[str], rows: list[list[str]]) -> str:
    def body() -> Iterator[str]:
        yield rf"\begin{{tabular}}{{l{'r' * (len(heads) - 1)}}}\hline"
        yield " & ".join(heads) + r" \\ \hline"
        yield from (" & ".join(row) + r" \\" for row in rows)
        yield r"\hline\end{tabular}"

    return _float("table", f"tab:{name}", caption, body())


def _float(kind: str, label: str, caption: str, body: Iterable[str]) -> str:
    head = ["% skillrun writes this file from its ledger.", rf"\begin{{{kind}}}[htbp]", r"\centering\small"]
    foot = [rf"\caption{{{caption}}}", rf"\label{{{label}}}", rf"\end{{{kind}}}"]
    return "".join(f"{line}\n" for line in (*head, f"{_SHRINK_TO_FIT}{{%", *body, "}", *foot))
