"""The files whose text a search of a folder showed."""

import re
from typing import Final

from skillspec.core import events as ev

_NOTHING_FOUND: Final = "No matches found"
_SAVED_ELSEWHERE: Final = "<persisted-output>"
# A match is `name:text`, and a line of its context is `name-text`. Either may have a line number.
_START_OF_A_LINE: Final = r"(?m)^(?:[A-Za-z]:(?=[\\/]))?[^:\n]{1,300}"
_MOST_NAMES: Final = 2000


def names_in_results(call: ev.Event, result: ev.ToolResult | None) -> frozenset[str] | None:
    """Whatever may be the name of a file in the results of Claude Code's Grep. It is None if they aren't known."""
    if call.get("tool") != "Grep" or result is None or not result.ok or not result.output:
        return None
    if _SAVED_ELSEWHERE in result.output:
        return None
    if result.output.startswith(_NOTHING_FOUND):
        return frozenset()
    names = set()
    for start in re.findall(_START_OF_A_LINE, result.output):
        names.add(start)
        names.update(start[: dash.start()] for dash in re.finditer("-", start))
    if len(names) > _MOST_NAMES:
        return None
    return frozenset(name.replace("\\", "/").removeprefix("./") for name in names)
