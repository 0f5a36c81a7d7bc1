import json
import shlex

import pytest

from skillspec.paper import gates
from skillspec.paper.logs import Build
from tests.paper.outcomes import checks, needs_latex, not_passed, places

RESULTS = "sections/results.tex"

# For each check that needs no build of its own: the fault, and where it is reported.
PLANTED = {
    "references": (("replace", "paper.toml", "per-page = 2", "per-page = 6"), []),
    "recent": (("replace", "refs.bib", "year = 1997", "year = 1981"), []),
    "accepted": (("replace", "refs.bib", "journal = {", "journal = {Submitted to "), []),
    "arxiv-only": (("replace", "refs.bib", "publisher = {", "publisher = {arXiv "), []),
    "verified": (("cite", "retracted", "retracted"), ["refs.bib:1", "refs.bib:7"]),
    "none-fabricated": (("cite", "not_found"), ["refs.bib:1"]),
    "hypothesis": (
        ("replace", "experiments.jsonl", '"registered": "2026', '"registered": "2027'),
        ["experiments.jsonl:1"],
    ),
    "statistics": (("replace", "experiments.jsonl", '"interval"', '"range"'), ["experiments.jsonl:1"]),
    "trials": (("replace", "experiments.jsonl", '"trials"', '"trials": [1, 2], "was"'), ["experiments.jsonl:1"]),
    "spread": (("replace", "experiments.jsonl", '"spread"', '"note"'), ["experiments.jsonl:1"]),
    "file-lines": (("append", RESULTS, "%\n" * 288), ["results.tex:301"]),
    "tables": (("replace", RESULTS, "{table}", "{figure}"), []),
    "figures": (("replace", "sections/method.tex", "{figure}", "{table}"), []),
    "referred-to": (("replace", RESULTS, r"Table~\ref{tab:share}", r"it % \ref{tab:share}"), ["results.tex:5"]),
    "bound-numbers": (("append", RESULTS, r"\result{share.mean}{0.41}"), ["results.tex:13"]),
    "placeholders": (("append", RESULTS, r"\placeholder{12.5}"), ["results.tex:13"]),
    "unmarked-numbers": (("append", RESULTS, "It takes 12.5 seconds."), ["results.tex:13"]),
    "banned-phrases": (("append", RESULTS, "A \\emph{Paradigm}\nshift."), ["results.tex:13"]),
    "review-score": (("append", "reviews.jsonl", '{"score": 5.9, "regressions": []}'), ["reviews.jsonl:2"]),
    "no-regression": (("append", "reviews.jsonl", '{"score": 7, "regressions": ["units"]}'), ["reviews.jsonl:2"]),
}


@pytest.fixture
def clean_build(monkeypatch):
    monkeypatch.setattr(gates, "build", lambda *_: Build(pages=1))


@needs_latex
def test_the_sample_passes_and_its_folder_is_untouched(cli, paper):
    def snapshot():
        return {path: path.read_bytes() for path in paper.folder.rglob("*") if path.is_file()}

    before = snapshot()
    status, out, _ = cli("paper", paper.folder)
    assert (status, out.splitlines()[-1]) == (0, "6 gates: 0 failed, 6 passed, 0 unknown")
    assert snapshot() == before


@pytest.mark.usefixtures("clean_build")
@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_fault_fails_its_own_check(paper, name):
    (method, *args), where = PLANTED[name]
    getattr(paper, method)(*args)
    found = checks(paper)
    blocked = {} if name in ("review-score", "no-regression") else {"other-gates": "fail"}
    assert not_passed(found) == {name: "fail", **blocked}
    assert places(found[name]) == where


@pytest.mark.usefixtures("clean_build")
def test_every_check_has_a_planted_fault(paper):
    assert set(checks(paper)) - set(PLANTED) == {"compiles", "references-defined", "clean-pdf", "other-gates"}


@pytest.mark.usefixtures("clean_build")
@pytest.mark.parametrize(
    ("file", "names"),
    [
        ("citations.json", ["verified", "none-fabricated", "other-gates"]),
        ("experiments.jsonl", ["hypothesis", "statistics", "trials", "spread", "other-gates"]),
        ("results/shuffle.json", ["bound-numbers", "other-gates"]),
        ("reviews.jsonl", ["review-score", "no-regression"]),
    ],
)
def test_missing_evidence_is_unknown(paper, file, names):
    (paper.folder / file).unlink()
    assert not_passed(checks(paper)) == dict.fromkeys(names, "unknown")


@pytest.mark.usefixtures("clean_build")
@pytest.mark.parametrize("score", ["1e999", "NaN"])
def test_a_score_that_is_no_number_is_refused(cli, paper, score):
    (paper.folder / "reviews.jsonl").write_text(f'{{"score": {score}}}')
    done = cli("paper", paper.folder)
    assert (done.status, "reviews.jsonl:1: the line is no review record" in done.err) == (2, True)


@pytest.mark.usefixtures("clean_build")
def test_partial_evidence_is_unknown(paper):
    paper.cite("unknown", "unknown")
    paper.review(score=7)
    paper.experiment(registered="2026-12-25")
    names = ["verified", "none-fabricated", "hypothesis", "other-gates", "no-regression"]
    assert not_passed(checks(paper)) == dict.fromkeys(names, "unknown")


@pytest.mark.parametrize(
    ("old", "new", "verdict"), [("Bootstrap Methods", "Invented Methods", "unknown"), ("{Third}", "{3rd}", "pass")]
)
def test_a_result_holds_only_for_the_entry_that_was_checked(cli, paper, old, new, verdict):
    cli(
        "cite",
        "paper/refs.bib",
        "--offline",
        "--index",
        "paper/refs.bib",
        "--format=json",
        "-o",
        "paper/citations.json",
    )
    paper.replace("refs.bib", old, new)
    paper.append("paper.toml", 'stage = "draft"')
    assert checks(paper, "literature")["none-fabricated"].verdict == verdict


def test_the_command_that_is_advised_covers_every_bib_file(cli, paper):
    (paper.folder / "citations.json").unlink()
    paper.append("paper.toml", 'stage = "draft"')
    paper.write("more.bib", "@misc{more, title = {More}, author = {Ada Lind}}")
    paper.replace("main.tex", "{refs}", r"{refs,more}\nocite{more}")
    _, _, *args, _, report = shlex.split(checks(paper, "literature")["verified"].reason)
    cli(*args, "--offline", "--index", "paper/refs.bib", "--index", "paper/more.bib", "-o", report)
    assert checks(paper, "literature")["verified"].figure == 1


@pytest.mark.parametrize("call", [r"\input{\chosen}", r"\input\chosen", r"\InputIfFileExists{\chosen}{}{}"])
def test_an_input_that_cannot_be_followed_lets_no_claim_pass(paper, call):
    paper.append(RESULTS, call)
    assert {check.verdict for check in checks(paper, "claims").values()} == {"unknown"}


def test_uncited_entries_do_not_count(paper):
    paper.append("paper.toml", 'stage = "draft"')
    paper.append("refs.bib", "@misc{spare, title = {Spare}}")
    assert checks(paper, "literature")["references"].figure == 5
    paper.append(RESULTS, r"\nocite{*}")
    assert checks(paper, "literature")["references"].figure == 6


def test_the_trace_gets_an_ok_only_for_a_passed_gate(cli, paper, tmp_path):
    (paper.folder / "experiments.jsonl").unlink()
    status, out, _ = cli("paper", "paper", "--gate", "figures,experiment", "--trace", "t.jsonl", "--format", "json")
    report = json.loads(out)
    assert (status, report["version"], report["verdict"]) == (3, 1, "unknown")
    assert report["gates"]["figures"]["checks"]["tables"] == {"verdict": "pass", "figure": 1, "threshold": "at least 1"}
    events = [json.loads(line) for line in (tmp_path / "t.jsonl").read_text().splitlines()]
    assert [(each["name"], each["ok"]) for each in events] == [("experiment", False), ("figures", True)]


@pytest.mark.parametrize(("preset", "tables"), [("survey", 10), ("short", 5)])
def test_presets(cli, paper, preset, tables):
    (paper.folder / "paper.toml").unlink()
    status, out, _ = cli("paper", "paper/main.tex", "--gate", "figures", "--preset", preset)
    assert status == 1
    assert f"fail tables 1 (at least {tables})" in " ".join(out.split())


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("paper.toml", "\nmin-table = 1", "paper.toml:2: unknown setting `min-table`; did you mean `min-tables`?"),
        ("paper.toml", "min-recent = 40", "paper.toml:1: `min-recent` can't be 40"),
        ("paper.toml", "\n\nyear =\n", "paper.toml:3: not valid TOML"),
        ("paper.toml", 'main = "gone.tex"', "the main file `gone.tex` is not in this folder"),
        pytest.param("paper.toml", f'experiments = "{"a" * 300}"', "aaa: can't be read", id="long name"),
        ("other.tex", r"\documentclass{book}", r"main.tex and other.tex each have a \documentclass"),
        ("main.tex", r"% \documentclass{book}", r"no .tex file has a \documentclass"),
        (RESULTS, "\n\\input main", "results.tex:2: the inputs form a cycle: main.tex -> results.tex -> main.tex"),
        ("results/shuffle.json", '{\n"a": }', "shuffle.json:2: the results file is not valid JSON"),
        ("experiments.jsonl", '{"name": "a", "p_value": NaN}', "experiments.jsonl:1: the line is no experiment"),
        ("experiments.jsonl", '{"name": "a", "started": "noon"}', "experiments.jsonl:1: `noon` is not an ISO 8601"),
    ],
)
def test_bad_input_gets_a_clear_message(cli, paper, file, text, message):
    paper.write(file, text)
    status, out, err = cli("paper", paper.folder, "--gate", "claims", "--gate", "experiment")
    assert (status, out) == (2, "")
    assert message in err


@pytest.mark.parametrize(
    ("args", "message"),
    [(["."], "no .tex file"), (["gone"], "no such file"), ([".", "--gate", "style"], "no gate `style`")],
)
def test_bad_arguments(cli, args, message):
    status, _, err = cli("paper", *args)
    assert status == 2
    assert message in err
