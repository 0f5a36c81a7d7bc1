"""The mock review loop: five reviews, the gates, a revision, and again."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Final

import msgspec

from skillspec.core.errors import InputError
from skillspec.core.files import replace_file
from skillspec.core.wording import listed, plural, shorten
from skillspec.paper.gates import gate_events, run_gates
from skillspec.paper.report import PaperReport
from skillspec.paper.settings import load_settings
from skillspec.paper.text import render
from skillspec.reference_impl.review.history import History
from skillspec.reference_impl.review.host import ReviewHost
from skillspec.reference_impl.review.panel import Draft, read_draft, revision_prompt
from skillspec.reference_impl.review.rounds import NoUsableReply, describe_failure, hold_round
from skillspec.reference_impl.state.journal import Journal, encode, read_trace
from skillspec.reference_impl.state.locking import take
from skillspec.reference_impl.state.task import Task
from skillspec.reference_impl.workers.session import Assignment, Budget, Outcome, run_session

# Not the orchestrator's list: no guardian patrols this loop, and it has no iterations.
_RECORDS: Final = ["task_start", "recovered", "sessions", "conversation", "files", "papers"]
_STOPS: Final = {
    "target": "the score reached the target",
    "plateau": "two rounds each moved the score by 0.3 or less",
    "rounds": "it has used all its rounds",
}


class ReviewLoop:
    def __init__(self, task: Task, paper: Path, say: Callable[[str], None]) -> None:
        if not os.path.isdir(paper):
            raise InputError("there is no such folder", str(paper))
        self.task, self.paper, self.say = task, paper.resolve(), say
        if not self.paper.is_relative_to(task.folder):
            raise InputError(f"the paper must be inside {task.folder}, where the worker runs", str(paper))
        self.home = task.folder / "review"
        self.settings = load_settings(self.paper)
        self.journal = Journal(self.home, task.name, "orchestrator")
        self.history = History()

    def run(self, max_rounds: int) -> PaperReport:
        """The gates' last report. Each step is in the trace before the next begins, so a rerun goes on from there."""
        history, draft = self.history, self._draft()
        if not (lock := take(self.home / "lock")):
            raise InputError("another `skillrun review` is running here", str(self.task.folder))
        with lock:
            self._recover()
            while True:
                if not history.rounds or history.revised or history.rounds[-1].draft != draft.digest:
                    self._review(draft)
                report = self._gate()
                if not history.stopped and (why := history.reason_to_stop(self.settings.review_scores[-1], max_rounds)):
                    self._emit("review_stop", reason=why)
                if history.stopped:
                    rounds = plural(len(history.rounds), "round")
                    self.say(f"The loop stopped after {rounds}: {_STOPS.get(history.stopped, history.stopped)}.")
                    return report
                self._revise(report)
                draft = self._draft()

    def _draft(self) -> Draft:
        return read_draft(self.paper, self.task.folder)

    def _emit(self, event: str, /, **fields: Any) -> None:
        self.history.apply(self.journal.emit(event, **fields))

    def _recover(self) -> None:
        path = self.journal.path
        if not path.exists() or not path.stat().st_size:
            replace_file(path, encode({"event": "trace_start", "version": 1, "records": _RECORDS}))
        has_started = False
        for event in read_trace(self.home):
            has_started |= event["event"] == "task_start"
            try:
                self.history.apply(event)
            except ValueError as error:
                raise InputError(f"a `{event['event']}` event is damaged: {error}", str(path)) from None
        if not has_started:
            self._emit("task_start", root=str(self.task.folder))
        elif self.history.open_session:
            self._emit("recovered")

    def _session(self, role: str, prompt: str) -> Outcome:
        task, is_revision = self.task, role == "reviser"
        session = f"{role}-{self.history.sessions + 1}"
        assignment = Assignment(
            task.folder, task.name, session, prompt, "work" if is_revision else "review", None, role
        )
        budget = Budget(task.limits.max_rounds, task.limits.session_s, task.settings.max_tokens)
        host = ReviewHost(task.limits, self._emit, may_write=is_revision)
        with self._kept(self.paper / "paper.toml", role):
            return run_session(task.worker, assignment, budget, host)

    def _review(self, draft: Draft) -> None:
        try:
            latest = hold_round(lambda: self.history, draft, self.task.limits, partial(self._ask, draft), self._emit)
        except NoUsableReply as error:
            raise InputError(str(error), str(self.journal.path)) from None
        capped = f", capped from {latest.median:g}" if latest.score != latest.median else ""
        scores = " ".join(f"{score:g}" for score in latest.scores.values())
        self.say(f"round {latest.round}: {latest.score:g}{capped} ({scores}); {plural(len(latest.open), 'open issue')}")
        for key in latest.regressions:
            self.say(f"  came back: {key} {shorten(self.history.issues[key].text)}")

    def _ask(self, draft: Draft, persona: str, prompt: str) -> Outcome:
        outcome = self._session(persona, prompt)
        if self._draft() != draft:
            raise InputError(f"the paper changed while the {persona} reviewed it; check it, and run this again")
        return outcome

    def _gate(self) -> PaperReport:
        history, reviews = self.history, self.home / "reviews.jsonl"
        # Not the trace itself, in which a crash may have left a torn line.
        lines = (encode({"version": 1, **msgspec.to_builtins(each)}) for each in history.rounds)
        replace_file(reviews, b"".join(lines))
        report = run_gates(self.paper, reviews=reviews)
        for event in gate_events(report):
            self._emit(event.pop("event"), **event)
        if closed := [name for name, gate in report.gates.items() if gate.verdict != "pass"]:
            self.say(f"  gates not passed: {listed(closed)}")
            return report
        # The final gate knows only the phase in paper.toml, so the later phases' scores are a gate of their own.
        for phase in range(self.settings.phase + history.advances, len(self.settings.review_scores) + 1):
            least = self.settings.review_scores[phase - 1]
            self._emit("gate", name="phase-score", ok=history.rounds[-1].score >= least, phase=phase, threshold=least)
            if history.rounds[-1].score < least:
                break
            self._emit("stage_advance", passed=phase)
            self.say(f"  phase {phase} passed")
        return report

    def _revise(self, report: PaperReport) -> None:
        latest, issues = self.history.rounds[-1], self.history.issues
        prompt = revision_prompt(
            str(self.paper.relative_to(self.task.folder)),
            [issues[key].text for key in latest.regressions],
            [issues[key].text for key in latest.open if key not in latest.regressions],
            render(report),
        )
        outcome = self._session("reviser", prompt)
        # A session that used up its budget has still revised.
        if outcome.exit_code and not outcome.stopped_by:
            raise InputError(f"the revision failed: {describe_failure(outcome)}", str(self.journal.path))
        self._emit("revised", round=latest.round)

    @contextmanager
    def _kept(self, path: Path, role: str) -> Iterator[None]:
        """No session may pass the gates by lowering them."""
        before = path.read_bytes() if path.is_file() else None
        try:
            yield
        finally:
            if before != (path.read_bytes() if path.is_file() else None):
                path.unlink(missing_ok=True)
                if before is not None:
                    replace_file(path, before)
                detail = f"{path.name} changed during the {role}'s session"
                self._emit("settings_restored", level="warn", detail=detail)
                self.say(f"  {detail}, and was put back")
