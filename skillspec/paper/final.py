"""The final gate: all the others, a clean PDF, and the latest review."""

from pathlib import Path
from typing import Any

from msgspec import Struct

from skillspec.core.wording import listed, shorten
from skillspec.paper.logs import Build
from skillspec.paper.reading import read_records
from skillspec.paper.report import Check, Fault, GateResult, faultless, measured, unknown
from skillspec.paper.settings import Settings


class _Review(Struct):
    score: float
    regressions: list[Any] | None = None


def check_final(gates: dict[str, GateResult], settings: Settings, build: Build, reviews: Path) -> dict[str, Check]:
    failed = [name for name, gate in gates.items() if gate.verdict == "fail"]
    undecided = [name for name, gate in gates.items() if gate.verdict == "unknown"]
    doubt = f"unknown: {listed(undecided)}" if undecided else None
    return {
        "other-gates": measured(len(failed), not failed, "no failed gate", doubt=doubt),
        "clean-pdf": faultless(() if build.no_pdf else build.blemishes, "blemishes", build.no_pdf),
        **_review(reviews, settings),
    }


def _review(path: Path, settings: Settings) -> dict[str, Check]:
    least = settings.review_scores[settings.phase - 1]
    threshold, what = f"at least {least:g} in phase {settings.phase}", "fixed issue that came back"
    reviews = read_records(path, _Review, "review")
    if not reviews:
        absent = f"{path} records no review"
        return {"review-score": unknown(threshold, absent), "no-regression": faultless((), what, absent)}
    line, latest = reviews[-1]
    low = Fault(str(path), line, f"the latest review scores {latest.score:g}")
    returned = (Fault(str(path), line, f"came back: {shorten(str(each))}") for each in latest.regressions or ())
    # Before a second review, nothing has been fixed that could come back.
    is_silent = latest.regressions is None and len(reviews) > 1
    return {
        "review-score": measured(latest.score, latest.score >= least, threshold, [low]),
        "no-regression": faultless(returned, what, f"{path}:{line} has no `regressions` list" if is_silent else None),
    }
