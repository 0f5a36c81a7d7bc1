"""The files that a task with stages needs before it starts, and protects while it runs."""

import os
import shutil
from pathlib import Path
from typing import Final

from skillspec.core.errors import InputError
from skillspec.reference_impl.keeping.git import require_git
from skillspec.reference_impl.keeping.named_files import literal
from skillspec.reference_impl.paper import generated
from skillspec.reference_impl.state.task import Task

_SCRIPTS: Final = (".py", ".sh", ".js", ".R", ".jl")
_INSTALL: Final = "install TeX Live, for example with `apt install texlive-latex-base`, and start again"


def require_stage_files(task: Task) -> None:
    """What a late stage lacks is said now, and not after hours of work."""
    require_git(task.file)
    for stage in task.settings.stages:
        if stage.instructions and not os.path.isfile(task.folder / stage.instructions):
            cause = f"`{stage.instructions}`, the instructions of the stage `{stage.name}`, is no file"
            raise InputError(cause, str(task.file))
        _require_command(task, f"the gate of the stage `{stage.name}`", stage.gate)
    _require_command(task, "`metric`", task.settings.metric)
    if task.settings.paper:
        _require_paper(task, task.folder / task.settings.paper)


def stage_globs(task: Task) -> list[str]:
    """The instructions, and the paper's settings and evidence."""
    settings = task.settings
    globs = [literal(name) for name in instruction_files(task)]
    if settings.paper:
        from skillspec.paper.settings import load_settings

        # With a results file of its own, a worker could bind any number.
        patterns = ("**/paper.toml", generated.EXPERIMENTS, *load_settings(task.folder / settings.paper).results)
        globs += [f"{literal(settings.paper)}/{each}" for each in patterns]
    return globs


def instruction_files(task: Task) -> list[str]:
    paths = (task.folder / stage.instructions for stage in task.settings.stages if stage.instructions)
    return [name for name in (os.path.relpath(path, task.folder) for path in paths) if not name.startswith("../")]


def is_only_for_writing(task: Task, path: str) -> bool:
    """A user's change to such a file leaves the scores as they are."""
    paper = task.settings.paper
    return path in instruction_files(task) or (paper is not None and path.startswith(f"{paper}/"))


def _require_command(task: Task, what: str, argv: list[str] | None) -> None:
    if not argv:
        return
    program = str(task.folder / argv[0]) if "/" in argv[0] else argv[0]
    if not shutil.which(program):
        raise InputError(f"{what} runs `{argv[0]}`, which is missing or not executable", str(task.file))
    script = argv[1] if len(argv) > 1 else ""
    if script.endswith(_SCRIPTS) and not os.path.exists(task.folder / script):
        raise InputError(
            f"{what} runs `{script}`, which doesn't exist; no worker may write its own judge", str(task.file)
        )


def _require_paper(task: Task, paper: Path) -> None:
    from skillspec.paper.settings import load_settings

    if not paper.is_dir():
        raise InputError(f"`paper` names `{task.settings.paper}`, which is no folder", str(task.file))
    settings, place = load_settings(paper), str(paper / "paper.toml")
    for tool in (settings.engine, "bibtex"):
        if not shutil.which(tool):
            raise InputError(f"the paper needs `{tool}`, which is not on PATH; {_INSTALL}", str(task.file))
    names = {"citations": generated.CITATIONS, "experiments": generated.EXPERIMENTS, "reviews": generated.REVIEWS}
    for key, name in names.items():
        if getattr(settings, key) != name:
            raise InputError(f"skillrun writes {name}, so `{key}` can't name another file", place)
    if not task.settings.has_experiment_stage:
        return
    if generated.RESULTS not in settings.results:
        raise InputError(f"skillrun writes {generated.RESULTS}, so `results` must list it", place)
    if (settings.result_macro, settings.given_macro) != ("result", "given"):
        raise InputError("the tables that skillrun writes use \\result and \\given, so keep those names", place)
    if task.settings.trials < settings.min_trials:
        cause = f"`trials` is {task.settings.trials}, and the paper's gate asks for {settings.min_trials}"
        raise InputError(cause, str(task.file))
