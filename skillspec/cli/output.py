"""Where the commands' text goes."""

import os
import sys
from collections.abc import Iterable
from pathlib import Path

from skillspec.errors import InputError
from skillspec.reporters.escape import printable


def wants_colour(output: Path | None = None) -> bool:
    return (
        output is None and sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
    )


def complain(message: str, label: str = "error", program: str = "skillcheck") -> None:
    print(f"{program}: {label}: {printable(message)}", file=sys.stderr)


def progress_bar(done: int, total: int) -> None:
    """Drawn on a terminal only, and wiped at the end."""
    if total > 1 and sys.stderr.isatty():
        bar = f"[{'#' * (30 * done // total):-<30}] {done:,}/{total:,}"
        print("\r" + (bar if done < total else " " * len(bar) + "\r"), end="", file=sys.stderr, flush=True)


def write(text: str | Iterable[str], output: Path | None = None) -> None:
    """Write to the file, or to standard output, as UTF-8 whatever the locale."""
    parts = (part.encode(errors="backslashreplace") for part in ([text] if isinstance(text, str) else text))
    to_stdout = output is None or str(output) == "-"
    try:
        if output is None or to_stdout:
            sys.stdout.buffer.writelines(parts)
            sys.stdout.flush()
        else:
            output.parent.mkdir(parents=True, exist_ok=True)
            with output.open("wb") as stream:
                stream.writelines(parts)
    except OSError as error:
        if to_stdout:
            # Python flushes again at exit, and would complain a second time.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise InputError(f"can't be written: {error.strerror}", str(output or "standard output")) from None


def refuse_to_overwrite(output: Path | None, inputs: Iterable[str | Path]) -> None:
    """An input that is a folder stands for the files that a task directory is read from."""
    if output is None or not os.path.isfile(output):
        return
    from skillspec.engine.paths import AREAS, PROTOCOL_FILES

    for each in inputs:
        files = [Path(each, area, name) for area in AREAS for name in PROTOCOL_FILES] if os.path.isdir(each) else [each]
        if any(os.path.isfile(file) and output.samefile(file) for file in files):
            raise InputError("--output would overwrite an input", str(output))
