"""A worker that logs, outside the task, which findings it has sent and which were acknowledged."""

import fcntl
import os
import subprocess
import sys
import time

from skillspec.reference_impl.workers.protocol import report, request

log = os.open(sys.argv[1], os.O_WRONLY | os.O_APPEND | os.O_CREAT)
try:
    fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
except BlockingIOError:
    os.write(log, b"overlap with an earlier session\n")

# A daemon that holds the lock too, and would long outlive the test.
subprocess.run(["sh", "-c", "sleep 3000 >/dev/null 2>&1 &"], start_new_session=True, pass_fds=[log], check=True)

# Each attempt at an iteration repeats the first of these.
for text in (f"iteration {os.environ['SKILLRUN_ITERATION']}", *(os.urandom(8).hex() for _ in range(3))):
    request("round")
    os.write(log, f"sent {text}\n".encode())
    if request("finding", text=text) is None:
        os.write(log, f"acknowledged {text}\n".encode())
    time.sleep(0.05)
report("message", text="Done.", final=True)
