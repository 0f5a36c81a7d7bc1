"""Read and write the files that users keep."""

import json
import os
from pathlib import Path
from typing import Final, TypeVar

import msgspec

from skillspec.errors import InputError

_Shape = TypeVar("_Shape")
_MAX_BYTES: Final = 64 << 20


def read_versioned(path: Path, shape: type[_Shape], noun: str, version: int) -> _Shape:
    """A JSON file of ours, in any Unicode encoding."""
    try:
        with path.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1)
        if len(data) > _MAX_BYTES:
            raise InputError(f"the {noun} is larger than the limit of 64 MiB", str(path))
        value = json.loads(data)
        found = value.get("version") if isinstance(value, dict) else None
        if found not in (None, version):
            raise InputError(f"the {noun} has version {found}; this skillspec reads version {version}", str(path))
        return msgspec.convert(value, shape)
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}", str(path)) from None
    except json.JSONDecodeError as error:
        raise InputError(f"the {noun} is not valid JSON: {error.msg}", str(path), error.lineno) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"the file is not a {noun}: {error}", str(path)) from None


def replace_file(path: Path, data: bytes) -> None:
    """A crash or a full disk leaves the old file whole."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode & 0o7777)
        temporary.replace(target)
    except OSError as error:
        if os.path.exists(temporary):
            temporary.unlink()
        raise InputError(f"can't be written: {error.strerror}", str(path)) from None
