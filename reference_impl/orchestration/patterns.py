"""The sessions of an iteration: proposing directions, working on them in parallel, and verifying the findings."""

import re
from collections.abc import Callable

from skillspec.reference_impl.orchestration import experiments, prompts
from skillspec.reference_impl.orchestration.attempts import Attempts
from skillspec.reference_impl.orchestration.escalation import escalate
from skillspec.reference_impl.orchestration.supervision import Brief, Supervisor
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.directions import proposals, untried
from skillspec.reference_impl.state.fold import ATTEMPTS, Iteration
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.state.ledger import Attempt
from skillspec.reference_impl.workers.session import Outcome


def choose_directions(supervisor: Supervisor, constraint: str | None) -> list[str]:
    """A person's come first, then the task's list, then a model's. Empty when no new one is to be had."""
    run, settings = supervisor.run, supervisor.run.settings
    tried = run.state.tried_directions
    of_the_stage = run.stage.directions if run.stage else []
    fresh = untried([*run.state.given_directions, *settings.directions, *of_the_stage], tried)
    if not fresh and settings.may_propose:
        fresh = _propose(supervisor, constraint)
    chosen = fresh[: settings.parallel]
    return chosen if untried([" | ".join(chosen)], tried) else chosen[:1]


def _propose(supervisor: Supervisor, constraint: str | None) -> list[str]:
    run = supervisor.run
    for _ in range(ATTEMPTS):
        (outcome,) = _ask(supervisor, [Brief("propose", prompts.propose(run, run.settings.parallel, constraint))])
        fresh = [] if _has_crashed(outcome) else untried(proposals(outcome.text), run.state.tried_directions)
        if fresh or run.budget_used_up():
            return fresh
        if outcome.failures or _died(outcome):
            # A model that can't be reached has not run out of ideas.
            if not run.state.blocker:
                run.emit("external_failure", id="propose", recoverable=False, detail="no direction could be proposed")
            break
    return []


def work(supervisor: Supervisor, attempts: Attempts, iteration: Iteration) -> None:
    """One direction is the goal-driven pattern, and several are parallel exploration."""
    run = supervisor.run
    latest: dict[int, Attempt | None] = {}

    def work_on(slots: list[int]) -> list[Outcome]:
        briefs = []
        for slot in slots:
            direction = iteration.directions[slot]
            latest[slot] = attempts.start(iteration, direction) if run.settings.has_history else None
            briefs.append(Brief("work", prompts.work(run, direction), direction, latest[slot]))
        outcomes = supervisor.sessions(briefs)
        for brief, outcome in zip(briefs, outcomes, strict=True):
            if brief.attempt and _has_crashed(outcome):
                attempts.abandon(brief.attempt, f"the worker exited with status {outcome.exit_code}")
                attempts.settle()
        return outcomes

    outcomes = [] if run.budget_used_up() else _with_retries(run, len(iteration.directions), work_on)
    # A direction that no worker could begin has not been tried: it keeps its turn while a person is asked.
    is_untried = all(map(_never_began, outcomes))
    if is_untried and run.state.blocker and escalate(run, run.state.blocker, run.settings.reply_wait_s):
        return
    experiments.end_work(run, iteration, [(latest[slot], outcome) for slot, outcome in enumerate(outcomes)])


def verify(supervisor: Supervisor, iteration: Iteration) -> None:
    """Each finding counts only if a session that took no part in it confirms it."""
    run = supervisor.run
    while waiting := [each for key, each in iteration.findings.items() if key not in iteration.verdicts]:
        batch = waiting[: run.settings.parallel]
        for finding, verdict in zip(batch, _verdicts(supervisor, batch), strict=True):
            run.emit("finding_checked", text=finding["text"], ok=verdict == "confirmed", detail=verdict)


def _verdicts(supervisor: Supervisor, findings: list[Record]) -> list[str]:
    run = supervisor.run
    if spent := run.budget_used_up():
        return [spent] * len(findings)
    briefs = [
        Brief("verify", prompts.verify(run, finding), attempt=run.state.ledger.open.get(finding.get("attempt", "")))
        for finding in findings
    ]
    answers = [re.findall(r"\bverdict\W+(confirmed|refuted)\b", each.text.lower()) for each in _ask(supervisor, briefs)]
    return [verdicts[-1] if verdicts else "no verdict" for verdicts in answers]


def _ask(supervisor: Supervisor, briefs: list[Brief]) -> list[Outcome]:
    return _with_retries(supervisor.run, len(briefs), lambda slots: supervisor.sessions([briefs[at] for at in slots]))


def _with_retries(run: Run, count: int, sessions: Callable[[list[int]], list[Outcome]]) -> list[Outcome]:
    """A worker that dies gets a fresh session. One that keeps dying is a failure for a person to look at."""
    outcomes = dict(enumerate(sessions(list(range(count)))))
    for retry in range(1, ATTEMPTS):
        pending = [slot for slot, outcome in outcomes.items() if _deserves_another(outcome)]
        pause = min(run.task.interval_s, 30) * retry
        if not pending or run.budget_used_up():
            break
        failed = outcomes[pending[0]]
        last_words = "".join(failed.errors.strip().splitlines()[-1:])[-300:]
        run.emit("worker_retry", level="warn", after_s=pause, detail=last_words or f"exit status {failed.exit_code}")
        run.sleep(run.within_budget(pause))
        if not run.budget_used_up():
            outcomes |= zip(pending, sessions(pending), strict=True)
    for dead in filter(_died, outcomes.values()):
        when = "before doing anything" if _never_began(dead) else "in each of its sessions"
        detail = f"the worker exited with status {dead.exit_code} {when}. {dead.errors[-500:]}"
        run.emit("external_failure", id="worker", recoverable=not _never_began(dead), detail=detail.strip())
    return list(outcomes.values())


def _has_crashed(outcome: Outcome) -> bool:
    """A session that we stopped at a limit has not crashed."""
    return outcome.exit_code != 0 and outcome.stopped_by is None


def _died(outcome: Outcome) -> bool:
    return _has_crashed(outcome) and not outcome.failures


def _never_began(outcome: Outcome) -> bool:
    return outcome.exit_code != 0 and not (outcome.rounds or outcome.findings or outcome.stopped_by)


def _deserves_another(outcome: Outcome) -> bool:
    return _died(outcome) or (_never_began(outcome) and all(each["recoverable"] for each in outcome.failures))
