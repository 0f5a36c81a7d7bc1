"""The deriver and the engine, as the hook drives them."""

from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from skillspec import events as ev
from skillspec.engine.run import Run
from skillspec.hook.disk import MeasuringDeriver, protocol_file_in, task_folders
from skillspec.plan import Plan
from skillspec.report import Finding


class Engine:
    def __init__(self, plan: Plan) -> None:
        self.deriver = MeasuringDeriver(plan.mappings)
        self.deriver.recall([])
        self.run = Run(plan.checks, ())
        self._folders: dict[str, str | None] = {}
        self._supposed = 0

    def feed(self, events: Iterable[ev.Event]) -> None:
        self.run.feed(self._with_folders(self.deriver.feed(events)))

    def suppose(self, call: ev.ToolCall, effects: Iterable[ev.Event] = ()) -> None:
        """Feed a call as if it had run. Its status is unknown, and it takes no time."""
        self._supposed += 1
        events = [call, ev.ToolResult(id=call.id), *effects]
        self.feed(replace(each, session=call.session, ts=None, file="", line=self._supposed) for each in events)

    def take_errors(self) -> list[Finding]:
        """Those since the last time."""
        found = (finding for tally in self.run.tallies for finding in tally.take(self.run.evidence))
        return [finding for finding in found if finding.severity == "error"]

    def settle(self) -> list[Finding]:
        """Judge all that is held back, and take the errors. The next one is reported even if it repeats an old one."""
        self.run.feed(self.deriver.finish())
        for task in self.run.tasks:
            for monitor in task.monitors:
                monitor.settle()
                monitor.rearm()
        return self.take_errors()

    def open_duties(self) -> list[Finding]:
        return [finding for finding in self.run.finish()[1] if finding.severity == "error"]

    def _with_folders(self, events: Iterable[ev.Event]) -> Iterator[ev.Event]:
        """A task's state/ is known by its files on disk, even before the transcript names one."""
        for event in events:
            if type(event) is ev.FileWrite:
                for folder in task_folders(event.path):
                    file = self._folders[folder] = self._folders.get(folder) or protocol_file_in(folder)
                    for task in self.run.tasks:
                        if file:
                            task.layout.locate(file)
            yield event
