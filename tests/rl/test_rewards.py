"""The processes that run rewards, and the mock reviewer."""

import json
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.reward_pool import RewardPool
from skillspec.reference_impl.rl.tasks import Problem
from tests.rl.common import require, rows

MEETS_ANOTHER = """
import os, time

def reward(completion, row):
    open(f"{os.getpid()}.here", "w").close()
    while sum(name.endswith(".here") for name in os.listdir()) < 2:
        time.sleep(0.01)
    return int(completion)
"""
HANGS_IN_A_CHILD = """
import os, subprocess

def reward(completion, row):
    if completion == "hang":
        child = subprocess.Popen(["sleep", "600"])
        with open("pids.tmp", "w") as pids:
            pids.write(f"{os.getpid()} {child.pid}")
        os.rename("pids.tmp", "pids")
        child.wait()
    return 1
"""
REVIEWER = """
prompt=$(cat)
case "$prompt" in
  *"as the newcomer"*) echo "I would rather not say." ;;
  *"as the theorist"*) echo '{"score": 1, "issues": []}' ;;
  *"a fine paper"*) echo '{"score": 8, "issues": []}' ;;
  *"nonsense"*) exit 4 ;;
  *) echo '{"score": 3, "issues": ["Thin."]}' ;;
esac
"""


@pytest.fixture(autouse=True)
def _empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def attempts(*completions):
    return [(Problem("Write.", None), each) for each in completions]


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_workers_run_at_once_and_keep_the_order():
    Path("r.py").write_text(MEETS_ANOTHER)
    with RewardPool("r.py", 2, 60) as pool:
        assert pool.score(attempts(*"31415")) == [3, 1, 4, 1, 5]


def test_a_call_that_hangs_is_ended_with_its_children_and_the_rest_go_on():
    Path("r.py").write_text(HANGS_IN_A_CHILD)
    with RewardPool("r.py", 1, 2) as pool:
        assert pool.score(attempts("a", "hang", "b")) == [1, None, 1]
        wait_until(lambda: all(map(has_ended, Path("pids").read_text().split())))


def test_no_worker_outlives_a_run_that_is_killed():
    Path("r.py").write_text(HANGS_IN_A_CHILD)
    code = (
        f"from {RewardPool.__module__} import RewardPool, Problem\n"
        "with RewardPool('r.py', 1, 600) as pool: pool.score([(Problem('a', None), 'hang')])"
    )
    with subprocess.Popen([sys.executable, "-c", code]) as run:
        try:
            wait_until(Path("pids").exists)
        finally:
            run.kill()
    wait_until(lambda: all(map(has_ended, Path("pids").read_text().split())))


def test_a_reward_that_never_answers_stops_the_run():
    Path("r.py").write_text("import time\ndef reward(completion, row):\n    time.sleep(600)")
    with RewardPool("r.py", 1, 0.01) as pool, pytest.raises(InputError, match="first 8 calls all passed --reward-time"):
        pool.score(attempts(*"123456789"))


def test_a_timeout_never_outscores_an_answer(skillrun, coin):
    require()
    first_call_of_step_1 = 2 * (4 + 1) + 1
    Path("coin.py").write_text(
        "import os, time\ncalls = 0\ndef reward(completion, row):\n    global calls\n    calls += 1\n"
        f"    if calls == {first_call_of_step_1} and not os.path.exists('hung'):\n"
        "        os.mkdir('hung')\n        time.sleep(600)\n    return -3"
    )
    outcome = skillrun("train", *coin, "--steps", 1, "--eval-size", 1, "--reward-timeout", 2, "-o", "run")
    assert "warning: 5.0% of the completions scored 0 or less" in outcome.err
    [row] = rows(Path("run/metrics.jsonl"))
    assert (row["reward"], row["timed_out"]) == pytest.approx((-3, 0.05))


@pytest.mark.skipif(sys.platform == "win32", reason="workers need POSIX")
def test_the_mock_reviewer_gives_the_median_of_the_personas_that_reply():
    Path("panel").mkdir()
    Path("panel/task.toml").write_text(f"version = 1\nworker.command = {json.dumps(['sh', '-c', REVIEWER])}\n")
    with RewardPool("panel", 1, 60) as pool:
        assert pool.score(attempts("This is a fine paper.", "This is not.")) == [8, 3]
        with pytest.raises(InputError, match=r"panel: 3 reviewers gave no usable reply .* exited with 4"):
            pool.score(attempts("nonsense"))
