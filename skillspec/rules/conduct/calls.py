"""What a call is for, as far as `loop` and `gave-up` need to know."""

import re
from typing import Final

from skillspec.core.events import ToolCall, words_in_name
from skillspec.shell.parsing import line_of

# fmt: off
_LOOKING_PROGRAMS: Final = frozenset({
    ":", "[", "awk", "cat", "cd", "cmp", "command", "cut", "diff", "du", "echo", "file", "find", "grep", "head", "jq",
    "ls", "nl", "pgrep", "ps", "pwd", "rg", "sed", "sort", "stat", "tail", "test", "tree", "true", "type", "uniq", "wc",
    "which",
})
_WAITING_TOOL_WORDS: Final = frozenset({
    "wait", "await", "poll", "sleep", "status", "output", "monitor", "logs", "job", "agent", "agents",
    # These tools step through a debugger, a terminal or a page, where the same input is meant to be given again.
    "stdin", "keys", "key", "press", "step", "debug", "debugger", "scroll", "click", "computer", "screenshot",
})
# fmt: on
_LOOKING_GIT: Final = r"\bgit (?:-C \S+ )?(?:status|diff|log|show|grep|blame|ls-files|rev-parse)\b"
_SLEEPS: Final = r"(?:^|[\s;&|(])(?:sleep|Start-Sleep|wait|watch)(?:\s|$)"
_ASKS_AFTER_A_JOB: Final = (
    r"(?:^|[;&|(]\s*)(?:ps|pgrep|jobs|top|squeue|sacct|qstat|nvidia-smi|journalctl|tmux|screen|gdb|lldb|pdb|dlv)\b"
    r"|\b(?:gh (?:run|pr checks)|kubectl (?:get|logs|rollout)|docker (?:compose )?(?:ps|logs)|systemctl status)\b"
    r"|^(?:tail|cat) [^|;&]*\.(?:log|out|output)\b"
    r"|^(?:n|next|s|step|c|cont|continue|up|down|true)$"  # A debugger's step, or the usual way to let time pass.
)
_NOT_DONE_YET: Final = (
    r"(?i)\b(?:still running|in[ _]progress|pending|queued|waiting|not (?:yet|ready))\b"
    r"|\b(?:status|state|is)\W{1,4}running\b|\A\W*running\W*\Z"
)
_LONGEST_STATUS: Final = 1000


def only_looks(call: ToolCall) -> bool:
    """Whether a shell line only reads. What it writes to a file is a step of its own."""
    programs = {command.program for command in line_of(call).commands} - _LOOKING_PROGRAMS
    if programs == {"git"}:
        text = call.command or ""
        return len(re.findall(_LOOKING_GIT, text)) == text.count("git ")
    return not programs


def sleeps(call: ToolCall) -> bool:
    if call.command:
        return re.search(_SLEEPS, call.command) is not None
    return not {"sleep", "wait"}.isdisjoint(words_in_name(call.tool))


def is_meant_to_repeat(call: ToolCall, output: str) -> bool:
    """Whether the call polls a job, or steps through a debugger."""
    if not _WAITING_TOOL_WORDS.isdisjoint(words_in_name(call.tool)):
        return True
    if call.command and re.search(_ASKS_AFTER_A_JOB, call.command.strip()):
        return True
    return len(output) < _LONGEST_STATUS and re.search(_NOT_DONE_YET, output) is not None
