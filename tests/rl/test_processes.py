"""Runs in processes of their own, against a plain run."""

import os
import signal
import socket
import subprocess
import sys

import pytest

from tests.rl.common import RUNTIME, SKILLRUN, largest_gap, require, rows, weights

require()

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
    loopback = {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    done = subprocess.run(command, env=os.environ | loopback, capture_output=True, text=True, timeout=600, check=False)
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


def test_a_killed_and_resumed_run_matches_an_unbroken_one(skillrun, coin, tmp_path):
    options = [*coin, *DEMANDING, "--checkpoint-every", "3"]
    assert skillrun("train", *options, "-o", "whole").status == 0
    during_step_5 = 30 * (4 + 1) + 4 * 20 + 10
    command = [*SKILLRUN, "train", *RUNTIME, *options, "-o", "broken"]
    killed = subprocess.run(command, env=os.environ | {"KILL_AT_CALL": str(during_step_5)}, timeout=600, check=False)
    assert killed.returncode == -signal.SIGKILL

    assert "resuming after step 3" in skillrun("train", *options, "-o", "broken").err
    for name in ("model/model.safetensors", "metrics.jsonl", "result.json"):
        assert (tmp_path / "broken" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()
