"""Find the spec that `--skill` names: a SKILL.md, its folder, or a compiled spec."""

import re
from pathlib import Path
from typing import Final, NamedTuple

import msgspec

from skillspec.errors import InputError
from skillspec.spec import SPEC_VERSION, Spec

LOCK_NAME: Final = "skillspec.lock.json"
BUNDLED: Final = Path(__file__).parent / "autoresearch"
_MAX_SPEC_BYTES: Final = 64 << 20


class Skill(NamedTuple):
    spec: Spec
    folder: Path  # What the spec's file names are relative to, as reports should show it.
    origin: str  # For messages.


def bundled_skill() -> Skill:
    """The AutoResearch protocol, from its lock: compiling would cost more than most checks."""
    return Skill(read_spec(BUNDLED / LOCK_NAME), Path(BUNDLED.name), "the bundled protocol")


def load_skill(path: Path) -> Skill:
    if path.is_dir():
        path = skill_file(path)
    if _looks_like_json(path):
        return Skill(read_spec(path), path.parent, str(path))
    from skillspec.compiler import compile_skill

    return Skill(compile_skill(path), path.parent, str(path))


def skill_file(folder: Path) -> Path:
    for name in ("SKILL.md", "skill.md"):
        if (folder / name).is_file():
            return folder / name
    raise InputError("the folder has no SKILL.md", str(folder))


def read_spec(path: Path) -> Spec:
    import json

    try:
        with path.open("rb") as stream:
            data = stream.read(_MAX_SPEC_BYTES + 1)
        if len(data) > _MAX_SPEC_BYTES:
            raise InputError("the spec is larger than the limit of 64 MiB", str(path))
        value = json.loads(data)
        version = value.get("version") if isinstance(value, dict) else None
        if version not in (None, SPEC_VERSION):
            raise InputError(f"the spec has version {version}; this skillspec reads version {SPEC_VERSION}", str(path))
        return msgspec.convert(value, Spec)
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}", str(path)) from None
    except json.JSONDecodeError as error:
        raise InputError(f"the spec is not valid JSON: {error.msg}", str(path), error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the file is not a spec: {error}", str(path)) from None


def _looks_like_json(path: Path) -> bool:
    if path.suffix.lower() in (".json", ".jsonl"):
        return True
    try:
        if not path.is_file():
            return False
        with path.open("rb") as stream:
            return re.match(rb'(\xef\xbb\xbf)?\s*\{\s*"', stream.read(256)) is not None
    except OSError:
        return False  # The compiler says why.
