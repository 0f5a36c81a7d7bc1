"""The hook's earlier blocks at Stop. Each says its number, so a transcript can stand in for state that was lost."""

import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Final

from msgspec import Struct

from skillspec.core.lenient_json import loads

MAX_BLOCKS: Final = 3
_NUMBER: Final = r"skillcheck: don't end yet \(reminder (\d) of \d\)"
_STALE_SECONDS: Final = 60


class Block(Struct, frozen=True):
    line: int
    number: int
    reason: str


def heading(number: int) -> str:
    return f"skillcheck: don't end yet (reminder {number} of {MAX_BLOCKS}). Ending here would break these rules:"


def recorded_blocks(file: str, feedback_in: Callable[[Any], str]) -> Iterator[Block]:
    """`feedback_in` gives what a Stop hook told the agent, if a row of the transcript records that."""
    if not os.path.isfile(file):
        return
    with open(file, "rb") as stream:
        for line, data in enumerate(stream, 1):
            if b"end yet (reminder" not in data:
                continue
            with suppress(ValueError, RecursionError):
                reason = feedback_in(loads(data))
                found = re.search(_NUMBER, reason)
                if found:
                    yield Block(line, int(found[1]), reason)


def blocks_in_a_row(file: str, blocks: list[Block]) -> int:
    """A count that can't be trusted is taken as spent, since Codex would let the hook block for ever."""
    if not blocks:
        return MAX_BLOCKS
    # On a full disk the transcript stops growing too, and its last number would never rise.
    if time.time() - os.path.getmtime(file) > _STALE_SECONDS:
        return MAX_BLOCKS
    return blocks[-1].number
