"""From a piece of code in a sentence to a pattern that finds it in a file."""

import re
from dataclasses import dataclass, field
from typing import Any, Final

from skillspec.compiler.prose.frames.text_places import phrase_pattern
from skillspec.compiler.prose.tokens import Token
from skillspec.compiler.prose.vocabulary import table
from skillspec.compiler.prose.words import Words

# The start of a line, up to any place that is outside comments and double quotes.
_IN_CODE: Final = r'(?m)^(?!\s*/?\*)(?:(?!//|# )[^"\n]|"[^"\n]*")*?'
_PIECE: Final = re.compile(r"""(?P<gap>\.\.\.|…|\b(?:[Ff]oo|[Bb]ar|[xXT])\b|(?<=[\w.])\*)|(?P<blank>\s+)|\w+|.""")
_LOOKS_LIKE_CODE: Final = re.compile(
    r"[a-z][A-Z]|^[A-Z]{2,}[a-z]|\w\{\}$|[A-Za-z]_\w|\w(?:\.|::)[A-Za-z]|\w ?[(!<\[]|^[.@#][\w\[]|^//"
    r"|^\w+: (?:true|false)$"
)
_PACKAGE: Final = r"@[\w-]+/|\w+\.(?:com|org|io|in)/"
_STATEMENT: Final = re.compile(
    r"(?:[=!]=|import|from|except|catch|assert|using|as|const|export|new|async|raise|throw) \S"
)
_NO_CODE: Final = re.compile(
    r"^[-~$<\\]|^/(?![/*])|://|\s--?[a-z]|^[A-Z_]+=|^\w+/|^#[0-9a-fA-F]+$|^\.[a-z]+$|(?i:_case|case)$"
)


@dataclass(frozen=True)
class Snippet:
    name: str
    regex: str
    languages: list[str] = field(default_factory=list)
    anywhere: bool = False  # It counts in comments and strings too.
    is_prose: bool = False
    is_known: bool = False  # It is in the vocabulary, and so is no part of one library's API.

    @property
    def pattern(self) -> str:
        return self.regex if self.anywhere else f"{_IN_CODE}(?:{self.regex})"


def read_snippets(words: Words, is_import: bool) -> tuple[list[Snippet], Words]:
    """The list of texts that the words start with, and what follows it."""
    snippets: list[Snippet] = []
    rest = words
    while True:
        snippet, after = _read_item(words, is_import)
        if len(after) == len(words):
            return snippets, rest
        if snippet:
            snippets.append(snippet)
        rest = after.skip("snippets.noun")
        separator = rest.opening("snippets.separator")
        if separator is None:
            return snippets, rest
        words = separator.after


def _read_item(words: Words, is_import: bool) -> tuple[Snippet | None, Words]:
    for start in (words, words.skip("snippets.modifier")):
        known = start.opening("snippets.known")
        if known:
            return _known_snippet(known.entry), known.after
        if start[:1].code():
            is_module = is_import or start[1:].opening("snippets.module_noun") is not None
            return read_snippet(start.tokens[0], is_module), start[1:]
        if str(start[:1]) in table("snippets.libraries") and not start[:1].has("snippets.plain_word"):
            return _import_of(str(start[:1])), start[1:]
    return _read_term(words)


def _read_term(words: Words) -> tuple[Snippet | None, Words]:
    """As in 'the word "simply"'."""
    start = words.skip("snippets.modifier", "snippets.term").opening("messages.quotation_mark")
    end = start.after.find("messages.quotation_mark") if start else None
    if end is None or not words[:6].has("snippets.term"):
        return None, words
    term = str(end.before)
    rest = end.after.skip("snippets.term")
    if not phrase_pattern(term):
        return None, rest
    return Snippet(term, phrase_pattern(term), anywhere=True, is_prose=True), rest


def _known_snippet(row: dict[str, Any]) -> Snippet:
    flags = row.get("anywhere", False), row.get("is_prose", False)
    return Snippet(row["name"], row["regex"], row.get("files", []), *flags, is_known=True)


def read_snippet(token: Token, is_import: bool = False) -> Snippet | None:
    """None for what may be a command, a file, a tool or a plain word."""
    code = token.text
    bare = re.sub(r"""\((?:\.\.\.|["'][./]*foo[\w.]*["'])\)$""", "()", re.sub(r"(?<=\w)\[.*\]$", "[]", code))
    for row in table("snippets.known"):
        if bare in row.get("code", ()):
            return _known_snippet(row)
    if re.fullmatch(table("snippets.no_text"), code):
        return None
    is_module = re.fullmatch(table("snippets.module_name"), code) and (is_import or re.match(_PACKAGE, code))
    if is_module or code in table("snippets.libraries"):
        return _import_of(code)
    if token.kind != "code" or _NO_CODE.search(code) or re.fullmatch(table("snippets.tool"), code):
        return None
    if not (_LOOKS_LIKE_CODE.search(code) or _STATEMENT.match(code)):
        return None
    looks = [row for row in table("snippets.looks") if re.search(row["regex"], code)]
    languages = [name for row in looks[:1] for name in row["files"]]
    is_comment = code.startswith(("//", "# ", "/*", "@ts-"))
    return Snippet(code, code_pattern(code), languages, anywhere=is_comment)


def code_pattern(code: str) -> str:
    """The end is left open, so that `f()` finds `f(x)`, and `catch (Throwable)` finds `catch (Throwable t)`."""
    stem = re.sub(r"(?:\.\.\.|[…)\]:;\"'])+$", "", re.sub(r"::\.\.\..*", "::_", code))
    if not stem.endswith("("):
        stem = re.sub(r"(?<=\w)\((?:[a-z]\w*(?:, )?)+$", "(", stem) if stem[:1].isalpha() else stem
    pattern = "".join(_piece_pattern(piece) for piece in _PIECE.finditer(stem.removesuffix("::_")))
    if re.match(r"[a-z]+\(", stem):
        pattern = rf"(?<![\w.]){pattern}"  # `open(` is not `door.open(`.
    elif re.match(r"\w", stem):
        pattern = rf"\b{pattern}"
    if code.endswith(("'", '"')) and stem == code[:-1]:
        return pattern + "[\"']"  # `from 'path'` is not `from 'path-browserify'`.
    return pattern + r"\b" if re.search(r"\w$", stem) else pattern


def _piece_pattern(piece: re.Match[str]) -> str:
    if piece["gap"]:
        return ".*"
    if piece["blank"]:
        return r"\s*"
    return "[\"']" if piece[0] in "\"'" else re.escape(piece[0])


def _import_of(module: str) -> Snippet:
    name = re.escape(module)
    python = rf"^\s*(?:import|from|use) {name}\b(?!-)"
    script = rf"""\b(?:from|import|require)[ (]["']{name}["'/]"""
    go = rf'^\s*(?:import )?(?:\w+ )?"(?:\S*/)?{name}"$' if module != "log" else r'^\s*(?:import )?"log"$'
    return Snippet(f"import {module}", f"(?m){python}|{script}|{go}", anywhere=True)
