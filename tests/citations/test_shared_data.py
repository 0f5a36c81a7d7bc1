import csv
import json
from collections import Counter

import pytest

from skillspec.citations import replies
from skillspec.citations.bibliography import read_bibliography
from tests.citations.entries import entry, statuses
from tests.citations.server import SERVICES, paper, preprint
from tests.shared_data import DATA, needs_data

pytestmark = needs_data
CITATIONS = DATA / "citations"
TREES = paper("Tiny Trees", "Ada Lind, Bo van Dorn, Cy Marsh")
UPDATED = [
    paper("Tiny Cycles", doi="10.5555/skillspec.retracted", **{"updated-by": [{"type": "retraction"}]}),
    paper("Tiny Cliques", doi="10.5555/skillspec.corrected", **{"updated-by": [{"type": "correction"}]}),
]
CASES = {
    "01": ([paper("Tiny Graphs", "Pál Erdős, François Müller, Łukasz Novák")], "verified"),
    "02": ([paper("Tiny GPU Graphs", "Ada Lind‐Okafor, Bo van Dorn")], "verified mismatch"),
    "03": ([TREES], "verified"),
    "04": ([TREES], "mismatch"),
    "05": ([paper("Tiny Paths", venue="Proceedings of ExampleConf 2020")], "verified verified"),
    "06": ([paper("First"), paper("Second", "Bo Dorn", year=2021), paper("Third")], "verified unknown unknown"),
    "07": ([paper("Tiny Loops", venue="ICLR", year=2025)], "verified verified"),
    "08": ([], "verified"),
    "09": ([], "mismatch"),
    "10": ([paper("Lower bounds for tiny graphs")], "not_found"),
    "11": (UPDATED, "retracted verified"),
    "12": ([paper("Tiny Paths", venue="ExampleConf")], "verified unknown"),
    "13": ([paper("Tiny Trees", "Bo Dorn"), paper("Tiny Stars", "Bo Dorn")], "unknown verified verified"),
}


def recorded(name):
    return int(name.split(".")[-2]), (CITATIONS / "responses" / name).read_text(encoding="utf-8")


def case(number):
    return next((CITATIONS / "cases").glob(f"{number}_*"))


@pytest.fixture
def replaying(server):
    def replay(request):
        files = {
            ("crossref", "/works/10.1371/journal.pone.0033693"): "crossref/work.200.json",
            ("arxiv", "1605.08386"): "arxiv/one.200.xml",
            ("arxiv", "0808.05394,1707.08567"): "arxiv/batch_partial.200.xml",
            ("datacite", "/dois/10.5281/zenodo.48440"): "datacite/zenodo.200.json",
            ("openalex", "/works"): "openalex/list.200.json",
            ("openalex", "/works/https://doi.org/10.1145/3448016.3452841"): "openalex/work_proceedings.200.json",
        }
        name = files.get((request.service, request.query.get("id_list", request.path)))
        return name and recorded(name)

    server.replies = dict.fromkeys(SERVICES, replay)
    server.preprints = [preprint("2401.00001v1", "Tiny Loops")]
    return server


@pytest.mark.parametrize("is_throttled", [False, True])
@pytest.mark.parametrize("number", CASES)
def test_cases(replaying, cite, number, is_throttled):
    replaying.papers, expected = CASES[number]
    replay = replaying.replies["crossref"]
    if is_throttled:
        replaying.replies = dict.fromkeys(
            SERVICES, lambda request: (429, "") if len(replaying.requests) % 2 else replay(request)
        )
    assert statuses(cite(case(number))) == expected.split()


@pytest.mark.parametrize("number", CASES)
def test_cases_behind_a_bot_wall(server, cite, tmp_path, number):
    server.replies = dict.fromkeys(SERVICES, (200, case("14").read_text()))
    assert set(statuses(cite(case(number)))) == {"unknown"}
    assert not (tmp_path / "cache").exists()


def test_recorded_works(replaying, cite):
    tools = "Analysis Tools for Crossover Experiment of UI using Choice Architecture"
    bare = {"title": None, "journal": None, "author": None, "year": None}
    cited = [
        entry("a", "software", title=tools, author="K. Garza", journal=None, year=2016, doi="10.5281/zenodo.48440"),
        entry("b", **bare | {"title": "Vector Quotient Filters"}, doi="10.1145/3448016.3452841"),
        entry("c", **bare | {"author": "S. Sadasivan and others"}, doi="10.1371/journal.pone.0033693"),
        entry("d", eprint="0808.05394"),
        entry("e", **bare, eprint="1707.08567"),
    ]
    assert statuses(cite("".join(cited))) == ["verified", "verified", "verified", "not_found", "verified"]


@pytest.mark.parametrize(
    ("parse", "name", "count"),
    [
        (replies.crossref, "crossref/search.200.json", 2),
        (replies.crossref, "crossref/search_empty.200.json", 0),
        (replies.crossref, "crossref/search_select.200.json", 1),
        (replies.crossref_doi, "crossref/unknown_doi.404.txt", 0),
        (replies.crossref_agency, "crossref/agency.200.json", 1),
        (replies.datacite_doi, "datacite/arxiv_2311.16162.200.json", 1),
        (replies.datacite_doi, "datacite/unknown_doi.404.json", 0),
        (replies.arxiv, "arxiv/search.200.xml", 10),
        (replies.arxiv, "arxiv/old_style_id.200.xml", 1),
        (replies.arxiv, "arxiv/empty.200.xml", 0),
        (replies.openalex_doi, "openalex/work_preprint.200.json", 1),
        (replies.semantic_scholar, "semanticscholar/match.200.json", 1),
        (replies.semantic_scholar, "semanticscholar/match_none.404.json", 0),
        (replies.semantic_scholar, "semanticscholar/search_empty.200.json", 0),
    ],
)
def test_recorded_replies(parse, name, count):
    status, body = recorded(name)
    assert len(parse(status, body.encode())) == count


def test_real_files_lose_no_entry():
    sources = list(csv.DictReader((CITATIONS / "bib" / "SOURCES.tsv").read_text().splitlines(), delimiter="\t"))
    assert {row["file"]: len(read_bibliography(CITATIONS / "bib" / row["file"])) for row in sources} == {
        row["file"]: int(row["entries"]) + int(row["failed_blocks"]) for row in sources
    }


def test_hallmark(cite):
    rows = [json.loads(line) for line in (CITATIONS / "hallmark" / "dev_public.jsonl").read_bytes().splitlines()]
    blank = dict.fromkeys(("title", "author", "journal", "year"))
    text = "".join(entry(f"e{at}", row["bibtex_type"], **blank | row["fields"]) for at, row in enumerate(rows))
    found = statuses(cite(text, "--offline", "--index", CITATIONS / "index" / "dblp_ml_2021_2023.jsonl.gz"))
    totals = Counter(row["label"] for row in rows)
    labelled = list(zip((row["label"] for row in rows), found, strict=True))
    flagged = Counter(label for label, status in labelled if status not in ("verified", "unknown"))
    assert flagged["HALLUCINATED"] / totals["HALLUCINATED"] >= 0.72
    assert flagged["VALID"] / totals["VALID"] <= 0.03
    assert ("HALLUCINATED", "verified") not in labelled
