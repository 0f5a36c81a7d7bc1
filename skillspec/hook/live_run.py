"""A live run drives the deriver and the engine over a run that is still going, and takes findings as they come."""

import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import Final

from msgspec.structs import replace

from skillspec.checking.defaults import Given, brings_protocol, without_protocol
from skillspec.checking.plan import Plan
from skillspec.core import events as ev
from skillspec.core.report import Finding
from skillspec.engine.run import Run
from skillspec.hook.disk import MeasuringDeriver, protocol_file_in, task_folders

_CHARACTERS_COMPARED: Final = 500  # Claude Code clips a long command in its list of background work.


class ProtocolNeededError(Exception):
    """A run that left out the protocol's rules can't go on without them."""


class LiveRun:
    """By default the protocol seldom applies, and `defers_protocol` spares each call the loading of its rules."""

    def __init__(self, plan: Plan, *, defers_protocol: bool) -> None:
        self.deriver = MeasuringDeriver(plan.mappings, reads_ok="ok" in plan.wanted_fields)
        self.deriver.recall([])
        checks = without_protocol(plan).checks if defers_protocol else plan.checks
        self.lacks_protocol = len(checks) < len(plan.checks)
        self.run = Run(checks, (), allows_missing_subagents=plan.allows_missing_subagents)
        self.has_seen_call = False
        # The caps that were passed with a warning, by file and rule. A round passes one, and not a call.
        self.cap_warnings: dict[tuple[str, str], Finding] = {}
        self.caps = self.keys_of("round-cap", "time-cap")
        # A result completes a loop, so the agent hears of it at its next call. Each file keeps its latest.
        self.loops: dict[str, Finding] = {}
        self._loop_rules = self.keys_of("loop")
        self._given = Given(plan._replace(checks=checks))
        self._is_strict = plan.strict
        self._started: set[int] = set()  # The marks of the commands whose results don't say how they ended.
        self._command: str | None = None
        self._folders: dict[str, str | None] = {}
        self._supposed = 0

    def keys_of(self, *built_in: str) -> set[str]:
        """The keys under which the built-in rules with these ids are in force."""
        return {check.key for check in self.run.checks if check.rule.kind == "protocol" and check.rule.id in built_in}

    def feed(self, events: Iterable[ev.Event]) -> None:
        self._feed_derived(self._with_folders(self.deriver.feed(self._noting_calls(events))))

    def suppose(self, call: ev.ToolCall, effects: Iterable[ev.Event] = ()) -> None:
        """Feed a call as if it had run. Its status is unknown, and it takes no time."""
        self._supposed += 1
        events = [call, ev.ToolResult(id=call.id, is_supposed=True), *effects]
        self.feed(replace(each, session=call.session, ts=None, file="", line=self._supposed) for each in events)

    def was_started(self, command: str) -> bool:
        """Whether the engine has been fed the start of this background command."""
        return _mark(command) in self._started

    def take_errors(self) -> list[Finding]:
        """Take the findings so far, and return the errors among them."""
        return [finding for finding in self._take_findings() if finding.severity == "error"]

    def settle(self) -> list[Finding]:
        """Judge all that is held back, and take the findings. The next is reported even if it repeats an old one."""
        self._feed_derived(self.deriver.finish())
        self.run.settle()
        return self._take_findings()

    def open_duties(self) -> list[Finding]:
        return self._graded(self.run.finish()[1])

    def _feed_derived(self, events: Iterable[ev.Event]) -> None:
        if self.lacks_protocol:
            events = _until_protocol(events)
        self.run.feed(self._given.watch(events, self.run))

    def _take_findings(self) -> list[Finding]:
        findings = []
        for finding in self._graded(self.run.take_findings()):
            if finding.rule in self.caps and finding.severity != "error":
                self.cap_warnings[finding.file, finding.rule] = finding
            elif finding.rule in self._loop_rules:
                self.loops[finding.file] = finding
            else:
                findings.append(finding)
        return findings

    def _graded(self, findings: Iterable[Finding]) -> list[Finding]:
        findings = (finding for finding in findings if self._given.applies(finding.rule))
        # With no transcript, the run has no time. It still can't have started after today.
        today = datetime.now(UTC).date()
        not_yet = {check.key for check in self.run.checks if check.rule.start and check.rule.start > today}
        findings = (finding for finding in findings if finding.rule not in not_yet)
        if self._is_strict:
            return [replace(finding, severity="error") for finding in findings]
        return list(findings)

    def _noting_calls(self, events: Iterable[ev.Event]) -> Iterator[ev.Event]:
        """The hook feeds each call just before its result."""
        for event in events:
            if type(event) is ev.ToolCall:
                self.has_seen_call, self._command = True, event.command
            elif type(event) is ev.ToolResult and event.ok is None and self._command:
                self._started.add(_mark(self._command))
            yield event

    def _with_folders(self, events: Iterable[ev.Event]) -> Iterator[ev.Event]:
        """A task's state/ is known by its files on disk, even before the transcript names one."""
        for event in events:
            if type(event) is ev.FileWrite:
                for folder in task_folders(event.path):
                    file = self._folders[folder] = self._folders.get(folder) or protocol_file_in(folder)
                    if file:
                        for task in self.run.tasks:
                            task.layout.locate(file)
            yield event


def _until_protocol(events: Iterable[ev.Event]) -> Iterator[ev.Event]:
    for event in events:
        if brings_protocol(event):
            raise ProtocolNeededError
        yield event


def _mark(command: str) -> int:
    return zlib.crc32(command[:_CHARACTERS_COMPARED].encode(errors="replace"))
