"""Run workers' sessions: answer their requests from the limits, and record what they do."""

import os
import threading
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Final, NamedTuple

import msgspec

from skillspec.core.wording import listed
from skillspec.reference_impl.keeping import stand_in
from skillspec.reference_impl.keeping.worktrees import relocated
from skillspec.reference_impl.orchestration import references
from skillspec.reference_impl.orchestration.workspace import Workspace
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.files import OWN_FILES
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.state.ledger import IN_PLACE, Attempt
from skillspec.reference_impl.state.task import PRICES, UnusableSetting
from skillspec.reference_impl.workers.markers import ends_on_question, findings_in, marked
from skillspec.reference_impl.workers.reports import clipped, relative
from skillspec.reference_impl.workers.session import Assignment, Budget, Outcome

_MOST_GLOBS: Final = 200  # A variable can't hold thousands. The last matter most, and a request is judged by all.
_DECIDE: Final = "nobody is there to answer: decide, say why, and carry on"


class Brief(NamedTuple):
    purpose: str
    prompt: str
    direction: str | None = None
    attempt: Attempt | None = None


class Supervisor:
    def __init__(self, run: Run) -> None:
        self.run = run
        self._home = Workspace(run, run.folder)
        # What was granted counts at once, or parallel workers could each take the last of an allowance.
        self.granted_keys: set[str] = set()
        self.citing = threading.Lock()

    def sessions(self, briefs: Sequence[Brief]) -> list[Outcome]:
        """A fresh session for each brief, all at once."""
        run = self.run
        run.tick()
        self.granted_keys.clear()
        attempts = {run.place_of(brief.attempt): brief.attempt for brief in briefs}
        workspaces = {place: self._workspace(place) for place in attempts}
        for workspace in workspaces.values():
            workspace.remember()
        budget, calls = self._budget(len(briefs)), []
        for number, brief in enumerate(briefs, run.state.sessions + 1):
            host = _Host(self, f"s{number}", brief, workspaces[run.place_of(brief.attempt)])
            calls.append(partial(self._session, host, brief, budget))
        outcomes = run.together(calls)
        for place, attempt in attempts.items():
            run.undo_protected(attempt)
            workspaces[place].account(attempt)
        self._require_prices(outcomes)
        return outcomes

    def recover(self) -> None:
        """Record the writes of sessions that were cut short."""
        attempts = list(self.run.state.ledger.open.values())
        self._home.recover(next((each for each in attempts if each.place == IN_PLACE), None))
        for attempt in attempts:
            if attempt.place != IN_PLACE:
                Workspace(self.run, self.run.place_of(attempt)).recover(attempt)

    def _workspace(self, place: Path) -> Workspace:
        return self._home if place == self.run.folder else Workspace(self.run, place)

    def _budget(self, sharers: int) -> Budget:
        """The lesser of a session's own limits and its share of what the task has left."""
        run, left = self.run, self.run.budget_left()
        tokens = None if left.tokens is None else max(left.tokens // sharers, 1)
        return Budget(
            rounds=run.limits.max_rounds,
            seconds=min(filter(None, (run.limits.session_s, left.seconds)), default=None),
            tokens=min(filter(None, (run.settings.max_tokens, tokens)), default=None),
            usd=None if left.usd is None else left.usd / sharers,
        )

    def _require_prices(self, outcomes: Sequence[Outcome]) -> None:
        """A budget that can't be counted must not pass for one that is kept."""
        is_unpriced = any(each.tokens and each.cost_usd is None for each in outcomes)
        if self.run.settings.budget.usd and is_unpriced:
            raise UnusableSetting(
                f"the worker reported no cost, so `budget.usd` needs {PRICES}", str(self.run.task.file)
            )

    def _session(self, host: "_Host", brief: Brief, budget: Budget) -> Outcome:
        run, place = self.run, host.workspace.folder
        iteration = run.state.iteration + (run.state.open is None)
        assignment = Assignment(
            place,
            run.task.name,
            host.session,
            brief.prompt,
            brief.purpose,
            iteration,
            brief.direction,
            protected=run.state.protected.globs[-_MOST_GLOBS:],
            variables=run.variables_for(place) | stand_in.variables(run.folder),
        )
        command = relocated(run.task.worker.command, run.folder, place)
        outcome = run.runner(msgspec.structs.replace(run.task.worker, command=command), assignment, budget, host)
        for finding in (*outcome.findings, *({"text": text} for text in findings_in(outcome.text))):
            host.keep(finding)
        blocked = [report["detail"] for report in marked(outcome.text) if report["event"] == "external_failure"]
        if blocked and not outcome.failures:
            outcome.failures.append({"event": "external_failure", "id": "blocked", "recoverable": False})
            host.record({**outcome.failures[0], "detail": blocked[-1]})
        return outcome


class _Host:
    def __init__(self, supervisor: Supervisor, session: str, brief: Brief, workspace: Workspace) -> None:
        self.supervisor, self.run, self.workspace = supervisor, supervisor.run, workspace
        self.session, self.purpose, self.started = session, brief.purpose, self.run.clock.now()
        self.attempt = brief.attempt.id if brief.attempt else None
        self.kept: set[str] = set()

    def tick(self) -> None:
        self.run.tick()

    def keep(self, finding: Record) -> None:
        """It names its session in `by`: with `session`, a late record would lengthen that session."""
        finding = clipped(finding)  # It may come both whole and as recorded.
        if finding["text"] not in self.kept:
            self.kept.add(finding["text"])
            fields = {key: value for key, value in finding.items() if key not in ("event", "session")}
            ours = {"source": "worker", "purpose": self.purpose, "by": self.session, "attempt": self.attempt}
            self.run.emit("finding", **(fields | ours))

    def record(self, event: Record) -> None:
        if event["event"] == "finding":
            self.keep(event)
            return
        fields = {"source": "worker", **event, "attempt": self.attempt}
        name = fields.pop("event")
        if name == "message":
            fields["purpose"] = self.purpose
        if name == "external_failure":
            # One trouble that recurs, and not a new one in each session.
            fields["id"] = fields["id"].removeprefix(f"{self.session}-")
        with self.run.lock:
            if name == "file_write":
                path = fields["path"] = self.workspace.relative(fields["path"])
                fields["lines_before"] = self.workspace.lines(path)
                if fields.get("lines") is not None:
                    self.workspace.reported[path] = fields["lines"]
            self.run.emit(name, **fields)

    def permit(self, event: Record) -> str | None:
        name, rules = event["event"], self.run.limits.rules
        if name == "finding":
            self.keep(event)  # The answer acknowledges it, so it must be on disk first.
        if name == "file_write":
            with self.run.lock:
                return self._refuse_write(self.workspace.relative(event["path"]), event.get("lines"))
        if name == "citations_added":
            return self._refuse_citations(set(event["keys"]))
        if name == "ask_user" and "zero-interaction" in rules:
            return _DECIDE
        if name == "message" and event.get("final") and "ready-means-execute" in rules:
            return _DECIDE if ends_on_question(event["text"]) else None
        return None

    def _refuse_write(self, path: str, lines: int | None) -> str | None:
        limits, before, large = self.run.limits, self.workspace.lines(path), self.run.state.large_files
        if path in OWN_FILES:
            return f"only the orchestrator writes {path}"
        # From a worktree, an absolute path may lead into the task's own folder.
        if self.run.state.protected.covers(relative(path, self.run.folder) if os.path.isabs(path) else path):
            return f"{path} is protected: only the task's owner may change it"
        stage = self.run.stage
        if stage and not os.path.isabs(path) and not stage.may_write(path):
            return f"the stage `{stage.name}` may change only {listed(stage.writes or ())}"
        if lines is None:
            return None
        if limits.is_too_long(path, before, lines):
            return f"{path} would have {lines} lines, and the cap is {limits.max_lines}: split it"
        if limits.becomes_large(path, before, lines) and path not in large:
            if len(large) >= (limits.max_large_files or 0):
                return f"this iteration has taken {len(large)} files past {limits.large_lines} lines, which is the cap"
            large.add(path)
        return None

    def _refuse_citations(self, keys: set[str]) -> str | None:
        run, cap, granted = self.run, self.run.limits.max_unchecked, self.supervisor.granted_keys

        def backlog() -> int:
            with run.lock:
                return len({*run.state.citations, *granted, *keys}.difference(run.state.cited("verified", "failed")))

        if cap is None or keys <= run.state.citations.keys():
            return None
        if len(keys - run.state.citations.keys()) > cap:
            return f"add at most {cap} citations at a time"
        # The session can't enforce its deadline while it waits for this answer, so leave it some time.
        left = (run.limits.session_s or run.settings.command_timeout_s) - (run.clock.now() - self.started)
        if backlog() > cap and left > 0 and self.supervisor.citing.acquire(timeout=left / 4):
            try:
                references.check(run, within=left / 2)
            finally:
                self.supervisor.citing.release()
        with run.lock:
            if backlog() > cap:
                return f"more than {cap} citations would be unchecked, and the earlier ones can't be checked yet"
            granted |= keys
        return None
