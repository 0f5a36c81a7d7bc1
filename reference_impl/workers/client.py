"""Run an agent's command-line client headless: read its stream, and answer its hooks."""

import json
import os
import select
import shlex
import signal
import socket
import subprocess
import sys
import time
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


def tables(value: object) -> list[Row]:
    return [table(each) for each in value] if isinstance(value, list) else []


def row_of(line: bytes) -> Row:
    try:
        return table(loads(line))
    except (ValueError, RecursionError):
        return {}


class Client(ABC):
    name: ClassVar[str]
    hook_advice: ClassVar[str]  # Where to look for what switched the hooks off.
    variables: ClassVar[dict[str, str]] = {}

    def __init__(self) -> None:
        self.config = adapter.settings()
        self.writes = Writes()
        self.rounds = 0
        self.is_cut_off = self.is_out_of_time = self.has_ended = False
        self._scratch = Path(os.environ["SKILLRUN_PROMPT_FILE"]).parent
        script = Path(__file__).with_name("hook.py")
        self.hook_command = shlex.join([sys.executable, "-I", "-S", str(script), str(self._scratch)])
        self._lines, self._errors = Lines(), Tail(2000)
        self._text: str | None = None
        self._blocks = 0
        self._hooks_heard: set[str] = set()
        self._lacks_hooks = False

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
        if self._lacks_hooks:
            self.said_in_part(text)
            return
        adapter.report_marked(self.config, text)
        self.release_text()
        self._text = text

    def said_in_part(self, text: str) -> None:
        """Record words that nothing may be taken from."""
        self.release_text()
        if text:
            protocol.report("message", text=text, cut=True)

    def require_hook(self, event: str) -> None:
        """The client has passed the point where it calls this hook. Without hooks, no limit would be enforced."""
        if event in self._hooks_heard or self.is_cut_off:
            return
        self.kill()
        self.is_cut_off = self._lacks_hooks = True
        cause = f"it didn't call skillrun's {event} hook, so no limit can be enforced: {self.hook_advice}"
        adapter.fail("hooks", f"{self.name}: {cause}", recoverable=False)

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
        """The client is about to call the model again, which the budget may not allow."""
        if not self.is_cut_off and protocol.check("round"):
            self.is_cut_off = True
            self.cut_off()

    def cut_off(self) -> None:
        """No hook's answer stops both clients, so it is killed."""
        self.kill()

    def between_reads(self) -> None:  # noqa: B027
        """Called often while the client runs, and never in the middle of a row or a hook."""

    def run(self) -> int:
        if protocol.check("round"):
            return 0
        argv = [*(self.config.command or [self.name]), *self.arguments()]
        prompt = self._scratch / "instructed.txt"
        prompt.write_text(adapter.instructed(self.config), encoding="utf-8")
        environment = {**os.environ, **self.variables}
        environment.pop("SKILLRUN_REPLY_FD", None)
        with socket.socket(socket.AF_UNIX) as hooks, prompt.open("rb") as stdin:
            with chdir(self._scratch):
                hooks.bind("hook")
            hooks.listen(64)
            try:
                self.process = subprocess.Popen(
                    argv,
                    stdin=stdin,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    env=environment,
                    start_new_session=True,
                )
            except OSError as error:
                self.failed(cannot_start(argv, error), recoverable=False)
                return 127
            self._streams = [stream for stream in (self.process.stdout, self.process.stderr) if stream]
            while self.process.poll() is None:
                sources = [hooks.fileno(), *(stream.fileno() for stream in self._streams)]
                ready = select.select(sources, [], [], _POLL_S)[0]
                self.catch_up()
                if hooks.fileno() in ready:
                    self._serve(hooks.accept()[0])
                self.between_reads()
        return self._finish(self.process.returncode)

    def _finish(self, code: int) -> int:
        self.kill()  # Codex's launcher may die without the agent.
        self.catch_up()
        self.take(row_of(self._lines.rest()))
        self.poll(is_last=True)
        self.writes.settle()
        self.release_text()
        if self._lacks_hooks:
            return 1
        if self.is_out_of_time:
            time.sleep(max(0, adapter.seconds_left()) + 1)  # The kill at the cap records why the session ended.
        if self.is_cut_off:
            return 0
        if not self.has_ended:
            detail = f"it ended with status {code} and no result. {self._errors.text().strip()}"
            was_signalled = not 0 <= code <= 128
            self.failed(detail.strip(), recoverable=self.rounds > 0 or was_signalled)
        return code if code >= 0 else 128 - code

    def kill(self) -> None:
        with suppress(OSError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def catch_up(self) -> None:
        while ready := select.select(self._streams, [], [], 0)[0]:
            for stream in ready:
                if not (chunk := os.read(stream.fileno(), 1 << 16)):
                    self._streams.remove(stream)
                elif stream is self.process.stderr:
                    self._errors.add(chunk)
                else:
                    for line in self._lines.feed(chunk):
                        self.take(row_of(line))
        self.poll(is_last=False)

    def _serve(self, hook: socket.socket) -> None:
        with hook, hook.makefile("rb") as stream:
            question = row_of(stream.read())
            self._hooks_heard.add(str(question.get("hook_event_name")))
            self.catch_up()
            self.writes.settle()
            answer = self.answer(question)
            with suppress(OSError):
                hook.sendall(json.dumps(answer).encode())

    def answer(self, question: Row) -> Row:
        """Never "allow", which would skip the client's own permissions, nor `continue`, which loses a denial."""
        match question.get("hook_event_name"):
            case "PreToolUse":
                return self._answer_call(question)
            case "Stop":
                return self._answer_stop(question.get("last_assistant_message"))
        self.gate()
        return {}

    def _answer_call(self, question: Row) -> Row:
        try:
            reason = self.before_call(str(question.get("tool_name")), table(question.get("tool_input")), question)
        except ValueError as error:  # No file can have the path that the call names.
            reason = str(error)
        if not reason:
            return {}
        decision = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": decision}

    def _answer_stop(self, last_words: object) -> Row:
        if not last_words or self._blocks >= _MOST_BLOCKS:
            return {}
        reason = protocol.check("message", text=last_words, final=True)
        if not reason:
            return {}
        self._blocks += 1
        if protocol.check("round"):  # No round is left in which to do better.
            return {}
        return {"decision": "block", "reason": reason}
