"""The parent of a process tree: it adopts the tree's orphans, and kills it all when its own parent lets go or dies.

Run as a script, `keeper.py LIFELINE_FD SCRATCH PROGRAM...`, so it imports little, and nothing of ours.
"""

import ctypes
import os
import select
import signal
import sys

_SET_PDEATHSIG, _SET_CHILD_SUBREAPER = 1, 36


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _start(argv: list[str], lifeline: int) -> int:
    keeper = os.getpid()
    if child := os.fork():
        return child
    try:
        os.setsid()
        _prctl(_SET_PDEATHSIG, signal.SIGKILL)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and programs would inherit that.
            signal.signal(number, signal.SIG_DFL)
        if os.getppid() == keeper:
            os.execvp(argv[0], argv)
    except (OSError, ValueError) as error:
        os.write(lifeline, str(getattr(error, "strerror", error)).encode())
    finally:
        os._exit(127)


def _children() -> list[int]:
    """Only this process can reap them, so none of the ids can pass to a stranger before it is killed."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc") if sys.platform == "linux" else ()):
        try:
            with open(f"/proc/{name}/stat", "rb") as stream:
                if int(stream.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        except (OSError, IndexError):
            continue
    return found


def _kill(target: int) -> bool:
    try:
        os.kill(target, signal.SIGKILL)
    except OSError:
        return False
    return True


def _watch(child: int, lifeline: int, signals: int) -> int:
    while True:
        pid, status = os.waitpid(-1, os.WNOHANG)
        if pid == child:
            return status
        if pid:
            continue
        ready = select.select([lifeline, signals], [], [])[0]
        if lifeline in ready or set(os.read(signals, 4096)) != {signal.SIGCHLD}:
            _kill(-child)
            _kill(child)
            return os.waitpid(child, 0)[1]


def _note_the_end() -> None:
    """After a crash, the file's time tells the tree's last writes from the user's later ones."""
    try:
        os.utime(os.environ["SKILLRUN_ACTIVITY_FILE"])
    except (KeyError, OSError):
        return


def main(lifeline: int, scratch: str, argv: list[str]) -> None:
    lifeline, given = os.dup(lifeline), lifeline  # The copy is not inherited, and is low enough for `select`.
    os.close(given)
    _prctl(_SET_CHILD_SUBREAPER, 1)
    signals, wake = os.pipe()
    os.set_blocking(wake, False)
    signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    child = _start(argv, lifeline)
    code = os.waitstatus_to_exitcode(_watch(child, lifeline, signals))
    _kill(-child)
    while killed := [pid for pid in _children() if _kill(pid)]:  # Each death hands us the next generation.
        for pid in killed:
            os.waitpid(pid, 0)
    _note_the_end()
    if scratch:
        import shutil

        shutil.rmtree(scratch, ignore_errors=True)
    if code < 0:
        try:
            os.write(lifeline, str(code).encode())
        except OSError:
            code = 1
    os._exit(code % 256)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2], sys.argv[3:])
