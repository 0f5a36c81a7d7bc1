"""The base of every rule."""

import math
import re
from collections.abc import Hashable, Mapping
from datetime import datetime, time
from typing import Any, ClassVar, NamedTuple

from msgspec import Struct

from skillspec.core.events import Event, EvidenceGap, SessionStart, SkillLoaded, TaskStart
from skillspec.core.report import Finding, Related
from skillspec.core.spec import Rule, Severity, Source
from skillspec.core.times import to_seconds
from skillspec.core.truth import Truth
from skillspec.engine.clock import NO_TIME
from skillspec.engine.results import Results
from skillspec.engine.task import Handlers, Task
from skillspec.steps.matching import Matcher
from skillspec.steps.reach import Reach


class Parameters(Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Check(NamedTuple):
    """A rule that is in force, ready to run."""

    key: str  # The rule's id, with its skill's name in front if two skills use it.
    rule: Rule
    monitor: type["Monitor"]
    params: Any
    source: Source | None = None
    skill_names: tuple[str, ...] = ()
    when_loaded: bool = False
    siblings: dict[str, Any] | None = None  # The parameters of each rule of the same skill.
    unless: Matcher | None = None
    reach: Reach | None = None  # None for a skill that the user names, which covers the whole trace.


class Monitor:
    """Watches one task for one rule. A subclass's docstring is its entry in the manual."""

    id: ClassVar[str]
    severity: ClassVar[Severity] = "error"
    needs: ClassVar[tuple[str, ...]] = ()  # The events that a trace must record for the rule to pass.
    is_optional: ClassVar[bool] = False  # A report leaves it out for a trace that has no use for it.
    reads: ClassVar[tuple[str, ...]] = ("lines",)  # The costly fields that it needs readers and steps to give.
    help: ClassVar[str] = ""
    Params: ClassVar[type[Any]] = Parameters

    def __init__(self, task: Task, check: Check, results: Results) -> None:
        self.task = task
        self.clock = task.trace.clock
        self.evidence = task.trace.evidence
        self.check = check
        self.params: Any = check.params
        self.waits_for_skill = check.when_loaded
        self.waits_for_date = check.rule.start is not None
        self._early_sessions: set[str | None] = set()
        self.loaded = not (self.waits_for_skill or self.waits_for_date)
        self.loaded_at = 0 if self.loaded else math.inf  # The place in the trace from which the rule is in force.
        self.is_waived: Truth = False
        # Until it is loaded, a rule follows the trace but what it concludes is thrown away.
        self.results = results if self.loaded else Results()
        self._results_once_loaded = results
        self.counts_occasions = results.occasions is not None
        self._reported: set[Hashable] = set()
        self.setup()

    @classmethod
    def needs_for(cls, params: Any) -> tuple[str, ...]:
        return cls.needs

    def setup(self) -> None:
        """Create the rule's state."""

    def handlers(self) -> Handlers:
        """The method that hears each type of event. The one under `Event` hears them all, after the others."""
        return {}

    def on_close(self) -> None:
        """The task has ended (`task.end`), or the trace has."""

    def settle(self) -> None:
        """Judge what is held back, as no more will be known of it."""

    def rearm(self) -> None:
        """For a live check: an overrun that was reported once is reported again if it grows."""

    def notice_skill(self, event: SkillLoaded) -> None:
        if self.waits_for_skill and skill_key(event.name) in map(skill_key, self.check.skill_names):
            self.waits_for_skill = False
            self._load(event)

    def notice_date(self, event: Event) -> None:
        """The rule comes into force with the first session that starts on its `from` date or later, or has no time."""
        start, session = self.check.rule.start, self.task.session
        if not self.waits_for_date or start is None:
            return
        name = session.id if session else None
        is_subagent = (session.first if session else event).get("role") == "subagent"
        if self.clock.now == NO_TIME:
            if isinstance(event, SessionStart | TaskStart):
                return  # The time may come with the next event.
        elif self.clock.now < to_seconds(datetime.combine(start, time())):
            self._early_sessions |= {name, None}
        if name not in self._early_sessions and not is_subagent:
            self.waits_for_date = False
            self._results_once_loaded.has_reached_date = True
            self._load(event)

    def _load(self, event: Event) -> None:
        if not self.waits_for_skill and not self.waits_for_date:
            self.loaded, self.results = True, self._results_once_loaded
            self.loaded_at = self.task.latest_load = event.order
            self._reported.clear()

    def first_time(self, subject: Hashable) -> bool:
        """True once for each subject, so that one overrun is one finding."""
        is_new = subject not in self._reported
        self._reported.add(subject)
        return is_new

    def fail(
        self,
        event: Event,
        message: str,
        *,
        related: Mapping[str, Event | None] | None = None,
        absent: tuple[str, ...] = (),
        since: Event | None = None,
        severity: Severity | None = None,
        measure: float | None = None,
        subject: str | None = None,
        fingerprint: str | None = None,
        cause: str | None = None,
    ) -> Finding | None:
        """Report a breach. If it rests on no `absent` event having come `since`, it stands only where that is proof.

        An overrun that is reported once gives its `measure` so far and its `subject`, and keeps the finding for `grow`.
        """
        if self.is_waived is not False:
            self.doubt_waiver(event)
            return None
        if self.check.unless:
            absent += tuple(sorted(self.check.unless.kinds or ()))
        gap = self.evidence.gap_since(absent, since)
        if gap:
            if isinstance(gap, EvidenceGap) and gap.subagent:
                self.results.fails_without_subagents |= all(map(self.evidence.records, absent))
            self.doubt(gap, gap.reason)
            return None
        if severity is None or self.check.rule.severity != "error":
            severity = self.check.rule.severity
        others = {note: other for note, other in (related or {}).items() if other and other is not event}
        finding = Finding(
            rule=self.check.key,
            severity=severity,
            file=event.file,
            line=event.line,
            message=message,
            source=self.check.source,
            related=tuple(Related(other.file, other.line, note) for note, other in others.items()),
            help=self.check.rule.help or self.help or None,
            task=self.task.name,
            subject=subject,
            fingerprint=fingerprint,
            cause=cause,
        )
        if measure is not None:
            self.grow(finding, measure)
        is_listed = self.results.add(finding, event.order, absent)
        if is_listed and self.task.trace.on_finding:
            self.task.trace.on_finding(finding, [event, *others.values()])
        return finding

    def grow(self, finding: Finding | None, measure: float) -> None:
        """An overrun has gone on, so a baseline that accepted less of it must not accept this."""
        if finding is not None:
            finding.measure = max(finding.measure or 0, round(measure, 3))

    def leave_undone(
        self,
        duty: Event,
        message: str,
        absent: tuple[str, ...],
        since: Event | None = None,
        fingerprint: str | None = None,
    ) -> None:
        """For `on_close`: the duty that this event created is still open."""
        end = self.task.end
        if end is None and self.task.trace.unfinished:
            self.doubt(duty, f"the run may not be over, and so far {message}")
        elif end is not None and end.status == "unknown":
            self.doubt(end, f"a person may have stopped the task, but {message}")
        elif end is None or end.status != "stopped":
            related = {"the task ends here": end}
            self.fail(duty, message, related=related, absent=absent, since=since or duty, fingerprint=fingerprint)

    def doubt(self, event: Event, reason: str) -> None:
        """This event lacks the evidence for a pass."""
        if not self.is_waived:
            self.results.doubt(event, reason)

    def doubt_waiver(self, event: Event) -> None:
        self.doubt(event, f"the trace doesn't show whether the rule was waived by {self.check.unless}")


def skill_key(name: str) -> str:
    """Hosts put a plugin's name in front of a skill's, and spell it as its folder does."""
    return re.sub(r"[\s_-]+", "-", name.rpartition(":")[2].strip("/ ").casefold())
