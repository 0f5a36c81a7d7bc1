"""Submit one attempt of a job and poll it to its end, on this machine or through Slurm."""

import json
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from skillspec.reference_impl.jobs import slurm
from skillspec.reference_impl.processes import describe_status
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.fold import Job
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.workers.markers import findings_in


def cancel(run: Run) -> None:
    """Local jobs have died with their supervisor by now. Slurm's would run on."""
    for slurm_id in outliving(run):
        slurm.cancel(run, slurm_id)


def outliving(run: Run) -> list[str]:
    """The ids of the jobs that go on without an orchestrator."""
    jobs = run.state.open.jobs if run.state.open else None
    return [job.running["slurm_id"] for job in jobs or () if job.running and "slurm_id" in job.running]


def see_through(run: Run, slot: int, job: Job) -> None:
    name = f"{run.state.iteration}.{slot + 1}.{job.attempts + 1}"
    emit = partial(run.emit, job=name, slot=slot)
    if job.running and "slurm_id" not in job.running:
        emit("job_end", lost=True, detail="it died with the orchestrator")
    try:
        if job.running or run.settings.jobs.backend == "slurm":
            if not job.running:
                emit(
                    "job_submit",
                    argv=job.command,
                    slurm_id=slurm.submit(run, job.command, run.place_of(run.owner_of(job))),
                )
            status, output, error = slurm.wait(run, job.running or {}, _poller(run, emit))
        else:
            emit("job_submit", argv=job.command)
            timeout = run.within_budget(run.settings.jobs.timeout_s)
            status, output, error = run.command(job.command, timeout, _poller(run, emit), run.owner_of(job))
    except slurm.SlurmError as fault:
        status, output, error = 1, "", str(fault)
    if status == 0:
        for finding in _findings(output):
            run.emit("finding", text=finding, purpose="job", by=name, attempt=job.owner)
    emit("job_end", ok=status == 0, detail=describe_status(status), output=(output[-2000:] + error[-2000:]).strip())


def _poller(run: Run, emit: Callable[..., None]) -> Callable[[], Any]:
    """A tick that also records a poll when one is due, and then returns true."""
    every, last = min(run.task.interval_s, (run.limits.job_poll_s or float("inf")) / 3), float("-inf")

    def tick() -> bool:
        nonlocal last
        run.tick()
        if is_due := not 0 <= run.clock.now() - last < every:
            last = run.clock.now()
            emit("job_poll")
        return is_due

    return tick


def _findings(output: str) -> list[str]:
    texts = findings_in(output)
    for line in output.splitlines():
        with suppress(ValueError, RecursionError):
            report: Record = json.loads(line) if line.startswith("{") else {}
            if report.get("event") == "finding" and isinstance(report.get("text"), str):
                texts.append(report["text"])
    return texts
