"""A worker may leave a folder read-only, as a package cache does, and its files must still be put back."""

import os
import stat
from pathlib import Path


def make_writable(place: Path, name: str) -> None:
    """Let the owner change each folder on the way to this path."""
    for parent in reversed(Path(name).parents):
        folder = place / parent
        if folder.is_symlink() or not folder.is_dir():
            return
        if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
            folder.chmod(folder.stat().st_mode | stat.S_IRWXU)
