"""Small helpers for messages and options."""

from collections.abc import Iterable


def shorten(text: str, width: int = 80) -> str:
    text = " ".join(text[: 20 * width].split())
    return text if len(text) <= width else text[: width - 3] + "..."


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def listed(items: Iterable[str], joiner: str = "and", most: int = 8) -> str:
    """ "a, b and c", with a long list cut short."""
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else "".join(names)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message about a misspelt word, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, list(known), n=1)
    return f"; did you mean `{close[0]}`?" if close else ""


def names_in(given: str | Iterable[str]) -> list[str]:
    """The names in an option's values, with commas or spaces between."""
    return " ".join([given] if isinstance(given, str) else given).replace(",", " ").split()
