import pytest

from skillspec.reference_impl.cli import main
from tests.conftest import Outcome
from tests.rl.common import RUNTIME


@pytest.fixture
def skillrun(capsys, monkeypatch, tmp_path):
    """Run `skillrun` in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(name, *args):
        status = main([name, *RUNTIME, *map(str, args)])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def cluster():
    from skillspec.reference_impl.rl.cluster import join
    from skillspec.reference_impl.rl.settings import Runtime, Settings
    from tests.rl.common import DEVICE

    with join(Settings(), Runtime(device=DEVICE, precision="fp32", deterministic=DEVICE != "cpu")) as joined:
        yield joined


@pytest.fixture
def coin(tmp_path):
    """Options for a task that needs no warm start: its reward is a hash, which varies within every group."""
    rows = "".join(f'{{"prompt": "{number * 37}+{number}="}}\n' for number in range(30))
    (tmp_path / "prompts.jsonl").write_text(rows)
    (tmp_path / "coin.py").write_text(COIN)
    own = ["--prompts", str(tmp_path / "prompts.jsonl"), "--reward", str(tmp_path / "coin.py")]
    return [*own, "--warm-accuracy", "0", "--max-tokens", "6", "--batch", "5", "--group", "4"]


COIN = """\
import os
import signal
import time
import zlib

PROPOSAL_PROMPT = "+"
calls = 0


def reward(completion, row):
    global calls
    calls += 1
    if calls == int(os.environ.get("KILL_AT_CALL", 0)):
        os.kill(os.getppid(), signal.SIGKILL)
        time.sleep(60)
    return zlib.crc32((row["prompt"] + completion).encode()) % 3 == 0


def parse_proposal(text):
    return {"prompt": text[:3] + "="} if text[:3].isdigit() else None
"""
