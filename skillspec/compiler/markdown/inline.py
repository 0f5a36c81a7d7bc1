"""The text inside a Markdown block: its markup, its links, and where its sentences and clauses end.

mistletoe's inline tokens have no positions, and lose the line breaks inside code spans, so the few forms that
matter here are matched directly. Every repetition is bounded, which keeps the time linear.
"""

import re
from collections.abc import Iterator
from typing import Final

CODE: Final = r"(?<!`)(?P<ticks>`{1,8})(?!`)(?s:.{1,500}?)(?<!`)(?P=ticks)(?!`)"
_LINK: Final = (
    r"!?\[(?P<label>[^\[\]]{0,300})\]"
    r"\(\s{0,9}(?:<(?P<bracketed>[^<>\n]{0,500})>|(?P<target>(?:[^\s()]|\([^\s()]{0,99}\)){0,500}+))"
    r"""(?:\s{1,9}["'][^\n]{0,200}?["'])?\s{0,9}\)"""
)
_DEFINITION: Final = r"(?m:^\[(?!\^)[^\[\]\n]{1,200}\]:[ ]{0,9}<?(?P<defined>[^\s<>]{1,500})>?(?:[ ]\"[^\n]{0,200})?$)"
_HIDDEN: Final = r"<!--(?s:.{0,500}?)-->|~~[^~]{1,500}~~"
_EMPHASIS: Final = (
    r"(?<![\w*])(?P<mark>\*|__?)(?P<stressed>[^\s*_](?:[^*]{0,300}?[^\s*_])??)(?P=mark)(?![\w*])"
    r"|(?<![/*])\*{2,3}(?![/*])|</?(?:b|i|em|strong)>"
)
# The lookaheads name the characters that a match can start with, which spares trying each form at every other.
_MARKUP: Final = re.compile(
    r"(?=[\\`!\[<~*_])"
    rf"(?:\\(?P<escaped>[!-/:-@\[-`{{-~])|(?P<code>{CODE})|{_LINK}|{_DEFINITION}|{_HIDDEN}|{_EMPHASIS})"
)
_ASIDE: Final = r"[(（][^()（）]{0,200}[)）]"
_ABBREVIATION: Final = "|".join(
    [
        *(rf"(?<=\b(?i:{word}))\." for word in (r"e\.g", r"i\.e", "vs", "cf", "approx", "et al", "incl", "max")),
        r"(?<=\betc)\.{1,3}(?= [a-z])",
        r"(?<=\b(?i:min))\.(?= [a-z\d])|(?<=\b[A-Z])\.(?= [A-Z])",
    ]
)
# Some files give each rule a line of its own, with no bullet and no full stop.
_NEW_LINE: Final = r"(?<=[\w`)])\n(?=(?:Never|Always|Do not|Don't|Use|Run|Avoid|Prefer|[A-Z][a-z]+:) )"
_SENTENCE_END: Final = re.compile(
    r"(?=[`(（.!?。！？\n])"
    rf"(?:{CODE}|{_ASIDE}|{_ABBREVIATION}"
    rf"|(?P<end>{_NEW_LINE}|[.!](?=\s)|[.!?][\"”’')]{{0,3}}(?=\s{{1,9}}[^\sa-z])|[。！？][”」]?))"
)
_CLAUSE_END: Final = re.compile(rf"{CODE}|{_ASIDE}|(?P<end>[;；](?!\s?(?:unless|except|but|除非|但)))")
_WRAPPED_CHINESE: Final = re.compile(r"(?<=[\u3000-\u9fff，；：])\n(?=[\u3000-\u9fff])")


def plain(markdown: str) -> str:
    """Drop emphasis, comments, struck text and link targets. Code spans and the number of lines are kept."""
    return _MARKUP.sub(_replace, markdown)


def _replace(match: re.Match[str]) -> str:
    inner = match["label"] or match["stressed"]
    kept = plain(inner) if inner else match["escaped"] or match["code"] or ""
    return kept + "\n" * (match[0].count("\n") - kept.count("\n"))


def links(markdown: str) -> Iterator[tuple[int, str]]:
    """Each link target outside code, after the number of lines that precede it."""
    offset = position = 0
    for match in _MARKUP.finditer(markdown):
        if target := match["target"] or match["bracketed"] or match["defined"]:
            offset += markdown.count("\n", position, match.start())
            position = match.start()
            yield offset, target


def sentences(text: str) -> Iterator[tuple[int, str]]:
    """Each sentence on one line, after the number of lines that precede its first word."""
    offset = 0
    for piece in _split(text, _SENTENCE_END):
        if sentence := " ".join(_WRAPPED_CHINESE.sub("", piece).split()):
            yield offset + piece.count("\n", 0, len(piece) - len(piece.lstrip())), sentence
        offset += piece.count("\n")


def clauses(sentence: str) -> list[str]:
    """The parts of a sentence between semicolons. An exception stays with the part that it qualifies."""
    pieces = (piece.strip(" ;；") for piece in _split(sentence, _CLAUSE_END))
    return [piece for piece in pieces if piece]


def _split(text: str, ends: re.Pattern[str]) -> Iterator[str]:
    start = 0
    for match in ends.finditer(text):
        if match["end"]:
            yield text[start : match.end()]
            start = match.end()
    yield text[start:]
