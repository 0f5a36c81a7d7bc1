"""The best metric of a task whose attempts are kept or reverted."""

from skillspec.core import events as ev
from skillspec.engine.task import Task


class BestSoFar:
    def __init__(self, task: Task, higher_is_better: bool) -> None:
        self._task = task
        self._by_default = higher_is_better
        self._kept: set[tuple[int, str, float | None]] = set()
        self.has_decisions = False
        self.metric: float | None = None
        self.decision: ev.Decision | None = None  # The baseline or the kept attempt that has this metric.

    @property
    def higher_is_better(self) -> bool:
        """The task's own word outranks the skill's."""
        stated = self._task.higher_is_better
        return self._by_default if stated is None else stated

    def beats(self, metric: float, other: float) -> bool:
        return metric > other if self.higher_is_better else metric < other

    def is_repeat(self, event: ev.Decision) -> bool:
        """An orchestrator that crashed while it kept an attempt may record that twice."""
        return event.decision == "kept" and (event.iteration, event.attempt, event.metric) in self._kept

    def update(self, event: ev.Decision) -> bool:
        """Take in a decision, and say whether it keeps a gain."""
        self.has_decisions = True
        if event.decision == "baseline":
            self.metric, self.decision = event.metric, event
            self._kept.clear()
        if event.decision != "kept":
            return False
        self._kept.add((event.iteration, event.attempt, event.metric))
        if event.metric is None:
            return False
        is_gain = self.metric is None or self.beats(event.metric, self.metric)
        if is_gain:
            self.metric, self.decision = event.metric, event
        return is_gain
