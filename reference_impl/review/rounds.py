"""One round of reviews, for `skillrun review` and for a review stage alike."""

from collections.abc import Callable
from typing import Final

import msgspec

from skillspec.core.wording import shorten
from skillspec.reference_impl.review.history import History, Round
from skillspec.reference_impl.review.panel import Draft, read_reply, review_prompt
from skillspec.reference_impl.state.limits import Limits
from skillspec.reference_impl.workers.session import Outcome

_ATTEMPTS: Final = 3

Ask = Callable[[str, str], Outcome]  # It runs a session for a persona and a prompt.


class NoUsableReply(Exception):
    """A round without one of its personas has no score."""


def hold_round(
    history: Callable[[], History], draft: Draft, limits: Limits, ask: Ask, emit: Callable[..., None]
) -> Round:
    """Hear the personas that have yet to review the draft. `history` gives the state after all that was emitted."""
    known = {key: issue.text for key, issue in history().issues.items()}
    for persona in history().missing(draft.digest):
        _hear(persona, draft, known, ask, emit)
    latest = history().next_round(draft.digest, limits)
    emit("review", **msgspec.to_builtins(latest))
    return latest


def describe_failure(outcome: Outcome) -> str:
    if outcome.stopped_by:
        return f"the session passed its limit on {outcome.stopped_by}"
    said = (outcome.failures[-1].get("detail") if outcome.failures else None) or outcome.errors[-200:]
    return f"the worker exited with {outcome.exit_code}" + (f": {shorten(str(said), 200)}" if said else "")


def _hear(persona: str, draft: Draft, known: dict[str, str], ask: Ask, emit: Callable[..., None]) -> None:
    fault = None
    for _ in range(_ATTEMPTS):
        outcome = ask(persona, review_prompt(persona, draft, known, fault))
        try:
            if outcome.exit_code:
                raise ValueError(describe_failure(outcome))
            reply = read_reply(outcome.text, known)
        except ValueError as error:
            fault = shorten(str(error), 300)
            emit("reply_unusable", level="warn", persona=persona, detail=fault)
        else:
            emit("persona_review", persona=persona, draft=draft.digest, **msgspec.to_builtins(reply))
            return
    raise NoUsableReply(
        f"the {persona} gave no usable reply in {_ATTEMPTS} sessions, so the round has no score: {fault}"
    )
