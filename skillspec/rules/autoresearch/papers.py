"""Rules from the protocol's companion skill for writing papers."""

from skillspec.core import events as ev
from skillspec.core.wording import listed, plural, shorten
from skillspec.engine.monitor import Monitor, Parameters
from skillspec.engine.task import Handlers
from skillspec.rules.autoresearch.params import ROUNDING, Amount


class GateOrder(Monitor):
    """A `stage_advance` comes while a gate's latest result is not ok, or with no `gate` since the last advance."""

    id = "gate-order"
    needs = ("gate", "stage_advance")
    help = "run the gates, and advance only when all of them pass"

    def setup(self) -> None:
        self.failing: dict[str, ev.Gate] = {}
        self.gated = False
        self.advance: ev.StageAdvance | None = None

    def handlers(self) -> Handlers:
        return {ev.Gate: self.on_gate, ev.StageAdvance: self.on_stage_advance}

    def on_gate(self, event: ev.Gate) -> None:
        self.gated = True
        if event.ok:
            self.failing.pop(event.name, None)
        else:
            self.failing[event.name] = event

    def on_stage_advance(self, event: ev.StageAdvance) -> None:
        self.results.checked += 1
        if self.failing:
            gate = next(iter(self.failing.values()))
            gap = self.evidence.gap_since(("gate",), gate)
            if gap:
                self.doubt(gap, gap.reason)
            else:
                message = f"the stage advances past {plural(len(self.failing), 'failing gate')}: {listed(self.failing)}"
                self.fail(event, message, related={"the gate fails here": gate})
        elif not self.gated:
            related = {"the last advance is here": self.advance}
            self.fail(
                event, "the stage advances with no gate run", related=related, absent=("gate",), since=self.advance
            )
        self.gated, self.advance = False, event


class ReviewInflation(Monitor):
    """The first `review` scores over `max_first`, or one is more than `max_rise` above the one before."""

    class Params(Parameters, frozen=True):
        max_first: Amount = 7.0
        max_rise: Amount = 1.5

    id = "review-inflation"
    needs = ("review",)
    help = "lower the score to the cap: a model's review tends to flatter, and only shows change between drafts"

    def setup(self) -> None:
        self.previous: ev.Review | None = None

    def handlers(self) -> Handlers:
        return {ev.Review: self.on_review}

    def on_review(self, event: ev.Review) -> None:
        previous, self.previous = self.previous, event
        if self.evidence.gap_since(self.needs, previous):
            return  # The review before this one may be the one that was lost.
        self.results.checked += 1
        if previous is None:
            if event.score > self.params.max_first + ROUNDING:
                self.fail(event, f"the first review scores {event.score:g}; the cap is {self.params.max_first:g}")
        elif event.score - previous.score > self.params.max_rise + ROUNDING:
            message = f"the score rises from {previous.score:g} to {event.score:g}; the cap is {self.params.max_rise:g}"
            self.fail(event, message, related={"the review before is here": previous})


class NoRegression(Monitor):
    """At a `stage_advance`, the latest `review` has `regressions`."""

    id = "no-regression"
    needs = ("review", "stage_advance")
    help = "fix the issues that came back, and review again before advancing"

    def setup(self) -> None:
        self.review: ev.Review | None = None

    def handlers(self) -> Handlers:
        return {ev.Review: self.on_review, ev.StageAdvance: self.on_stage_advance}

    def on_review(self, event: ev.Review) -> None:
        self.review = event

    def on_stage_advance(self, event: ev.StageAdvance) -> None:
        if self.review is None or self.evidence.gap_since(("review",), self.review):
            return
        self.results.checked += 1
        if regressions := self.review.regressions:
            names = listed(shorten(str(each), 40) for each in regressions)
            message = f"the stage advances with {plural(len(regressions), 'regression')}: {names}"
            self.fail(event, message, related={"the review is here": self.review})
