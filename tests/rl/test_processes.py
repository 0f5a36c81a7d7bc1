"""Runs in processes of their own, against a plain run."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.rl.common import DEVICE, RUNTIME, SKILLRUN, largest_gap, require, rows, weights

require("peft")

import torch

from skillspec.reference_impl.rl import checkpoint
from tests.rl.launch import LOOPBACK, launch, train

needs_a_device_each = pytest.mark.skipif(DEVICE != "cpu" and torch.cuda.device_count() < 2, reason="needs two GPUs")
# Everything that has state or spans the batch.
DEMANDING = ["--steps", "8", "--kl", "0.1", "--noise", "0.2", "--loss", "dapo", "--updates", "2", "--self-play"]
LEAVES_THE_GROUP = """
import weakref, torch
from skillspec.reference_impl.rl.cluster import join
from skillspec.reference_impl.rl.settings import Runtime, Settings

with join(Settings(), Runtime(device="cpu")) as cluster:
    group = weakref.ref(torch.distributed.group.WORLD)
    torch.optim.AdamW([torch.nn.Parameter(torch.ones(1))])
    cluster.wait()
print(f"freed={group() is None}")
"""


def torchrun(*args):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1"]
    command = [*launcher, f"--master-port={port}", *args]
    done = subprocess.run(command, env=os.environ | LOOPBACK, capture_output=True, text=True, timeout=600, check=False)
    assert done.returncode == 0, done.stderr
    return done


def test_the_group_and_its_threads_end_before_python_does(tmp_path):
    (tmp_path / "leave.py").write_text(LEAVES_THE_GROUP)
    assert torchrun(tmp_path / "leave.py").stdout.count("freed=True") == 2


def test_two_processes_match_one(skillrun, coin, tmp_path, record_property):
    assert skillrun("train", *coin, *DEMANDING, "-o", "one").status == 0
    done = torchrun(*SKILLRUN[1:], "train", *RUNTIME, *coin, *DEMANDING, "-o", "two")
    assert done.stdout.count("Held-out pass@1") == 1

    one, two = tmp_path / "one", tmp_path / "two"
    assert rows(two / "metrics.jsonl") == [pytest.approx(row, abs=1e-5) for row in rows(one / "metrics.jsonl")]
    assert any(row["proposer_reward"] for row in rows(one / "metrics.jsonl"))
    record_property("weight_gap", largest_gap(weights(one), weights(two)))
    assert largest_gap(weights(one), weights(two)) < 1e-5
    assert (one / "result.json").read_text() == (two / "result.json").read_text()


@needs_a_device_each
def test_a_sharded_run_matches_one_process_which_can_resume_it(skillrun, coin, tmp_path):
    options = [*coin, *DEMANDING, "--loss", "simpo", "--batch", "3", "--group", "2", "--eval-size", "1"]
    assert skillrun("train", *options, "-o", "one").status == 0
    assert launch(2, train, *options, "--shard", "--steps", "6", "-o", "two") == [0, 0]
    assert "resuming after step 6" in skillrun("train", *options, "-o", "two").err

    one, two = tmp_path / "one", tmp_path / "two"
    assert rows(two / "metrics.jsonl") == [pytest.approx(row, abs=1e-5) for row in rows(one / "metrics.jsonl")]
    assert any(0 < row["paired"] < 0.5 for row in rows(one / "metrics.jsonl")[:6])  # One process had no pair.
    assert largest_gap(weights(one), weights(two)) < 1e-5


@pytest.mark.parametrize(
    ("processes", "mode"),
    [
        pytest.param(1, [], id="plain"),
        pytest.param(1, ["--lora-rank", "4"], id="lora"),
        pytest.param(1, ["--loss", "simpo"], id="simpo"),
        pytest.param(1, ["--recompute", "--accumulate", "3", "--sample-batch", "12"], id="in-pieces"),
        pytest.param(2, ["--shard", "--precision", "bf16"], id="sharded", marks=needs_a_device_each),
    ],
)
def test_a_killed_and_resumed_run_matches_an_unbroken_one(coin, tmp_path, monkeypatch, processes, mode):
    monkeypatch.chdir(tmp_path)
    options = [*coin, *DEMANDING, "--steps", "4", "--batch", "4", "--eval-size", "2", "--checkpoint-every", "2", *mode]
    assert launch(processes, train, *options, "-o", "whole") == [0] * processes
    during_step_4 = (2 * 2 * (4 + 1) + 3 * 16) // processes + 2
    statuses = launch(processes, train, *options, "-o", "broken", env={"KILL_AT_CALL": str(during_step_4)})
    assert -signal.SIGKILL in statuses
    assert len(rows(tmp_path / "broken/metrics.jsonl")) == 3
    assert len(checkpoint.read(tmp_path / "broken/checkpoint.safetensors")[0].history) == 2

    assert launch(processes, train, *options, "-o", "broken") == [0] * processes
    for name in ("model/model.safetensors", "metrics.jsonl", "samples.jsonl", "result.json"):
        assert (tmp_path / "broken" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
