"""`skillcheck check`."""

from pathlib import Path

import click

from skillspec.checker import Reading, check_paths
from skillspec.cli import options
from skillspec.cli.output import complain, refuse_to_overwrite, wants_colour, write
from skillspec.plan import make_plan
from skillspec.report import Report


@click.command("check")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=options.PATH)
@options.skill
@options.select
@options.ignore
@options.require
@click.option("--live/--no-live", help="The run is still going, so an open duty is undecided and not a breach.")
@options.input_format
@options.transcripts
@click.option("--exclude", metavar="GLOB", multiple=True, help="Pass over the paths that match; repeatable.")
@click.option("--format", type=click.Choice(["text", "json"]), default="text", help="How to print the report.")
@options.output
@options.config
def command(
    paths: tuple[Path, ...],
    skill: tuple[Path, ...],
    select: list[str],
    ignore: list[str],
    require: list[str],
    live: bool,
    input_format: str | None,
    transcripts: Path | None,
    exclude: tuple[str, ...],
    format: str,
    output: Path | None,
) -> int:
    """Check traces, task directories, folders of either, or - for standard input."""
    plan = make_plan(skill, select, ignore, require)
    refuse_to_overwrite(output, [*paths, *skill])
    report = check_paths(paths, plan, Reading(live, input_format, transcripts, exclude))
    if report.traces:
        write(_render(report, format, wants_colour(output)), output)
    for error in report.errors:
        complain(error.message)
    return report.exit_status


def _render(report: Report, format: str, colour: bool) -> str:
    if format == "json":
        from skillspec.reporters.json_report import to_json

        return to_json(report)
    from skillspec.reporters.text import render

    return render(report, colour=colour)
