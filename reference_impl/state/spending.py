"""What a task has spent, and what its budget has left."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

from msgspec import Meta, Struct

from skillspec.core.times import describe_duration, seconds_or_none
from skillspec.reference_impl.state.journal import Record


class TaskBudget(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    """The `[budget]` table of task.toml. It holds for the whole task, across all its starts."""

    tokens: Annotated[int, Meta(ge=1)] | None = None
    usd: Annotated[float, Meta(gt=0, le=1e9)] | None = None
    hours: Annotated[float, Meta(gt=0, le=1e6)] | None = None


@dataclass
class Spend:
    tokens: int = 0
    usd: float | None = None  # None until something gives a price.

    def add(self, record: Record) -> None:
        """Count a `round` or a `cost` event."""
        self.tokens += record.get("input_tokens", 0) + record.get("output_tokens", 0)
        if "cost_usd" in record:
            self.usd = round((self.usd or 0) + record["cost_usd"], 10)

    def since(self, earlier: "Spend") -> "Spend":
        if self.usd is None or self.usd == earlier.usd:
            return Spend(self.tokens - earlier.tokens)
        return Spend(self.tokens - earlier.tokens, round(self.usd - (earlier.usd or 0), 10))


class Stopwatch:
    """The time for which an orchestrator has run the task. The time between starts doesn't count."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self._read_at: float | None = None

    def start(self, record: Record) -> None:
        self._read_at = seconds_or_none(record["ts"])

    def advance(self, record: Record) -> None:
        if self._read_at is not None:
            self.seconds = self.until(seconds_or_none(record["ts"]) or 0)
            self.start(record)

    def stop(self, record: Record) -> None:
        self.advance(record)
        self._read_at = None

    def until(self, now: float) -> float:
        if self._read_at is None:
            return self.seconds
        return self.seconds + max(now - self._read_at, 0)


class Remainder(NamedTuple):
    """None means that there is no such budget."""

    tokens: int | None
    usd: float | None
    seconds: float | None

    @classmethod
    def of(cls, budget: TaskBudget, spend: Spend, seconds: float) -> "Remainder":
        return cls(
            tokens=None if budget.tokens is None else budget.tokens - spend.tokens,
            usd=None if budget.usd is None else budget.usd - (spend.usd or 0),
            seconds=None if budget.hours is None else budget.hours * 3600 - seconds,
        )


def used_up(budget: TaskBudget, left: Remainder) -> str | None:
    """Which budget is spent, in words."""
    if left.tokens is not None and left.tokens <= 0:
        return f"the budget of {budget.tokens:,} tokens is spent"
    if left.usd is not None and left.usd <= 0:
        return f"the budget of ${budget.usd:g} is spent"
    # A session is stopped a second before its time is up, so it could do nothing with less.
    if budget.hours and left.seconds is not None and left.seconds <= 1:
        return f"the budget of {describe_duration(round(budget.hours * 3600))} is spent"
    return None
