"""`skillcheck lint`."""

import os
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click

from skillspec.cli import options
from skillspec.cli.output import wants_colour, write
from skillspec.cli.overwriting import ReportCommand, refuse_to_overwrite
from skillspec.compiler.instruction_files import instruction_files_named_by
from skillspec.compiler.project.places import is_skill_file, project_root
from skillspec.compiler.skills import skill_files, skills_named_by
from skillspec.core.escape import printable
from skillspec.core.files import relative_path
from skillspec.core.json_text import to_json
from skillspec.core.report import REPORT_VERSION
from skillspec.core.wording import plural
from skillspec.lint import Linted, lint_paths
from skillspec.reporters.text import finding_lines, paint

_FORMATS = ("text", "json", "junit", "sarif", "github")


@click.command("lint", cls=ReportCommand)
@click.argument("paths", metavar="[PATH]...", nargs=-1, type=options.PATH, callback=options.expand_wildcards)
@click.option("--fix", is_flag=True, help="Make the edits that are safe, and say which.")
@options.select
@options.ignore
@options.strict
@click.option("--exclude", metavar="GLOB", multiple=True, help="Skip the files that match; repeatable.")
@options.output_format(_FORMATS, "How to print the findings.")
@options.allow_none
@options.output
def command(
    paths: tuple[Path, ...],
    fix: bool,
    select: list[str],
    ignore: list[str],
    strict: bool,
    exclude: tuple[str, ...],
    format: str,
    allow_none: bool,
    output: Path | None,
) -> int:
    """Find mistakes in instruction files and skills.

    It looks for broken links, bad frontmatter, rules that contradict each other, and the like. It reads no trace.

    PATH is an instruction file such as AGENTS.md, any file of a skill, or a folder that holds some. Default: the
    project.

    Exit status: 0 no error was found, 1 there is an error, 2 the input can't be used.
    """
    paths = paths or (Path(relative_path(project_root())),)
    if allow_none and not skills_named_by(paths) and not instruction_files_named_by(paths):
        return 0
    refuse_to_overwrite(output, paths)
    linted = lint_paths(paths, fix=fix, select=select, ignore=ignore, exclude=exclude)
    if strict:
        from skillspec.checking.pipeline import warnings_as_errors

        linted = replace(linted, findings=warnings_as_errors(linted.findings))
    if output and os.path.isfile(output):
        refuse_to_overwrite(output, [file for skill in linted.files for file in skill_files(skill)])
    write(_render(linted, format, fix, wants_colour(output)), output)
    return linted.exit_status


def _render(linted: Linted, format: str, fix: bool, colour: bool) -> str:
    if format == "json":
        report = {"version": REPORT_VERSION, "findings": linted.findings}
        return to_json(report | {"fixed": linted.fixed} if fix else report)
    if format == "junit":
        from skillspec.reporters import junit

        return junit.render_lint(linted.findings, map(str, linted.files))
    if format == "sarif":
        from skillspec.reporters import sarif

        return sarif.render_lint(linted.findings, linted.exit_status)
    if format == "github":
        from skillspec.reporters import github

        return github.render_lint(linted.findings, _summary(linted))
    return _text(linted, colour)


def _text(linted: Linted, colour: bool) -> str:
    lines = [printable(f"{each.file}:{each.line}: fixed {each.rule}: {each.message}") for each in linted.fixed]
    if lines:
        lines.append("")
    for finding in linted.findings:
        lines += (*finding_lines(finding, colour), "")
    severities = {finding.severity for finding in linted.findings}
    style = next((severity for severity in ("error", "warning") if severity in severities), "good")
    return "\n".join([*lines, paint(_summary(linted), style, colour)]) + "\n"


def _what_was_linted(files: list[Path]) -> str:
    nouns = Counter("skill" if is_skill_file(file) else "instruction file" for file in files)
    return " and ".join(plural(count, noun) for noun, count in nouns.items()) or "0 files"


def _summary(linted: Linted) -> str:
    counts = Counter(finding.severity for finding in linted.findings)
    summary = f"Linted {_what_was_linted(linted.files)}: {plural(counts['error'], 'error')}, "
    summary += f"{plural(counts['warning'], 'warning')}, {counts['info']:,} info"
    if linted.fixed:
        summary += f"; fixed {len(linted.fixed):,}"
    if linted.fixable:
        summary += f"; --fix would fix {linted.fixable:,}"
    return summary
