"""The literature gate. It counts the entries that the paper cites, not all that its .bib files hold."""

import math
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Final, NamedTuple

from skillspec.citations.bibliography import Entry, read_bibliography
from skillspec.citations.results import read_results
from skillspec.citations.venues import is_preprint_server
from skillspec.citations.works import Claim, claim_of, digest_of
from skillspec.paper.logs import Build
from skillspec.paper.reading import is_inside
from skillspec.paper.report import Check, Fault, faultless, measured, unknown
from skillspec.paper.settings import Settings
from skillspec.paper.source import Source
from skillspec.paper.tex import calls, keys_of

_NOT_YET_ACCEPTED: Final = re.compile(r"(?i)under review|submitted|in preparation")


class _Reference(NamedTuple):
    entry: Entry
    claim: Claim

    def fault(self, message: str) -> Fault:
        return Fault(self.entry.file, self.entry.line, f"`{self.entry.key}` {message}")


def check_literature(source: Source, settings: Settings, built: Callable[[], Build], report: Path) -> dict[str, Check]:
    keys = [key for call in calls(source.text, "bibliography|addbibresource") for key in keys_of(call)]
    names = [key.removesuffix(".bib") + ".bib" for key in keys]
    files = [source.find(name) or source.folder / name for name in names]
    absent = [path for path in files if not is_inside(path, source.root)]
    references = _cited(source, [path for path in files if path not in absent])
    items = {key for call in calls(source.text, "bibitem") for key in call.args}
    count = _count(len(references) + len(items), settings, built)

    def share(test: Callable[[_Reference], bool]) -> float:
        return sum(map(test, references)) / max(len(references), 1)

    since = settings.year - 1
    recent = share(lambda each: (each.claim.year or 0) >= since)
    accepted, arxiv = share(_is_accepted), share(_is_only_on_arxiv)
    verified, fabricated = _verification(references, settings, files, report)
    checks = {
        "references": count,
        "recent": measured(recent, recent >= settings.min_recent, f"at least {settings.min_recent:g} since {since}"),
        "accepted": measured(accepted, accepted >= settings.min_accepted, f"at least {settings.min_accepted:g}"),
        "arxiv-only": measured(arxiv, arxiv <= settings.max_arxiv_only, f"at most {settings.max_arxiv_only:g}"),
        "verified": verified,
        "none-fabricated": fabricated,
    }
    # What was not read can change any share, but can't lower the count or undo a fabrication.
    settled = {"references": count.verdict == "pass", "none-fabricated": fabricated.verdict == "fail"}
    if source.doubt:
        doubt = source.doubt
    elif absent:
        doubt = f"{absent[0]} is not a file in the paper's folder"
    elif items:
        doubt = "\\bibitem entries have no fields to judge; keep the references in a .bib file"
        settled["references"] = True
    else:
        return checks
    return {name: each if settled.get(name) else unknown(each.threshold, doubt) for name, each in checks.items()}


def _cited(source: Source, files: list[Path]) -> list[_Reference]:
    cited = {key.lower() for key in source.citations()}
    entries: dict[str, Entry] = {}
    for entry in read_bibliography(*files):
        if "*" in cited or entry.key.lower() in cited:
            entries.setdefault(entry.key.lower(), entry)
    return [_Reference(entry, claim_of(entry)) for entry in entries.values()]


def _count(count: int, settings: Settings, built: Callable[[], Build]) -> Check:
    if settings.stage == "draft":
        return measured(count, count >= settings.min_references, f"at least {settings.min_references}")
    build, rate = built(), f"{settings.references_per_page:g} a page"
    if build.no_pdf:
        return unknown(f"at least {rate}", f"the pages can't be counted: {build.no_pdf}")
    least = math.ceil(round(settings.references_per_page * build.pages, 6))
    return measured(count, count >= least, f"at least {least}, {rate}")


def _is_accepted(reference: _Reference) -> bool:
    venues = (reference.entry.fields.get(name, "").strip() for name in ("booktitle", "journal", "journaltitle"))
    return any(not is_preprint_server(venue) and not _NOT_YET_ACCEPTED.search(venue) for venue in venues if venue)


def _is_only_on_arxiv(reference: _Reference) -> bool:
    if _is_accepted(reference):
        return False
    fields = reference.entry.fields
    places = " ".join(value for name, value in fields.items() if name not in ("title", "abstract"))
    return bool(re.search(r"(?i)arxiv|\bcorr\b", places) or re.match(r"\d{4}\.\d{4}", fields.get("eprint", "")))


def _verification(
    references: list[_Reference], settings: Settings, files: list[Path], report: Path
) -> tuple[Check, Check]:
    threshold = f"at least {settings.min_verified:g}"
    bibliographies = shlex.join(map(str, files)) or "FILE.bib"
    command = f"run: skillcheck cite {bibliographies} --format json > {shlex.quote(str(report))}"
    if not report.exists():
        return unknown(threshold, command), faultless((), "entry not found or mismatched", command)
    results = read_results(report, {each.entry.key: digest_of(*each) for each in references})
    statuses = [(each, results.get(each.entry.key, "unknown")) for each in references]
    good, undecided = (sum(status == wanted for _, status in statuses) for wanted in ("verified", "unknown"))
    total = max(len(references), 1)
    doubt = f"{undecided} of {total} references have no result, or have changed; {command}" if undecided else None
    others = (each.fault(f"has the status {status}") for each, status in statuses if status != "verified")
    verified = measured(good / total, good / total >= settings.min_verified, threshold, others)
    if doubt and good / total < settings.min_verified <= (good + undecided) / total:
        verified = unknown(threshold, doubt)
    bad = (each.fault(f"has the status {status}") for each, status in statuses if status in ("not_found", "mismatch"))
    return verified, faultless(bad, "entry not found or mismatched", doubt)
