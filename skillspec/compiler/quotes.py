"""Find the sentence that a rule's `quote` comes from.

A quote matches whole words in a sentence, a heading, a table or a code block. Line breaks, emphasis, code ticks, letter
case and quotation marks make no difference. The first match counts. The file and those that it refers to are searched
first, then its frontmatter, and then an AGENTS.md, CLAUDE.md or GEMINI.md beside it.
"""

import html
import posixpath
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Final

from msgspec.structs import replace

from skillspec.compiler.markdown import inline
from skillspec.compiler.markdown.document import Document, Sentence
from skillspec.compiler.markdown.skill import Skill, read_skill
from skillspec.compiler.rule_blocks import holds_rules, instruction_files_in
from skillspec.core.errors import InputError
from skillspec.core.spec import Rule
from skillspec.shell.typography import DASHES

# These are emphasis, code ticks, quotation marks, and the marks of lists, headings, tables and block quotes.
_MARKUP: Final = re.compile(
    r"""[*_`\\|"'‘’“”„«»]|(?<!\S)(?:[-+>]|#+)(?!\S)|^[ >]{0,40}\d{1,3}[.)](?= )""", re.MULTILINE
)
# A code fence, a rule, and the line under a table's header have no words of the instructions.
_LINE_OF_MARKUP: Final = re.compile(r"^[ >]{0,40}(?:(?:```|~~~)[^`\n]*|[-=|: ]{3,200})$", re.MULTILINE)
_WORD_OR_SIGN: Final = re.compile(r"[a-z0-9]+|\S")
_HYPHENS: Final = re.compile(f"[{DASHES}]")
_FINAL_STOP: Final = re.compile(r"(?<=\S)[.。]\s*\Z")


class _Text:
    """Passages in their order, and their words as one string to search."""

    def __init__(self, passages: list[Sentence]) -> None:
        self._passages = [passage for passage in passages if _words(passage.text)]
        words = [_words(passage.text) for passage in self._passages]
        self._starts = [0, *accumulate(map(len, words))]
        self._words = "".join(words) + " "

    def find(self, words: str) -> list[Sentence]:
        start = self._words.find(words + " ")
        if start < 0:
            return []
        first = bisect_right(self._starts, start) - 1
        return self._passages[first : bisect_right(self._starts, start + len(words) - 1)]


def find_quotes(skill: Skill, rules: Sequence[Rule]) -> dict[str, list[Sentence]]:
    """Give, under its rule's id, the sentences that each quote first runs through. A stale quote is left out."""
    found: dict[str, list[Sentence]] = {}
    quotes = {rule.id: _LINE_OF_MARKUP.sub("", rule.quote) for rule in rules if rule.quote}
    if not quotes:
        return found
    wanted = {id: _words(inline.plain(html.unescape(_FINAL_STOP.sub("", quote)))) for id, quote in quotes.items()}
    # What was copied from a code block may only look like markup.
    verbatim = {id: _words(quote) for id, quote in quotes.items()}
    for text in _texts(skill):
        for id in quotes.keys() - found.keys():
            sentences = text.find(wanted[id]) or text.find(verbatim[id])
            if sentences and wanted[id]:
                found[id] = sentences
        if len(found) == len(quotes):
            break
    return found


def lies_beside(quote: str, clause: str, sentence: Sentence) -> bool:
    """Whether the quote is wholly in another part of the sentence than this clause."""
    wanted = _words(inline.plain(_FINAL_STOP.sub("", quote))) + " "
    before, own, after = (_words(sentence.text) + " ").partition(_words(clause))
    if not own or wanted in f"{own} ":
        return False
    return wanted in f"{before} " or wanted in after


def _texts(skill: Skill) -> Iterator[_Text]:
    """The skill's own files come first, then its frontmatter, and then the files that share its skillspec.yaml."""
    path = skill.loaded.path
    if skill.documents:
        yield from (_Text(_passages(document)) for document in skill.documents)
        frontmatter = skill.loaded.lines[: skill.loaded.body_start]
        yield _Text([Sentence(path.name, number, line.strip()) for number, line in enumerate(frontmatter, 1)])
    for other in instruction_files_in(path.parent):
        if other == path:
            continue
        folder = other.parent.relative_to(path.parent).as_posix()
        with suppress(InputError):
            for document in read_skill(other).documents:
                file = posixpath.normpath(f"{folder}/{document.file}")
                yield _Text([replace(passage, file=file) for passage in _passages(document)])


def _passages(document: Document) -> list[Sentence]:
    passages = [*document.sentences, *document.titles]
    lines_with_prose = {sentence.line for sentence in document.sentences if sentence.origin == "code"}
    for block in document.code_blocks:
        # A block of rules holds the quote itself.
        if holds_rules(block) or not lines_with_prose.isdisjoint(range(block.line, block.end)):
            continue
        for number, line in enumerate(block.text.split("\n"), block.line):
            passages.append(Sentence(document.file, number, line.strip(), "code"))
    return sorted(passages, key=lambda passage: passage.line)


def _words(text: str) -> str:
    """Each word and sign comes after one space, so that a quote matches whole words, however they are wrapped."""
    folded = unicodedata.normalize("NFKC", _LINE_OF_MARKUP.sub("", text)).casefold()
    bare = _MARKUP.sub(" ", _HYPHENS.sub("-", folded))
    return "".join(f" {word}" for word in _WORD_OR_SIGN.findall(bare))
