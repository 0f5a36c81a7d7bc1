"""The code blocks of a page, and the output that they quote."""

import difflib
import re
from typing import NamedTuple

_BLOCK = re.compile(r"(?ms)^(?P<fence>`{3,})(?P<language>\w*)\n(?P<text>.*?)^(?P=fence)$")
GAP = "..."


class Block(NamedTuple):
    language: str
    text: str
    lead_in: str  # The paragraph before it, on one line.
    line: int
    opens_section: bool  # A heading stands between it and the block before.


def blocks(page):
    source = page.read_text(encoding="utf-8")
    previous_end = 0
    for match in _BLOCK.finditer(source):
        prose = source[previous_end : match.start()]
        paragraph = prose.strip().split("\n\n")[-1]
        line = source.count("\n", 0, match.start()) + 1
        yield Block(match["language"], match["text"], " ".join(paragraph.split()), line, "\n#" in prose)
        previous_end = match.end()


def replace_block(page, block, text):
    lines = page.read_text(encoding="utf-8").splitlines(keepends=True)
    lines[block.line : block.line + block.text.count("\n")] = [text]
    page.write_text("".join(lines), encoding="utf-8")


def is_quote_of(quote, printed):
    """Alone on a line, `...` stands for any lines. Within a line, it stands for any part of that line."""
    return re.fullmatch("".join(map(_pattern, _lines(quote))), _text(_lines(printed))) is not None


def requote(quote, printed):
    """A quote with gaps keeps them, and each of its lines that is out of date becomes the most similar real one."""
    real = _lines(printed)
    if GAP not in quote:
        return _text(real)
    lines = []
    for line in _lines(quote):
        if line != GAP and not is_quote_of(f"{GAP}\n{line}\n{GAP}", printed):
            (line,) = difflib.get_close_matches(line, real, n=1, cutoff=0)
        lines.append(line)
    if is_quote_of(_text(lines), printed):
        return _text(lines)
    return _text(real)


def _pattern(line):
    if line == GAP:
        return r"(?:.*\n)*"
    return ".*".join(map(re.escape, line.split(GAP))) + r"\n"


def _lines(text):
    return [line.rstrip() for line in text.strip("\n").splitlines()]


def _text(lines):
    return "".join(f"{line}\n" for line in lines)
