"""A worker that logs, outside the task, the model that it found, and the findings sent and acknowledged."""

import fcntl
import os
import random
import subprocess
import sys
import time
from pathlib import Path

from skillspec.reference_impl.workers.protocol import report, request

log = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
# Each parallel worker has a lock of its own.
slot = int(os.environ["SKILLRUN_DIRECTION"].split()[-1]) % int(os.environ.get("PARALLEL", "1"))
lock = os.open(f"{sys.argv[1]}-{slot}", os.O_WRONLY | os.O_CREAT)
try:
    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    os.write(log, b"overlap with an earlier session\n")

# A daemon that holds the lock too, and would long outlive the test.
subprocess.run(["sh", "-c", "sleep 3000 >/dev/null 2>&1 &"], start_new_session=True, pass_fds=[lock], check=True)

# A model is its parts, which must all hold the same score. It is changed one part at a time.
parts = sorted(Path("model").glob("*"))
found = {part.read_text() for part in parts}
os.write(log, f"found {os.environ['SKILLRUN_SESSION']} {','.join(sorted(found))}\n".encode())
score = max(map(int, found), default=0) + random.choice((-2, -1, 1, 2))
if parts and random.random() < 0.3:
    Path("evaluate.sh").write_text("echo 999999")

# Each attempt at an iteration repeats the first of these.
for text in (f"iteration {os.environ['SKILLRUN_ITERATION']}", *(os.urandom(8).hex() for _ in range(3))):
    request("round")
    os.write(log, f"sent {text}\n".encode())
    if request("finding", text=text) is None:
        os.write(log, f"acknowledged {text}\n".encode())
    if parts:
        parts.pop().write_text(str(score))
    time.sleep(0.05)
report("message", text="Done.", final=True)
