"""Whatever we displace, and git doesn't hold, is kept under logs/undone/."""

import shutil
import tempfile
import time
from pathlib import Path
from typing import Final

UNDONE: Final = "logs/undone"


def new_place(folder: Path, name: str) -> Path:
    """A path that nothing has yet, for what stood at `name`."""
    (folder / UNDONE).mkdir(parents=True, exist_ok=True)
    moment = time.strftime("%Y%m%dT%H%M%SZ-", time.gmtime())
    target = Path(tempfile.mkdtemp(prefix=moment, dir=folder / UNDONE), name)
    target.parent.mkdir(parents=True, exist_ok=True)
    return target


def move_aside(folder: Path, path: Path, name: str) -> Path:
    target = new_place(folder, name)
    shutil.move(path, target)
    return target
