"""Rules that something must happen often enough."""

from functools import partial
from itertools import pairwise
from typing import ClassVar

from skillspec.core import events as ev
from skillspec.core.report import Finding
from skillspec.core.times import describe_duration
from skillspec.engine.clock import NO_TIME
from skillspec.engine.monitor import Monitor, Parameters
from skillspec.engine.patrols import Rest, Skipped, SkipsPatrols
from skillspec.engine.task import Handlers
from skillspec.rules.autoresearch.params import ROUNDING, Amount


class _GapMonitor(Monitor):
    """Fails at the first event, of any task, whose time shows that a gap has grown too long."""

    ends_gap: ClassVar[tuple[str, ...]]
    limit: float

    def setup(self) -> None:
        self.last: dict[str, tuple[float, ev.Event]] = {}
        self.armed: set[str] = set()
        self.untimed: set[str] = set()
        self.overruns: dict[str, tuple[float, Finding | None]] = {}  # With the time at which each gap began.

    def describe(self, key: str, gap: str, limit: str) -> str:
        raise NotImplementedError

    def measure_gap(self, key: str) -> None:
        """The gap ends here. If it was reported, this is how long it came to."""
        if key in self.overruns:
            since, finding = self.overruns.pop(key)
            self.grow(finding, self.clock.now - since)

    def restart_gap(self, key: str, event: ev.Event) -> None:
        self.measure_gap(key)
        if self.task.end:
            return
        if event.ts is not None:
            self.last[key] = (self.clock.now, event)
            self._arm(key)
            return
        # With no time of its own, the event is only known to come before the clock next moves.
        self.last[key] = (NO_TIME, event)
        if not self.untimed:
            self.clock.wake(NO_TIME, self._start_untimed_gaps)
        self.untimed.add(key)

    def _start_untimed_gaps(self, event: ev.Event) -> None:
        for key in sorted(self.untimed):
            if key in self.last and self.last[key][0] == NO_TIME:
                self.last[key] = (self.clock.now, self.last[key][1])
                self._arm(key)
        self.untimed.clear()

    def _arm(self, key: str) -> None:
        # One timer a key at a time keeps the heap small, however often the gap restarts.
        if key not in self.armed:
            self.armed.add(key)
            self.clock.wake(self.last[key][0] + self.limit + ROUNDING, partial(self.on_deadline, key))

    def on_deadline(self, key: str, event: ev.Event) -> None:
        self.armed.discard(key)
        if key not in self.last or key in self.overruns:
            return
        since, last = self.last[key]
        if since + self.limit + ROUNDING >= self.clock.now:
            self._arm(key)
            return
        ends_task = type(event) is ev.TaskEnd and self.task.trace.task_name_for(event) == self.task.name
        finding = self.fail(
            last if ends_task else event,
            self.describe(key, describe_duration(self.clock.now - since), describe_duration(self.limit)),
            related={"the gap starts here": last, "the task ends here": event if ends_task else None},
            absent=self.ends_gap,
            since=last,
            measure=self.clock.now - since,
            subject=f"job {key}" if key else "the task",
        )
        self.overruns[key] = (since, finding)

    def on_close(self) -> None:
        for key in list(self.overruns):
            self.measure_gap(key)
        task = self.task
        if self.last and task.untimed and task.untimed_at == self.clock.now:
            reason = "no timestamps" if self.clock.now == NO_TIME else "the task's last events have no timestamp"
            self.doubt(task.untimed, reason)
        self.last.clear()

    def require_time(self, event: ev.Event) -> None:
        if event.ts is None and not self.task.end:
            self.doubt(event, f"a {event.event} has no timestamp")


class JobPolling(_GapMonitor):
    """A submitted job goes more than `max_minutes` without a `job_poll` or its `job_end`."""

    class Params(Parameters, frozen=True):
        max_minutes: Amount = 5

    id = "job-polling"
    severity = "warning"
    needs = ("job_submit", "job_poll", "job_end")
    ends_gap = ("job_poll", "job_end")
    help = "start polling as soon as the job is submitted"

    def setup(self) -> None:
        super().setup()
        self.limit = self.params.max_minutes * 60

    def handlers(self) -> Handlers:
        return {ev.JobSubmit: self.on_job_submit, ev.JobPoll: self.on_job_poll, ev.JobEnd: self.on_job_end}

    def describe(self, key: str, gap: str, limit: str) -> str:
        return f"job {key} has gone {gap} without a poll; the limit is {limit}"

    def on_job_submit(self, event: ev.JobSubmit) -> None:
        self.results.checked += 1
        self.require_time(event)
        self.restart_gap(event.job, event)

    def on_job_poll(self, event: ev.JobPoll) -> None:
        if event.job in self.last:
            self.require_time(event)
            self.restart_gap(event.job, event)

    def on_job_end(self, event: ev.JobEnd) -> None:
        self.measure_gap(event.job)
        if self.last.pop(event.job, None):
            self.require_time(event)


class PatrolGap(_GapMonitor, SkipsPatrols):
    """A running task sees no `patrol` for more than `max_hours`, plus `grace_minutes`.

    L1 patrols hourly and L0 steps in when L1 has gone quiet, so a longer gap means that both are down.
    """

    class Params(Parameters, frozen=True):
        max_hours: Amount = 2
        grace_minutes: Amount = 5

    id = "patrol-gap"
    needs = ("patrol",)
    ends_gap = ("patrol",)
    help = "check on the task from a scheduler that outlives the session, as `skillrun guard` does"

    def setup(self) -> None:
        super().setup()
        self.limit = self.params.max_hours * 3600 + self.params.grace_minutes * 60
        self.restart_gap("", self.task.start)

    def handlers(self) -> Handlers:
        return {ev.TaskStart: self.on_task_start, ev.Patrol: self.on_patrol}

    def describe(self, key: str, gap: str, limit: str) -> str:
        return f"{self.task.title} has seen no patrol for {gap}; the limit is {limit}"

    def on_task_start(self, event: ev.TaskStart) -> None:
        if event is self.task.start:
            self.restart_gap("", event)

    def on_patrol(self, event: ev.Patrol) -> None:
        if not self.task.end and not self.task.is_stray:
            self.results.checked += 1
            self.require_time(event)
            self.restart_gap("", event)

    def rest(self) -> Rest:
        # Once no more findings can be listed, long gaps only have to be added up, and `catch_up` does that.
        only_adds_up = self.results.is_full(self.ends_gap) and not self.evidence.gap_since(
            self.ends_gap, self.last[""][1]
        )
        return Rest() if only_adds_up else Rest(longest_silence=self.limit + ROUNDING)

    def catch_up(self, skipped: Skipped) -> None:
        self.results.checked += skipped.number
        if skipped.latest.ts is None:
            self.restart_gap("", skipped.latest)
            return
        self.last[""] = (skipped.times[-1], skipped.latest)
        if self.results.is_full(self.ends_gap):
            self._add_up_gaps(skipped)
            if self.clock.now > skipped.times[-1] + self.limit + ROUNDING:
                self.on_deadline("", skipped.latest)
        self._arm("")

    def _add_up_gaps(self, skipped: Skipped) -> None:
        # For each patrol, this holds the number and the total length of the long gaps before it.
        totals: list[tuple[int, float]] = self.results.shared.setdefault("totals", [(0, 0.0)])
        for start, end in pairwise(skipped.times[len(totals) - 1 :]):
            count, length = totals[-1]
            is_long = start != NO_TIME and end > start + self.limit + ROUNDING
            totals.append((count + 1, length + round(end - start, 3)) if is_long else (count, length))
        (count_before, length_before), (count, length) = totals[-1 - skipped.number], totals[-1]
        if count > count_before:
            self.results.omit(self.ends_gap, count - count_before, length - length_before)

    def on_deadline(self, key: str, event: ev.Event) -> None:
        if self.task.is_resting or self._shows_no_run(event):
            self.last.clear()
        super().on_deadline(key, event)

    def _start_untimed_gaps(self, event: ev.Event) -> None:
        if self._shows_no_run(event):
            self.last.clear()
        super()._start_untimed_gaps(event)

    def _shows_no_run(self, event: ev.Event) -> bool:
        """Whether the event that moves the clock, which no task has heard yet, shows that this one isn't running."""
        task = self.task
        if task.is_stray or (not task.declared and event.task is not None):
            return True
        starts = isinstance(event, ev.TaskStart) and task.trace.task_name_for(event) == task.name
        return starts and not isinstance(task.start, ev.TaskStart)

    def on_close(self) -> None:
        if not self.task.is_stray:
            super().on_close()
            if self.task.start.ts is None and self.clock.now != NO_TIME:
                self.doubt(self.task.start, "the task starts with no timestamp")
