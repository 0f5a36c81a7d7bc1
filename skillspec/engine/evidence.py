"""What a trace records, and so what the absence of an event can prove."""

import math
from collections.abc import Sequence
from typing import Final

from msgspec import Struct

from skillspec.core.events import (
    EVENT_TYPES,
    FAMILIES,
    Event,
    EvidenceGap,
    EvidenceRecorded,
    Recovered,
    TraceDamage,
    TraceStart,
    family_of,
)

# `recovered` excuses the damage just before it. A restarted writer may repeat its header in between.
_RECOVERY_REACH: Final = 2
_TOOLS_COMPARED: Final = 10


class _Gap(Struct, frozen=True):
    reach: float  # The place in the stream up to which events may be hidden.
    cause: EvidenceGap | TraceDamage | None


_NO_GAP: Final = _Gap(0, None)


class Evidence:
    def __init__(self) -> None:
        self._declared: set[str] | None = None  # The header's list of what the trace records, if it has one.
        self._records_everything = False
        self._inferred: set[str] = set()  # Without that list, an event shows that its family is recorded.
        self._added: set[str] = set()  # A reader or a mapping adds these, whatever the header says.
        self.first_gap: dict[str, EvidenceGap] = {}
        self.unmapped: list[EvidenceGap] = []
        self._last_gap: dict[str, _Gap] = {}
        self._damage: TraceDamage | None = None  # The latest damage that hides an event.
        self._gap_before_damage = _NO_GAP
        self._tear: EvidenceGap | None = None
        # These gaps are kept apart, so that a report can say what the rest of the trace shows.
        self.missing_subagents: list[EvidenceGap] = []
        self.allows_missing_subagents = False
        self._first_subagent_gap: dict[str, EvidenceGap] = {}
        self._last_subagent_gap: dict[str, _Gap] = {}

    def on_trace_start(self, event: TraceStart) -> None:
        if event.records is None:
            return
        if event.records == "all" or "all" in event.records:
            self._records_everything = self._declared is None
            return
        names = {member for name in event.records for member in FAMILIES.get(name, (name,))}
        # Traces that were joined end to end prove an absence only if each part does.
        self._declared = names if self._declared is None else self._declared & names
        self._records_everything = False

    def on_evidence_recorded(self, event: EvidenceRecorded) -> None:
        self._added.update(event.events)

    def on_evidence_gap(self, event: EvidenceGap) -> None:
        reach = math.inf if event.ongoing else event.order
        if event.tool and all(gap.tool != event.tool for gap in self.unmapped[:_TOOLS_COMPARED]):
            self.unmapped.append(event)
        first, last = self.first_gap, self._last_gap
        if event.subagent:
            self.missing_subagents.append(event)
            if self.allows_missing_subagents:
                return
            first, last = self._first_subagent_gap, self._last_subagent_gap
        for name in event.events:
            first.setdefault(name, event)
            if last.get(name, _NO_GAP).reach < reach:
                last[name] = _Gap(reach, event)

    def on_trace_damage(self, event: TraceDamage) -> None:
        if event.kind in ("torn", "unreadable"):
            self._on_tear(event)
        if not event.lost:
            return
        # Other damage fails the check already, so it only has to stop a finding that rests on this event's absence.
        earlier = self._last_gap.get(event.lost, _NO_GAP)
        if earlier.reach < event.order:
            self._damage, self._gap_before_damage = event, earlier
            self._last_gap[event.lost] = _Gap(event.order, event)

    def on_recovered(self, event: Recovered) -> None:
        """What a crash tore never took effect, so it hides nothing."""
        if self._tear and event.order - self._tear.order <= _RECOVERY_REACH:
            self.first_gap = {name: gap for name, gap in self.first_gap.items() if gap is not self._tear}
        damage = self._damage
        if damage and damage.lost and event.order - damage.order <= _RECOVERY_REACH:
            self._last_gap[damage.lost] = self._gap_before_damage

    def _on_tear(self, damage: TraceDamage) -> None:
        """The lost record keeps rules from passing. It came last, so it answers no finding that stands before it."""
        names = damage.may_hide
        if names is None:
            names = sorted({*EVENT_TYPES, *self._inferred, *self._added, *(self._declared or ())})
        self._tear = EvidenceGap(
            events=names, reason=damage.reason, file=damage.file, line=damage.line, order=damage.order
        )
        for name in names:
            self.first_gap.setdefault(name, self._tear)

    def saw(self, name: str) -> None:
        self._inferred.update(family_of(name))

    def records(self, name: str) -> bool:
        if self._records_everything or name in self._added:
            return True
        return name in (self._inferred if self._declared is None else self._declared)

    def records_every(self, name: str) -> bool:
        """Whether the trace records these events, with no gap."""
        return self.records(name) and name not in self.first_gap and name not in self._first_subagent_gap

    def disclaims(self, name: str) -> bool:
        """Whether the trace lists what it records, and leaves this out."""
        return self._declared is not None and not self.records(name)

    def gaps_in(self, name: str) -> list[EvidenceGap]:
        """The gaps that may hide an event of this name: the first one, and those that unmapped tools leave."""
        gaps = (self.first_gap.get(name), self._first_subagent_gap.get(name), *self.unmapped)
        return [gap for gap in gaps if gap and name in gap.events]

    def gap_since(self, names: Sequence[str], since: Event | None) -> EvidenceGap | TraceDamage | None:
        """A gap after `since` that could hide one of these events."""
        start = since.order if since else 0
        for gaps in (self._last_gap, self._last_subagent_gap):
            for name in names:
                gap = gaps.get(name, _NO_GAP)
                if gap.reach > start:
                    return gap.cause
        return None
