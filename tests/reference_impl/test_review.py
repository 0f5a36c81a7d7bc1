import fcntl
import json
import shutil
import subprocess
import sys
from pathlib import Path

import msgspec
import pytest

import skillspec
from skillspec.paper.gates import run_gates
from skillspec.reference_impl.cli import main
from skillspec.reference_impl.review import loop
from skillspec.reference_impl.review.history import History
from skillspec.reference_impl.review.host import ReviewHost
from skillspec.reference_impl.review.panel import PERSONAS, read_reply
from skillspec.reference_impl.state.journal import read_trace
from skillspec.reference_impl.state.task import load_task
from tests.paper.conftest import Paper

RULES = ["gate-order", "review-inflation", "no-regression"]
needs_latex = pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")


class Folder:
    def __init__(self, path):
        self.path, self.trace = path, path / "review/logs/trace.jsonl"
        self.paper = Paper(Path(shutil.copytree(Path(__file__).parents[1] / "paper/sample", path / "paper")))
        self.paper.cite()
        command = json.dumps([sys.executable, "-I", "-S", str(Path(__file__).with_name("review_worker.py"))])
        (path / "task.toml").write_text(f"version = 1\n[worker]\ncommand = {command}\n")

    def script(self, *rounds, **more):
        rounds = [each if isinstance(each, dict) else {"all": each} for each in rounds]
        (self.path / "script.json").write_text(json.dumps({"rounds": rounds, **more}))

    def run(self, *args):
        return main(["review", str(self.path), *args])

    def events(self, name, field):
        return [each[field] for each in read_trace(self.path / "review") if each["event"] == name]

    def calls(self, field):
        return [json.loads(line)[field] for line in (self.path / "calls.jsonl").read_text().splitlines()]


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


@pytest.fixture
def no_build(monkeypatch):
    """Only the gates that need no LaTeX."""
    monkeypatch.setattr(loop, "run_gates", lambda paper, reviews: run_gates(paper, ["figures", "claims"]))


@needs_latex
def test_a_regression_holds_the_stage_until_it_is_fixed(folder, capsys):
    folder.script(
        {"all": 8, "theorist": {"score": 2, "issues": ["Lemma 1 is \x1b[31mwrong."]}},
        7.5,
        {"all": 10, "theorist": {"score": 2, "issues": [], "present": ["I1"]}},
        9.5,
    )
    folder.paper.append("paper.toml", "review-scores = [6, 7, 8, 9.5]")
    assert folder.run() == 0
    assert folder.events("review", "score") == [7, 7.5, 9, 9.5]
    assert folder.events("review", "regressions") == [[], [], ["I1"], []]
    out = capsys.readouterr().out
    assert out.splitlines()[:-1] == [
        "round 1: 7, capped from 8 (8 2 8 8 8); 1 open issue",
        "  phase 1 passed",
        "  phase 2 passed",
        "round 2: 7.5 (7.5 7.5 7.5 7.5 7.5); 0 open issues",
        "round 3: 9, capped from 10 (10 2 10 10 10); 1 open issue",
        r"  came back: I1 Lemma 1 is \x1b[31mwrong.",
        "  gates not passed: final",
        "round 4: 9.5 (9.5 9.5 9.5 9.5 9.5); 0 open issues",
        "  phase 3 passed",
        "  phase 4 passed",
        "The loop stopped after 4 rounds: the score reached the target.",
    ]
    assert "come back: fix these first\n\n- Lemma 1" in folder.calls("prompt")[17]
    report = skillspec.check(folder.trace, require=RULES)
    assert (report.exit_status, report.findings) == (0, [])
    assert [report.rules[rule].checked for rule in RULES] == [4, 4, 4]


def test_a_failing_gate_blocks_every_stage(folder, no_build):
    folder.paper.append("sections/method.tex", "A groundbreaking method.")
    folder.script(9)
    assert folder.run() == 1
    assert folder.events("review", "score") == [7, 8.5]
    assert folder.events("stage_advance", "passed") == []
    assert "groundbreaking" in folder.calls("prompt")[5]


def test_reviewers_get_fresh_sessions_and_see_nothing_of_the_round(folder, no_build):
    folder.script({"all": 6.25, "experimentalist": {"score": 6.25, "issues": ["No baseline."]}}, 6.25)
    assert folder.run("--max-rounds", "2") == 0
    assert folder.calls("role") == [*PERSONAS, "reviser", *PERSONAS]
    assert len(set(folder.calls("session"))) == 11
    assert ["No baseline." in prompt for prompt in folder.calls("prompt")] == [False] * 5 + [True] * 6
    assert not any("6.25" in prompt for prompt in folder.calls("prompt"))
    assert folder.events("review_stop", "reason") == ["rounds"]


def test_the_caps_are_the_skills(folder, no_build):
    rule = {"id": "review-inflation", "kind": "protocol", "severity": "error"}
    spec = {
        "version": 1,
        "name": "s",
        "unchecked": [],
        "rules": [{**rule, "params": {"max_first": 5, "max_rise": 0.2}}],
    }
    (folder.path / "spec.json").write_text(json.dumps(spec))
    (folder.path / "task.toml").write_text('skill = "spec.json"\n' + (folder.path / "task.toml").read_text())
    folder.script(9)
    folder.run()
    assert folder.events("review", "score") == [5, 5.2, 5.4]
    assert folder.events("review_stop", "reason") == ["plateau"]


def play(folder, *rounds):
    """Each round is a score for all, and the fields of some personas' replies."""
    history, limits = History(), load_task(folder.path).limits
    for score, replies in rounds:
        for persona in PERSONAS:
            reply = {"score": score, "issues": [], **replies.get(persona, {})}
            history.apply({"event": "persona_review", "persona": persona, "draft": "d", **reply})
        history.apply({"event": "review", **msgspec.to_builtins(history.next_round("d", limits))})
    return history


@pytest.mark.parametrize(
    ("scores", "reason"),
    [
        ([7, 8.5], "target"),
        ([7, 8.4], None),
        ([6.1, 6.4], None),
        ([6.1, 6.4, 6.1], "plateau"),
        ([6, 6.1, 5.5, 5.6], None),
        ([5, 6] * 5 + [5], None),
        ([5, 6] * 6, "rounds"),
    ],
)
def test_stopping_rules(folder, scores, reason):
    assert play(folder, *((score, {}) for score in scores)).reason_to_stop(8.5, 12) == reason


@pytest.mark.parametrize(
    ("replies", "regressions"),
    [
        ({"theorist": {"issues": ["no  PROOF"]}}, ["I1"]),
        ({name: {"present": ["I1"]} for name in ("newcomer", "synthesizer")}, []),
        ({name: {"present": ["I1"]} for name in ("newcomer", "synthesizer", "perfectionist")}, ["I1"]),
    ],
)
def test_an_issue_comes_back_by_its_author_or_a_majority(folder, replies, regressions):
    history = play(folder, (6, {"theorist": {"issues": ["No proof."]}}), (6, {}), (6, replies), (6, replies))
    assert [each.regressions for each in history.rounds] == [[], [], regressions, regressions]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("I give it 8/10.", "no JSON object"),
        ('{"score": 8, "issues": [', "no JSON object"),
        ('{"score": 11, "issues": [], "present": []}', "<= 10"),
        ('{"score": NaN, "issues": [], "present": []}', "got `str`"),
        ('{"score": true, "issues": [], "present": []}', "got `bool`"),
        ('{"score": 3} or {"score": 8, "issues": [], "present": []}', "different scores"),
        ('{"score": 8, "issues": []}', 'no "present"'),
        ('{"score": 8, "issues": [], "present": ["I9"]}', "no earlier issue"),
    ],
)
def test_an_unusable_reply_gives_no_score(text, cause):
    with pytest.raises(ValueError, match=cause):
        read_reply(text, {"I1": "No proof."})


def test_three_unusable_replies_stop_the_loop_and_a_rerun_asks_only_the_rest(folder, no_build, capsys):
    folder.script(6, raw=dict.fromkeys("234", "About 9, I think."))
    assert folder.run("--max-rounds", "1") == 2
    assert "the theorist gave no usable reply in 3 sessions" in capsys.readouterr().err
    assert folder.events("review", "score") == []
    assert folder.run("--max-rounds", "1") == 0
    assert folder.calls("role")[4:] == list(PERSONAS)[1:]
    assert folder.events("review", "score") == [6]


@pytest.mark.parametrize("call", ["3", "6"])
def test_it_resumes_after_a_kill_and_a_torn_line(folder, no_build, call):
    folder.script(9, kill_at=call)
    code = "import os; from skillspec.reference_impl import cli; from skillspec.reference_impl.review import loop; "
    code += "real = loop.run_gates; loop.run_gates = lambda paper, reviews: real(paper, ['figures']); "
    code += "open('pid', 'w').write(str(os.getpid())); cli.main(['review', '.'])"
    assert subprocess.run([sys.executable, "-c", code], cwd=folder.path, capture_output=True).returncode == -9
    with folder.trace.open("a") as trace:
        trace.write('{"event": "rev')
    assert folder.run() == 0
    assert folder.events("review", "score") == [7, 8.5]
    assert len(folder.calls("role")) == 12
    assert skillspec.check(folder.trace, require=RULES).exit_status == 0


def test_a_stopped_loop_starts_again_only_for_a_changed_paper(folder, no_build):
    folder.script(9)
    assert [folder.run(), folder.run()] == [0, 0]
    assert (len(folder.calls("role")), folder.events("stage_advance", "passed")) == (11, [1, 2, 3, 4])
    folder.paper.append("main.tex", "% by hand")
    assert folder.run() == 0
    assert folder.events("review", "score") == [7, 8.5, 9]


@pytest.mark.parametrize("role", ["reviser", "theorist"])
def test_no_session_can_lower_the_gates(folder, no_build, role):
    folder.paper.append("sections/method.tex", "A groundbreaking method.")
    before = (folder.path / "paper/paper.toml").read_text()
    folder.script(9, writes={role: {"paper/paper.toml": before + "banned-phrases = []\n"}})
    assert folder.run() == 1
    assert (folder.path / "paper/paper.toml").read_text() == before


@pytest.mark.parametrize(
    ("more", "error"),
    [
        ({"reviser_fails": "no key"}, "the revision failed: the worker exited with 1: no key"),
        ({"writes": {"theorist": {"paper/sections/method.tex": ""}}}, "the paper changed while the theorist"),
    ],
)
def test_a_worker_that_misbehaves_stops_the_loop(folder, no_build, capsys, more, error):
    folder.script(6, **more)
    assert folder.run() == 2
    assert error in capsys.readouterr().err


@pytest.mark.parametrize(
    ("may_write", "event", "is_refused"),
    [
        (True, {"event": "ask_user"}, True),
        (True, {"event": "message", "final": True, "text": "Shall I go on?"}, True),
        (True, {"event": "file_write", "path": "paper/paper.toml"}, True),
        (True, {"event": "file_write", "path": "paper/main.tex", "lines": 301}, True),
        (True, {"event": "file_write", "path": "paper/refs.bib", "lines": 301}, False),
        (True, {"event": "file_write", "path": "paper/main.tex", "lines": 300}, False),
        (False, {"event": "file_write", "path": "paper/main.tex", "lines": 3}, True),
    ],
)
def test_requests(folder, may_write, event, is_refused):
    assert bool(ReviewHost(load_task(folder.path).limits, print, may_write=may_write).permit(event)) == is_refused


def test_unusable_input(folder, capsys):
    (folder.path / "review").mkdir()
    with (folder.path / "review/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert folder.run() == 2
    papers = (folder.path.parent, folder.path / "review", folder.path / "x")
    assert [folder.run("--paper", str(path)) for path in papers] == [2] * 3
    causes = ["is running here", "must be inside", "no .tex file", "no such folder"]
    assert all(cause in line for cause, line in zip(causes, capsys.readouterr().err.splitlines(), strict=True))
