"""The literature gate. It counts the entries that the paper cites, not all that its .bib files hold."""

import math
import re
import shlex
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Final, NamedTuple

from skillspec.paper.logs import Build
from skillspec.paper.reading import is_inside
from skillspec.paper.report import Check, Fault, faultless, measured, unknown
from skillspec.paper.settings import Settings
from skillspec.paper.source import Source
from skillspec.paper.tex import calls, keys_of

_NO_VENUE: Final = re.compile(r"(?i)rxiv|\bcorr\b|preprint|\bssrn\b|under review|submitted|in preparation")


class _Reference(NamedTuple):
    key: str
    fields: Mapping[str, str]
    file: str
    line: int

    def fault(self, message: str) -> Fault:
        return Fault(self.file, self.line, f"`{self.key}` {message}")


def check_literature(source: Source, settings: Settings, built: Callable[[], Build], report: Path) -> dict[str, Check]:
    files = [
        source.folder / (name.removesuffix(".bib") + ".bib")
        for call in calls(source.text, "bibliography|addbibresource")
        for name in keys_of(call)
    ]
    absent = [path for path in files if not is_inside(path, source.folder)]
    references = _cited(source, [path for path in files if path not in absent])
    doubt = source.doubt or (f"{absent[0]} is not a file in the paper's folder" if absent else None)
    items = {key for call in calls(source.text, "bibitem") for key in call.args}
    count = _count(len(references) + len(items), settings, built)
    if items:
        doubt = doubt or "\\bibitem entries have no fields to judge; keep the references in a .bib file"

    def share(test: Callable[[Mapping[str, str]], bool]) -> float:
        return sum(test(each.fields) for each in references) / (len(references) or 1)

    recent, accepted = share(lambda fields: _year(fields) >= settings.year - 1), share(_is_accepted)
    arxiv = share(lambda fields: not _is_accepted(fields) and _is_on_arxiv(fields))
    shares = {
        "recent": measured(
            recent, recent >= settings.min_recent, f"at least {settings.min_recent:g} since {settings.year - 1}"
        ),
        "accepted": measured(accepted, accepted >= settings.min_accepted, f"at least {settings.min_accepted:g}"),
        "arxiv-only": measured(arxiv, arxiv <= settings.max_arxiv_only, f"at most {settings.max_arxiv_only:g}"),
    }
    verified, fabricated = _verification(references, settings, files, report)
    checks = {"references": count, **shares, "verified": verified, "none-fabricated": fabricated}
    if doubt:
        # What was not read can change any share, but can't lower the count or undo a fabrication.
        settled = {
            "references": count.verdict == "pass" or not (source.doubt or absent),
            "none-fabricated": bool(fabricated.faults),
        }
        return {name: each if settled.get(name) else unknown(each.threshold, doubt) for name, each in checks.items()}
    return checks


def _cited(source: Source, files: list[Path]) -> list[_Reference]:
    from skillspec.citations.bibliography import read_bibliography

    cited = {key.lower() for key, _ in source.citations()}
    entries: dict[str, _Reference] = {}
    for path in files:
        for entry in read_bibliography(path):
            if entry.key and ("*" in cited or entry.key.lower() in cited):
                entries.setdefault(entry.key.lower(), _Reference(entry.key, entry.fields, str(path), entry.line))
    return list(entries.values())


def _count(count: int, settings: Settings, built: Callable[[], Build]) -> Check:
    if settings.stage == "draft":
        return measured(count, count >= settings.min_references, f"at least {settings.min_references}")
    build, rate = built(), f"{settings.references_per_page:g} a page"
    if build.no_pdf:
        return unknown(f"at least {rate}", f"the pages can't be counted: {build.no_pdf}")
    least = math.ceil(round(settings.references_per_page * build.pages, 6))
    return measured(count, count >= least, f"at least {least}, {rate}")


def _year(fields: Mapping[str, str]) -> int:
    found = re.search(r"\d{4}", fields.get("year") or fields.get("date", ""))
    return int(found[0]) if found else 0


def _is_accepted(fields: Mapping[str, str]) -> bool:
    venues = (fields.get(name, "").strip() for name in ("booktitle", "journal", "journaltitle"))
    return any(venue and not _NO_VENUE.search(venue) for venue in venues)


def _is_on_arxiv(fields: Mapping[str, str]) -> bool:
    places = " ".join(value for name, value in fields.items() if name not in ("title", "abstract"))
    return bool(re.search(r"(?i)arxiv|\bcorr\b", places) or re.match(r"\d{4}\.\d{4}", fields.get("eprint", "")))


def _verification(
    references: list[_Reference], settings: Settings, files: list[Path], report: Path
) -> tuple[Check, Check]:
    from skillspec.citations import read_results

    threshold = f"at least {settings.min_verified:g}"
    command = (
        f"run: skillcheck cite {shlex.join(map(str, files)) or 'FILE.bib'} --format json > {shlex.quote(str(report))}"
    )
    if not report.exists():
        return unknown(threshold, command), faultless((), "entry not found or mismatched", command)
    results = read_results(report)
    statuses = [(each, results.get(each.key, "unknown")) for each in references]
    good, undecided = (sum(status == wanted for _, status in statuses) for wanted in ("verified", "unknown"))
    total = len(references) or 1
    doubt = f"{undecided} of {total} references have no result; {command}" if undecided else None
    others = (each.fault(f"has the status {status}") for each, status in statuses if status != "verified")
    verified = measured(good / total, good / total >= settings.min_verified, threshold, others)
    if doubt and good / total < settings.min_verified <= (good + undecided) / total:
        verified = unknown(threshold, doubt)
    bad = (each.fault(f"has the status {status}") for each, status in statuses if status in ("not_found", "mismatch"))
    return verified, faultless(bad, "entry not found or mismatched", doubt)
