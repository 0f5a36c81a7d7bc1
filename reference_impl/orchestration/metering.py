"""Run a command that judges the work, and charge what it reports spending to the task's budget."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import msgspec

from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.command_report import REPORT_VARIABLE, CommandReport
from skillspec.reference_impl.state.ledger import Attempt
from skillspec.reference_impl.state.task import UnusableSetting


class Metered(NamedTuple):
    status: int | None
    output: str
    error: str
    held_out: float | None


def run_metered(run: Run, argv: Sequence[str], attempt: Attempt | None, keys: Mapping[str, str]) -> Metered:
    """`keys` are the worker's secrets that the command may have."""
    meter = _Meter(run, attempt)
    try:
        status, output, error = run.command(argv, tick=meter.tick, attempt=attempt, env={**keys, **meter.variables()})
    finally:
        meter.catch_up()
    try:
        report = meter.read()
    except ValueError as fault:
        return Metered(status or 1, "", f"{error}\nits {REPORT_VARIABLE} is invalid: {fault}", None)
    if report.unusable:
        raise UnusableSetting(report.unusable)
    return Metered(status, output, error, report.held_out)


class _Meter:
    def __init__(self, run: Run, attempt: Attempt | None) -> None:
        self.run, self.attempt = run, attempt
        self.file = run.folder / "logs" / "command-report.json"
        self.file.unlink(missing_ok=True)
        self.charged = CommandReport()

    def variables(self) -> dict[str, str]:
        run, left = self.run, self.run.budget_left()
        amounts = {"TOKENS": left.tokens, "USD": left.usd, "SECONDS": run.within_budget(run.settings.command_timeout_s)}
        return {
            REPORT_VARIABLE: str(self.file),
            "SKILLRUN_TASK_DIR": str(run.folder),
            "SKILLRUN_ATTEMPT": self.attempt.id if self.attempt else "",
            **{f"SKILLRUN_MAX_{name}": "" if each is None else str(max(each, 0)) for name, each in amounts.items()},
        }

    def read(self) -> CommandReport:
        if not self.file.is_file():
            return CommandReport()
        return msgspec.json.decode(self.file.read_bytes(), type=CommandReport)

    def tick(self) -> None:
        self.catch_up()
        self.run.tick()

    def catch_up(self) -> None:
        with suppress(ValueError, OSError):  # The command may be in the middle of writing it.
            self._charge(self.read())

    def _charge(self, report: CommandReport) -> None:
        before, added = self.charged, {}
        for name in ("input_tokens", "output_tokens", "cost_usd"):
            total, charged = getattr(report, name), getattr(before, name)
            if total is not None and total != charged:
                added[name] = round(total - (charged or 0), 10)
                setattr(before, name, total)
        if added:
            self.run.emit("cost", purpose="scoring", attempt=self.attempt.id if self.attempt else None, **added)
