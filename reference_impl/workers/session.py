"""Run one worker process inside its budget, and record what it does."""

import json
import socket
import tempfile
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Final, Protocol

from skillspec.reference_impl.processes import POLL_S, Tail, Tree, cannot_start
from skillspec.reference_impl.workers.config import WorkerConfig
from skillspec.reference_impl.workers.conversation import Budget, Conversation, Outcome
from skillspec.reference_impl.workers.reports import Lines

__all__ = ["Assignment", "Budget", "Host", "Outcome", "run_session"]

_PIPE_BYTES: Final = 4096  # A small backlog, so that all of it can be recorded before the time is up.
_GRACE_S: Final = 3.0  # For last reports, after a round is refused.


@dataclass(frozen=True)
class Assignment:
    folder: Path  # The worker's working directory, which need not be the task's folder.
    task: str
    session: str
    prompt: str
    purpose: str = "work"
    iteration: int | None = None
    direction: str | None = None
    protected: Sequence[str] = ()  # Globs, as in a .gitignore in `folder`.
    variables: dict[str, str] = field(default_factory=dict)  # For the worker's environment.


class Host(Protocol):
    def record(self, event: dict[str, Any]) -> None:
        """The event has its `source` and `session`."""

    def permit(self, event: dict[str, Any]) -> str | None:
        """A reason to refuse a request, or None."""

    def tick(self) -> None:
        """Called at least 10 times a second."""


def run_session(config: WorkerConfig, assignment: Assignment, budget: Budget, host: Host) -> Outcome:
    """If the host raises, the worker is killed and the session is left open, as after a crash."""
    seconds = min(threading.TIMEOUT_MAX, 1e9 if budget.seconds is None else budget.seconds)
    margin = min(seconds / 3, max(1.0, seconds / 100))  # Killing and recording must fit inside the cap too.
    deadline = time.monotonic() + seconds - margin
    talk = Conversation(Path(assignment.folder), assignment.session, budget, host.record, host.permit, config.cost_of)
    talk.note("session_start", role="worker", purpose=assignment.purpose, worker=config.kind)
    with ExitStack() as stack:
        try:
            tree, replies = _start(config, assignment, budget, deadline, stack)
        except (OSError, ValueError) as error:
            talk.fail(cannot_start(config.argv(), error), recoverable=isinstance(error, OSError))
            return talk.end(127, "")
        code, errors = _supervise(tree, replies, talk, host, deadline, margin)
        if tree.start_error:
            talk.fail(cannot_start(config.argv(), tree.start_error), recoverable=False)
        return talk.end(code, errors)


def _start(
    config: WorkerConfig, assignment: Assignment, budget: Budget, deadline: float, stack: ExitStack
) -> tuple[Tree, socket.socket]:
    scratch = stack.enter_context(tempfile.TemporaryDirectory(prefix="skillrun-", ignore_cleanup_errors=True))
    prompt = Path(scratch, "prompt.txt")
    prompt.write_bytes(assignment.prompt.encode(errors="replace"))
    replies, far_end = socket.socketpair()
    stack.enter_context(replies).setblocking(False)
    with far_end, prompt.open("rb") as stdin:  # A file, so that a worker which never reads it blocks nobody.
        values = {
            "PROMPT_FILE": prompt,
            "TASK": assignment.task,
            "SESSION": assignment.session,
            "ITERATION": assignment.iteration,
            "DIRECTION": assignment.direction and assignment.direction[:10_000],
            "PURPOSE": assignment.purpose,
            "REPLY_FD": far_end.fileno(),
            "MAX_ROUNDS": budget.rounds,
            "MAX_SECONDS": budget.seconds,
            "MAX_TOKENS": budget.tokens,
            "DEADLINE": None if budget.seconds is None else round(time.time() + deadline - time.monotonic(), 3),
            "MAX_USD": budget.usd,
        }
        env = {f"SKILLRUN_{name}": "" if value is None else _variable(value) for name, value in values.items()}
        env["SKILLRUN_PROTECTED"] = json.dumps(list(assignment.protected))
        env = {**assignment.variables, **config.environment(), **env}
        tree = Tree(
            config.argv(), assignment.folder, env=env, stdin=stdin, pass_fds=[far_end.fileno()], scratch=scratch
        )
    stack.enter_context(tree)
    with suppress(AttributeError, OSError):
        import fcntl  # Not at the top, because `--help` must work on Windows too.

        fcntl.fcntl(tree.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
    return tree, replies


def _variable(value: object) -> str:
    return str(value).replace("\0", " ").encode(errors="replace").decode()


def _supervise(
    tree: Tree, replies: socket.socket, talk: Conversation, host: Host, deadline: float, margin: float
) -> tuple[int, str]:
    stop_at = deadline
    lines, errors, backlog = Lines(), Tail(4000), deque[bytes]()
    timer = threading.Timer(deadline - time.monotonic(), tree.kill)  # The host may be busy at that moment.
    timer.daemon = True
    timer.start()
    try:
        ticked = 0.0
        while (now := time.monotonic()) < stop_at and not talk.must_end and (backlog or tree.is_running()):
            if now - ticked >= POLL_S / 2:
                ticked = now
                host.tick()
            elif not backlog:
                out, err = tree.read(POLL_S, _PIPE_BYTES)
                backlog += lines.feed(out)
                errors.add(err)
            elif reply := talk.hear(backlog.popleft()):
                with suppress(OSError):  # It has gone, or doesn't read its replies.
                    replies.send(json.dumps(reply).encode() + b"\n")
            if talk.outcome.stopped_by:
                stop_at = min(stop_at, time.monotonic() + _GRACE_S)
    finally:
        timer.cancel()
    is_late = time.monotonic() >= deadline
    code = tree.end()
    if code < 0 and is_late:
        talk.stop("time")
    for _ in range(1000):  # More than a pipe holds. A process that can't be killed might never stop.
        out, err = tree.read(0, _PIPE_BYTES)
        if not out and not err:
            break
        backlog += lines.feed(out)
        errors.add(err)
    last_line = lines.rest()
    if code >= 0 or last_line.lstrip().startswith(b"{"):  # A report shows by itself whether it is whole.
        backlog.append(last_line)
        last_line = b""
    while backlog and time.monotonic() < deadline + margin / 2:
        talk.hear(backlog.popleft(), is_alive=False)
    talk.miss(backlog)
    talk.hear_cut(last_line)
    return code, errors.text()
