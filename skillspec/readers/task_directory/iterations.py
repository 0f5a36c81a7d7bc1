"""One record of iteration_log.jsonl as an event. The protocol fixes none of its keys, so each run has its own.

A number may be a string, and a list counts as its length. The status `started` starts an iteration, and the first of
its other records that has a figure ends it. In three cases `new_findings` is dropped, and `stale_count` believed: an
iteration 0 that only sets up; a `findings` or `findings_count` that may be a running total, as it never falls and
doesn't sum to the task's; and a stale record with findings whose `score` or `metrics` may have dropped.
"""

import math
import re
from collections.abc import Iterable
from typing import Any, Final

from skillspec.core.events import UNNUMBERED, IterationEnd, IterationStart
from skillspec.core.times import parse_time

Record = dict[str, Any]

NUMBER_KEYS: Final = ("iteration", "iter", "iteration_number", "iteration_num", "iteration_id", "iter_num", "iter_id")
_OTHER_NUMBER_KEYS: Final = ("cycle", "round")
_NEW_FINDINGS_KEYS: Final = (
    *("new_findings", "new_findings_count", "new_finding_count", "num_new_findings", "n_new_findings"),
    *("findings_added", "added_findings", "findings_new", "findings_delta", "delta_findings"),
    *("findings_this_iteration", "findings_this_iter"),
)
_NEW_OR_TOTAL_KEYS: Final = ("findings", "findings_count", "finding_count", "num_findings", "n_findings")
_STALE_KEYS: Final = ("stale_count", "stale_count_after", "stall_count", "stale")
_METRIC_KEYS: Final = ("metric", "metric_value")
_OTHER_MEASURE_KEYS: Final = (*_METRIC_KEYS, "metrics", "score", "metric_drop", "metric_delta")
_STAGE_KEYS: Final = ("status", "event", "type", "phase", "stage", "state")
_TIME_KEYS: Final = ("ts", "timestamp", "time", "datetime", "ended_at", "finished_at", "completed_at", "created_at")
_OTHER_TIME_KEYS: Final = ("at", "updated_at", "date")

_STARTED: Final = r"(iter(ation)?[ _-]?)?(start(ed|ing)?|begin|began|begun)"
_UNDER_WAY: Final = r"running|in[ _-]?progress|launched|dispatched|planned|pending"
_SET_UP: Final = r"\b(init|initiali[sz](e|ed|ation)|set ?up|bootstrap|scaffold)\b"
_NO_DIRECTION: Final = {"", "-", "n/a", "na", "none", "null", "tbd", "unknown", "maximize", "minimize"}


def iteration_end_of(record: Record) -> IterationEnd | None:
    """The iteration that the record ends; None if it starts one, or is a note between iterations."""
    fields = plain_keys(record)
    if _starts(fields):
        return None
    end = IterationEnd(
        iteration=_number(fields),
        new_findings=_new_findings(fields),
        metric=_metric(fields),
        stale_count=first_count(fields, _STALE_KEYS),
        direction=_direction(fields),
        source=source_of(fields),
        ts=clock_time(fields),
        record=record,
    )
    labelled = end.iteration != UNNUMBERED or any(fields.get(key) is not None for key in NUMBER_KEYS)
    if not (labelled or has_figures(end) or end.direction or _stage_is(fields, "iteration_end")):
        return None
    if end.iteration == 0 and end.new_findings == 0 and _sets_up(fields):
        end.new_findings = None  # Creating the directory finds nothing, and is no stall.
    if end.new_findings and end.stale_count and end.metric is None and fields.keys() & _OTHER_MEASURE_KEYS:
        end.new_findings = None  # The stall may be a drop in a measure that we can't compare.
    return end


def iteration_start_of(record: Record) -> IterationStart | None:
    """The iteration that the record starts. Without a number it couldn't be paired with its end."""
    fields = plain_keys(record)
    if not _starts(fields) or (number := _number(fields)) == UNNUMBERED:
        return None
    return IterationStart(
        iteration=number, direction=_direction(fields), source=source_of(fields), ts=clock_time(fields), record=record
    )


def has_figures(end: IterationEnd) -> bool:
    return (end.new_findings, end.metric, end.stale_count) != (None, None, None)


def is_under_way(record: Record) -> bool:
    return _stage_is(plain_keys(record), _UNDER_WAY)


def may_be_running_total(record: Record) -> bool:
    """Whether the record's count of findings is under a key that some runs use for the total so far."""
    fields = plain_keys(record)
    return "total_findings" not in fields and _size(fields, _NEW_FINDINGS_KEYS) is None


def plain_keys(record: Record) -> Record:
    """The record with `newFindings` and `New-Findings` spelled `new_findings`."""
    return {key if key.islower() and key.isidentifier() else plain_name(key): value for key, value in record.items()}


def plain_name(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", name).lower()


def stated_count(value: object) -> int | None:
    """Agents write these files themselves, so "3" and 3.0 count too."""
    if isinstance(value, str) and re.fullmatch(r"\+?\d{1,15}", value.strip(), re.ASCII):
        return int(value)
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if type(value) is int and 0 <= value < 2**53 else None


def first_count(fields: Record, keys: Iterable[str]) -> int | None:
    return next((count for key in keys if (count := stated_count(fields.get(key))) is not None), None)


def source_of(fields: Record) -> str | None:
    return next((value for key in ("source", "actor") if isinstance(value := fields.get(key), str) and value), None)


def time_of(fields: Record, keys: Iterable[str] = _TIME_KEYS + _OTHER_TIME_KEYS) -> tuple[float, bool] | None:
    """Epoch seconds, and whether the record gives a time of day."""
    for key in keys:
        value = fields.get(key)
        # A small number under `time` is a duration.
        if value is None or (key != "ts" and isinstance(value, int | float) and value < 1e9):
            continue
        try:
            return parse_time(value)
        except (ValueError, OverflowError):
            continue
    return None


def clock_time(fields: Record) -> float | None:
    time = time_of(fields)
    return time[0] if time and time[1] else None


def _starts(fields: Record) -> bool:
    if _stage_is(fields, r"complete(d)?|done|finished|iteration_end"):
        return False
    if _stage_is(fields, _STARTED):
        return True
    # Beside figures, "running" is usually the task's status, copied from progress.json.
    return _stage_is(fields, _UNDER_WAY) and _new_findings(fields) is None and _metric(fields) is None


def _stage_is(fields: Record, pattern: str) -> bool:
    stages = (fields.get(key) for key in _STAGE_KEYS)
    return any(isinstance(stage, str) and re.fullmatch(pattern, stage.strip().lower()) for stage in stages)


def _sets_up(fields: Record) -> bool:
    texts = (value for value in fields.values() if isinstance(value, str))
    return any(re.search(_SET_UP, text.replace("_", " "), re.IGNORECASE) for text in texts)


def _number(fields: Record) -> int:
    value = next((fields[key] for key in NUMBER_KEYS + _OTHER_NUMBER_KEYS if fields.get(key) is not None), None)
    if isinstance(value, str):
        value = re.sub(r"(?i)^\s*(iteration|iter|it|i)?[ _#-]*(?<!^-)", "", value)
    number = stated_count(value)
    return UNNUMBERED if number is None else number


def _new_findings(fields: Record) -> int | None:
    if any(key in fields for key in _NEW_FINDINGS_KEYS):
        return _size(fields, _NEW_FINDINGS_KEYS)
    return _size(fields, _NEW_OR_TOTAL_KEYS)


def _size(fields: Record, keys: Iterable[str]) -> int | None:
    for key in keys:
        value = fields.get(key)
        if (size := len(value) if isinstance(value, list) else stated_count(value)) is not None:
            return size
    return None


def _metric(fields: Record) -> float | None:
    for key in _METRIC_KEYS:
        value = fields.get(key)
        if isinstance(value, str | int | float) and not isinstance(value, bool):
            try:
                if math.isfinite(metric := float(value)):
                    return metric
            except (ValueError, OverflowError):
                continue
    return None


def _direction(fields: Record) -> str | None:
    value = fields.get("direction", fields.get("direction_tried"))
    return value if isinstance(value, str) and value.strip().lower() not in _NO_DIRECTION else None
