"""The hook that a client calls: it passes the question to the adapter, whose socket is in the folder given.

Run as a script for every tool call, so it imports little, and nothing of ours.
"""

import os
import socket
import sys


def main(folder: str) -> int:
    try:
        os.chdir(folder)  # A socket's whole path may be too long to connect to.
        with socket.socket(socket.AF_UNIX) as adapter:
            question = sys.stdin.buffer.read()
            adapter.connect("hook")
            adapter.sendall(question)
            adapter.shutdown(socket.SHUT_WR)
            answer = adapter.makefile("rb").read()
    except OSError:
        answer = b""
    if not answer:
        print("skillrun can't be asked, so nothing is allowed", file=sys.stderr)
        return 2  # Both clients let the call through on any other status.
    sys.stdout.buffer.write(answer)
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
