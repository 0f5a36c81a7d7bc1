"""The paths that a shell word may stand for."""

from fnmatch import fnmatchcase

from skillspec.shell.command import UNKNOWN


def may_expand_to(word: str, glob: str) -> bool:
    """Whether a shell word with wildcards or variables could name a path that the glob matches."""
    *folders, name = word.split("/")
    *wanted_folders, wanted_name = glob.split("/")
    if name == UNKNOWN:
        return True
    return _names_overlap(name, wanted_name or "*") and all(
        any(_names_overlap(folder, wanted) for folder in folders)
        for wanted in wanted_folders
        if wanted not in ("", ".", "~", "**")
    )


def _names_overlap(given: str, wanted: str) -> bool:
    if wanted.startswith(".") and given.startswith(("*", "?")):
        return False  # The shell's wildcards pass over hidden files.
    return fnmatchcase(wanted, given.replace(UNKNOWN, "*")) or fnmatchcase(given, wanted)
