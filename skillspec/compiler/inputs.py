"""All that a compilation learns from the disk. While each fact still holds, compiling again gives the same spec."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Final, Literal

from skillspec.core.cache import digest
from skillspec.core.errors import InputError
from skillspec.core.files import read_limited

Question = Literal["content", "target", "names"]
Fact = tuple[Question, str, str | None]  # The question, the absolute path that it is about, and the answer.

_facts: Final[ContextVar[list[Fact] | None]] = ContextVar("facts", default=None)


@contextmanager
def recording() -> Iterator[list[Fact]]:
    facts: list[Fact] = []
    token = _facts.set(facts)
    try:
        yield facts
    finally:
        _facts.reset(token)


def depend_on(question: Question, path: str | Path) -> None:
    """Call this before looking, so that a change in between makes the fact false."""
    facts = _facts.get()
    if facts is not None:
        absolute = os.path.join(os.getcwd(), path)
        facts.append((question, absolute, _ANSWERS[question](absolute)))


def still_hold(facts: list[Fact]) -> bool:
    return all(_ANSWERS[question](path) == answer for question, path, answer in facts)


def target_of(path: str | Path) -> Path | None:
    """The file that the path leads to, if any. pathlib would raise on a symlink loop, or on a name that is too long."""
    depend_on("target", path)
    target = _target(str(path))
    return Path(target) if target else None


def _content(path: str) -> str | None:
    try:
        return digest(read_limited(Path(path))) if os.path.isfile(path) else None
    except InputError as error:
        return error.cause


def _target(path: str) -> str | None:
    return os.path.realpath(path) if os.path.isfile(path) else None


def _names(folder: str) -> str | None:
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return None
    return ascii([name for name in names if name.lower().endswith((".md", ".mdc", ".yaml", ".yml", ".txt"))])


_ANSWERS: Final[dict[Question, Callable[[str], str | None]]] = {"content": _content, "target": _target, "names": _names}
