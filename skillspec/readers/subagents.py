"""What Claude Code and Codex share: each subagent has a file of its own, to be read along with the main one."""

import heapq
import math
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from skillspec.errors import InputError
from skillspec.readers.rows import Row
from skillspec.readers.source import Source

_Found = TypeVar("_Found")


def is_transcript(path: Path) -> bool:
    return path.name.endswith((".jsonl", ".jsonl.gz", ".jsonl.zst")) and path.is_file()


def cached_by_file(read: Callable[[Path], _Found | None]) -> Callable[[Path], _Found | None]:
    """Each session of a folder looks at all of the folder's subagent files. One that can't be read gives None."""

    @lru_cache(maxsize=1 << 14)
    def cached(path: Path, _modified: int, _size: int) -> _Found | None:
        return read(path)

    def look(path: Path) -> _Found | None:
        try:
            status = path.stat()
            return cached(path, status.st_mtime_ns, status.st_size)
        except (OSError, InputError):
            return None

    return look


def merged_rows(
    main: Source,
    starts: Mapping[Path, float],
    rows_of: Callable[[Source], Iterator[Row]],
    seconds_of: Callable[[Any], float | None],
) -> Iterator[tuple[Path | None, int, Any]]:
    """`(a subagent's file or None, line, row)` by time, and in file order within a file.

    `rows_of` must be lazy: a long session has more files than a process may hold open.
    """
    heap: list[tuple[float, int, Path | None, Iterator[Row], tuple[int, Any] | None]]
    heap = [(-math.inf, 0, None, rows_of(main), None)]
    for rank, (child, start) in enumerate(starts.items(), 1):
        heapq.heappush(heap, (start, rank, child, rows_of(Source.open(child)), None))
    while heap:
        _, rank, path, rows, waiting = heapq.heappop(heap)
        if waiting:
            yield path, *waiting
        for line, row, _ in rows:
            if heap and (seconds := seconds_of(row)) is not None and (seconds, rank) > heap[0][:2]:
                heapq.heappush(heap, (seconds, rank, path, rows, (line, row)))
                break
            yield path, line, row
