"""The rules in force, and what the user should hear about them."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from skillspec.checking.defaults import why_no_rule
from skillspec.checking.plan import Plan, gather_skills, plan_of
from skillspec.compiler.skills import Skill
from skillspec.core.errors import InputError
from skillspec.core.settings import is_bundled_name

if TYPE_CHECKING:
    from skillspec.compiler.gathering import Project


class Selection(NamedTuple):
    skills: Sequence[Path]
    select: Sequence[str]
    ignore: Sequence[str]
    strict: bool = False
    allows_missing_subagents: bool = False


class Instructions(NamedTuple):
    """What a plan is made from. Saved state holds its plan's checks, so most calls need only this."""

    selection: Selection
    skills: list[Skill]
    project: "Project | None"  # None if the user named the skills.


def load_instructions(selection: Selection) -> Instructions:
    project = None
    if not selection.skills:
        from skillspec.compiler.gathering import load_project

        project = load_project()
    return Instructions(selection, gather_skills(selection.skills, Path(), project), project)


def compile_plan(instructions: Instructions) -> Plan:
    """A hook without rules would look installed, and allow everything."""
    selection, skills, project = instructions
    plan = plan_of(skills, project, selection.select, selection.ignore, require=())
    plan = plan._replace(strict=selection.strict, allows_missing_subagents=selection.allows_missing_subagents)
    if plan.checks:
        return plan
    if any(skill.spec.rules for skill in plan.skills):
        raise InputError("`select` and `ignore` leave no rule for the hook to enforce")
    raise InputError("the skill has no rule for the hook to enforce; `skillcheck lint` says why", plan.skills[0].origin)


def notices_about(instructions: Instructions) -> list[str]:
    """Give a notice for each skill that adds nothing to the others, and for each file whose rules are lost."""
    if instructions.project:
        return [f"{error}; its rules are not enforced" for error in instructions.project.errors]
    idle = [skill for skill in instructions.skills if not skill.spec.rules and not skill.spec.events]
    return [f"{skill.origin} has no rule for the hook to enforce" for skill in idle]


def opening_notices(plan: Plan) -> list[str]:
    """These are said once, as a hook for all of a user's projects also runs in those that have no rules."""
    if plan.defaults is None:
        return []
    has_rules = bool(plan.defaults.named) or any(skill.spec.rules for skill in plan.defaults.project.skills)
    return plan.defaults.project.notes + ([] if has_rules else [why_no_rule(plan)])


def with_absolute_paths(selection: Selection) -> Selection:
    """A denial names a skill's file by its absolute path, as the agent may be anywhere."""
    paths = [path if is_bundled_name(path) else Path(os.path.abspath(path)) for path in selection.skills]
    return selection._replace(skills=paths)


def identity_of(instructions: Instructions) -> str:
    """Describe all that the plan, and so the engine's state, depends on."""
    selection = instructions.selection
    parts: list[object] = [sorted(selection.select), sorted(selection.ignore)]
    parts += [selection.strict, selection.allows_missing_subagents, instructions.project is None]
    for skill in instructions.skills:
        rules = [replace(rule, examples=None) for rule in skill.spec.rules]
        parts += [skill.spec.name, rules, skill.spec.events, skill.origin, skill.folder.resolve(), skill.reach]
    return ascii(parts)
