"""Ask Slurm how a job stands, and cancel it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Final

from skillspec.reference_impl.processes import Completed, run_command

GONE: Final = "GONE"  # The controller has forgotten the job, and no accounting says how it ended.
# A job in any other state, such as SUSPENDED, REQUEUED or CONFIGURING, is running or may run again.
_ENDED: Final = frozenset(
    {"COMPLETED", "FAILED", "CANCELLED", "TIMEOUT", "DEADLINE", "OUT_OF_MEMORY", "BOOT_FAIL", GONE}
)
# Accounting gives these for a run that Slurm has requeued too, so only the controller can say that they are the end.
_ENDED_UNLESS_REQUEUED: Final = frozenset({"PREEMPTED", "NODE_FAIL"})
_PATIENCE_S: Final = 60.0


class Queued:
    def __init__(self, slurm_id: str, folder: Path, tick: Callable[[], object] | None = None) -> None:
        self._id, self._folder, self._tick = slurm_id, folder, tick
        self.state: str | None = None  # None while Slurm can't be asked.
        self.has_ended = False

    def refresh(self) -> None:
        queue = self._call("squeue", "--all", "--noheader", "--states=all", "--format=%T", f"--jobs={self._id}")
        if queue.ok and queue.stdout.split():
            self.state = queue.stdout.split()[-1]
            self.has_ended = self.state in _ENDED | _ENDED_UNLESS_REQUEUED
        elif queue.ok or "Invalid job id" in queue.stderr:
            self.state = self._accounted_state()
            if self.state not in _ENDED | _ENDED_UNLESS_REQUEUED:  # Accounting lags behind the controller.
                self.state = GONE
            self.has_ended = True
        else:
            self.state = self._accounted_state()
            self.has_ended = self.state in _ENDED

    def cancel(self) -> None:
        self._call("scancel", self._id)

    def _accounted_state(self) -> str | None:
        account = self._call("sacct", "--allocations", "--noheader", "--parsable2", "--format=State", "-j", self._id)
        rows = account.stdout.strip().splitlines()
        if not account.ok or not rows:
            return None
        return rows[-1].split()[0]  # A cancelled job's state goes on with "by" and a user's id.

    def _call(self, *argv: str) -> Completed:
        # A default of the user's, such as SQUEUE_PARTITION, could hide the job.
        defaults = [name for name in os.environ if name.startswith(("SQUEUE_", "SCANCEL_", "SACCT_"))]
        return run_command(argv, self._folder, _PATIENCE_S, self._tick, env=dict.fromkeys(defaults))
