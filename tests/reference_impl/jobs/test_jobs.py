import pytest

from tests.reference_impl.jobs.cluster import SLURM, Cluster
from tests.reference_impl.scripted_tasks import (
    assert_conforms,
    events,
    findings,
    make_task,
    prompt_of,
    python,
    skillrun,
    started,
    wait_until,
)

EXPERIMENT = python("open('data'); print('FINDING: the loss is 0.3')")
REPAIRS = f"""
    report("job", command={EXPERIMENT!r}) if purpose == "work" else Path("data").touch()
"""
WAITS = python("import os, time\nwhile not os.path.exists('go'): time.sleep(0.02)\nprint('FINDING: done')")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    pytest.importorskip("submitit")
    return Cluster(tmp_path / "bin", monkeypatch)


@pytest.fixture
def slurm(cluster):
    return SLURM


@pytest.mark.parametrize("backend", ["local", "slurm"])
def test_a_failed_job_is_diagnosed_and_submitted_again(tmp_path, backend, request):
    task = make_task(tmp_path / "t", REPAIRS, tables=request.getfixturevalue("slurm") if backend == "slurm" else "")
    assert skillrun(task) == 0
    assert events(task, "job_end", "job", "ok") == [("1.1.1", False), ("1.1.2", True)]
    assert "FileNotFoundError" in prompt_of(task, "s2")
    assert findings(task) == ["the loss is 0.3"]
    assert_conforms(task, "job-polling")


def test_a_job_that_keeps_failing_is_taken_to_a_person(tmp_path):
    worker = f'report("job", command={WAITS!r} if purpose == "work" else "no-such-program; touch pwned")'
    make_task(tmp_path, worker, tables="[jobs]\nattempts = 2\ntimeout_s = 0.5")
    assert skillrun(tmp_path) == 0
    assert events(tmp_path, "job_end", "detail") == ["ran out of time", "exited with status 127"]
    assert events(tmp_path, "job_submit", "argv")[1] == ["no-such-program;", "touch", "pwned"]
    assert_conforms(tmp_path, "job-polling", "escalation")


@pytest.mark.parametrize(("backend", "submissions"), [("local", 2), ("slurm", 1)])
def test_after_a_crash_a_local_job_runs_again_and_a_slurm_job_is_found(tmp_path, backend, submissions, request):
    tables = request.getfixturevalue("slurm") if backend == "slurm" else ""
    task = make_task(tmp_path / "t", f'report("job", command={WAITS!r})', tables=tables)
    try:
        with started(task):
            wait_until(lambda: len(events(task, "job_poll")) > 1)
    finally:
        (task / "go").touch()
    assert skillrun(task) == 0
    assert (len(events(task, "job_submit")), len(events(task, "session_start"))) == (submissions, 1)
    assert findings(task) == ["done"]
    assert_conforms(task, "job-polling")


def test_a_submission_that_slurm_rejects_is_a_failed_job_and_the_task_goes_on(tmp_path, slurm):
    (tmp_path / "bin/sbatch").write_text("#!/bin/sh\necho 'invalid partition' >&2; exit 1\n")
    task = make_task(tmp_path / "t", REPAIRS, directions=["a", "b"], tables=slurm + "\nattempts = 2")
    assert skillrun(task) == 0
    assert events(task, "job_end", "job") == ["1.1.1", "1.1.2", "2.1.1", "2.1.2"]
    assert "invalid partition" in prompt_of(task, "s2")
    assert_conforms(task, "escalation")


def slurm_task(tmp_path, command, tables=""):
    worker = f'if purpose == "work": report("job", command={command!r})'
    return make_task(tmp_path / "t", worker, tables=f"{SLURM}\n{tables}", notify=["true"], reply_wait_s=0)


def test_a_job_that_may_yet_run_is_waited_for(tmp_path, cluster):
    """Its first run is preempted, and leaves a status of -15."""
    waiting = ["CONFIGURING", "SUSPENDED", "STOPPED", "RESIZING", "SIGNALING", "COMPLETING", "REQUEUED"]
    waiting += ["REQUEUE_HOLD", "SPECIAL_EXIT", "RESV_DEL_HOLD", "STAGE_OUT", "PENDING", "A_NEW_STATE"]
    cluster.script(squeue=["AFTER_ONE_RUN", *waiting, *["UNREACHABLE"] * 3, "RUN_AGAIN"])
    cluster.script(sacct=["PREEMPTED", "NODE_FAIL"])
    task = slurm_task(tmp_path, ["sh", "-c", "test -e ran || { touch ran; kill $$; }; echo FINDING: done"])
    assert skillrun(task) == 0
    assert (events(task, "job_end", "ok"), findings(task), cluster.cancelled()) == ([True], ["done"], [])


@pytest.mark.parametrize(
    ("squeue", "sacct", "detail", "cause"),
    [
        ("TIMEOUT", "", "ran out of time", "TIMEOUT"),
        ("PREEMPTED", "", "exited with status 1", "PREEMPTED"),
        ("FORGOTTEN", "CANCELLED by 1000", "exited with status 1", "CANCELLED"),
    ],
)
def test_a_job_that_slurm_ended_has_failed_whatever_it_returned(tmp_path, cluster, squeue, sacct, detail, cause):
    cluster.script(squeue=["AFTER_ONE_RUN", squeue], sacct=[sacct])
    task = slurm_task(tmp_path, python("print('FINDING: half done')"), "attempts = 1")
    skillrun(task)
    ((said, output),) = events(task, "job_end", "detail", "output")
    assert (said, findings(task)) == (detail, [])
    assert output.endswith(f"Slurm ended the job as {cause}")
    assert cluster.cancelled() == events(task, "job_submit", "slurm_id")


def test_a_job_is_gone_before_it_is_submitted_again(tmp_path, cluster):
    task = slurm_task(tmp_path, WAITS, "attempts = 2\ntimeout_s = 0.5")
    skillrun(task)
    assert events(task, "job_end", "detail") == ["ran out of time"] * 2
    assert cluster.calls("sbatch", "scancel") == ["sbatch", "scancel", "sbatch", "scancel"]


@pytest.mark.parametrize("squeue", ["FORGOTTEN", "UNREACHABLE"])
def test_where_slurm_has_nothing_to_say_a_success_counts(tmp_path, cluster, squeue):
    cluster.script(squeue=["AFTER_ONE_RUN", *[squeue] * 3])
    task = slurm_task(tmp_path, python("import os; os.write(1, b'\\xff\\nFINDING: done')"))
    assert skillrun(task) == 0
    assert findings(task) == ["done"]
    (script,) = task.glob("logs/slurm/*_submission.sh")
    assert "#SBATCH --signal=USR2@0\n" in script.read_text()
