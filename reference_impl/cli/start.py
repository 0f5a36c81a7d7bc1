"""`skillrun start`."""

import signal
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

import click

from skillspec.cli import options
from skillspec.cli.output import complain
from skillspec.core.errors import InputError
from skillspec.core.escape import printable
from skillspec.core.wording import shorten
from skillspec.reference_impl.cli.news import tell
from skillspec.reference_impl.cli.posix import require_posix
from skillspec.reference_impl.guardian.layers import layer_two
from skillspec.reference_impl.jobs import slurm
from skillspec.reference_impl.keeping.git import require_git
from skillspec.reference_impl.orchestration.opening import load_untampered, reopen
from skillspec.reference_impl.orchestration.orchestrator import Orchestrator
from skillspec.reference_impl.orchestration.stage_files import require_stage_files
from skillspec.reference_impl.runtime import Run, replay
from skillspec.reference_impl.state import replies
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.state.locking import sole_writer
from skillspec.reference_impl.state.task import Task


@click.command("start")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=options.PATH)
@click.option("--demo", is_flag=True, help="Set up a scripted task in DIR and run it. It needs no key or network.")
@click.option("--quiet", "-q", is_flag=True, help="Print no progress.")
def command(folders: Sequence[Path], demo: bool, quiet: bool) -> int:
    """Run one or more tasks until they end.

    DIR is a task's folder, as `skillrun init` makes it. Several tasks run at once. Ctrl-C is safe: the same command
    goes on where the task left off. A task that has ended goes on too, once you have raised its limits, moved its
    target or given it new directions to try.

    Exit status: 0 the task was completed or stopped, 1 it failed or was abandoned, 2 the input can't be used or the
    disk is full, 130 or 143 it was interrupted.
    """
    require_posix("start")
    if demo:
        if len(folders) > 1:
            raise click.UsageError("--demo takes one DIR")
        from skillspec.reference_impl.demo.story import run_demo

        return run_demo(folders[0], quiet=quiet)
    loaded = [load_untampered(folder, partial(_say, quiet)) for folder in folders]
    tasks = list({task.folder: task for task in loaded}.values())
    for task in tasks:
        _check_ready(task)
    with ExitStack() as stack:
        locks = [stack.enter_context(sole_writer(task.folder)) for task in tasks]
        runs = [Run(task, say=layer_two(task.folder, partial(_say, quiet))) for task in tasks]
        with _interruptible(runs) as signals, ThreadPoolExecutor(len(runs)) as pool:
            futures = [pool.submit(_run_one, run, lock) for run, lock in zip(runs, locks, strict=True)]
            while wait(futures, 0.1).not_done:  # Python runs a signal's handler only while this thread is awake.
                pass
        statuses = [future.result() for future in futures]
    return 128 + signals[0] if signals else max(statuses)


def _check_ready(task: Task) -> None:
    settings = task.settings
    if settings.jobs.backend == "slurm":
        slurm.library()
    if settings.keeps_the_best:
        require_git(task.file)
    if settings.stages:
        require_stage_files(task)
        if all(stage.directions for stage in settings.stages if stage.kind == "experiment"):
            return
    # Starting would abandon the task at once, and for good.
    if not (settings.directions or settings.may_propose or any(replies.waiting(task.folder)) or replay(task).started):
        cause = "there is nothing to try: list some `directions`, or set `propose = true`"
        raise InputError(cause, str(task.file))


def _run_one(run: Run, lock: BinaryIO) -> int:
    """One task's trouble doesn't end the others, and its lock is freed for a restart."""
    try:
        with lock:
            if (advice := reopen(run)) and run.state.ending:
                run.say({**run.state.ending, "detail": f"it had ended already; {advice}"})
            return 0 if Orchestrator(run).run_to_end() in ("completed", "stopped") else 1
    except InputError as error:
        complain(str(error), program="skillrun")
    except OSError as error:
        complain(f"{error.filename or run.folder}: {error.strerror}", program="skillrun")
    return 2


@contextmanager
def _interruptible(runs: Sequence[Run]) -> Iterator[list[int]]:
    signals: list[int] = []

    def interrupt(number: int, _frame: object) -> None:
        signals.append(number)
        for run in runs:
            run.interrupted = True

    previous = {number: signal.signal(number, interrupt) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield signals
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


def _say(quiet: bool, record: Record) -> None:
    if quiet:
        return
    with suppress(OSError):  # A closed terminal must not end a run.
        if news := tell(record):
            sys.stderr.write(printable(shorten(f"{record['task']}: {news}", 200)) + "\n")
