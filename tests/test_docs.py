import re

import pytest

from docs.generate import DOCS, pages

README = DOCS.parent / "README.md"


@pytest.mark.parametrize("name", pages())
def test_generated_pages_are_current(name):
    assert (DOCS / name).read_text(encoding="utf-8") == pages()[name], "run: python docs/generate.py"


@pytest.mark.parametrize("page", [README, *sorted(DOCS.glob("*.md"))], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?ms)^(`{3,}).*?^\1|`[^`\n]*`", "", page.read_text(encoding="utf-8"))
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_shows_what_its_first_command_prints(cli, monkeypatch):
    monkeypatch.chdir(README.parent)
    text = README.read_text(encoding="utf-8")
    status, out, _ = cli(re.search(r"bin/skillcheck (\S+)", text)[1])
    shown = re.search(r"(?s)```text\n(.*?)```", text)[1].splitlines()
    assert status == 0
    assert [line for line in shown if line != "..." and line not in out.splitlines()] == []


def test_the_readme_shows_a_real_finding(cli, monkeypatch):
    monkeypatch.chdir(README.parent / "skillspec" / "examples")
    shown = re.findall(r"(?s)```text\n(.*?)```", README.read_text(encoding="utf-8"))[1]
    assert shown in cli("stalled.jsonl").out
