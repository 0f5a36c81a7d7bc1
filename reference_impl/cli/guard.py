"""`skillrun guard`."""

import os
import signal
import sys
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event

import click

from skillspec.cli.output import write
from skillspec.core.errors import InputError
from skillspec.core.escape import printable
from skillspec.reference_impl.cli.posix import require_posix
from skillspec.reference_impl.guardian.layers import run_layer
from skillspec.reference_impl.guardian.orders import MAX_RESTARTS, Orders, withdraw_orders, write_orders
from skillspec.reference_impl.guardian.patrol import Patrol
from skillspec.reference_impl.guardian.site import LocalSite
from skillspec.reference_impl.guardian.units import crontab, systemd_unit
from skillspec.reference_impl.guardian.watch import ORCHESTRATOR, Watch
from skillspec.reference_impl.orchestration.opening import load_untampered, reopen
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.locking import is_being_run, sole_writer
from skillspec.reference_impl.state.task import Task


@click.command("guard")
@click.argument("folders", metavar="DIR...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--once", is_flag=True, help="Check on the tasks once, and exit.")
@click.option("--stop", is_flag=True, help="End the guardian of these tasks. The tasks go on.")
@click.option(
    "--print",
    "unit",
    type=click.Choice(["cron", "systemd"]),
    help="Print a crontab line or a systemd unit that runs this command. Nothing is installed.",
)
@click.option(
    "--max-restarts",
    type=click.IntRange(1, 10_000),
    default=MAX_RESTARTS,
    show_default=True,
    metavar="N",
    help="Notify the task's owner after this many restarts within one patrol period.",
)
def command(folders: tuple[Path, ...], once: bool, stop: bool, unit: str | None, max_restarts: int) -> int:
    """Watch over tasks, and restart them if they die.

    The guardian checks on the tasks at intervals, until they end. It starts a task that isn't running, restarts one
    that dies or hangs, and tells a worker that waits on a question to go on. Each round of checks is called a patrol.
    """
    require_posix("guard")
    if once + stop + bool(unit) > 1:
        raise click.UsageError("--once, --stop and --print can't be combined")
    if stop:
        if missing := [folder for folder in folders if not os.path.isdir(folder)]:
            raise InputError("no such folder", str(missing[0]))
        for folder in folders:
            _say(str(folder), "the guardian is stopping" if withdraw_orders(folder) else "not guarded")
        return 0
    loaded = [load_untampered(folder, lambda record: None) for folder in folders]
    tasks = {task.folder: Orders.of(task, max_restarts) for task in loaded}
    if unit:
        options = [] if max_restarts == MAX_RESTARTS else ["--max-restarts", str(max_restarts)]
        argv = [sys.executable, "-P", "-m", "skillspec.reference_impl", "guard", *options, *map(str, tasks)]
        every_s = min(orders.patrol_s for orders in tasks.values())
        write((crontab if unit == "cron" else systemd_unit)(argv, os.environ.get("PATH", os.defpath), every_s))
        return 0
    for task in loaded:
        _extend(task)
    if once:
        return max([_patrol_once(folder, orders) for folder, orders in tasks.items()])
    return _guard(tasks)


def _extend(task: Task) -> None:
    """The guardian starts only a task that hasn't ended."""
    if _status(task.folder) and not is_being_run(task.folder):
        with sole_writer(task.folder):
            reopen(Run(task))


def _patrol_once(folder: Path, orders: Orders) -> int:
    site = LocalSite(folder)
    patrol = Patrol(folder, orders, "L1", site)
    patrol.watch.catch_up()
    before = list(patrol.watch.restarts[ORCHESTRATOR])
    if not patrol.look(alone=True):
        _say(orders.task, str(patrol.watch.status))
    elif list(patrol.watch.restarts[ORCHESTRATOR]) != before:
        _say(orders.task, "restarted" if patrol.watch.has_started else "started")
    elif site.is_alive(ORCHESTRATOR):
        _say(orders.task, "running")
    else:
        _say(orders.task, "down, and not restarted; see logs/orchestrator.out and logs/heartbeat.jsonl")
        return 1
    return 0


def _guard(tasks: Mapping[Path, Orders]) -> int:
    """This process is L0, with a thread for each task."""
    stop, ours = Event(), []
    with ExitStack() as stack, ThreadPoolExecutor(len(tasks)) as pool:
        stack.callback(signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler))
        try:
            for folder, orders in tasks.items():
                site = LocalSite(folder)
                if (patrol := Patrol(folder, orders, "L0", site)).is_over():
                    _say(orders.task, str(patrol.watch.status))
                    continue
                lock = site.claim("L0")
                write_orders(folder, orders)
                if not lock:
                    _say(orders.task, "guarded already")
                    continue
                ours.append((folder, stack.enter_context(lock)))
                site.launch("L1")
                _say(orders.task, "guarding")

            def keep(index: int) -> None:
                folder, lock = ours[index]
                with lock:
                    run_layer(folder, "L0", stop)
                _say(tasks[folder].task, _status(folder) or "no longer guarded")

            list(pool.map(keep, range(len(ours))))
        except KeyboardInterrupt:
            # Otherwise L1 would bring this layer back.
            for folder, _ in ours:
                withdraw_orders(folder)
            raise
        finally:
            stop.set()
    return int(any(_status(folder) in ("failed", "abandoned") for folder, _ in ours))


def _status(folder: Path) -> str | None:
    watch = Watch(folder)
    watch.catch_up()
    return watch.status


def _say(task: str, text: str) -> None:
    write(printable(f"{task}: {text}") + "\n")
