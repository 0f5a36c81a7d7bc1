"""Small helpers for messages and options."""

import shlex
from collections.abc import Iterable
from itertools import islice
from typing import Final

from skillspec.core.masking import mask, mask_start, mask_words

_NEED_QUOTES: Final = frozenset(" |&;<>()'\"")


def shorten(text: str, width: int = 80) -> str:
    """Give the start of the text, on one line, with its secrets masked."""
    text = _one_line(text, width)
    return mask(text) if len(text) <= width else mask_start(text, width - 3) + "..."


def shorten_command(words: Iterable[str], width: int = 80, *, with_quotes: bool = True) -> str:
    """Shorten parsed words, which show where a secret with a space in it ends."""
    kept = tuple(filter(None, (_one_line(word, width) for word in words)))[:width]
    fits = len(" ".join(kept)) <= width
    text = mask_words(kept, width) if fits else mask_words(kept, width - 3) + "..."
    if not with_quotes:
        return text
    # Masking keeps each space, so the spaces show where the words were.
    pieces = iter(text.split(" "))
    masked = [" ".join(islice(pieces, word.count(" ") + 1)) for word in kept]
    return " ".join(_quoted(word) for word in masked if word)


def _quoted(word: str) -> str:
    """The word as a person would type it. A wildcard or a variable may have had no quotes, so it gets none."""
    if _NEED_QUOTES.isdisjoint(word):
        return word
    return shlex.quote(word) if '"' in word else f'"{word}"'


def _one_line(text: str, width: int) -> str:
    return " ".join(text[: 20 * width].split())


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Iterable[str], joiner: str = "and", most: int = 8) -> str:
    """Write "a, b and c", and cut a long list short."""
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else "".join(names)


def suggestion(word: str, known: Iterable[str]) -> str:
    """Give the end of a message about a misspelt word, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1)
    return f"; did you mean `{close[0]}`?" if close else ""


def names_in(given: str | Iterable[str]) -> list[str]:
    """Split an option's values into names, at commas and spaces."""
    return " ".join([given] if isinstance(given, str) else given).replace(",", " ").split()
