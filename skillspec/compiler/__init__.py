"""Compile a SKILL.md to a spec. The compiler is deterministic, and calls no model."""

from pathlib import Path

from skillspec.compiler.explicit import read_explicit
from skillspec.compiler.prose import compile_prose
from skillspec.compiler.skill import read_skill
from skillspec.spec import SPEC_VERSION, Spec

__all__ = ["compile_skill"]


def compile_skill(path: Path) -> Spec:
    """Compile the SKILL.md at `path`, with the Markdown files that it refers to. Raises InputError."""
    skill = read_skill(path)
    prose, unchecked = compile_prose(skill)
    explicit = read_explicit(skill, prose)
    if explicit.errors:
        raise explicit.errors[0]
    # An author often states a rule in a sentence and again in a block, under an id of their own.
    restated = [(rule.kind, rule.params) for rule in explicit.rules if rule.kind != "protocol"]
    prose = [rule for rule in prose if (rule.kind, rule.params) not in restated]
    rules = {rule.id: rule for rule in [*prose, *explicit.rules]}
    return Spec(
        version=SPEC_VERSION, name=skill.name, rules=list(rules.values()), unchecked=unchecked, events=explicit.events
    )
