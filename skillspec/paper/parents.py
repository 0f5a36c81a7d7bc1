"""Let a main file in a subfolder name `../figures/a.pdf`, though TeX is forbidden to open any path with `..` in it.

In the scratch copy, such a path goes through a link to the parent folder. The top has no such link, so none leads out.
"""

import re
from pathlib import Path
from typing import Final

PARENT: Final = "Up0"  # It is short, since a path may also be printed, and must still fit its line.
_UPWARDS: Final = re.compile(rb"(?<=[{,\"])(?:\./)?(?:\.\./)+|(?<=\\input )(?:\.\./)+")


def link_parents(folder: Path, top: Path) -> None:
    """`folder` is where TeX runs, and `top` is the scratch copy of the paper's folder."""
    if folder == top:
        return
    for path in top.rglob("*"):
        if path.suffix in (".tex", ".sty", ".cls"):
            path.write_bytes(_UPWARDS.sub(_through_links, path.read_bytes()))
    while folder != top:
        (folder / PARENT).symlink_to("..", target_is_directory=True)
        folder = folder.parent


def _through_links(found: re.Match[bytes]) -> bytes:
    return found[0].replace(b"../", f"{PARENT}/".encode())
