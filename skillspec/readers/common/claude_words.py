"""The person's own words, apart from what Claude Code wraps around them."""

import re
from typing import Any, Final

from skillspec.readers.decoding.loose_json import as_dict

_CONTEXT: Final = re.compile(r"<(system[-_](?:reminder|instruction)|ide_(?:opened_file|selection|diagnostics))>")
_WITH_A_REFUSAL: Final = re.compile(r"the user (?:said|provided the following reason for the rejection):\s*")
_CLIENTS_ADVICE: Final = "\n\nNote: The user's next message"
_CANNED_REFUSAL: Final = "The user wants to clarify these questions"
_ANSWER: Final = r'(?s)"="(.{0,2000}?)"(?:, "|\. | user notes| selected|\Z)'


def prompt_in(text: str) -> str:
    """A slash command, or a shell command, is given as it was typed."""
    text = _without_context(text)
    if text.startswith("<bash-input>"):
        return "!" + tagged(text, "bash-input")
    if not text.startswith("<command-"):
        return text
    name = tagged(text, "command-name")
    if not name:
        return text
    return f"/{name.lstrip('/')} {tagged(text, 'command-args')}".rstrip()


def reason_in(refusal: str) -> str:
    """What the person said as they refused a call, which may be nothing."""
    opening = _WITH_A_REFUSAL.search(refusal, 0, 500)
    if opening is None:
        return ""
    words = refusal[opening.end() :].partition(_CLIENTS_ADVICE)[0]
    return "" if words.startswith(_CANNED_REFUSAL) else _without_context(words)


def answers_in(answers: Any, result: str) -> str | None:
    """Each answer on a line of its own. The questions are the agent's words, and are left out."""
    given = [each for each in as_dict(answers).values() if isinstance(each, str)]
    return "\n".join(given or re.findall(_ANSWER, result[:20_000])) or None


def tagged(text: str, tag: str) -> str:
    """What stands between the first such tag and the last that closes it. It is empty if there is no such pair."""
    rest = text.partition(f"<{tag}>")[2]
    return rest.rpartition(f"</{tag}>")[0].strip()


def _without_context(text: str) -> str:
    kept, place = [], 0
    while opening := _CONTEXT.search(text, place):
        closing = f"</{opening[1]}>"
        end = text.find(closing, opening.end())
        if end < 0:
            break
        kept.append(text[place : opening.start()])
        place = end + len(closing)
    return "".join([*kept, text[place:]]).strip()
