"""The tools of the `openai` worker. They reach its working folder, and the commands that the user has listed."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, Final

from skillspec.reference_impl.processes import run_command
from skillspec.reference_impl.workers import adapter, protocol
from skillspec.reference_impl.workers.config import WorkerConfig
from skillspec.reference_impl.workers.reports import clipped, relative, text_of
from skillspec.reference_impl.workers.writes import Writes

_Tool = Callable[..., tuple[bool, str]]

_MAX_SHOWN: Final = 16_000
_DESCRIPTIONS: Final = {
    "read": ("Read a text file, or list a folder, in the working folder.", ["path"]),
    "write": ("Write a whole text file in the working folder.", ["path", "content"]),
    "run": ("Run a command, with no shell syntax. It must start with one of: {allowed}", ["command"]),
    "record_finding": ("Record one new result.", ["text"]),
}


class RefusedError(Exception):
    """The call never ran."""


class Tools:
    def __init__(self, config: WorkerConfig, redact: Callable[[str], str]) -> None:
        self._config, self._redact, self._writes = config, redact, Writes()
        tools: dict[str, _Tool] = {"read": self._read}
        if config.allow_commands:
            tools["run"] = self._run
        if adapter.is_working():
            tools |= {"write": self._write, "record_finding": self._record_finding}
        self._tools: Final[dict[str, _Tool]] = tools

    def schemas(self) -> list[dict[str, Any]]:
        schemas = []
        for name in self._tools:
            text, fields = _DESCRIPTIONS[name]
            properties = {field: {"type": "string"} for field in fields}
            function = {
                "name": name,
                "description": text.format(allowed=", ".join(self._config.allow_commands or ())),
                "parameters": {"type": "object", "properties": properties, "required": fields},
            }
            schemas.append({"type": "function", "function": function})
        return schemas

    def call(self, call: str, name: str, args: object) -> str:
        """What to tell the model."""
        command = args.get("command") if name == "run" and isinstance(args, dict) else None
        protocol.report("tool_call", tool=name, id=call, args=clipped(args, 2000), command=command)
        is_ok, is_denied = False, None
        try:
            if name not in self._tools:
                raise RefusedError(f"the tools are {', '.join(self._tools)}")
            fields = _DESCRIPTIONS[name][1]
            if not isinstance(args, dict) or not all(isinstance(args.get(field), str) for field in fields):
                raise RefusedError(f"the arguments must be a JSON object with text for {' and '.join(fields)}")
            is_ok, output = self._tools[name](*(args[field] for field in fields))
        except RefusedError as error:
            is_denied, output = True, f"Refused: {error}"
        except (OSError, ValueError) as error:
            output = f"Failed: {getattr(error, 'strerror', None) or error}"
        output = str(clipped(self._redact(output), _MAX_SHOWN))
        shown = output if name == "run" or not is_ok else None
        protocol.report("tool_result", id=call, ok=is_ok, denied=is_denied, output=shown)
        return output

    def _read(self, given: str) -> tuple[bool, str]:
        path = _inside(given)
        if str(path).lower() == "task.toml":  # Its `env` may hold secrets.
            raise RefusedError("task.toml is off limits")
        if path.is_dir():
            return True, "\n".join(sorted(each.name + "/" * each.is_dir() for each in path.iterdir()))
        if not path.is_file() or (text := text_of(path)) is None:
            return False, "Failed: there is no such text file, or it is too large"
        protocol.report("file_read", path=str(path))
        return True, text

    def _write(self, given: str, content: str) -> tuple[bool, str]:
        path = _inside(given)
        if path.exists() and not path.is_file():
            raise RefusedError(f"{given} is not a file")
        if reason := self._writes.ask(given, content=content):
            raise RefusedError(reason)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode(errors="replace"))
        finally:
            self._writes.settle()
        return True, "Written."

    def _run(self, command: str) -> tuple[bool, str]:
        try:
            words = adapter.permitted_words(self._config, command)
        except ValueError as error:
            raise RefusedError(str(error)) from None
        done = run_command(words, Path(), self._config.timeout_s or 600)
        status = "Timed out" if done.timed_out else f"Exit status {done.exit_code}"
        return done.ok, f"{status}\n{done.stdout}{done.stderr}"

    def _record_finding(self, text: str) -> tuple[bool, str]:
        if not text.strip():
            raise RefusedError("the text is empty")
        protocol.report("finding", text=text.strip())
        return True, "Recorded."


def _inside(given: str) -> Path:
    """Hidden files hold secrets (.env), or make other programs run things (.git)."""
    path = relative(given, Path())
    if os.path.isabs(path):
        raise RefusedError(f"{given} is outside the working folder")
    if any(part.startswith(".") for part in Path(path).parts):
        raise RefusedError("hidden files are off limits")
    return Path(path)
