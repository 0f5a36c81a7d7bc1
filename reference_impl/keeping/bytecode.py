"""Python trusts a cached module of the same size and second, so a quick edit or revert could go unmeasured."""

import glob
from collections.abc import Iterable
from pathlib import Path


def forget_bytecode(place: Path, paths: Iterable[str]) -> None:
    for path in paths:
        source = place / path
        if source.suffix == ".py":
            for cached in (source.parent / "__pycache__").glob(f"{glob.escape(source.stem)}.*.pyc"):
                cached.unlink(missing_ok=True)
