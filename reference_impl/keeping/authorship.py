"""Who changed a file while no orchestrator watched: a worker, before a crash, or the user, after it."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Final

# It exists from a start until a clean end. Its time is the last moment at which a process of ours could write.
ACTIVITY_FILE: Final = "logs/protected/last-active"


def begin_activity(folder: Path) -> None:
    (folder / ACTIVITY_FILE).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    (folder / ACTIVITY_FILE).touch()


def note_activity(folder: Path) -> None:
    with suppress(FileNotFoundError):
        os.utime(folder / ACTIVITY_FILE)


def is_the_users(folder: Path, name: str) -> bool:
    """Whether the user made the change to this path. A deletion leaves no time, so after a crash it is a worker's."""
    if not (folder / ACTIVITY_FILE).exists():
        return True
    active = (folder / ACTIVITY_FILE).stat()
    try:
        changed = (folder / name).lstat()
    except OSError:
        return False
    # A worker can set the first of these times, and a copy of the folder renews the second.
    return changed.st_mtime_ns > active.st_mtime_ns and changed.st_ctime_ns > active.st_ctime_ns
