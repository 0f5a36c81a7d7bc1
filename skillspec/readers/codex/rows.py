"""The values in Codex's rows, which may be of any shape."""

import posixpath
import re
import shlex
from typing import Any, Final, NamedTuple
from urllib.parse import unquote

from msgspec import Struct

from skillspec.core.events import ToolCall, ToolResult
from skillspec.readers.decoding.loose_json import Fields, as_dict, as_list, as_str, decoded

_SHELL: Final = r"(?:^|/)(?:ba|z|da|k)?sh$"
_EXIT_CODE: Final = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d{1,10})\s*$", re.MULTILINE)
_RUNNING: Final = r"(?m)^Process running with session ID (\w+)"
_OUTPUT: Final = re.compile(r"^Output:\n?", re.MULTILINE)
_REFUSED: Final = (
    r"(?i)(?:(?:exec_command|write_stdin) failed|(?:exec command|patch|command) rejected|rejected by user"
    r"|(?:command|tool call) blocked by|failed to parse function arguments|unsupported (?:custom tool )?call"
    r"|approval policy is|\w+ is unavailable in)"
)
_FAILED: Final = ("apply_patch verification failed", "execution error", "failed in sandbox", "Script failed")
_EDITOR_CONTEXT: Final = ("# Context from my IDE", "# Files mentioned by the user")
_REQUEST: Final = "## My request for Codex:"
_READS_A_SKILL: Final = (
    r"(?:^|[\s;&|('\"])(?:cat|sed|head|nl|bat|less|type|Get-Content)\s[^;&|>\n]{0,500}?"
    r"([^/\\\s'\"]{1,100})[/\\]SKILL\.md"
)


class Header(Struct, frozen=True):
    """What a rollout's first `session_meta` says."""

    id: str | None
    parent: str | None
    is_subagent: bool
    is_housekeeping: bool  # The client's own use of the model, such as judging an approval.


class Outcome(NamedTuple):
    ok: bool | None = None
    output: str | None = None
    denied: bool = False
    process: str | None = None  # The command is still running, under this id.


def fields(value: Any) -> Fields:
    """The value as an object, which may be JSON in a string. Any other value gives an empty one."""
    return as_dict(decoded(value))


def payload_of(row: Any) -> Fields:
    return fields(fields(row).get("payload"))


def string(value: Any) -> str | None:
    return as_str(value) or None


def text_of(content: Any) -> str:
    if isinstance(content, dict):
        content = content.get("content") or [content]
    if isinstance(content, list):
        return "\n".join(filter(None, (string(fields(each).get("text")) for each in content)))
    return string(content) or ""


def header_of(meta: Fields) -> Header:
    subagent = fields(meta.get("source")).get("subagent")
    spawn = fields(fields(subagent).get("thread_spawn"))
    parent = string(meta.get("parent_thread_id")) or string(spawn.get("parent_thread_id"))
    is_housekeeping = "other" in fields(subagent) or subagent in ("compact", "memory_consolidation")
    return Header(string(meta.get("id")), parent, bool(subagent or parent), is_housekeeping)


def resolve(cwd: str | None, path: str) -> str:
    if path.startswith("file://"):
        path = unquote(path.removeprefix("file://"))
        return path[1:] if path[2:3] == ":" else path
    is_absolute = path.startswith(("/", "~", "\\")) or path[1:2] == ":"
    return path if is_absolute or not cwd else posixpath.normpath(f"{cwd}/{path}")


def command_line(command: Any) -> str | None:
    """The command as the model wrote it, without the shell that the client wraps it in."""
    match command:
        case [str(shell), "-c" | "-lc", str(line)] if re.search(_SHELL, shell):
            return line
        case ["apply_patch" | "applypatch", str(patch)]:
            return f"apply_patch <<'END_OF_PATCH'\n{patch}\nEND_OF_PATCH"
        case [_, *_] if all(isinstance(word, str) for word in command):
            return shlex.join(command)
    return string(command)


def file_opened_by(tool: str, args: Any) -> str | None:
    """Codex reads with its shell, but for these two tools."""
    key = {"view_image": "path", "read_file": "file_path"}.get(tool)
    return string(fields(args).get(key)) if key else None


def skills_read_by(command: str) -> list[str]:
    """Codex has no tool for skills: the model reads the file through the shell."""
    return re.findall(_READS_A_SKILL, command) if "SKILL.md" in command else []


def outcome_of_output(output: Any) -> Outcome:
    """The outcome in the text that the model was shown. Only its heading counts: the rest is the command's own."""
    text = text_of(output)
    match fields(text):
        case {"metadata": {"exit_code": int(code)}} as whole if text.startswith("{"):
            return Outcome(code == 0, text_of(whole.get("output")))
    if re.match(_REFUSED, text):
        return Outcome(False, text, denied=not re.search(r"Sandbox\(?Denied|PostToolUse", text[:1000]))
    marker = _OUTPUT.search(text, 0, 1000)
    heading, body = (text[: marker.start()], text[marker.end() :]) if marker else (text[:200], text)
    if exited := _EXIT_CODE.search(heading):
        return Outcome(int(exited[1]) == 0, body)
    if running := re.search(_RUNNING, heading):
        return Outcome(None, body, process=running[1])
    if text.startswith(_FAILED):
        return Outcome(False, body)
    return Outcome(text.startswith("Success. Updated") or None, body)


def outcome_of_item(item: Fields) -> Outcome:
    """The outcome in the client's own account of a call."""
    result = fields(item.get("result"))
    output = _output_of_item(item, result)
    match item:
        case {"status": "declined"}:
            return Outcome(False, denied=True)
        case {"exit_code": code} if type(code) is int:
            return Outcome(code == 0, output)
        case {"status": "failed"} | {"success": False}:
            return Outcome(False, output)
        case _ if "Err" in result or fields(result.get("Ok", result)).get("isError"):
            return Outcome(False, output)
        case {"command": _}:
            return Outcome(None, output)  # Only its exit code says that a command succeeded.
        case {"status": "completed"} | {"success": True} | {"result": {"Ok": _}}:
            return Outcome(True, output)
    return Outcome(None, output)


def _output_of_item(item: Fields, result: Fields) -> str | None:
    if any(item.get(key) is not None for key in ("aggregated_output", "stdout", "stderr")):
        return string(item.get("aggregated_output")) or text_of(item.get("stdout")) + text_of(item.get("stderr"))
    answer = fields(result.get("Ok", result))
    if "content" in answer:
        return text_of(answer["content"])
    return string(result.get("Err")) or string(fields(item.get("error")).get("message"))


def prompt_in(message: Fields) -> str | None:
    """The person's words, without the context that an editor puts before them."""
    text = as_str(message.get("message"))
    if text is None and "content" in message:
        text = text_of(message["content"])
    if text and text.lstrip().startswith(_EDITOR_CONTEXT):
        return text.rpartition(_REQUEST)[2].strip()
    return text


def answers_in(output: str) -> str | None:
    """Each of the person's answers on a line of its own, or None if the question wasn't answered."""
    by_question = fields(fields(output).get("answers"))
    if not by_question:
        return None
    answers = (answer for each in by_question.values() for answer in as_list(fields(each).get("answers")))
    return "\n".join(filter(None, map(string, answers)))


def result_of(call: ToolCall, outcome: Outcome, *, is_mcp: bool, wants_output: bool) -> ToolResult:
    result = ToolResult(id=call.id, ok=outcome.ok, denied=outcome.denied or None)
    if (call.command or wants_output) and not outcome.denied:
        result.output = outcome.output
    if call.command and is_mcp and outcome.ok:
        result.ok = None  # The server answered, whatever the command's status was.
    return result


def mcp_tool(call: Fields) -> str:
    return f"mcp__{call.get('server')}__{call.get('tool')}"
