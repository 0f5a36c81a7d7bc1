"""Scan LaTeX without running it.

What doesn't count is blanked and not cut out, so an offset always leads back to its line. A tree parser would need
each macro's signature, and would lose the rest of a file at the first unbalanced definition.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Final, NamedTuple

Span = tuple[int, int]

_INERT: Final = re.compile(
    r"""(?P<comment>%[^\n]*)
      | \\begin[ ]*\{(?P<name>(?:[BL]?[vV]erbatim|lstlisting|minted|comment|filecontents)\*?)\}.*?\\end\{(?P=name)\}
      | (?P<link>\\(?:url|href|nolinkurl)\{[^{}\n]*\})
      | \\(?:path|lstinline(?:\[[^\]\n]*\])?|mintinline\{\w+\})\{[^{}\n]*\}
      | \\(?:verb\*?|lstinline(?:\[[^\]\n]*\])?)(?P<mark>[^A-Za-z\s])[^\n]*?(?P=mark)
      | (?P<escape>\\.)""",
    re.VERBOSE | re.DOTALL,
)
_CONDITIONAL: Final = re.compile(
    r"(?P<definition>\\(?:let\s*\\[A-Za-z@]+[\s=]*|newif\s*))?\\(if[A-Za-z@]*|else|fi)(?![A-Za-z@])(?P<brace>\{)?"
)
_DEFINITION: Final = re.compile(
    r"""\\(?P<how>(?:new|renew|provide)command|DeclareRobustCommand|[gex]?def|(?:New|Renew|Provide)DocumentCommand)
          \*?\s*(?:\{\s*\\(?P<braced>[A-Za-z@]+)\s*\}|\\(?P<bare>[A-Za-z@]+))(?P<parameters>(?:\#\d)*)
      | \\(?:re)?newenvironment\*?\s*\{[^{}]*\}""",
    re.VERBOSE,
)
_SETTING: Final = re.compile(r"(?i)[a-z]*(?:stretch|width|height|(?:top|bottom|text|page)fraction)")
_OPENING: Final = re.compile(r"[ \t]*\n?[ \t]*([\[{])")
_DELIMITER: Final = re.compile(r"\\.|[{}\]]|\n[ \t]*\n", re.DOTALL)


class Call(NamedTuple):
    name: str
    start: int
    end: int
    args: list[str]  # The braced ones.


def blank(text: str, spans: Iterable[Span]) -> str:
    parts, done = [], 0
    for start, end in sorted(spans):
        if end > done:
            start = max(start, done)
            parts += [text[done:start], re.sub(r"[^\n]", " ", text[start:end])]
            done = end
    return "".join([*parts, text[done:]])


def live_text(text: str, *, keeps_links: bool = False) -> str:
    r"""Blank a file's comments, verbatim text, `\iffalse` blocks, and what follows its end."""
    kept = ("escape", "link") if keeps_links else ("escape",)
    text = blank(text, (found.span() for found in _INERT.finditer(text) if found.lastgroup not in kept))
    text = blank(text, _switched_off(text))
    end = re.search(r"(?m)^[ \t]*\\endinput\b|\\end\s*\{document\}", text)
    return blank(text, [(end.start(), len(text))]) if end else text


def _switched_off(text: str) -> Iterator[Span]:
    start = depth = 0
    for found in _CONDITIONAL.finditer(text):
        word = found[2]
        # `\iff` is a symbol, and `\ifthenelse{...}` and its kind take no `\fi`.
        takes_arguments = found["brace"] and word not in ("iffalse", "else", "fi")
        if found["definition"] or word == "iff" or takes_arguments:
            continue
        if not depth:
            if word == "iffalse":
                start, depth = found.start(), 1
        elif word.startswith("if"):
            depth += 1
        elif word == "fi" or depth == 1:
            depth -= 1
            if not depth:
                yield start, found.end(2)


def arguments(text: str, position: int, count: int) -> tuple[list[str], int]:
    """Read up to `count` braced arguments, passing over optional ones, and say where the last one ends."""
    args: list[str] = []
    end = position
    while len(args) < count:
        opening = _OPENING.match(text, position)
        if opening is None:
            break
        closing = _closing(text, opening.end(), "}" if opening[1] == "{" else "]")
        if closing is None:
            break
        position = closing + 1
        if opening[1] == "{":
            args.append(text[opening.end() : closing])
            end = position
    return args, end


def _closing(text: str, start: int, closer: str) -> int | None:
    depth = 0
    for found in _DELIMITER.finditer(text, start):
        if found[0] == closer and not depth:
            return found.start()
        depth += (found[0] == "{") - (found[0] == "}")
        if depth < 0 or (closer == "]" and found[0][0] == "\n"):
            break
    return None


def calls(text: str, names: str, count: int = 1) -> Iterator[Call]:
    """Find the uses of the macros whose names match the pattern."""
    for found in re.finditer(rf"\\\\|\\({names})(?![A-Za-z@])\*?", text):
        if found[1]:
            args, end = arguments(text, found.end(), count)
            yield Call(found[1], found.start(), end, args)


def environments(text: str, names: str) -> Iterator[Span]:
    for found in re.finditer(rf"(?s)\\begin\s*\{{((?:{names})\*?)\}}.*?\\end\s*\{{\1\}}", text):
        yield found.span()


def keys_of(call: Call) -> list[str]:
    return [key.strip() for argument in call.args for key in argument.split(",") if key.strip()]


def without_definitions(text: str) -> tuple[str, list[Span]]:
    """Blank the definitions, but for the bodies of used macros without parameters, as these print as they stand."""
    uses = Counter(re.findall(r"\\([A-Za-z@]+)", text))
    spans, kept = [], []
    for found in _DEFINITION.finditer(text):
        name = found["braced"] or found["bare"]
        is_plain_macro = name and "Document" not in found["how"]
        args, end = arguments(text, found.end(), 1 if is_plain_macro else 2)
        body = args[-1] if args else ""
        is_printed = uses[name] > 1 and not _SETTING.fullmatch(name or "")
        if body and is_printed and not re.search(r"#|\\begin|\\end\b", body):
            kept.append((end - 1 - len(body), end - 1))
            end = kept[-1][0]
        spans.append((found.start(), end))
    return blank(text, spans), kept
