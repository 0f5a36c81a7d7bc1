"""Fit the template `improve-skill` to the user's folder and skill."""

import os
import shutil
from pathlib import Path
from typing import Final

from skillspec.compiler.project.places import is_skill_file
from skillspec.compiler.skills import load_skill, lock_of, looks_like_json
from skillspec.core.errors import InputError
from skillspec.core.files import reading
from skillspec.reference_impl.improving.bench import BENCH_FILE, SKILL_FOLDER
from skillspec.reference_impl.keeping.versioned import NOT_WORK
from skillspec.reference_impl.state.scaffold import create_files, refuse_an_existing_task, toml_value

_HELD_OUT: Final = "held-out/"
_MOST_FILES: Final = 1000


def create_bench(folder: Path, files: dict[str, bytes], original: Path | None) -> None:
    """The held-out tasks go beside the task's folder, where the worker's tools don't reach."""
    refuse_an_existing_task(folder)
    held_out = f"../{folder.resolve().name}-held-out"
    name = "SKILL.md"
    if original:
        name = _copy_skill(original, folder / SKILL_FOLDER)
        # The example of a held-out task means nothing for another skill, and must not pass for a real one.
        files = {path: data for path, data in files.items() if not path.startswith((f"{SKILL_FOLDER}/", _HELD_OUT))}
    settings = files[BENCH_FILE].decode()
    settings = settings.replace('"../held-out"', toml_value(held_out), 1)
    settings = settings.replace('"skill/SKILL.md"', toml_value(f"{SKILL_FOLDER}/{name}"), 1)
    placed = {BENCH_FILE: settings.encode(errors="replace")}
    for path, data in files.items():
        is_held_out = path.startswith(_HELD_OUT)
        placed.setdefault(f"{held_out}/{path.removeprefix(_HELD_OUT)}" if is_held_out else path, data)
    with reading(folder):
        folder.mkdir(parents=True, exist_ok=True)
        (folder / held_out).mkdir(exist_ok=True)
    create_files(folder, placed)


def _copy_skill(original: Path, target: Path) -> str:
    """Give the name of its main file. Links are followed, so that no edit can reach the original through one."""
    skill = load_skill(original.absolute())
    main = Path(skill.origin)
    if looks_like_json(main):
        raise InputError("name the skill or the instruction file itself, and not its lock", str(original))
    if os.path.lexists(target):
        raise InputError("it exists already", str(target))
    if is_skill_file(main) and target.resolve().is_relative_to(main.parent.resolve()):
        raise InputError("the task's folder must lie outside the skill's", str(target.parent))
    # An instruction file shares its folder with a whole project, so only what it refers to is taken.
    paths = _files_below(main.parent) if is_skill_file(main) else [main, *skill.files]
    for path in paths:
        name = os.path.relpath(path, main.parent)
        if path == lock_of(main) or name.startswith("../") or not path.is_file():
            continue
        with reading(path):
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / name)
            (target / name).chmod(path.stat().st_mode & 0o777 | 0o200)
    return main.name


def _files_below(home: Path) -> list[Path]:
    paths: list[Path] = []
    for parent, folders, names in os.walk(home, followlinks=True):
        # A hidden file, such as .env, is no part of a skill, and the worker's model would be sent it.
        folders[:] = [name for name in folders if name not in NOT_WORK and not name.startswith(".")]
        paths += [Path(parent, name) for name in names if not name.startswith(".")]
        if len(paths) > _MOST_FILES:
            raise InputError(f"it has over {_MOST_FILES} files; copy the skill to a folder of its own", str(home))
    return paths
