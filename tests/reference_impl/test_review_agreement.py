import json

import pytest

from skillspec.reference_impl.cli import main
from tests.shared_data import DATA, needs_data

HUMANS = [
    {"id": "a", "scores": [2, 4], "decision": "reject", "split": "train"},
    {"id": "b", "scores": [5, 5, 8], "decision": "accept", "split": "test"},
    {"id": 3, "scores": [9, 9], "decision": "accept", "split": "test"},
]
MINE = [{"id": "a", "score": 4, "decision": "Accept"}, {"id": "b", "score": 5}, {"id": "3", "score": 6}]


@pytest.fixture
def report(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(humans, scores, *args):
        for name, records in (("humans.jsonl", humans), ("mine.jsonl", scores)):
            (tmp_path / name).write_text("".join(json.dumps(each) + "\n" for each in records))
        return main(["review", "--report", "humans.jsonl", "mine.jsonl", *args]), *capsys.readouterr()

    return run


def test_figures_worked_out_on_paper(report):
    (result,) = json.loads(report(HUMANS, MINE, "--format", "json")[1])["comparisons"]
    mine = result["reviewers"]["mine"]
    assert result["human"]["proxy_mae"] == pytest.approx((2 + 2 + 0) / 3)
    assert result["constant"]["proxy_mae"] == pytest.approx((1 + 3 + 6) / 3)
    assert result["constant"]["pearson"] is None
    assert [mine["proxy_mae"], mine["mae"], mine["pearson"], mine["accuracy"]] == pytest.approx([5 / 3, 5 / 3, 1, 0])


def test_a_reviewer_meets_the_baselines_on_its_own_papers(report):
    scores = [{"id": "a", "reviewers": {"x\x1b": {"overall": 3}, "y": {"overall": None}}}]
    scores.append({"id": 3, "reviewers": {"y": {"overall": 9}}})
    status, out, _ = report(HUMANS, scores)
    rows = [(line.split()[0], line.split()[-1]) for line in out.splitlines()[:-1] if line]
    assert status == 0
    assert rows == [
        *[("Proxy", "paper"), ("2.000", "human"), ("1.000", "split"), ("1.000", r"x\x1b")],
        *[("Proxy", "paper"), ("0.000", "human"), ("6.000", "split"), ("0.000", "y")],
    ]


@pytest.mark.parametrize(
    ("humans", "scores", "args", "error"),
    [
        ([], MINE, [], "humans.jsonl: the file holds no paper"),
        ([{"id": "a", "scores": [2]}], MINE, [], "humans.jsonl:1: the line is no paper record"),
        (HUMANS, [*MINE, MINE[0]], [], "mine.jsonl:4: the paper `a` is already on line 1"),
        (HUMANS, [{"id": "z", "score": 1}], [], "mine.jsonl:1: the paper `z` is not in humans.jsonl"),
        (HUMANS, [{"id": "a", "score": float("nan")}], [], "mine.jsonl:1: the line is no score record"),
        (HUMANS, [{"id": "a", "rating": 1}], [], "mine.jsonl: no line has a `score`"),
        (HUMANS, MINE, ["--split", "dev"], "its splits are test and train"),
    ],
)
def test_unusable_input(report, humans, scores, args, error):
    status, _, err = report(humans, scores, *args)
    assert status == 2
    assert error in err


@needs_data
def test_it_reproduces_the_recorded_baselines(capsys):
    files = [str(DATA / "reviews" / name) for name in ("iclr2022_500.jsonl", "llm_scores.jsonl")]
    names = {"mae_n1": "proxy_mae", "mse_n1": "proxy_mse", "mae_n": "mae", "mse_n": "mse", "acc": "accuracy"}
    found = {}
    for split, args in (("test", ["--split", "test"]), ("all", [])):
        assert main(["review", "--report", *files, "--format", "json", *args]) == 0
        result = json.loads(capsys.readouterr().out)
        (each,) = result["comparisons"]
        rows = {f"human_{split}": each["human"], f"const_{split}": each["constant"], **each["reviewers"]}
        found |= {name: {"n": each["papers"], **row} for name, row in rows.items()}

    expected = json.loads((DATA / "reviews/baselines.json").read_text())
    assert result["constant_score"] == pytest.approx(expected.pop("train_mean"))
    assert found["const_all"]["accuracy"] == pytest.approx(expected.pop("always_reject_acc"))
    # The file doesn't say how its interval was drawn, so ours can only come close.
    interval = expected.pop("const_minus_human_test_ci95")
    assert found["const_test"]["minus_human_ci95"] == pytest.approx(interval, abs=0.01)
    assert set(found) == set(expected)
    for name, figures in expected.items():
        assert {key: round(found[name][names.get(key, key)], 4) for key in figures} == figures
