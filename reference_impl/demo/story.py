"""`skillrun start --demo DIR`. The orchestrator and the guardian are the real ones; this plays the owner, and fate."""

import math
import os
import shlex
import sys
import time
from collections.abc import Iterator
from importlib.resources import files
from itertools import islice
from pathlib import Path
from typing import Final

import click

from skillspec.cli.output import wants_colour, write
from skillspec.core.errors import InputError
from skillspec.core.escape import printable
from skillspec.core.files import replace_file
from skillspec.core.wording import plural
from skillspec.reference_impl.demo.worker import DIRECTIONS, LENGTH, LIBRARY, SCORER
from skillspec.reference_impl.guardian.orders import Orders, withdraw_orders, write_orders
from skillspec.reference_impl.guardian.site import LocalSite
from skillspec.reference_impl.guardian.watch import ORCHESTRATOR
from skillspec.reference_impl.keeping.git import require_git
from skillspec.reference_impl.processes import kill_leftovers
from skillspec.reference_impl.state import replies
from skillspec.reference_impl.state.journal import Record, read_trace
from skillspec.reference_impl.state.scaffold import create_task, toml_table
from skillspec.reference_impl.state.task import load_task

_TARGET: Final = 5.5
_GOAL: Final = f"Find {LENGTH} signs with low autocorrelation: a merit factor of {_TARGET} or more."
_PIVOTS: Final = ("stop looking things up", "move every sign at once", "accept moves that make things worse")
_PATIENCE_S: Final = 300


def run_demo(folder: Path, *, quiet: bool = False) -> int:
    require_git(folder)
    _furnish(folder)
    task = load_task(folder)
    site, started = LocalSite(task.folder), time.monotonic()

    def show(text: str) -> None:
        if not quiet:
            write(text)

    def say(text: str, colour: str | None = None) -> None:
        line = printable(text)
        show(f"{time.monotonic() - started:5.1f} s  {click.style(line, colour) if wants_colour() else line}\n")

    show(f"{_GOAL}\nThe worker is a script. The orchestrator, the guardian and the limits are real.\n\n")
    status = None
    try:
        write_orders(task.folder, Orders.of(task))
        for loop in (ORCHESTRATOR, "L1", "L0"):
            site.launch(loop)
        has_killed = owes_reply = False
        for record in _follow(task.folder):
            if told := _tell(record):
                say(*told)
            # While it waits for a reply the orchestrator can't run ahead, so the story is the same on any machine.
            if record["event"] == "escalation" and record["step"] == "poll" and not has_killed:
                say("  the demo kills the orchestrator, with kill -9", "red")
                has_killed = owes_reply = site.end(ORCHESTRATOR, math.inf)
            elif record["event"] == "recovered" and owes_reply:
                owes_reply = False
                replies.send(task.folder, replies.Reply(text="The archive has gone for good. Do without it."))
            elif record["event"] == "task_end":
                status = record["status"]
        while site.is_alive(ORCHESTRATOR) and time.monotonic() < started + _PATIENCE_S:
            time.sleep(0.02)
    finally:
        _clear_away(site)
    name = printable(shlex.quote(str(folder)))
    show(f"\nCheck the run against the protocol:  skillcheck {name}\n")
    show(f"See where it stands:                 skillrun status {name}\n")
    return 0 if status == "completed" else 1


def _furnish(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if os.listdir(folder):
            raise InputError("the demo needs a new or empty folder", str(folder))
    except FileExistsError:
        raise InputError("the demo needs a new or empty folder, and this is a file", str(folder)) from None
    except OSError as error:
        raise InputError(f"can't be written: {error.strerror}", str(folder)) from None
    worker = [sys.executable, "-P", "-m", "skillspec.reference_impl.demo.worker"]
    settings = {
        "version": 1,
        "name": "demo",
        "directions": list(DIRECTIONS),
        "pivots": _PIVOTS,
        "metric": ["sh", SCORER],
        "higher_is_better": True,
        "target": _TARGET,
        "interval_s": 2,
        "reply_wait_s": _PATIENCE_S,
        "cite": ["--offline", "--no-cache", "--index", LIBRARY],
        "worker.command": worker,
    }
    create_task(folder, toml_table(settings), f"# demo\n\n{_GOAL}\n")
    replace_file(folder / SCORER, f"exec {shlex.join(worker)} metric\n".encode())
    replace_file(folder / LIBRARY, files(__package__).joinpath("library.bib").read_bytes())


def _follow(folder: Path) -> Iterator[Record]:
    """Each event as it is written, up to the task's end."""
    seen, deadline = 0, time.monotonic() + _PATIENCE_S
    while time.monotonic() < deadline:
        for record in islice(read_trace(folder), seen, None):
            seen += 1
            yield record
            if record["event"] == "task_end":
                return
            if record["event"] == "guardian_alert":
                deadline = 0
        time.sleep(0.1)
    raise InputError("the demo didn't finish; logs/orchestrator.out may say why", str(folder))


def _tell(record: Record) -> tuple[str, str | None] | None:
    match record:
        case {"event": "iteration_start", "iteration": number, "direction": direction}:
            return f"Iteration {number}: {direction}", "bright_white"
        case {"event": "finding", "text": text}:
            return f"  finding: {text}", None
        case {"event": "decision", "decision": "baseline", "metric": metric}:
            return f"The baseline measures {metric:g}", "bright_white"
        case {"event": "decision", "decision": decision, "reason": reason}:
            return f"  {decision}: {reason}", "green" if decision == "kept" else "yellow"
        case {"event": "iteration_end", "stale_count": count} if count:
            return f"  stall {count}", None
        case {"event": "file_restored", "path": path} if path != ".":
            return f"  the worker changed {path} anyway, and it is put back", "red"
        case {"event": "refused", "reason": reason}:
            return f"  write refused: {reason}", "yellow"
        case {"event": "citations_added", "keys": keys}:
            return f"  {plural(len(keys), 'citation')} added", None
        case {"event": "citations_checked", "verified": keys}:
            return f"  {plural(len(keys), 'citation')} verified against {LIBRARY}", None
        case {"event": "pivot", "constraint": constraint}:
            return f"Pivot: {constraint}", "cyan"
        case {"event": "human_flag", "detail": detail}:
            return f"Flagged for a person: {detail}", "yellow"
        case {"event": "external_failure", "detail": detail}:
            return f"  outage: {detail}", "red"
        case {"event": "escalation", "step": "report", "id": "archive", "path": path}:
            return f"Escalated in {path}, and waiting for a reply", "yellow"
        case {"event": "guardian_action", "action": "restart", "layer": layer, "loop": loop, "detail": detail}:
            return f"  guardian {layer} restarts the {loop}: {detail}", "magenta"
        case {"event": "recovered"}:
            return "  the new orchestrator goes on from the trace", "magenta"
        case {"event": "human_input", "text": text}:
            return f'  the owner replies: "{text}"', "cyan"
        case {"event": "task_end", "status": status, "detail": detail}:
            return f"{status.capitalize()}: {detail}", "green" if status == "completed" else "red"
    return None


def _clear_away(site: LocalSite) -> None:
    withdraw_orders(site.folder)
    # Twice, since a layer may launch another just before it is killed.
    for loop in ("L0", "L1", ORCHESTRATOR) * 2:
        site.end(loop, math.inf)
    kill_leftovers(site.folder)
