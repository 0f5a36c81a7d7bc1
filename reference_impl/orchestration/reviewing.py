"""The review loop as a stage: the panel sits between iterations, and each iteration is a revision."""

from functools import partial

from skillspec.core.errors import InputError
from skillspec.paper.settings import load_settings
from skillspec.reference_impl.orchestration.attempts import Attempts
from skillspec.reference_impl.orchestration.supervision import Brief, Supervisor
from skillspec.reference_impl.review.history import History
from skillspec.reference_impl.review.panel import Draft, read_draft
from skillspec.reference_impl.review.rounds import NoUsableReply, hold_round
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.stages import Stage
from skillspec.reference_impl.workers.session import Outcome


class _OutOfBudget(Exception):
    """The replies so far are in the trace, and the round goes on once the budget is raised."""


def current_draft(run: Run) -> Draft | None:
    try:
        return read_draft(run.folder / str(run.settings.paper), run.folder)
    except InputError:
        return None  # The gate tells the next worker what is wrong with it.


def unreviewed_draft(run: Run) -> Draft | None:
    draft, reviews = current_draft(run), run.state.stages.reviews
    is_reviewed = draft and reviews and reviews[-1]["draft"] == draft.digest
    return None if is_reviewed else draft


def review(supervisor: Supervisor, attempts: Attempts, draft: Draft) -> None:
    run = supervisor.run
    try:
        hold_round(lambda: _history(run), draft, run.limits, partial(_ask, supervisor, attempts), run.emit)
    except NoUsableReply as error:
        run.emit("external_failure", id="review", recoverable=False, detail=str(error))
    except _OutOfBudget:
        return
    else:
        if "review" in run.state.failures:
            run.emit("failure_resolved", id="review", detail="the panel has answered")


def has_converged(run: Run, stage: Stage) -> bool:
    history = _history(run)
    target = load_settings(run.folder / str(run.settings.paper)).review_scores[-1]
    # The first round comes before any revision.
    return bool(history.rounds and history.reason_to_stop(target, stage.max_iterations + 1))


def _ask(supervisor: Supervisor, attempts: Attempts, persona: str, prompt: str) -> Outcome:
    if supervisor.run.budget_used_up():
        raise _OutOfBudget
    (outcome,) = supervisor.sessions([Brief("review", prompt, persona)])
    attempts.settle()  # What a reviewer wrote is part of no attempt.
    return outcome


def _history(run: Run) -> History:
    history = History()
    for event in run.state.stages.review_events:
        history.apply(event)
    return history
