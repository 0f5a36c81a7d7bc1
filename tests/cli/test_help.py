import pytest

from skillspec.cli import main as skillcheck
from skillspec.reference_impl.cli import main as skillrun


@pytest.mark.parametrize("program", [skillcheck, skillrun])
def test_no_command_has_its_summary_cut_short(program, capsys):
    assert program(["--help"]) == 0
    commands = capsys.readouterr().out.partition("Show this message and exit.")[2]
    assert "explains a command and its options" in commands
    assert "..." not in commands


def test_help_is_also_a_word(cli):
    assert cli("help") == cli("--help")
    assert cli("help", "audit") == cli("audit", "--help")


@pytest.mark.parametrize(
    ("args", "next_step"),
    [
        (["AGENTS.md"], "`skillcheck compile PATH --format text` shows the rules in it"),
        (["other.json"], "give a transcript as your agent's client saved it"),
        (["other.json", "--skill", "conduc"], "conduc: no such file or folder; did you mean `conduct`?"),
        (["other.json", "--skill", "mine"], "the built-in skills are"),
    ],
)
def test_a_usual_mistake_is_answered_with_the_next_step(cli, tmp_path, args, next_step):
    (tmp_path / "AGENTS.md").write_text("Never run `git push`.\n")
    (tmp_path / "other.json").write_text('{"name": "package"}\n')
    outcome = cli(*args)
    assert outcome.status == 2
    assert next_step in outcome.err


def test_lint_takes_the_project_by_default(cli, tmp_path):
    (tmp_path / "AGENTS.md").write_text("See [the guide](gone.md).\n")
    assert "dead-link" in cli("lint").out
    assert cli("lint") == cli("lint", ".")
