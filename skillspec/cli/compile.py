"""`skillcheck compile`."""

import os
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Final

import click
from msgspec.structs import replace

from skillspec.cli import options
from skillspec.cli.output import complain, wants_colour, write
from skillspec.cli.overwriting import refuse_to_overwrite
from skillspec.compiler.duplicates import each_rule_once
from skillspec.compiler.gathering import distinct_files
from skillspec.compiler.instruction_files import instruction_files_named_by
from skillspec.compiler.locks import changes
from skillspec.compiler.project.places import RULE_FILE_NAMES, is_skill_file, project_root
from skillspec.compiler.project.search import find_instruction_files
from skillspec.compiler.skills import load_skill, lock_of, read_spec, skills_named_by
from skillspec.core.errors import EMPTY_FILE, InputError
from skillspec.core.escape import printable
from skillspec.core.files import replace_file
from skillspec.core.json_text import to_json
from skillspec.core.settings import is_bundled_name
from skillspec.core.wording import plural
from skillspec.drafting import spec_text

# Without this, "6 of 6 instructions checked" reads as a promise about the whole file.
_NOT_LISTED: Final = "A sentence that isn't listed above was not read as an instruction, so nothing checks it.\n"


@click.command("compile")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH, callback=options.expand_wildcards)
@options.output_format(["json", "text"], "text is for reading, and json for programs.", default="json")
@click.option("--lock", is_flag=True, help="Write a lock beside each skill and instruction file.")
@click.option("--check", is_flag=True, help="Show how the rules differ from their locks, and exit 1 if they do.")
@options.allow_none
@options.output
def command(
    paths: tuple[Path, ...], format: str, lock: bool, check: bool, allow_none: bool, output: Path | None
) -> int:
    """Show which rules an instruction file or a skill gives.

    With --format text, each instruction is shown with its rule, or with the reason that it has none. The default is
    the spec: the same rules as JSON.

    PATH is a file such as AGENTS.md or SKILL.md, or a folder of them. Default: the project's files.

    A lock is a copy of the spec that you commit, so that a review shows when an edit changes the rules. With --lock
    or --check, PATH may be any file of a skill.
    """
    if lock and check:
        raise InputError("give --lock or --check, not both")
    if not (lock or check):
        return _print_specs(paths, format, output)
    if output:
        raise InputError("--output doesn't go with --lock or --check")
    status = 0
    for file in _files(paths, allow_none=allow_none):
        try:
            status = max(status, _lock(file) if lock else _check(file, needs_lock=not allow_none))
        except InputError as error:
            status = max(status, _report(error, file))
    return status


def _files(paths: Sequence[Path], *, allow_none: bool = False) -> list[Path]:
    if paths:
        files = skills_named_by(paths) + instruction_files_named_by(paths)
        rules = [path for path in paths if path.name in RULE_FILE_NAMES]
        for folder in filter(os.path.isdir, paths):
            rules += [folder / name for name in RULE_FILE_NAMES if os.path.isfile(folder / name)]
    else:
        found = distinct_files(find_instruction_files())
        files = [file for file in found if file.name not in RULE_FILE_NAMES]
        rules = [file for file in found if file.name in RULE_FILE_NAMES]
    # A skillspec.yaml is compiled with the files beside it, if it has any.
    folders = {os.path.abspath(file.parent) for file in files}
    files += [file for file in rules if os.path.abspath(file.parent) not in folders]
    if not files and not allow_none:
        place = paths[0] if paths else project_root()
        raise InputError("no SKILL.md is here, and no instruction file such as AGENTS.md or CLAUDE.md", str(place))
    return files


def _report(error: InputError, file: Path) -> int:
    """Give the exit status. Clients pass over an empty instruction file."""
    is_harmless = error.cause == EMPTY_FILE and not is_skill_file(file)
    complain(str(error), "warning" if is_harmless else "error")
    return 0 if is_harmless else 2


def _print_specs(paths: Sequence[Path], format: str, output: Path | None) -> int:
    """One skill or file gives one spec. A project or a folder gives a list, in which each spec is named by its file."""
    if len(paths) > 1 and format == "json":
        raise InputError("give one skill, or use --lock or --check")
    status, skills = 0, []
    is_one = len(paths) == 1 and not _is_a_collection(paths[0])
    if is_one:
        skills = [load_skill(paths[0])]
    for file in [] if is_one else _files(paths):
        try:
            skill = load_skill(file)
        except InputError as error:
            status = max(status, _report(error, file))
            continue
        skills.append(skill if is_skill_file(file) else skill._replace(spec=replace(skill.spec, name=file.as_posix())))
    if output:
        refuse_to_overwrite(output, [file for skill in skills for file in skill.files])
    specs = [skill.spec for skill in each_rule_once(skills)]
    if format == "json":
        write(to_json(specs[0] if is_one else specs), output)
    else:
        listing = "\n".join(spec_text.render(spec, colour=wants_colour(output)) for spec in specs)
        write(listing + _NOT_LISTED if specs else listing, output)
    return status


def _is_a_collection(path: Path) -> bool:
    if is_bundled_name(path) or not os.path.isdir(path):
        return False
    return not any(skill.parent == path for skill in skills_named_by([path]))


def _lock(skill: Path) -> int:
    spec, lock = load_skill(skill).spec, lock_of(skill)
    refuse_to_overwrite(lock, [skill], "--lock")
    replace_file(lock, to_json(spec).encode())
    write(printable(f"{lock}: locked {plural(len(spec.rules), 'rule')}") + "\n")
    return 0


def _check(skill: Path, *, needs_lock: bool) -> int:
    """A skill always needs its lock. Any other file must at least compile."""
    spec, lock = load_skill(skill).spec, lock_of(skill)
    if not lock.exists():
        if not needs_lock and not is_skill_file(skill):
            return 0
        noun = "skill" if is_skill_file(skill) else "file"
        raise InputError(f"the {noun} has no {lock.name}; write one with `skillcheck compile --lock`", str(skill))
    found = list(changes(read_spec(lock), spec))
    if found:
        lines = [f"{skill} differs from its lock:", *(f"  {change}" for change in found)]
        relock = shlex.join(["skillcheck", "compile", "--lock", skill.as_posix()])
        lines.append(f"  help: if that is meant, run `{relock}`, and commit the lock")
        write("".join(printable(line) + "\n" for line in lines))
    return int(bool(found))
