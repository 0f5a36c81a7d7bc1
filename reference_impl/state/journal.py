"""logs/trace.jsonl: the one record of a task, which the orchestrator and the guardians all append to."""

import filecmp
import json
import os
import shutil
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO, Final

from skillspec.core.errors import InputError
from skillspec.reference_impl.state.undone import new_place

Record = dict[str, Any]

TRACE_FILE: Final = "logs/trace.jsonl"
# While a task runs, each event goes here first. It is what a trace that a worker has changed is put back from.
_TRACE_COPY: Final = "logs/protected/trace.jsonl"

# What the orchestrator sees for itself. A worker's tool calls and reads are there only if it reports them.
RECORDS: Final = [
    *("task_start", "task_end", "recovered", "iterations", "sessions", "round", "message", "ask_user", "human_input"),
    *("tool_call", "tool_result", "files", "validation", "citations", "failures", "loops", "guardian", "jobs"),
    *("decisions", "protection", "papers"),
]


class Clock:
    def now(self) -> float:
        return time.time()

    def sleep(self, seconds: float) -> None:
        time.sleep(max(seconds, 0))


class Journal:
    """Safe to share between threads and processes."""

    def __init__(self, folder: Path, task: str, source: str, clock: Clock | None = None) -> None:
        self.folder, self.path, self._copy = folder, folder / TRACE_FILE, folder / _TRACE_COPY
        self.task, self.source, self.clock = task, source, clock or Clock()

    def emit(self, event: str, /, **fields: Any) -> Record:
        """The event is on disk when this returns. If it can't be, nothing is written and InputError is raised."""
        with self._locked() as stream:
            if self._copy.exists() and self._copy.stat().st_size != stream.seek(0, os.SEEK_END):
                self._put_back(stream)
            return self._write(stream, event, fields)

    @property
    def is_protected(self) -> bool:
        return self._copy.exists()

    def protect(self) -> None:
        """Take the trace as it is for the original."""
        with self._locked():
            if not self._copy.exists():
                staged = self._copy.with_suffix(".new")
                shutil.copyfile(self.path, staged)
                with staged.open("rb") as written:
                    os.fsync(written.fileno())
                staged.replace(self._copy)

    def release(self) -> None:
        self.repair()
        with self._locked():
            self._copy.unlink(missing_ok=True)

    def repair(self) -> None:
        """Undo and record any change to the trace. `emit` sees only a change of its size."""
        with self._locked() as stream:
            filecmp.clear_cache()
            if self._copy.exists() and not filecmp.cmp(self.path, self._copy, shallow=False):
                self._put_back(stream)

    @contextmanager
    def _locked(self) -> Iterator[BinaryIO]:
        import fcntl  # Not at the top, because `--help` must work on Windows too.

        try:
            self.path.parent.mkdir(exist_ok=True)
            with self.path.open("a+b", buffering=0) as stream:
                fcntl.flock(stream, fcntl.LOCK_EX)
                yield stream
        except OSError as error:
            raise InputError(f"can't be written: {error.strerror}", str(self.path)) from None

    def _write(self, stream: BinaryIO, event: str, fields: Record) -> Record:
        # Stamped under the lock, so that file order and time order agree.
        stamp = {"ts": timestamp(self.clock.now()), "source": self.source, "task": self.task}
        record = {**stamp, "event": event, **{key: each for key, each in fields.items() if each is not None}}
        size = stream.seek(0, os.SEEK_END)
        data = self._preamble(stream, size, stamp) + encode(record)
        with ExitStack() as stack:
            copies = [stack.enter_context(self._copy.open("ab", buffering=0))] if self._copy.exists() else []
            _append_to_each([*copies, stream], data)
        if not size:
            sync_folder(self.path.parent)
        self._mirror(record)
        return record

    def _put_back(self, stream: BinaryIO) -> None:
        original, found = self._copy.read_bytes(), self.path.read_bytes()
        # A crash between the two writes of one event leaves the trace a line short, which is nobody's doing.
        if original.startswith(found) and original.count(b"\n", len(found)) <= 1:
            _append(stream, original[len(found) :])
            return
        saved = new_place(self.folder, TRACE_FILE)
        saved.write_bytes(found)
        stream.truncate(0)
        _append(stream, original)
        self._write(stream, "file_write", {"source": "worker", "path": TRACE_FILE, "observed": True})
        where = str(saved.relative_to(self.folder))
        self._write(stream, "file_restored", {"source": "orchestrator", "path": TRACE_FILE, "saved": where})

    def _preamble(self, stream: BinaryIO, size: int, stamp: Record) -> bytes:
        if not size:
            return encode({"ts": stamp["ts"], "event": "trace_start", "version": 1, "records": RECORDS})
        if os.pread(stream.fileno(), 1, size - 1) != b"\n":
            return b"\n" + encode({**stamp, "event": "recovered"})
        return b""

    def _mirror(self, record: Record) -> None:
        """The protocol's own logs are a copy for people, so a failure here loses nothing."""
        is_pulse = record["source"] == "guardian" or record["event"] in ("callback", "heartbeat")
        name = "heartbeat" if is_pulse else "work" if record["source"] == "worker" else "orchestrator"
        with suppress(OSError), self.path.with_name(f"{name}.jsonl").open("a+b", buffering=0) as stream:
            size = stream.seek(0, os.SEEK_END)
            torn = size and os.pread(stream.fileno(), 1, size - 1) != b"\n"
            _append(stream, (b"\n" if torn else b"") + encode({"level": "info", "detail": "", **record}))


def open_trace(folder: Path) -> BinaryIO:
    """While the task runs, or after a crash, this is the copy: a worker may have changed the trace itself."""
    with suppress(FileNotFoundError):
        return (folder / _TRACE_COPY).open("rb")
    return (folder / TRACE_FILE).open("rb")


def read_trace(folder: Path) -> Iterator[Record]:
    """The task's events so far."""
    try:
        with open_trace(folder) as stream:
            yield from filter(None, map(decode, stream))
    except FileNotFoundError:
        return
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}", str(folder / TRACE_FILE)) from None


def timestamp(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def encode(record: Record) -> bytes:
    return json.dumps(record, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def decode(line: bytes) -> Record | None:
    """None for a line that is no event. One that a crash tore was never acknowledged."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) and isinstance(record.get("event"), str) else None


def sync_folder(folder: Path) -> None:
    """A new name survives a power cut only once its folder is synced."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _append_to_each(streams: list[BinaryIO], data: bytes) -> None:
    size = streams[0].seek(0, os.SEEK_END)
    try:
        for stream in streams:
            _append(stream, data)
    except OSError:
        streams[0].truncate(size)
        raise
    for stream in streams:
        os.fsync(stream.fileno())


def _append(stream: BinaryIO, data: bytes) -> None:
    size = stream.seek(0, os.SEEK_END)
    try:
        while data:
            data = data[stream.write(data) or 0 :]
    except OSError:
        stream.truncate(size)  # A full disk must not leave half a record.
        raise
