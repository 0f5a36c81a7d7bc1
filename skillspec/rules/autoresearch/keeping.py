"""The rule that a task keeps only its gains."""

from skillspec.core import events as ev
from skillspec.core.wording import shorten
from skillspec.engine.monitor import Monitor
from skillspec.engine.task import Handlers
from skillspec.rules.autoresearch.best import BestSoFar
from skillspec.rules.autoresearch.stalls import stall_params


class KeepBest(Monitor):
    """An attempt is `kept` that doesn't beat the best so far, or a task is `completed` on worse than its best.

    The best is the `metric` of the latest `baseline`, and then of each kept attempt that beats it. A tie is no gain. A
    reverted attempt may have any metric, since it may have failed a check. The direction is the task's
    `higher_is_better`, else that of `stale-count`. A repeat of a `decision` is ignored.
    """

    id = "keep-best"
    needs = ("decision",)
    is_optional = True
    help = "revert each attempt that doesn't beat the best so far"

    def setup(self) -> None:
        self.best = BestSoFar(self.task, stall_params(self.check).higher_is_better)
        self.current: ev.Decision | None = None  # The task's files are as this decision left them.

    def handlers(self) -> Handlers:
        return {ev.Decision: self.on_decision, ev.Custom: self.on_custom}

    def on_decision(self, event: ev.Decision) -> None:
        if self.best.is_repeat(event):
            return
        self.results.checked += 1
        is_gain = self.best.update(event)
        if event.decision != "reverted":
            self.current = event
        if event.decision != "kept" or is_gain or self.best.metric is None:
            return
        if event.metric is None:
            self.doubt(event, "an attempt is kept with no metric")
        else:
            self._report(event, f"attempt {shorten(event.attempt)} is kept at {event.metric}")

    def on_custom(self, event: ev.Custom) -> None:
        if event.label == "decision" and event.get("attempt") is not None and event.get("metric") is not None:
            self.doubt(event, "a decision on an attempt is none of `baseline`, `kept` and `reverted`")

    def on_close(self) -> None:
        end, best = self.task.end, self.best.metric
        last = self.current.metric if self.current else None
        if end is None or end.status != "completed" or best is None or last is None:
            return
        if self.best.beats(best, last):
            self._report(end, f"{self.task.title} is completed at {last}")

    def _report(self, event: ev.Event, breach: str) -> None:
        better = "higher" if self.best.higher_is_better else "lower"
        self.fail(
            event,
            f"{breach}; the best so far is {self.best.metric}, and {better} is better",
            related={"the best is here": self.best.decision, "the last kept attempt is here": self.current},
            absent=("decision",),  # A lost baseline would have reset the best.
            since=self.best.decision,
        )
