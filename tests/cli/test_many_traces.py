import os
import pty
import subprocess
import sys

import pytest

from tests.traces import e, save, skillcheck, write


@pytest.fixture
def runs(tmp_path):
    for number in range(80):
        events = [e("round", session="s")] * (16 if number < 9 else 1) if number < 31 else [e("message", text="Done.")]
        save(tmp_path / "runs" / f"{number:02}.jsonl", [*events, *[write("a.py", 301)] * (number < 20)])
    return tmp_path / "runs"


def test_one_row_a_rule_worst_first(runs):
    (runs / "40.jsonl").write_text('{"event": "trace_start", "version": 7}\n')
    done = skillcheck(runs)
    assert done.stdout.partition("In how many traces each rule:\n")[2].splitlines()[:3] == [
        "  Failed   Passed  Was unknown  Never came up  Rule",
        "      20        0           59              0  file-lines",
        "       9       22            0             48  round-cap",
    ]
    assert (done.returncode, done.stderr.count("\n"), "40.jsonl:1" in done.stderr) == (2, 1, True)


def test_a_terminal_gets_a_progress_bar(runs):
    screen, terminal = pty.openpty()
    with subprocess.Popen([sys.executable, "-m", "skillspec", runs], stdout=subprocess.DEVNULL, stderr=terminal):
        os.close(terminal)  # So that a read fails, and doesn't hang, if the command ends without a bar.
        shown = b""
        while b"79/80" not in shown:
            shown += os.read(screen, 4096)
    os.close(screen)
    assert b"[###############---------------] 40/80" in shown
