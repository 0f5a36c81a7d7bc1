"""`skillcheck lint`."""

from collections import Counter
from pathlib import Path

import click

from skillspec.cli import options
from skillspec.cli.output import refuse_to_overwrite, wants_colour, write
from skillspec.lint import Linted, lint_paths
from skillspec.report import REPORT_VERSION
from skillspec.reporters.escape import printable
from skillspec.reporters.json_report import to_json
from skillspec.reporters.text import finding_lines, paint
from skillspec.skills import skills_named_by
from skillspec.wording import plural


@click.command("lint")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.PATH)
@click.option("--fix", is_flag=True, help="Make the edits that are safe, and say which.")
@options.select
@options.ignore
@click.option("--exclude", metavar="GLOB", multiple=True, help="Pass over the skills that match; repeatable.")
@click.option("--format", type=click.Choice(["text", "json"]), default="text", help="How to print the findings.")
@options.allow_none
@options.output
def command(
    paths: tuple[Path, ...],
    fix: bool,
    select: list[str],
    ignore: list[str],
    exclude: tuple[str, ...],
    format: str,
    allow_none: bool,
    output: Path | None,
) -> int:
    """Lint skills. PATH is a SKILL.md, any other file of a skill, a skill's folder, or a folder of skills."""
    if allow_none and not skills_named_by(paths):
        return 0
    refuse_to_overwrite(output, paths)
    linted = lint_paths(paths, fix=fix, select=select, ignore=ignore, exclude=exclude)
    refuse_to_overwrite(output, linted.files)
    if format == "json":
        report = {"version": REPORT_VERSION, "findings": linted.findings}
        write(to_json(report | {"fixed": linted.fixed} if fix else report), output)
    else:
        write(_text(linted, wants_colour(output)), output)
    return linted.exit_status


def _text(linted: Linted, colour: bool) -> str:
    lines = [printable(f"{each.file}:{each.line}: fixed {each.rule}: {each.message}") for each in linted.fixed]
    if lines:
        lines.append("")
    for finding in linted.findings:
        lines += (*finding_lines(finding, colour), "")
    counts = Counter(finding.severity for finding in linted.findings)
    summary = f"Linted {plural(len(linted.files), 'skill')}: {plural(counts['error'], 'error')}, "
    summary += f"{plural(counts['warning'], 'warning')}, {counts['info']:,} info"
    if linted.fixed:
        summary += f"; fixed {len(linted.fixed):,}"
    if linted.fixable:
        summary += f"; --fix would fix {linted.fixable:,}"
    style = "error" if counts["error"] else "warning" if counts["warning"] else "good"
    return "\n".join([*lines, paint(summary, style, colour)]) + "\n"
