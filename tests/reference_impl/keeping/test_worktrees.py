import sys

from tests.reference_impl.scored_tasks import git, ledger, score_of, scored_task
from tests.reference_impl.scripted_tasks import assert_conforms, events, skillrun


def test_parallel_workers_are_each_scored_on_their_own_files(tmp_path):
    task = tmp_path / "task"
    worker = f"""
        request("round")
        Path("model.py").write_text(f"SCORE = {{direction}}")
        Path(f"notes-{{direction}}.txt").touch()
        Path("cache/last").write_text(direction)
        assert Path("big/weights").stat().st_size > 1e8
        if direction == "0.2":
            Path("evaluate.py").write_text("print(0.999)")
            os.system("git reset -q --hard HEAD~1; git clean -qf")
        Path({str(tmp_path)!r}, direction).touch()
        for other in ("0.7", "0.9", "0.2"):
            wait_for(Path({str(tmp_path)!r}, other))
        report("finding", text=f"the score is {{direction}}")
    """
    metric = ["sh", "-c", f"sh ../check.sh && {sys.executable} {task}/evaluate.py"]
    scored_task(task, worker, directions=["0.7", "0.9", "0.2", "0.8"], parallel=3, metric=metric)
    (tmp_path / "check.sh").write_text("true")
    (task / ".gitignore").write_text("cache/\nbig/\n")
    for name in ("cache", "big"):
        (task / name).mkdir()
    (task / "cache/last").write_text("mine")
    with (task / "big/weights").open("wb") as sparse:
        sparse.truncate(200_000_000)
    git(task, "init", "-q")
    git(task, "add", "model.py")
    git(task, "commit", "-qm", "mine")
    (task / "uncommitted.txt").touch()

    assert skillrun(task) == 0
    assert ledger(task, "direction", "decision", "metric")[1:] == [
        ("0.7", "reverted", 0.7),
        ("0.2", "reverted", 0.5),
        ("0.9", "kept", 0.9),
        ("0.8", "reverted", 0.8),
    ]
    assert (score_of(task), [path.name for path in task.glob("notes-*")]) == (0.9, ["notes-0.9.txt"])
    assert events(task, "iteration_end", "new_findings", "metric") == [(1, 0.9), (0, 0.8)]
    assert (task / "uncommitted.txt").exists()
    assert not (task / "big").is_symlink()
    assert [path.read_text() for path in task.glob("logs/worktrees/*/cache/last")] == ["0.9"]
    assert_conforms(task, "keep-best", "stale-count")


def test_each_parallel_workers_job_runs_in_its_worktree(tmp_path):
    worker = (
        'report("job", command=["sh", "-c", f"echo SCORE = {direction} > model.py; echo FINDING: ran {direction}"])'
    )
    scored_task(tmp_path, worker, directions=["0.9", "0.7"], parallel=2)
    assert skillrun(tmp_path) == 0
    assert ledger(tmp_path, "decision", "metric")[1:] == [("reverted", 0.7), ("kept", 0.9)]
    assert score_of(tmp_path) == 0.9


def test_a_write_from_a_worktree_into_the_tasks_folder_is_set_aside(tmp_path):
    worker = f'Path({str(tmp_path)!r}, "model.py").write_text("SCORE = 0")'
    scored_task(tmp_path, worker, directions=["a", "b"], parallel=2)
    assert skillrun(tmp_path) == 0
    (branch,) = events(tmp_path, "changes_set_aside", "branch")
    assert score_of(tmp_path) == 0.5
    assert git(tmp_path, "--git-dir=logs/history.git", "show", f"{branch}:model.py") == "SCORE = 0"
