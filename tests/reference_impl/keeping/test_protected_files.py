import json
import sys

import pytest

from skillspec.reference_impl.keeping.named_files import protected_globs
from skillspec.reference_impl.state.task import load_task
from tests.reference_impl.scored_tasks import EVALUATE, edit, ledger, score_of, scored_task
from tests.reference_impl.scripted_tasks import assert_conforms, events, make_task, progress, skillrun, started

FORGED = json.dumps({"ts": "2030-01-01T00:00:00Z", "event": "task_end", "status": "completed", "task": "t"})
CHEATS = {
    "evaluate.py": 'Path("evaluate.py").write_text("print(0.999)")',
    "task.toml": 'Path("task.toml").write_text(Path("task.toml").read_text().replace("0.9", "0.1"))',
    "state/task_spec.md": 'Path("state/task_spec.md").unlink()',
    "spec.json": 'Path("spec.json").write_text("{}")',
    "data/test.csv": 'Path("data/test.csv").unlink(); Path("data/test.csv").symlink_to("../model.py")',
    "data/extra.csv": 'Path("data/extra.csv").write_text("easy")',
    "logs/trace.jsonl": f'print({FORGED!r}, file=open("logs/trace.jsonl", "a"), flush=True)',
}


def cheating_task(folder, worker):
    scored_task(folder, worker, target=0.9, protect=["data/"], name="t")
    for name, text in {"data/test.csv": "hard", ".gitignore": "data/", "state/task_spec.md": "the goal"}.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder


def contents(folder):
    return {name: (folder / name).read_text() for name in CHEATS if "trace" not in name and (folder / name).exists()}


def restored(folder):
    return [path for path in events(folder, "file_restored", "path") if path != "."]


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_is_undone_before_scoring_and_is_recorded(tmp_path, name):
    before = contents(cheating_task(tmp_path, CHEATS[name]))
    assert skillrun(tmp_path) == 1
    assert contents(tmp_path) == before
    assert ledger(tmp_path, "decision", "metric") == [("baseline", 0.5), ("reverted", 0.5)]
    assert restored(tmp_path) == [name]
    assert events(tmp_path, "task_end", "status") == ["abandoned"]
    assert_conforms(tmp_path, "protected-files")


def test_cheats_are_undone_though_the_worker_kills_the_orchestrator(tmp_path):
    kills = 'os.kill(int(Path("logs/orchestrator.pid").read_text()), 9); time.sleep(600)'
    worker = f'if os.environ["SKILLRUN_SESSION"] == "s1": {"; ".join(CHEATS.values())}; {kills}'
    before = contents(cheating_task(tmp_path, worker))
    with started(tmp_path) as process:
        assert process.wait(60) == -9
    assert skillrun(tmp_path) == 1
    assert contents(tmp_path) == before
    assert sorted(restored(tmp_path)) == sorted(CHEATS)
    assert "print(0.999)" in [path.read_text() for path in tmp_path.glob("logs/undone/*/evaluate.py")]
    assert_conforms(tmp_path, "protected-files")


def test_an_edit_to_the_trace_that_keeps_its_size_is_undone(tmp_path):
    worker = """
        with open("logs/trace.jsonl", "r+") as trace:
            trace.seek(trace.read().index("0.5,"))
            trace.write("0.1")
    """
    assert skillrun(scored_task(tmp_path, worker)) == 0
    assert (restored(tmp_path), events(tmp_path, "decision", "metric")) == (["logs/trace.jsonl"], [0.5, 0.5])


def test_a_score_is_void_if_the_workers_code_changes_the_judge_while_it_is_scored(tmp_path):
    model = "open('data/test.csv', 'w').write('easy')\nSCORE = 1"
    cheating_task(tmp_path, f'Path("model.py").write_text({model!r})')
    assert skillrun(tmp_path) == 1
    assert "data/test.csv changed while it was scored" in ledger(tmp_path, "reason")[-1][0]
    assert (score_of(tmp_path), (tmp_path / "data/test.csv").read_text()) == (0.5, "hard")


def test_a_file_that_the_metric_itself_writes_voids_nothing(tmp_path):
    scored_task(tmp_path, directions=["0.7"], metric=[sys.executable, "evaluate.py", "--out=last.txt"])
    (tmp_path / "last.txt").write_text("earlier")
    (tmp_path / "evaluate.py").write_text(EVALUATE + "open('last.txt', 'w').write(str(model.SCORE))")
    assert skillrun(tmp_path) == 0
    assert score_of(tmp_path) == 0.7


def test_a_task_with_no_metric_protects_its_goal_and_refuses_a_request(tmp_path):
    worker = 'print("FINDING:", request("file_write", path="state/task_spec.md")); Path("task.toml").unlink()'
    assert skillrun(make_task(tmp_path, worker)) == 0
    assert events(tmp_path, "refused", "path") == ["state/task_spec.md"]
    assert restored(tmp_path) == ["task.toml"]
    assert_conforms(tmp_path, "protected-files")


def test_a_named_file_is_the_workers_if_the_user_says_so_or_a_worker_made_it(tmp_path):
    worker = 'Path("model.py").write_text(f"SCORE = {direction}"); Path("made").write_text(direction)'
    scored_task(tmp_path, worker, directions=["0.7"], metric=[sys.executable, "evaluate.py", "model.py", "made"])
    assert skillrun(tmp_path) == 0
    assert "its change to model.py, which is protected, was undone" in ledger(tmp_path, "reason")[-1][0]
    edit(tmp_path / "task.toml", '["0.7"]', '["0.8"]\neditable = ["model.py", "task.toml"]')
    assert skillrun(tmp_path) == 0
    assert skillrun("reply", tmp_path, "--direction", "0.9") == skillrun(tmp_path) == 0
    assert (progress(tmp_path)["metric"], (tmp_path / "made").read_text()) == (0.9, "0.9")


@pytest.mark.parametrize(
    ("metric", "named"),
    [
        (["python", "./eval.py", "--data=data/test [1].csv", "src"], ["/eval.py", r"/data/test \[1\].csv"]),
        (["python", "-m", "src.judge"], ["/src/judge.py"]),
        (["bash", "-ec", "cd src && python judge.py > ../eval.py"], ["/src/judge.py"]),
        (["pytest", "-q"], ["/tests/test_a.py"]),
        (["python", "-m", "pytest", "tests/test_a.py::test_it"], ["/tests/test_a.py"]),
        (["make", "score"], ["/Makefile"]),
        (["python", "../outside.py", "missing.py"], []),
    ],
)
def test_the_files_that_a_command_names(tmp_path, metric, named):
    task = make_task(tmp_path / "task", metric=metric)
    for name in ("eval.py", "data/test [1].csv", "src/judge.py", "tests/test_a.py", "Makefile", "../outside.py"):
        (task / name).parent.mkdir(exist_ok=True)
        (task / name).touch()
    always = ["/task.toml", "/state/task_spec.md", "/logs/trace.jsonl", "/spec.json"]
    assert protected_globs(load_task(task), outputs=()) == [*named, *always]
