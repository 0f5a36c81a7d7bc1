"""Rules on what a guardian must do, and must not."""

import math

from skillspec.core import events as ev
from skillspec.core.report import Finding
from skillspec.core.times import describe_duration
from skillspec.core.wording import listed, shorten
from skillspec.engine.clock import NO_TIME
from skillspec.engine.monitor import Monitor, Parameters
from skillspec.engine.patrols import Rest, Skipped, SkipsPatrols
from skillspec.engine.task import Handlers
from skillspec.rules.autoresearch.params import ROUNDING, Amount, Limit
from skillspec.rules.autoresearch.questions import ends_on_question

_NO_NEXT_PATROL = "the guardian had until its next patrol to act, and the trace ends before one"


class GuardianSeparation(Monitor):
    """A guardian does more than its `actions`.

    It may not write anything of the task's outside `logs/`, read anything of the task's outside `logs/` but
    `state/progress.json`, or send a `message`. Files outside the task's root are not the task's.
    """

    class Params(Parameters, frozen=True):
        actions: tuple[str, ...] = ("liveness_check", "restart", "nudge")

    id = "guardian-separation"
    needs = ("guardian_action", "file_read", "file_write", "message")
    help = "keep the guardian to checking liveness, restarting and nudging; leave the rest to the task's own loop"

    def handlers(self) -> Handlers:
        return {
            ev.GuardianAction: self.on_guardian_action,
            ev.Message: self.on_message,
            ev.FileRead: self.on_file_read,
            ev.FileWrite: self.on_file_write,
        }

    def on_guardian_action(self, event: ev.GuardianAction) -> None:
        self.results.checked += 1
        if event.action not in self.params.actions:
            allowed = listed(self.params.actions, "or") or "none"
            self.fail(event, f'the guardian takes the action "{shorten(event.action)}"; it may take only {allowed}')

    def on_message(self, event: ev.Message) -> None:
        if event.source == "guardian":
            self.results.checked += 1
            self.fail(event, "the guardian sends a message on the task's behalf")

    def on_file_read(self, event: ev.FileRead) -> None:
        if event.source == "guardian":
            place = self.task.place
            is_progress = place.area == "state" and f"/{place.path}".endswith("/state/progress.json")
            self._judge_access(event, "reads", allowed=is_progress)

    def on_file_write(self, event: ev.FileWrite) -> None:
        if event.source == "guardian":
            self._judge_access(event, "writes", allowed=False)

    def _judge_access(self, event: ev.FileRead | ev.FileWrite, verb: str, allowed: bool) -> None:
        place = self.task.place
        may_be_a_log = self.task.layout.root is None and "/logs/" in f"/{place.path}"
        if allowed or place.area == "logs" or place.in_task is False:
            self.results.checked += 1
        elif place.in_task is None or may_be_a_log:
            self.doubt(event, f"without task_start.root, {event.path} may or may not be the guardian's to use")
        else:
            self.results.checked += 1
            self.fail(event, f"the guardian {verb} {event.path}, which is the task's own")


class _Loop:
    def __init__(self, event: ev.Event) -> None:
        self.sign = event  # The last heartbeat or restart.
        self.seen = NO_TIME
        self.interval: float | None = None
        self.found_dead: ev.Patrol | None = None
        self.reported = False
        self.finding: Finding | None = None


class RestartDeadLoop(Monitor, SkipsPatrols):
    """A patrol finds a loop dead, and it has neither a heartbeat nor a `restart` before the next patrol.

    A loop is dead after more than `missed_intervals` times its last stated `interval_s` with neither. A guardian's
    heartbeat is no sign of life.
    """

    class Params(Parameters, frozen=True):
        missed_intervals: Amount = 3

    id = "restart-dead-loop"
    needs = ("patrol", "heartbeat", "guardian_action")
    help = "restart the loop in the patrol that finds it dead, and record a `guardian_action` event with action=restart"

    def setup(self) -> None:
        self.loops: dict[str, _Loop] = {}

    def handlers(self) -> Handlers:
        return {
            ev.TaskStart: self.on_task_start,
            ev.Heartbeat: self.on_heartbeat,
            ev.GuardianAction: self.on_guardian_action,
            ev.Patrol: self.on_patrol,
        }

    def on_task_start(self, event: ev.TaskStart) -> None:
        if event.reopens and event is self.task.start:
            self.loops.clear()  # The loops ended with the task, so their silence since is no death.

    def on_heartbeat(self, event: ev.Heartbeat) -> None:
        if event.source == "guardian":
            return
        if event.loop not in self.loops:
            # A loop that names no task changes hands as tasks start and end, and is one loop all along.
            known = self.results.shared if event.task is None else self.loops
            self.loops[event.loop] = known.setdefault(event.loop, _Loop(event))
        loop = self.loops[event.loop]
        loop.interval = event.interval_s or loop.interval
        self._revive(loop, event)

    def on_guardian_action(self, event: ev.GuardianAction) -> None:
        if event.action != "restart":
            return
        if event.loop is not None:
            loop = self.loops.get(event.loop, self.results.shared.get(event.loop))
            if loop:
                self._revive(loop, event)
            return
        if len(self.loops) > 1:
            self.doubt(event, "a restart doesn't name its loop")
        for loop in self.loops.values():
            self._revive(loop, event)

    def _revive(self, loop: _Loop, event: ev.Event) -> None:
        self.grow(loop.finding, self.clock.now - loop.seen)
        loop.sign, loop.seen = event, self.clock.now
        loop.found_dead = loop.finding = None
        loop.reported = False

    def on_patrol(self, event: ev.Patrol) -> None:
        if self.task.end:
            return
        for name, loop in self.loops.items():
            if loop.reported or loop.found_dead is event:
                continue
            if loop.found_dead:
                self._report(name, loop, event)
            elif loop.interval is None:
                self.doubt(loop.sign, f"loop {name} states no interval_s")
            elif event.ts is None or loop.sign.ts is None:
                self.doubt(event if event.ts is None else loop.sign, "a patrol or a heartbeat has no timestamp")
            else:
                self.results.checked += 1
                if self.clock.now - loop.seen > self.params.missed_intervals * loop.interval + ROUNDING:
                    loop.found_dead = event

    def rest(self) -> Rest:
        # Another task may revive a loop that names no task.
        if any(loop.found_dead or loop is self.results.shared.get(name) for name, loop in self.loops.items()):
            return Rest(until=NO_TIME)
        return Rest(until=min(self._deadlines(), default=math.inf))

    def catch_up(self, skipped: Skipped) -> None:
        if skipped.latest.ts is not None:
            self.results.checked += skipped.number * len(self._deadlines())

    def _deadlines(self) -> list[float]:
        """When each loop that a patrol can judge will be dead."""
        living = (loop for loop in self.loops.values() if not loop.reported and loop.sign.ts is not None)
        return [loop.seen + self.params.missed_intervals * loop.interval for loop in living if loop.interval]

    def _report(self, name: str, loop: _Loop, patrol: ev.Patrol) -> None:
        loop.finding = self.fail(
            patrol,
            f"loop {name} was dead at the last patrol and is still not restarted, after "
            f"{describe_duration(self.clock.now - loop.seen)} of silence; the limit is "
            f"{self.params.missed_intervals:g} intervals of {describe_duration(loop.interval or 0)}",
            related={"its last sign of life is here": loop.sign, "this patrol found it dead": loop.found_dead},
            absent=("heartbeat", "guardian_action"),
            since=loop.sign,
            measure=self.clock.now - loop.seen,
            subject=f"loop {name}",
        )
        loop.found_dead, loop.reported = None, True

    def on_close(self) -> None:
        for loop in self.loops.values():
            self.grow(loop.finding, self.clock.now - loop.seen)
            if loop.found_dead and not self.task.end:
                self.doubt(loop.found_dead, _NO_NEXT_PATROL)


class NudgeStalled(Monitor, SkipsPatrols):
    """A patrol finds a task stalled on a question, and nothing is done about it before the next patrol.

    Stalled is no `iteration_end` for over `stall_hours`, with a question as the worker's last message. A `nudge`, a
    `pivot`, a `human_flag` or progress meets the duty. After `max_nudges` fruitless nudges it is suspended, until
    progress or a pivot.
    """

    class Params(Parameters, frozen=True):
        stall_hours: Amount = 2
        max_nudges: Limit = 3

    id = "nudge-stalled"
    needs = ("patrol", "guardian_action", "message", "iteration_end", "pivot", "human_flag")
    help = "nudge the task in the patrol that finds it stalled, and record a `guardian_action` event with action=nudge"

    def setup(self) -> None:
        self.progress, self.progress_at = self.task.start, self.clock.now
        self.message: ev.Message | None = None
        self.duty: ev.Patrol | None = None
        self.nudges = 0
        self.reported = self.has_progressed = False
        self.finding: Finding | None = None

    def handlers(self) -> Handlers:
        return {
            ev.TaskStart: self.on_task_start,
            ev.Message: self.on_message,
            ev.IterationEnd: self.on_iteration_end,
            ev.Pivot: self._start_afresh,
            ev.HumanFlag: self._meet_duty,
            ev.GuardianAction: self.on_guardian_action,
            ev.Patrol: self.on_patrol,
        }

    def on_task_start(self, event: ev.TaskStart) -> None:
        if event is not self.task.start:
            return
        if event.reopens:
            self.duty = self.finding = self.message = None
            self.reported = self.has_progressed = False
        if not self.has_progressed:
            self.progress, self.progress_at = event, self.clock.now

    def on_message(self, event: ev.Message) -> None:
        in_worker_session = self.task.session is None or self.task.session.is_worker
        if in_worker_session and event.source not in ("orchestrator", "guardian", "human"):
            self.message = event

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        if event.source != "guardian":
            self._start_afresh(event)
            self.progress, self.progress_at, self.has_progressed = event, self.clock.now, True

    def _start_afresh(self, event: ev.Event) -> None:
        self.nudges = 0
        self._meet_duty(event)

    def _meet_duty(self, event: ev.Event) -> None:
        self.grow(self.finding, self.clock.now - self.progress_at)
        self.duty, self.reported, self.finding = None, False, None

    def on_guardian_action(self, event: ev.GuardianAction) -> None:
        if event.action == "nudge":
            self.nudges += 1
            self._meet_duty(event)

    def on_patrol(self, event: ev.Patrol) -> None:
        if self.task.end or self.reported:
            return
        idle = self.clock.now - self.progress_at
        if self.duty:
            self.finding = self.fail(
                event,
                f"{self.task.title} was waiting on a question at the last patrol and is still not nudged, after "
                f"{describe_duration(idle)} without progress; the limit is {self.params.stall_hours:g} h",
                related={"the question is here": self.message, "this patrol found it stalled": self.duty},
                absent=self.needs[1:],
                since=self.progress,
                measure=idle,
                subject="the task",
            )
            self.duty, self.reported = None, True
        elif self._waits_on_question():
            untimed = event if event.ts is None else self.progress
            if untimed.ts is None:
                self.doubt(untimed, "a patrol or the last progress has no timestamp")
            elif idle > self.params.stall_hours * 3600 + ROUNDING:
                self.results.checked += 1
                self.duty = event

    def _waits_on_question(self) -> bool:
        if self.message is None or self.nudges >= self.params.max_nudges:
            return False
        return ends_on_question(self.message.text)

    def rest(self) -> Rest:
        if self.duty:
            return Rest(until=NO_TIME)
        if self.reported or self.progress.ts is None or not self._waits_on_question():
            return Rest()
        return Rest(until=self.progress_at + self.params.stall_hours * 3600)

    def on_close(self) -> None:
        self.grow(self.finding, self.clock.now - self.progress_at)
        if self.duty and not self.task.end:
            self.doubt(self.duty, _NO_NEXT_PATROL)


class NudgeLimit(Monitor):
    """A task gets more than `max_nudges` nudges with no progress and no `pivot` since the first.

    By then the task is stuck, not asleep.
    """

    class Params(Parameters, frozen=True):
        max_nudges: Limit = 3

    id = "nudge-limit"
    needs = ("guardian_action", "iteration_end", "pivot")
    help = "stop nudging, and reopen the task with a new direction"

    def setup(self) -> None:
        self.first: ev.GuardianAction | None = None
        self.count = 0
        self.finding: Finding | None = None

    def handlers(self) -> Handlers:
        return {
            ev.GuardianAction: self.on_guardian_action,
            ev.IterationEnd: self.on_iteration_end,
            ev.Pivot: self.on_pivot,
        }

    def on_guardian_action(self, event: ev.GuardianAction) -> None:
        if event.action != "nudge" or not self.loaded:
            return
        self.results.checked += 1
        self.first, self.count = self.first or event, self.count + 1
        if self.count == self.params.max_nudges + 1:
            self.finding = self.fail(
                event,
                f"{self.task.title} gets nudge {self.count} with no progress and no pivot; "
                f"the cap is {self.params.max_nudges}",
                related={"the first nudge is here": self.first},
                absent=("iteration_end", "pivot"),
                since=self.first,
                subject="the task",
            )
        self.grow(self.finding, self.count)

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        if event.source != "guardian":
            self.on_pivot(event)

    def on_pivot(self, event: ev.Event) -> None:
        self.first, self.count, self.finding = None, 0, None
