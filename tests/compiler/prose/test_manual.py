"""Each sentence in the manual's tables gives the rule that stands beside it."""

import re
from pathlib import Path

import pytest

from skillspec.compiler.compiling import compile_skill

PAGE = (Path(__file__).parents[3] / "docs" / "reference/prose.md").read_text(encoding="utf-8")
ROWS = re.findall(r"^\| (.+) \| `([\w-]+)` \| (error|warning) \|$", PAGE, re.MULTILINE)


def test_the_tables_are_found():
    assert len(ROWS) > 20


@pytest.mark.parametrize(("sentence", "id", "severity"), ROWS)
def test_sentence_gives_its_rule(write_skill, sentence, id, severity):
    rules = compile_skill(write_skill(sentence, "AGENTS.md")).rules
    assert [(rule.id, rule.severity) for rule in rules] == [(id, severity)]
