"""The README, the tutorial, the guides and the concepts."""

import json
import re
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from tests.installing import ROOT, git, run
from tests.manual.blocks import blocks
from tests.manual.pages import DOCS, FOR_LEARNING, README
from tests.test_action import act

GUIDES = DOCS / "guides"
SET_UP = "python3 -m venv .venv && .venv/bin/pip install -q . && "
SET_UP_AND_TEST = "python3 -m venv .venv && .venv/bin/pip install -q -e '.[dev]' && .venv/bin/pytest -n auto"


@pytest.fixture
def in_the_example(reader):
    """For a guide that starts in the reader's own project."""
    reader.run("skillcheck example project && cd project")
    return reader


def test_the_readme(reader):
    """tests/test_install.py does the setting up, and this suite is what the second command runs."""
    assert SET_UP_AND_TEST in README.read_text(encoding="utf-8").splitlines()
    reader.substitutes = {SET_UP: "", SET_UP_AND_TEST: "true"}
    shutil.copytree(ROOT / "skillspec/examples", reader.folder / "skillspec/examples")
    commands = reader.folder / ".venv/bin"
    commands.mkdir(parents=True)
    (commands / "skillcheck").symlink_to(Path(sys.executable).with_name("skillcheck"))
    (commands / "activate").touch()

    assert reader.follow(README) == []
    assert "Run <code>pytest</code> before each commit." in (reader.folder / "audit.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", ["tutorial.md", "guides/add-a-rule.md", "guides/pytest.md", "guides/own-agent.md"])
def test_a_page_that_starts_in_an_empty_folder(reader, name):
    assert reader.follow(DOCS / name) == []


def test_the_audit_guide(in_the_example):
    """Its first command finds a session where Claude Code would have stored it."""
    reader = in_the_example
    stored = reader.home / ".claude/projects/project/session.jsonl"
    stored.parent.mkdir(parents=True)
    session = (reader.folder / "sessions/fix-rounding.jsonl").read_text(encoding="utf-8")
    stored.write_text(session.replace("/home/dev/bookshop", str(reader.folder)), encoding="utf-8")
    assert reader.follow(GUIDES / "audit.md") == []


def test_the_hook_guide(in_the_example):
    reader = in_the_example
    assert reader.follow(GUIDES / "hook.md") == []
    for settings in (".claude/settings.json", ".codex/hooks.json"):
        assert "PreToolUse" in json.loads((reader.folder / settings).read_text())["hooks"]

    # The page ends by leaving out the rule that denied its call.
    (call,) = [block.text for block in blocks(GUIDES / "hook.md") if block.text.startswith("echo")]
    assert "deny" not in reader.run(call.replace(" | python3 -m json.tool", ""))


def test_the_pre_commit_guide(in_the_example, repository):
    reader = in_the_example
    commit = git("rev-parse", "HEAD", cwd=repository).stdout.strip()
    reader.substitutes = {"repo: URL": f"repo: {repository.as_uri()}", "COMMIT": commit}

    # pip needs this machine's settings, which the reader's shell lacks. So the hooks are installed beforehand, into the
    # cache that tests/test_pre_commit.py uses too.
    cache = {"PRE_COMMIT_HOME": str(repository.parent / "pre-commit")}
    config = reader.scratch / "hooks.yaml"
    config.write_text(f"repos: [{{repo: '{repository.as_uri()}', rev: '{commit}', hooks: [{{id: skillcheck-lint}}]}}]")
    run(sys.executable, "-m", "pre_commit", "install-hooks", "--config", config, cwd=reader.folder, env=cache)
    reader.env |= cache

    assert reader.follow(GUIDES / "pre-commit.md") == []


def test_the_ci_guide(in_the_example, monkeypatch):
    reader = in_the_example
    assert reader.follow(GUIDES / "ci.md") == []

    monkeypatch.chdir(reader.folder)
    workflow = yaml.safe_load(Path(".github/workflows/agents.yml").read_text())
    _, lint, check = workflow["jobs"]["skillcheck"]["steps"]
    assert act(**lint["with"]).status == 0
    assert act(**check["with"]).status == 0
    assert act(paths=check["with"]["paths"]).status == 1


def test_each_sentence_gives_what_the_page_on_prose_says(cli):
    page = (DOCS / "concepts/prose.md").read_text(encoding="utf-8")
    claims = dict(re.findall(r"(?m)^\| (.+\.) \| (?:an?|no) (error|warning|rule) \|$", page))
    assert len(claims) == 8
    for sentence, claim in claims.items():
        Path("AGENTS.md").write_text(f"{sentence}\n")
        severities = [rule["severity"] for rule in json.loads(cli("compile", "AGENTS.md").out)["rules"]]
        assert severities == ([] if claim == "rule" else [claim]), sentence


def test_no_page_has_an_example_that_is_never_run():
    tested = Path(__file__).read_text(encoding="utf-8")
    with_blocks = [page for page in FOR_LEARNING if list(blocks(page))]
    assert [page.name for page in with_blocks if f'{page.name}"' not in tested] == []


def test_the_pages_for_learning_stay_short():
    assert sum(len(page.read_text(encoding="utf-8").split()) for page in FOR_LEARNING) < 8000
