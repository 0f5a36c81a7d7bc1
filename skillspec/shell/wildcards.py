"""The paths that a shell word may stand for."""

import re
from fnmatch import fnmatchcase

from skillspec.core.paths import is_absolute
from skillspec.shell.command import UNKNOWN

_WILDCARD = r"[*?]|\[[^\]]*\]|\{[^}]*\}"


def may_expand_to(word: str, glob: str) -> bool:
    """Whether a shell word with wildcards or variables could name a path that the glob matches."""
    *folders, name = word.split("/")
    *wanted_folders, wanted_name = glob.split("/")
    if name != UNKNOWN and not _names_overlap(name, wanted_name or "*"):
        return False
    named = [wanted for wanted in wanted_folders if wanted not in ("", ".", "~", "**")]
    if all(any(_names_overlap(folder, wanted) for folder in folders) for wanted in named):
        return True
    if is_absolute(word) or word.startswith("../") or UNKNOWN in "".join(folders):
        return name == UNKNOWN
    # A variable that starts the name may hold more folders too.
    return name.startswith(UNKNOWN) and _may_lead_to(folders, glob.removeprefix("./").split("/"))


def _may_lead_to(folders: list[str], wanted_names: list[str]) -> bool:
    """Whether a path that starts with these folders could have the wanted names."""
    for folder, wanted in zip(folders, wanted_names, strict=False):
        if wanted in ("", "~", "**"):
            return True
        if not _names_overlap(folder, wanted):
            return False
    return True


def _names_overlap(given: str, wanted: str) -> bool:
    if braces := re.fullmatch(r"([^{]*)\{([^{}]*,[^{}]*)\}([^{]*)", wanted):
        return any(_names_overlap(given, braces[1] + each + braces[3]) for each in braces[2].split(","))
    if wanted.startswith(".") and given.startswith(("*", "?")):
        return False  # The shell's wildcards pass over hidden files.
    pattern = given.replace(UNKNOWN, "*")
    if fnmatchcase(wanted, pattern) or fnmatchcase(given, wanted):
        return True
    if "*" not in pattern or "*" not in wanted:
        return False
    # Each star can take up the other's middle, so only the ends must agree: `uv.*` and `*.lock` share uv.lock.
    ours, theirs = re.split(_WILDCARD, pattern), re.split(_WILDCARD, wanted)
    starts_agree = ours[0].startswith(theirs[0]) or theirs[0].startswith(ours[0])
    ends_agree = ours[-1].endswith(theirs[-1]) or theirs[-1].endswith(ours[-1])
    return starts_agree and ends_agree
