"""What a trace records, and so what the absence of an event can prove."""

import math
from collections.abc import Iterable

from skillspec.events import FAMILIES, Event, EvidenceGap, EvidenceRecorded, TraceStart, family_of


class Evidence:
    def __init__(self) -> None:
        self.declared: set[str] | None = None
        self.everything = False
        self.inferred: set[str] = set()
        self.extra: set[str] = set()
        self.first_gap: dict[str, EvidenceGap] = {}
        self.last_gap: dict[str, tuple[float, EvidenceGap]] = {}

    def on_trace_start(self, event: TraceStart) -> None:
        if event.records is None or event.records == "all" or "all" in event.records:
            self.everything = self.everything or (event.records is not None and self.declared is None)
            return
        names = {member for name in event.records for member in FAMILIES.get(name, (name,))}
        # Traces that were joined end to end prove an absence only if each part does.
        self.declared = names if self.declared is None else self.declared & names
        self.everything = False

    def on_evidence_recorded(self, event: EvidenceRecorded) -> None:
        self.extra.update(event.events)

    def on_evidence_gap(self, event: EvidenceGap) -> None:
        until = math.inf if event.ongoing else event.order
        for name in event.events:
            self.first_gap.setdefault(name, event)
            if name not in self.last_gap or self.last_gap[name][0] < until:
                self.last_gap[name] = (until, event)

    def saw(self, name: str) -> None:
        self.inferred.update(family_of(name))

    def records(self, name: str) -> bool:
        return (
            self.everything or name in self.extra or name in (self.inferred if self.declared is None else self.declared)
        )

    def disclaims(self, name: str) -> bool:
        """Whether the trace lists what it records, and leaves this out."""
        return self.declared is not None and not self.records(name)

    def gap_since(self, names: Iterable[str], since: Event | None) -> EvidenceGap | None:
        """A gap after `since` that could hide one of these events."""
        for name in names:
            if name in self.last_gap and self.last_gap[name][0] > (since.order if since else 0):
                return self.last_gap[name][1]
        return None
