"""Compile a skill's prose: the protocol's rules, plain general rules, and the sentences that gave none."""

from skillspec.compiler.protocol import choose_rules, find_statements
from skillspec.compiler.skill import Skill
from skillspec.compiler.unchecked import list_unchecked
from skillspec.spec import Rule, Unchecked


def compile_prose(skill: Skill) -> tuple[list[Rule], list[Unchecked]]:
    statements = find_statements(skill.sentences)
    rules = choose_rules(statements)
    return rules, list_unchecked(skill.sentences, statements, rules)
