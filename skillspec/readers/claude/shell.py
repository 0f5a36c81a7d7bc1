"""The status of a command that Claude Code reports without an error, which is not always a success."""

import re
from typing import Final

from skillspec.core.events import ToolCall
from skillspec.readers.claude.rows import Block, Outcome, text_of
from skillspec.readers.decoding.loose_json import as_dict
from skillspec.shell.command import Command, Words, operands_of, program_name
from skillspec.shell.parsing import parse

_IN_THE_BACKGROUND: Final = (
    r"(?m)^Command (?:running in background|was manually backgrounded|[^\n]{0,100}moved to the background)"
)
_BACKGROUND_ARGUMENTS: Final = ("run_in_background", "is_background", "isBackground", "background")
_NO_OUTPUT: Final = r"\s*(?:\(\w+ completed with no output\)|\(no content\)|<system>Tool ran without.*)?\s*"

# The client takes an exit status of 1 for an answer, not an error, if a line ends in one of these.
_SEARCHES: Final = ("grep", "egrep", "fgrep", "rg", "git grep", "findstr")
_EXCUSED: Final = (*_SEARCHES, "diff", "git diff", "find", "test")
_MAY_BE_EXCUSED: Final = r"\b(?:[ef]?grep|rg|findstr|diff|find|test)\b|\[\s"
_ENDS_IN_A_TEST: Final = r"\s\]\]?[\s;]{0,9}\Z"  # The parser gives no command for `[ ... ]`.
_MEANINGS_OF_1: Final = ("No matches found", "Files differ", "Condition is false", "Some directories were inaccessible")
_DIFF_SETS_STATUS: Final = ("--exit-code", "--quiet", "--no-index")
_A_DIFFERENCE: Final = r"(?m)^(?:diff -|@@ -|Only in |(?:Binary f|F)iles .* differ$|[\d,]+[acd][\d,]+$)"
# With these options a search prints nothing when it matches, or something when it doesn't.
_OUTPUT_IS_NOT_MATCHES: Final = r"-[a-zA-Z]*[cLq]|--(?:count|files|quiet|silent|stats|json|passthru)"


def output_of(result: Block, outcome: Outcome | None) -> str:
    """Of a long output the model is shown only the start, and the tool's own account may have the rest."""
    shown = text_of(result.content)
    if outcome is None or not shown.startswith("<persisted-output>"):
        return shown
    whole = "\n".join(filter(None, (text_of(outcome.stdout), text_of(outcome.stderr))))
    return max(shown, whole, key=len)


def status_without_error(call: ToolCall, output: str, outcome: Outcome | None = None) -> bool | None:
    """Whether the command succeeded. A subagent's results come without the `outcome` that would say so."""
    if outcome and outcome.interrupted:
        return False
    if _is_still_running(call, output, outcome):
        return None
    if call.tool.startswith("mcp__") and call.tool != "mcp__acp__Bash":
        from skillspec.readers.common.dialogue import status_in_text

        return status_in_text(call, output)  # A server answers without an error whatever the command's status was.
    if outcome is None:
        return _status_in_output(call.command or "", output)
    meaning = outcome.return_code_interpretation
    # The only statuses other than 0 that mean success are those of robocopy.
    return not meaning or meaning.startswith(("Files copied", "No files copied", "Robocopy"))


def _is_still_running(call: ToolCall, output: str, outcome: Outcome | None) -> bool:
    if call.tool == "Monitor" or (outcome and outcome.background_task_id):
        return True
    if any(as_dict(call.args).get(key) in (True, "true") for key in _BACKGROUND_ARGUMENTS):
        return True
    return "background" in output and re.search(_IN_THE_BACKGROUND, output) is not None


def _status_in_output(text: str, output: str) -> bool | None:
    if not re.search(_MAY_BE_EXCUSED, text):
        return True
    if output.strip() in _MEANINGS_OF_1:
        return False
    line = parse(text)
    if not line.exact or not line.commands or re.search(_ENDS_IN_A_TEST, text):
        return None
    *earlier, last = line.commands
    name = _name_of(last.words)
    if name not in _EXCUSED:
        return True
    # A failure before `&&` is excused too, and the output may be that of another command.
    if any(command.program != "cd" for command in earlier) or "cd: " in output:
        return None
    if name == "git diff" and not any(flag in last.words for flag in _DIFF_SETS_STATUS):
        return None if "--check" in last.words else True
    if last.outputs or "2>" in text.replace("2>&1", ""):
        return None
    return _status_of_one(name, last, "" if re.fullmatch(_NO_OUTPUT, output) else output)


def _status_of_one(name: str, command: Command, output: str) -> bool | None:
    """The status of a command whose whole output this is."""
    if name == "find":
        return "find: " not in output
    if name in _SEARCHES and not any(re.match(_OUTPUT_IS_NOT_MATCHES, word) for word in command.words):
        return output != ""
    if name in ("diff", "git diff") and {"--quiet", "-s", "--no-patch"}.isdisjoint(command.words):
        if not output:
            return True
        return False if re.search(_A_DIFFERENCE, output) else None
    return None


def _name_of(words: Words) -> str:
    program = program_name(words[0]) if words else ""
    if program == "git":
        return " ".join([program, *operands_of(words[1:], "-C -c")[:1]])
    return program
