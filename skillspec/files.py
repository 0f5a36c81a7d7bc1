"""Write a file that users keep, so that a crash or a full disk leaves the old one."""

import os
import shutil
from pathlib import Path

from skillspec.errors import InputError


def replace_file(path: Path, data: bytes) -> None:
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with temporary.open("wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        if target.exists():
            shutil.copymode(target, temporary)
        temporary.replace(target)
    except OSError as error:
        if os.path.exists(temporary):
            temporary.unlink()
        raise InputError(f"can't be written: {error.strerror}", str(path)) from None
