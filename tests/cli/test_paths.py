"""What every command does with the paths that it is given."""

import os

import pytest

from tests.traces import e, save
from tests.transcripts import bash, transcript

LONG = "x" * 300


@pytest.fixture(autouse=True)
def inputs(tmp_path):
    save(tmp_path / "runs" / "a.jsonl", [e("round")])
    save(tmp_path / "task" / "logs" / "trace.jsonl", [e("round")])
    save(tmp_path / "task" / "state" / "progress.json", [{"iteration": 0}])
    transcript(tmp_path / "talk" / "t.jsonl", bash("ls"), cwd=tmp_path / "task")
    (tmp_path / "skill").mkdir()
    (tmp_path / "skill" / "SKILL.md").write_text("```skillspec\n- {id: round-cap}\n```\n")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("check runs", "runs/a.jsonl"),
        ("check runs --skill skill", "skill/SKILL.md"),
        ("check .", "task/logs/trace.jsonl"),
        ("check task --transcripts talk", "talk/t.jsonl"),
        ("convert task", "task/logs/trace.jsonl"),
        ("convert task --transcripts talk", "talk/t.jsonl"),
        ("convert runs/a.jsonl --skill skill", "skill/SKILL.md"),
        ("compile skill", "skill/SKILL.md"),
    ],
)
def test_no_input_is_overwritten(cli, tmp_path, command, output):
    before = (tmp_path / output).read_bytes()
    outcome = cli(*command.split(), "-o", output)
    assert (outcome.status, (tmp_path / output).read_bytes()) == (2, before)
    assert "overwrite" in outcome.err


@pytest.mark.parametrize("folder", ["runs", "task"])
def test_a_report_may_be_written_again_beside_the_inputs(cli, folder):
    assert [cli(folder, "--skill", "skill", "-o", f"{folder}/report.txt").err for _ in range(2)] == ["", ""]


@pytest.mark.parametrize(
    "command",
    ["check", "convert", "compile", "lint", "runs --skill", "runs -o", "task --transcripts", "compile --check"],
)
@pytest.mark.parametrize("path", [LONG, "loop"], ids=["long", "loop"])
def test_a_path_that_cannot_be_looked_at_is_unusable_input(cli, command, path):
    os.symlink("loop", "loop")
    assert cli(*command.split(), path).status == 2


def test_a_misspelt_command_gets_a_suggestion_unless_a_path_has_that_name(cli, tmp_path):
    assert cli("lnit", ".") == (
        2,
        "",
        "skillcheck: error: `lnit` is not a command, a file or a folder; did you mean `lint`?\n",
    )
    (tmp_path / "lnit").write_text('{"event": "round"}\n')
    assert "lnit" in cli("lnit").out
