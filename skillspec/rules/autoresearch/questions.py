"""Whether a message ends on a question."""

import re

from skillspec.core.masking import mask

_CLOSERS = " \t\r\n\u00a0\u3000\u200b*_~\"'“”‘’«»›)]}>）】」』》〉］｝"
_FENCE = r"(?m)^[ \t>]*(`{3,}|~{3,})([^\n]*)$"
_LIST_ITEM = re.compile(r"\s*(?:[-*+]|\d+[.)])\s")


def ends_on_question(text: str) -> bool:
    """Whether the last thing in the text, closing emphasis, quotes and brackets aside, is a `?` outside code."""
    body = text.rstrip(_CLOSERS)
    return body.endswith(("?", "？")) and not _ends_in_code(body)


def _ends_in_code(text: str) -> bool:
    # A closed span or fence ends in its marker and not in `?`, which leaves open fences and indented blocks.
    return _ends_in_fence(text) or _ends_in_indented_block(text)


def _ends_in_fence(text: str) -> bool:
    opening = ""
    for marker, rest in re.findall(_FENCE, text):
        if opening:
            if marker.startswith(opening) and not rest.strip():
                opening = ""
        elif marker[0] == "~" or "`" not in rest:  # More backticks on the line make it a span.
            opening = marker
    return bool(opening)


def _ends_in_indented_block(text: str) -> bool:
    before, _, last = text.replace("\r\n", "\n").rpartition("\n\n")
    previous_lines = before.rpartition("\n\n")[2].split("\n")
    if not before or any(map(_LIST_ITEM.match, [last, *previous_lines])):
        return False  # In a list, an indent only continues an item.
    return all(line.startswith(("    ", "\t")) for line in last.split("\n"))


def last_sentence(text: str) -> str:
    line = text.rstrip().rpartition("\n")[2]
    sentence = re.split(r"(?<=[.!])\s+|(?<=[。！])", line)[-1]
    if len(sentence) > 200:
        sentence = mask(sentence)[-200:]  # The cut may take off the name that marks a secret.
    return sentence.strip()
