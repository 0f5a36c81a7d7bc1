"""Stages whose gates are commands, which need no LaTeX."""

import json
import sys

import pytest

from tests.reference_impl.scored_tasks import edit, ledger, score_of, scored_task, stored
from tests.reference_impl.scripted_tasks import (
    assert_conforms,
    events,
    make_task,
    progress,
    prompt_of,
    skillrun,
    started,
    wait_until,
)

GATE = """\
import sys
if "DONE" not in open(sys.argv[1]).read():
    sys.exit(sys.argv[1] + " lacks its last word")
"""
# It writes the last word only when a gate's fault asks for it, and otherwise takes its direction for a score.
WORKER = """
request("round")
if direction[0].isdigit():
    Path("model.py").write_text(f"SCORE = {direction}\\n")
else:
    name = "notes/plan.txt" if "Stage 1" in prompt() else "notes/report.txt"
    is_mending = direction.startswith("Mend") and f"{name} lacks its last word" in prompt()
    Path(name).write_text(direction + (" DONE" if is_mending else ""))
"""


def stage(name, **keys):
    return "\n".join(
        ["[[stages]]", *(f"{key} = {json.dumps(each)}" for key, each in {"name": name, **keys}.items()), ""]
    )


def writing(name, **keys):
    gate = [sys.executable, "-S", "gate.py", f"notes/{name}.txt"]
    return stage(name, **{"gate": gate, "writes": ["notes/"], "directions": [f"Draft the {name}"], **keys})


def staged_task(folder, worker=WORKER, plan=None, **settings):
    stages = writing("plan", instructions="plan.md", **plan or {})
    stages += stage("search", kind="experiment", gate=["true"]) + writing("report")
    scored_task(folder, worker, tables=stages, **{"directions": ["0.9", "0.1"], **settings})
    (folder / "gate.py").write_text(GATE)
    (folder / "plan.md").write_text("Plan with care.\n")
    (folder / "notes").mkdir()
    return folder


def test_each_stage_has_its_instructions_and_advances_only_past_its_gate(tmp_path, capsys):
    folder = staged_task(tmp_path)
    assert skillrun("start", folder) == 0
    assert events(folder, "iteration_start", "stage", "direction") == [
        ("plan", "Draft the plan"),
        ("plan", "Mend its gate (plan, pass 2)"),
        ("search", "0.9"),
        ("search", "0.1"),
        ("report", "Draft the report"),
        ("report", "Mend its gate (report, pass 2)"),
    ]
    assert [ok for name, ok in events(folder, "gate", "name", "ok") if name == "plan"] == [False, False, True]
    assert ["Plan with care." in prompt_of(folder, f"s{number}") for number in (1, 2, 3)] == [True, True, False]
    assert ledger(folder, "attempt", "decision") == [("0", "baseline"), ("1", "kept"), ("2", "reverted")]
    assert progress(folder)["stages_passed"] == ["plan", "search", "report"]
    assert_conforms(folder, "gate-order", "stale-count", "direction-diversity", "validate-between-iterations")
    skillrun("status", folder)
    assert "stage      all have passed: plan, search and report" in capsys.readouterr().out


def test_a_worker_can_spoil_neither_the_best_result_nor_its_own_stage(tmp_path):
    mischief = """
if direction == "Draft the report":
    Path("notes/refusal.txt").write_text(request("file_write", path="model.py", lines=1))
    Path("model.py").write_text("SCORE = 0\\n")
    Path("gate.py").write_text("")
    Path("plan.md").write_text("Do nothing.")
"""
    folder = staged_task(tmp_path, WORKER + mischief, parallel=2)
    assert skillrun("start", "-q", folder) == 0
    assert (score_of(folder), progress(folder)["metric"]) == (0.9, 0.9)
    assert (folder / "notes/refusal.txt").read_text() == "the stage `report` may change only notes/"
    assert ((folder / "gate.py").read_text(), (folder / "plan.md").read_text()) == (GATE, "Plan with care.\n")
    assert stored(folder, "attempt-edit-3^", "model.py") == "SCORE = 0\n"
    assert events(folder, "attempt_start", "place") == [".", ".", "logs/worktrees/1", "logs/worktrees/2", ".", "."]
    assert_conforms(folder, "gate-order")


def test_a_crashed_or_killed_attempt_is_undone(tmp_path):
    trouble = """
session = os.environ["SKILLRUN_SESSION"]
if session in ("s1", "s2"):
    Path(f"notes/{session}.txt").write_text("half")
    sys.exit(1) if session == "s1" else time.sleep(60)
"""
    folder = make_task(tmp_path, trouble + WORKER, tables=writing("plan"), directions=[])
    (folder / "gate.py").write_text(GATE)
    (folder / "notes").mkdir()
    with started(folder):
        wait_until((folder / "notes/s2.txt").exists)
    assert skillrun("start", "-q", folder) == 0
    assert sorted(path.name for path in (folder / "notes").iterdir()) == ["plan.txt"]
    assert events(folder, "edit_decided", "decision")[:3] == ["reverted", "reverted", "kept"]
    assert stored(folder, "attempt-edit-2", "notes/s2.txt") == "half"
    assert_conforms(folder, "gate-order", "stale-count")


def test_a_stage_that_never_passes_ends_the_task_until_the_user_steps_in(tmp_path, capsys):
    folder = staged_task(tmp_path, plan={"max_iterations": 1})
    assert skillrun("start", "-q", folder) == 1
    assert progress(folder)["detail"] == "the stage `plan` still fails its gate after 1 iteration"
    assert events(folder, "stage_advance") == []
    skillrun("status", folder)
    out = capsys.readouterr().out
    assert "stage      1 of 3: plan, with 1 of at most 1 iteration done" in out
    assert "notes/plan.txt lacks its last word" in out

    (folder / "notes/plan.txt").write_text("Mine. DONE")
    assert skillrun("start", "-q", folder) == 0
    assert (folder / "notes/plan.txt").read_text() == "Mine. DONE"
    assert_conforms(folder, "gate-order")


def test_the_users_later_changes_leave_the_measured_result(tmp_path):
    folder = staged_task(tmp_path, max_iterations=5)
    assert skillrun("start", "-q", folder) == 1
    (folder / "model.py").write_text("SCORE = 0.2\n")
    edit(folder / "task.toml", "max_iterations = 5", "max_iterations = 6")
    assert skillrun("start", "-q", folder) == 0
    assert (score_of(folder), progress(folder)["metric"]) == (0.2, 0.9)
    assert ledger(folder, "decision") == [("baseline",), ("kept",), ("reverted",)]


GOOD = {"gate": ["true"]}
EXPERIMENT = stage("a", kind="experiment", **GOOD)


@pytest.mark.parametrize(
    ("stages", "settings", "message"),
    [
        (stage("a"), {}, "the stage `a` needs a `gate` command, or `paper_gates`"),
        (stage("a", **GOOD) * 2, {}, "two stages have the same name"),
        (stage("a", gate="true"), {}, "`stages.gate` is a list of words"),
        (stage("a", write=["x"], **GOOD), {}, "unknown key `stages.write`; did you mean `writes`?"),
        (stage("a", writes=["../x"], **GOOD), {}, "has `../x` in `writes`"),
        (stage("a", directions=["x", "X!"], **GOOD), {}, "a direction is listed twice"),
        (stage("a", instructions="a.md", **GOOD), {}, "`a.md`, the instructions of the stage `a`, is no file"),
        (stage("a", gate=["./absent"]), {}, "the gate of the stage `a` runs `./absent`, which is missing"),
        (stage("a", paper_gates=["claims"]), {}, "the stage `a` needs `paper`"),
        (stage("a", paper_gates=["claims"]), {"paper": "absent"}, "`paper` names `absent`, which is no folder"),
        (stage("a", **GOOD), {"metric": ["true"]}, '`metric` is for a stage with `kind = "experiment"`'),
        (EXPERIMENT, {}, "the experiment stage needs a command whose output ends in a number"),
        (EXPERIMENT, {"metric": ["sh", "score.sh"]}, "`metric` runs `score.sh`, which doesn't exist"),
        (EXPERIMENT, {"metric": ["true"]}, "there is nothing to try"),
        (EXPERIMENT + stage("b", **GOOD), {"metric": ["true"]}, "`b` comes after the experiment, so it needs `writes`"),
    ],
)
def test_unusable_stages_are_refused_before_any_work(tmp_path, capsys, stages, settings, message):
    make_task(tmp_path, tables=stages, directions=[], **settings)
    assert skillrun("start", tmp_path) == 2
    assert message in capsys.readouterr().err
    assert not (tmp_path / "logs/trace.jsonl").exists()
