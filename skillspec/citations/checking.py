"""Check every entry of a bibliography: in the local index first, then with the services."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from skillspec.citations.bibliography import Entry
from skillspec.citations.index import Index
from skillspec.citations.judging import Evidence, result_for
from skillspec.citations.results import Result
from skillspec.citations.works import claim_of

if TYPE_CHECKING:
    from skillspec.citations.services import Services


def check_entries(
    entries: Sequence[Entry],
    index: Index | None,
    services: "Services | None",
    this_year: int,
    progress: Callable[[int, int], None],
) -> list[Result]:
    claims = [claim_of(entry) for entry in entries]
    local = [index.evidence(claim) if index else Evidence() for claim in claims]
    results = [result_for(*each, this_year) for each in zip(entries, claims, local, strict=True)]
    if services is None:
        return results
    from skillspec.citations.online import gather, prefetch

    undecided = [at for at, result in enumerate(results) if not index or result.status == "unknown"]
    progress(0, len(undecided))
    prefetch(services, [claims[at] for at in undecided])
    for done, at in enumerate(undecided, 1):
        results[at] = result_for(entries[at], claims[at], gather(services, claims[at], local[at].by_title), this_year)
        progress(done, len(undecided))
    return results
