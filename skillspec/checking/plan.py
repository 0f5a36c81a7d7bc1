"""The plan: the skills are compiled to specs, and the user's selection says which of their rules are in force."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from msgspec.structs import replace

from skillspec.compiler.skills import Skill, bundled_skill, load_skill
from skillspec.core.errors import InputError
from skillspec.core.files import relative_path
from skillspec.core.spec import CONDUCT_NAME, Rule, Source
from skillspec.core.wording import suggestion
from skillspec.engine.monitor import Check, Monitor
from skillspec.rules import ALWAYS_ON, BUILT_IN, PROTOCOL, built_in, protocol_params
from skillspec.steps.facts import with_prerequisites
from skillspec.steps.matching import Matcher
from skillspec.steps.reach import Reach

if TYPE_CHECKING:
    from skillspec.compiler.gathering import Project
    from skillspec.steps.derive.mappings import Mapping


class Defaults(NamedTuple):
    """With no skill named, each trace is judged by the part of the plan that its agent was given."""

    project: "Project"
    owners: dict[str, Skill]  # By the rule's key.
    named: frozenset[str]  # The rules that --select or --require names apply to every trace.


class Plan(NamedTuple):
    skills: list[Skill]
    checks: list[Check]
    always_on: list[Check]
    required: frozenset[str]
    mappings: list["Mapping"]
    strict: bool = False  # Whether warnings count as errors.
    allows_missing_subagents: bool = False  # Whether rules judge what is there, where a subagent's file is missing.
    defaults: Defaults | None = None  # None if the user named the skills.

    @property
    def all_checks(self) -> list[Check]:
        return [*self.checks, *self.always_on]

    @property
    def skill_files(self) -> list[Path]:
        """Every file that the rules come from."""
        return [file for skill in self.skills for file in skill.files]

    @property
    def has_matchers(self) -> bool:
        """A matcher may name any field of an event. The protocol's rules use only the declared ones."""
        return bool(self.mappings) or any(check.rule.kind != "protocol" or check.unless for check in self.checks)

    @property
    def wanted_fields(self) -> frozenset[str]:
        """The fields that some rule reads. A reader may leave out long text, and lengths, that are not among them."""
        fields = {name for mapping in self.mappings for name in mapping.wanted_fields}
        for check in self.checks:
            fields |= set(check.monitor.reads) if check.rule.kind == "protocol" else check.params.wanted_fields
            if check.reach and check.rule.kind != "protocol":
                fields.add("cwd")
            if check.unless:
                fields |= check.unless.wanted_fields
        return with_prerequisites(fields)


def make_plan(
    skill_paths: Sequence[Path] = (),
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    require: Sequence[str] = (),
    *,
    strict: bool = False,
    allows_missing_subagents: bool = False,
    start: Path = Path(),
    project: "Project | None" = None,
) -> Plan:
    skills = gather_skills(skill_paths, start, project)
    try:
        plan = plan_of(skills, project, select, ignore, require)
    except InputError:
        # A rule that the user names may be missing only because its file has a fault.
        if project and project.errors:
            raise project.errors[0] from None
        raise
    return plan._replace(strict=strict, allows_missing_subagents=allows_missing_subagents)


def gather_skills(skill_paths: Sequence[Path], start: Path, project: "Project | None") -> list[Skill]:
    """With no skill and no project, this is the bundled protocol alone."""
    skills = _named_skills(skill_paths, start) or [bundled_skill()]
    if project is None:
        return skills
    return [*project.skills, _untuned_conduct(project), *skills]


def plan_of(
    skills: list[Skill], project: "Project | None", select: Sequence[str], ignore: Sequence[str], require: Sequence[str]
) -> Plan:
    uses = Counter(rule.id for skill in skills for rule in skill.spec.rules)
    owned = [(check, skill) for skill in skills for check in _checks_of(skill, _shared_ids(skill, skills, project))]
    checks = [check for check, _ in owned]
    for key, count in Counter(check.key for check in checks).items():
        if count > 1:
            raise InputError(f"the rule `{key}` is given twice; two skills need two names")
    always_on = [
        Check(name, Rule(id=name, kind="protocol", params={}, severity=monitor.severity), monitor, None)
        for name, monitor in ALWAYS_ON.items()
    ]

    known = [*checks, *always_on]
    # Ignoring a protocol rule that this skill lacks is harmless, so one setting can serve several skills.
    ignored = _keys(set(ignore) - (set(BUILT_IN) - uses.keys()), known, "--ignore")
    selected = _keys(select, known, "--select")
    if selected:
        checks = [check for check in checks if check.key in selected]
    checks = [check for check in checks if check.key not in ignored]
    always_on = [check for check in always_on if check.key not in ignored]

    required = _keys(set(require) - {"all"}, known, "--require")
    switched_off = required - {check.key for check in [*checks, *always_on]}
    if switched_off:
        raise InputError(f"`{min(switched_off)}` is required, but --select or --ignore switches it off")
    defaults = None
    if project:
        named = _meant([*select, *require], owned)
        defaults = Defaults(project, {check.key: skill for check, skill in owned}, frozenset(named))
    if "all" in require:
        required |= {check.key for check in checks if not check.monitor.is_optional}
    mappings = mappings_of(skills)
    return Plan(skills, checks, always_on, frozenset(required), mappings, defaults=defaults)


def _untuned_conduct(project: "Project") -> Skill:
    """A conduct rule that an instruction file states, with its own parameters or severity, replaces the bundled one."""
    files = [skill for skill in project.skills if skill.reach]
    tuned = {rule.id for skill in files for rule in skill.spec.rules if rule.kind == "protocol"}
    conduct = bundled_skill(CONDUCT_NAME)
    rules = [rule for rule in conduct.spec.rules if rule.id not in tuned]
    return conduct._replace(spec=replace(conduct.spec, rules=rules))


def _named_skills(paths: Sequence[Path], start: Path) -> list[Skill]:
    skills = [load_skill(path, start) for path in dict.fromkeys(paths)]
    names = Counter(skill.spec.name for skill in skills if skill.reach)
    if names.total() < 2:
        return skills
    from skillspec.compiler.duplicates import each_rule_once

    for at, skill in enumerate(skills):
        if skill.reach and names[skill.spec.name] > 1:
            skills[at] = skill._replace(spec=replace(skill.spec, name=Path(relative_path(skill.origin)).as_posix()))
    return each_rule_once(skills)


def _shared_ids(skill: Skill, skills: list[Skill], project: "Project | None") -> set[str]:
    """The ids that need the skill's name in front. A project's skills don't change its files' keys."""
    others = [other for other in skills if other is not skill]
    if not others:
        return set()
    # A user's rule may well be called `protected-files`, so the protocol's optional rules give way.
    listed = {rule.id for each in skills for rule in each.spec.rules}
    optional = {name for name in listed & PROTOCOL.keys() if built_in(name).is_optional}
    if project and skill.is_protocol:
        return optional & {rule.id for other in others for rule in other.spec.rules}
    if project and not skill.is_bundled:
        others = [other for other in others if other.is_protocol or not other.is_bundled]  # Conduct gives way.
    if project and skill.reach:
        others = [other for other in others if other.reach or other.is_bundled]
    ids = [(rule.id, other.is_protocol) for other in others for rule in other.spec.rules]
    return {name for name, is_protocols in ids if not (is_protocols and name in optional)}


def _meant(names: Iterable[str], owned: list[tuple[Check, Skill]]) -> Iterator[str]:
    """Give the keys of the rules that the user asks for by name. The project's own rule comes before a bundled one."""
    for name in names:
        matching = [(check, skill) for check, skill in owned if name in _names_of(check)]
        own = [check.key for check, skill in matching if skill.reach]
        yield from own or [check.key for check, _ in matching]


def _names_of(check: Check) -> tuple[str, ...]:
    return check.key, check.rule.id, *(f"{name}:{check.rule.id}" for name in check.skill_names[:1])


def mappings_of(skills: list[Skill]) -> list["Mapping"]:
    mappings = {}
    for skill in skills:
        for written in skill.spec.events:
            from skillspec.steps.derive.mappings import Mapping

            try:
                mapping = Mapping(written)
            except ValueError as error:
                raise InputError(f"in `events`: {error}", skill.origin) from None
            mappings[mapping.key] = mapping
    return list(mappings.values())


def _checks_of(skill: Skill, shared_ids: set[str]) -> list[Check]:
    checks, siblings = [], {}
    names = (skill.spec.name,) if skill.reach else (skill.spec.name, skill.folder.resolve().name)
    for rule in skill.spec.rules:
        try:
            monitor, params = _monitor_and_params(rule, skill.reach)
            unless = None if rule.unless is None else Matcher(rule.unless)
        except ValueError as error:
            raise InputError(str(error), skill.origin) from None
        siblings[rule.id] = params
        checks.append(
            Check(
                key=f"{skill.spec.name}:{rule.id}" if rule.id in shared_ids else rule.id,
                rule=rule,
                monitor=monitor,
                params=params,
                source=_source_of(rule, skill),
                skill_names=names,
                when_loaded=rule.scope == "loaded",
                siblings=siblings,
                unless=unless,
                reach=skill.reach,
            )
        )
    return checks


def _source_of(rule: Rule, skill: Skill) -> Source | None:
    if rule.source is None:
        return None
    # A lock may hold the rule's own YAML as its text, and that tells a reader nothing.
    is_yaml = re.match(r"\W*(?:id|severity|forbid|limit|before|after|every|require)\W?:", rule.source.text)
    file = (skill.folder / rule.source.file).as_posix()
    if rule.source.file.startswith("../"):
        file = posixpath.normpath(file)
    return Source(file, rule.source.line, "" if is_yaml else rule.source.text)


def _monitor_and_params(rule: Rule, reach: Reach | None) -> tuple[type[Monitor], Any]:
    if rule.id in ALWAYS_ON:
        raise ValueError(f"`{rule.id}` is always on, and no spec may list it")
    if rule.kind == "protocol":
        params = protocol_params(rule.id, rule.params)
        return built_in(rule.id), params
    from skillspec.rules.language.decoding import form_of
    from skillspec.rules.language.monitors import counter_for

    form = form_of(rule.kind, reach.with_own_globs(rule.params) if reach else rule.params)
    return counter_for(form), form


def checks_named(name: str, checks: list[Check], error_prefix: str = "") -> list[Check]:
    """A rule's id names it in every skill that has it, and `skill:id` names it in one."""
    matching = [check for check in checks if name in _names_of(check)]
    if matching:
        return matching
    if name in BUILT_IN:
        raise InputError(f"{error_prefix}the skill doesn't state the rule `{name}`")
    hint = suggestion(name, (check.key for check in checks)) or "; `skillcheck rules` lists them"
    raise InputError(f"{error_prefix}there is no rule `{name}`{hint}")


def _keys(names: Iterable[str], checks: list[Check], option: str) -> set[str]:
    return {check.key for name in sorted(names) for check in checks_named(name, checks, f"{option}: ")}
