"""What a guardian knows of a task. It all comes from the trace, so a layer that is killed forgets nothing."""

import math
from collections import defaultdict, deque
from pathlib import Path
from typing import Final

from skillspec.core.errors import InputError
from skillspec.core.times import seconds_or_none
from skillspec.reference_impl.state.journal import TRACE_FILE, Record, decode, open_trace
from skillspec.reference_impl.workers.markers import ends_on_question

ORCHESTRATOR: Final = "orchestrator"
NEVER: Final = -math.inf
_KEPT_RESTARTS: Final = 10_000


class Watch:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._forget()

    def _forget(self) -> None:
        self._offset = 0
        self.has_started = False
        self.status: str | None = None  # Of the `task_end`.
        self.interval_s: float | None = None
        self.start_at = self.end_at = self.beat_at = self.patrol_at = self.progress_at = NEVER
        self.sign_at = NEVER  # The orchestrator's last heartbeat or restart.
        self.restarts: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=_KEPT_RESTARTS))
        self.told: dict[str, float] = {}  # By loop: when to notify again, if it is still in trouble.
        self.asks = False  # The worker's last message is a question.
        self.nudges = 0
        self.idle_at_patrol = 0.0  # Time without progress, at a patrol that met a question and is not yet answered.

    @property
    def is_running(self) -> bool:
        return self.has_started and not self.status

    def catch_up(self) -> None:
        try:
            with open_trace(self._folder) as stream:
                if stream.seek(0, 2) < self._offset:
                    self._forget()
                stream.seek(self._offset)
                for line in stream:
                    if not line.endswith(b"\n"):
                        break  # It is still being written.
                    self._offset += len(line)
                    if (record := decode(line)) and (at := seconds_or_none(record.get("ts"))) is not None:
                        self._see(record, at)
        except FileNotFoundError:
            self._forget()
        except OSError as error:
            raise InputError(f"can't be read: {error.strerror}", str(self._folder / TRACE_FILE)) from None

    def _see(self, record: Record, at: float) -> None:
        source, loop = record.get("source"), str(record.get("loop"))
        match record.get("event"):
            case "task_start" if not self.is_running:
                self.has_started, self.status, self.asks, self.nudges = True, None, False, 0
                self.start_at = self.sign_at = self.progress_at = at
                self.patrol_at, self.idle_at_patrol = NEVER, 0
            case "task_end":
                self.status, self.end_at = str(record.get("status")), at
            case "heartbeat" if loop == ORCHESTRATOR and source != "guardian":
                self.beat_at = self.sign_at = at
                if isinstance(interval := record.get("interval_s"), int | float) and interval > 0:
                    self.interval_s = interval
            case "message" if source not in (ORCHESTRATOR, "guardian", "human"):
                self.asks = ends_on_question(str(record.get("text")))
            case "iteration_end":
                self.progress_at, self.nudges, self.idle_at_patrol = at, 0, 0
                self.told.clear()
            case "pivot":
                self.nudges, self.idle_at_patrol = 0, 0
            case "human_flag":
                self.idle_at_patrol = 0
            case "patrol":
                self.patrol_at = at
                self.idle_at_patrol = at - self.progress_at if self.asks else 0
            case "guardian_action" if record.get("action") == "nudge":
                self.nudges, self.idle_at_patrol = self.nudges + 1, 0
            case "guardian_action" if record.get("action") == "restart":
                self.restarts[loop].append(at)
                if loop == ORCHESTRATOR:
                    self.sign_at = at
            case "guardian_alert":
                self.told[loop] = at if record.get("notified") is False else math.inf
