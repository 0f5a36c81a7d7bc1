"""Run an agent's command-line client headless: read its stream, and answer its hooks."""

import json
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
from abc import ABC, abstractmethod
from contextlib import chdir, suppress
from pathlib import Path
from typing import Any, ClassVar, Final

from skillspec.core.lenient_json import loads
from skillspec.reference_impl.processes import Tail, cannot_start
from skillspec.reference_impl.workers import adapter, protocol
from skillspec.reference_impl.workers.reports import Lines, clipped
from skillspec.reference_impl.workers.writes import Writes

Row = dict[str, Any]

NO_QUESTIONS: Final = "Nobody is there to answer. Decide for yourself, and go on."
NO_SUBAGENTS: Final = "Subagents are not available here. Do the work yourself."
_POLL_S: Final = 0.01
_MOST_BLOCKS: Final = 2  # Codex would let a Stop hook block for ever.


def table(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def row_of(line: bytes) -> Row:
    try:
        return table(loads(line))
    except (ValueError, RecursionError):
        return {}


class Client(ABC):
    name: ClassVar[str]

    def __init__(self) -> None:
        self.config = adapter.settings()
        self.writes = Writes()
        self.rounds = 0
        self.is_cut_off = self.has_ended = False
        self._scratch = Path(os.environ["SKILLRUN_PROMPT_FILE"]).parent
        script = Path(__file__).with_name("hook.py")
        self.hook_command = shlex.join([sys.executable, "-I", "-S", str(script), str(self._scratch)])
        self._lines, self._errors = Lines(), Tail(2000)
        self._text: str | None = None
        self._blocks = 0

    @abstractmethod
    def arguments(self) -> list[str]: ...

    @abstractmethod
    def take(self, row: Row) -> None:
        """A row of the client's stdout."""

    @abstractmethod
    def poll(self, *, is_last: bool) -> None:
        """Report what the stream doesn't carry."""

    @abstractmethod
    def before_call(self, tool: str, args: Row, question: Row) -> str | None:
        """A reason to deny it."""

    def said(self, text: str) -> None:
        """Held back until it is known whether the turn ends with it."""
        adapter.report_marked(self.config, text)
        self.release_text()
        self._text = text

    def release_text(self, *, final: bool = False) -> None:
        if self._text:
            protocol.report("message", text=self._text, final=final or None)
        self._text = None

    def report_call(self, tool: str, call: object, args: object, command: object = None) -> None:
        self.release_text()
        protocol.report("tool_call", tool=tool, id=call, args=clipped(args, 2000), command=command)

    def failed(self, detail: str, *, recoverable: bool) -> None:
        self.has_ended = True
        adapter.fail(self.name, f"{self.name}: {detail}", recoverable=recoverable)

    def gate(self) -> None:
        """The client is about to call the model again. No hook's answer stops both clients, so it is killed."""
        if not self.is_cut_off and protocol.check("round"):
            self.is_cut_off = True
            self._kill()

    def run(self) -> int:
        if protocol.check("round"):
            return 0
        argv = [*(self.config.command or [self.name]), *self.arguments()]
        prompt = self._scratch / "instructed.txt"
        prompt.write_text(adapter.instructed(self.config), encoding="utf-8")
        with socket.socket(socket.AF_UNIX) as hooks, prompt.open("rb") as stdin:
            with chdir(self._scratch):
                hooks.bind("hook")
            hooks.listen(64)
            try:
                self._process = subprocess.Popen(
                    argv,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env={name: value for name, value in os.environ.items() if name != "SKILLRUN_REPLY_FD"},
                    start_new_session=True,
                )
            except OSError as error:
                self.failed(cannot_start(argv, error), recoverable=False)
                return 127
            self._streams = [stream for stream in (self._process.stdout, self._process.stderr) if stream]
            while self._process.poll() is None:
                ready = select.select([hooks.fileno(), *(each.fileno() for each in self._streams)], [], [], _POLL_S)[0]
                self._catch_up()
                if hooks.fileno() in ready:
                    self._serve(hooks.accept()[0])
        return self._finish(self._process.returncode)

    def _finish(self, code: int) -> int:
        self._kill()  # Codex's launcher may die without the agent.
        self._catch_up()
        self.take(row_of(self._lines.rest()))
        self.poll(is_last=True)
        self.writes.settle()
        self.release_text()
        if self.is_cut_off:
            return 0
        if not self.has_ended:
            detail = f"it ended with status {code} and no result. {self._errors.text().strip()}"
            self.failed(detail.strip(), recoverable=self.rounds > 0 or code < 0 or code > 128)
        return code if code >= 0 else 128 - code

    def _kill(self) -> None:
        with suppress(OSError):
            os.killpg(self._process.pid, signal.SIGKILL)

    def _catch_up(self) -> None:
        while ready := select.select(self._streams, [], [], 0)[0]:
            for stream in ready:
                if not (chunk := os.read(stream.fileno(), 1 << 16)):
                    self._streams.remove(stream)
                elif stream is self._process.stderr:
                    self._errors.add(chunk)
                else:
                    for line in self._lines.feed(chunk):
                        self.take(row_of(line))
        self.poll(is_last=False)

    def _serve(self, hook: socket.socket) -> None:
        with hook, hook.makefile("rb") as stream:
            question = row_of(stream.read())
            self._catch_up()
            self.writes.settle()
            answer = self.answer(question)
            with suppress(OSError):
                hook.sendall(json.dumps(answer).encode())

    def answer(self, question: Row) -> Row:
        """Never "allow", which would skip the client's own permissions, nor `continue`, which loses a denial."""
        event = question.get("hook_event_name")
        if event == "PreToolUse":
            try:
                reason = self.before_call(str(question.get("tool_name")), table(question.get("tool_input")), question)
            except ValueError as error:  # A path that no file can have.
                reason = str(error)
            if reason:
                decision = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}
                return {"hookSpecificOutput": decision}
        elif event == "Stop":
            text = question.get("last_assistant_message")
            if text and self._blocks < _MOST_BLOCKS and (reason := protocol.check("message", text=text, final=True)):
                self._blocks += 1
                if not protocol.check("round"):
                    return {"decision": "block", "reason": reason}
        else:
            self.gate()
        return {}
