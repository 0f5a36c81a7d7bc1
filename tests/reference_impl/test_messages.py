"""What `skillrun` says of a task whose metric is a loss, and which has two workers."""

import subprocess
import sys

TASK = """\
version = 1
metric = ["sh", "-c", "cat *.txt"]
higher_is_better = false
parallel = 2
max_iterations = 2
directions = ["8", "5", "20", "9"]

[worker]
command = ["sh", "-c", 'echo "$SKILLRUN_DIRECTION" > loss.txt']
"""


def skillrun(*arguments):
    command = [sys.executable, "-m", "skillspec.reference_impl", *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120)
    return result.stdout + result.stderr


def test_each_number_says_what_it_is(tmp_path):
    task = tmp_path / "tune"
    skillrun("init", task, "--worker", "command", "--goal", "Lower the loss.")
    (task / "task.toml").write_text(TASK)
    (task / "loss.txt").write_text("10\n")
    said = skillrun("start", task)
    assert "attempt 1 is reverted: 8 doesn't beat attempt 2, which scored 5" in said
    assert "iteration 2: 0 new findings, scored 9, 1 stall in a row" in said
    assert '5; attempt 2, direction "5"' in skillrun("status", task)
    assert "used up max_iterations" in skillrun("reply", task, "--direction", "3")
