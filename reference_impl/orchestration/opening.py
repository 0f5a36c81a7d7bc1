"""What comes before any orchestrator runs: undo a worker's last changes, read task.toml, and reopen an ended task."""

import os
from collections.abc import Callable
from pathlib import Path

from skillspec.reference_impl.keeping import spare
from skillspec.reference_impl.keeping.protection import has_crashed, undo_after_a_crash
from skillspec.reference_impl.orchestration.endings import why_it_stays_ended
from skillspec.reference_impl.runtime import Run
from skillspec.reference_impl.state.journal import Record
from skillspec.reference_impl.state.locking import is_being_run, sole_writer
from skillspec.reference_impl.state.task import Task, load_task


def load_untampered(folder: Path, say: Callable[[Record], None]) -> Task:
    """A worker may have changed task.toml just before a crash, and that version must never be obeyed."""
    if os.path.isdir(folder / spare.SPARE) and not spare.is_in_use(folder) and not is_being_run(folder):
        with sole_writer(folder):
            spare.use_after_a_crash(folder)
    if has_crashed(folder) and not is_being_run(folder):
        with sole_writer(folder):
            undo_after_a_crash(folder.resolve(), say)
    return load_task(folder)


def reopen(run: Run) -> str | None:
    """Extend an ended task if the user has made room for it. Otherwise say what they could change."""
    if run.state.ending is None:
        return None
    advice = why_it_stays_ended(run)
    if advice is None:
        run.emit_task_start(reopens=True)
    return advice
