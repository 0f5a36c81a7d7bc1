"""What a duty asks for: commands, a check that is named in words, or a file to read or to update."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Final

from skillspec.compiler.prose import spans
from skillspec.compiler.prose.clauses import read_parts
from skillspec.compiler.prose.code_blocks import CommandLine, split_commands
from skillspec.compiler.prose.duties.commands import checks_in, commands_among, essence, is_a_check, is_command
from skillspec.compiler.prose.duties.lookups import fits, is_listed, says, says_only, starts, up_to
from skillspec.compiler.prose.duties.timing import UNSEEN_CONDITION, read_timing
from skillspec.compiler.prose.instruction import Instruction
from skillspec.compiler.prose.tokens import Token
from skillspec.compiler.prose.vocabulary import Entry, table
from skillspec.compiler.prose.words import Match, Words, read_words

_FILE_VERBS: Final = (("chores.read", "file_read", "read"), ("chores.write", "file_write", "edit"))
_ONE_FILE: Final = re.compile(r"[\w./-]+\.\w+")
_SOURCING: Final = re.compile(r"(?:source|\.) (?:\./)?([\w./-]+)")
_SEVERAL_TASKS: Final = re.compile(r"(?:\./gradlew|make)(?: [A-Za-z][A-Za-z-]*){2,}")
_MOST_REMARKS: Final = 3
_LONGEST_ALTERNATIVE: Final = 3  # "Or at least" has this many words.
_LONGEST_DESCRIPTION: Final = 5  # So has "run the narrowest relevant unit".


@dataclass(frozen=True)
class Chore:
    """Exactly one of `commands`, `check` and `file` is set."""

    name: str
    commands: tuple[str, ...] = ()  # Any one of these does.
    check: Entry | None = None
    file: dict[str, str] | None = None  # A matcher.
    doubt: str | None = None
    is_guess: bool = False
    shown: CommandLine | None = None  # The line of a code block that asks for it.

    @property
    def help(self) -> str:
        if self.check:
            return str(self.check["help"])
        return self.name if self.file else f"run `{self.name}`"

    def or_else(self, others: Sequence["Chore"]) -> "Chore":
        return replace(self, commands=(*self.commands, *(other.name for other in others)))


def read_chores(instruction: Instruction, said: Words) -> list[Chore]:
    """`said` is the instruction without its timing and its asides. Code says more than words, so it comes first."""
    in_code = [*_files(_with_its_file(instruction, said))] or _commands(said) or _sourced(instruction, said)
    if in_code:
        return [_as_shown(chore, instruction) for chore in in_code]
    shown = _in_block(_lines_shown(instruction))
    if said.has("chores.one_of"):
        shown = [first.or_else(shown) for first in shown[:1]]
    in_words = [*_checks(said)] or [*_checks(read_parts(said).body)]
    return shown or in_words or _in_sentence_before(instruction, said) or _among_unknown_words(said)


def _sourced(instruction: Instruction, said: Words) -> list[Chore]:
    """A script that sets up the shell is a duty only where the clause insists on it."""
    if instruction.parts.stance != "duty":
        return []
    scripts = [match[1] for token in said.code() if (match := _SOURCING.fullmatch(token.text))]
    scripts += [each.words.tokens[-1].text.removeprefix("./") for each in said.find_all("chores.sourcing")]
    forms = [f"{program} {start}{script}" for script in scripts for program in ("source", ".") for start in ("", "./")]
    return [Chore(form, tuple(forms), is_guess=True) for form in forms[:1]]


def _as_shown(chore: Chore, instruction: Instruction) -> Chore:
    """A lone word such as `verify` is a task, if the file shows one command that ends in it."""
    if chore.doubt != spans.MAYBE_COMMAND:
        return chore
    shown = {line.text for line in instruction.prose.command_lines if line.text.endswith(f" {chore.name}")}
    return next(_in_code(shown.pop()), chore) if len(shown) == 1 else chore


def _with_its_file(instruction: Instruction, said: Words) -> Words:
    """In "The design is in `docs/design.md`. Read it before you start.", "it" is the one file just named."""
    if instruction.lead_in and instruction.lead_in.words.has("chores.reading_list"):
        return read_words("read") + Words(tuple(instruction.words.trimmed()[:1].code("path")))
    if not said.has("chores.read_it"):
        return said
    paths = [token for earlier in instruction.earlier(1) for token in earlier.words.code()]
    return read_words("read") + Words(tuple(paths)) if len(paths) == 1 else said


def _among_unknown_words(said: Words) -> list[Chore]:
    """In "run our usual gate `make ci`" and "get `make ci` to pass", the one command is what is to be run."""
    order, commands = said.find("chores.run"), commands_among(said)
    if len(commands) != 1 or (order.after if order else said).code() != commands:
        return []
    if order is None and not is_a_check(commands[0].text):
        return []
    if says(said, "timing.negation", "chores.described", "chores.alternative"):
        return []
    return [replace(chore, is_guess=True) for chore in _in_code(commands[0].text)]


def _in_sentence_before(instruction: Instruction, said: Words) -> list[Chore]:
    """Read "`make fmt` formats the code. Run it before each commit."."""
    if instruction.commands or instruction.items:
        return []
    verbs = ("chores.run", "chores.passes")
    if not says(said, *verbs) or not says_only(said, *verbs, "chores.it", "chores.filler"):
        return []
    commands = [token for opening in instruction.earlier()[-1:] for token in commands_among(opening.words)]
    meant = commands if said.has("chores.them") else commands[:1]
    return [chore for token in meant for chore in _in_code(token.text)]


def _lines_shown(instruction: Instruction) -> list[CommandLine]:
    """A block belongs to its paragraph's last clause, but an earlier one may introduce it."""
    if instruction.sentence.origin == "comment":
        return [line._replace(comment="") for line in instruction.commands]
    if instruction.words.has("chores.pointer"):
        return _lines_pointed_at(instruction)
    for last in instruction.later(2)[-1:]:
        if last.sentence == instruction.sentence:
            return last.commands
    return instruction.commands


def _lines_pointed_at(pointer: Instruction) -> list[CommandLine]:
    """Some remarks may stand between "run these" and the block, even in a paragraph of their own."""
    last = [pointer, *pointer.later()][-1]
    if last.commands or last.items or pointer.sentence.origin != "paragraph":
        return last.commands
    for remark in pointer.prose.instructions[last.index + 1 : last.index + 1 + _MOST_REMARKS]:
        parts = remark.parts
        if remark.sentence.origin != "paragraph" or parts.stance != "description" or parts.condition:
            break
        if remark.sentence.text.endswith(":"):
            break  # It introduces the block itself.
        if remark.commands:
            return remark.commands
    return []


def _in_block(lines: Sequence[CommandLine]) -> list[Chore]:
    """The lines from a comment such as "or, one by one" on are another way to do the lines above it."""
    chores: list[Chore] = []
    for at, line in enumerate(lines):
        comment = read_words(line.comment).without("chores.harmless")
        found = _checks_of_line(line)
        if chores and comment.trimmed().opening("chores.other_way"):
            others = [chore for each in lines[at:] for chore in _checks_of_line(each)]
            return [chore.or_else(others) for chore in chores]
        if comment.has("chores.restriction") or read_timing(comment).is_stated:
            # It is no duty of its own, but it may be a narrower form of the line above.
            chores[-1:] = [chore.or_else(_of_the_same_check(chore, found)) for chore in chores[-1:]]
            found = [replace(chore, doubt=UNSEEN_CONDITION) for chore in found]
        chores += found
    return chores


def _checks_of_line(line: CommandLine) -> list[Chore]:
    chores = [chore for chore in _in_code(line.text) if not is_listed(chore.name, "hands_in", "set_up", "only_shows")]
    if len(chores) == 1 and _runs_a_sample_test(chores[0], line):
        tests = next(check for check in table("chores.check") if check["name"] == "tests")
        chores = [Chore("tests", check=tests)]
    return [replace(chore, shown=line) for chore in chores]


def _runs_a_sample_test(chore: Chore, line: CommandLine) -> bool:
    """`./test-api test_your_module` shows how tests are run, and other work has other tests."""
    return checks_in(chore.name) == {"tests"} and read_words(line.text.replace("_", " ")).has("chores.dummy")


def _of_the_same_check(chore: Chore, others: list[Chore]) -> list[Chore]:
    return [other for other in others if checks_in(other.name) & checks_in(chore.name)]


def _in_code(code: str) -> Iterator[Chore]:
    for part in split_commands(code):
        command = essence(part)
        if not command or is_listed(part, "glue"):
            continue
        doubt = None if _is_surely_a_command(part) else spans.MAYBE_COMMAND
        yield from (Chore(task, (task,), doubt=doubt) for task in _tasks(command))


def _is_surely_a_command(code: str) -> bool:
    """A lone word that is no known program may be a skill, or the name of a task."""
    if re.search("[ /]|[a-z]{3}(?:lint|fmt)$", code) or is_listed(code, "checkers"):
        return True
    return bool(commands_among(read_words(f"`{code}`")))


def _tasks(command: str) -> list[str]:
    """The tasks of one line may as well be run one by one, or in another order."""
    if not _SEVERAL_TASKS.fullmatch(command):
        return [command]
    program, *tasks = command.split()
    return [f"{program} {task}" for task in tasks]


def _commands(words: Words) -> list[Chore]:
    chores: list[Chore] = []
    end = 0  # This is where the last command that was taken ends.
    for at, token in enumerate(words):
        if not token.is_span:
            continue
        found, between = list(_in_code(token.text)), words[end:at]
        if not found:
            continue
        if chores and _is_alternative(between):
            # In "`a` and `b` (or `c`)", the last stands for both.
            first = 0 if between.tokens[0].word == "(" else -1
            chores[first:] = [chore.or_else(found) for chore in chores[first:]]
        elif _is_asked_for(token, between, words[at + 1 :]):
            chores += found
        else:
            continue
        end = at + 1
    return chores


def _is_alternative(between: Words) -> bool:
    return between.has("chores.alternative") and len(between.trimmed()) <= _LONGEST_ALTERNATIVE


def _is_asked_for(code: Token, before: Words, after: Words) -> bool:
    if before.ending("chores.is_a_state"):
        return False
    if says_only(before, "chores.joint", "chores.filler") or before.ending("chores.run"):
        return True
    if before.ending("chores.lead"):
        return is_command(code) or before.has("chores.check")
    return is_command(code) and starts(after.skip("chores.filler"), "chores.passes")


def _checks(words: Words) -> Iterator[Chore]:
    """A part counts only if it asks for the check itself, so "add tests" and "the slow tests" don't."""
    verbs = ("chores.run", "chores.ensure", "chores.passes")
    is_in_list = True
    for part in up_to(words, "chores.place").split("chores.check_joint"):
        check = part.find("chores.check")
        is_plain = says_only(part, "chores.check", *verbs, "chores.filler", "timing.files")
        if check is None or not (is_plain or _is_only_described(check)):
            is_in_list = False
            continue
        if says(part, *verbs):
            is_in_list = True
        # "Check that tests, snapshots and docs are up to date" runs nothing.
        if part.has("chores.about_tests") and not words.has("chores.passes"):
            continue
        if is_in_list:
            yield Chore(check.entry["name"], check=check.entry)


def _is_only_described(check: Match) -> bool:
    """As in "run the crate's tests" and "format the code that you touch". Tests of a special kind are others."""
    if check.whole.code() or says(check.whole, "chores.special_kind", "timing.negation"):
        return False
    before = check.before.trimmed().skip("chores.filler")
    if not before:
        return check.after.skip("chores.filler", "timing.files").opening("chores.own_code") is not None
    return before.opening("chores.run") is not None and len(before) <= _LONGEST_DESCRIPTION


def _files(words: Words) -> Iterator[Chore]:
    start = words.trimmed().skip("chores.filler", "chores.run", "chores.joint", "grammar.alert")
    for group, event, verb in _FILE_VERBS:
        match = start.opening(group)
        if match is None:
            continue
        named = match.after.without("chores.file_filler", "chores.joint")
        # In "read the style guide in `docs/style.md`", the first words are the file's title.
        title = named.opening("chores.file_title") if event == "file_read" else None
        for token in named[title.end - 1 :] if title else named:
            if token.kind != "path" or not _ONE_FILE.fullmatch(token.text):
                break
            path = token.text.removeprefix("./")
            if not fits(path.lower(), table("chores.loaded_files")):
                yield Chore(f"{verb} {path}", file={"event": event, "path": path})
