"""The first process of a sandbox: it serves the model, runs the command, and prints the outcome."""

import fcntl
import json
import socket
import struct
import subprocess
import sys
from pathlib import Path

from tests.clients.model import Model, serving

_SET_FLAGS, _UP = 0x8914, 1  # SIOCSIFFLAGS, IFF_UP


def main(job):
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("this network has more than loopback")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    model = Model(job["script"])
    with serving(model, job["port"]):
        done = subprocess.run(
            job["command"],
            cwd=job["cwd"],
            env=job["env"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=job["timeout"],
        )
    print(json.dumps({"status": done.returncode, "out": done.stdout, "err": done.stderr, "requests": model.requests}))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()))
