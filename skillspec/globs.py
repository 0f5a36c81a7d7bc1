"""Path globs, much as .gitignore reads them."""

import re
from functools import lru_cache

_PIECES = r"\*\*/|\*\*|\*|\?|\[!?+\]?+[^\]]*\]|\{[^{}]*,[^{}]*\}|."


@lru_cache(maxsize=1024)
def compile_glob(glob: str) -> re.Pattern[str]:
    """A pattern to `fullmatch` paths with.

    `*` stays within a folder and `**` crosses folders. A glob with no slash matches a name at any depth, and one that
    ends in a slash matches all below it. A relative glob is anchored at the start of a relative path; in an absolute
    path, whose base is not known, it may start at any folder.
    """
    glob = glob.removeprefix("./")
    if glob.startswith("~/"):
        glob = "**" + glob[1:]
    anchor = (
        r"(?:.*/)?" if "/" not in glob.rstrip("/") else "" if glob.startswith("/") else r"(?:(?:[A-Za-z]:)?/(?:.*/)?)?"
    )
    if glob.startswith("**/"):
        anchor = ""
    return re.compile(anchor + _translate(glob + "**" if glob.endswith("/") else glob), re.DOTALL)


def _translate(glob: str) -> str:
    return "".join(map(_translate_piece, re.findall(_PIECES, re.sub(r"\*{3,}", "**", glob), re.DOTALL)))


def _translate_piece(piece: str) -> str:
    if piece.startswith("{") and len(piece) > 1:
        return "(?:" + "|".join(map(_translate, piece[1:-1].split(","))) + ")"
    if piece.startswith("[") and len(piece) > 2:
        # Either way: `[id]` is a character class, and also a real folder name in some web frameworks.
        from fnmatch import translate

        return f"(?:{translate(piece)[:-2]}|{re.escape(piece)})"
    return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(piece) or re.escape(piece)
