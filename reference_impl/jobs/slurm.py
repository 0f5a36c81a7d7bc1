"""Slurm, through submitit. A job outlives its orchestrator, and the next one finds it by the id in the trace."""

import math
import os
import re
import subprocess
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Final

from skillspec.core.errors import InputError
from skillspec.core.times import seconds_or_none
from skillspec.reference_impl.jobs.slurm_queue import GONE, Queued
from skillspec.reference_impl.keeping.worktrees import relocated
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.workers.reports import end_of

_FOLDER: Final = "logs/slurm"
_KEPT_BYTES: Final = 4 << 20  # As much is kept of a local job's output.
# submitit logs "Job completed successfully" whatever the status, even in the middle of the command's last line.
_SUBMITITS_LOG: Final = re.compile(r"(?:submitit INFO \([-\d :,]+\) - .*\n)+")
_SHARED_DISK_LAG_S: Final = 60.0  # How long a file that a node wrote may take to show here.
_LEAVING_S: Final = 120.0  # Slurm kills a cancelled job's processes after 30 s, unless it is set up otherwise.


class SlurmError(Exception):
    """A job couldn't be submitted."""


def library() -> Any:
    try:
        import submitit
    except ImportError:
        raise InputError('`backend = "slurm"` needs submitit; install the extra `slurm`') from None
    return submitit


def submit(run: Run, argv: list[str], folder: Path | None = None) -> str:
    """The job runs in `folder`, which is the task's by default. Returns Slurm's id for it."""
    submitit, settings = library(), run.settings.jobs
    argv = relocated(argv, run.folder, folder or run.folder)
    if unset := [word for name in run.task.worker.key_variables() for word in ("-u", name)]:
        argv = ["env", *unset, *argv]  # sbatch passes our environment on.
    # By default submitit has a job signalled 90 s before its limit, which kills the command. With 0, it never is.
    parameters = {"time": math.ceil(settings.timeout_s / 60), "signal_delay_s": 0, **settings.slurm}

    def send() -> str:
        try:
            executor = submitit.SlurmExecutor(folder=run.folder / _FOLDER)
            executor.update_parameters(**parameters)
            # It is the standard library's function, so that the cluster's nodes need no skillspec.
            call = partial(subprocess.call, argv, cwd=str(folder or run.folder))
            return str(executor.submit(call).job_id)
        except (OSError, ValueError, RuntimeError, TypeError) as error:
            raise SlurmError(f"the job couldn't be submitted: {error}") from None

    return run.in_threads([send])[0]


def wait(run: Run, submitted: Record, tick: Callable[[], bool]) -> tuple[int | None, str, str]:
    """As `Run.command`. `tick` says when to ask Slurm. A job that didn't succeed is cancelled, and can't come back."""
    queued = Queued(submitted["slurm_id"], run.folder, tick)
    files = _Files(run.folder / _FOLDER, submitted["slurm_id"])
    deadline = (seconds_or_none(submitted["ts"]) or 0) + run.settings.jobs.timeout_s
    deadline = min(deadline, run.clock.now() + run.within_budget(math.inf))

    def is_over() -> bool:
        queued.refresh()
        if queued.state is not None:
            return queued.has_ended
        # Slurm is silent. A failure decides nothing, because a run that is preempted fails and is then requeued.
        return files.result()[0] == 0

    if not _poll(run, tick, is_over, deadline):
        status, fault = None, f"the job was still {queued.state or 'unaccounted for'} when its time ran out"
    else:
        if queued.state in ("COMPLETED", GONE):
            _poll(run, tick, files.has_result, run.clock.now() + _SHARED_DISK_LAG_S)
        status, fault = _status(queued, files)
    if status != 0 and not _withdraw(run, queued, tick):
        fault += f"\nSlurm didn't confirm that job {submitted['slurm_id']} is cancelled"
    output, errors = files.output()
    return status, output, f"{errors}\n{fault}".strip()


def cancel(run: Run, slurm_id: str) -> None:
    Queued(slurm_id, run.folder).cancel()


def _poll(run: Run, tick: Callable[[], bool], is_done: Callable[[], bool], deadline: float) -> bool:
    """It looks first and last whatever the time, so a job that ended while nobody watched is not thrown away."""
    tick()
    while not is_done():
        if run.clock.now() > deadline:
            return False
        while not tick() and run.clock.now() <= deadline:
            run.clock.sleep(0.05)
    return True


def _status(queued: Queued, files: "_Files") -> tuple[int | None, str]:
    """Slurm's word goes first: a command may exit with 0 when it is told to stop."""
    ending = f"Slurm ended the job as {queued.state}"
    if queued.state in ("TIMEOUT", "DEADLINE"):
        return None, ending
    status, fault = files.result()
    if queued.state in ("COMPLETED", GONE, None):
        return status, fault
    return status or 1, f"{fault}\n{ending}".strip()


def _withdraw(run: Run, queued: Queued, tick: Callable[[], bool]) -> bool:
    """Cancel the job. Wait until its processes are gone, or they could write in the next attempt's files."""

    def has_left() -> bool:
        queued.cancel()
        queued.refresh()
        return queued.has_ended

    return _poll(run, tick, has_left, run.clock.now() + _LEAVING_S)


class _Files:
    """What submitit leaves of a job. Its own ways of waiting take a suspended job for a finished one."""

    def __init__(self, folder: Path, slurm_id: str) -> None:
        self._folder, self._id = folder, slurm_id

    def has_result(self) -> bool:
        with suppress(OSError):
            os.listdir(self._folder)  # Opening the folder makes NFS forget that the file was missing.
        return bool(self._task(0).paths.result_pickle.exists())

    def result(self) -> tuple[int, str]:
        """The first exit status other than 0 among the job's tasks, and what went wrong if that isn't one."""
        for task in self._tasks():
            if not task.paths.result_pickle.exists():
                return 1, "the job left no exit status"
            try:
                status = int(task.result())
            except RuntimeError as error:  # The command couldn't start, or submitit stopped it.
                return 1, str(error)
            if status != 0:
                return status, ""
        return 0, ""

    def output(self) -> tuple[str, str]:
        tasks = self._tasks()
        output = "".join(end_of(task.paths.stdout, _KEPT_BYTES) or "" for task in tasks)
        errors = "".join(end_of(task.paths.stderr, _KEPT_BYTES) or "" for task in tasks)
        return _SUBMITITS_LOG.sub("\n", output), errors

    def _task(self, number: int) -> Any:
        return library().SlurmJob(self._folder, self._id, tasks=[number])

    def _tasks(self) -> list[Any]:
        """With `nodes` or `ntasks_per_node`, the command runs several times."""
        tasks = [self._task(0)]
        while (following := self._task(len(tasks))).paths.stdout.exists():
            tasks.append(following)
        return tasks
