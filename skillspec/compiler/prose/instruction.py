"""An instruction: one clause of a sentence, with all that stands around it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePosixPath

from skillspec.compiler.markdown.document import CodeBlock, Sentence
from skillspec.compiler.prose.clauses import Parts
from skillspec.compiler.prose.code_blocks import CommandLine, command_lines
from skillspec.compiler.prose.words import Words, read_words


@dataclass(eq=False)
class Prose:
    """All the prose of an instruction file or a skill."""

    main_file: str
    sentences: Sequence[Sentence]
    blocks: Sequence[CodeBlock]
    instructions: list["Instruction"] = field(default_factory=list)

    @cached_property
    def is_skill(self) -> bool:
        """A skill is mostly the steps of one job, while an AGENTS.md holds for all work."""
        return PurePosixPath(self.main_file).name.lower() == "skill.md"

    @cached_property
    def places(self) -> dict[Sentence, int]:
        """Where each of `sentences` stands. Headings and comments are not among them."""
        return {sentence: at for at, sentence in enumerate(self.sentences)}

    @cached_property
    def command_lines(self) -> list[CommandLine]:
        """The commands of all its code blocks."""
        return [line for block in self.blocks for line in command_lines(block)]


@dataclass(eq=False)
class Instruction:
    """A heading, a table's row and a comment in a shell block are instructions too; `sentence.origin` says which."""

    prose: Prose
    index: int  # Its place in `prose.instructions`.
    sentence: Sentence
    clause: str  # The part of the sentence, between semicolons, that holds it.
    words: Words
    parts: Parts  # Under a lead-in such as "Never run:", these are of the two together.
    lead_in: "Instruction | None" = None  # The last clause before its list or table, which may be a heading.
    heading: "Instruction | None" = None  # The nearest one above it.
    items: list["Instruction"] = field(default_factory=list)  # Those whose lead-in it is.
    blocks: list[CodeBlock] = field(default_factory=list)  # The code blocks that directly follow it.
    commands: list[CommandLine] = field(default_factory=list)  # Those in `blocks`, or those that a comment is about.
    is_paraphrased: bool = False  # Its words are ours, and say what the clause seems to mean.

    @property
    def headings(self) -> list[Words]:
        """The nearest comes first."""
        return [read_words(text) for _, text in reversed(self.sentence.headings)]

    @property
    def cells(self) -> list[tuple[Words, Words]]:
        """For a table's row, each cell after its column's header."""
        cells = self.sentence.text.split(" | ")
        return [(read_words(name), read_words(cell)) for name, cell in zip(self.sentence.columns, cells, strict=False)]

    def earlier(self, count: int = 8) -> list["Instruction"]:
        """Those before it in its paragraph or list item, the nearest first."""
        before = self.prose.instructions[max(0, self.index - count) : self.index]
        return [each for each in reversed(before) if self._shares_paragraph(each)]

    def later(self, count: int = 8) -> list["Instruction"]:
        """Those after it in its paragraph or list item."""
        after = self.prose.instructions[self.index + 1 : self.index + 1 + count]
        return [each for each in after if self._shares_paragraph(each)]

    def _shares_paragraph(self, other: "Instruction") -> bool:
        return paragraph_of(other.sentence) == paragraph_of(self.sentence)


def paragraph_of(sentence: Sentence) -> tuple[str, int]:
    return sentence.file, sentence.block or sentence.line
