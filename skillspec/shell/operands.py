"""The files that a command removes, moves or looks into, beyond those that it plainly writes or prints."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Final, NamedTuple

from skillspec.shell.command import Command, Words

# Each with its options that take a value.
_CHANGE: Final = {"rm": "", "rmdir": "", "unlink": "", "shred": "-n -s", "touch": "-d -r -t", "truncate": "-r -s"}
_MOVE: Final = {"mv": "-t -S --target-directory"}
_COPY: Final = {"cp": _MOVE["mv"], "rsync": "-e --exclude --include", "scp": "-i -o -P"}
_GREP: Final = "-e -f -m -A -B -C --regexp --file --include --exclude --exclude-dir"
_FILTER: Final = dict.fromkeys(("grep", "egrep", "fgrep"), _GREP) | {
    "rg": f"{_GREP} -g -t -T -r --glob --type",
    "awk": "-F -v -f",
    "jq": "-f",
}
_PRINT: Final = dict.fromkeys(("tac", "rev", "strings", "xxd", "od", "hexdump", "base64", "diff"), "") | {
    "cut": "-d -f -c -b",
    "sort": "-o -k -t",
}
_OPTIONS: Final = _CHANGE | _MOVE | _COPY | _FILTER | _PRINT | {"wc": ""}
_SHOW_NO_TEXT: Final = ("--quiet", "--count", "--files", "--files-with-matches", "--files-without-match")


class Use(NamedTuple):
    word: str
    writes: bool
    with_contents: bool = False  # If it is a folder.
    certain: bool = True


def uses_of(command: Command) -> Iterator[Use]:
    """A read is certain only where the file's text is shown: `source .env` may or may not break a ban on reading it."""
    program, args = command.program, command.words[1:]
    if program == "git" and args[:1] in (("rm",), ("mv",)):
        if "--cached" in args or "--dry-run" in args or _has_flag(args, "n"):
            return
        program, args = args[0], args[1:]
    if not command.files_shown():
        yield from (Use(word, False, certain=program in _FILTER or program in _PRINT) for word in command.inputs)
    yield from (Use(form[1], False, certain=False) for form in command.forms if form[0] in ("source", ".") and form[1:])
    if program not in _OPTIONS:
        return
    operands = _operands(args, _OPTIONS[program].split())
    recursive = program == "rg" or "--recursive" in args or _has_flag(args, "rRa" if program in _COPY else "rR")
    if program in _CHANGE:
        yield from (Use(word, True, program == "rmdir" or (program == "rm" and recursive)) for word in operands)
    elif program in _MOVE or program in _COPY:
        names_target = program != "rsync" and (_has_flag(args, "t") or any("--target-dir" in word for word in args))
        target = None if names_target or not operands else operands.pop()
        moves = program in _MOVE
        yield from (Use(word, moves, moves or recursive, certain=moves) for word in operands)
        # With a slash or several sources it is plainly a folder, and the files in it are known to be written.
        if target and len(operands) == 1 and not target.endswith(("/", ".")):
            yield Use(target, True, with_contents=True)
    elif program in _FILTER:
        has_script = not any(word.startswith(("--regexp", "--file=")) or word == "--file" for word in args)
        has_script = has_script and not _has_flag(args, "f" if program in ("awk", "jq") else "ef")
        searches = program not in ("awk", "jq")
        hides_text = searches and (_has_flag(args, "qclL") or any(word in _SHOW_NO_TEXT for word in args))
        files = operands[has_script:] or (["."] if recursive and "grep" in program else [])
        yield from (Use(word, False, searches and recursive, not hides_text) for word in files)
    else:
        yield from (Use(word, False, certain=program in _PRINT) for word in operands)


def _operands(args: Words, take_values: list[str]) -> list[str]:
    end = args.index("--") if "--" in args else len(args)
    words = [word for before, word in pairwise(("", *args[:end])) if word[:1] != "-" and before not in take_values]
    return [word for word in (*words, *args[end + 1 :]) if word]


def _has_flag(args: Words, letters: str) -> bool:
    return any(word[:1] == "-" and word[1:].isalpha() and not set(letters).isdisjoint(word) for word in args)
