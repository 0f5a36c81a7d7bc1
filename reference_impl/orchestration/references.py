"""Citation checks, by `skillcheck cite` in a process of its own: a service that hangs can't stop the loop."""

import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final

from skillspec.citations.bibliography import read_bibliography
from skillspec.citations.results import outcome_lists, read_results
from skillspec.core.errors import InputError
from skillspec.core.files import replace_file
from skillspec.reference_impl.orchestration.workspace import work_files
from skillspec.reference_impl.runtime import Run

_REJECTED: Final = "logs/rejected_citations.bib"
_PROSE: Final = (".tex", ".md", ".rst", ".typ", ".qmd")


def check(run: Run, within: float | None = None) -> None:
    """Check the cited keys. Within a session, a key with no entry may be about to get one, and so is unresolved."""
    cited = dict(run.state.citations)
    deadline = run.clock.now() + min(within or float("inf"), run.settings.command_timeout_s)
    statuses: dict[str, list[str]] = {key: [] for key in cited}
    errors = []
    for path, keys in _bibliographies(run):
        if own := cited.keys() & keys:
            results, error = _cite(run, path, max(deadline - run.clock.now(), 0.01))
            errors += [error] if error else []
            for key in own:
                statuses[key].append(results.get(key, "unknown"))
    no_entry = ["unknown" if within else "not_found"]
    lists = outcome_lists((key, status) for key, found in statuses.items() for status in found or no_entry)
    for name in ("verified", "unresolved"):
        lists[name] = [key for key in lists[name] if cited[key] != "verified"]
    if any(lists.values()):
        run.emit("citations_checked", **lists, detail="; ".join(errors) or None)


def follow_a_revert(run: Run) -> None:
    """The citations of a reverted attempt are gone, and those that it removed are back."""
    ledger = run.state.ledger
    if not ledger.undone_citations and not ledger.dropped_citations:
        return
    present = {key for _, keys in _bibliographies(run) for key in keys}
    if gone := sorted(ledger.undone_citations - present):
        run.emit("citations_removed", keys=gone, detail="their attempt was reverted")
    if back := sorted(ledger.dropped_citations & present):
        run.emit("citations_added", keys=back, detail="the attempt that removed them was reverted")


def strike_failed(run: Run) -> None:
    """Move failed entries that no text cites to logs/. One that is still cited takes a writer, and is left."""
    prose = [_text(run.folder / name) for name in work_files(run.folder) if name.endswith(_PROSE)]
    unused = {
        key
        for key in run.state.cited("failed")
        if not any(re.search(rf"(?<![\w-]){re.escape(key)}(?![\w-])", text) for text in prose)
    }
    for path, keys in _bibliographies(run):
        if unused & keys:
            _strike(run, path, unused)
    if gone := sorted(unused.difference(*(keys for _, keys in _bibliographies(run)))):
        run.emit("citations_removed", keys=gone, detail=f"failed, and cited nowhere; see {_REJECTED}")


def _strike(run: Run, path: Path, keys: set[str]) -> None:
    lines, entries = path.read_bytes().splitlines(keepends=True), read_bibliography(path)
    if any(b"\0" in line for line in lines):  # UTF-16 or UTF-32: these are not its lines.
        return
    shared = {entry.line for entry in entries if entry.key not in keys}
    starts = {entry.line for entry in entries if entry.key in keys} - shared
    kept, struck, striking = list[bytes](), list[bytes](), False
    for number, line in enumerate(lines, 1):
        striking = number in starts or (striking and number not in shared and not line.lstrip().startswith(b"@"))
        (struck if striking else kept).append(line)
    if struck:
        rejected = run.folder / _REJECTED
        replace_file(rejected, (rejected.read_bytes() if rejected.exists() else b"") + b"".join(struck) + b"\n")
        run.emit("file_write", path=str(path.relative_to(run.folder)), lines=len(kept), lines_before=len(lines))
        replace_file(path, b"".join(kept))


def _bibliographies(run: Run) -> Iterator[tuple[Path, set[str]]]:
    places = dict.fromkeys([run.folder, *map(run.place_of, run.state.ledger.open.values())])
    for path in (place / name for place in places for name in work_files(place)):
        if path.suffix == ".bib" and path.is_file():
            with suppress(InputError):
                yield path, {entry.key for entry in read_bibliography(path)}


def _cite(run: Run, path: Path, seconds: float) -> tuple[dict[str, str], str]:
    """The status of each key, or why there is none."""
    report = run.folder / "logs" / "citations.json"
    report.unlink(missing_ok=True)
    # -P keeps a `skillspec` folder among the worker's files from standing in for the checker.
    argv = [sys.executable, "-P", "-m", "skillspec", "cite", str(path), *run.settings.cite]
    status, _, error = run.command([*argv, "--format", "json", "--output", str(report)], seconds)
    try:
        return read_results(report), ""
    except InputError:
        return {}, "the check ran out of time" if status is None else error.strip()[-300:]


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""
    except OSError:
        return ""
