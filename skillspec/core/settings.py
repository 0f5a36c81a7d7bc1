"""Settings from `skillspec.toml`, or from `[tool.skillspec]` in `pyproject.toml`."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillspec.core.errors import InputError
from skillspec.core.files import decode, parse_toml, read_limited, read_text, relative_path
from skillspec.core.spec import BUNDLED_NAMES
from skillspec.core.wording import listed, suggestion

FORMATS = ("text", "json", "junit", "sarif", "github", "html")
_LISTS = ("skill", "select", "ignore", "require", "exclude")
_SWITCHES = ("live", "strict", "verbose", "allow-missing-subagents")
_TEXTS = ("baseline", "input-format", "format", "output", "transcripts")
SETTINGS = (*_LISTS, *_SWITCHES, *_TEXTS)
_PATHS = ("skill", "baseline", "output", "transcripts")


def load_settings(path: Path | None = None, *, start: Path = Path()) -> dict[str, Any]:
    """Read the settings in `path`, else in the nearest file at or above `start`, by the name of their option."""
    path = path or settings_file(start)
    return _settings(path, read_text(path)) if path else {}


def settings_file(start: Path = Path()) -> Path | None:
    """Find the nearest file at or above `start` that holds settings."""
    for candidate, text in _candidates(start):
        if candidate.name == "skillspec.toml" or _own_table(parse_toml(text, candidate)) is not None:
            return candidate
    return None


def output_in_settings(path: Path | None) -> Path | None:
    """Find the `output` of a settings file that may be unusable otherwise, so that an earlier report can be removed."""
    with suppress(InputError, ValueError):
        files = _candidates(Path()) if path is None else [(path, read_text(path))]
        for file, text in files:
            _, heading, rest = text.partition("[tool.skillspec]")
            if file.name == "pyproject.toml" and not heading:
                continue
            own_lines = re.split(r"(?m)^\s*\[", rest if heading else text)[0]
            line = re.search(r"(?m)^\s*output\s*=.*", own_lines)
            if line is None:
                return None
            return Path(_checked("output", parse_toml(line[0], file)["output"], file.parent))
    return None


def _candidates(start: Path) -> Iterator[tuple[Path, str]]:
    """Yield each file that may hold settings, with its text, nearest first."""
    for up in range(len(start.absolute().parts)):
        for name in ("skillspec.toml", "pyproject.toml"):
            candidate = Path(start, *[".."] * up, name)
            if os.path.isfile(candidate):
                data = read_limited(candidate)
                # Most projects have a pyproject.toml that says nothing to us, and it needn't even be decoded.
                if name == "skillspec.toml" or _may_have_our_table(data):
                    yield candidate, decode(data, candidate).text


def _may_have_our_table(data: bytes) -> bool:
    """A project that only depends on us has our name too, but not after `tool.`, nor a table that is just `tool`."""
    letters = data.replace(b"\0", b"")  # UTF-16 has zeros between letters.
    return b"skillspec" in letters and re.search(rb"""tool["'\s]*(?:\.["'\s]*skillspec|[\]=])""", letters) is not None


def _own_table(document: dict[str, Any]) -> Any:
    tool = document.get("tool")
    return tool.get("skillspec") if isinstance(tool, dict) else None


def _settings(path: Path, text: str) -> dict[str, Any]:
    table = parse_toml(text, path)
    # Every key of our own file is meant for us, so none may be passed over for a `tool` table.
    is_ours = path.name == "skillspec.toml" and table.keys() != {"tool"}
    own = _own_table(table)
    if own is not None and not is_ours:
        table = own
    elif path.name == "pyproject.toml":
        return {}
    if not isinstance(table, dict):
        raise InputError("`tool.skillspec` must be a table", str(path))
    settings = {}
    for key, value in table.items():
        try:
            settings[key.replace("-", "_")] = _checked(key.replace("_", "-"), value, path.parent)
        except ValueError as error:
            start = max(text.find("[tool.skillspec]"), 0)
            found = re.compile(rf"^[ \t]*\[?{re.escape(key)}\b", re.MULTILINE).search(text, start)
            raise InputError(str(error), str(path), found and text.count("\n", 0, found.start()) + 1) from None
    return settings


def _checked(key: str, value: Any, folder: Path) -> Any:
    if key == "update-baseline":
        raise ValueError(
            "`update-baseline` can't be a setting, because every run would accept every finding; "
            "remove it, and give --update-baseline when you mean to accept them"
        )
    if key in _SWITCHES:
        if not isinstance(value, bool):
            raise ValueError(f"`{key}` must be true or false")
        return value
    if key in _TEXTS:
        if not isinstance(value, str):
            raise ValueError(f"`{key}` must be a string")
        return _resolved(key, value, folder)[0]
    if key in _LISTS:
        values = value if isinstance(value, list) else [value]
        if not all(isinstance(each, str) for each in values):
            raise ValueError(f"`{key}` must be a string or a list of strings")
        return [item for each in values for item in _resolved(key, each, folder)]
    raise ValueError(unknown_setting(key, SETTINGS))


def unknown_setting(key: str, known: Sequence[str]) -> str:
    hint = suggestion(key, known) or f"; the settings are {listed(known, most=len(known))}"
    return f"unknown setting `{key}`{hint}"


def _resolved(key: str, text: str, folder: Path) -> Sequence[str | Path]:
    """Paths and globs start from the folder of the settings file."""
    if key == "format" and text not in FORMATS:
        raise ValueError(f"`format` must be {listed(FORMATS, 'or')}")
    if key == "exclude":
        return _globs(text, folder)
    if key not in _PATHS:
        return [text]
    if "\0" in text:
        raise ValueError("a path can't hold a NUL character")
    if key == "skill":
        return [skill_path(os.path.expanduser(text), folder)]
    return [folder / os.path.expanduser(text)]


def skill_path(given: str | Path, folder: Path) -> Path:
    """The path from the folder. A bundled skill's name stays a name."""
    return Path(given) if is_bundled_name(given, folder) else folder / given


def is_bundled_name(given: str | Path, folder: Path = Path()) -> bool:
    """A skill or a file of the same name in the folder comes first."""
    if str(given) not in BUNDLED_NAMES:
        return False
    return not any(os.path.isfile(folder / given / name) for name in ("", "SKILL.md", "skill.md"))


def _globs(glob: str, folder: Path) -> list[str]:
    """A glob with a folder in it also starts from the settings file, wherever the command is run."""
    if "/" not in glob.rstrip("/") or glob.startswith(("/", "~", "**")):
        return [glob]
    from_here = Path(relative_path(folder / glob)).as_posix()
    if "/" not in from_here:
        from_here = "{./,}" + from_here  # With no slash in it, a glob would match at any depth.
    return [glob, from_here + "/" if glob.endswith("/") else from_here]
