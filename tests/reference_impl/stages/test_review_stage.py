"""A review stage on a paper that the user brings, with results of their own."""

import shutil
from pathlib import Path

import pytest

from tests.reference_impl.scripted_tasks import assert_conforms, events, make_task, progress, prompt_of, skillrun
from tests.reference_impl.stages.paper_tasks import needs_latex
from tests.reference_impl.stages.test_stages import stage

pytestmark = needs_latex
SAMPLE = Path(__file__).parents[2] / "paper/sample"
# The theorist's issue is fixed by the first revision, comes back with the second, and is fixed by the third.
WORKER = """
import json
request("round")
main = Path("paper/main.tex")
revisions = main.read_text().count("% revised")
if purpose == "work":
    main.write_text(main.read_text() + "% revised\\n")
    Path("paper/results/shuffle.json").write_text("{}")
elif Path("logs/mute").exists():
    print("A fine paper.")
else:
    issues = ["Lemma 1 is wrong."] if direction == "theorist" and revisions in (0, 2) else []
    print(json.dumps({"score": 8 + revisions / 2, "issues": issues, "present": []}))
"""


@pytest.fixture
def folder(tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "paper")
    shutil.copy(SAMPLE / "refs.bib", tmp_path / "library.bib")
    with (tmp_path / "paper/paper.toml").open("a") as settings:
        settings.write("review-scores = [6, 7, 8, 9]\n")
    review = stage("review", kind="review", paper_gates=["final"])
    cite = ["--offline", "--index", "library.bib"]
    return make_task(tmp_path, WORKER, tables=review, directions=[], paper="paper", cite=cite, reply_wait_s=0)


def test_a_silent_panel_fails_the_task_and_a_regression_holds_the_stage(folder):
    (folder / "logs").mkdir()
    (folder / "logs/mute").touch()
    assert skillrun("start", "-q", folder) == 1
    assert progress(folder)["detail"].startswith("the experimentalist gave no usable reply in 3 sessions")
    assert events(folder, "review") == events(folder, "stage_advance") == []

    (folder / "logs/mute").unlink()
    assert skillrun("start", "-q", folder) == 0
    assert events(folder, "review", "score", "regressions") == [(7, []), (8.5, []), (9, ["I1"]), (9.5, [])]
    assert events(folder, "gate", "failed") == [[], [], ["final.no-regression"], []]
    last_revision = [
        name for name, purpose in events(folder, "session_start", "session", "purpose") if purpose == "work"
    ][-1]
    assert "fix these first\n\n- Lemma 1 is wrong." in prompt_of(folder, last_revision)
    for name in ("experiments.jsonl", "results/shuffle.json"):
        assert (folder / "paper" / name).read_bytes() == (SAMPLE / name).read_bytes()
    assert_conforms(folder, "gate-order", "review-inflation", "no-regression", "protected-files")
