"""Patrols that name no task, and so cover all running tasks.

Handing each of them to each task would cost their product. So a task that has just heard one rests for as long as its
listeners say that more would change nothing but counts. It catches up before anything else happens to it.
"""

import math
from collections.abc import Callable, Hashable
from functools import partial

from msgspec import Struct

from skillspec.core.events import Event, Patrol
from skillspec.engine.clock import Clock
from skillspec.engine.listeners import TaskListeners


class Rest(Struct, frozen=True):
    until: float = math.inf  # The rest ends when the trace's time passes this.
    longest_silence: float = math.inf  # It also ends when no patrol has come for longer than this.


class Skipped(Struct, frozen=True):
    """The patrols that came while a task rested. They have a time if, and only if, the last one that it heard had."""

    number: int
    latest: Patrol
    times: list[float]  # The trace's time at each patrol so far. Those that were skipped are at the end.


class SkipsPatrols:
    """A listener that lets its task rest. A task never rests if any other kind of listener hears patrols."""

    def rest(self) -> Rest:
        """Say how long patrols like the one just heard may be skipped, if the task has no event of its own."""
        return Rest()

    def catch_up(self, skipped: Skipped) -> None:
        """The rest is over."""


class Patrols:
    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._latest = Patrol()
        self._times: list[float] = []
        self._awake: set[TaskListeners] = set()
        self._resting: dict[TaskListeners, int] = {}  # The value is the number of patrols that came before the rest.
        self._longest_silence = math.inf
        self._alarms: dict[Hashable, float] = {}

    def cover(self, task: TaskListeners) -> None:
        """The task is running, and is about to hear an event of its own."""
        self.wake(task)
        self._awake.add(task)

    def forget(self, task: TaskListeners) -> None:
        self._awake.discard(task)
        self._alarms.pop(task, None)

    def announce(self, patrol: Patrol) -> None:
        if (patrol.ts is None) != (self._latest.ts is None):
            self.wake_all()
        self._latest = patrol
        self._times.append(self._clock.now)
        for task in sorted(self._awake, key=lambda each: each.task.first.order):
            task.announce(patrol)
            self._rest_if_idle(task)
        self._watch_for_silence()

    def wake(self, task: TaskListeners) -> None:
        if task not in self._resting:
            return
        skipped = Skipped(len(self._times) - self._resting.pop(task), self._latest, self._times)
        self._awake.add(task)
        task.task.is_resting = False
        if self._latest.ts is None:
            task.task.untimed = self._latest
        for listener in task.hearing_patrols:
            assert isinstance(listener, SkipsPatrols)
            listener.catch_up(skipped)

    def wake_all(self) -> None:
        self._longest_silence = math.inf
        for task in sorted(self._resting, key=lambda each: each.task.first.order):
            self.wake(task)

    def _rest_if_idle(self, task: TaskListeners) -> None:
        rests = [each.rest() for each in task.hearing_patrols if isinstance(each, SkipsPatrols)]
        until = min((rest.until for rest in rests), default=math.inf)
        if len(rests) < len(task.hearing_patrols) or until <= self._clock.now:
            return
        self._longest_silence = min([self._longest_silence, *(rest.longest_silence for rest in rests)])
        self._awake.remove(task)
        self._resting[task] = len(self._times)
        task.task.is_resting = True
        task.routes.clear()  # Its next event then goes the long way, which wakes it.
        self._set_alarm(task, until, partial(self.wake, task))

    def _watch_for_silence(self) -> None:
        # A patrol with no time is only known to come before the clock next moves.
        silence = 0 if self._latest.ts is None else self._longest_silence
        deadline = self._times[-1] + silence
        if deadline < self._clock.now:
            self.wake_all()
        else:
            self._set_alarm(None, deadline, self._watch_for_silence)

    def _set_alarm(self, key: Hashable, deadline: float, callback: Callable[[], None]) -> None:
        """An earlier alarm serves as well, so that timers don't pile up."""
        if deadline < self._alarms.get(key, math.inf):
            self._alarms[key] = deadline
            self._clock.wake(deadline, partial(self._ring, key, callback))

    def _ring(self, key: Hashable, callback: Callable[[], None], event: Event) -> None:
        self._alarms.pop(key, None)
        callback()
