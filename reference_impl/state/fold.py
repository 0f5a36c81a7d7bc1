"""A task's state is a fold over its trace. Recovery is the same fold, so it can't disagree with a live run."""

import re
from dataclasses import dataclass, field
from typing import Final

from skillspec.core.times import seconds_or_none
from skillspec.reference_impl.state.directions import gist
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.state.ledger import Attempt, Ledger
from skillspec.reference_impl.state.limits import Limits
from skillspec.reference_impl.state.protected import Protected
from skillspec.reference_impl.state.spending import Spend, Stopwatch
from skillspec.reference_impl.state.stages import StageProgress

ATTEMPTS: Final = 3  # Before a trouble that might pass by itself is taken to a person.


@dataclass
class Job:
    command: list[str]
    owner: str | None = None  # The attempt that it is part of.
    attempts: int = 0
    running: Record | None = None  # Its job_submit.
    result: Record | None = None  # Its job_end, until it is revised or submitted again.

    @property
    def has_failed(self) -> bool:
        return self.result is not None and not self.result["ok"]


@dataclass
class Iteration:
    number: int
    directions: list[str]
    findings: dict[str, Record] = field(default_factory=dict)  # New ones, by gist.
    verdicts: dict[str, bool] = field(default_factory=dict)
    written: dict[str, int] = field(default_factory=dict)
    jobs: list[Job] | None = None  # None until the workers are done.
    attempts: dict[str, Attempt] = field(default_factory=dict)  # Empty in a task that keeps every change.
    stage: str | None = None
    is_scored: bool = True  # Of a task's stages, only the experiment is.
    is_mending: bool = False  # It has no planned direction, and is to mend these faults of the gate.
    faults: list[str] = field(default_factory=list)

    def accepted_findings(self) -> dict[str, Record]:
        """Those that neither a verifier nor validation rejected. One from an attempt says how that attempt fared."""
        accepted = {}
        for key, finding in self.findings.items():
            attempt = self.attempts.get(finding.get("attempt", ""))
            if not self.verdicts.get(key, True):
                continue
            if attempt is None:
                accepted[key] = finding
            elif attempt.score.get("valid", True):
                accepted[key] = {**finding, "decision": attempt.decision["decision"], "measured": attempt.metric}
        return accepted


@dataclass
class Failure:
    id: str
    detail: str = ""
    recoverable: bool = True
    iterations: set[int] = field(default_factory=set)
    steps: dict[str, float] = field(default_factory=dict)  # When each step of the escalation was taken.
    answered: bool = False
    unanswered: bool = False

    @property
    def needs_a_person(self) -> bool:
        return not self.unanswered and (not self.recoverable or len(self.iterations) >= ATTEMPTS)


class State:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.started = self.stop_requested = self.flagged = self.pivoted = self.nudged = False
        self.ending: Record | None = None
        self.open: Iteration | None = None
        self.log: list[Record] = []  # Each iteration_end.
        self.directions: list[str] = []
        self.findings: dict[str, Record] = {}
        self.stale_count = self.sessions = self.pivots = 0
        self.beat_at = 0.0
        self.metric: float | None = None
        self.constraint: str | None = None
        self.unvalidated: set[str] = set()  # What workers wrote since the last validation.
        self.large_files: set[str] = set()  # Those that have become so since an iteration last started.
        self.last_message = ""
        self.last_jobs: list[Job] = []
        self.citations: dict[str, str] = {}  # Each cited key: unchecked, verified or failed.
        self.failures: dict[str, Failure] = {}
        self.replies: dict[str, Record] = {}
        self.ledger, self.protected = Ledger(), Protected()
        self.spend, self.stopwatch = Spend(), Stopwatch()
        self.stages = StageProgress()
        self.has_worked = False  # Some session has got to the end of its work, or to a limit.
        self._working: set[str] = set()  # The sessions whose purpose is work.

    def apply(self, record: Record) -> None:
        if handler := getattr(self, f"_on_{record['event']}", None):
            handler(record)
        self.stages.apply(record)

    @property
    def iteration(self) -> int:
        """The open one, else the last."""
        return self.open.number if self.open else len(self.log)

    @property
    def pivot_due(self) -> bool:
        return self._has_reached(self.limits.pivot_at) and not self.pivoted

    @property
    def flag_due(self) -> bool:
        return self._has_reached(self.limits.flag_at) and not self.flagged

    @property
    def blocker(self) -> Failure | None:
        return next((each for each in self.failures.values() if each.needs_a_person), None)

    @property
    def given_directions(self) -> list[str]:
        """Those that a person has sent."""
        return [reply["direction"] for reply in self.replies.values() if "direction" in reply]

    @property
    def tried_directions(self) -> list[str]:
        return [*self.directions, *(each["direction"] for each in self.log)]

    def cited(self, *statuses: str) -> list[str]:
        return [key for key, status in self.citations.items() if status in statuses]

    def _has_reached(self, count: int | None) -> bool:
        return count is not None and self.stale_count >= count

    def _on_task_start(self, record: Record) -> None:
        self.started, self.ending, self.stop_requested = True, None, False
        self.stopwatch.start(record)

    def _on_recovered(self, record: Record) -> None:
        self.stopwatch.start(record)

    def _on_interrupted(self, record: Record) -> None:
        self.stopwatch.stop(record)

    def _on_task_end(self, record: Record) -> None:
        self.ending = record
        self.stopwatch.stop(record)

    def _on_heartbeat(self, record: Record) -> None:
        if record.get("loop") == "orchestrator":
            self.beat_at = seconds_or_none(record["ts"]) or 0
            self.stopwatch.advance(record)

    def _on_iteration_start(self, record: Record) -> None:
        if self.open is None:
            self.open = Iteration(record["iteration"], record.get("directions") or [record["direction"]])
            self.open.stage, self.open.is_scored = record.get("stage"), record.get("scored", True)
            self.open.is_mending, self.open.faults = record.get("mending", False), self.stages.faults
            self.directions += self.open.directions
            self.large_files = set()

    def _on_iteration_end(self, record: Record) -> None:
        if self.open is None:
            return
        if self.open.attempts or record.get("valid", True):
            self.findings |= self.open.accepted_findings()
        if not self.open.attempts:
            self.metric = record.get("metric", self.metric)
        self.log.append(record)
        self.stale_count = record["stale_count"]
        self.stopwatch.advance(record)
        self.flagged = self.flagged and self._has_reached(self.limits.flag_at)
        self.last_jobs, self.open, self.constraint = self.open.jobs or [], None, None
        self.pivoted = self.nudged = False

    def _on_pivot(self, record: Record) -> None:
        self.pivoted, self.pivots, self.constraint = True, self.pivots + 1, record["constraint"]

    def _on_human_flag(self, record: Record) -> None:
        self.flagged = True

    def _on_nudged(self, record: Record) -> None:
        self.nudged = True

    def _on_session_start(self, record: Record) -> None:
        if ours := re.fullmatch(r"s([0-9]+)", record["session"]):
            self.sessions = max(self.sessions, int(ours[1]))
        if record.get("purpose", "work") == "work":
            self._working.add(record["session"])

    def _on_session_end(self, record: Record) -> None:
        has_ended_well = record.get("exit_code", 0) == 0 or "stopped_by" in record
        if has_ended_well and record["session"] in self._working:
            self.has_worked = True
        self._working.discard(record["session"])

    def _on_round(self, record: Record) -> None:
        self.spend.add(record)
        if attempt := self._attempt_of(record):
            attempt.spend.add(record)

    _on_cost = _on_round

    def _on_tool_call(self, record: Record) -> None:
        self.protected.had_tool_calls = True

    def _on_files_protected(self, record: Record) -> None:
        self.protected.declare(record)

    def _on_outputs_found(self, record: Record) -> None:
        self.protected.outputs.update(record["paths"])

    def _on_file_restored(self, record: Record) -> None:
        self.protected.note_restore(record["path"])
        if attempt := self._attempt_of(record):
            attempt.restored.add(record["path"])

    def _on_files_adopted(self, record: Record) -> None:
        self.ledger.adopt(record)
        if self.open and self.open.attempts:
            self.open.jobs = None  # Its attempts started from files that are gone, so its work is done again.

    def _on_attempt_start(self, record: Record) -> None:
        attempt = self.ledger.start(record)
        if self.open:
            self.open.attempts[attempt.id] = attempt

    def _on_attempt_scored(self, record: Record) -> None:
        self.ledger.open[record["attempt"]].score = record

    def _on_decision(self, record: Record) -> None:
        self.ledger.decide(record)
        self.metric = self.ledger.best_metric

    def _on_edit_decided(self, record: Record) -> None:
        self.ledger.decide_edit(record)

    def _attempt_of(self, record: Record) -> Attempt | None:
        return self.ledger.open.get(str(record.get("attempt")))

    def _on_message(self, record: Record) -> None:
        if record.get("purpose") == "work":
            self.last_message = record["text"]

    def _on_finding(self, record: Record) -> None:
        key = gist(record["text"])
        if self.open and record.get("purpose") in ("work", "job") and key and key not in self.findings:
            self.open.findings.setdefault(key, {**record, "iteration": self.open.number})

    def _on_finding_checked(self, record: Record) -> None:
        if self.open:
            self.open.verdicts[gist(record["text"])] = record["ok"]

    def _on_file_write(self, record: Record) -> None:
        if record.get("source", "worker") == "worker":
            self.unvalidated.add(record["path"])
            self.protected.note_write(record["path"])
            if attempt := self._attempt_of(record):
                attempt.written.add(record["path"])
            if self.limits.becomes_large(record["path"], record.get("lines_before", 0), record.get("lines", 0)):
                self.large_files.add(record["path"])
            if self.open and "lines" in record:
                self.open.written[record["path"]] = record["lines"]

    def _on_validation(self, record: Record) -> None:
        self.unvalidated = set()

    def _on_citations_added(self, record: Record) -> None:
        for key in record["keys"]:
            self.citations.setdefault(key, "unchecked")
        if attempt := self._attempt_of(record):
            attempt.cited.update(record["keys"])
        self.ledger.dropped_citations.difference_update(record["keys"])

    def _on_citations_removed(self, record: Record) -> None:
        if self._attempt_of(record):
            self.ledger.dropped_citations.update(record["keys"])
        self.ledger.undone_citations.difference_update(record["keys"])
        for key in record["keys"]:
            self.citations.pop(key, None)

    def _on_citations_checked(self, record: Record) -> None:
        for status in ("verified", "failed"):
            self.citations |= {key: status for key in record.get(status, ()) if key in self.citations}

    def _on_external_failure(self, record: Record) -> None:
        failure = self.failures.get(record["id"])
        if failure is None or failure.unanswered:
            failure = self.failures[record["id"]] = Failure(record["id"])
        failure.detail = str(record.get("detail", failure.detail))
        failure.recoverable = failure.recoverable and record["recoverable"]
        failure.iterations.add(self.iteration)

    def _on_failure_resolved(self, record: Record) -> None:
        self.failures.pop(record["id"], None)

    def _on_escalation(self, record: Record) -> None:
        if failure := self.failures.get(record["id"]):
            failure.steps.setdefault(record["step"], seconds_or_none(record["ts"]) or 0)

    def _on_escalation_unanswered(self, record: Record) -> None:
        self.failures[record["id"]].unanswered = True

    def _on_human_input(self, record: Record) -> None:
        if "reply" not in record:
            return
        self.replies[record["reply"]] = record
        self.stop_requested = self.stop_requested or record.get("stop", False)
        for failure in self.failures.values():
            failure.answered = failure.answered or "report" in failure.steps

    def _on_work_done(self, record: Record) -> None:
        if self.open:
            owners = record.get("owners", [None] * len(record["jobs"]))
            self.open.jobs = [Job(command, owner) for command, owner in zip(record["jobs"], owners, strict=True)]

    def _on_job_submit(self, record: Record) -> None:
        job = self._job(record)
        job.running, job.result = record, None

    def _on_job_end(self, record: Record) -> None:
        job = self._job(record)
        job.running = None
        if not record.get("lost"):  # Our own crash is not the job's fault.
            job.attempts, job.result = job.attempts + 1, record

    def _on_job_revised(self, record: Record) -> None:
        job = self._job(record)
        job.command, job.result = record["argv"], None

    def _job(self, record: Record) -> Job:
        jobs = self.open.jobs if self.open and self.open.jobs else []
        return jobs[int(record["slot"])]
