"""What an audit notes of a session besides the verdicts: its start, its model, and which work is its own."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from typing import Final

from skillspec.core import events as ev
from skillspec.core.times import to_seconds

Place = tuple[str, int]  # A file, and a line of it.

# Providers make ids such as `toolu_` and 24 random letters. A shorter id is a counter, which each session starts anew.
_SHORTEST_UNIQUE_ID: Final = 20


class TooEarlyError(Exception):
    """The session started before the audit's period, so the rest of it needn't be read."""


class Outline:
    def __init__(self, since: float | None, copied_calls: frozenset[int]) -> None:
        """`copied_calls` are the marks of the calls that count in another session."""
        self.start: float | None = None
        self.models: Counter[str] = Counter()
        self.calls = array("q")  # The mark of each call, which a copy of the call has too.
        self.copied_places: set[Place] = set()
        self._since = since
        self._copied_calls = copied_calls
        self._undecided_places: list[Place] = []  # They were copied if a copied call follows them.
        self._follows_a_copy = False

    def watch(self, events: Iterable[ev.Event]) -> Iterator[ev.Event]:
        for event in events:
            if self.start is None and event.ts is not None:
                self._begin(to_seconds(event.ts))
            if type(event) is ev.ToolCall:
                self.calls.append(_mark_of(event))
            elif type(event) is ev.Round and event.model:
                self.models[event.model] += 1
            if self._copied_calls:
                self._note_place(event)
            yield event
        if self.start is None and self._since is not None:
            raise TooEarlyError

    def _begin(self, start: float) -> None:
        if self._since is not None and start < self._since:
            raise TooEarlyError
        self.start = start

    def _note_place(self, event: ev.Event) -> None:
        """A copy runs from the start to the prompt, or the call, that follows the last copied call."""
        if type(event) is ev.ToolCall:
            self._follows_a_copy = self.calls[-1] in self._copied_calls
        elif type(event) is ev.HumanInput:
            self._follows_a_copy = False
        self._undecided_places.append((event.file, event.line))
        if self._follows_a_copy:
            self.copied_places.update(self._undecided_places)
            self._undecided_places.clear()


def _mark_of(call: ev.ToolCall) -> int:
    """A resumed or forked session repeats the ids and the times of its parent's calls, under any session's name."""
    parts = [call.id, call.ts and to_seconds(call.ts), call.tool, call.command]
    if len(call.id or "") < _SHORTEST_UNIQUE_ID:
        parts += [call.session] if call.ts is not None else [call.file, str(call.line)]
    digest = blake2b(ascii(parts).encode(), digest_size=8).digest()
    return int.from_bytes(digest, signed=True)
