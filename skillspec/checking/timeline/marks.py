"""The marks of a timeline, kept to a bounded number however long the run."""

import json
from typing import Any, Final

from msgspec.structs import replace

from skillspec.checking.timeline.attempts import AttemptLog
from skillspec.core.events import Custom, Event
from skillspec.core.masking import mask
from skillspec.core.report import Mark, TaskTimeline
from skillspec.core.times import rfc3339, to_seconds

MAX_MARKS: Final = 240  # In a lane: about one for every four pixels.
_CALENDAR_END: Final = 253_402_300_000
_UNQUOTED: Final = frozenset({"ts", "file", "line", "order", "command_index", "record", "label"})


def mark_at(event: Event, now: float, label: str = "", value: float = 0, alert: bool = False) -> Mark:
    """An event without a time of its own stands at the trace's."""
    seconds = now if event.ts is None else to_seconds(event.ts)
    time = seconds if 0 <= seconds < _CALENDAR_END else None
    return Mark(event.order, event.order, time, time, label, value, value, value, alert)


def stretch_to(mark: Mark, other: Mark) -> None:
    mark.first, mark.last = min(mark.first, other.first), max(mark.last, other.last)
    times = [time for time in (mark.start, mark.end, other.start, other.end) if time is not None]
    if times:
        mark.start, mark.end = min(times), max(times)


class Lanes:
    """One task's marks."""

    def __init__(self) -> None:
        self.marks: dict[str, list[Mark]] = {}
        self.status: str | None = None
        self.attempt_log = AttemptLog()
        self.extent = Mark(0, 0, None, None)
        self.events = self.timed_events = 0

    @property
    def timed(self) -> bool:
        return self.extent.start != self.extent.end and 2 * self.timed_events >= self.events

    def count(self, here: Mark, has_time: bool) -> None:
        if self.events:
            stretch_to(self.extent, here)
        else:
            self.extent = replace(here)
        self.events += 1
        self.timed_events += has_time

    def add(self, lane: str, mark: Mark) -> None:
        marks = self.marks.setdefault(lane, [])
        marks.append(mark)
        if len(marks) > 4 * MAX_MARKS:
            self.marks[lane] = self._merged(marks)

    def finish(self, name: str | None) -> TaskTimeline:
        lanes = {lane: self._merged(marks) if len(marks) > MAX_MARKS else marks for lane, marks in self.marks.items()}
        attempts = self.attempt_log.attempts
        return TaskTimeline(
            name=name,
            status=self.status,
            events=self.events,
            timed=self.timed,
            extent=self.extent,
            lanes=lanes,
            attempts=attempts if attempts.shown else None,
        )

    def _merged(self, marks: list[Mark]) -> list[Mark]:
        """Merge by place on the axis, and keep the extremes, so that neither a gap nor a spike is lost."""
        origin = self.extent.start or 0
        places = [(mark.start or origin) if self.timed else mark.first for mark in marks]
        low = min(places)
        width = (max(places) - low) / (MAX_MARKS - 1) or 1
        cells: dict[int, Mark] = {}
        for place, mark in zip(places, marks, strict=True):
            kept = cells.setdefault(int((place - low) / width), mark)
            if kept is not mark:
                if mark.last >= kept.last:
                    kept.value = mark.value
                stretch_to(kept, mark)
                kept.low, kept.high = min(kept.low, mark.low), max(kept.high, mark.high)
                kept.alert |= mark.alert
                kept.count += mark.count
        return list(cells.values())


def excerpt(event: Event) -> str:
    """The event on one line, with long values cut in the middle: a message's end often matters most."""
    common = Event.__struct_fields__
    names = sorted(event.__struct_fields__, key=lambda name: name in common)
    fields = {name: getattr(event, name) for name in names if name not in _UNQUOTED}
    if isinstance(event, Custom):
        fields = {name: value for name, value in event.original().items() if name not in ("event", "ts")}
    if fields.get("command"):
        fields.pop("args", None)  # They repeat it.
    given = [(name, value) for name, value in fields.items() if value is not None][:20]
    time = [] if event.ts is None else [str(rfc3339(event.ts))]
    return _cut(" ".join([*time, mask(event.event), *(_field(name, value) for name, value in given)]), 600)


def _field(name: str, value: Any) -> str:
    # The name may show that the value is a secret, and the cut may hide that it is.
    name, _, text = mask(f"{name}={_text(value)}").partition("=")
    return f"{name}={_cut(text, 240)}"


def _text(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, default=str, skipkeys=True)


def _cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width // 2]} … {text[-width // 2 :]}"
