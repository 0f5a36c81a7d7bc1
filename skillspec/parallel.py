"""Do one job for many inputs, on all cores."""

import os
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def count_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def map_on_all_cores(job: Callable[[_In], _Out], inputs: Sequence[_In], most_processes: int) -> Iterator[_Out]:
    """Results in order. Starting a process has a cost, so the caller says how many the work is worth."""
    workers = min(count_cores(), most_processes, len(inputs), 61)  # Windows allows no more.
    if workers < 2:
        yield from map(job, inputs)
        return
    from concurrent.futures import ProcessPoolExecutor

    try:
        # Ctrl-C ends a worker at once, with no traceback.
        pool = ProcessPoolExecutor(workers, initializer=signal.signal, initargs=(signal.SIGINT, signal.SIG_DFL))
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        yield from map(job, inputs)
        return
    try:
        yield from pool.map(job, inputs, chunksize=max(1, min(8, len(inputs) // (8 * workers))))
    finally:
        pool.shutdown(cancel_futures=True)
