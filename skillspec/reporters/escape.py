"""Keep text from a trace or a skill from acting on whatever displays it."""

import re

# Control characters, line separators, direction overrides and lone surrogates.
_UNSAFE = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"


def printable(text: str) -> str:
    """The text on one line, with unsafe characters spelled out as escapes."""
    # GitHub's runner obeys `##[command]` anywhere in a line of a log.
    text = text.replace("##[", r"##\x5b")
    return text if text.isprintable() else re.sub(_UNSAFE, lambda match: ascii(match[0])[1:-1], text)
