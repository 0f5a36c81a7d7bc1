"""Instruction files import, copy and quote each other, and a breach should be reported once."""

import os
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from skillspec.compiler.project.places import RULE_FILE_NAMES
from skillspec.compiler.skills import Skill
from skillspec.core.spec import Rule


class Place(Struct, frozen=True):
    file: str  # With links resolved.
    line: int
    text: str


class _Stated(Struct, frozen=True):
    rule: Rule
    skill: Skill
    place: Place

    @property
    def is_narrow(self) -> bool:
        return self.skill.reach is not None and self.skill.reach.is_narrow

    @property
    def rank(self) -> tuple[bool, bool]:
        """The rule stays with the widest reach, and then with the file that states it."""
        return self.is_narrow, self.place.file != os.path.realpath(self.skill.origin)


def place_of(rule: Rule, skill: Skill) -> Place:
    if rule.source is None:
        return Place(os.path.realpath(skill.origin), 0, "")
    return Place(os.path.realpath(skill.folder / rule.source.file), rule.source.line, rule.source.text)


def each_rule_once(skills: Sequence[Skill]) -> list[Skill]:
    """Skills are left as they are. A skillspec.yaml is left out if other files have all of its rules."""
    files = [skill for skill in skills if skill.reach]
    if len(files) < 2:
        return list(skills)
    repeated = _repeated([_Stated(rule, skill, place_of(rule, skill)) for skill in files for rule in skill.spec.rules])
    kept = []
    for skill in skills:
        rules = [rule for rule in skill.spec.rules if (skill.origin, rule.id) not in repeated]
        if rules or skill.spec.events or not skill.origin.endswith(RULE_FILE_NAMES):
            kept.append(skill._replace(spec=replace(skill.spec, rules=rules)))
    return kept


def _repeated(stated: list[_Stated]) -> set[tuple[str, str]]:
    """Give the origin and the id of each rule that another one stands for."""
    quoted = {each.place for each in stated if each.rule.quote and each.rule.kind != "protocol"}
    first_by_reach: dict[object, str] = {}
    everywhere: set[tuple[str, Place]] = set()
    repeated = set()
    for each in sorted(stated, key=lambda each: each.rank):
        rule, origin = each.rule, each.skill.origin
        # The id of a prose rule may have a number, which depends on what else its file holds.
        gist = repr(replace(rule, id=rule.id.rstrip("-0123456789"), source=None))
        is_replaced = each.place in quoted and not rule.quote
        is_covered = (gist, each.place) in everywhere
        if is_replaced or is_covered or first_by_reach.setdefault((gist, each.skill.reach), origin) != origin:
            repeated.add((origin, rule.id))
        elif not each.is_narrow:
            everywhere.add((gist, each.place))
    return repeated
