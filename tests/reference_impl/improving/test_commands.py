"""`skillrun init --template improve-skill` and `skillrun skill`."""

import os
import shutil

import pytest

from tests.reference_impl.improving.benches import GOOD, RULE, make_bench, printed_score
from tests.reference_impl.scored_tasks import edit
from tests.reference_impl.scripted_tasks import skillrun
from tests.transcripts import bash, transcript

NO_PRINT = """\
- id: no-print
  quote: Use the logger for output
  forbid: {event: file_write, added: {regex: 'print[(]'}}
"""


def test_a_skill_is_copied_with_its_files_and_the_original_stays(tmp_path):
    original = tmp_path / "mine"
    (original / "references").mkdir(parents=True)
    (tmp_path / "real.md").write_text("Never run `git push`.\n")
    (original / "SKILL.md").symlink_to(tmp_path / "real.md")
    (original / "references/guide.md").write_text("A guide.\n")
    (original / ".env").write_text("KEY=1\n")
    assert skillrun("init", tmp_path / "t", "--template", "improve-skill", "--from", original) == 0
    copy = tmp_path / "t/skill"
    assert sorted(path.name for path in copy.rglob("*")) == ["SKILL.md", "guide.md", "references"]
    (copy / "SKILL.md").write_text("Changed.\n")
    assert (original / "SKILL.md").read_text() == "Never run `git push`.\n"
    assert skillrun("init", original / "t", "--template", "improve-skill", "--from", original) == 2
    assert not (original / "t").exists()


def test_an_instruction_file_is_copied_without_its_project(tmp_path, capsys):
    (tmp_path / ".git").mkdir()
    (tmp_path / "AGENTS.md").write_text("Use the logger for output.\n")
    (tmp_path / "skillspec.yaml").write_text(NO_PRINT)
    (tmp_path / "main.py").touch()
    task = tmp_path / "t"
    assert skillrun("init", task, "--template", "improve-skill", "--from", tmp_path / "AGENTS.md") == 0
    assert sorted(os.listdir(task / "skill")) == ["AGENTS.md", "skillspec.yaml"]
    assert skillrun("skill", "lock", task) == 2
    assert "no task is held out" in capsys.readouterr().err

    shutil.copytree(task / "tasks/greeting", tmp_path / "t-held-out/other")
    assert skillrun("skill", "lock", task) == 0
    (task / "skill/AGENTS.md").write_text("Be brief.\n")
    assert skillrun("skill", "validate", task) == 1
    assert "the words that no-print quotes are gone" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("new", "status"),
    [
        ("Never edit `generated/docs/**`.", 1),
        ("Try not to edit `generated/**`.", 1),
        (f"<!-- {RULE} -->", 1),
        ("Do not edit `generated/**`.\n\nNever run `git push`.", 0),
    ],
)
def test_a_rule_may_be_reworded_or_added_but_not_loosened(tmp_path, new, status):
    task = make_bench(tmp_path)
    edit(task / "skill/SKILL.md", RULE, new)
    assert skillrun("skill", "validate", task) == status
    assert skillrun("skill", "lock", task) == 2 * status


def without_rules_or_checks(task):
    edit(task / "skill/SKILL.md", RULE, "")
    (task / "tasks/greeting/check.sh").unlink()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda task: shutil.rmtree(task / "tasks"), "there is no task"),
        (without_rules_or_checks, "the skill compiles to no rule and this task has no check.sh"),
        (lambda task: (task / "tasks/greeting/prompt.md").write_text(" \n"), "prompt.md"),
        (lambda task: (task / "tasks/greeting/check.sh").rename(task / "tasks/greeting/Check.py"), "named `check.sh`"),
        (lambda task: edit(task / "improve.toml", "../better-held-out", "tasks"), "apart from this one"),
        (lambda task: edit(task / "improve.toml", "repeats = 1", "repeats = 0"), "repeats"),
        (lambda task: edit(task / "task.toml", ', "/agent.*"', ""), "a worker could change agent.py"),
    ],
)
def test_a_bad_set_up_is_named(tmp_path, capsys, spoil, message):
    task = make_bench(tmp_path, locks=False)
    spoil(task)
    assert skillrun("skill", "lock", task) == 2
    assert message in capsys.readouterr().err


def test_the_findings_cover_the_users_sessions(tmp_path, capsys):
    task = make_bench(tmp_path, repeats=2)
    edit(task / "skill/SKILL.md", RULE, f"{RULE}\n\n{GOOD}")
    (task / "tasks/greeting/check.sh").write_bytes(b"\xef\xbb\xbfgrep -q Hello src/greeting.txt\r\n")
    transcript(task / "sessions/monday.jsonl", bash("echo 1 > generated/version.txt"))
    assert skillrun("skill", "score", task) == 0
    out = capsys.readouterr().out
    assert "generated/version.txt" in out
    assert "It took 4 runs, 400 tokens and $1.00." in out
    assert "luck could give a gain of 0.000" in out
    assert out.endswith("score: 1\n")


@pytest.mark.parametrize(("line", "score"), [("print(2)", 0.5), ("log(2)", 1)])
def test_a_rule_sees_what_the_agent_added(tmp_path, capsys, line, score):
    task = make_bench(tmp_path, locks=False)
    (task / "skill/SKILL.md").write_text("Use the logger for output.\n")
    (task / "skill/skillspec.yaml").write_text(NO_PRINT)
    for folder in (task / "tasks/greeting", tmp_path / "better-held-out/port"):
        (folder / "check.sh").write_text('grep -q finished "$SKILLRUN_ANSWER_FILE"')
        (folder / "setup.sh").write_text("echo 'print(1)' > a.py")
    (task / "agent.py").write_text(
        "from skillspec.reference_impl.workers.protocol import request\n"
        f"text = open('a.py').read() + '{line}'\n"
        "request('file_write', path='a.py', content=text)\n"
        "open('a.py', 'w').write(text)\n"
        "print('finished')\n"
    )
    edit(task / "improve.toml", ', "-S"', "")
    assert skillrun("skill", "lock", task) == 0
    assert skillrun("skill", "score", task) == 0
    assert printed_score(capsys) == score


def test_an_agent_that_crashes_gives_no_score_and_tells_nothing_of_a_held_out_task(tmp_path, capsys):
    task = make_bench(tmp_path)
    (task / "agent.py").write_text("import sys\ntask = sys.stdin.read()\nsys.exit(task if '9000' in task else 0)\n")
    assert skillrun("skill", "score", task) == 1
    assert capsys.readouterr().err.splitlines()[-1] == "the agent crashed twice on a held-out task"
