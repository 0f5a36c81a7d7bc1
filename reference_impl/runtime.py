"""What every part of the orchestrator acts through: the journal, the state, the heartbeat and the inbox."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Final, TypeVar

from skillspec.core.errors import InputError
from skillspec.core.files import replace_file
from skillspec.reference_impl.keeping import protection, spare, stand_in, worktrees
from skillspec.reference_impl.keeping.authorship import ACTIVITY_FILE, begin_activity, note_activity
from skillspec.reference_impl.paper.generated import Generated
from skillspec.reference_impl.processes import run_command
from skillspec.reference_impl.state import files as state_files
from skillspec.reference_impl.state import replies
from skillspec.reference_impl.state.fold import Job, State
from skillspec.reference_impl.state.journal import Clock, Journal, Record, read_trace
from skillspec.reference_impl.state.ledger import Attempt
from skillspec.reference_impl.state.spending import Remainder, used_up
from skillspec.reference_impl.state.stages import Stage
from skillspec.reference_impl.state.task import Task
from skillspec.reference_impl.workers.session import Outcome, run_session

_Result = TypeVar("_Result")
_INBOX_S: Final = 0.2


class Interrupted(Exception):
    """Unwinds whatever is running, after a signal, a request to stop, or an error in another thread."""


class Run:
    """One life of one task's orchestrator. The clock and the session runner are given, so days can be simulated."""

    protection: protection.Protection  # From the start of the life.

    def __init__(
        self,
        task: Task,
        clock: Clock | None = None,
        runner: Callable[..., Outcome] = run_session,
        say: Callable[[Record], None] = lambda record: None,
    ) -> None:
        self.task, self.folder, self.settings, self.limits = task, task.folder, task.settings, task.limits
        self.clock, self.runner, self.say = clock or Clock(), runner, say
        self.journal = Journal(task.folder, task.name, "orchestrator", self.clock)
        self.state = replay(task)
        self.generated = Generated(task.folder, task.settings)
        self.lock = threading.RLock()
        self.interrupted = False
        self.is_active = False  # The user's changes have been taken in, and a change from now on is ours.
        self.nap_s = 0.1  # The longest sleep, and so how soon a signal is obeyed.
        self._beat_at = self._inbox_at = float("-inf")
        self._saved_iterations: int | None = None

    @property
    def stage(self) -> Stage | None:
        return self.state.stages.current(self.settings.stages)

    @property
    def is_scored(self) -> bool:
        """Whether the metric judges the work now. Of a task's stages, it judges only the experiment."""
        if self.state.open:
            return self.state.open.is_scored
        return not self.settings.stages or (self.stage is not None and self.stage.kind == "experiment")

    def emit(self, event: str, /, **fields: Any) -> None:
        with self.lock:
            if not self.journal.is_protected:
                self.keep_a_spare()
            record = self.journal.emit(event, **fields)
            self.state.apply(record)
            self.say(record)

    def keep_a_spare(self) -> None:
        """Bring back whatever a worker has removed of the trace, the history and the protected files' copies."""
        with self.lock:
            if self.is_active:
                spare.reconcile(self.folder)
                begin_activity(self.folder)

    def emit_task_start(self, reopens: bool | None = None) -> None:
        about = {"root": str(self.folder), "skill": self.task.spec.name}
        self.emit("task_start", **about, higher_is_better=self.settings.higher_is_better, reopens=reopens)

    def place_of(self, attempt: Attempt | None) -> Path:
        return self.folder / attempt.place if attempt else self.folder

    def owner_of(self, job: Job) -> Attempt | None:
        return self.state.ledger.open.get(job.owner or "")

    def undo_protected(self, attempt: Attempt | None = None) -> list[str]:
        """Put back the protected files, in the task's folder and the attempt's worktree. Give those that differed."""
        emit = partial(self.emit, attempt=attempt.id if attempt else None)
        self.keep_a_spare()
        self.journal.repair()
        undone = self.generated.undo(emit)
        for place in dict.fromkeys((self.folder, self.place_of(attempt))):
            for name in self.protection.changed(place):
                self.protection.undo(place, name, emit)
                undone.append(name)
        # A worker may have written a protected file and left its bytes the same.
        if self.state.protected.unrestored or self.state.protected.had_tool_calls:
            self.emit("file_restored", path=".")
        return undone

    def release(self) -> None:
        self.is_active = False
        spare.discard(self.folder)
        stand_in.remove(self.folder)
        self.journal.release()
        protection.release(self.folder)

    def budget_left(self) -> Remainder:
        return Remainder.of(self.settings.budget, self.state.spend, self.state.stopwatch.until(self.clock.now()))

    def budget_used_up(self) -> str | None:
        return used_up(self.settings.budget, self.budget_left())

    def within_budget(self, seconds: float) -> float:
        left = self.budget_left().seconds
        return seconds if left is None else min(seconds, max(left, 0.01))

    def save(self) -> None:
        """Bring the state files up to the trace."""
        # The two long files change only when an iteration ends.
        with_history = self._saved_iterations != len(self.state.log) or bool(self.state.ending)
        for name, data in state_files.rendered(self.task.name, self.state, with_history).items():
            with suppress(OSError):
                if (self.folder / name).read_bytes() == data:
                    continue
            if not self.state.ending:
                self.emit("file_write", path=name, lines=data.count(b"\n"))
            replace_file(self.folder / name, data)
        self._saved_iterations = len(self.state.log)

    def tick(self) -> None:
        """Called often, from any thread, whatever the orchestrator is waiting for."""
        self.pulse()
        if self.interrupted or self.state.stop_requested:
            raise Interrupted

    def pulse(self) -> None:
        with self.lock:
            now = self.clock.now()
            # A clock that was set back must not silence the loop.
            if not 0 <= now - self._beat_at < self.task.interval_s:
                self._beat_at = now
                self.emit("callback", loop="orchestrator")
                self.emit("heartbeat", loop="orchestrator", interval_s=self.task.interval_s)
            if not 0 <= now - self._inbox_at < _INBOX_S:
                self._inbox_at = now
                self.read_inbox()
                if self.is_active:
                    note_activity(self.folder)

    def read_inbox(self) -> None:
        for path, reply in replies.waiting(self.folder):
            if path.stem not in self.state.replies:
                kind = "directional" if reply.direction else "operational"
                fields = {"text": reply.text, "direction": reply.direction, "stop": reply.stop}
                self.emit("human_input", source="human", kind=kind, reply=path.stem, **fields)
            path.unlink(missing_ok=True)
        if (nudge := self.folder / "logs" / "nudge").is_file():
            self.emit("nudged")
            nudge.unlink(missing_ok=True)

    def sleep(self, seconds: float, until: Callable[[], bool] = lambda: False) -> None:
        end = self.clock.now() + seconds
        while not until() and (left := end - self.clock.now()) > 0.001:
            self.clock.sleep(min(left, self.nap_s, self.task.interval_s))
            self.tick()

    def command(
        self,
        argv: Sequence[str],
        timeout: float | None = None,
        tick: Callable[[], None] | None = None,
        attempt: Attempt | None = None,
        env: dict[str, str] | None = None,
    ) -> tuple[int | None, str, str]:
        """The exit status, which is None after a timeout, then standard output and standard error."""
        place = self.place_of(attempt)
        keyless = dict.fromkeys(self.task.worker.key_variables())  # The command may run what a model wrote.
        done = run_command(
            worktrees.relocated(argv, self.folder, place),
            place,
            timeout or self.settings.command_timeout_s,
            tick or self.tick,
            env={**keyless, **self.variables_for(place), **(env or {})},
        )
        return None if done.timed_out else done.exit_code, done.stdout, done.stderr

    def variables_for(self, place: Path) -> dict[str, str]:
        return {"SKILLRUN_ACTIVITY_FILE": str(self.folder / ACTIVITY_FILE), **worktrees.import_path(self.folder, place)}

    def together(self, calls: Sequence[Callable[[], _Result]]) -> list[_Result]:
        """Run the calls at once. Each must tick, and the first error ends the others."""
        return [calls[0]()] if len(calls) == 1 else self.in_threads(calls)

    def in_threads(self, calls: Sequence[Callable[[], _Result]]) -> list[_Result]:
        """The heartbeat goes on here, so the calls may block."""
        with ThreadPoolExecutor(len(calls) or 1) as pool:
            futures = [pool.submit(call) for call in calls]
            try:
                while True:
                    done, pending = wait(futures, 0.05)
                    results = [future.result() for future in futures if future in done]
                    if not pending:
                        return results
                    self.tick()
            except BaseException:
                # With no call left to unwind, the caller may handle the error and go on.
                if not all(future.done() for future in futures):
                    self.interrupted = True
                raise


def replay(task: Task) -> State:
    state = State(task.limits)
    for record in read_trace(task.folder):
        try:
            state.apply(record)
        except (LookupError, TypeError, ValueError, AttributeError):
            cause = f"a `{record['event']}` event is not one that skillrun wrote; start the task in a new folder"
            raise InputError(cause, str(task.folder / "logs" / "trace.jsonl")) from None
    return state
