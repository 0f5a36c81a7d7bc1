"""A word of the syntax tree as the program would get it."""

import re
from collections.abc import Callable
from textwrap import dedent

from tree_sitter import Node

from skillspec.shell.command import PIPE, UNKNOWN, unescape

_EXPANSIONS = ("simple_expansion", "expansion", "command_substitution", "process_substitution", "arithmetic_expansion")

Expand = Callable[[Node], str]  # It gives the value of a `$name` or a `$(command)`.


def unknown(expansion: Node) -> str:
    return UNKNOWN


def bytes_of(node: Node) -> bytes:
    return node.text or b""


def source_of(node: Node) -> str:
    return bytes_of(node).decode(errors="replace")


def words_of(node: Node, expand: Expand = unknown) -> list[str]:
    """One level of braces is expanded: `{a,b}/c` is two words."""
    word = word_of(node, expand)
    if UNKNOWN in word and b"IFS" in bytes_of(node):
        return _split_at_ifs(node, expand)
    if "{" in word and node.type == "concatenation" and any(child.text == b"{" for child in node.children):
        found = re.fullmatch(r"([^{}]*)\{([^{}]*,[^{}]*)\}([^{}]*)", word)
        if found:
            return [found[1] + each + found[3] for each in found[2].split(",")]
    return [word]


def _split_at_ifs(node: Node, expand: Expand) -> list[str]:
    """`git${IFS}push` is two words."""

    def with_separator(expansion: Node) -> str:
        return "\0" if source_of(expansion) in ("$IFS", "${IFS}") else expand(expansion)

    return word_of(node, with_separator).split("\0")


def word_of(node: Node, expand: Expand = unknown) -> str:
    match node.type:
        case "command_name" | "concatenation":
            return "".join([word_of(child, expand) for child in node.children])
        case "process_substitution":
            return PIPE
        case "string":
            return _with_expansions(node, r'\\([$`"\\])|\\\n', expand)[1:].removesuffix('"')
        case "raw_string":
            return source_of(node)[1:-1]
        case "ansi_c_string":
            return unescape(source_of(node)[2:-1])
        case kind if kind in _EXPANSIONS:
            return expand(node)
    text = source_of(node)
    return re.sub(r"(?s)\\\n|\\(.)", r"\1", text) if "\\" in text else text


def here_document(redirect: Node, expand: Expand = unknown) -> str:
    parts = {child.type: child for child in redirect.children}
    body, start = parts.get("heredoc_body"), parts.get("heredoc_start")
    if body is None or start is None:
        return ""
    is_literal = re.search(r"""['"\\]""", source_of(start))
    text = source_of(body) if is_literal else _with_expansions(body, r"\\([$`\\])|\\\n", expand)
    return dedent(text) if "<<-" in parts else text


def _with_expansions(node: Node, escapes: str, expand: Expand) -> str:
    data, pieces, at = bytes_of(node), [], 0
    for child in node.named_children:
        if child.type in _EXPANSIONS:
            # The parser counts the space before an expansion as part of it.
            end = child.end_byte - node.start_byte
            start = end - len(bytes_of(child).lstrip())
            pieces += [re.sub(escapes, r"\1", data[at:start].decode(errors="replace")), expand(child)]
            at = end
    return "".join(pieces) + re.sub(escapes, r"\1", data[at:].decode(errors="replace"))
