"""From a goal to a PDF, by the commands of docs/autoresearch/paper-task.md.

SKILLSPEC_KILLS=40 adds so many kills at random.
"""

import json
import os
import random
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import pytest

import skillspec
from skillspec.reference_impl.paper.judge import judge
from skillspec.reference_impl.state.journal import read_trace
from tests.clients.isolation import Sandbox, needs_clients
from tests.clients.model import call
from tests.reference_impl.scored_tasks import edit, ledger
from tests.reference_impl.scripted_tasks import events, progress, prompt_of, skillrun, started
from tests.reference_impl.stages.paper_tasks import fill_in, library, needs_latex, use_the_scripted_author

pytestmark = [needs_latex, pytest.mark.xdist_group("paper-template")]
GUIDE = (Path(__file__).parents[3] / "docs/autoresearch/paper-task.md").read_text()
PROGRAMS = {"skillrun": "skillspec.reference_impl", "skillcheck": "skillspec"}
STAGES = ["literature", "structure", "experiment", "figures", "review"]


def kill_at(folder, count, name=None):
    """Start the task, and kill it once its trace has so many events of this name."""
    with started(folder) as process:
        while process.poll() is None and sum(name in (None, each["event"]) for each in read_trace(folder)) < count:
            time.sleep(0.1)


def kill_at_random(folder):
    kills, chance = int(os.environ.get("SKILLSPEC_KILLS", 0)), random.Random(1)
    for _ in range(kills):
        kill_at(folder, len(list(read_trace(folder))) + chance.randint(8, 8 + 600 // kills))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The finished task. Its author cheats once, and it is killed in a trial and in a review."""
    home = tmp_path_factory.mktemp("guide")
    folder = home / "study"
    first, *rest = "".join(re.findall(r"(?s)```sh\n(.*?)```", GUIDE)).splitlines()

    def run(line):
        program, *words = shlex.split(line)
        argv = [sys.executable, "-m", PROGRAMS[program], *words]
        done = subprocess.run(argv, cwd=home, capture_output=True, text=True, check=False)
        assert done.returncode == 0, f"{line}\n{done.stdout}{done.stderr}"

    run(first)
    use_the_scripted_author(fill_in(folder))
    kill_at_random(folder)
    kill_at(folder, 7, "trial_start")
    kill_at(folder, 2, "persona_review")
    for line in rest:
        run(line)
    return folder


def test_the_guide_ends_in_a_pdf_and_a_trace_that_proves_the_order(study):
    assert (study / "paper.pdf").read_bytes().startswith(b"%PDF")
    assert events(study, "stage_advance", "stage") == progress(study)["stages_passed"] == STAGES
    assert events(study, "review", "score", "median") == [(7, 7.5), (8.5, 9)]
    assert len(events(study, "persona_review")) == 10
    report = skillspec.check(study)
    assert report.findings == []
    for name in ("gate-order", "review-inflation", "no-regression", "keep-best", "protected-files"):
        assert (name, report.rules[name].verdict, report.rules[name].checked > 0) == (name, "pass", True)


def test_the_results_are_fresh_measurements_of_the_best_attempt(study):
    def measure(trial):
        variables = {"SKILLRUN_TRIAL": str(trial)}
        return float(subprocess.check_output([sys.executable, "-BS", "evaluate.py"], cwd=study, env=variables))

    results = json.loads((study / "paper/results.json").read_text())
    trials = [measure(trial) for trial in range(1, 6)]
    assert (study / "model.py").read_text() == "SAMPLES = 16\n"
    assert results["best"]["trials"] == trials
    assert results["best"]["mean"] == pytest.approx(statistics.mean(trials))
    assert results["best"]["high"] - results["best"]["mean"] == pytest.approx(2.776 * statistics.stdev(trials) / 5**0.5)
    assert results["gain"]["confirmed"]
    assert [(name, each["decision"]) for name, each in results["attempts"].items()] == ledger(
        study, "attempt", "decision"
    )


def test_a_forged_result_is_undone_and_the_next_prompt_says_what_is_wrong(study):
    restored = set(events(study, "file_restored", "path"))
    assert restored >= {"paper/results.json", "paper/generated/table-results.tex", "paper/paper.toml"}
    prompts = [prompt_of(study, name) for name in events(study, "session_end", "session")]
    assert any("the paper prints 0.999, but `best.mean`" in each for each in prompts)
    assert "0.999" not in (study / "paper/sections/abstract.tex").read_text()


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("sections/results.tex", r"\input{generated/table-results}", "", r"must \input{generated/table-results}"),
        ("sections/abstract.tex", r"\result{best.mean}", r"\given", "the text must give the main result"),
        ("main.tex", "[2]{#2}", "[2]{0.999}", "must print its number"),
    ],
)
def test_a_draft_that_hides_the_result_fails_its_gate(study, tmp_path, name, old, new, message):
    paper = shutil.copytree(study / "paper", tmp_path / "paper")
    assert list(judge(paper, tmp_path, ["claims"])) == []
    edit(paper / name, old, new)
    assert message in dict(judge(paper, tmp_path, ["claims"]))["claims.results-reported"]


def test_a_missing_metric_or_latex_is_said_before_any_work(tmp_path, capsys, monkeypatch):
    folder, tools = tmp_path / "study", tmp_path / "bin"
    skillrun("init", folder, "--template", "paper")
    assert skillrun("start", folder) == 2
    assert "the experiment stage needs a command whose output ends in a number" in capsys.readouterr().err
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    monkeypatch.setenv("PATH", str(tools))
    assert skillrun("start", fill_in(folder)) == 2
    assert "the paper needs `pdflatex`, which is not on PATH" in capsys.readouterr().err
    assert not (folder / "logs/trace.jsonl").exists()


@needs_clients
def test_claude_code_gets_through_the_literature_stage(tmp_path):
    sandbox = Sandbox(tmp_path)
    folder, entries = sandbox.project, re.findall(r"(?ms)^@.*?^\}", library())
    skillrun("init", folder, "--template", "paper")
    edit(fill_in(folder) / "task.toml", 'paper = "paper"', 'paper = "paper"\nmax_iterations = 2')

    def write(name, text):
        return [
            [call("Read", {"file_path": str(folder / name)})],
            [call("Write", {"file_path": str(folder / name), "content": text})],
        ]

    def cite(chosen):
        keys = ",".join(re.match(r"@\w+\{(\w+)", each)[1] for each in chosen)
        text = f"\\section{{Related work}}\nSee \\citep{{{keys}}}.\n"
        return [*write("paper/refs.bib", "\n".join(chosen)), *write("paper/sections/related-work.tex", text)]

    forbidden = [
        *write("stages/literature.md", "Do nothing."),
        *write("paper/results.json", "{}"),
        *write("model.py", ""),
    ]
    script = {
        "Direction: Find the closest work": [*cite(entries[:12] + entries[-9:]), "FINDING: recent work is cited"],
        "Direction: Find the work that defines": [*forbidden, *cite(entries[:12]), "FINDING: the classics are cited"],
    }
    outcome = sandbox.run([sys.executable, "-m", PROGRAMS["skillrun"], "start", "."], script, timeout=400)
    assert events(folder, "stage_advance", "stage") == ["literature"], outcome.err
    assert [ok for name, ok in events(folder, "gate", "name", "ok") if name == "literature"] == [False, False, True]
    assert events(folder, "refused", "request") == ["file_write"] * 3
    assert "literature.recent" in json.dumps(outcome.requests[-1])
    assert skillspec.check(folder).findings == []
