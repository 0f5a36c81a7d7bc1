import errno
import itertools
import os
import resource
import signal

import psutil
import pytest

from skillspec.core.errors import InputError
from skillspec.reference_impl.orchestration.orchestrator import Orchestrator
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.journal import Journal, read_trace
from skillspec.reference_impl.state.task import load_task
from skillspec.reference_impl.workers.session import Outcome
from tests.reference_impl.scripted_tasks import (
    FINDER,
    assert_conforms,
    breaches,
    events,
    findings,
    make_task,
    progress,
    skillrun,
    started,
    wait_until,
)

PAUSES = """
    request("round")
    request("finding", text=f"{direction} in {os.environ['SKILLRUN_SESSION']}")
    request("finding", text=f"{direction} works")
    if os.environ["SKILLRUN_SESSION"] == "s2":
        Path("notes.txt").write_text("x\\n" * LINES)
        Path("logs/pid.tmp").write_text(str(os.getpid()))
        os.rename("logs/pid.tmp", "logs/pid")
        time.sleep(600)
"""


@pytest.mark.parametrize(("number", "status"), [(signal.SIGKILL, -9), (signal.SIGTERM, 143), (signal.SIGINT, 130)])
def test_a_signal_loses_and_doubles_no_finding(tmp_path, number, status, capsys):
    make_task(tmp_path, PAUSES.replace("LINES", "3"), directions=["a", "b"])
    with started(tmp_path) as process:
        wait_until((tmp_path / "logs/pid").exists)
        worker = psutil.Process(int((tmp_path / "logs/pid").read_text()))
        process.send_signal(number)
        assert (process.wait(60), process.stderr.read()) == (status, "")
    skillrun("status", tmp_path)
    assert "not running" in capsys.readouterr().out
    for name in (".progress.json.7.tmp", ".notes.tmp"):
        (tmp_path / "state" / name).touch()
    assert skillrun(tmp_path) == 0
    assert [path.name for path in tmp_path.glob("state/.*")] == [".notes.tmp"]
    assert not worker.is_running() or worker.status() == psutil.STATUS_ZOMBIE
    assert findings(tmp_path) == ["a in s1", "a works", "b in s2", "b works", "b in s3"]
    assert_conforms(tmp_path, "fresh-session", "direction-diversity", "report-alive")


def test_a_second_orchestrator_is_refused_and_a_crash_hides_no_breach(tmp_path, capsys):
    make_task(tmp_path, PAUSES.replace("LINES", "301"), directions=["a", "b"])
    with started(tmp_path):
        wait_until((tmp_path / "logs/pid").exists)
        assert skillrun(tmp_path) == 2
        assert "another orchestrator is running this task" in capsys.readouterr().err
    with (tmp_path / "logs/trace.jsonl").open("a") as trace:
        trace.write('{"event": "iteration_end", "itera')
    assert skillrun(tmp_path) == 0
    assert breaches(tmp_path) == [("file-lines", "notes.txt is at 301 lines; the cap is 300")]


def test_a_full_disk_ends_the_run_cleanly_and_loses_nothing(tmp_path):
    worker = FINDER + "; report('message', text='x' * 9000)"
    make_task(tmp_path, worker, directions=[*"abcd"], interval_s=60)
    room = (tmp_path / "spec.json").stat().st_size + 1000  # The spec is protected, and so is copied.
    with started(tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))) as process:
        assert process.wait(60) == 2
        assert process.stderr.read().endswith("trace.jsonl: can't be written: File too large\n")
    written = (tmp_path / "logs/trace.jsonl").read_bytes()
    assert written.endswith(b"}\n")
    assert events(tmp_path, "finding")
    assert skillrun(tmp_path) == 0
    assert (tmp_path / "logs/trace.jsonl").read_bytes().startswith(written)
    assert findings(tmp_path) == [f"{each} works" for each in "abcd"]
    assert_conforms(tmp_path)


def test_the_run_recovers_from_a_failure_of_each_write_in_turn(tmp_path, monkeypatch):
    def runner(config, assignment, budget, host):
        host.record({"event": "session_start", "source": "orchestrator", "session": assignment.session})
        (assignment.folder / "notes.txt").write_text("x\n" * assignment.iteration)
        if assignment.iteration == 2:
            host.record({"event": "external_failure", "id": "db", "recoverable": False})
        host.record({"event": "session_end", "source": "orchestrator", "session": assignment.session})
        return Outcome(findings=[{"text": "early" if assignment.iteration < 4 else "late"}], rounds=1)

    def fsync(descriptor):
        if next(writes) == fails_at:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    monkeypatch.setattr("skillspec.reference_impl.orchestration.orchestrator.kill_leftovers", lambda folder: 0)
    limits = {"human-flag": {"stale_count": 2}}
    for fails_at in itertools.count():
        folder = make_task(tmp_path / str(fails_at), directions=[*"abcd"], limits=limits, reply_wait_s=0, interval_s=60)
        writes, task = itertools.count(), load_task(folder)
        try:
            Orchestrator(Run(task, runner=runner)).run_to_end()
        except (InputError, OSError):
            assert Orchestrator(Run(task, runner=runner)).run_to_end() == "completed"
        else:
            break
        assert (findings(folder), progress(folder)["status"]) == (["early", "late"], "completed")
        assert events(folder, "iteration_end", "stale_count") == [0, 1, 2, 0]
        assert (len(events(folder, "pivot")), len(events(folder, "human_flag"))) == (1, 1)
        assert_conforms(folder, "forced-pivot", "human-flag", "escalation")
    assert fails_at > 60


def test_a_trace_from_elsewhere_is_refused(tmp_path, capsys):
    make_task(tmp_path)
    Journal(tmp_path, "t", "orchestrator").emit("iteration_start")
    assert skillrun(tmp_path) == 2
    assert "a `iteration_start` event is not one that skillrun wrote" in capsys.readouterr().err
    assert [each["event"] for each in read_trace(tmp_path)] == ["trace_start", "iteration_start"]
