"""The trace of one run of the agent, and what the run costs."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Final

import msgspec

from skillspec.core.errors import InputError
from skillspec.core.files import replace_file
from skillspec.readers.common.changed_lines import change_between
from skillspec.reference_impl.state.command_report import CommandReport
from skillspec.reference_impl.state.journal import Record, encode, timestamp
from skillspec.reference_impl.workers.reports import text_of
from skillspec.reference_impl.workers.session import Budget

_RECORDS: Final = ["task_start", "task_end", "sessions", "conversation", "files"]
_MOST_RECORDED_CHARACTERS: Final = 1 << 20


class Unscored(InputError):
    """The runs couldn't be finished, so there is no score."""


class Account:
    """What the scoring has spent and may still spend. The orchestrator reads it as it grows."""

    def __init__(self, file: Path | None) -> None:
        self.file, self.report = file, CommandReport()
        self._most_tokens, self._most_usd = _allowance("TOKENS"), _allowance("USD")
        seconds = _allowance("SECONDS")
        self._deadline = None if seconds is None else time.monotonic() + seconds

    @property
    def tokens(self) -> int:
        return self.report.input_tokens + self.report.output_tokens

    def save(self) -> None:
        if self.file:
            replace_file(self.file, msgspec.json.encode(self.report))

    def charge(self, event: Record) -> None:
        if event["event"] not in ("round", "cost"):
            return
        self.report.input_tokens += event.get("input_tokens", 0)
        self.report.output_tokens += event.get("output_tokens", 0)
        if "cost_usd" in event:
            self.report.cost_usd = max(round((self.report.cost_usd or 0) + event["cost_usd"], 10), 0)
        self.save()

    def budget(self, rounds: int, seconds: float) -> Budget:
        """For the next run. One that had less time than the others would score lower, so none is started."""
        tokens = None if self._most_tokens is None else int(self._most_tokens) - self.tokens
        usd = None if self._most_usd is None else self._most_usd - (self.report.cost_usd or 0)
        if any(left is not None and left <= 0 for left in (tokens, usd)):
            raise Unscored("the `[budget]` ran out before every task was run")
        if self._deadline is not None and self._deadline - time.monotonic() < seconds:
            raise Unscored("`budget.hours` or `command_timeout_s` leaves less than `timeout_s` for the next run")
        return Budget(rounds=rounds, seconds=seconds, tokens=tokens, usd=usd)

    def lacks_prices(self) -> bool:
        return self._most_usd is not None and self.tokens > 0 and self.report.cost_usd is None


def _allowance(name: str) -> float | None:
    given = os.environ.get(f"SKILLRUN_MAX_{name}")
    return float(given) if given else None


class Recorder:
    """The agent's host. It refuses nothing, because the run is to show what the skill alone achieves."""

    def __init__(self, folder: Path, charge: Callable[[Record], None]) -> None:
        self._folder, self._charge = folder, charge
        self._stamps = self._look()
        self._planned: dict[str, Record] = {}
        self._events: list[Record] = []
        self.note("trace_start", version=1, records=_RECORDS)
        self.note("task_start", root=str(folder))

    def note(self, event: str, **fields: object) -> None:
        self._events.append({"ts": timestamp(time.time()), "event": event, **fields})

    def tick(self) -> None:
        pass

    def permit(self, event: Record) -> str | None:
        if event["event"] == "file_write":
            path = self._folder / event["path"]
            texts = {"content_before": text_of(path), "content": event.get("content")}
            self._planned[event["path"]] = {"created": not os.path.lexists(path), **texts}
        return None

    def record(self, event: Record) -> None:
        self._charge(event)
        if event["event"] == "file_write":
            event = {**event, **self._texts_of(event["path"])}
        if event["event"] == "session_end":
            self._note_silent_writes(event["session"])
        self.note(**event)

    def trace(self) -> bytes:
        return b"".join(map(encode, self._events))

    def _texts_of(self, path: str) -> Record:
        """A session's record leaves out what was written, and a rule may ask for it."""
        texts = self._planned.pop(path, {})
        if texts.get("content") is None:
            texts["content"] = text_of(self._folder / path)
        is_too_long = any(len(each) > _MOST_RECORDED_CHARACTERS for each in texts.values() if isinstance(each, str))
        if is_too_long:
            return {}
        before, after = texts.get("content_before"), texts["content"]
        if before is not None and after is not None:
            texts |= change_between(before, after)._asdict()
        return texts

    def _note_silent_writes(self, session: str) -> None:
        """Where there are tool calls, the checker works out their writes, and knows their order too."""
        if any(each["event"] == "tool_call" for each in self._events):
            return
        reported = {each["path"] for each in self._events if each["event"] == "file_write"}
        before, after = self._stamps, self._look()
        for path in sorted({*before, *after} - reported):
            if before.get(path) != after.get(path):
                change = {"created": path not in before, "deleted": path not in after, **self._texts_of(path)}
                self.note("file_write", source="worker", session=session, path=path, observed=True, **change)

    def _look(self) -> dict[str, tuple[int, int]]:
        statuses = {path: path.lstat() for path in self._folder.rglob("*") if not path.is_dir()}
        return {
            str(path.relative_to(self._folder)): (each.st_mtime_ns, each.st_size) for path, each in statuses.items()
        }
