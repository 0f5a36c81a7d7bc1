"""A command's options and operands, for the programs whose options we know."""

from functools import lru_cache
from typing import Final

from msgspec import Struct

from skillspec.shell.command import Command, Words, past_options
from skillspec.shell.long_options import GIT_TAKES_VALUE

# These options of each git subcommand are followed by a value.
_GIT_VALUES: Final = {
    "commit": (
        "-m -F -C -c -t --message --file --reuse-message --reedit-message --template --author --date --cleanup"
        " --trailer --fixup --squash --pathspec-from-file"
    ),
    "tag": "-m -F -u --message --file --local-user --cleanup --trailer",
    "merge": "-m -F -s -X --message --file --strategy --strategy-option",
    "checkout": "-b -B --orphan",
    "switch": "-c -C --create --force-create --orphan",
    "branch": "-u --set-upstream-to --sort --format",
    "worktree": "-b -B --reason",
    "push": "-o --push-option --repo --receive-pack --exec",
    "restore": "-s --source",
    "stash": "-m --message",
    "init": "-b --initial-branch --template --separate-git-dir",
    "clone": "-b -o -c -j -u --branch --origin --config --depth --jobs --reference --filter --template",
    **dict.fromkeys(("log", "show", "diff"), "-n -S -G -L --grep --author --since --until"),
    "grep": "-e -f -A -B -C",
}


class Arguments(Struct, frozen=True):
    options: tuple[tuple[str, str], ...]  # Each has its value, or an empty one.
    operands: Words
    after_dashes: Words | None = None  # The operands that follow `--`, if it is there.

    def has(self, *names: str) -> bool:
        return any(name in names for name, _ in self.options)

    def values(self, *names: str) -> list[str]:
        return [value for name, value in self.options if name in names]


def arguments_of(args: Words, take_values: str) -> Arguments:
    """Split the words as getopt does: `-am x` and `-amx` are `-a` and `-m x`."""
    valued = take_values.split()
    options: list[tuple[str, str]] = []
    operands: list[str] = []
    words = iter(args)
    for word in words:
        name, equals, value = word.partition("=")
        if word == "--":
            rest = tuple(words)
            return Arguments(tuple(options), (*operands, *rest), rest)
        if word == "-" or not word.startswith("-"):
            operands.append(word)
        elif word.startswith("--") or name in valued:
            options.append((name, next(words, "") if name in valued and not equals else value))
        else:
            for end, letter in enumerate(word[1:], start=2):
                if f"-{letter}" in valued:
                    options.append((f"-{letter}", word[end:] or next(words, "")))
                    break
                options.append((f"-{letter}", ""))
    return Arguments(tuple(options), tuple(operands))


@lru_cache(maxsize=64)  # Each fact asks about the same command in turn.
def git_call(command: Command) -> tuple[str, Arguments]:
    """The subcommand and its arguments. The subcommand is empty if this is not git."""
    words = command.resolved.words
    rest = past_options(words[1:], GIT_TAKES_VALUE) if command.program == "git" else ()
    if not rest:
        return "", Arguments((), ())
    return rest[0], arguments_of(rest[1:], _GIT_VALUES.get(rest[0], ""))
