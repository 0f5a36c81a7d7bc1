"""Which shell a line is for. PowerShell and cmd.exe are translated, so that one walker serves all three."""

import re
import shlex
from functools import lru_cache
from typing import Final

from skillspec.core.events import ToolCall
from skillspec.shell.command import Dialect, Words
from skillspec.shell.launchers import forms_of

UNPARSED: Final = "(powershell)"  # The program of a command that holds PowerShell text which can't be parsed.

_TOOLS: Final[dict[str, Dialect]] = {
    **dict.fromkeys(("bash", "sh", "monitor", "execute_bash", "bash_command", "mcp__acp__bash", "posix"), "posix"),
    **dict.fromkeys(("powershell", "pwsh"), "powershell"),
    "cmd": "cmd",
}
_START: Final = r"(?:^|[;|&({\n])[ \t]*"  # A command starts after this.
_QUOTED: Final = r"""'[^']*'|"[^"]*"|(?<!\S)#.*"""
_VERBS: Final = (
    "get|set|add|clear|remove|new|copy|move|rename|out|select|tee|invoke|start|test|write|foreach|where|push|import"
    "|export|expand"
)
_NOUNS: Final = (
    "content|item|childitem|file|string|object|location|expression|webrequest|restmethod|process|command|path|host"
    "|output|null|csv|archive"
)
_NOUN: Final = re.compile(f"-(?:{_NOUNS})")
_CMDLET: Final = rf"(?:{_VERBS})-(?:{_NOUNS})(?![\w./-])"
_ONLY_POWERSHELL: Final = rf"(?:{_START}|\$\w+ *= *){_CMDLET}|{_START}\$env:\w+ *=|\[[\w.]+\]::\w|^\s*& +\S"
# Bash would accept these, but nobody means them for it.
_PROBABLY_WINDOWS: Final = (
    rf"{_START}(?:(?:gc|gci|sls|ri|ni|mi|cpi|rni|del|erase|rd|ren|copy|move|findstr) |type +\S*[.\\])"
    r"|(?<!\S)(?:\.\.?|[a-z]:)\\[\w.]|\$env:\w| -(?:recurse|literalpath)\b"
)
_STARTS_A_SHELL: Final = r"(?i)(?:'[^']*|\S*)\b(?:powershell|pwsh|cmd|bash|wsl)(?:\.exe)?'? "
_ONLY_POSIX: Final = r"<<|; *(?:do|then)\b|\n\s*(?:done|fi)\b"
_LONGEST_REMEMBERED: Final = 2000


def dialect_of(call: ToolCall) -> Dialect:
    """Codex, Gemini CLI and others have one shell tool, and it runs PowerShell on Windows."""
    known = _TOOLS.get(call.tool.lower())
    if known:
        return known
    text, is_on_windows = call.command or "", (call.cwd or "")[1:3] in (":\\", ":/")
    guess = _remembered_guess if len(text) < _LONGEST_REMEMBERED else _guess
    return guess(text, is_on_windows)


def _guess(text: str, is_on_windows: bool) -> Dialect:
    if not is_on_windows and not re.search(_PROBABLY_WINDOWS, text, re.IGNORECASE):
        return "posix"
    syntax = _without_quoted_text(text)
    if re.search(_ONLY_POSIX, syntax) or _is_joined_argv(text):
        return "posix"
    return "powershell" if is_on_windows or re.search(_PROBABLY_WINDOWS, syntax) else "posix"


_remembered_guess = lru_cache(maxsize=4096)(_guess)


def _is_joined_argv(text: str) -> bool:
    """Whether a reader has joined the words that start a shell, as in Codex's `["pwsh.exe", "-Command", ...]`."""
    if not re.match(_STARTS_A_SHELL, text):
        return False
    try:
        return shlex.join(shlex.split(text)) == text
    except ValueError:
        return False


def is_plainly_powershell(text: str) -> bool:
    # Most lines are spared the slower regexes.
    has_sign = "$env:" in text or "]::" in text or text.lstrip().startswith("& ")
    if not has_sign and not _NOUN.search(text.lower()):
        return False
    syntax = _without_quoted_text(text)
    return bool(re.search(_ONLY_POWERSHELL, syntax)) and not re.search(_ONLY_POSIX, syntax)


def _without_quoted_text(text: str) -> str:
    return re.sub(_QUOTED, "''", text.lower())


def as_posix(text: str, dialect: Dialect) -> tuple[str, bool]:
    """Bash text with the same commands in the same order, and whether none can be missing."""
    if dialect == "powershell":
        from skillspec.shell.windows.powershell import translate

        return translate(text)
    if dialect == "cmd":
        from skillspec.shell.windows.cmd import translate_cmd

        return translate_cmd(text), True
    return text, True


def forms_in(dialect: Dialect, words: Words) -> tuple[Words, ...]:
    """The forms of a command. A built-in command of a Windows shell ends with the POSIX one that does the same."""
    if dialect == "posix" or not words:
        return forms_of(words)
    from skillspec.shell.windows.cmd import forms_of_builtin
    from skillspec.shell.windows.cmdlets import forms_of_cmdlet

    # Agents also give cmd.exe's commands, switches and all, to a tool whose shell we took for PowerShell.
    has_switch = any(re.fullmatch("/[a-zA-Z]", word) for word in words)
    if dialect == "cmd" or has_switch or words[0].lower() == "findstr":
        forms = forms_of_builtin(words)
    else:
        forms = forms_of_cmdlet(words)
    return (*forms[:-1], *forms_of(forms[-1]))
