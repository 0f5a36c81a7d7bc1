"""The hook remembers its own decisions, as a transcript lags, and parallel calls don't show in it until they end."""

from msgspec import Struct

from skillspec.core.events import Event, FileWrite, ToolCall


class Allowed(Struct, frozen=True):
    call: ToolCall
    effects: list[Event]
    measured: list[FileWrite]
    seconds: float  # When it was allowed.


class Decisions(Struct):
    allowed: dict[str, Allowed] = {}  # A call stays here, by its id, until the transcript has its result.
    denied: list[str] = []
    blocks: dict[str, int] = {}  # Each session maps to how often its present attempt to stop was blocked.
    waived: set[tuple[str, str]] = set()  # The agent was let off these duties, known by rule and message.
    reported: set[tuple[str, str]] = set()  # The last Stop showed these warnings, known by rule and message.
    caps_told: set[tuple[str, str]] = set()  # The agent was warned of these caps, known by file and rule.
    loops_told: dict[str, int] = {}  # A file maps to the line of the last loop that its agent was told of.
