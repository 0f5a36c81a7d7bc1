"""What a session's reports and requests mean: the answers, the tallies and the record."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final

from skillspec.core.events import count_lines
from skillspec.reference_impl.processes import Tail
from skillspec.reference_impl.workers.markers import ends_on_question, is_blocked, marked
from skillspec.reference_impl.workers.reports import Report, clipped, event_of, parse, text_of

_MAX_REPORTS: Final = 20_000
_MAX_REPORTED_BYTES: Final = 64 << 20
_USD_DIGITS: Final = 10
_CONTENTS: Final = ("content", "content_before", "added", "removed")


@dataclass(frozen=True)
class Budget:
    rounds: int | None = None
    seconds: float | None = None
    tokens: int | None = None
    usd: float | None = None


@dataclass
class Outcome:
    text: str = ""
    findings: list[Report] = field(default_factory=list)  # These two without `event`.
    jobs: list[Report] = field(default_factory=list)
    failures: list[Report] = field(default_factory=list)
    rounds: int = 0
    tokens: int = 0
    cost_usd: float | None = None  # None if neither the worker nor the settings gave a price.
    exit_code: int = 0  # Negative for a signal.
    stopped_by: str | None = None  # "rounds", "time", "tokens", "money", or "output" for a flood of reports.
    errors: str = ""  # The end of stderr.


def _marked_in(line: bytes) -> Report | None:
    return next(marked(line.decode(errors="replace")), None)


def _as_escalation(event: Report) -> Report:
    """A worker that says it is blocked ends on that failure. Its question then goes to a person, and stalls nothing."""
    if event["event"] != "message" or not event.get("final"):
        return event
    if is_blocked(event["text"]) and ends_on_question(event["text"]):
        return {**event, "final": False, "blocked": True}
    return event


class Conversation:
    def __init__(
        self,
        folder: Path,
        session: str,
        budget: Budget,
        record: Callable[[Report], None],
        permit: Callable[[Report], str | None],
        cost_of: Callable[[int, int], float | None] = lambda input_tokens, output_tokens: None,
    ) -> None:
        self.budget, self.outcome = budget, Outcome()
        self.must_end = False
        self._folder, self._session, self._record, self._permit = folder, session, record, permit
        self._cost_of = cost_of
        self._plain = Tail(1 << 20)
        self._has_final = self._asks_for_rounds = False
        self._reports = self._bytes = 0
        self._missed: set[str] = set()

    def note(self, event: str, **fields: Any) -> None:
        """An event of the supervisor's own."""
        given = {name: value for name, value in fields.items() if value is not None}
        self._record({"event": event, "source": "orchestrator", "session": self._session, **given})

    def fail(self, detail: str, *, recoverable: bool) -> None:
        failure = {"id": f"{self._session}-start", "recoverable": recoverable, "detail": detail}
        self.note("external_failure", **failure)
        self.outcome.failures.append({"event": "external_failure", **failure})

    def stop(self, cause: str) -> None:
        self.outcome.stopped_by = self.outcome.stopped_by or cause

    def hear(self, line: bytes, *, is_alive: bool = True) -> Report | None:
        """Take one line of output. Returns the reply, if it is a request."""
        report: Report | None = {}
        try:
            if (report := parse(line)) is None:
                self._plain.add(line + b"\n")
                if (report := _marked_in(line)) is None:
                    return None
            event = _as_escalation(event_of(report, self._folder, self._session))
        except ValueError as error:
            self._count(line)
            self.note("invalid_report", level="warn", detail=str(error), text=line[:200].decode(errors="replace"))
            is_request = report.get("request") if report else b'"request"' in line
            return {"ok": False, "reason": f"the report is invalid: {error}"} if is_request else None
        self._count(line)
        if not report.get("request"):
            self._accept(event, was_granted=False)
        elif is_alive:  # A request that was never answered did not happen.
            return self._answer(event, is_dry=bool(report.get("dry")))
        return None

    def hear_cut(self, line: bytes) -> None:
        """Take the line that the worker was killed in the middle of. "FINDING: 0.3" may have gone on as "0.31"."""
        if line.strip():
            self._accept({"event": "message", "text": line.decode(errors="replace"), "cut": True}, was_granted=False)

    def miss(self, lines: Iterable[bytes]) -> None:
        """Lines that there is no time left to record."""
        for line in lines:
            with suppress(ValueError):
                if (report := parse(line) or _marked_in(line)) is None:
                    self._plain.add(line + b"\n")
                elif not report.get("request"):
                    self._missed.add(event_of(report, self._folder, self._session)["event"])

    def end(self, code: int, errors: str) -> Outcome:
        outcome = self.outcome
        outcome.exit_code, outcome.errors = code, errors.strip()
        if not self._has_final and (text := self._plain.text().strip()):
            # A worker that was cut off or crashed didn't choose its last words.
            self._accept(_as_escalation({"event": "message", "text": text, "final": code == 0}), was_granted=False)
        if self._missed:
            self.note("evidence_gap", events=sorted(self._missed), reason="reports were unread when time ran out")
        self.note(
            "session_end",
            rounds=outcome.rounds,
            tokens=outcome.tokens,
            total_usd=outcome.cost_usd,
            exit_code=code,
            stopped_by=outcome.stopped_by,
            detail=outcome.errors[-1000:] if code and outcome.errors else None,
        )
        return outcome

    def _count(self, line: bytes) -> None:
        self._reports += 1
        self._bytes += len(line)
        if self._reports >= _MAX_REPORTS or self._bytes >= _MAX_REPORTED_BYTES:
            self.stop("output")
            self.must_end = True

    def _spent(self) -> str | None:
        if self.budget.rounds is not None and self.outcome.rounds >= self.budget.rounds:
            return "rounds"
        if self.budget.tokens is not None and self.outcome.tokens >= self.budget.tokens:
            return "tokens"
        if self.budget.usd is not None and (self.outcome.cost_usd or 0) >= self.budget.usd:
            return "money"
        return None

    def _answer(self, event: Report, *, is_dry: bool) -> Report:
        reason = None
        if event["event"] == "round":
            self._asks_for_rounds = True
            if spent := self._spent():
                self.stop(spent)
                reason = f"the session has used all its {spent}"
        elif event["event"] == "file_write" and (before := text_of(self._folder / event["path"])) is not None:
            event["lines_before"] = count_lines(before)
        if reason is None:
            reason = self._permit({**event, "source": "worker", "session": self._session})
        if reason is not None:
            about = {name: event.get(name) for name in ("path", "lines", "keys", "text")}
            self.note("refused", request=event["event"], reason=reason, **clipped(about, 1000))
            return {"ok": False, "reason": clipped(reason, 2000)}
        if not is_dry:
            self._accept(event, was_granted=True)
        return {"ok": True}

    def _charge(self, event: Report) -> None:
        """Set the event's `cost_usd` to what it adds, so that a sum over the trace is right even after a crash."""
        so_far = self.outcome.cost_usd or 0.0
        if event["event"] == "cost":
            cost = event["total_usd"] - so_far
        elif "cost_usd" in event:
            cost = event["cost_usd"]
        elif "input_tokens" in event or "output_tokens" in event:
            cost = self._cost_of(event.get("input_tokens", 0), event.get("output_tokens", 0))
        else:
            cost = None
        if cost is not None:
            event["cost_usd"] = round(cost, _USD_DIGITS)
            self.outcome.cost_usd = round(so_far + cost, _USD_DIGITS)

    def _remember(self, message: Report) -> None:
        """The outcome's text is read for findings, verdicts and directions, so a cut message is never that text."""
        if message.get("cut"):
            return
        is_last = bool(message.get("final") or message.get("blocked"))
        if is_last or not self._has_final:
            self.outcome.text, self._has_final = message["text"], is_last

    def _accept(self, event: Report, *, was_granted: bool) -> None:
        name, outcome = event["event"], self.outcome
        if name in ("round", "cost"):
            self._charge(event)
        recorded = clipped({key: value for key, value in event.items() if name != "file_write" or key not in _CONTENTS})
        self._record({**recorded, "source": "worker", "session": self._session})
        if name in ("finding", "job"):
            kept = outcome.findings if name == "finding" else outcome.jobs
            kept.append({key: value for key, value in event.items() if key != "event"})
        elif name == "external_failure":
            outcome.failures.append(recorded)
        elif name == "message":
            self._remember(event)
        elif name == "round":
            was_spent = self._spent()
            outcome.rounds += 1
            outcome.tokens += event.get("input_tokens", 0) + event.get("output_tokens", 0)
            # A worker that doesn't ask can be kept from its next round only by ending it now.
            if not was_granted and (spent := self._spent()) and (was_spent or not self._asks_for_rounds):
                self.stop(spent)
                self.must_end = True
