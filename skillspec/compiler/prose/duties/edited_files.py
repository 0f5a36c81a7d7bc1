"""The files that a phrase such as "any Go code" or "`api/` or `*.proto`" names."""

from typing import Final, NamedTuple

from skillspec.compiler.prose import spans
from skillspec.compiler.prose.tokens import Token
from skillspec.compiler.prose.vocabulary import Entry, table
from skillspec.compiler.prose.words import Words, read_words

_MOST_UNKNOWN: Final = 1  # A word such as "Django" in "Django models" only describes the files.


class Files(NamedTuple):
    globs: list[str]  # With none, it means any file.
    is_guess: bool


def read_files(words: Words) -> Files | None:
    """None if the words mean only some edits, and a path doesn't show which."""
    is_folder = words.has("timing.folder")
    words = _with_extensions(words)
    paths = [glob for token in words.code() for glob in _globs(token, is_folder)]
    unread = words.without("timing.edit", "timing.files", "timing.any_file")
    others = [token for token in unread if token.kind != "mark" if not _globs(token, is_folder)]
    if not paths:
        return _files_of_areas(words) if others or words.has("timing.area") else files_in_words(words)
    if not others:
        return Files(paths, is_guess=False)
    if unread.has("timing.some_edits") or any(token.is_code for token in others):
        return None
    return Files(paths, is_guess=True)


def _with_extensions(words: Words) -> Words:
    """In "a `.tsp` file", the code is an extension, even one that we don't know."""
    for kind in words.find_all("timing.kind_of_file"):
        code = kind.words.tokens[0].text
        if code.startswith(".") and code[1:].isalnum() and not spans.is_dotfile(code):
            return _with_extensions(kind.before + read_words(f"`*{code}`") + kind.after)
    return words


def files_in_words(words: Words) -> Files:
    named = [match.entry for match in words.find_all("timing.files")]
    return Files([glob for entry in named for glob in entry["paths"]], any(entry.get("is_guess") for entry in named))


def _files_of_areas(words: Words) -> Files | None:
    """In "any backend code", the part of the project stands for its usual paths."""
    unknown = words.without("timing.edit", "timing.area", "timing.folder_noun", "timing.files", "timing.any_file")
    unknown = unknown.without("timing.contents").trimmed()
    if unknown.has("timing.some_edits") or len(unknown) > _MOST_UNKNOWN:
        return None
    folders = [glob for noun in words.find_all("timing.folder_noun") for glob in _globs_of_noun(noun.entry)]
    globs = (files_in_words(words).globs or area_globs(words)) + folders
    if unknown and not folders:
        return None
    return Files(globs, is_guess=True) if globs else None


def _globs_of_noun(noun: Entry) -> list[str]:
    """A template is likely to lie in `templates/`, or to have the word in its name."""
    stem = noun["say"][0]
    return list(noun.get("paths", [f"**/{stem}/**", f"**/{stem}s/**", f"{stem}.*", f"{stem}s.*"]))


def area_globs(words: Words) -> list[str]:
    return [glob for area in words.find_all("timing.area") for glob in area.entry["paths"]]


def _globs(token: Token, is_folder: bool) -> tuple[str, ...]:
    if not token.is_code:
        return ()
    code = token.text
    stem, dot, extension = code.rpartition(".")
    if dot and _is_extension(extension):
        if not stem:
            return (f"*{code}",)  # As in "any `.go` file".
        if extension in table("timing.extensions"):
            return (code,)
    target = spans.path(code, is_folder=is_folder)
    return target.values if target else ()


def _is_extension(text: str) -> bool:
    if text in table("timing.extensions"):
        return True
    return text != "env" and spans.path(f"name.{text}") is not None
