"""Plots in LaTeX's own `picture` environment, which needs no package."""

import math
from collections.abc import Iterable, Sequence
from typing import Final

_WIDTH: Final = 300  # In points, like the other lengths.
_HEIGHT: Final = 120
_MARGIN: Final = 12  # Between the axes and the nearest mark.
_MOST_LINES: Final = 80  # The gates limit a file's lines.


class Plot:
    def __init__(self, xs: Sequence[float], ys: Sequence[float], x_label: str, y_label: str) -> None:
        self._xs, self._ys = _span(xs), _span(ys)
        self._marks = [
            rf"\put(0,0){{\line(1,0){{{_WIDTH}}}}}",
            rf"\put(0,0){{\line(0,1){{{_HEIGHT}}}}}",
            rf"\put({_WIDTH / 2:g},-22){{\makebox(0,0){{{x_label}}}}}",
            rf"\put(0,{_HEIGHT + 6}){{\makebox(0,0)[b]{{{y_label}}}}}",
        ]
        for y in ticks(*self._ys):
            label = rf"\makebox(0,0)[r]{{${y:.10g}$}}"
            self._marks += [rf"\put(0,{self._y(y)}){{\line(-1,0){{3}}}}", rf"\put(-5,{self._y(y)}){{{label}}}"]

    def label(self, x: float, text: str) -> None:
        self._marks.append(rf"\put({self._x(x)},0){{\line(0,-1){{3}}}}")
        self._marks.append(rf"\put({self._x(x)},-10){{\makebox(0,0){{{text}}}}}")

    def dot(self, x: float, y: float, *, filled: bool) -> None:
        shape = r"\circle*{4}" if filled else r"\circle{4}"
        self._marks.append(rf"\put({self._x(x)},{self._y(y)}){{{shape}}}")

    def across(self, start: float, end: float, y: float) -> None:
        length = round(self._x(end) - self._x(start), 1)
        self._marks.append(rf"\put({self._x(start)},{self._y(y)}){{\line(1,0){{{length}}}}}")

    def upright(self, x: float, start: float, end: float) -> None:
        low, high = sorted((self._y(start), self._y(end)))
        self._marks.append(rf"\put({self._x(x)},{low}){{\line(0,1){{{round(high - low, 1)}}}}}")

    def lines(self) -> Iterable[str]:
        yield r"\setlength{\unitlength}{1pt}%"
        yield rf"\begin{{picture}}({_WIDTH + 40},{_HEIGHT + 46})(-40,-30)"
        each = math.ceil(len(self._marks) / _MOST_LINES)
        yield from ("".join(self._marks[at : at + each]) for at in range(0, len(self._marks), each))
        yield r"\end{picture}"

    def _x(self, value: float) -> float:
        return _scaled(value, self._xs, _WIDTH)

    def _y(self, value: float) -> float:
        return _scaled(value, self._ys, _HEIGHT)


def ticks(low: float, high: float, least_step: float = 0) -> list[float]:
    """At most eight round numbers from `low` to `high`."""
    rough = max((high - low) / 7, least_step)
    unit = 10.0 ** math.floor(math.log10(rough))
    step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
    return [count * step for count in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _span(values: Sequence[float]) -> tuple[float, float]:
    low, high = min(values), max(values)
    if not math.isclose(low, high):
        return low, high
    room = abs(low) / 10 or 1
    return low - room, high + room


def _scaled(value: float, span: tuple[float, float], length: int) -> float:
    low, high = span
    return round(_MARGIN + (value - low) / (high - low) * (length - 2 * _MARGIN), 1)
