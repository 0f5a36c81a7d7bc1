import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from skillspec.reference_impl.processes import kill_leftovers, marker, run_command
from tests.reference_impl.sessions import is_alive, wait_until

linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")

# A child, one in a session of its own, and a double fork that drops the marker too.
FAMILY = """
sleep 600 & echo $! >> pids
setsid sleep 600 & echo $! >> pids
(env -i setsid sleep 600 & echo $! >> pids)
echo $$ >> pids
"""


def pids_in(folder):
    wait_until(lambda: (folder / "pids").exists() and (folder / "pids").read_text().count("\n") == 4)
    return [int(pid) for pid in (folder / "pids").read_text().split()]


def test_a_command_gets_its_variables_and_gives_its_output(tmp_path):
    done = run_command(["sh", "-c", "cat; printf in; echo $A >&2; exit 3"], tmp_path, env={"A": "b"})
    assert done == (3, "in", "b\n", False)


def test_a_signal_is_a_negative_status(tmp_path):
    assert run_command(["sh", "-c", "kill -TERM $$"], tmp_path).exit_code == -signal.SIGTERM


def test_a_broken_pipe_ends_a_writer_quietly(tmp_path):
    assert run_command(["sh", "-c", "yes | head -1"], tmp_path) == (0, "y\n", "", False)


@pytest.mark.parametrize("argv", [["no-such-program"], ["."], [""], [], ["a\0b"]])
def test_a_program_that_cannot_start(tmp_path, argv):
    done = run_command(argv, tmp_path)
    assert done.exit_code == 127
    assert "can't be started" in done.stderr


def test_a_flood_is_cut_to_its_end(tmp_path):
    done = run_command(["sh", "-c", "head -c 9000000 /dev/zero; echo end"], tmp_path)
    assert (len(done.stdout), done.stdout[-4:]) == (4 << 20, "end\n")


def test_a_timeout(tmp_path):
    done = run_command(["sleep", "600"], tmp_path, 0.1)
    assert done.timed_out
    assert not done.ok


@linux
def test_nothing_outlives_a_command(tmp_path):
    assert run_command(["sh", "-c", FAMILY], tmp_path).ok
    assert not any(map(is_alive, pids_in(tmp_path)))


@linux
def test_a_tree_dies_with_its_owner(tmp_path):
    code = "import sys; from skillspec.reference_impl.processes import *; run_command(sys.argv[1:], Path())"
    with subprocess.Popen([sys.executable, "-c", code, "sh", "-c", FAMILY + "wait"], cwd=tmp_path) as owner:
        try:
            pids = pids_in(tmp_path)
            assert all(map(is_alive, pids))
        finally:
            owner.kill()
    wait_until(lambda: not any(map(is_alive, pids)))


@linux
def test_the_marker_finds_what_a_killed_keeper_left(tmp_path):
    done = run_command(["sh", "-c", "setsid sleep 600 & echo $!; kill -9 $PPID; wait"], tmp_path)
    assert done.exit_code == -signal.SIGKILL
    assert not is_alive(int(done.stdout))


def test_leftovers_are_the_tasks_own(tmp_path):
    environments = [{marker(tmp_path): "1"}, {marker(tmp_path / "other"): "1"}, {}]
    processes = [subprocess.Popen(["sleep", "600"], env=os.environ | each) for each in environments]
    try:
        wait_until(lambda: marker(tmp_path) in psutil.Process(processes[0].pid).environ())
        assert kill_leftovers(tmp_path) == 1
        assert [each.poll() for each in processes] == [-signal.SIGKILL, None, None]
    finally:
        for each in processes:
            with each, suppress(OSError):
                each.kill()
