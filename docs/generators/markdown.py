"""Paragraphs and tables in Markdown."""

import inspect
import re
import textwrap
from collections.abc import Iterable, Iterator, Sequence


def paragraphs(docstring: str | None) -> list[str]:
    return [" ".join(part.split()) for part in inspect.cleandoc(docstring or "").split("\n\n")]


def filled(text: str) -> str:
    return textwrap.fill(text, 120, break_on_hyphens=False, break_long_words=False)


def escaped(text: str) -> str:
    """A help text is plain, so its `*` and `<` must not become markup. Its code spans stay as they are."""
    return re.sub(r"(`[^`]*`)|[*<]", lambda found: found[1] or "\\" + found[0], text)


def code_list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    yield ""
    for row in (headings, ["---"] * len(headings), *rows):
        yield "| " + " | ".join(cell.replace("|", r"\|") for cell in row) + " |"
