"""Rules against stopping to wait for a person, and against dying unnoticed."""

from skillspec.core import events as ev
from skillspec.core.wording import shorten
from skillspec.engine.monitor import Monitor
from skillspec.engine.patrols import SkipsPatrols
from skillspec.engine.task import Handlers
from skillspec.rules.autoresearch.questions import ends_on_question, last_sentence
from skillspec.rules.autoresearch.stalls import iteration_name


class ZeroInteraction(Monitor):
    """The agent asks the user: it calls a question tool, or enters plan mode.

    A `human_flag` or an `escalation` doesn't wait for an answer, and is no breach.
    """

    id = "zero-interaction"
    needs = ("ask_user",)
    help = "decide without the user, and log the reason for the decision"

    def handlers(self) -> Handlers:
        return {ev.Round: self.on_round, ev.AskUser: self.on_ask_user}

    def on_round(self, event: ev.Round) -> None:
        self.results.checked += 1

    def on_ask_user(self, event: ev.AskUser) -> None:
        self.fail(event, f"the agent asks the user {'to approve a plan' if event.kind == 'plan' else 'a question'}")


class ReadyMeansExecute(Monitor):
    """A `final` message ends on a question.

    That is a `?` or `？` outside code, with nothing after it but closing emphasis, quotes and brackets.
    """

    id = "ready-means-execute"
    needs = ("message",)
    help = "take the next step, and don't ask for permission first"

    def handlers(self) -> Handlers:
        return {ev.Message: self.on_message}

    def on_message(self, event: ev.Message) -> None:
        if event.final and event.source != "human":
            self.results.checked += 1
            if ends_on_question(event.text):
                self.fail(event, f'the agent ends its turn on a question: "{shorten(last_sentence(event.text), 100)}"')


class StateInFiles(Monitor):
    """An iteration ends, and nothing was written under `state/` since the one before it ended."""

    id = "state-in-files"
    needs = ("iteration_end", "file_write")
    help = "write the iteration's results under state/, where the next session can read them"

    def setup(self) -> None:
        self.written = False
        self.previous: ev.IterationEnd | None = None

    def handlers(self) -> Handlers:
        return {ev.FileWrite: self.on_file_write, ev.IterationEnd: self.on_iteration_end}

    def on_file_write(self, event: ev.FileWrite) -> None:
        if self.task.place.area == "state":
            self.written = True

    def on_iteration_end(self, event: ev.IterationEnd) -> None:
        self.results.checked += 1
        if not self.written:
            self.fail(
                event,
                f"{iteration_name(event)} ends with nothing written under state/",
                related={"the iteration before ends here": self.previous},
                absent=("file_write",),
                since=self.previous,
            )
        self.written, self.previous = False, event


class ReportAlive(Monitor, SkipsPatrols):
    """After a loop's `callback`, that loop's own next event is not its `heartbeat`.

    A loop's own events are those that name it in `loop`. A guardian's never are.
    """

    id = "report-alive"
    needs = ("callback", "heartbeat")
    help = "each time a loop wakes up, record its `heartbeat` before anything else"

    def setup(self) -> None:
        self.waiting: dict[str, ev.Event] = {}

    def handlers(self) -> Handlers:
        return {ev.Recovered: self.on_recovered, ev.Event: self.on_event}

    def on_recovered(self, event: ev.Recovered) -> None:
        self.waiting.clear()

    def on_event(self, event: ev.Event) -> None:
        loop = event.loop
        if loop is None:
            return
        if event.source == "guardian" or type(event) in (ev.Patrol, ev.GuardianAction, ev.TaskEnd):
            return
        callback = self.waiting.pop(loop, None)
        if callback and type(event) is not ev.Heartbeat:
            self.fail(
                event,
                f"loop {loop} follows its callback with {event.event}, not with a heartbeat",
                related={"the callback is here": callback},
                absent=("heartbeat",),
                since=callback,
            )
        if type(event) is ev.Callback:
            self.results.checked += 1
            self.waiting[loop] = event

    def on_close(self) -> None:
        for loop, callback in self.waiting.items():
            self.leave_undone(callback, f"no heartbeat follows the callback of loop {loop}", ("heartbeat",))
        self.waiting.clear()
