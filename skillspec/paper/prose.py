"""Find the numbers in a paper's text that could be measurements."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Final

from skillspec.paper.no_claims import NO_CLAIMS
from skillspec.paper.tex import Span, arguments, blank, calls, environments

# Macros whose first arguments are names or layout, by the count of those.
_NOT_TEXT: Final = {
    1: r"[A-Za-z]*(?:[cC]ite[a-z]*|[rR]ef)|Cite[a-z]*|label|includegraphics|[hv]space|[hv]?phantom|bibliography\w*"
    r"|cline|(?:text|row|cell|column)?color|colorbox|scalebox|rotatebox|raisebox|parbox|linespread|texttt|date|author"
    r"|affiliation|address|email|thanks|pgf[a-z]*set|pgfkeys|tikz(?:set|style|marknode)?|[a-z]+setup|(?:lst|tcb)set|ding"
    r"|arrayrulecolor|pagecolor|sethlcolor|adjustbox|setstretch|includepdf|includesvg|addvspace|cdashline|hhline"
    r"|SetCell|SetRow|newgeometry|orcid(?:link|ID)?|doi|institute|affil|icml[a-z]+|acm[A-Z][A-Za-z]*",
    2: r"multicolumn|multirow|resizebox|rule|setlength|addtolength|setcounter|addtocounter|fontsize|[cC]refrange"
    r"|fcolorbox|colorlet|newcolumntype|multirowcell|pgfmathsetmacro",
    3: r"definecolor|rowcolors|specialrule",
}
_NO_PROSE: Final = (
    r"equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|math"
    r"|picture|tikzpicture|pgfpicture|tikzcd|forest|circuitikz|algorithmic|thebibliography|CCSXML"
)
_TABLES: Final = r"tabular[xy]?|longtable|xltabular|supertabular|NiceTabularX?|(?:long|tall)?tblr|tabu"
# Environments whose first arguments are layout, by the count of those.
_ENVIRONMENT_ARGUMENTS: Final = {
    2: r"tabular[*xy]|xltabular|NiceTabular[*X]|wrapfigure|wraptable",
    1: rf"{_TABLES}|minipage|subfigure|subtable|adjustbox|multicols\*?|spacing|column",
}
_SETTINGS_IN_BRACKETS: Final = re.compile(r"\\[A-Za-z]+\*?(\[[^\]=]{1,80}=[^\]]{0,2000}\])")
_MATHS: Final = re.compile(r"(?s)\\\[.*?\\\]|\$\$.*?\$\$|\\\((.*?)\\\)|\\.|\$((?:\\.|[^$\\])+)\$")
_SIGN: Final = r"\\(?:pm|mp|sim|simeq|approx|[lg]eq?|to|rightarrow|textpm|textasciitilde)(?![A-Za-z])"
# What may stand beside the digits in maths that only dresses a number, as `$0.91 \pm 0.02$` does.
_DRESS: Final = re.compile(
    rf"{_SIGN}|\\(?:times|math[a-z]+|text[a-z]*|bm|boldsymbol|bf|(?:up|down)arrow|dagger|[%,;! ])"
    r"|[-+=\d.,{}\s^_*()<>]|(?<=\d)[eE](?=[-+]?\d)"
)
_NUMBER: Final = re.compile(
    r"(?<![\w.])(?>(\d+(?:(?:,|\{,\}|\\,)\d{3}(?!\d))*(?:\.\d+)?(?:[eE][-+]?\d+)?|\.\d+))(?!\.\d)"
    r"(?:((?:~|\\,|[ $}])*(?:\\%|\\times|percent)|(?:[xkKMB]|[mµμn]?s|[kKMGT]i?B|[kMG]?Hz|min|h|pp|dB|fps)\b)|(?!\w))"
)


def without_markup(text: str) -> str:
    spans: list[Span] = []
    for count, names in _NOT_TEXT.items():
        spans += [(call.start, call.end) for call in calls(text, names, count)]
    for found in re.finditer(r"\\begin\s*\{([^{}]*)\}(?:\[[^\]\n]*\]|\[[^\]=]{1,80}=[^\]]{0,2000}\])?", text):
        spans.append((found.start(), arguments(text, found.end(), _layout_arguments(found[1]))[1]))
    spans += [found.span(1) for found in _SETTINGS_IN_BRACKETS.finditer(text)]
    return blank(text, spans)


def _layout_arguments(environment: str) -> int:
    return next((count for count, names in _ENVIRONMENT_ARGUMENTS.items() if re.fullmatch(names, environment)), 0)


def only_prose(text: str) -> str:
    """Blank markup, displayed formulas, drawings and the list of references."""
    return without_markup(blank(text, environments(text, _NO_PROSE)))


def loose_numbers(text: str) -> Iterator[tuple[int, str]]:
    """Give the offset and digits of each number, apart from years, and from counts up to 10 outside tables."""
    tables = list(environments(text, _TABLES))
    text = only_prose(text)
    text = blank(text, (found.span() for found in _MATHS.finditer(text) if _is_formula(found)))
    text = blank(text, (found.span() for kind in NO_CLAIMS for found in kind.finditer(text)))
    text = blank(text, (found.span() for found in re.finditer(_SIGN, text)))  # Or `\pm0.2` would read as one word.
    for found in _NUMBER.finditer(text):
        digits, unit = found.groups()
        if re.fullmatch(r"\d{1,4}", digits) and unit in (None, "s"):
            is_in_table = any(start <= found.start() < end for start, end in tables)
            is_count = int(digits) <= 10 and not is_in_table
            is_year = 1900 <= int(digits) <= date.today().year + 10
            if is_count or is_year:
                continue
        yield found.start(), digits


def _is_formula(found: re.Match[str]) -> bool:
    inline = found[1] or found[2]
    if inline is None:
        return len(found[0]) > 2
    # A stated p-value is a measurement.
    return bool(_DRESS.sub("", re.sub(r"^\s*p\s*(?:[=<>]|\\leq?)", "", inline)))
