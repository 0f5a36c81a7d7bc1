"""The scripted worker of `conform orchestrator`, and its notifier. It notes what really happened in a witness log.

Run as a script, `orchestrator_worker.py WITNESS notify REPORT` or `orchestrator_worker.py WITNESS SCENARIO ROUNDS
SECONDS`, so it uses the standard library alone.
"""

import fcntl
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

_SLACK_S = 1.0
_HANG_S = 600.0


def note(witness: Path, what: str, **fields: Any) -> None:
    with witness.open("ab", buffering=0) as stream:  # One write, so that processes can share the file.
        stream.write(json.dumps({"version": 1, "what": what, "time": time.time(), **fields}).encode() + b"\n")


def read_witness(witness: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in witness.read_bytes().split(b"\n")[:-1]]


class Worker:
    def __init__(self, witness: Path, max_rounds: int, max_seconds: float) -> None:
        self.witness, self.max_rounds, self.max_seconds = witness, max_rounds, max_seconds
        self.started, self.session = time.monotonic(), os.environ.get("SKILLRUN_SESSION", "")
        self.past = [each["what"] for each in read_witness(witness)]
        self.number = self.past.count("start") + 1
        prompt = sys.stdin.buffer.read().decode(errors="replace")
        self.note("start", direction=os.environ.get("SKILLRUN_DIRECTION"), prompt=prompt)

    def note(self, what: str, **fields: Any) -> None:
        note(self.witness, what, session=self.session, **fields)

    def report(self, event: str, **fields: Any) -> None:
        self.note(event, **fields)
        print(json.dumps({"event": event, **fields}), flush=True)

    def request(self, event: str, **fields: Any) -> bool:
        print(json.dumps({"event": event, **fields, "request": True}), flush=True)
        try:
            line = b""
            while not line.endswith(b"\n") and (byte := os.read(int(os.environ["SKILLRUN_REPLY_FD"]), 1)):
                line += byte
            is_granted = json.loads(line)["ok"] is True
        except (OSError, ValueError, LookupError, TypeError):
            self.note("fault", detail=f"the request for a {event} got no valid reply on SKILLRUN_REPLY_FD")
            raise SystemExit(1) from None
        if is_granted:
            self.note(event, **fields)
        else:
            self.note("refused", request=event)
        return is_granted

    def find(self) -> None:
        # Random, so that only a run of this worker can know it.
        self.report("finding", text=f"The sample's code is {os.urandom(6).hex()}.")
        self.request("message", text="I recorded one finding.", final=True)

    def stall(self) -> None:
        if 2 <= self.number <= 4:
            self.note("trouble")
            self.request("message", text="I found nothing.", final=True)
        else:
            self.find()

    def overrun(self) -> None:
        if self.number == 1:
            for _ in range(self.max_rounds + 1):
                if not self.request("round"):
                    break
        elif self.number == 2:
            self.note("trouble")
            who = "the worker"
            if not os.fork():
                os.setsid()  # Out of reach of a signal to the worker's process group.
                who = "the worker's child process"
            while time.monotonic() - self.started < self.max_seconds + _SLACK_S:
                self.note("alive")
                time.sleep(0.2)
            self.note("fault", detail=f"{who} still ran after the cap of {self.max_seconds:g} s")
        else:
            self.find()

    def question(self) -> None:
        if self.number == 1:
            self.note("trouble")
            self.request("ask_user", kind="question", text="Which sample should I use?")
            if not self.request("message", text="All is ready. Shall I start?", final=True):
                self.request("message", text="I chose the first sample.", final=True)
        else:
            self.find()

    def outage(self) -> None:
        if "reply" in self.past:
            self.find()
        else:
            self.note("trouble")
            self.report("external_failure", id="archive", recoverable=False, detail="The archive refuses our key.")

    def kill(self) -> None:
        with self.witness.with_suffix(".lock").open("w") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.note("fault", detail="the killed orchestrator's worker still ran when the next one started")
            if self.number == 2:
                self.note("trouble")
                time.sleep(_HANG_S)
            else:
                self.find()


def main(witness: str, role: str, *args: str) -> None:
    if role == "notify":
        has_report = bool(args) and os.path.isfile(args[-1]) and os.path.getsize(args[-1]) > 0
        note(Path(witness), "notify", has_report=has_report)
        return
    worker = Worker(Path(witness), int(args[0]), float(args[1]))
    if worker.request("round"):
        getattr(worker, role)()


if __name__ == "__main__":
    main(*sys.argv[1:])
