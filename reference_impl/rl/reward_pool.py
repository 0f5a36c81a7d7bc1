"""Processes that run the user's reward. Only a process can be stopped in the middle of a call.

The pools of the standard library can't end one call that hangs, and their workers outlive a parent that is killed.
"""

import faulthandler
import multiprocessing
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Final, Self

import psutil

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.tasks import Attempt, Problem

_HOPELESS: Final = 8  # Timeouts before any call has succeeded.
_GRACE_S: Final = 5


class RewardPool:
    """`spec` is `FILE.py[:NAME]`, `MODULE[:NAME]`, or the folder of a task whose worker is the mock reviewer."""

    def __init__(self, spec: str, size: int, timeout_s: float) -> None:
        self.spec, self.size, self.timeout_s = spec, size, timeout_s
        self._workers: list[_Worker] = []
        self._scored = self._timed_out = 0

    def __enter__(self) -> Self:
        try:
            self._fill()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        while self._workers:
            self._workers.pop().end()

    def score(self, attempts: Sequence[Attempt]) -> list[float | None]:
        return self._map("reward", attempts)

    def proposal_prompt(self) -> Any:
        return self._map("proposal_prompt", [()])[0]

    def parse_proposal(self, text: str) -> Problem | None:
        problem: Problem | None = self._map("parse_proposal", [(text,)])[0]
        return problem

    def _map(self, method: str, calls: Sequence[tuple[Any, ...]]) -> list[Any]:
        """The results in order, with None for a call that timed out."""
        results: list[Any] = [None] * len(calls)
        waiting = deque(enumerate(calls))
        busy: dict[_Worker, int] = {}
        while waiting or busy:
            self._fill()
            for worker in self._workers:
                if waiting and worker not in busy:
                    busy[worker], arguments = waiting.popleft()
                    worker.ask(method, arguments)
            patience = min(worker.deadline for worker in busy) - time.monotonic()
            answered = wait([worker.pipe for worker in busy], max(0, patience))
            for worker in list(busy):
                if worker.pipe in answered:
                    results[busy.pop(worker)] = worker.answer()
                    self._scored += method == "reward"
                elif time.monotonic() >= worker.deadline:
                    del busy[worker]
                    self._give_up_on(worker)
        return results

    def _fill(self) -> None:
        """Loading has no time limit, since a reward may have a model to download."""
        count = len(self._workers)
        self._workers += (_Worker(self.spec, self.timeout_s) for _ in range(count, self.size))
        for worker in self._workers[count:]:
            worker.timeout_s = worker.answer()

    def _give_up_on(self, worker: "_Worker") -> None:
        self._workers.remove(worker)
        worker.end()
        self._timed_out += 1
        if self._timed_out >= _HOPELESS and not self._scored:
            cause = (
                f"its first {_HOPELESS} calls all passed --reward-timeout {self.timeout_s:g}; mend it, or raise that"
            )
            raise InputError(cause, self.spec)


class _Worker:
    def __init__(self, spec: str, timeout_s: float) -> None:
        context = multiprocessing.get_context("spawn")  # A fork of a process that has used CUDA or threads is unsafe.
        self.spec, self.timeout_s = spec, timeout_s
        self.deadline, self._is_busy = 0.0, True
        self.pipe, far_end = context.Pipe()
        # Not a daemon, which could start no processes of its own.
        self._process = context.Process(target=_serve, args=(spec, timeout_s, far_end))
        with far_end:
            self._process.start()

    def ask(self, method: str, arguments: tuple[Any, ...]) -> None:
        self.deadline, self._is_busy = time.monotonic() + self.timeout_s, True
        with suppress(OSError):  # If the process has died, `answer` says so.
            self.pipe.send((method, arguments))

    def answer(self) -> Any:
        try:
            found = self.pipe.recv()
        except (EOFError, OSError):
            self._process.join(_GRACE_S)
            raise InputError(f"its process died, with status {self._process.exitcode}", self.spec) from None
        self._is_busy = False
        if isinstance(found, InputError):
            raise found
        return found

    def end(self) -> None:
        self.pipe.close()
        if not self._is_busy:  # It ends by itself, and so flushes the files that the reward has open.
            self._process.join(_GRACE_S)
        if self._process.is_alive():
            _kill_with_descendants(self._process.pid)
        self._process.join()


def _serve(spec: str, timeout_s: float, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C reaches the parent too, which ends this process.
    threading.Thread(target=_die_with_parent, daemon=True).start()
    with suppress(EOFError, OSError), open(os.devnull, "w") as nowhere:
        try:
            code = _load(spec)
            timeout_s *= code.parts
            pipe.send(timeout_s)
            while True:
                method, arguments = pipe.recv()
                # A call that holds the interpreter's lock would keep the thread above from running.
                faulthandler.dump_traceback_later(2 * timeout_s + 60, exit=True, file=nowhere)
                try:
                    pipe.send(getattr(code, method)(*arguments))
                finally:
                    faulthandler.cancel_dump_traceback_later()
        except InputError as error:
            pipe.send(error)


def _load(spec: str) -> Any:
    from skillspec.reference_impl.rl.user_code import UserCode

    # A folder of Python files is a package, which may be named as a module.
    is_task = os.path.isfile(os.path.join(spec, "task.toml"))
    if is_task or (os.path.isdir(spec) and not os.path.isfile(os.path.join(spec, "__init__.py"))):
        from skillspec.reference_impl.rl.mock_reviewer import MockReviewer

        return MockReviewer(spec)
    return UserCode(spec)


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _kill_with_descendants(os.getpid())


def _kill_with_descendants(pid: int | None) -> None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        descendants = process.children(recursive=True)
        # The process goes first, or it could start another as soon as one ends; unless it is the one that is killing.
        for each in [*descendants, process] if pid == os.getpid() else [process, *descendants]:
            with suppress(psutil.Error):
                each.kill()
