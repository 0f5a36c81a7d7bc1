"""Reduce LaTeX, HTML and accents to text that can be compared."""

import html
import re
import unicodedata
from typing import Final

_COMBINING: Final = "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0323\u0327\u0328\u0331"
_ACCENTS: Final = dict(zip("`'^~=u.\"rHvdckb", _COMBINING, strict=True))
_LETTERS: Final = {
    "ss": "ß",
    "o": "ø",
    "O": "Ø",
    "l": "ł",
    "L": "Ł",
    "aa": "å",
    "AA": "Å",
    "ae": "æ",
    "AE": "Æ",
    "oe": "œ",
    "OE": "Œ",
    "i": "i",
    "j": "j",
    "dh": "ð",
    "DH": "Ð",
    "dj": "đ",
    "DJ": "Đ",
    "th": "þ",
    "TH": "Þ",
}
_SILENT: Final = re.compile(r"(?:text|math)\w*|em|it|bf|sc|tt|rm|sf|sl|cal|relax|protect|xspace|[lc]?dots")
_UNMARKED: Final = str.maketrans(
    {"ø": "o", "ł": "l", "æ": "ae", "œ": "oe", "ð": "d", "đ": "d", "þ": "th", "ı": "i", "×": "x", "∞": "infty"}
)
_TAGS: Final = re.compile(r"</?(?:i|b|em|strong|su[bp]|scp|tt|span|italic|(?:mml|jats):\w+)(?: [^<>]{0,200})?>")


def plain(text: str) -> str:
    """The text as it would be printed."""
    if "&" in text or "<" in text:
        text = _TAGS.sub("", re.sub(r"&#?\w+;", lambda entity: html.unescape(entity[0]), text))
    if "\\" in text:
        text = re.sub(r"\\(?:text)?times(?![a-zA-Z])", "×", text)
        text = re.sub(r"\\([a-zA-Z]{1,2})(?![a-zA-Z]) ?", lambda name: _LETTERS.get(name[1], name[0]), text)
        text = re.sub(r"""\\([`'^~=."]|[urHvdckb](?![a-zA-Z])) ?\{?(\w)""", lambda m: m[2] + _ACCENTS[m[1]], text)
        text = re.sub(r"\\([a-zA-Z]+)(\{(?!\}))?", lambda m: "" if m[2] or _SILENT.fullmatch(m[1]) else m[1], text)
        text = unicodedata.normalize("NFC", re.sub(r"\\[-/()]?", "", text))
    return " ".join(re.sub(r"[{}$]", "", text).replace("~", " ").split())


def words(text: str) -> list[str]:
    """Of plain text: in lower case, without accents or punctuation."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text).casefold().translate(_UNMARKED)
        text = "".join(_spelled(letter) for letter in letters if not unicodedata.combining(letter))
    return re.findall(r"[^\W_]+", text.lower().replace("&", " and "))


def _spelled(letter: str) -> str:
    r"""One source has `\alpha` where another has the letter."""
    return unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA") if "α" <= letter <= "ω" else letter


def squeezed(text: str) -> str:
    """Equal for titles that differ only in case, spacing and punctuation."""
    return "".join(words(text))
