"""The rule against giving up in silence."""

from skillspec.core import events as ev
from skillspec.core.wording import listed
from skillspec.engine.monitor import Monitor
from skillspec.engine.task import Handlers

_STEPS = {"report": "a report", "notify": "a notification", "poll": "a poll after the notification"}


class _Failure:
    def __init__(self, event: ev.ExternalFailure) -> None:
        self.event = event
        self.steps: set[str] = set()


class Escalation(Monitor):
    """An external failure is left without a `report`, a `notify`, or a `poll` after the notify.

    The duty is judged when the task or the trace ends, for every failure with no `failure_resolved`. A task that ends
    `failed` or `abandoned` needs a `notify` too.
    """

    id = "escalation"
    needs = ("external_failure", "escalation")
    help = "write a report, notify the owner, then poll for a reply"

    def setup(self) -> None:
        self.open: dict[str, _Failure] = {}
        self.notified = False

    def handlers(self) -> Handlers:
        return {
            ev.ExternalFailure: self.on_external_failure,
            ev.FailureResolved: self.on_failure_resolved,
            ev.Escalation: self.on_escalation,
        }

    def on_external_failure(self, event: ev.ExternalFailure) -> None:
        failure = self.open.get(event.id)
        if failure is None:
            self.results.checked += 1
            self.open[event.id] = _Failure(event)
        elif failure.event.recoverable and not event.recoverable:
            failure.event = event

    def on_failure_resolved(self, event: ev.FailureResolved) -> None:
        self.open.pop(event.id, None)

    def on_escalation(self, event: ev.Escalation) -> None:
        self.notified |= event.step == "notify"
        failure = self.open.get(event.id)
        if failure and (event.step != "poll" or "notify" in failure.steps):
            failure.steps.add(event.step)

    def on_close(self) -> None:
        for name, failure in self.open.items():
            lacking = listed([words for step, words in _STEPS.items() if step not in failure.steps])
            if not lacking:
                continue
            if failure.event.recoverable:
                message = f"failure {name} is unresolved and lacks {lacking}"
                self.leave_undone(failure.event, message, ("escalation", "failure_resolved"))
            else:
                self.leave_undone(
                    failure.event, f"failure {name} is unrecoverable and lacks {lacking}", ("escalation",)
                )
        if self.task.end:
            self._judge_ending(self.task.end)
            self.open.clear()  # If the task is reopened, these are not judged again.

    def _judge_ending(self, end: ev.TaskEnd) -> None:
        if end.status in ("failed", "abandoned"):
            self.results.checked += 1
            if not self.notified:
                self.fail(end, f"the task ends {end.status}, and nobody was notified", absent=("escalation",))
        elif end.status == "unknown" and not self.notified:
            self.doubt(end, "a task_end doesn't say how the task ended")
