import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import skillspec
from tests.rl.common import RUNTIME, SKILLRUN, require, rows

require()

from skillspec.reference_impl.rl.comparisons import compare
from skillspec.reference_impl.rl.plot import plot
from skillspec.reference_impl.rl.policy import Policy
from skillspec.reference_impl.rl.tables import tables

SCORES = ["train_before", "train_after", "heldout_before", "heldout_after"]
GRID = ["--noise", "0,0.45", "--kl", "0,0.04", "--seeds", "1,2", "--steps", "2"]
RESULTS = Path("out/results.jsonl")


def test_a_sweep_writes_a_row_for_each_run_a_table_and_a_plot(skillrun, coin):
    outcome = skillrun("sweep", *coin, *GRID, "--output", "out")
    found = rows(RESULTS)
    expected = [(noise, kl, seed) for noise in (0, 0.45) for kl in (0, 0.04) for seed in (1, 2)]
    assert [(row["noise"], row["kl"], row["seed"]) for row in found] == expected
    assert all(0 <= row[name] <= 1 for row in found for name in SCORES)
    assert len({(row["seed"], row["train_before"]) for row in found}) == 2
    assert outcome.out.startswith(Path("out/table.md").read_text(encoding="utf-8"))
    assert "[8/8] noise0.45-kl0.04-seed2: held-out pass@1" in outcome.err
    assert Path("out/plot.png").read_bytes().startswith(b"\x89PNG")

    assert ({row["warm_seed"] for row in found}, len(list(Path("out/base").iterdir()))) == ({1}, 1)
    assert outcome.err.count("scoring the starting model") == 2
    after = {(row["noise"], row["kl"], row["seed"]): 100 * row["train_after"] for row in found}
    document = json.loads(Path("out/comparisons.json").read_text())
    paired = [each for each in document["comparisons"] if each["score"] == "train"]
    assert (document["shared_start"], len(paired)) == (True, 4)
    for each in paired:
        cell = {"noise": each["noise"], "kl": each["kl"]}
        control = cell | {each["factor"]: each["against"]}
        expected = [after[*cell.values(), seed] - after[*control.values(), seed] for seed in (1, 2)]
        assert each["differences"] == pytest.approx(expected)


def test_train_repeats_a_run_of_a_sweep(skillrun, coin):
    skillrun("sweep", *coin, *GRID, "--kl", 0, "--seeds", 2, "--warm-seed", 7, "-o", "out")
    skillrun("train", *coin, "--steps", 2, "--noise", 0.45, "--seed", 2, "--warm-seed", 7, "-o", "one")
    for name in ("result.json", "model/model.safetensors"):
        assert Path("one", name).read_bytes() == Path("out/runs/noise0.45-kl0.0-seed2", name).read_bytes()


def test_a_folder_keeps_its_start(skillrun, coin):
    one_cell = [*coin, "--noise", 0, "--kl", 0, "--steps", 1, "-o", "out"]
    skillrun("sweep", *one_cell, "--seeds", 1, "--warm-seed", 7)
    assert "All runs share one starting model" in skillrun("sweep", *one_cell, "--seeds", 2).out
    assert [(row["seed"], row["warm_seed"]) for row in rows(RESULTS)] == [(1, 7), (2, 7)]
    refused = skillrun("sweep", *one_cell, "--warm-seed", "each")
    assert (refused.status, "it was made with --warm-seed 7, not each" in refused.err) == (2, True)


@pytest.mark.parametrize("is_finished", [True, False])
def test_a_folder_whose_seeds_have_their_own_starts_goes_on_that_way(skillrun, coin, is_finished):
    one_cell = [*coin, "--noise", 0, "--kl", 0, "--steps", 1, "-o", "out"]
    skillrun("sweep", *one_cell, "--seeds", 2, "--warm-seed", "each")
    path = Path("out/runs/noise0.0-kl0.0-seed2/result.json")
    stored = json.loads(path.read_text())
    del stored["settings"]["warm_seed"], stored["caps"]  # The first release stored neither.
    path.write_text(json.dumps(stored))
    if not is_finished:
        path.unlink()
        shutil.rmtree(path.with_name("model"))

    assert "Each seed has its own warm start" in skillrun("sweep", *one_cell).out
    assert [(row["seed"], row["warm_seed"]) for row in rows(RESULTS)] == [(1, 1), (2, 2), (3, 3)]
    assert len(list(Path("out/base").iterdir())) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--warm-seed", "all"], "Invalid value for '--warm-seed'"),
        (["--warm-seed", 1, "--model", "other"], "--warm-seed is for the tiny model"),
    ],
)
def test_an_unusable_start_is_refused(skillrun, options, message):
    outcome = skillrun("sweep", *options, "-o", "out")
    assert (outcome.status, message in outcome.err, Path("out").exists()) == (2, True, False)


def runs(noise, kl, gains):
    """A row for each seed, from 1, whose every score gains so many points."""
    found = []
    for seed, gain in enumerate(gains, 1):
        row = {"noise": noise, "kl": kl, "seed": seed, "warm_seed": 1}
        for name in ("train", "heldout", "heldout_greedy"):
            row |= {f"{name}_before": 0.4, f"{name}_after": 0.4 + gain / 100}
        found.append(row)
    return found


# The seeds are far apart, so only pairing shows the effects. For three pairs p = 1 - t / sqrt(t² + 2).
KNOWN = [
    *runs(0, 0, [10, 30, 50]),
    *runs(0.1, 0, [8, 27, 46]),
    *runs(0.3, 0, [-9, 10, 29, 99]),
    *runs(0, 0.04, [9, 31, 53]),
    *runs(0.3, 0.04, [-4]),
]


def test_the_table_says_which_differences_exclude_zero():
    assert tables(KNOWN).partition("column.\n\n")[2] == (
        "|                 Comparison | Pairs | Held-out pass@1 | Training pass@1 | Held-out greedy |\n"
        "| -------------------------: | ----: | --------------: | --------------: | --------------: |\n"
        "|    ε 0.1 against 0 at KL 0 |     3 |   -3.0 ± 2.5 *  |   -3.0 ± 2.5 *  |   -3.0 ± 2.5 *  |\n"
        "|    ε 0.3 against 0 at KL 0 |     3 |  -20.0 ± 2.5 ** |  -20.0 ± 2.5 ** |  -20.0 ± 2.5 ** |\n"
        "| ε 0.3 against 0 at KL 0.04 |     1 |        -13.0    |        -13.0    |        -13.0    |\n"
        "|   KL 0.04 against 0 at ε 0 |     3 |   +1.0 ± 5.0    |   +1.0 ± 5.0    |   +1.0 ± 5.0    |\n"
        "| KL 0.04 against 0 at ε 0.3 |     1 |         +5.0    |         +5.0    |         +5.0    |\n"
        "\nIn held-out pass@1:\n\n"
        "- Lower, even after the correction: ε 0.3 against 0 at KL 0.\n"
        "- Lower, but not after the correction: ε 0.1 against 0 at KL 0.\n"
        "- There is no interval, which takes two seeds with different results: ε 0.3 against 0 at KL 0.04; KL\n"
        "  0.04 against 0 at ε 0.3.\n"
        "- The interval includes 0, so no difference is shown: KL 0.04 against 0 at ε 0.\n"
        "\nAll runs share one starting model, so the intervals hold for that model and these problems only.\n"
    )
    assert plot(KNOWN).startswith(b"\x89PNG")


def test_the_p_values_are_students_with_holms_correction():
    tested = [each for each in compare(KNOWN)["heldout"] if each.interval]
    exact = [1 - t / (t**2 + 2) ** 0.5 for t in (3 * 3**0.5, 20 * 3**0.5, 3**0.5 / 2)]
    assert [each.p for each in tested] == pytest.approx(exact)
    assert [each.p_holm for each in tested] == pytest.approx([2 * exact[0], 3 * exact[1], exact[2]])


def test_seeds_that_tie_prove_nothing():
    [found] = compare([*runs(0, 0, [10, 30]), *runs(0.3, 0, [5, 25])])["heldout"]
    assert (found.mean, found.interval, found.excludes_zero) == (pytest.approx(-5), None, False)


def test_without_an_effect_few_sweeps_claim_one():
    rng, sweeps, starred, corrected = random.Random(0), 200, 0, 0
    grid = [(noise, kl) for noise in (0, 0.15, 0.3, 0.45) for kl in (0, 0.04)]
    for _ in range(sweeps):
        family = compare([row for cell in grid for row in runs(*cell, [rng.gauss() for _ in range(5)])])["heldout"]
        starred += any(each.excludes_zero for each in family)
        corrected += any(each.survives_correction for each in family)
    assert corrected / sweeps < 0.08 < 0.25 < starred / sweeps


def test_an_interrupted_sweep_does_only_what_is_left(skillrun, coin, monkeypatch):
    options, steps, logprobs = [*coin, *GRID, "--kl", 0, "--checkpoint-every", 1], [], Policy.logprobs
    assert skillrun("sweep", *options, "-o", "whole").status == 0

    def interrupted(*args):
        steps.append(args)
        if len(steps) == 6:
            raise KeyboardInterrupt
        return logprobs(*args)

    monkeypatch.setattr(Policy, "logprobs", interrupted)
    assert (skillrun("sweep", *options, "-o", "out").status, len(rows(RESULTS))) == (130, 2)
    assert (skillrun("sweep", *options, "-o", "out").status, len(steps)) == (0, 4 * 2 + 1)
    assert RESULTS.read_text() == Path("whole/results.jsonl").read_text()
    assert "it was made with --steps 2, not 3" in skillrun("sweep", *options, "--steps", 3, "-o", "out").err


def test_the_orchestrator_runs_a_sweep_and_leaves_a_conforming_trace(coin, tmp_path):
    task = tmp_path / "task"
    example = [sys.executable, "-m", "skillspec.reference_impl.rl.example"]
    subprocess.run([*example, "init", task, *RUNTIME, *coin, *GRID], check=True, timeout=600)
    subprocess.run([*SKILLRUN, "start", task], check=True, timeout=600)

    assert len(rows(task / "sweep/results.jsonl")) == 8
    findings = [row["text"].partition(",")[0] for row in rows(task / "state/findings.jsonl")]
    assert findings == [f"At noise {noise} and KL weight {kl}" for noise in (0, 0.45) for kl in (0, 0.04)]
    trace = rows(task / "logs/trace.jsonl")
    assert [row["ok"] for row in trace if row["event"] == "job_end"] == [True, True]
    assert [row["metric"] for row in trace if row["event"] == "iteration_end"] == pytest.approx([4, 8])
    assert [row["status"] for row in trace if row["event"] == "task_end"] == ["completed"]
    skillspec.check(task, require=["job-polling"]).assert_ok()
