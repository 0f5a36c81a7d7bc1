"""Which files a task protects: its settings, its goal, its trace, what its commands name, and the user's globs."""

import os
import re
import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Final

from skillspec.reference_impl.keeping.mentions import looks_like_a_judge, mentioned_by
from skillspec.reference_impl.keeping.versioned import NOT_WORK
from skillspec.reference_impl.state.files import OWN_FILES, SPEC_FILE
from skillspec.reference_impl.state.journal import TRACE_FILE
from skillspec.reference_impl.state.protected import glob_matcher
from skillspec.reference_impl.state.task import TASK_FILE, Task

_SHELLS: Final = ("sh", "bash", "dash", "zsh")
# A folder that a command names is mostly the work itself, as in `mypy src`. These are what judges the work.
_TEST_FOLDERS: Final = ("test", "tests")
# A program names the files that tell it what to run.
_READ_BY: Final = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "pytest": ("conftest.py", "pytest.ini", *_TEST_FOLDERS),
}
_BUILDERS: Final = frozenset({"make", "just", "cmake", "ninja", "meson", "cargo", "go", "zig", "dune", "bazel"})
_SKILL_FILES: Final = ("SKILL.md", "skillspec.yaml", "skillspec.lock.json")


def protected_globs(task: Task, outputs: Collection[str]) -> list[str]:
    """In the order of a .gitignore, where the last match decides. `outputs` are named files that workers made."""
    named = [name for word in named_paths(task) for name in _files_at(task.folder, word) if name not in outputs]
    editable = [f"!{glob}" for glob in task.settings.editable]
    always = (TASK_FILE, SPEC_FILE, TRACE_FILE, *skill_files(task))
    return [*map(literal, dict.fromkeys(named)), *task.settings.protect, *editable, *map(literal, always)]


def named_paths(task: Task) -> list[str]:
    """Each word of the task's commands that could be a path in its folder, whether or not it exists."""
    settings = task.settings
    gates = [stage.gate for stage in settings.stages]
    commands = (settings.metric, settings.validate, settings.notify, settings.cite, *gates)
    words = [word for command in commands for word in _candidates(command or ())]
    if not _BUILDERS.isdisjoint(map(os.path.basename, words)):
        # A build that is up to date writes nothing, so the baseline can't show that a program is its output.
        words = [word for word in words if not _is_compiled(task.folder, word)]
    return list(dict.fromkeys([*_all_inside(task.folder, words), *_helpers_of_the_metric(task)]))


def possible_outputs(task: Task) -> list[str]:
    """The named files that are protected only for being named. A script is never an output."""
    settings = task.settings
    is_stated = glob_matcher([*settings.protect, *settings.editable])
    always = (TASK_FILE, SPEC_FILE, *OWN_FILES, *skill_files(task))
    names = [name for name in named_paths(task) if name not in always and not is_stated(name)]
    return [name for name in names if not name.endswith((".py", ".sh"))]


def measured_paths(task: Task) -> list[str]:
    """What the metric and validation name, and all that those files import or mention in turn."""
    words = [*_candidates(task.settings.metric or ()), *_candidates(task.settings.validate or ())]
    return _follow(task.folder, _all_inside(task.folder, words), lambda name: True)


def metric_inputs(task: Task) -> list[str]:
    """The existing files that the metric is seen to use."""
    reached = _follow(task.folder, _all_inside(task.folder, _candidates(task.settings.metric or ())), lambda name: True)
    return [name for name in reached if os.path.isfile(task.folder / name) and name not in OWN_FILES]


def _helpers_of_the_metric(task: Task) -> list[str]:
    """Only protected scripts are followed, so that no worker's edit changes this list. A test imports the work."""
    is_editable = glob_matcher(task.settings.editable)
    named = _all_inside(task.folder, _candidates(task.settings.metric or ()))
    scripts = [name for name in named if not is_editable(name) and not _is_a_test(name)]
    reached = _follow(task.folder, scripts, lambda name: looks_like_a_judge(name) and not is_editable(name))
    return [name for name in reached if name not in scripts]


def _is_compiled(folder: Path, word: str) -> bool:
    name = _inside(folder, word)
    if name is None or not os.path.isfile(folder / name) or not os.access(folder / name, os.R_OK | os.X_OK):
        return False
    with (folder / name).open("rb") as stream:
        return b"\0" in stream.read(64)


def _is_a_test(name: str) -> bool:
    return os.path.basename(name).startswith("test_") or not set(_TEST_FOLDERS).isdisjoint(name.split("/"))


def _follow(folder: Path, scripts: list[str], is_wanted: Callable[[str], bool]) -> list[str]:
    found, pending = dict.fromkeys(scripts), list(scripts)
    while pending:
        for name in _all_inside(folder, mentioned_by(folder, pending.pop(0))):
            if name not in found and is_wanted(name):
                found[name] = None
                pending.append(name)
    return list(found)


def _all_inside(folder: Path, words: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(filter(None, (_inside(folder, word) for word in words))))


def skill_files(task: Task) -> list[str]:
    """A worker that could edit the skill could raise its own limits."""
    if not task.settings.skill:
        return []
    skill = task.folder / task.settings.skill
    home = skill if skill.is_dir() else skill.parent
    found = [path for path in (skill, *(home / name for name in _SKILL_FILES)) if path.is_file()]
    if skill.suffix == ".json":  # A spec stands alone.
        found = [skill]
    return list(dict.fromkeys(filter(None, (_inside(task.folder, str(path)) for path in found))))


def without_links(path: str, folder: Path) -> str:
    """An absolute path may reach the task's folder through a link, as /home or /tmp often is."""
    if not os.path.isabs(path):
        return path
    for start in reversed((Path(path), *Path(path).parents)):
        if os.path.realpath(start) == str(folder):
            return str(folder) + path.removeprefix(str(start))
    return path


def literal(path: str) -> str:
    return "/" + re.sub(r"[\\*?\[\]]| $", r"\\\g<0>", path)


def _candidates(command: Sequence[str]) -> Iterator[str]:
    is_shell = any(os.path.basename(word) in _SHELLS for word in command)
    for before, word in zip(("", *command), command, strict=False):
        if is_shell and re.fullmatch(r"-\w*c", before):
            yield from _candidates(_shell_words(word))
            continue
        yield word.partition("::")[0]  # A pytest id starts with its file.
        yield word.partition("=")[2]
        yield from _READ_BY.get(os.path.basename(word), ())
        if before == "-m":
            module = word.replace(".", "/")
            yield from (f"{module}.py", f"{module}/__main__.py", f"src/{module}.py", f"src/{module}/__main__.py")


def _shell_words(line: str) -> list[str]:
    """The target of a redirection is an output, and is left out. After `cd`, a word may be relative to that folder."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words, before, folder = [], "", ""
    with suppress(ValueError):  # The shell itself will complain of an open quote.
        for word in lexer:
            if before == "cd":
                folder = os.path.join(folder, word)
            elif not before.endswith(">") and before != "tee":
                words.append(word)
                words += [os.path.join(folder, word)] if folder else []
            before = word
    return words


def _inside(folder: Path, word: str) -> str | None:
    if not word or "\n" in word or len(word) > 255:
        return None
    path = os.path.relpath(folder / without_links(word, folder), folder)
    parts = path.split("/")
    if parts[0] in (".", "..", "logs") or NOT_WORK.intersection(parts):
        return None
    return path


def _files_at(folder: Path, name: str) -> list[str]:
    path = folder / name
    if os.path.isfile(path):
        return [name]
    if not os.path.isdir(path) or set(_TEST_FOLDERS).isdisjoint(name.split("/")):
        return []
    inside = (_inside(folder, str(each)) for each in sorted(path.rglob("*")) if each.is_file())
    return list(filter(None, inside))
