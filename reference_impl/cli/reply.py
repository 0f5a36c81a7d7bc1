"""`skillrun reply`."""

from pathlib import Path

import click

from skillspec.cli import options
from skillspec.cli.output import write
from skillspec.core.errors import InputError
from skillspec.reference_impl.cli.posix import require_posix
from skillspec.reference_impl.runtime import replay
from skillspec.reference_impl.state import replies
from skillspec.reference_impl.state.directions import untried
from skillspec.reference_impl.state.locking import is_being_run
from skillspec.reference_impl.state.task import load_task


@click.command("reply")
@click.argument("folder", metavar="DIR", type=options.PATH)
@click.argument("text", default="")
@click.option("--direction", metavar="TEXT", help="Have the next iteration try this approach.")
@click.option("--stop", is_flag=True, help="End the task for good.")
def command(folder: Path, text: str, direction: str | None, stop: bool) -> int:
    """Answer a task that is waiting for you, steer it, or stop it.

    A task waits when it meets a failure that it can't fix, and `skillrun status DIR` shows why. The next workers are
    shown your TEXT.
    """
    require_posix("reply")
    if not (text.strip() or direction or stop):
        raise click.UsageError("give a TEXT, --direction or --stop")
    task = load_task(folder)
    state = replay(task)
    # A new direction extends a task that has ended, unless a person stopped it.
    if state.ending and (direction is None or stop or state.ending["status"] == "stopped"):
        raise InputError(f"the task has ended: it is {state.ending['status']}", str(folder))
    if direction is not None and not untried([direction], state.directions):
        raise InputError("the direction is empty, or has been tried already", str(folder))
    replies.send(task.folder, replies.Reply(text=text.strip(), direction=direction, stop=stop))
    write("sent\n" if is_being_run(task.folder) else "saved; the task reads it when it is next started\n")
    most = task.settings.max_iterations
    if state.ending and most is not None and len(state.log) >= most:
        write("the task has used up max_iterations, so raise that in task.toml first\n")
    return 0
