"""Whole-process CPU time and peak memory."""

import os
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from typing import NamedTuple

# On Linux a process's peak memory starts at its parent's, so the parent of a measured command has to be small.
LAUNCHER = """
import os, sys
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as file:
    print(os.waitstatus_to_exitcode(status), usage.ru_utime + usage.ru_stime, usage.ru_maxrss, file=file)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def cost(*command, statuses=(0, 1), stdout=subprocess.DEVNULL):
    """The command's own and its children's. An installed package has its bytecode, so a checkout gets to keep it."""
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    with tempfile.NamedTemporaryFile("r") as usage:
        launcher = [sys.executable, "-S", "-c", LAUNCHER, usage.name, *map(str, command)]
        subprocess.run(launcher, stdout=stdout, env=environment, check=True)
        status, seconds, peak = map(float, usage.read().split())
    if status not in statuses:
        raise SystemExit(f"{command} exited with {status:.0f}")
    return Cost(seconds, peak / (1 << (20 if sys.platform == "darwin" else 10)))


def in_empty_home(home, *command):
    """The command, kept from the user's settings, caches, keys and sessions."""
    kept = [f"{name}={os.environ[name]}" for name in ("PATH", "PYTHONPATH") if name in os.environ]
    return ("env", "-i", f"HOME={home}", *kept, *command)


@contextmanager
def one_core():
    """Commands that start inside inherit the pin. Only Linux can set one."""
    if not hasattr(os, "sched_setaffinity"):
        print("This system can't pin a process, so the next figures are from all cores.")
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def least_costs(commands, repeats):
    """The commands take turns, so that a busy spell of the machine hits them all. Noise only ever adds time."""
    runs = [[cost(*command) for command in commands] for _ in range(repeats)]
    return [min(costs) for costs in zip(*runs, strict=True)]
