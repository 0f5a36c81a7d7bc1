"""Lay out the metric of a task's attempts: x in per cent of the width, y in pixels."""

from typing import Final, NamedTuple

from skillspec.core.report import Attempt, Attempts, TaskTimeline

_TOP: Final = 12
_PLOT_HEIGHT: Final = 170
_UNMEASURED_Y: Final = _TOP + _PLOT_HEIGHT + 20
_MOST_TICKS: Final = 12


class Point(NamedTuple):
    x: float
    y: float
    attempt: Attempt


class Curve(NamedTuple):
    task: TaskTimeline
    attempts: Attempts
    points: list[Point]
    best_path: str
    levels: list[tuple[float, str]]  # The y and the label of each grid line.
    ticks: list[tuple[float, int]]  # The x at which an iteration begins, and its number.
    height: int


def curve(task: TaskTimeline, attempts: Attempts) -> Curve:
    shown = attempts.shown
    metrics = [value for each in shown for value in (each.metric, each.best) if value is not None]
    low, high = min(metrics, default=0), max(metrics, default=0)
    first, count = shown[0].number, shown[-1].number - shown[0].number + 1

    def y_of(metric: float | None) -> float:
        if metric is None:
            return _UNMEASURED_Y
        # The halves keep the difference of two huge metrics finite.
        share = (metric / 2 - low / 2) / (high / 2 - low / 2) if high / 2 > low / 2 else 0.5
        return round(_TOP + _PLOT_HEIGHT * (1 - share), 1)

    points = [Point(round(100 * (each.number - first + 0.5) / count, 2), y_of(each.metric), each) for each in shown]
    values = sorted({low, low / 2 + high / 2, high}) if metrics else []
    levels = [(y_of(value), metric_text(value)) for value in values]
    has_unmeasured = any(each.metric is None for each in shown)
    if has_unmeasured:
        levels.append((_UNMEASURED_Y, "no metric"))

    steps, is_drawing = [], False
    for point in points:
        if is_drawing:
            steps.append(f"H{point.x}")
        best = point.attempt.best
        if best is not None:
            # A new baseline starts a new line, since it may be worse than the best before it.
            goes_on = is_drawing and point.attempt.decision != "baseline"
            steps.append(f"V{y_of(best)}" if goes_on else f"M{point.x} {y_of(best)}")
        is_drawing = best is not None
    if is_drawing:
        steps.append("H100")
    height = (_UNMEASURED_Y if has_unmeasured else _TOP + _PLOT_HEIGHT) + 30
    return Curve(task, attempts, points, "".join(steps), levels, _ticks(points), height)


def metric_text(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.6g}"


def _ticks(points: list[Point]) -> list[tuple[float, int]]:
    ticks: list[tuple[float, int]] = []
    previous = None
    for point in points:
        has_room = not ticks or point.x - ticks[-1][0] >= 50 / _MOST_TICKS
        if point.attempt.iteration != previous and has_room:
            ticks.append((point.x, point.attempt.iteration))
        previous = point.attempt.iteration
    return ticks
