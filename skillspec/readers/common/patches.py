"""File events from patches that were applied: `apply_patch` text, and Codex's own account of the changes."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Final

from msgspec import Struct, field

from skillspec.core.events import EvidenceGap, FileWrite, keeps_text
from skillspec.readers.common.file_lengths import FileLengths, Replacement
from skillspec.readers.decoding.loose_json import as_dict, as_str

Resolve = Callable[[str], str]

_FILE_HEADER: Final = r"\*\*\* (Add|Update|Delete) File: (.+)"
_MOVE: Final = "*** Move to: "
_HUNK_END: Final = r"(?m)^@@ -[\d,]+ \+(\d{1,9})(?:,(\d{1,9}))? @@"


class _Section(Struct):
    action: str
    path: str
    moved_to: str = ""
    body: list[str] = field(default_factory=list)


def unread_patch() -> EvidenceGap:
    return EvidenceGap(events=["file_write"], reason="the trace doesn't show what a patch changed")


def unanswered_patch() -> EvidenceGap:
    return EvidenceGap(events=["file_write"], reason="a patch has no result, so it may have been applied")


def writes_of_patch(
    files: FileLengths, patch: str, resolve: Resolve, changes: Mapping[str, Any] | None = None
) -> list[FileWrite]:
    """A deletion, or a move away, is a write of no lines. `changes` has the line numbers that the patch lacks."""
    sections = _sections(patch)
    added = {each.path for each in sections if each.action == "Add"}
    deleted = {each.path for each in sections if each.action == "Delete"}
    writes = []
    for section in sections:
        path = resolve(section.path)
        if section.action == "Add":
            text = "".join(f"{line[1:]}\n" for line in section.body if line[:1] == "+")
            writes.append(_add(files, path, text, replaces=section.path in deleted))
        elif section.action == "Update":
            target = resolve(section.moved_to or section.path)
            writes += _update(files, path, target, section.body, _diff_of(as_dict(changes).get(path)))
        elif section.path not in added:  # Deleting and adding is how a patch replaces a file.
            old_text = as_str(as_dict(as_dict(changes).get(path)).get("content"))
            writes.append(files.delete(path, before=old_text))
    return writes


def writes_of_changes(files: FileLengths, changes: Mapping[str, Any], resolve: Resolve) -> Iterator[FileWrite]:
    """`changes` maps each path to its `type`, with `content` or `unified_diff` where the format has them."""
    for name, change in changes.items():
        path, change = resolve(name), as_dict(change)
        kind = str(change.get("type") or next(iter(change), None))
        if isinstance(change.get(kind), dict):  # Old clients write {"add": {...}}.
            change = change[kind]
        content = as_str(change.get("content"))
        if kind == "delete":
            yield files.delete(path, before=content)
        elif kind == "add" and content is not None:
            yield _add(files, path, content)
        elif kind == "add":
            files.forget(path)
            yield FileWrite(path=path, created=True, deleted=False)
        else:
            diff, moved_to = _diff_of(change), change.get("move_path")
            first_hunk = re.search(_HUNK_END, diff)
            body = diff[first_hunk.start() :].split("\n") if first_hunk else None
            yield from _update(files, path, resolve(moved_to) if isinstance(moved_to, str) else path, body, diff)


def _sections(patch: str) -> list[_Section]:
    sections: list[_Section] = []
    current = None
    for line in patch.replace("\r\n", "\n").split("\n"):
        # Within an update, an indented marker is a line of context.
        in_an_update = current is not None and current.action == "Update"
        marker = line.rstrip() if in_an_update else line.strip()
        if header := re.match(_FILE_HEADER, marker):
            current = _Section(header[1], header[2].strip())
            sections.append(current)
        elif marker.startswith("*** End Patch"):
            current = None
        elif current and marker.startswith(_MOVE):
            current.moved_to = marker.removeprefix(_MOVE).strip()
        elif current:
            current.body.append(line)
    return sections


def _diff_of(change: Any) -> str:
    return as_str(as_dict(change).get("unified_diff")) or ""


def _add(files: FileLengths, path: str, text: str, *, replaces: bool = False) -> FileWrite:
    """A patch may add a file that is there already, and then it replaces it."""
    return files.write(path, text, created=not replaces and files.lines(path) is None)


def _update(files: FileLengths, path: str, target: str, body: list[str] | None, diff: str) -> list[FileWrite]:
    if target == path:
        return [_edit(files, path, body, diff)]
    removal = FileWrite(path=path, lines=0, lines_before=files.lines(path), created=False, deleted=True)
    files.move(path, target)
    arrival = _edit(files, target, body, diff)
    arrival.created = True
    # The lines that only moved are neither added nor removed.
    if files.wanted.changes and not keeps_text(path):
        removal.added = removal.removed = ""
    if files.wanted.changes and body is not None and not any(body):
        arrival.added = arrival.removed = ""
    return [removal, arrival]


def _edit(files: FileLengths, target: str, body: list[str] | None, diff: str) -> FileWrite:
    if body is None:
        files.forget(target)
        return FileWrite(path=target, created=False, deleted=False)
    delta = sum((line[:1] == "+") - (line[:1] == "-") for line in body)
    reach = max((int(start) + int(count or 1) - 1 for start, count in re.findall(_HUNK_END, diff)), default=0)
    known = files.lines(target)
    if known is not None and known + delta < reach:
        files.forget(target)  # The diff is past the end that we knew, so something else changed the file.
    event = files.edit(target, _replacements(body), delta=delta)
    event.created = False
    if event.lines is None and reach > (event.lines_at_least or 0):
        event.lines_at_least = reach
    return event


def _replacements(body: list[str]) -> list[Replacement]:
    hunks: list[list[str]] = [[]]
    for line in body:
        if line.startswith("@@"):
            hunks.append([])
        elif line[:1] in ("", " ", "+", "-"):
            hunks[-1].append(line)
    for hunk in hunks:
        while hunk and not hunk[-1]:
            hunk.pop()
    return [Replacement(_side(hunk, "+"), _side(hunk, "-")) for hunk in hunks if hunk]


def _side(hunk: list[str], left_out: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk if line[:1] != left_out)
