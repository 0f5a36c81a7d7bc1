import json
import shlex
from pathlib import Path

import pytest

from skillspec.compiler.project.search import find_instruction_files
from tests.installing import git

ROOT = Path(__file__).parents[2]


def verdicts(cli, trace):
    outcome = cli(trace, "--format", "json")
    rules = json.loads(outcome.out)["traces"][0]["rules"]
    return outcome.status, rules


@pytest.fixture(params=["a plain folder", "another project"])
def printed(request, cli, tmp_path, monkeypatch, own_home):
    if request.param == "another project":
        git("init", cwd=tmp_path)
        (tmp_path / "AGENTS.md").write_text("Never run `git commit`.\n")
    outcome = cli("example", "my shop")
    assert (outcome.status, outcome.err) == (0, "")
    monkeypatch.chdir(tmp_path / "my shop")
    return outcome.out


def test_each_command_that_it_suggests_works(cli, printed):
    commands = [shlex.split(line, comments=True) for line in printed.splitlines() if line.startswith("  ")]
    assert commands[0] == ["cd", "my shop"]
    assert [cli(*words[1:]).status for words in commands[1:]] == [0, 1, 0, 0, 0, 0, 0, 1]
    assert "Round tax to the nearest cent" in Path("audit.html").read_text(encoding="utf-8")


def test_the_sessions_show_what_they_are_said_to(cli, printed):
    not_passed = {
        (session.stem, rule): result["verdict"]
        for session in Path("sessions").iterdir()
        for rule, result in verdicts(cli, session)[1].items()
        if result["verdict"] != "pass"
    }
    assert not_passed == {
        ("fix-rounding", "pytest-before-git-commit"): "fail",
        ("export-orders", "never-pip"): "fail",
        ("publish-release", "never-git-push-force"): "unknown",
    }


def test_git_takes_the_folder_for_a_repository(printed):
    git("add", "AGENTS.md", cwd=Path.cwd())
    assert git("ls-files", cwd=Path.cwd()).stdout == "AGENTS.md\n"
    assert Path(".git/index").exists()


def test_the_research_run_decides_every_rule(cli):
    status, rules = verdicts(cli, ROOT / "skillspec/examples/research-run.jsonl")
    assert status == 0
    assert {result["verdict"] for result in rules.values()} == {"pass"}
    exercised = {rule for rule, result in rules.items() if result["checked"]}
    assert exercised >= {"stale-count", "forced-pivot", "file-lines", "citation-check", "escalation"}


def test_nothing_is_overwritten(cli, tmp_path):
    mine = tmp_path / "shop" / "AGENTS.md"
    mine.parent.mkdir()
    mine.write_text("mine")
    for target in (mine.parent, mine):
        outcome = cli("example", target)
        assert outcome.status == 2
        assert "name a new folder" in outcome.err
    assert list(mine.parent.iterdir()) == [mine]
    assert mine.read_text() == "mine"


def test_the_example_gives_no_rules_to_this_repository():
    assert not [path for path in find_instruction_files(ROOT) if "examples" in path.parts]
