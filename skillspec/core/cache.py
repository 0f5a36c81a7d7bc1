"""A private folder of entries. Some are pickles, so nothing is loaded that another user could have written."""

import os
import stat
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from importlib.util import find_spec, source_hash
from typing import Final

import platformdirs

# Elsewhere a folder's owner and mode don't show who can write to it.
CAN_KEEP_STATE: Final = os.name == "posix"
_PACKAGE: Final = os.path.dirname(os.path.dirname(__file__))
_KEPT_SECONDS: Final = 7 * 86400
_MOST_FILES: Final = {"hook": 512, "specs": 4096}
_PARSERS: Final = ("charset_normalizer", "mistletoe", "pathspec", "yaml")


def entry_name(*key: object) -> str:
    return digest(ascii((sys.version, _PACKAGE, _code_stamp(), *key)).encode())


def digest(data: bytes) -> str:
    """Python tells a changed source from its bytecode by this hash. hashlib would load OpenSSL at each start."""
    return source_hash(data).hex()


@cache
def _code_stamp() -> int:
    """An entry fits only the code that wrote it, and an install from git changes the code but not the version."""
    parts = ("checking", "compiler", "core", "engine", "hook", "readers", "rules", "shell", "steps")
    total = sum(_stamp_of(os.path.join(_PACKAGE, part)) for part in parts)
    for library in _PARSERS:
        found = find_spec(library)
        if found and found.origin:
            with suppress(OSError):
                total += os.stat(found.origin).st_ctime_ns
    return total


def _stamp_of(folder: str) -> int:
    total = 0
    with suppress(OSError):
        for entry in os.scandir(folder):
            if not entry.is_dir():
                total += entry.stat().st_ctime_ns
            elif entry.name != "__pycache__":
                total += _stamp_of(entry.path)
    return total


class Cache:
    """Where the folder can't be used, `trouble` says why, nothing is loaded and nothing is saved."""

    def __init__(self, name: str) -> None:
        self._most_files = _MOST_FILES[name]
        self.trouble: str | None = None
        # Files are opened through the descriptor, so that the folder can't be swapped after its check.
        self._folder: int | None = None
        self.path = _cache_folder(name)
        if not CAN_KEEP_STATE:
            self.trouble = "this system has no private folder for it"
            return
        if not os.path.isabs(self.path):
            self.trouble = "there is no home folder; set XDG_CACHE_HOME"
            return
        try:
            os.makedirs(self.path, 0o700, exist_ok=True)
            self._folder = os.open(self.path, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW)
            _make_private(self._folder)
            if not _is_private(os.fstat(self._folder)):
                self.trouble = f"{self.path} must belong to you, with mode 0700"
        except OSError as error:
            self._failed(error)
        if self.trouble:
            self.close()

    def close(self) -> None:
        if self._folder is not None:
            os.close(self._folder)
            self._folder = None

    def load(self, name: str) -> bytes | None:
        if self._folder is None:
            return None
        try:
            with open(name, "rb", opener=self._open) as stream:
                status = os.fstat(stream.fileno())
                if not stat.S_ISREG(status.st_mode) or not _is_private(status):
                    return None
                checksum, data = stream.read(4), stream.read()
        except OSError:
            return None
        return data if checksum == _checksum(data) else None

    def save(self, name: str, data: bytes) -> bool:
        if self._folder is None:
            return False
        temporary = f"{name}.{os.getpid()}.tmp"
        try:
            if not os.access(name, os.F_OK, dir_fd=self._folder):
                self._prune(self._folder)
            with open(temporary, "wb", opener=self._open) as stream:
                stream.writelines([_checksum(data), data])
            os.replace(temporary, name, src_dir_fd=self._folder, dst_dir_fd=self._folder)
        except OSError as error:
            self._failed(error)
            with suppress(OSError):
                os.unlink(temporary, dir_fd=self._folder)
            return False
        return True

    @contextmanager
    def locked(self, name: str) -> Iterator[None]:
        """Parallel calls take turns, so that each knows what the others allowed."""
        with ExitStack() as stack:
            try:
                if self._folder is not None:
                    import fcntl

                    lock = self._open(f"{name}.lock", os.O_RDWR | os.O_CREAT)
                    stack.callback(os.close, lock)
                    os.utime(lock)
                    fcntl.flock(lock, fcntl.LOCK_EX)
            except OSError as error:
                self._failed(error)
            yield

    def _open(self, name: str, flags: int) -> int:
        return os.open(name, flags | os.O_NOFOLLOW | os.O_NONBLOCK, 0o600, dir_fd=self._folder)

    def _failed(self, error: OSError) -> None:
        self.trouble = f"{self.path}: {error.strerror}"

    def _prune(self, folder: int) -> None:
        ages, now = [], time.time()
        for name in os.listdir(folder):
            with suppress(OSError):
                ages.append((now - os.lstat(name, dir_fd=folder).st_mtime, name))
        for rank, (age, name) in enumerate(sorted(ages)):
            if age > _KEPT_SECONDS or rank >= self._most_files:
                with suppress(OSError):
                    os.unlink(name, dir_fd=folder)


def _cache_folder(name: str) -> str:
    """The path is empty or relative where the user has no home folder."""
    try:
        return os.path.join(platformdirs.user_cache_dir("skillspec", appauthor=False), name)
    except RuntimeError:
        return ""


def _make_private(folder: int) -> None:
    """Mend the mode of a folder that is ours. If others could write to it, nothing in it can be trusted."""
    status = os.fstat(folder)
    if status.st_uid != os.geteuid() or status.st_mode & 0o777 == 0o700:
        return
    os.fchmod(folder, 0o700)
    if status.st_mode & 0o022:
        for name in os.listdir(folder):
            with suppress(OSError):
                os.unlink(name, dir_fd=folder)


def _is_private(status: os.stat_result) -> bool:
    return status.st_uid == os.geteuid() and not status.st_mode & 0o077


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)
