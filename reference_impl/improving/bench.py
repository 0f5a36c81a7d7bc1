"""improve.toml and the tasks that a skill is tried on."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Final, Literal

import msgspec
from msgspec import Meta, Struct
from rapidfuzz import fuzz

from skillspec.core.errors import InputError
from skillspec.core.files import parse_toml, read_text, reading
from skillspec.reference_impl.keeping.versioned import CACHES
from skillspec.reference_impl.workers.config import WorkerConfig

BENCH_FILE: Final = "improve.toml"
SKILL_FOLDER: Final = "skill"
TRAINING_FOLDER: Final = "tasks"
SESSIONS_FOLDER: Final = "sessions"
PROMPT, FILES, SETUP, CHECK = "prompt.md", "files", "setup.sh", "check.sh"
_NEAR: Final = 80  # Of 100. One slip in five letters is near.

_Count = Annotated[int, Meta(ge=1, le=1000)]
_Path = Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*$")]


class BenchSettings(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    version: Literal[1]
    skill: _Path
    held_out: _Path
    agent: WorkerConfig
    repeats: _Count = 3
    max_rounds: _Count = 30
    timeout_s: Annotated[float, Meta(gt=0, le=86400)] = 600


@dataclass(frozen=True)
class Exercise:
    """One task for the agent. A `Task` is the whole loop."""

    folder: Path
    prompt: str
    is_held_out: bool

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def has_check(self) -> bool:
        return (self.folder / CHECK).is_file()


@dataclass(frozen=True)
class Bench:
    home: Path  # The task's folder.
    place: Path  # Where the candidate is: the task's folder, or a parallel worker's worktree.
    settings: BenchSettings
    held_out: Path
    exercises: list[Exercise]  # The training tasks come first, so that a broken agent shows where it may be described.

    @property
    def skill(self) -> Path:
        return self.place / self.settings.skill

    def agent_files(self) -> list[str]:
        """The words of the agent's command that name files in the task's folder."""
        words = (word for word in self.settings.agent.command if not os.path.isabs(word))
        return [word for word in words if os.path.isfile(self.home / word)]

    def agent(self) -> WorkerConfig:
        """It runs in a scratch folder, so its own files are named in full."""
        config, own = self.settings.agent, self.agent_files()
        command = [str(self.home / word) if word in own else word for word in config.command]
        return msgspec.structs.replace(config, command=command)


def load_bench(home: Path, place: Path) -> Bench:
    path = home / BENCH_FILE
    if not os.path.lexists(path):
        raise InputError(f"no {BENCH_FILE} here; `skillrun init DIR --template improve-skill` writes one", str(home))
    try:
        settings = msgspec.convert(parse_toml(read_text(path), path), BenchSettings)
    except msgspec.ValidationError as error:
        raise InputError(str(error).replace("`$.", "`"), str(path)) from None
    if os.path.dirname(os.path.normpath(settings.skill)) != SKILL_FOLDER:
        raise InputError(f"`skill` must name a file in {SKILL_FOLDER}/", str(path))
    held_out = Path(os.path.realpath(home / os.path.expanduser(settings.held_out)))
    if held_out.is_relative_to(home) or home.is_relative_to(held_out):
        raise InputError("`held_out` must be a folder apart from this one, where the worker would read it", str(path))

    training = _exercises(home / TRAINING_FOLDER, is_held_out=False)
    if not training:
        raise InputError(f"there is no task; add a folder here with a {PROMPT}", str(home / TRAINING_FOLDER))
    hidden = _exercises(held_out, is_held_out=True)
    if not hidden:
        raise InputError(f"no task is held out; move some folders from {TRAINING_FOLDER}/ to here", str(held_out))
    return Bench(home, place, settings, held_out, training + hidden)


def visible_entries(folder: Path) -> list[Path]:
    with reading(folder):
        if not folder.is_dir():
            return []
        return sorted(each for each in folder.iterdir() if not each.name.startswith(".") and each.name not in CACHES)


def _exercises(parent: Path, *, is_held_out: bool) -> list[Exercise]:
    exercises = []
    for folder in filter(Path.is_dir, visible_entries(parent)):
        if not any(path.is_file() for path in folder.rglob("*")):
            continue  # It is what remains when a task that a worker added has been undone.
        _refuse_near_names(folder)
        if not (folder / PROMPT).is_file():
            raise InputError(f"a task needs a {PROMPT}", str(folder))
        prompt = read_text(folder / PROMPT).strip()
        if not prompt:
            raise InputError("it must say what the agent is to do", str(folder / PROMPT))
        exercises.append(Exercise(folder, prompt, is_held_out))
    return exercises


def _refuse_near_names(folder: Path) -> None:
    """A check under another name would never run, and every run would pass."""
    names = [each.name for each in visible_entries(folder)]
    absent = [name for name in (PROMPT, FILES, SETUP, CHECK) if name not in names]
    for name in names:
        for meant in absent:
            if fuzz.ratio(name.lower().partition(".")[0], meant.partition(".")[0]) >= _NEAR:
                raise InputError(f"it is not used; a task's file must be named `{meant}`", str(folder / name))
