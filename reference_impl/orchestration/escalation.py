"""Take a trouble to a person: a written report, a notification, then polling for `skillrun reply`."""

import hashlib
import re
import shlex
from typing import Final

from skillspec.core.escape import printable
from skillspec.core.files import replace_file
from skillspec.core.times import describe_duration
from skillspec.core.wording import shorten
from skillspec.reference_impl.orchestration.notices import Notice
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.fold import ATTEMPTS, Failure

_DELIVERY_S: Final = 30


def escalate(run: Run, failure: Failure, wait_s: float) -> bool:
    """Whether a person answered. After a restart it goes on from the step, and the time, that it had reached."""
    if "notify" not in failure.steps:
        announce(run, failure.id, failure.detail or "a failure that the worker can't fix")
    run.save()
    deadline = min(failure.steps["notify"] + wait_s, run.clock.now() + run.within_budget(wait_s))
    run.say({"event": "awaiting_reply", "task": run.task.name, "detail": describe_duration(wait_s)})
    while True:
        run.emit("escalation", id=failure.id, step="poll")
        with run.lock:
            run.read_inbox()
        left = deadline - run.clock.now()
        if failure.answered or left <= 0.001:
            break
        run.sleep(min(left, run.task.interval_s), until=lambda: failure.answered)
    run.emit("failure_resolved" if failure.answered else "escalation_unanswered", id=failure.id)
    run.save()
    return failure.answered


def announce(run: Run, name: str, detail: str) -> None:
    """Each step is recorded once it is done: a crash may repeat a notification, but never loses one."""
    safe = re.sub(r"[^A-Za-z0-9-]+", "-", name)[:40]
    if safe != name:
        safe += hashlib.sha256(name.encode(errors="replace")).hexdigest()[:8]
    path = run.folder / "logs" / "reports" / f"{run.state.iteration:04}-{safe}.md"
    replace_file(path, _report(run, name, detail).encode(errors="replace"))
    run.emit("escalation", id=name, step="report", path=str(path.relative_to(run.folder)), detail=detail)
    notice = Notice(run.task.name, name, shorten(f"{run.task.name}: {name}: {detail}", 300), path)
    channels = []
    for channel, send in (("notify", _run_notify), ("webhook", _post)):
        for attempt in range(ATTEMPTS if getattr(run.settings, channel) else 0):
            run.sleep(min(run.task.interval_s, 5) * attempt)
            if (fault := send(run, notice)) is None:
                channels.append(channel)
                break
            run.emit("notify_failed", id=name, channel=channel, level="warn", detail=fault)
    if not channels:
        notice.show()
    run.emit("escalation", id=name, step="notify", channels=channels or ["stderr"])


def _run_notify(run: Run, notice: Notice) -> str | None:
    # The command gets a path of ours, and no worker's text, as its argument.
    status, _, error = run.command([*(run.settings.notify or ()), str(notice.report)], _DELIVERY_S)
    return None if status == 0 else "no answer" if status is None else f"exit status {status}: {error[-300:]}"


def _post(run: Run, notice: Notice) -> str | None:
    return run.in_threads([lambda: notice.post(run.settings.webhook or "", _DELIVERY_S)])[0]


def _report(run: Run, name: str, detail: str) -> str:
    state, folder = run.state, shlex.quote(str(run.folder))
    recent = (f"{each['iteration']}: {each['direction']} ({each['new_findings']} new)" for each in state.log[-5:])
    return "\n\n".join(
        [
            f"# {printable(run.task.name)} needs attention",
            _quoted([name, *detail.splitlines()]),
            f"Iteration {state.iteration}, findings {len(state.findings)}, stale count {state.stale_count}, "
            f"metric {'none' if state.metric is None else state.metric}.",
            "## The latest iterations",
            _quoted(list(recent) or ["none"]),
            "## The worker's last message",
            _quoted(state.last_message[-2000:].splitlines() or ["none"]),
            "## To answer",
            _quoted([f'skillrun reply {folder} "what you changed"', f"skillrun reply {folder} --stop"]) + "\n",
        ]
    )


def _quoted(lines: list[str]) -> str:
    """As a code block, so that a worker's text stays text."""
    return "\n".join(f"    {printable(line)}" for line in lines)
