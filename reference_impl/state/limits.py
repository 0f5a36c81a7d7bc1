"""The numbers of a spec, in seconds and counts. None means that the skill has no such rule."""

from dataclasses import dataclass
from typing import Any, Final

from skillspec.core.errors import InputError
from skillspec.core.globs import compile_glob
from skillspec.core.spec import Spec

_EXEMPT: Final = ("state/**", "logs/**", "**/*.bib")


@dataclass(frozen=True)
class Limits:
    on_progress: str
    higher_is_better: bool
    pivot_at: int | None
    flag_at: int | None
    max_rounds: int | None
    session_s: float | None
    max_lines: int | None
    lines_exempt: tuple[str, ...]
    max_large_files: int | None
    large_lines: int | None
    large_exempt: tuple[str, ...]
    max_unchecked: int | None
    job_poll_s: float | None
    guardian_actions: tuple[str, ...] | None
    patrol_gap_s: float | None
    patrol_grace_s: float | None
    missed_intervals: float | None
    stall_s: float | None
    stall_nudges: int | None
    max_nudges: int | None
    max_first_score: float | None
    max_score_rise: float | None
    rules: frozenset[str]  # The ids of the protocol rules that the skill states.

    @classmethod
    def of(cls, spec: Spec) -> "Limits":
        params = {rule.id: rule.params for rule in spec.rules if rule.kind == "protocol"}

        def number(rule: str, name: str, unit: int = 1) -> Any:
            if rule not in params:
                return None
            value = params[rule].get(name)
            if isinstance(value, bool) or not isinstance(value, int | float) or value < 0:
                raise InputError(f"rule {rule} of the skill {spec.name} needs a number for `{name}`")
            return value * unit

        stalls = params.get("stale-count", {})
        actions = params.get("guardian-separation", {}).get("actions")
        return cls(
            on_progress=stalls.get("on_progress", "reset"),
            higher_is_better=stalls.get("higher_is_better", True),
            pivot_at=number("forced-pivot", "stale_count"),
            flag_at=number("human-flag", "stale_count"),
            max_rounds=number("round-cap", "max_rounds"),
            session_s=number("time-cap", "max_minutes", 60),
            max_lines=number("file-lines", "max_lines"),
            lines_exempt=tuple(params.get("file-lines", {}).get("exempt", _EXEMPT)),
            max_large_files=number("large-files", "max_files"),
            large_lines=number("large-files", "large_lines"),
            large_exempt=tuple(params.get("large-files", {}).get("exempt", _EXEMPT)),
            max_unchecked=number("citation-check", "max_unchecked"),
            job_poll_s=number("job-polling", "max_minutes", 60),
            guardian_actions=None if actions is None else tuple(actions),
            patrol_gap_s=number("patrol-gap", "max_hours", 3600),
            patrol_grace_s=number("patrol-gap", "grace_minutes", 60),
            missed_intervals=number("restart-dead-loop", "missed_intervals"),
            stall_s=number("nudge-stalled", "stall_hours", 3600),
            stall_nudges=number("nudge-stalled", "max_nudges"),
            max_nudges=number("nudge-limit", "max_nudges"),
            max_first_score=number("review-inflation", "max_first"),
            max_score_rise=number("review-inflation", "max_rise"),
            rules=frozenset(params),
        )

    def is_too_long(self, path: str, before: int, lines: int) -> bool:
        """Shrinking a long file is no breach."""
        return self.max_lines is not None and lines > max(self.max_lines, before) and _counts(path, self.lines_exempt)

    def becomes_large(self, path: str, before: int, lines: int) -> bool:
        return self.large_lines is not None and before <= self.large_lines < lines and _counts(path, self.large_exempt)

    def next_stale_count(self, count: int, *, has_progressed: bool) -> int:
        if not has_progressed:
            return count + 1
        return {"decrement": max(count - 1, 0), "keep": count}.get(self.on_progress, 0)

    def gain(self, metric: float, over: float) -> float:
        """Negative for a loss."""
        return metric - over if self.higher_is_better else over - metric

    def is_worse(self, metric: float, than: float) -> bool:
        return self.gain(metric, than) < 0


def _counts(path: str, exempt: tuple[str, ...]) -> bool:
    return not any(compile_glob(glob).fullmatch(path) for glob in exempt)
