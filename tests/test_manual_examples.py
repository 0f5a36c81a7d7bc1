"""The manual's examples, run in a small project that has the files they name."""

import json
import re
import shlex
import shutil
import time
from importlib import import_module
from importlib.resources import files
from importlib.util import find_spec

import pytest

import skillspec
from skillspec.cli import main as skillcheck
from skillspec.reference_impl.cli import main as skillrun
from tests.installing import ROOT
from tests.manual.pages import FOLLOWED
from tests.traces import e, save
from tests.transcripts import START, bash, transcript

PAGES = [page for page in sorted((ROOT / "docs").rglob("*.md")) if page not in FOLLOWED]
CLEAN = files("skillspec") / "examples" / "clean.jsonl"
PLACEHOLDERS = {"PATH": "run.jsonl", "DIR...": "tasks/new"}
# These need a service, an agent, LaTeX or minutes of time, and have tests of their own. Here they must only parse.
NOT_RUN = re.compile(
    r"skillcheck (cite (?!.*--offline)|conform|paper|sorting|my-task|demo|guess|noise)"
    r"|skillrun (skill score|start|status (guess|study)|reply|review|train|sweep|guard (?!.*--print))"
)


def blocks(page, *languages):
    found = re.findall(r"(?ms)^(`{3,})(\w*)\n(.*?)^\1$", page.read_text(encoding="utf-8"))
    return [text for _, language, text in found if language in languages]


def commands(page):
    lines = "".join(blocks(page, "sh", "console")).replace("\\\n", "").splitlines()
    parts = (part.partition(" > ")[0].strip() for line in lines for part in line.split(" && "))
    return [part for part in parts if part.startswith(("skillcheck ", "skillrun "))]


@pytest.fixture
def project(tmp_path, monkeypatch, own_home):
    tmp_path /= "shop"
    tmp_path.mkdir()
    monkeypatch.chdir(tmp_path)
    for folder in (".", "path/to", "path/to/skill", "skills/a", "skills/research"):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        head = f"---\nname: {(tmp_path / folder).name}\ndescription: An example.\n---\n"
        (tmp_path / folder / "SKILL.md").write_text(head + "Stop a work session after 15 rounds.\n")
    (tmp_path / "runs").mkdir()
    for name in ("run.jsonl", "runs/1.jsonl"):
        shutil.copy(CLEAN, name)
    transcript(tmp_path / "~/.claude/projects/PROJECT/SESSION.jsonl", bash("ls"))
    transcript(tmp_path / "session.jsonl", bash("ls"))
    for folder in (own_home / ".claude/projects/shop", tmp_path / "exported"):
        transcript(folder / "s.jsonl", bash("ls"), cwd=tmp_path, at=time.time() - START)
    (tmp_path / "AGENTS.md").write_text("Never run `git push`.\n")
    save(tmp_path / "tasks/survey/state/iteration_log.jsonl", [{"iteration": 1, "new_findings": 1, "stale_count": 0}])
    (tmp_path / "refs.bib").write_text("@article{a, title={A Title Without Authors}, year={2022}}\n")
    save(tmp_path / "dblp.jsonl", [{"title": "A Title Without Authors", "year": 2022}])
    return tmp_path


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, project, capsys):
    for line in commands(page):
        if "DIR..." in line:
            skillrun(["init", PLACEHOLDERS["DIR..."], "--goal", "Sort faster."])
        program, *args = (PLACEHOLDERS.get(word, word) for word in shlex.split(line, comments=True))
        if NOT_RUN.match(line):
            assert parses(program, args), line
        else:
            status = (skillcheck if program == "skillcheck" else skillrun)(args)
            may_be_undecided = args[0] == "cite" or "--require" in args
            assert status in ((0, 3) if may_be_undecided else (0,)), (line, capsys.readouterr())


def parses(program, args):
    package, default = (
        ("skillspec.cli", "check") if program == "skillcheck" else ("skillspec.reference_impl.cli", "start")
    )
    if not (args[0].isalpha() and find_spec(f"{package}.{args[0]}")):
        args = [default, *args]
    command, args = import_module(f"{package}.{args[0]}").command, args[1:]
    while hasattr(command, "get_command"):
        command, args = command.get_command(None, args[0]), args[1:]
    return command.make_context(program, args).params


def run_python(page):
    names = {}
    exec(blocks(ROOT / "docs" / page, "python")[0], names)
    return names


def test_the_python_example_prints_the_verdict_and_fails_on_a_breach(project, capsys):
    run_python("reference/python.md")
    assert capsys.readouterr().out == "pass\n"
    save(project / "run.jsonl", [e("round", session="s")] * 16)
    with pytest.raises(AssertionError, match="round-cap"):
        run_python("reference/python.md")


def test_the_property_test_passes(project):
    run_python("development/conformance.md")["test_the_extra_round_is_found"]()  # The page's own assertion decides.


def test_the_native_trace():
    (text,) = blocks(ROOT / "docs" / "reference/events.md", "json")
    assert skillspec.check(map(json.loads, text.splitlines())).rules["file-lines"].verdict == "pass"


def test_the_settings(project):
    (text,) = blocks(ROOT / "docs" / "reference/settings.md", "toml")
    (project / "skillspec.toml").write_text(text)
    shutil.copy(files("skillspec") / "autoresearch" / "SKILL.md", "skills/research")
    assert skillcheck(["run.jsonl"]) == 0


def test_the_event_mappings(project, capsys):
    (text,) = blocks(ROOT / "docs" / "reference/events.md", "yaml")
    (project / "skillspec.yaml").write_text(text)
    assert skillcheck(["compile", "SKILL.md"]) == 0
    assert len(json.loads(capsys.readouterr().out)["events"]) == 3
