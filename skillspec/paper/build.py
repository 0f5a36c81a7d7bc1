"""Build the paper in a scratch copy of its folder."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Final

from skillspec.core.children import kill_group
from skillspec.core.errors import InputError
from skillspec.core.files import replace_file
from skillspec.paper.logs import Build, bibliography_errors, missing_part, read_log, wants_rerun
from skillspec.paper.parents import PARENT, link_parents
from skillspec.paper.reading import MAX_BYTES, is_inside, read_text
from skillspec.paper.report import Fault
from skillspec.paper.settings import Settings
from skillspec.paper.source import Source
from skillspec.paper.tex import calls

# Left from an earlier build, these would answer for this one.
_STALE: Final = (".aux", ".log", ".toc", ".lof", ".lot", ".out", ".bcf", ".blg")
_ENVIRONMENT: Final = {"openin_any": "p", "openout_any": "p", "shell_escape": "f", "max_print_line": "100000"}
_FLAGS: Final = ("-no-shell-escape", "-no-parse-first-line", "-interaction=nonstopmode", "-file-line-error")
_MAX_PASSES: Final = 5


class _UndecidedError(Exception):
    """The machine can't finish the build, which says nothing about the paper."""


def build(source: Source, settings: Settings, pdf: Path | None = None) -> Build:
    """If the build has no error, its PDF is saved as `pdf`."""
    try:
        _find(settings.engine)
        with tempfile.TemporaryDirectory(prefix="skillcheck-paper-") as scratch:
            _copy(source, Path(scratch))
            result = _compile(source, settings, Path(scratch))
            built = Path(scratch, source.folder.relative_to(source.root), source.main.name).with_suffix(".pdf")
            if pdf and result.pages and not result.no_pdf:
                replace_file(pdf, built.read_bytes())
            return result
    except (_UndecidedError, InputError) as error:
        return Build(doubt=str(error))
    except OSError as error:
        return Build(doubt=f"the build could not run: {error}")


def _find(tool: str) -> str:
    path = shutil.which(tool)
    if path is None:
        raise _UndecidedError(f"`{tool}` is not installed")
    return os.path.abspath(path)


def _copy(source: Source, scratch: Path) -> None:
    for parent, folders, files in os.walk(source.root):
        here = Path(parent)
        folders[:] = [name for name in folders if _is_worth_copying(here / name, scratch)]
        target = scratch / here.relative_to(source.root)
        target.mkdir(exist_ok=True)
        for name in folders:
            real, root = (here / name).resolve(), source.root.resolve()
            if (here / name).is_symlink() and real.is_relative_to(root):
                (target / name).symlink_to(scratch / real.relative_to(root))
        for path in (here / name for name in files):
            # The size limit leaves out the checkpoints and data sets that often lie beside a paper.
            if is_inside(path, source.root) and not _is_stale(path) and path.stat().st_size <= 4 * MAX_BYTES:
                shutil.copyfile(path, target / path.name)
    if any(calls(source.text, "bibliography|addbibresource")) and any(scratch.rglob("*.bib")):
        for folder in source.search_path:
            (scratch / folder.relative_to(source.root) / source.main.name).with_suffix(".bbl").unlink(missing_ok=True)


def _is_worth_copying(folder: Path, scratch: Path) -> bool:
    if folder.name.startswith(".") or os.path.exists(folder / "pyvenv.cfg"):
        return False
    return folder.resolve() != scratch.resolve()


def _is_stale(path: Path) -> bool:
    return path.suffix in _STALE and path.with_suffix(".tex").exists()


def _compile(source: Source, settings: Settings, scratch: Path) -> Build:
    deadline = time.monotonic() + settings.timeout
    folder = scratch / source.folder.relative_to(source.root)
    link_parents(folder, scratch)
    main = folder / source.main.name  # The outputs are named after this, wherever the main file lies.
    typeset = [settings.engine, *_FLAGS, f"./{source.main.relative_to(source.folder).as_posix()}"]
    search_paths = _search_paths(source)
    for number in range(_MAX_PASSES):
        status = _run(typeset, folder, search_paths, deadline)
        log = _read_output(main.with_suffix(".log"), settings.engine)
        result = read_log(log, source, settings.max_overfull_pt)
        if status and not result.errors:
            result.errors.append(Fault(str(source.main), 0, f"{settings.engine} ended with status {status}"))
        if result.errors:
            return result
        if number > 0:
            if not wants_rerun(log):
                break
        elif command := _bibliography_command(main, scratch):
            status = _run(command, folder, search_paths, deadline)
            output = _read_output(main.with_suffix(".blg"), command[0])
            only_warned = (command[0], status) == ("bibtex", 1)
            if status and not only_warned:
                return Build(errors=bibliography_errors(output, source))
    return result


def _search_paths(source: Source) -> dict[str, str]:
    """For a main file in a subfolder, the variables that find files both beside it and at the top."""
    others = [os.path.relpath(folder, source.folder) for folder in source.search_path[1:]]
    if not others:
        return {}
    folders = [
        ".",
        *("./" + "/".join(PARENT if part == ".." else part for part in Path(each).parts) for each in others),
    ]
    names = ("TEXINPUTS", "BIBINPUTS", "BSTINPUTS")
    return {name: os.pathsep.join([*folders, os.environ.get(name, "")]) for name in names}


def _read_output(path: Path, tool: str) -> str:
    if not path.exists():
        raise _UndecidedError(f"`{tool}` wrote no log; check its installation")
    text = read_text(path)
    if part := missing_part(text):
        raise _UndecidedError(f"`{part}` is neither installed nor in the folder")
    return text


def _bibliography_command(main: Path, scratch: Path) -> list[str] | None:
    if main.with_suffix(".bbl").exists() and not any(scratch.rglob("*.bib")):
        return None  # The form in which arXiv takes a paper.
    if main.with_suffix(".bcf").exists():
        return ["biber", "--noconf", f"./{main.stem}"]
    aux = "".join(map(read_text, scratch.rglob("*.aux")))
    return ["bibtex", f"./{main.stem}"] if "\\bibdata" in aux and "\\citation" in aux else None


def _run(command: list[str], folder: Path, search_paths: dict[str, str], deadline: float) -> int:
    # TeX prefers `openin_any_pdflatex` to `openin_any`, and may always write under TEXMFOUTPUT.
    inherited = {
        key: value
        for key, value in os.environ.items()
        if not key.startswith((*_ENVIRONMENT, "TEXMFOUTPUT", "TEXMF_OUTPUT"))
    }
    process = subprocess.Popen(
        [_find(command[0]), *command[1:]],
        cwd=folder,
        env=inherited | search_paths | _ENVIRONMENT,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    try:
        status = process.wait(max(deadline - time.monotonic(), 0))
    except subprocess.TimeoutExpired:
        raise _UndecidedError("the build ran out of time; raise `timeout` in paper.toml if it is only slow") from None
    finally:
        kill_group(process)
    if status < 0:
        raise _UndecidedError(f"`{command[0]}` was ended by signal {-status}")
    return status
