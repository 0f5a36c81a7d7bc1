"""Hide passwords, tokens and keys in the text that we quote.

The report's types and InputError mask their own text. Whatever cuts text must mask it first, as half a secret may no
longer look like one; `wording.shorten` does.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Final

from skillspec.core.secret_patterns import Span, find_secrets

MASK: Final = "***"
_LONGEST_CACHED: Final = 500
_CONTEXT: Final = 4000  # A private key's last line is up to this far from its heading.


def mask(text: str) -> str:
    """Put `***` for each word of each secret."""
    if len(text) <= _LONGEST_CACHED:
        return _mask_short(text)
    return mask_start(text, len(text))


@lru_cache(maxsize=1024)  # Findings repeat their rule's sentence, their advice and often their message.
def _mask_short(text: str) -> str:
    return mask_start(text, len(text))


def mask_start(text: str, length: int) -> str:
    """Mask the first `length` characters, with the rest in view."""
    return _hide(text, find_secrets(text), length)


def excerpt(text: str, start: int, end: int) -> str:
    """Cut out a part. A secret that only the text before it gives away is masked now, as later it can't be."""
    part = text[start:end]
    offset = min(start, _CONTEXT)
    in_context = find_secrets(text[start - offset : end])
    spans = {(max(first - offset, 0), last - offset) for first, last in in_context if last > offset}
    return _hide(part, spans.difference(find_secrets(part)), len(part))


def mask_as_in(line: str, words: tuple[str, ...]) -> tuple[str, ...]:
    """Mask each argument of a command that is a whole secret in the line that the command is a part of."""
    secrets = {line[start:end].strip("\"'") for start, end in find_secrets(line[:_CONTEXT])}
    return tuple(MASK if word in secrets else word for word in words)


@lru_cache(maxsize=256)  # A finding names its command twice, and others name it again.
def mask_words(words: tuple[str, ...], length: int) -> str:
    """Mask the start of a command's parsed words. A password ends with its word, not at a space or a quote."""
    text = " ".join(words)
    spans = list(find_secrets(text))
    word_start = 0
    for word in words:
        word_end = word_start + len(word)
        if delimiter := re.search(r"""[\s"'`]""", word):
            false_end = word_start + delimiter.start()
            spans += [(start, word_end) for start, end in spans if start >= word_start and end == false_end]
        word_start = word_end + 1
    return _hide(text, spans, length)


def _hide(text: str, spans: Iterable[Span], length: int) -> str:
    parts, done = [], 0
    for start, end in _merged(spans):
        if start >= length:
            break
        # The words are kept apart, so that a baseline can line a message up with one that was stored unmasked.
        parts += [text[done:start], re.sub(r"\S+", MASK, text[start : min(end, length)])]
        done = end
    return "".join([*parts, text[done:length]])


def _merged(spans: Iterable[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, end in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]))
        else:
            merged.append((start, end))
    return merged
