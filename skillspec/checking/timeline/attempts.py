"""A task's attempts and what they cost, kept to a bounded number however long the run."""

from typing import Final

from skillspec.core.events import Decision
from skillspec.core.masking import mask
from skillspec.core.report import Attempt, Attempts
from skillspec.core.wording import shorten
from skillspec.rules.autoresearch.best import BestSoFar

MAX_ATTEMPTS: Final = 300
_LARGEST: Final = 1e300  # A trace may hold an integer that no float reaches.


class AttemptLog:
    def __init__(self) -> None:
        self.attempts = Attempts()
        self._seen: set[tuple[int, str, str, float | None]] = set()

    def add(self, event: Decision, best: BestSoFar) -> None:
        """`best` has taken in the event already."""
        attempts = self.attempts
        identity = (event.iteration, event.attempt, event.decision, event.metric)
        if identity in self._seen:
            return  # It was recorded again after a crash, and its cost must not count twice.
        if event.decision != "baseline":
            self._seen.add(identity)  # A baseline may really be measured again, with the same result.

        attempt = _attempt(event, sum(attempts.counts.values()), best.metric)
        attempts.counts[event.decision] = attempts.counts.get(event.decision, 0) + 1
        attempts.higher_is_better = best.higher_is_better
        if event.decision == "baseline":
            attempts.baseline = event.metric
        if best.decision is event:
            attempts.best = attempt
        for name in ("tokens", "cost_usd", "seconds"):
            spent = getattr(attempt, name)
            if spent is not None:
                setattr(attempts, name, (getattr(attempts, name) or 0) + spent)

        attempts.shown.append(attempt)
        if len(attempts.shown) > MAX_ATTEMPTS:
            # The oldest revert goes first, since the best so far doesn't depend on it.
            reverts = (at for at, each in enumerate(attempts.shown) if each.decision == "reverted")
            del attempts.shown[next(reverts, 0)]


def _attempt(event: Decision, number: int, best: float | None) -> Attempt:
    return Attempt(
        number=number,
        iteration=event.iteration,
        id=_text(event.attempt, 40) or "",
        decision=event.decision,
        direction=_text(event.direction, 160),
        reason=_text(event.reason, 240),
        commit=_text(event.commit, 64),
        metric=event.metric,
        best=best,
        tokens=event.tokens if (event.tokens or 0) < _LARGEST else None,
        cost_usd=event.cost_usd,
        seconds=event.seconds,
    )


def _text(text: str | None, width: int) -> str | None:
    return None if text is None else shorten(mask(text), width)
