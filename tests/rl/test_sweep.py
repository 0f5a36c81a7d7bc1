import subprocess
import sys
from pathlib import Path

import pytest

import skillspec
from tests.rl.common import RUNTIME, SKILLRUN, require, rows

require()

from skillspec.reference_impl.rl.policy import Policy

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
