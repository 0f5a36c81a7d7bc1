"""Compare author lists, allowing for initials, particles, accents and "and others"."""

import re
from collections.abc import Sequence
from typing import Final, Literal, NamedTuple

from rapidfuzz.fuzz import ratio

from skillspec.citations.text import plain, words

Agreement = Literal["same", "unclear", "different"]
_LONG_LIST: Final = 10  # From this length, services themselves often differ by a name.
_MOST_COMPARED: Final = 200
_SUFFIXES: Final = ("jr", "sr", "ii", "iii")
_OTHERS: Final = re.compile(r"(?:,? and|,)? (?:others|et\.? al\.?)$", re.IGNORECASE)


class _Name(NamedTuple):
    given: list[str]
    family: list[str]


def split_authors(field: str) -> tuple[list[str], bool]:
    """The names in a BibTeX field, and whether the list says that it is cut short."""
    names, depth, start = [], 0, 0
    for mark in re.finditer(r"[{}]|\sand\s", field, re.IGNORECASE):
        depth += {"{": 1, "}": -1}.get(mark[0], 0)
        if depth == 0 and mark[0] not in "{}":
            names.append(plain(field[start : mark.start()]))
            start = mark.end()
    last, cut = _OTHERS.subn("", " " + plain(field[start:]))
    return [each for name in (*names, last) for each in _split_commas(name.strip(" ,")) if each], bool(cut)


def _split_commas(name: str) -> list[str]:
    """Not valid BibTeX, but common: `Ada Lind, Bo Dorn, Cy Marsh`."""
    parts = [part.strip() for part in name.split(",")]
    return parts if len(parts) > 2 and all(" " in part for part in parts) else [name]


def compare_authors(cited: Sequence[str], recorded: Sequence[str], cited_cut: bool, recorded_cut: bool) -> Agreement:
    if not cited or not recorded:
        return "unclear"
    if list(cited) == list(recorded):
        return "same"
    recorded_cut = recorded_cut or len(recorded) > _MOST_COMPARED
    theirs = [_parse(name) for name in recorded[:_MOST_COMPARED]]
    ours = [_parse(name) for name in cited[: len(theirs) if recorded_cut else _MOST_COMPARED + 1]]
    free, places, doubts = dict(enumerate(theirs)), [], 0
    for name in ours:
        place = next((at for at, other in free.items() if _same_person(name, other)), None)
        if place is None:
            place = next((at for at, other in free.items() if _same_family(name, other)), None)
            doubts += place is not None
        if place is not None:
            places.append(place)
            del free[place]
    faults = max(len(ours) - len(places), 0 if cited_cut else len(free))
    if faults:
        is_group = any(re.search(r"(?i)\b(team|collaboration|consortium|group)\b", n) for n in (cited[0], recorded[0]))
        return "unclear" if is_group or faults <= len(places) // _LONG_LIST else "different"
    if doubts:
        # One given name that differs may be a nickname.
        return "unclear" if doubts <= max(1, len(ours) // 4) else "different"
    families = [name.family[-1:] for name in theirs]
    # Some publishers deposit their authors in alphabetical order.
    is_sorted = len(families) > 2 and families == sorted(families)
    if not is_sorted and (places != sorted(places) or places[0] != 0):
        return "different" if places[0] != 0 else "unclear"
    return "same"


def share_an_author(cited: Sequence[str], recorded: Sequence[str]) -> bool:
    theirs = [_parse(name) for name in recorded[:_MOST_COMPARED]]
    return any(_same_person(name, other) for name in map(_parse, cited[:_MOST_COMPARED]) for other in theirs)


def _parse(name: str) -> _Name:
    # DBLP numbers namesakes.
    name = re.sub(r"\([^()]*\)|\b\d{4}\b|['’]", "", name[:300])
    parts = [part.strip() for part in name.split(",") if "".join(words(part)) not in ("", *_SUFFIXES)]
    if len(parts) > 1:
        return _Name(words(" ".join(parts[1:])), words(parts[0]))
    tokens = [token for token in "".join(parts).split() if "".join(words(token)) not in ("", *_SUFFIXES)]
    if len(tokens) > 1 and re.fullmatch(r"(?:[A-Z]\.?){1,2}", tokens[-1]) and not tokens[0].isupper():
        return _Name(list("".join(words(tokens[-1]))), words(" ".join(tokens[:-1])))  # Lind AB
    return _Name(words(" ".join(tokens[:-1])), words("".join(tokens[-1:])))


def _same_family(one: _Name, other: _Name) -> bool:
    def among(name: _Name, whole: _Name) -> bool:
        # Either part of a double surname may be left out, or be taken for a middle name.
        parts = [*whole.given[1:], *whole.family, "".join(whole.family), "".join(whole.given[-1:] + whole.family)]
        return any(_without_umlauts(part) == _without_umlauts(last) for last in name.family[-1:] for part in parts)

    return among(one, other) or among(other, one)


def _without_umlauts(word: str) -> str:
    return word.replace("ue", "u").replace("oe", "o").replace("ae", "a") if len(word) > 4 else word


def _same_person(one: _Name, other: _Name) -> bool:
    if "".join(one.given + one.family) in ("".join(other.given + other.family), "".join(other.family + other.given)):
        return True
    if not _same_family(one, other):
        return False
    if not one.given or not other.given:
        return True
    first, second = sorted((one.given[0], other.given[0]), key=len)
    return (
        second.startswith(first)
        or first in ("".join(word[0] for word in name.given) for name in (one, other))
        or any(len(word) > 2 and word in other.given for word in one.given)
        or ratio(first, second) >= 80
    )
