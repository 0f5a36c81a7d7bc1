"""Write the files of a new task."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Final

from skillspec.core.errors import InputError
from skillspec.core.files import replace_file
from skillspec.reference_impl.state.files import SPEC_FILE
from skillspec.reference_impl.state.task import TASK_FILE

_TEMPLATES: Final = Path(__file__).parents[1] / "templates"
_FILLED_IN: Final = (".toml", ".md")  # In LaTeX and BibTeX, doubled braces mean something else.


def template_files(name: str, values: Mapping[str, str]) -> dict[str, bytes]:
    """A template's files by their paths, with each `{{key}}` replaced by its value."""
    home, files = _TEMPLATES / name, {}
    placeholder = re.compile(r"\{\{(" + "|".join(values) + r")\}\}")
    for path in sorted(home.rglob("*")):
        if not path.is_file() or "__pycache__" in path.parts:
            continue
        data = path.read_bytes()
        if path.suffix in _FILLED_IN:
            data = placeholder.sub(lambda found: values[found[1]], data.decode()).encode(errors="replace")
        files[path.relative_to(home).as_posix()] = data
    return files


def create_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Nothing is overwritten: a file that is there stays, and a task that is there is an error."""
    refuse_an_existing_task(folder)
    # The settings come last, so that the command can be run again if it is cut short.
    for name in sorted(files, key=lambda name: name == TASK_FILE):
        if not os.path.lexists(folder / name):
            replace_file(folder / name, files[name])


def refuse_an_existing_task(folder: Path) -> None:
    if os.path.lexists(folder / TASK_FILE):
        raise InputError("it exists already", str(folder / TASK_FILE))


def create_task(folder: Path, settings: str, goal: str) -> None:
    create_files(folder, {SPEC_FILE: goal.encode(errors="replace"), TASK_FILE: settings.encode(errors="replace")})


def toml_table(values: Mapping[str, object]) -> str:
    return "".join(f"{key} = {toml_value(each)}\n" for key, each in values.items())


def toml_value(value: object) -> str:
    """A text, a number or a list of them. JSON's are TOML's, but for DEL."""
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
