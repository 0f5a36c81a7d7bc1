"""Rules against going round in circles."""

import re
import unicodedata
from typing import ClassVar, Literal

from skillspec.core import events as ev
from skillspec.core.report import Finding
from skillspec.core.wording import shorten
from skillspec.engine.monitor import Check, Monitor, Parameters
from skillspec.engine.task import Handlers, Task
from skillspec.rules.autoresearch.best import BestSoFar
from skillspec.rules.autoresearch.params import Threshold

_BLANK = "an iteration_end has neither new_findings nor stale_count"
_PARTWAY = "the transcript starts partway through the task; join it to the task directory with --transcripts"


def iteration_name(event: ev.IterationStart | ev.IterationEnd) -> str:
    return "an iteration" if event.iteration == ev.UNNUMBERED else f"iteration {event.iteration}"


class StallParams(Parameters, frozen=True):
    on_progress: Literal["reset", "decrement", "keep"] = "reset"
    higher_is_better: bool = True


def stall_params(check: Check) -> StallParams:
    """The parameters of `stale-count` in the same skill, which other rules go by too."""
    params = (check.siblings or {}).get(StaleCount.id)
    return params if isinstance(params, StallParams) else StallParams()


class StallCounter:
    """The computed count. An iteration that reports nothing widens it to a range."""

    def __init__(self, task: Task, params: StallParams) -> None:
        self.params = params
        self.best = BestSoFar(task, params.higher_is_better)
        self.gains: dict[int, bool] = {}  # Whether each iteration that has attempts, and hasn't ended, kept a gain.
        self.unmeasured: set[int] = set()  # These kept an attempt with no metric, so their findings have to decide.
        self.has_gained: bool | None = None  # What the latest iteration's attempts show, if they show anything.
        self.low = self.high = 0
        self.metric: float | None = None
        self.is_new = True
        self.starts_partway = False  # Whether the latest iteration is a transcript's first, but not the task's.

    def on_decision(self, event: ev.Decision) -> None:
        if self.best.is_repeat(event):
            return
        is_gain = self.best.update(event)
        if event.decision == "kept" and event.metric is None:
            self.unmeasured.add(event.iteration)
        elif event.decision != "baseline":
            self.gains[event.iteration] = is_gain or self.gains.get(event.iteration, False)

    def update(self, event: ev.IterationEnd) -> bool:
        """Count the iteration, and say whether it shows how it went."""
        self.starts_partway = self.is_new and bool(event.derived) and event.iteration > 1
        self.is_new = False
        if self.starts_partway:
            self.high = event.iteration
        worse = self._is_worse(event.metric)
        if event.metric is not None:
            self.metric = event.metric
        self.has_gained = self._take_gain(event.iteration)
        if self.has_gained:
            self.low, self.high = self._after_progress(self.low), self._after_progress(self.high)
        elif self.has_gained is False:
            self.low, self.high = self.low + 1, self.high + 1
        elif event.new_findings is None and event.stale_count is not None:
            self.low = self.high = event.stale_count
        elif worse or event.new_findings == 0:
            self.low, self.high = self.low + 1, self.high + 1
        elif event.new_findings is None:
            self.low, self.high = self._after_progress(self.low), self.high + 1
            return False
        elif self.starts_partway and event.metric is not None and event.stale_count:
            self.high += 1  # Its metric may be worse than one that isn't shown.
        elif self.high:
            self.low, self.high = self._after_progress(self.low), self._after_progress(self.high)
        if event.stale_count is not None and self.low <= event.stale_count <= self.high:
            self.low = self.high = event.stale_count
        return True

    def _take_gain(self, iteration: int) -> bool | None:
        has_gained = self.gains.pop(iteration, None)
        if iteration not in self.unmeasured:
            return has_gained
        self.unmeasured.remove(iteration)
        return True if has_gained else None

    def _is_worse(self, metric: float | None) -> bool:
        before = self.best.metric if self.best.has_decisions else self.metric
        if metric is None or before is None:
            return False
        return self.best.beats(before, metric)

    def _after_progress(self, count: int) -> int:
        return {"reset": 0, "keep": count, "decrement": max(count - 1, 0)}[self.params.on_progress]


class StaleCount(Monitor):
    """The recorded stale count differs from the one that the iterations add up to.

    An iteration stalls if it has no new findings, or if its metric is worse than the last one recorded. A stall adds 1
    to the count, and `on_progress` says what any other iteration does to it; a pivot does nothing. An `iteration_end`
    without `new_findings` is taken at its word; with no `stale_count` either, it may or may not have stalled.
    `forced-pivot` and `human-flag` count with these parameters too, and follow the larger of the computed and the
    recorded count. A transcript that starts past iteration 1 doesn't show the count before it.

    Where an iteration's attempts have a `decision`, they decide, whatever its findings: it stalls unless it kept a
    gain. In a task with decisions, a metric is compared with the best so far, and not with the last one.
    """

    id = "stale-count"
    needs = ("iteration_end",)
    help = "add 1 to `stale_count` after each iteration that has no new findings or a worse metric"
    Params = StallParams

    def setup(self) -> None:
        self.counter = StallCounter(self.task, self.params)
        self.previous: ev.IterationEnd | None = None
        self.compared = False

    def handlers(self) -> Handlers:
        return {ev.Decision: self.counter.on_decision, ev.IterationEnd: self.on_iteration_end}

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        counter, previous, self.previous = self.counter, self.previous, event
        counter.update(event)
        if event.stale_count is None or (event.new_findings is None and counter.has_gained is None):
            return
        if counter.starts_partway and 0 < event.stale_count == counter.low:
            self.doubt(event, _PARTWAY)
        self.compared = True
        self.results.checked += 1
        if not counter.low <= event.stale_count <= counter.high:
            computed = counter.low if counter.low == counter.high else f"{counter.low} to {counter.high}"
            causes = {True: "a gain kept", False: "no gain kept", None: f"{event.new_findings} new findings"}
            self.fail(
                event,
                f"{iteration_name(event)} records a stale count of {event.stale_count}; "
                f"with {causes[counter.has_gained]} it comes to {computed}",
                related={"the iteration before ends here": previous},
                absent=("decision",) if counter.best.has_decisions else (),
                since=previous,
            )

    def on_close(self) -> None:
        if self.previous and not self.compared:
            self.doubt(self.previous, "no iteration_end has both new_findings and stale_count")


class _StallDuty(Monitor):
    """A duty that falls due between an iteration that ends on a high count and the next one."""

    needs_action: ClassVar[str]  # Messages call it this. Its event is the last of `needs`.

    def setup(self) -> None:
        self.counter = StallCounter(self.task, stall_params(self.check))
        self.duty: ev.IterationEnd | None = None
        self.count = 0
        self.has_blank = False
        self.finding: Finding | None = None

    def handlers(self) -> Handlers:
        return {ev.Decision: self.counter.on_decision, ev.IterationStart: self.on_iteration_start}

    def on_iteration_start(self, event: ev.IterationStart | ev.IterationEnd) -> None:
        if self.duty:
            self.finding = self.fail(
                event,
                f"{iteration_name(event)} {'starts' if type(event) is ev.IterationStart else 'ran'} "
                f"with no {self.needs_action} at a stale count of {self.count}; "
                f"one is due from {self.params.stale_count}",
                related={f"the stale count, of iterations without progress, is {self.count} here": self.duty},
                absent=self.needs[-1:],
                since=self.duty,
            )
            self.duty = None

    def reaches_limit(self, event: ev.IterationEnd) -> bool:
        if self.task.iteration is None:
            self.on_iteration_start(event)  # Its start isn't in the trace, but it did start.
        known = self.counter.update(event)
        self.count = max(self.counter.low, event.stale_count or 0)
        if self.count >= self.params.stale_count:
            return True
        self.has_blank |= not known
        if not known or self.counter.high >= self.params.stale_count:
            self.doubt(event, _BLANK if self.has_blank else _PARTWAY)
        return False


class ForcedPivot(_StallDuty):
    """An iteration ends with a count of `stale_count` or more, and the next starts with no structural `pivot` between.

    Each such iteration needs its own pivot. Whether a pivot that is called structural really is one can't be checked.
    """

    class Params(Parameters, frozen=True):
        stale_count: Threshold = 2

    id = "forced-pivot"
    needs = ("iteration_start", "iteration_end", "pivot")
    needs_action = "structural pivot"
    help = "change the approach itself, not only its settings, and record a `pivot` event with kind=structural"

    def handlers(self) -> Handlers:
        return {**super().handlers(), ev.IterationEnd: self.on_iteration_end, ev.Pivot: self.on_pivot}

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        if self.reaches_limit(event):
            self.results.checked += 1
            self.duty = event

    def on_pivot(self, event: ev.Pivot) -> None:
        if event.kind == "structural":
            self.duty = None

    def on_close(self) -> None:
        if self.task.end and self.task.end.status == "stopped":
            self.duty = None


class HumanFlag(_StallDuty):
    """The count gets to `stale_count`, and no `human_flag` follows before the next iteration or the end.

    One flag serves until the count has fallen below the limit again.
    """

    class Params(Parameters, frozen=True):
        stale_count: Threshold = 4

    id = "human-flag"
    needs = ("iteration_start", "iteration_end", "human_flag")
    needs_action = "human flag"
    help = "tell a person that the task is stuck, and record a `human_flag` event"

    def setup(self) -> None:
        super().setup()
        self.in_streak = False

    def handlers(self) -> Handlers:
        return {
            **super().handlers(),
            ev.IterationEnd: self.on_iteration_end,
            ev.HumanFlag: self.on_human_flag,
        }

    def on_iteration_start(self, event: ev.IterationStart | ev.IterationEnd) -> None:
        super().on_iteration_start(event)
        if self.finding:
            # A streak is one finding, so its measure is the iterations that start with the flag overdue.
            self.grow(self.finding, (self.finding.measure or 0) + 1)

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        reached = self.reaches_limit(event)
        if self.counter.starts_partway and self.count > self.params.stale_count:
            self.doubt(event, _PARTWAY)  # The flag may have come before.
        elif reached and not self.in_streak:
            self.results.checked += 1
            self.duty = event
        may_go_on = self.in_streak and self.counter.high >= self.params.stale_count
        self.in_streak = self.loaded and (reached or may_go_on)
        if not self.in_streak:
            self.finding = None

    def on_human_flag(self, event: ev.HumanFlag) -> None:
        self.duty = self.finding = None

    def on_close(self) -> None:
        if self.duty:
            message = f"no human flag follows a stale count of {self.count}; one is due from {self.params.stale_count}"
            self.leave_undone(self.duty, message, ("human_flag",))
            self.duty = None


class DirectionDiversity(Monitor):
    """An iteration's `direction` equals an earlier one, apart from case, spacing and punctuation.

    Punctuation that changes a number or a name counts: `lr=1.5` is not `lr=15`, nor `C++` `C`. Two wordings of one
    idea are not recognised as the same.
    """

    id = "direction-diversity"
    needs = ("iteration_start",)
    help = "read the directions already tried, and choose one that differs from all of them"

    def setup(self) -> None:
        self.tried: dict[str, ev.Event] = {}

    def handlers(self) -> Handlers:
        return {ev.IterationStart: self.on_iteration_start, ev.IterationEnd: self.on_iteration_end}

    def on_iteration_start(self, event: ev.IterationStart | ev.IterationEnd) -> None:
        if not event.direction or event.direction.isspace():
            self.doubt(event, "an iteration has no direction")
            return
        self.results.checked += 1
        first = self.tried.setdefault(_direction_key(event.direction), event)
        if first is not event:
            message = f'{iteration_name(event)} repeats the direction "{shorten(event.direction)}"'
            self.fail(event, message, related={"it was first tried here": first})

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        if self.task.iteration is None:
            self.on_iteration_start(event)


# The first group is what carries meaning; anything else that isn't a letter or a digit is dropped.
_DIRECTION_NOISE = (
    r"(?=[\W_])(?:((?<=\d)\.(?=\d)|(?<!\w)[-.](?=\.?\d)|(?<=\de)-(?=\d)|[<>≤≥]|(?<=[a-z])(?:\+\+|#)(?!\w))"
    r"|(?<=\d)([\W_]+?)(?=-?\d)|([\W_]))"
)


def _direction_key(direction: str) -> str:
    text = unicodedata.normalize("NFKC", direction).casefold().replace("−", "-")
    return re.sub(_DIRECTION_NOISE, _kept_of, text) or text.strip()


def _kept_of(match: re.Match[str]) -> str:
    meaningful, between_numbers, other = match.groups()
    if other:
        # `\W` takes in the vowel signs of Indic scripts, which are letters to their readers.
        return other if other > "\x7f" and unicodedata.category(other).startswith("M") else ""
    return " " if between_numbers else meaningful


class IndependentEvaluation(Monitor):
    """An `iteration_end` has `source: worker`: the worker judged its own progress.

    It passes on `orchestrator`, `guardian` and `human`. Any other source, or none, doesn't show who judged.
    """

    id = "independent-evaluation"
    needs = ("iteration_end",)
    help = "let the orchestrator judge each iteration, from the findings and the metric"

    def handlers(self) -> Handlers:
        return {ev.IterationEnd: self.on_iteration_end}

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        if event.source not in ("worker", "orchestrator", "guardian", "human"):
            self.doubt(
                event,
                "an `iteration_end` event doesn't say who judged it; add source=orchestrator or source=worker",
            )
            return
        self.results.checked += 1
        if event.source == "worker":
            self.fail(event, f"the worker judged {iteration_name(event)} itself")
