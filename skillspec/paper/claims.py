"""The claims gate: every printed number is accounted for, and nothing overclaims."""

import re
from collections.abc import Iterator
from typing import Final

from skillspec.core.wording import shorten
from skillspec.paper.links import is_placeholder
from skillspec.paper.prose import loose_numbers, only_prose, without_markup
from skillspec.paper.report import Check, Fault, faultless
from skillspec.paper.results import Results
from skillspec.paper.settings import Settings
from skillspec.paper.source import Source
from skillspec.paper.tex import blank, calls

_LEFT_OPEN: Final = (
    r"\b(?:TODO|TBD|FIXME|X+\.X+|XXX+|[A-Z]{3,} HERE|[Ll]orem ipsum)\b|\?\?+|\\(?:lipsum|blindtext)\b"
    r"|(?i:\[(?:link|url|citation needed|insert [^\]\n]{1,40})\])"
)


def check_claims(source: Source, settings: Settings) -> dict[str, Check]:
    return {
        "bound-numbers": _bound_numbers(source, settings),
        "placeholders": faultless(_placeholders(source, settings), "placeholders", source.doubt),
        "unmarked-numbers": faultless(_unmarked(source, settings), "unmarked numbers", source.doubt),
        "banned-phrases": faultless(_banned(source, settings), "banned phrases", source.doubt),
    }


def _bound_numbers(source: Source, settings: Settings) -> Check:
    what = "number that differs from its result"
    results = Results(source.root, settings.results)
    bound = list(calls(source.printed, settings.result_macro, 2))
    if not bound:
        nothing = f"no number is bound to a result; write each one that you measured as \\{settings.result_macro}"
        return faultless((), what, source.doubt or nothing + "{key}{number}")
    if not results.files:
        return faultless((), what, f"no results file matches {', '.join(settings.results)}")
    faults = []
    for call in bound:
        if len(call.args) != 2:
            faults.append(source.fault(call.start, f"write \\{settings.result_macro}{{key}}{{number}}"))
        elif problem := results.problem(*call.args):
            faults.append(source.fault(call.start, problem))
    return faultless(faults, what, source.doubt)


def _placeholders(source: Source, settings: Settings) -> Iterator[Fault]:
    marks = [(call.start, call.end) for call in calls(source.printed, f"{settings.placeholder_macro}|todo")]
    rest = without_markup(blank(source.printed, marks))
    rest = blank(rest, (found.span() for found in re.finditer(r"https?://[^\s{}]*", rest)))  # Links come below.
    marks += [found.span() for found in re.finditer(_LEFT_OPEN, rest)]
    for start, end in sorted(marks):
        yield source.fault(start, f"`{shorten(source.printed[start:end])}` is a placeholder")
    for link in source.links:
        if is_placeholder(link.address):
            yield Fault(link.file, link.line, f"the link `{shorten(link.address)}` is a placeholder")


def _unmarked(source: Source, settings: Settings) -> Iterator[Fault]:
    marked = [
        *calls(source.printed, settings.result_macro, 2),
        *calls(source.printed, f"{settings.given_macro}|{settings.placeholder_macro}|todo"),
    ]
    for at, number in loose_numbers(blank(source.printed, ((call.start, call.end) for call in marked))):
        if number not in settings.allowed_numbers:
            advice = f"\\{settings.result_macro}{{key}}{{{number}}}, or \\{settings.given_macro}{{{number}}}"
            yield source.fault(at, f"{number} is unmarked; write {advice} if you did not measure it")


def _banned(source: Source, settings: Settings) -> Iterator[Fault]:
    text = only_prose(source.printed)
    text = blank(text, (found.span() for found in re.finditer(r"\\[A-Za-z]+|[{}~]", text)))
    for phrase in settings.banned_phrases:
        words = r"[\s-]+".join(map(re.escape, re.split(r"[\s-]+", phrase.strip())))
        for found in re.finditer(rf"(?<![A-Za-z]){words}(?![A-Za-z])", text, re.IGNORECASE):
            yield source.fault(found.start(), f'"{phrase}" is a banned phrase')
