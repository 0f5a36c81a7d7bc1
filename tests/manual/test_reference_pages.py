"""The reference's rules, tables and sample outputs, tried on the product."""

import json
import re
import shutil
from importlib.util import find_spec
from pathlib import Path

import jsonschema
import pytest
import yaml

from tests.installing import ROOT
from tests.manual.pages import DOCS
from tests.test_manual_examples import blocks
from tests.traces import START
from tests.transcripts import bash, judged, transcript, write

REFERENCE = DOCS / "reference"
DAY = 24 * 3600


@pytest.fixture(autouse=True)
def in_a_project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("AGENTS.md").write_text("# Our shop\n\nUse the logger, never print().\n")


def use_rules_of(page):
    Path("skillspec.yaml").write_text("".join(blocks(REFERENCE / page, "yaml")))


@pytest.mark.parametrize("page", ["rule-language.md", "matchers.md", "conduct.md"])
def test_the_rules_pass_lint_and_their_examples(cli, page):
    use_rules_of(page)
    assert cli("lint", ".", "--strict").status == 0
    assert cli("test", "--allow-none").status == 0


FAILING = bash("make", "Exit code 2\nno rule to make target", ok=False)
MODULE = write("/work/src/cart.py", "total = 0\n")


@pytest.mark.parametrize(
    ("rule", "keeps", "breaks"),
    [
        ("no-blind-retry", [FAILING] * 3, [FAILING] * 4),
        ("test-each-module", [MODULE, bash("pytest test_cart.py")], [MODULE, bash("pytest test_tax.py")]),
        ("no-print", [MODULE], [write("/work/src/tax.py", "print(1)\n")]),
    ],
)
def test_the_rules_without_examples_do_what_the_page_says(tmp_path, rule, keeps, breaks):
    use_rules_of("rule-language.md")
    Path("SKILL.md").write_text("Use the logger, never print().\n")
    assert judged(transcript(tmp_path / "keeps.jsonl", *keeps), rule, skill="SKILL.md") == "pass"
    assert len(judged(transcript(tmp_path / "breaks.jsonl", *breaks), rule, skill="SKILL.md")) == 1


def shell_lines():
    text = (REFERENCE / "matchers.md").read_text(encoding="utf-8")
    table = text.partition("| Shell line |")[2].partition("\n\n")[0]
    verdicts = {"Yes": [1], "It breaks a ban": [1], "No": "pass", "It is unknown": "unknown"}
    for lines, answer in re.findall(r"(?m)^\| (`.*) \| ([\w ]+)[.,]", table):
        for line in re.findall(r"`([^`]+)`", lines):
            yield line.replace(r"\|", "|"), verdicts[answer]


@pytest.mark.parametrize(("line", "verdict"), list(shell_lines()))
def test_the_table_of_shell_lines(tmp_path, line, verdict):
    Path("SKILL.md").write_text("```skillspec\n- {id: ban, forbid: {command: git push --force}}\n```\n")
    assert judged(transcript(tmp_path / "s.jsonl", bash(line)), "ban", skill="SKILL.md") == verdict


def test_the_audit_prints_what_its_page_shows(cli):
    Path("AGENTS.md").write_text("Never run `git push --force`.\nNever run `terraform destroy`.\nAlways be tidy.\n")
    noon = 1770033600 - START  # On 2026-02-02, in UTC.
    push, force = bash("git push"), bash("git push -f")
    transcript(Path("runs/a.jsonl"), push, force, at=noon, session="a")
    transcript(Path("runs/b.jsonl"), push, force, force, at=noon + 2 * DAY, session="b")
    assert cli("audit", "runs", "--skill", "AGENTS.md").out == blocks(REFERENCE / "audit.md", "text")[0]


def test_the_json_report_has_the_fields_of_the_schema():
    (text,) = blocks(REFERENCE / "reports.md", "json")
    jsonschema.validate(json.loads(text), json.loads((ROOT / "schemas/report.schema.json").read_text()))


def test_the_suppressions_are_needed_and_enough(cli):
    (text,) = blocks(REFERENCE / "lint.md", "markdown")
    skill = Path("oven/SKILL.md")
    skill.parent.mkdir()
    skill.write_text(text)
    assert json.loads(cli("lint", "oven", "--format", "json").out)["findings"] == []


def test_the_pre_commit_hooks_exist():
    (text,) = blocks(REFERENCE / "locks.md", "yaml")
    (repository,) = yaml.safe_load(text)["repos"]
    ours = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    assert {hook["id"] for hook in repository["hooks"]} == {hook["id"] for hook in ours}


def test_the_lines_to_paste_into_a_skill_emit_events(cli):
    (text,) = blocks(REFERENCE / "events.md", "markdown")
    events = re.findall(r"`(\w+ \w+=[^`]*)`", text)
    assert len(events) == 7
    for event in events:
        assert cli("emit", "trace.jsonl", *re.sub(r"=N\b", "=1", event).split()).status == 0, event


def test_the_papers_evidence_passes_its_gates(cli):
    page = DOCS / "autoresearch/citations-and-papers.md"
    experiment = blocks(page, "json")[0].splitlines()[0]
    shutil.copytree(ROOT / "tests/paper/sample", "paper")
    Path("paper/experiments.jsonl").write_text(experiment + "\n")
    assert cli("paper", "paper", "--gate", "experiment").status == 0


def test_the_commands_for_developers_name_real_files_modules_and_variables():
    lines = "".join(blocks(DOCS / "development/testing.md", "sh"))
    tests = "".join(path.read_text(encoding="utf-8") for path in (ROOT / "tests").rglob("*.py"))
    assert [path for path in re.findall(r" ((?:tests|docs|skillspec)/\S+)", lines) if not (ROOT / path).exists()] == []
    assert [module for module in re.findall(r"python -m (\S+)", lines) if not find_spec(module)] == []
    assert [name for name in re.findall(r"(SKILLSPEC_\w+)=", lines) if f'"{name}"' not in tests] == []
