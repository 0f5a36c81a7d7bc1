"""The report: everything that a reporter or a caller learns from a check.

Each type masks the secrets in its text as it is made, so no reporter has to.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Final, Literal

from msgspec import Struct
from msgspec.structs import force_setattr, replace

from skillspec.core.masking import mask
from skillspec.core.spec import Severity, Source

REPORT_VERSION: Final = 1

Verdict = Literal["pass", "fail", "unknown"]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return max(verdicts, key=("pass", "unknown", "fail").index, default="unknown")


def _mask_fields(struct: Struct, *names: str) -> None:
    for name in names:
        if text := getattr(struct, name):
            force_setattr(struct, name, mask(text))


class Related(Struct, frozen=True):
    """Another place that explains a finding."""

    file: str
    line: int
    message: str

    def __post_init__(self) -> None:
        _mask_fields(self, "message")


class Finding(Struct, kw_only=True, omit_defaults=True):
    rule: str
    severity: Severity
    file: str
    line: int
    message: str
    source: Source | None = None
    related: tuple[Related, ...] = ()
    help: str | None = None
    task: str | None = None
    measure: float | None = None  # How far an overrun went in the end: a count, or seconds.
    subject: str | None = None  # What overran. A baseline knows the finding by this, and not by its message.
    fingerprint: str | None = None  # The message without its quotations, where it has any. Baselines store this.
    cause: str | None = None  # A rule's findings in one file that have the same cause are shown as one.

    def __post_init__(self) -> None:
        _mask_fields(self, "message", "help", "task", "subject", "fingerprint", "cause")
        if self.source and (sentence := mask(self.source.text)) != self.source.text:
            self.source = replace(self.source, text=sentence)


class RuleResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    verdict: Verdict
    checked: int
    reason: str | None = None  # Why the verdict is `unknown`.
    missing: tuple[str, ...] = ()  # The events that the trace would have to record.
    omitted: int = 0  # Findings past the limit, counted but not listed.
    omitted_measure: float = 0  # The sum of their measures.
    without_subagents: Verdict | None = None  # The verdict on what is there, if a subagent's file is missing.

    def __post_init__(self) -> None:
        _mask_fields(self, "reason")


class Tally(Struct, frozen=True, gc=False):
    """A rule's occasions, by how each ended. For "lint before each commit", an occasion is a commit."""

    kept: int = 0
    broken: int = 0
    unknown: int = 0

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.kept + other.kept, self.broken + other.broken, self.unknown + other.unknown)

    @property
    def decided(self) -> int:
        return self.kept + self.broken

    @property
    def occasions(self) -> int:
        return self.decided + self.unknown

    @property
    def share_kept(self) -> float | None:
        """The share of the decided occasions, if there are any."""
        return self.kept / self.decided if self.decided else None


class Stats(Struct, kw_only=True, omit_defaults=True):
    events: int
    rounds: int
    tool_calls: dict[str, int]
    input_tokens: int | None = None
    output_tokens: int | None = None
    duration_s: float | None = None
    unknown_records: int = 0

    def __post_init__(self) -> None:
        calls: Counter[str] = Counter()
        for tool, count in self.tool_calls.items():
            calls[mask(tool)] += count
        self.tool_calls = dict(calls)


class Mark(Struct, gc=False):
    """A moment or a stretch of a timeline; with a `count` over 1, several that lie too close to draw apart."""

    first: int  # Places in the stream of events.
    last: int
    start: float | None  # Epoch seconds.
    end: float | None
    label: str = ""
    value: float = 0  # The latest of those that were merged.
    low: float = 0
    high: float = 0
    alert: bool = False
    count: int = 1


class Attempt(Struct, kw_only=True):
    """One `decision` of a task."""

    number: int  # Its place among them, from 0.
    iteration: int
    id: str
    decision: str
    direction: str | None
    reason: str | None
    commit: str | None
    metric: float | None
    best: float | None  # The best so far, after this decision.
    tokens: int | None
    cost_usd: float | None
    seconds: float | None


class Attempts(Struct, kw_only=True):
    """What a task that keeps or reverts its attempts came to. A sum is None if no decision gives that figure."""

    shown: list[Attempt] = []
    counts: dict[str, int] = {}  # By decision.
    higher_is_better: bool = True
    baseline: float | None = None  # The latest one.
    best: Attempt | None = None
    tokens: int | None = None
    cost_usd: float | None = None
    seconds: float | None = None


class TaskTimeline(Struct, kw_only=True):
    name: str | None
    status: str | None
    events: int
    timed: bool  # Whether its times can carry an axis.
    extent: Mark
    lanes: dict[str, list[Mark]]
    attempts: Attempts | None = None

    def __post_init__(self) -> None:
        _mask_fields(self, "name", "status")


class Autonomy(Struct, kw_only=True):
    """None is a figure that the trace doesn't record."""

    level: Literal["L1", "L2", "L3", "L4", "unknown"]
    reason: str
    actions: int | None
    checkpoints: int | None
    approvals: int | None
    longest_actions: int | None
    longest_s: float | None
    recoveries: int


class Timeline(Struct, kw_only=True):
    """What the HTML page draws. It is gathered for that format alone."""

    tasks: list[TaskTimeline]
    task_count: int
    limits: dict[str, int]  # By lane.
    evidence: dict[str, Mark]  # By `evidence_key`. The label is the event, shortened.
    autonomy: Autonomy


def evidence_key(rule: str, file: str, line: int) -> str:
    return f"{rule} {file}:{line}"


class TraceReport(Struct, kw_only=True, omit_defaults=True):
    path: str
    format: str
    verdict: Verdict
    stats: Stats
    rules: dict[str, RuleResult]
    findings: list[Finding]
    undecided: str | None = None  # Why the verdict is `unknown`.
    baselined: int = 0  # Findings that the baseline accepts. They are not listed.
    warnings: tuple[str, ...] = ()  # About the rules, not the run.
    missing_subagents: tuple[Related, ...] = ()  # Where each was started, and which file it should have.
    transcripts: list[str] | None = None  # Those that `--transcripts` joined to a task directory.
    timeline: Timeline | None = None

    def __post_init__(self) -> None:
        self.warnings = tuple(map(mask, self.warnings))


class Unusable(Struct, kw_only=True, omit_defaults=True):
    """An input that could not be checked."""

    path: str
    message: str

    def __post_init__(self) -> None:
        _mask_fields(self, "message")


class Accepted(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """An entry of a baseline."""

    trace: str
    rule: str
    task: str | None = None
    message: str
    count: int = 1
    measure: int | float | None = None  # An overrun is accepted up to here.
    subject: str | None = None

    def __post_init__(self) -> None:
        _mask_fields(self, "task", "message", "subject")


def overall(traces: Iterable[TraceReport], errors: Sequence[Unusable]) -> Verdict:
    verdicts: list[Verdict] = [trace.verdict for trace in traces]
    return worst([*verdicts, "unknown"] if errors else verdicts)


class Report(Struct, kw_only=True, omit_defaults=True):
    version: int
    verdict: Verdict
    skills: list[str]
    traces: list[TraceReport]
    errors: tuple[Unusable, ...] = ()
    skipped: int = 0  # Files in folders that are not traces.
    stale: tuple[Accepted, ...] = ()  # Entries of the baseline that match no finding.
    notes: tuple[str, ...] = ()  # About the choice of rules.
    summary: dict[str, Tally] | None = None  # By rule. Only an audit has it.

    @property
    def findings(self) -> list[Finding]:
        return [finding for trace in self.traces for finding in trace.findings]

    @property
    def rules(self) -> dict[str, RuleResult]:
        """Each rule's worst result over the traces, with all the cases that it judged."""
        return {rule: _merged(results) for rule, results in results_by_rule(self.traces).items()}

    @property
    def exit_status(self) -> int:
        return 2 if self.errors else {"pass": 0, "fail": 1, "unknown": 3}[self.verdict]


def results_by_rule(traces: Iterable[TraceReport]) -> dict[str, list[RuleResult]]:
    by_rule: dict[str, list[RuleResult]] = {}
    for trace in traces:
        for rule, result in trace.rules.items():
            by_rule.setdefault(rule, []).append(result)
    return by_rule


def _merged(results: list[RuleResult]) -> RuleResult:
    verdict = worst({result.verdict for result in results})
    first = next(result for result in results if result.verdict == verdict)
    return RuleResult(
        verdict=verdict,
        checked=sum(result.checked for result in results),
        reason=first.reason,
        missing=first.missing,
        without_subagents=first.without_subagents,
        omitted=sum(result.omitted for result in results),
        omitted_measure=sum(result.omitted_measure for result in results),
    )
