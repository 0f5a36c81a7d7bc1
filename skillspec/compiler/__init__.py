"""Compile a SKILL.md to a spec. The compiler is deterministic, and calls no model."""

from pathlib import Path

from skillspec.compiler.protocol import choose_rules, find_statements
from skillspec.compiler.skill import read_skill
from skillspec.compiler.unchecked import list_unchecked
from skillspec.spec import SPEC_VERSION, Spec

__all__ = ["compile_skill"]


def compile_skill(path: Path) -> Spec:
    """Compile the SKILL.md at `path`, with the Markdown files that it refers to. Raises InputError."""
    skill = read_skill(path)
    statements = find_statements(skill.sentences)
    rules = choose_rules(statements)
    unchecked = list_unchecked(skill.sentences, statements, rules)
    return Spec(version=SPEC_VERSION, name=skill.name, rules=rules, unchecked=unchecked)
