"""No worker may mend a generated table or plot, so each must pass the gates whatever was measured."""

import json
import re

import pytest

from skillspec.compiler.skills import bundled_skill
from skillspec.paper.gates import run_gates
from skillspec.reference_impl.paper.floats import floats_of
from skillspec.reference_impl.paper.results import results_of
from skillspec.reference_impl.state.fold import State
from skillspec.reference_impl.state.limits import Limits
from tests.reference_impl.stages.paper_tasks import needs_latex

TIME = "2026-01-01T00:00:00Z"
PREAMBLE = r"""\documentclass[twocolumn]{article}\usepackage{graphicx}
\newcommand{\result}[2]{#2}\newcommand{\given}[1]{#1}\begin{document}"""


def results(search, trials, *, higher_is_better=True):
    """`search` has the baseline's score and then each attempt's. `trials` has a list for some attempts."""
    state, best, sign = State(Limits.of(bundled_skill().spec)), None, 1 if higher_is_better else -1

    def apply(event, **fields):
        state.apply({"event": event, "ts": TIME, **{key: each for key, each in fields.items() if each is not None}})

    for number, metric in enumerate(search):
        about = {"attempt": str(number), "commit": "c", "direction": "TODO: 50% of $x_1$", "iteration": number}
        is_gain = metric is not None and (best is None or sign * metric > sign * best)
        best, word = (metric, "kept") if is_gain else (best, "reverted")
        if number:
            apply("attempt_start", place=".", **about)
        apply(
            "decision",
            decision=word if number else "baseline",
            metric=metric,
            higher_is_better=higher_is_better,
            **about,
        )
    for number, metrics in trials.items():
        apply("hypothesis", attempt=str(number))
        for metric in metrics:
            apply("trial", attempt=str(number), metric=metric, detail="it crashed")
    return results_of(state)


CASES = {
    "nothing beats the baseline": lambda: results([0, 0, None], {0: [0, 0, 0]}),
    "no baseline": lambda: results([None, -12345.6], {1: [-12345.6, None, -12000, -13000]}),
    "a tiny loss": lambda: results(
        [3e-7, 1e-7], {0: [3e-7, 4e-7, 2e-7], 1: [1e-7, 5e-7, 2e-7]}, higher_is_better=False
    ),
    "nearly equal": lambda: results([0.999991, 0.999993], {0: [0.999991] * 3, 1: [0.999993] * 3}),
    "a long search": lambda: results([1e9 * (at % 7 + at) for at in range(301)], {0: range(30), 300: [3e11] * 30}),
}


@needs_latex
def test_the_floats_build_and_their_numbers_are_bound(tmp_path):
    lines = [PREAMBLE]
    for number, make in enumerate(CASES.values()):
        found = make()
        (tmp_path / f"case{number}.json").write_text(json.dumps(found))
        for name, text in floats_of(found).items():
            own = re.sub(r"\\(result|label)\{", rf"\g<0>case{number}:", text)
            (tmp_path / f"{number}{name}").write_text(own)
            lines.append(rf"\input{{{number}{name}}}\clearpage")
    (tmp_path / "main.tex").write_text("\n".join([*lines, r"\end{document}"]))
    (tmp_path / "paper.toml").write_text('results = ["case*.json"]\n')
    gates = run_gates(tmp_path).gates
    checks = {**gates["structure"].checks, **gates["claims"].checks, "clean-pdf": gates["final"].checks["clean-pdf"]}
    assert {name: check for name, check in checks.items() if check.verdict != "pass"} == {}


@pytest.mark.parametrize(
    ("case", "caveat"),
    [
        ("nothing beats the baseline", "No attempt beat the baseline."),
        ("no baseline", r"further trials that gave no number: \result{best.failed}{1}"),
        ("a tiny loss", "The trials do not confirm a gain."),
        ("nearly equal", "Each repeat gave the same value"),
    ],
)
def test_the_table_of_results_says_what_the_trials_do_not_show(case, caveat):
    assert caveat in floats_of(CASES[case]())["table-results.tex"]


def test_a_gain_is_positive_when_a_loss_falls():
    gain = results([5, 2], {0: [4, 5, 6], 1: [1, 2, 3]}, higher_is_better=False)["gain"]
    margin = 4.303 * (2 / 3) ** 0.5
    assert gain == pytest.approx({"mean": 3, "low": 3 - margin, "high": 3 + margin, "confirmed": False})
