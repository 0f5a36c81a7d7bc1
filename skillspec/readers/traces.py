"""Open whatever a path names as a trace."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from skillspec.core.errors import InputError
from skillspec.core.events import Event
from skillspec.readers.decoding.source import Source
from skillspec.readers.detection import detect


class Trace(NamedTuple):
    path: str
    format: str
    events: Iterator[Event]
    source: Source | None = None


def open_trace(path: Path, input_format: str | None = None) -> Trace:
    if str(path) != "-" and path.is_dir():
        from skillspec.readers.task_directory.reader import is_task_directory, read_directory

        if not is_task_directory(path):
            raise InputError("the folder holds no trace, and is not a task directory", str(path))
        return Trace(str(path), "task-directory", read_directory(path))
    source = Source.stdin() if str(path) == "-" else Source.open(path)
    found = detect(source, input_format)
    return Trace(source.name, found.name, found.read(source), source)
