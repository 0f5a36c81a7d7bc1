"""From Markdown to sentences, code blocks and links, each with its line."""

# mistletoe is marked as typed, but its functions and its tokens' attributes have no annotations.
# mypy: disable-error-code="no-untyped-call, attr-defined, union-attr"

import re
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Final, Literal

from mistletoe import block_token, span_token

from skillspec.compiler import inline
from skillspec.errors import InputError

Origin = Literal["paragraph", "item", "quote", "row", "code"]

# Prompts are often kept in blocks like these, and a prompt's instructions bind the agent that gets it.
_PROSE_LANGUAGES: Final = frozenset({"", "text", "txt", "plain", "plaintext", "prompt"})
_BULLET: Final = re.compile(r"(?:#+ )?(?:[-*+] |\d{1,3}[.)] )|#+ ")
_LONG_BLANK: Final = re.compile(r"[ \t]{200,}")
_INLINE_TOKENS: Final = ("EscapeSequence", "Strikethrough", "AutoLink", "CoreTokens", "InlineCode", "LineBreak")
_PARSER_LOCK: Final = threading.Lock()  # mistletoe keeps its grammar and its state in module globals.


@dataclass(frozen=True, slots=True)
class Sentence:
    """A sentence without its markup, code spans aside. A table's row is one sentence, with ` | ` between cells."""

    file: str
    line: int
    text: str
    origin: Origin = "paragraph"
    headings: tuple[tuple[int, str], ...] = ()  # Level and text, outermost first.
    lead_in: str = ""  # What introduces its list, table, quote or block.
    columns: tuple[str, ...] = ()  # The header of its table.
    block: int = field(default=0, compare=False)  # The first line of its paragraph.
    opens_block: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class CodeBlock:
    file: str
    line: int  # That of the first line of `text`; a fence is the line before.
    language: str
    text: str
    fenced: bool


@dataclass(frozen=True, slots=True)
class Link:
    file: str
    line: int
    target: str


@dataclass
class Document:
    file: str
    sentences: list[Sentence] = field(default_factory=list)
    code_blocks: list[CodeBlock] = field(default_factory=list)
    links: list[Link] = field(default_factory=list)


def parse(lines: Sequence[str], file: str, skip: int = 0) -> Document:
    """Parse the lines of `file` that follow the first `skip`."""
    walker = _Walker(Document(file))
    try:
        walker.walk(_blocks([""] * skip + list(lines[skip:])), "paragraph", "")
    except RecursionError:
        raise InputError("lists or quotes are nested too deeply", file) from None
    return walker.document


class _Comment(block_token.HtmlBlock):
    """The only HTML that hides text. Skills put real instructions inside tags such as <rules>."""

    @classmethod
    def start(cls, line: str) -> Any:
        return line.lstrip().startswith("<!--") and block_token.HtmlBlock.start(line)

    @classmethod
    def read(cls, lines: Any) -> Any:
        return block_token.HtmlBlock.read(lines)


def _blocks(lines: list[str]) -> Any:
    """mistletoe's block tokens, with their inline text left as it was written."""
    with _PARSER_LOCK:
        try:
            for name in _INLINE_TOKENS:
                span_token.remove_token(getattr(span_token, name))
            block_token.remove_token(block_token.Footnote)  # It would swallow link definitions, and their lines.
            block_token.add_token(_Comment)
            # Its patterns for headings and tables are quadratic in a run of blanks.
            short = [(_LONG_BLANK.sub(" " * 200, line) if len(line) > 200 else line) + "\n" for line in lines]
            return block_token.Document(short).children
        finally:
            span_token.reset_tokens()
            block_token.reset_tokens()
            block_token.Paragraph.parse_setext = True


class _Walker:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.headings: dict[int, str] = {}

    def walk(self, blocks: Any, origin: Origin, outer: str) -> None:
        lead_in = outer
        for block in blocks:
            if isinstance(block, block_token.Paragraph):
                # "For example:" introduces a paragraph as well as it does a list.
                last = self.add(self.text(block, block.line_number), block.line_number, origin, lead_in)
                introduces = origin == "item" or last.endswith((":", "："))
                lead_in = _join(outer, last) if introduces else outer
                continue
            if isinstance(block, block_token.Heading | block_token.SetextHeading):
                self.headings = {level: text for level, text in self.headings.items() if level < block.level}
                self.headings[block.level] = self.text(block, block.line_number)[:200]
            elif isinstance(block, block_token.List):
                for item in block.children:
                    self.walk(item.children, "item", lead_in)
            elif isinstance(block, block_token.Quote):
                self.walk(block.children, "quote", lead_in)
            elif isinstance(block, block_token.Table):
                self.table(block, lead_in)
            elif isinstance(block, block_token.CodeFence | block_token.BlockCode):
                self.code(block, lead_in)
            lead_in = outer

    def text(self, block: Any, line: int) -> str:
        """A leaf block's plain text. Its links are recorded on the way."""
        markdown = "".join(child.content for child in block.children)
        self.document.links += (Link(self.document.file, line + n, target) for n, target in inline.links(markdown))
        return inline.plain(markdown)

    def add(self, text: str, line: int, origin: Origin, lead_in: str) -> str:
        """Record the sentences of `text`, and return the last."""
        headings, sentence = tuple(self.headings.items()), ""
        for n, (offset, sentence) in enumerate(inline.sentences(text)):
            self.document.sentences.append(
                Sentence(self.document.file, line + offset, sentence, origin, headings, lead_in, (), line, n == 0)
            )
        return sentence

    def table(self, table: Any, lead_in: str) -> None:
        headings, columns = tuple(self.headings.items()), self.cells(table.header)
        for row in table.children:
            if text := " | ".join(self.cells(row)).strip(" |"):
                self.document.sentences.append(
                    Sentence(self.document.file, row.line_number, text, "row", headings, lead_in, columns)
                )

    def cells(self, row: Any) -> tuple[str, ...]:
        return tuple(" ".join(self.text(cell, row.line_number).split()) for cell in row.children)

    def code(self, block: Any, lead_in: str) -> None:
        fenced = isinstance(block, block_token.CodeFence)
        line = block.line_number + fenced
        # Authors put `yaml` first to get highlighting, and their rules must not be lost for it.
        is_rules = fenced and block.info_string.lower().split() in (["yaml", "skillspec"], ["yml", "skillspec"])
        language = "skillspec" if is_rules else block.language
        self.document.code_blocks.append(CodeBlock(self.document.file, line, language, block.content, fenced))
        if block.language.lower() not in _PROSE_LANGUAGES:
            return
        inner = ""
        for offset, text in _code_paragraphs(block.content):
            bullet = _BULLET.match(text)
            body = text[bullet.end() :] if bullet else text
            last = self.add(body, line + offset, "code", _join(lead_in, inner))
            if last.endswith((":", "：")):
                inner = last
            elif not bullet:
                inner = ""


def _code_paragraphs(code: str) -> Iterator[tuple[int, str]]:
    """Lines of a block stand alone, unless one visibly runs on into the next."""
    held: list[str] = []
    lines = [line.strip() for line in code.split("\n")]
    for number, (line, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True)):
        held.append(line)
        runs_on = line.endswith((",", "，")) or (line[-1:].isalnum() and following[:1].islower())
        if not runs_on or line.startswith("#") or not following or _BULLET.match(following):
            yield number + 1 - len(held), "\n".join(held)
            held = []


def _join(outer: str, inner: str) -> str:
    # Bounded, because every sentence under a lead-in is read together with it.
    return f"{outer} {inner}".strip()[-400:]
