"""task.toml: what to run, how to judge it, and whom to tell."""

import math
import os
import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Final, Literal

import msgspec
from msgspec import Meta, Struct

from skillspec.compiler.skills import bundled_skill, load_skill
from skillspec.core.errors import InputError
from skillspec.core.files import parse_toml, read_limited
from skillspec.core.settings import skill_path
from skillspec.core.spec import Spec
from skillspec.core.wording import suggestion
from skillspec.reference_impl.state.directions import untried
from skillspec.reference_impl.state.limits import Limits
from skillspec.reference_impl.state.protected import glob_matcher
from skillspec.reference_impl.state.spending import TaskBudget
from skillspec.reference_impl.state.stages import Stage
from skillspec.reference_impl.workers.config import WorkerConfig

TASK_FILE: Final = "task.toml"
PRICES: Final = "`worker.usd_per_million_input` and `worker.usd_per_million_output`"
_MAX_BYTES: Final = 1 << 20

_Command = Annotated[list[str], Meta(min_length=1)]
_Count = Annotated[int, Meta(ge=1)]
_Seconds = Annotated[float, Meta(gt=0, le=1e9)]
_Text = Annotated[str, Meta(pattern=r"\S")]


class UnusableSetting(InputError):
    """A setting has turned out wrong in the run. The task stops cleanly, and goes on once the user has mended it."""


class JobSettings(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    backend: Literal["local", "slurm"] = "local"
    attempts: _Count = 3
    timeout_s: _Seconds = 86400
    slurm: dict[str, Any] = {}  # Passed to submitit as they are.


class Settings(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    worker: WorkerConfig
    name: _Text | None = None
    skill: _Text | None = None
    directions: list[_Text] = []
    propose: bool | None = None  # By default a model proposes, and a command doesn't.
    pivots: list[_Text] = []
    max_iterations: _Count | None = None
    max_tokens: _Count | None = None
    target: float | None = None
    interval_s: _Seconds = 60
    metric: _Command | None = None
    metric_gets_key: bool = False  # For a metric that calls the worker's model.
    higher_is_better: bool | None = None  # By default the skill says.
    min_gain: Annotated[float, Meta(ge=0, le=1e300)] = 0
    revert: bool = True
    protect: list[_Text] = []
    editable: list[_Text] = []
    budget: TaskBudget = TaskBudget()
    validate: _Command | None = None
    command_timeout_s: _Seconds = 1800
    parallel: Annotated[int, Meta(ge=1, le=64)] = 1
    verify: bool = False
    notify: _Command | None = None
    webhook: Annotated[str, Meta(pattern=r"^https?://\S+$")] | None = None
    reply_wait_s: Annotated[float, Meta(ge=0, le=1e9)] = 86400
    cite: list[str] = []
    jobs: JobSettings = JobSettings()
    stages: list[Stage] = []
    paper: Annotated[str, Meta(pattern=r"^\w[\w .-]*(/\w[\w .-]*)*\Z")] | None = None  # A folder.
    trials: Annotated[int, Meta(ge=2, le=30)] = 5

    @property
    def keeps_the_best(self) -> bool:
        return self.metric is not None and self.revert

    @property
    def has_history(self) -> bool:
        return self.keeps_the_best or bool(self.stages)

    @property
    def has_experiment_stage(self) -> bool:
        return any(stage.kind == "experiment" for stage in self.stages)

    @property
    def may_propose(self) -> bool:
        return self.worker.kind != "command" if self.propose is None else self.propose


_TABLES: Final[dict[str, type[Struct]]] = {
    "worker": WorkerConfig,
    "jobs": JobSettings,
    "budget": TaskBudget,
    "stages": Stage,
}


@dataclass(frozen=True)
class Task:
    folder: Path  # Absolute.
    name: str
    settings: Settings
    spec: Spec
    limits: Limits

    @property
    def file(self) -> Path:
        return self.folder / TASK_FILE

    @property
    def worker(self) -> WorkerConfig:
        return self.settings.worker

    @property
    def interval_s(self) -> float:
        return self.settings.interval_s


def load_task(folder: Path) -> Task:
    path = folder / TASK_FILE
    text = _read(path)
    try:
        settings = msgspec.convert(parse_toml(text, path), Settings)
    except msgspec.ValidationError as error:
        raise _explained(str(error), path, text) from None
    if fault := _fault(settings):
        raise InputError(fault[1], str(path), _line_of(text, [fault[0]]))
    if fault := _stage_fault(settings):
        raise InputError(fault[1], str(path), _line_of(text, [fault[0]]))
    if settings.skill and not os.path.exists(folder / settings.skill):
        raise InputError(f"the skill `{settings.skill}` doesn't exist", str(path), _line_of(text, ["skill"]))
    spec = (load_skill(skill_path(settings.skill, folder), folder) if settings.skill else bundled_skill()).spec
    root, limits = folder.resolve(), Limits.of(spec)
    if settings.higher_is_better is not None:
        limits = replace(limits, higher_is_better=settings.higher_is_better)
    return Task(root, settings.name or root.name, settings, spec, limits)


def _read(path: Path) -> str:
    if os.path.isfile(path.parent):
        raise InputError("is a file; name the task's folder", str(path.parent))
    if not os.path.lexists(path):
        raise InputError(f"no {TASK_FILE} here; `skillrun init DIR` writes one", str(path.parent))
    data = read_limited(path, most_bytes=_MAX_BYTES)
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError("the file is not UTF-8", str(path), data.count(b"\n", 0, error.start) + 1) from None


def _fault(settings: Settings) -> tuple[str, str] | None:
    """The key at fault and the cause, for what types can't express."""
    if settings.target is not None and not (settings.metric and math.isfinite(settings.target)):
        return "target", "`target` needs a finite number, and a `metric` command to measure it"
    if settings.min_gain and not settings.keeps_the_best:
        return "min_gain", "`min_gain` needs a `metric` command, and can't go with `revert = false`"
    if settings.budget.usd and settings.worker.kind == "codex" and settings.worker.cost_of(1, 1) is None:
        return "usd", f"Codex reports no cost, so `budget.usd` needs {PRICES}"
    for key in ("protect", "editable"):
        if glob := next(filter(_is_unusable, getattr(settings, key)), None):
            return key, f"`{glob}` in `{key}` must be a glob as in .gitignore, within the task's folder, with no `!`"
    for key in ("metric", "validate", "notify", "cite"):
        if any("\0" in word for word in getattr(settings, key) or ()):
            return key, f"`{key}` holds a NUL character"
    if any("\0" in each for each in (settings.name or "", *settings.directions)):
        return "directions", "a name or a direction holds a NUL character"
    return None


def _stage_fault(settings: Settings) -> tuple[str, str] | None:
    stages = settings.stages
    if not stages:
        return ("paper", "`paper` needs `[[stages]]`") if settings.paper else None
    names, kinds = [each.name for each in stages], [each.kind for each in stages]
    if len(set(names)) < len(names):
        return "stages", "two stages have the same name"
    if kinds.count("experiment") > 1 or kinds.count("review") > 1:
        return "stages", "a task may have one experiment stage and one review stage"
    if "experiment" in kinds and not settings.keeps_the_best:
        example = '`metric = ["python", "evaluate.py"]`'
        return "metric", f"the experiment stage needs a command whose output ends in a number, such as {example}"
    for key in ("metric", "validate", "directions"):
        if getattr(settings, key) and "experiment" not in kinds:
            return key, f'`{key}` is for a stage with `kind = "experiment"`, and there is none'
    listed_directions = [each for stage in stages for each in stage.directions]
    if len(untried(listed_directions, settings.directions)) < len(listed_directions):
        return "stages", "a direction is listed twice, and the protocol allows none to be repeated"
    for at, stage in enumerate(stages):
        if cause := _fault_of(stage, settings, follows_the_experiment="experiment" in kinds[:at]):
            return "stages", f"the stage `{stage.name}` {cause}"
    return None


def _fault_of(stage: Stage, settings: Settings, *, follows_the_experiment: bool) -> str | None:
    if not stage.gate and not stage.paper_gates:
        return "needs a `gate` command, or `paper_gates`"
    if not settings.paper and (stage.paper_gates or stage.kind == "review"):
        return "needs `paper`, the paper's folder, above the first table"
    if stage.kind == "review" and "final" not in stage.paper_gates:
        return 'needs `paper_gates = ["final"]`, which judges the reviews'
    if stage.kind == "experiment" and stage.writes is not None:
        return "is an experiment, so use `protect` in place of `writes`"
    if follows_the_experiment and stage.writes is None:
        return "comes after the experiment, so it needs `writes`: its workers could spoil the best result"
    if glob := next(filter(_is_unusable, stage.writes or ()), None):
        return f"has `{glob}` in `writes`, which is no glob within the task's folder"
    return None


def _is_unusable(glob: str) -> bool:
    try:
        glob_matcher([glob])
    except ValueError:
        return True
    return glob.startswith(("!", "#", "~")) or ".." in glob.split("/")


def _explained(message: str, path: Path, text: str) -> InputError:
    cause, _, place = message.partition(" - at `$")
    keys = re.findall(r"\.(\w+)", place)
    if unknown := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        known = (_TABLES.get(keys[0], Settings) if keys else Settings).__struct_encode_fields__
        hint = "; it belongs above the first table" if keys and unknown[1] in Settings.__struct_fields__ else ""
        keys.append(unknown[1])
        cause = f"unknown key `{'.'.join(keys)}`{hint or suggestion(unknown[1], known)}"
    elif missing := re.fullmatch(r"Object missing required field `(.*)`", cause):
        cause = f"`{'.'.join([*keys, missing[1]])}` is missing"
    elif keys == ["version"]:
        cause = "this skillspec reads `version = 1`"
    elif keys[-1:] in (["command"], ["metric"], ["validate"], ["notify"], ["gate"]) and re.match(
        r"Expected `array.*`str`", cause
    ):
        cause = f'`{".".join(keys)}` is a list of words, such as ["sh", "run.sh"]: no shell reads it'
    elif keys:
        cause = f"`{'.'.join(keys)}`: {cause[0].lower()}{cause[1:].replace(' | null', '')}"
    return InputError(cause, str(path), _line_of(text, keys))


def _line_of(text: str, keys: list[str]) -> int:
    """tomllib keeps no positions, so look for each key in turn, from where its table starts."""
    lines, found = text.split("\n"), 0
    for key in keys:
        pattern = re.compile(rf"""\s*\[*\s*(\w+\.)*["']?{re.escape(key)}["']?\s*[=.\]]""")
        found = next((at for at in range(found, len(lines)) if pattern.match(lines[at])), found)
    return found + 1
