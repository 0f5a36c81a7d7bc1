"""Programs that run another program."""

import re
import shlex
from itertools import pairwise
from typing import Final, NamedTuple

from skillspec.shell.command import UNKNOWN, Words, program_name


class _Launcher(NamedTuple):
    takes_value: str = ""  # Its options that are followed by a value.
    operands: int = 0  # Its own words before the program.


_UV_OPTIONS = "--with --with-requirements --python -p --project --directory --extra --group --package --env-file --from"
_LAUNCHERS: Final = {
    **dict.fromkeys(("nohup", "exec", "builtin", "command", "setsid", "stdbuf", "chronic", "bunx"), _Launcher()),
    **dict.fromkeys(("poetry run", "pipenv run", "pdm run", "hatch run", "rye run", "pixi run"), _Launcher()),
    **dict.fromkeys(("pnpm exec", "pnpm dlx", "yarn exec", "yarn dlx", "npm exec", "bundle exec"), _Launcher()),
    **dict.fromkeys(("uv run", "uv tool run", "uvx", "pipx run"), _Launcher(_UV_OPTIONS)),
    **dict.fromkeys(("conda run", "mamba run", "micromamba run"), _Launcher("-n --name -p --prefix --cwd")),
    **dict.fromkeys(("sudo", "doas"), _Launcher("-u -g -C -D -h -p --user --group")),
    "env": _Launcher("-u -C --unset --chdir"),
    "time": _Launcher("-f -o"),
    "nice": _Launcher("-n"),
    "timeout": _Launcher("-k -s --kill-after --signal", operands=1),
    "flock": _Launcher("-w", operands=1),
    "watch": _Launcher("-n"),
    "xargs": _Launcher("-I -n -P -L -d -a -E -s"),
    "npx": _Launcher("-p --package"),
    "coverage run": _Launcher("--source --rcfile"),
    # An interpreter runs its module or its script.
    "python": _Launcher("-W -X"),
    **dict.fromkeys(("node", "ruby", "perl", "tsx"), _Launcher("-r --require -I")),
    **dict.fromkeys(("bash", "sh", "zsh", "dash", "source", "."), _Launcher("-o -O")),
}
# These take a package, which may carry a version: `uvx ruff@0.6`.
_RUN_PACKAGES: Final = ("uvx", "uv tool run", "pipx run", "npx", "bunx", "npm exec", "pnpm dlx", "yarn dlx")
_FIND_ACTIONS: Final = ("-exec", "-execdir")
SHELLS: Final = ("bash", "sh", "zsh", "dash")
_RUNS_NO_PROGRAM: Final = {
    "python": "-c",
    "node": "-e -p --eval",
    "ruby": "-e",
    "perl": "-e -pe -ne",
    "command": "-v -V",
    **dict.fromkeys(SHELLS, "-n -s"),
}


def forms_of(words: Words) -> tuple[Words, ...]:
    forms = [words] if words else []
    while forms and len(forms) < 8 and (inner := _launched(forms[-1])):
        # `uv run train.py` is `python train.py`.
        names_no_interpreter = inner[0].endswith(".py") and program_name(forms[-1][0]) in ("uv", "poetry", "pdm")
        forms.append(("python", *inner) if names_no_interpreter else inner)
    return tuple(forms)


def script_of(words: Words, stdin: str | None) -> str | None:
    """The shell text that `bash -c`, `eval` or a shell that reads its input is given."""
    program = program_name(words[0]) if words else ""
    if program == "eval":
        return " ".join(words[1:])
    if program == "trap" and len(words) > 2 and not words[1].startswith("-"):
        return words[1]
    if program == "watch" and " " in words[-1]:
        return words[-1]
    if program == "find" and sum(word in _FIND_ACTIONS for word in words) > 1:
        actions = re.split(r" -exec(?:dir)? ", shlex.join(words))[1:]
        return "\n".join(action.replace("';'", "").removesuffix("+") for action in actions)
    if program in ("su", "flock") and "-c" in words[:-1]:
        at = words.index("-c")
        # In `flock LOCK pytest -c FILE`, the option is pytest's.
        is_own = program == "su" or sum(not re.fullmatch(r"-.*|[\d.]+", word) for word in words[1:at]) < 2
        return words[at + 1] if is_own else None
    return _script_of_shell(words[1:], stdin) if program in SHELLS else None


def _script_of_shell(args: Words, stdin: str | None) -> str | None:
    """A shell's options end at its first operand: in `bash run.sh -c FILE`, the option is the script's."""
    letters, takes_value = "", False
    for word, following in pairwise((*args, "")):
        if takes_value:
            takes_value = False
        elif re.fullmatch(r"[-+][a-zA-Z]+", word):
            letters, takes_value = letters + word, word.endswith(("o", "O"))
        elif word.startswith("-"):
            takes_value = word in ("--rcfile", "--init-file")
        elif "c" in letters:
            return word
        elif word != UNKNOWN or not following.startswith("-"):  # A variable may hold more options.
            return stdin if "s" in letters else None
    return None if "c" in letters else stdin


def _launched(words: Words) -> Words:
    program = program_name(words[0])
    if program == "find" and len(actions := [word for word in words if word in _FIND_ACTIONS]) == 1:
        return tuple(word for word in words[words.index(actions[0]) + 1 :] if word not in (";", "+"))
    if program == "mise" and words[1:2] in (("exec",), ("x",)) and "--" in words:
        return words[words.index("--") + 1 :]
    if program in ("uv", "poetry") and words[1:2] in (("--directory",), ("--project",), ("-C",)):
        words = (words[0], *words[3:])
    if program == "python" and len(words) > 1 and re.fullmatch(r"-m\w[\w.]*", words[1]):
        return (words[1][2:], *words[2:])
    at = 1 if program in _LAUNCHERS else 3 if words[1:2] == ("tool",) else 2
    name = " ".join((program, *words[1:at]))
    launcher = _LAUNCHERS.get(name)
    if launcher is None or script_of(words, None) is not None:
        return ()
    operands = launcher.operands
    for _ in words:
        word = words[at] if at < len(words) else "-"
        if word == "-" or word in _RUNS_NO_PROGRAM.get(program, "").split():
            break
        if word.startswith("-") or re.match(r"\w+=(?!=)", word):
            # In `bash -euo pipefail`, the last letter takes the value.
            option = f"-{word[-1]}" if program in SHELLS and not word.startswith("--") else word
            at += 1 + (option in launcher.takes_value.split())
        elif operands:
            at, operands = at + 1, operands - 1
        else:
            return (re.sub(r"(?<=\w)(?:@|==)[^/]*$", "", word) if name in _RUN_PACKAGES else word, *words[at + 1 :])
    return ()
