"""`skillcheck draft`."""

import os
from importlib.resources import files
from pathlib import Path
from typing import Final

import click

from skillspec.cli import options
from skillspec.cli.output import write
from skillspec.cli.overwriting import refuse_to_overwrite
from skillspec.compiler.gathering import distinct_files
from skillspec.compiler.instruction_files import instruction_files_named_by
from skillspec.compiler.project.places import is_instruction_file, is_skill_file
from skillspec.compiler.project.search import find_instruction_files
from skillspec.compiler.rule_blocks import rule_files
from skillspec.compiler.skills import looks_like_json, skill_files, skills_named_by
from skillspec.compiler.spec_cache import compiled
from skillspec.core.errors import EMPTY_FILE, InputError
from skillspec.core.escape import printable
from skillspec.drafting.brief import write_brief

_SKILL_NAME: Final = "skillcheck-draft"


@click.command("draft")
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH, callback=options.expand_wildcards)
@click.option(
    "--install-skill",
    "skills_folder",
    metavar="FOLDER",
    type=options.PATH,
    help="Instead, add a skill that does this to a folder of skills, such as .claude/skills or .agents/skills.",
)
@options.output
def command(paths: tuple[Path, ...], skills_folder: Path | None, output: Path | None) -> int:
    """Print a brief that has your agent write the missing rules.

    Some instructions give no rule by themselves. Save the brief with -o brief.md, and ask your agent to follow it.
    The agent writes rules with examples, which `skillcheck test` then checks. skillcheck itself calls no model.

    PATH is an instruction file, a skill, or a folder of them. Default: the project's instruction files, or its skills
    if it has no others.
    """
    if skills_folder:
        if paths or output:
            raise InputError("--install-skill doesn't go with a path or --output")
        return _install_skill(skills_folder)
    chosen = [file for path in paths for file in _files_named_by(path)] if paths else _files_of_project()
    if output:
        refuse_to_overwrite(output, [read for file in chosen for read in skill_files(file)])
    write(write_brief(chosen), output)
    return 0


def _files_of_project() -> list[Path]:
    found = [file for file in distinct_files(find_instruction_files()) if compiled(file).error[0] != EMPTY_FILE]
    # Installed skills are mostly other people's, and would bury the project's own instructions.
    chosen = list(filter(is_instruction_file, found)) or list(filter(is_skill_file, found))
    if not chosen:
        raise InputError("this project has no AGENTS.md, CLAUDE.md or other instruction file; name one")
    return chosen


def _files_named_by(path: Path) -> list[Path]:
    if not os.path.isdir(path):
        if looks_like_json(path) or path in rule_files(path.parent):
            raise InputError("this holds no prose; name an instruction file, such as AGENTS.md", str(path))
        return [path]
    found = instruction_files_named_by([path]) + skills_named_by([path])
    if not found:
        raise InputError("the folder has no instruction file or skill", str(path))
    return found


def _install_skill(folder: Path) -> int:
    text = files("skillspec.drafting").joinpath(_SKILL_NAME, "SKILL.md").read_bytes()
    target = folder / _SKILL_NAME / "SKILL.md"
    try:
        if os.path.lexists(target) and target.read_bytes() != text:
            raise InputError("a different skill is here; remove it to install this one", str(target))
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(text)
    except OSError as error:
        raise InputError(f"can't be written: {error.strerror}", str(target)) from None
    write(printable(f"Installed {target}. Ask your agent to draft skillcheck rules.") + "\n")
    return 0
