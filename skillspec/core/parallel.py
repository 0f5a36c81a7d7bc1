"""Do one job for many inputs, on all cores."""

import gc
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def count_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def map_on_all_cores(job: Callable[[_In], _Out], inputs: Sequence[_In], most_processes: int) -> Iterator[_Out]:
    """The results come in order. Starting a process has a cost, so the caller says how many the work is worth."""
    if len(inputs) > 1:
        job = partial(_do_and_tidy, job)
    workers = min(count_cores(), most_processes, len(inputs), 61)  # Windows allows no more.
    if workers < 2:
        yield from map(job, inputs)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    # Only a forked worker is spared the imports. It is safe on Linux without threads, but not the default from 3.14.
    method = "fork" if sys.platform == "linux" and threading.active_count() == 1 else None
    try:
        pool = ProcessPoolExecutor(workers, multiprocessing.get_context(method), _start_worker)
    except (OSError, NotImplementedError):  # Some sandboxes have no semaphores.
        yield from map(job, inputs)
        return
    try:
        yield from pool.map(job, inputs, chunksize=max(1, min(8, len(inputs) // (8 * workers))))
    finally:
        pool.shutdown(cancel_futures=True)


def _do_and_tidy(job: Callable[[_In], _Out], given: _In) -> _Out:
    done = job(given)
    gc.collect(0)  # A finished check is a few objects in a cycle that hold much text, too few to start a collection.
    return done


def _start_worker() -> None:
    import signal

    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C ends it at once, with no traceback.
    gc.freeze()  # Collecting what it inherited would copy every page.
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """A killed parent shuts nothing down. Its workers would wait for ever, and hold its output pipe open."""
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)
