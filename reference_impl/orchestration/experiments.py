"""An iteration's jobs: run them together, have each failure diagnosed, and submit it again."""

import shlex
from collections.abc import Iterable
from functools import partial
from typing import Final

from skillspec.reference_impl.jobs.running import see_through
from skillspec.reference_impl.orchestration import prompts
from skillspec.reference_impl.orchestration.supervision import Brief, Supervisor
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.fold import Iteration, Job
from skillspec.reference_impl.state.ledger import Attempt
from skillspec.reference_impl.workers.session import Outcome

_MAX_JOBS: Final = 64


def end_work(run: Run, iteration: Iteration, sessions: Iterable[tuple[Attempt | None, Outcome]]) -> None:
    """Record that the workers are done, with the jobs that they asked for, each once."""
    commands: list[list[str]] = []
    owners: list[str | None] = []
    for attempt, outcome in sessions:
        if attempt and attempt.decision:
            continue  # It crashed, and its files are gone.
        owner = attempt.id if attempt else None
        for argv in (job["command"] for job in outcome.jobs):
            if len(commands) >= _MAX_JOBS:
                reason = f"an iteration may have {_MAX_JOBS} jobs"
                run.emit("refused", request="job", reason=reason, detail=str(argv)[:1000])
            elif (argv, owner) not in zip(commands, owners, strict=True):
                commands.append(argv)
                owners.append(owner)
    run.emit("work_done", iteration=iteration.number, jobs=commands, owners=owners if any(owners) else None)


def run_all(supervisor: Supervisor, iteration: Iteration) -> None:
    run, jobs = supervisor.run, dict(enumerate(iteration.jobs or ()))
    _diagnose_failures(supervisor, jobs)  # A crash may have come between a failure and its diagnosis.
    while due := [partial(see_through, run, slot, job) for slot, job in jobs.items() if job.result is None]:
        run.together(due)
        _diagnose_failures(supervisor, jobs)
    for job in jobs.values():
        if job.result and job.has_failed:
            detail = f"{shlex.join(job.command)} failed {job.attempts} times, and last {job.result['detail']}"
            run.emit("external_failure", id="job", recoverable=True, detail=detail)


def _diagnose_failures(supervisor: Supervisor, jobs: dict[int, Job]) -> None:
    run = supervisor.run
    for slot, job in jobs.items():
        may_retry = job.attempts < run.settings.jobs.attempts and not run.budget_used_up()
        if job.result and job.has_failed and may_retry:
            prompt = prompts.diagnose(run, job.command, job.result)
            (outcome,) = supervisor.sessions([Brief("diagnose", prompt, attempt=run.owner_of(job))])
            run.emit("job_revised", slot=slot, argv=outcome.jobs[0]["command"] if outcome.jobs else job.command)
