"""Which rules apply when the user names no skill. An agent is judged by the rules that it was given."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Final

from skillspec.checking.plan import Plan, make_plan, mappings_of
from skillspec.compiler.skills import Skill
from skillspec.core import events as ev
from skillspec.core.errors import InputError
from skillspec.core.paths import normalise
from skillspec.core.spec import PROTOCOL_NAME
from skillspec.engine.monitor import skill_key
from skillspec.engine.run import Run
from skillspec.rules import ALWAYS_ON, PROTOCOL

NATIVE_FORMATS: Final = ("native", "task-directory")
_STATE_NAMES: Final = (
    "task_spec.md",
    "progress.json",
    "findings.jsonl",
    "directions_tried.json",
    "iteration_log.jsonl",
)
_STATE_FILES: Final = tuple(f"/state/{name}" for name in _STATE_NAMES)


def choose_plan(
    skill_paths: Sequence[Path] = (),
    select: Sequence[str] = (),
    ignore: Sequence[str] = (),
    require: Sequence[str] = (),
    *,
    strict: bool = False,
    allows_missing_subagents: bool = False,
    start: Path = Path(),
    is_native: bool = False,
) -> Plan:
    """The plan of the named skills, or else of the project that `start` is in. A native trace needs no project."""
    names_own_rules = not {*select, *ignore, *require} <= {*PROTOCOL, *ALWAYS_ON, "all"}
    project = None
    if not skill_paths and (names_own_rules or not is_native):
        from skillspec.compiler.gathering import load_project

        project = load_project(start)
    return make_plan(
        skill_paths,
        select,
        ignore,
        require,
        strict=strict,
        allows_missing_subagents=allows_missing_subagents,
        start=start,
        project=project,
    )


def is_one_native_trace(paths: Sequence[Path]) -> bool:
    """A quick look, which spares the commonest check of the protocol a search of the project."""
    from skillspec.readers.traces import open_trace

    if len(paths) != 1:
        return False
    # Only lines are quick to look at, and a pipe can be read only once.
    has_lines = paths[0].suffix == ".jsonl" and os.path.isfile(paths[0])
    if not has_lines and not os.path.isdir(paths[0]):
        return False
    try:
        return open_trace(paths[0]).format in NATIVE_FORMATS
    except (InputError, OSError):
        return False


def plan_for_format(plan: Plan, format: str) -> Plan:
    """A native trace comes from an orchestrator of the protocol, which the project's files don't address."""
    if plan.defaults is None or format not in NATIVE_FORMATS:
        return plan
    owners, named = plan.defaults.owners, plan.defaults.named
    checks = [check for check in plan.checks if owners[check.key].is_protocol or check.key in named]
    skills = {owners[check.key].origin: owners[check.key] for check in checks}
    return plan._replace(checks=checks, mappings=mappings_of(list(skills.values())), defaults=None)


def with_rules_named(plan: Plan, keys: Iterable[str]) -> Plan:
    """Make these rules apply to every trace."""
    if plan.defaults is None:
        return plan
    return plan._replace(defaults=plan.defaults._replace(named=plan.defaults.named.union(keys)))


def why_no_rule(plan: Plan) -> str:
    """Say why no rule of the project applied to a transcript."""
    assert plan.defaults
    project = plan.defaults.project
    if project.errors:
        return "an error in the project's files keeps their rules from loading"
    files = [skill for skill in project.skills if skill.reach]
    if project.skills and not files:
        return "no instruction file, such as AGENTS.md or CLAUDE.md, was found, and no skill with a rule was loaded"
    if not files:
        return f"no instruction file, such as AGENTS.md or CLAUDE.md, was found in {project.root}"
    if any(skill.spec.rules for skill in files):
        return "--select and --ignore leave no rule of the project's instruction files in force"
    return "the project's instruction files give no rule; `skillcheck compile --format text` shows why"


def without_protocol(plan: Plan) -> Plan:
    """Leave out the rules that apply to a transcript only once an event `brings_protocol`."""
    if plan.defaults is None:
        return plan
    owners, named = plan.defaults.owners, plan.defaults.named
    checks = [check for check in plan.checks if check.key in named or not owners[check.key].is_protocol]
    return plan._replace(checks=checks)


def brings_protocol(event: ev.Event) -> bool:
    if type(event) is ev.SkillLoaded:
        return skill_key(event.name) == PROTOCOL_NAME
    return type(event) is ev.FileWrite and f"/{normalise(event.path)}".endswith(_STATE_FILES)


class Given:
    """Follows a transcript, to learn which skills its agent was given."""

    def __init__(self, plan: Plan) -> None:
        self._protocol: set[str] = set()  # The keys of the protocol's rules that wait.
        self._waiting: dict[str, set[str]] = {}  # A key of a project's skill, with the names that load it.
        self._own_protocol = False  # Whether the project has a skill of the protocol's name.
        self._loaded: set[str] = set()
        self._has_written_state = False
        if plan.defaults is None:
            return
        self._own_protocol = any(map(_is_own_protocol, plan.skills))
        for check in plan.checks:
            skill = plan.defaults.owners[check.key]
            if check.key in plan.defaults.named:
                continue
            if skill.is_protocol:
                self._protocol.add(check.key)
            elif skill.reach is None and check.when_loaded:
                self._waiting[check.key] = set(map(skill_key, check.skill_names))

    def watch(self, events: Iterable[ev.Event], run: Run) -> Iterable[ev.Event]:
        return self._watch(events, run) if self._protocol or self._waiting else events

    def applies(self, key: str) -> bool:
        if key in self._waiting:
            return not self._loaded.isdisjoint(self._waiting[key])
        if key not in self._protocol:
            return True
        if PROTOCOL_NAME in self._loaded:
            return not self._own_protocol
        return self._has_written_state

    def _watch(self, events: Iterable[ev.Event], run: Run) -> Iterator[ev.Event]:
        for event in events:
            if type(event) is ev.SkillLoaded:
                self._note_load(skill_key(event.name), run)
            elif type(event) is ev.FileWrite and not self._has_written_state:
                self._has_written_state = brings_protocol(event)
            yield event

    def _note_load(self, name: str, run: Run) -> None:
        # An agent that keeps the state files had the protocol from its prompt. Any other has it only from here on.
        if name == PROTOCOL_NAME and name not in self._loaded and not self._has_written_state:
            for key in self._protocol:
                run.results[key].take(run.trace.evidence)
        self._loaded.add(name)


def _is_own_protocol(skill: Skill) -> bool:
    return not skill.is_bundled and skill_key(skill.spec.name) == PROTOCOL_NAME
