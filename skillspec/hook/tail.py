"""The whole lines that a file has gained."""

import os
import stat
import zlib
from collections.abc import Callable, Iterator
from typing import Any, Final

from skillspec.core.errors import InputError
from skillspec.core.events import EvidenceGap
from skillspec.readers.decoding.rows import Row
from skillspec.readers.decoding.source import Source

_CHUNK_BYTES: Final = 1 << 18
_SAMPLE_BYTES: Final = 4096


class Tail:
    def __init__(self, path: str, agent: str | None = None) -> None:
        self.path = path
        self.agent = agent  # This is the id of the subagent that writes the file, if one does.
        self.offset = self.lines = 0
        self.end: int | None = None  # While this is set, reading stops at that offset.
        self._mark: tuple[int, int, int] | None = None

    def was_replaced(self) -> bool:
        """Whether what has been read is no longer the start of the file."""
        try:
            return self.offset > 0 and (self._size() < self.offset or self._mark != self._marked())
        except OSError:
            return True

    def has_grown(self) -> bool:
        return self._size() > self.offset

    def rows(self, rows_of: Callable[[Source], Iterator[Row]], records: list[str]) -> Iterator[tuple[int, Any]]:
        """Yield each new row with its line, and a gap for what is past the readers' limits."""
        before, chunks = self.lines, self._chunks(self._end_of_last_line())
        try:
            for line, row in rows_of(Source(self.path, chunks)):
                yield before + line, row
        except InputError as error:
            for _ in chunks:
                pass
            yield self.lines, EvidenceGap(events=records, reason=error.cause, file=self.path, line=self.lines)
        self._mark = self._marked()

    def _size(self) -> int:
        try:
            status = os.stat(self.path)
        except (FileNotFoundError, NotADirectoryError):
            return 0
        return status.st_size if stat.S_ISREG(status.st_mode) else 0

    def _marked(self) -> tuple[int, int, int]:
        status, size = os.stat(self.path), min(self.offset, _SAMPLE_BYTES)
        return status.st_dev, status.st_ino, zlib.crc32(self._read(0, size) + self._read(self.offset - size, size))

    def _end_of_last_line(self) -> int:
        end = self._size() if self.end is None else self.end
        while end > self.offset:
            start = max(self.offset, end - _CHUNK_BYTES)
            at = self._read(start, end - start).rfind(b"\n")
            if at >= 0:
                return start + at + 1
            end = start
        return self.offset

    def _chunks(self, end: int) -> Iterator[bytes]:
        while chunk := self._read(self.offset, min(_CHUNK_BYTES, end - self.offset)):
            self.offset += len(chunk)
            self.lines += chunk.count(b"\n")
            yield chunk

    def _read(self, start: int, size: int) -> bytes:
        # The file is opened each time, as a long session has more subagents than a process may hold files open.
        with open(self.path, "rb") as stream:
            stream.seek(start)
            return stream.read(size)
