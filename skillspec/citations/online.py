"""Gather an entry's evidence from the services, and stop as soon as it settles the entry."""

from collections.abc import Sequence

from skillspec.citations.comparing import compare
from skillspec.citations.judging import Evidence, judge, malformed_id
from skillspec.citations.services import Services
from skillspec.citations.text import squeezed
from skillspec.citations.transport import NoAnswerError
from skillspec.citations.works import Claim, Work, is_doi


def prefetch(services: Services, claims: Sequence[Claim]) -> None:
    services.prefetch([each.doi for each in claims if is_doi(each.doi)], [each.arxiv for each in claims if each.arxiv])


def gather(services: Services, claim: Claim, indexed: Sequence[Work]) -> Evidence:
    evidence = Evidence(by_title=list(indexed), bad_id=malformed_id(claim))
    if is_doi(claim.doi) and not evidence.bad_id:
        _follow_doi(services, claim, evidence)
    if claim.arxiv:
        _follow_arxiv_id(services, claim, evidence)
    if not squeezed(claim.title):
        return evidence
    for service in _searches(services, claim):
        if _is_settled(claim, evidence):
            return evidence
        try:
            evidence.by_title += services.search(service, claim)
        except NoAnswerError as error:
            _note(evidence, error)
    # An identifier that exists somewhere leaves room for a paper that these services lack.
    evidence.absence_is_proof = claim.is_paper and not evidence.outages and not evidence.unchecked_id
    evidence.absence = (
        "Crossref, arXiv and OpenAlex all answered, and none has it"
        if evidence.absence_is_proof
        else evidence.unchecked_id or "no service has it, but they often lack works of this kind; check it by hand"
    )
    return evidence


def _searches(services: Services, claim: Claim) -> list[str]:
    if claim.preprint:
        order = ["arxiv", "crossref", "openalex"]
    else:
        order = ["crossref", "openalex", "arxiv" if claim.is_paper else "datacite"]
    if not claim.is_paper:
        order.append("arxiv")
    return order + ["semantic_scholar"] * services.has_semantic_scholar


def _is_settled(claim: Claim, evidence: Evidence) -> bool:
    status, _, match = judge(claim, evidence)
    if status == "mismatch":
        return match is not None and (match.work is evidence.by_doi or match.work in evidence.by_arxiv)
    return status in ("verified", "retracted")


def _follow_doi(services: Services, claim: Claim, evidence: Evidence) -> None:
    registrars_answered = True
    for look_up in (services.crossref_doi, services.datacite_doi, services.openalex_doi):
        try:
            if works := look_up(claim.doi):
                evidence.by_doi = works[0]
                return
        except NoAnswerError as error:
            _note(evidence, error)
            registrars_answered &= look_up == services.openalex_doi
    try:
        if registrars_answered and not services.is_registered(claim.doi):
            evidence.bad_id = f"the DOI {claim.doi} isn't registered"
            return
    except NoAnswerError as error:
        _note(evidence, error)
    evidence.unchecked_id = "; ".join(["its DOI couldn't be checked", *evidence.outages])


def _follow_arxiv_id(services: Services, claim: Claim, evidence: Evidence) -> None:
    try:
        works = services.arxiv_id(claim.arxiv)
        if not works:
            evidence.bad_id = f"arXiv has no paper {claim.arxiv}"
        elif compare(claim, works[0]).those("different"):
            works = works + services.earlier_versions(works[0])  # Titles and authors change between versions.
        evidence.by_arxiv = works
        return
    except NoAnswerError as error:
        _note(evidence, error)
    try:
        # DataCite knows only the latest version, so it can confirm an entry and not refute it.
        for work in services.datacite_doi(f"10.48550/arxiv.{claim.arxiv}"):
            if not compare(claim, work).those("different"):
                evidence.by_arxiv = [work]
                return
    except NoAnswerError as error:
        _note(evidence, error)
    evidence.unchecked_id = "; ".join(["its arXiv id couldn't be checked", *evidence.outages])


def _note(evidence: Evidence, error: NoAnswerError) -> None:
    if str(error) not in evidence.outages:
        evidence.outages.append(str(error))
