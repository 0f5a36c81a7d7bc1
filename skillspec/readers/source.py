"""The bytes of one input, as UTF-8, whatever it was compressed or encoded with."""

import codecs
import sys
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, Final

from skillspec.errors import InputError

MAX_RECORD_BYTES: Final = 64 << 20
MAX_DOCUMENT_BYTES: Final = 1 << 30
_CHUNK_BYTES: Final = 1 << 18


class Source:
    """A file or standard input. It is read once, from the start; `peek` doesn't use it up."""

    def __init__(self, name: str, chunks: Iterator[bytes], path: Path | None = None) -> None:
        self.name = name
        self.path = path
        self.unknown_records = 0  # Readers count here the records of a type that they don't know.
        self.ends_mid_line = False  # Whether `lines` is at a last line that has no line end.
        self._chunks = chunks
        self._head = b""

    @classmethod
    def open(cls, path: Path) -> "Source":
        return cls(str(path), _as_utf8(_file_chunks(path)), path)

    @classmethod
    def stdin(cls) -> "Source":
        return cls("-", _as_utf8(_decompressed("-", _read_all(sys.stdin.buffer))))

    def peek(self, size: int) -> bytes:
        """The first `size` bytes, or all of a shorter input."""
        parts, have = [self._head], len(self._head)
        while have < size and (chunk := next(self._chunks, None)) is not None:
            parts.append(chunk)
            have += len(chunk)
        self._head = b"".join(parts)
        return self._head[:size]

    def lines(self) -> Iterator[bytes]:
        """Each line without its LF. Nothing else ends a line: U+2028 is legal inside a JSON string."""
        return chain.from_iterable(self._batches())

    def whole(self) -> bytes:
        """The whole input, for a format that is one JSON document."""
        data = bytearray()
        for chunk in self._rest():
            data += chunk
            if len(data) > MAX_DOCUMENT_BYTES:
                raise InputError("the document is larger than the limit of 1 GiB", self.name)
        return bytes(data)

    def _rest(self) -> Iterator[bytes]:
        head, self._head = self._head, b""
        return chain((head[at : at + _CHUNK_BYTES] for at in range(0, len(head), _CHUNK_BYTES)), self._chunks)

    def _batches(self) -> Iterator[list[bytes]]:
        partial: list[bytes] = []
        partial_size = done = 0
        for chunk in self._rest():
            batch = chunk.split(b"\n")
            partial.append(batch[0])
            partial_size += len(batch[0])
            if partial_size > MAX_RECORD_BYTES:
                raise InputError("the record is larger than the limit of 64 MiB", self.name, done + 1)
            if len(batch) > 1:
                batch[0] = b"".join(partial)
                partial = [batch.pop()]
                partial_size = len(partial[0])
                done += len(batch)
                yield batch
        if partial_size:
            self.ends_mid_line = True
            yield [b"".join(partial)]


def _read_all(stream: BinaryIO) -> Iterator[bytes]:
    return iter(lambda: stream.read(_CHUNK_BYTES), b"")


def _file_chunks(path: Path) -> Iterator[bytes]:
    try:
        with path.open("rb") as stream:
            yield from _decompressed(str(path), _read_all(stream))
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror or error}", str(path)) from None


def _decompressed(name: str, chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(chunks, b"")
    chunks = chain([first], chunks)
    if first.startswith((b"\x1f\x8b", b"\x28\xb5\x2f\xfd")):
        from skillspec.readers.compression import decompress

        return decompress(name, chunks, gzip=first.startswith(b"\x1f"))
    return chunks


def _as_utf8(chunks: Iterator[bytes]) -> Iterator[bytes]:
    first = b""
    while len(first) < 8 and (chunk := next(chunks, None)) is not None:
        first += chunk
    encoding = _wide_encoding(first)
    if encoding is None:
        yield first.removeprefix(codecs.BOM_UTF8)
        yield from chunks
    else:
        for text in codecs.iterdecode(chain([first], chunks), encoding, errors="replace"):
            yield text.encode()


def _wide_encoding(start: bytes) -> str | None:
    """UTF-16 is what `>` writes in Windows PowerShell."""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "utf-16"
    zeros = [byte == 0 for byte in start[:4]]
    if zeros == [False, True, False, True]:
        return "utf-16-le"
    return "utf-16-be" if zeros == [True, False, True, False] else None
