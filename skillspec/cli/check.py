"""`skillcheck check`."""

import os
from pathlib import Path

import click

from skillspec.checking.defaults import choose_plan, is_one_native_trace
from skillspec.checking.pipeline import Reading, check_paths
from skillspec.cli import options
from skillspec.cli.output import complain, progress_bar, wants_colour, write
from skillspec.cli.overwriting import ReportCommand, refuse_to_overwrite
from skillspec.core.errors import InputError
from skillspec.reporters.formats import REPORTERS, verbose_text


@click.command("check", cls=ReportCommand)
@options.paths("PATH...")
@options.skill
@options.select
@options.ignore
@options.require
@options.strict
@click.option(
    "--live/--no-live", help="The agent is still working, so what it has yet to do is unknown, and not a failure."
)
@options.allow_missing_subagents
@options.input_format
@options.transcripts
@click.option("--exclude", metavar="GLOB", multiple=True, help="Skip the paths that match; repeatable.")
@click.option(
    "--baseline", type=options.PATH, help="Accept the findings that this file lists, and fail only on new ones."
)
@click.option("--update-baseline", is_flag=True, help="Write the present findings to the --baseline file.")
@click.option("--verbose", "-v", is_flag=True, help="List every rule's verdict, and every reason for an unknown one.")
@options.output_format(REPORTERS, "How to print the report.")
@options.output
@options.config
def command(
    paths: tuple[Path, ...],
    skill: tuple[Path, ...],
    select: list[str],
    ignore: list[str],
    require: list[str],
    strict: bool,
    live: bool,
    allow_missing_subagents: bool,
    input_format: str | None,
    transcripts: Path | None,
    exclude: tuple[str, ...],
    baseline: Path | None,
    update_baseline: bool,
    verbose: bool,
    format: str,
    output: Path | None,
) -> int:
    """Check one or more traces against the rules.

    PATH is an agent's transcript, another trace, a task directory (which has state/ and logs/), a folder of these, or
    - for standard input. Claude Code keeps its transcripts in ~/.claude/projects, and Codex in ~/.codex/sessions.

    Run it in the project's folder, where it finds AGENTS.md, CLAUDE.md and other instruction files. It also applies
    the built-in conduct rules, which warn of loops, false claims and the like. `skillcheck rules` lists them all.

    Exit status: 0 no error was found, 1 a rule failed, 2 the input can't be used, 3 the verdict is unknown, because
    no rule could be decided or a --require rule is unknown.
    """
    is_native = not skill and is_one_native_trace(paths)
    plan = choose_plan(
        skill,
        select,
        ignore,
        require,
        strict=strict,
        allows_missing_subagents=allow_missing_subagents,
        is_native=is_native,
    )
    if update_baseline and not baseline:
        raise InputError("--update-baseline needs --baseline FILE")
    if output:
        refuse_to_overwrite(output, [*paths, *plan.skill_files, baseline])
    if baseline and update_baseline and not os.path.exists(baseline):  # One that exists must read as a baseline.
        refuse_to_overwrite(baseline, [*paths, *plan.skill_files], "--update-baseline")
    written = [path for path in (output, baseline) if path]
    reading = Reading(live, input_format, transcripts, exclude, timeline=format == "html", written=written)
    report = check_paths(paths, plan, reading, progress_bar)
    refuse_to_overwrite(output, (path for trace in report.traces for path in (trace.path, *(trace.transcripts or ()))))
    if baseline and report.traces:
        from skillspec.checking.baseline import apply_baseline

        apply_baseline(report, plan, baseline, update=update_baseline)
    if report.traces or output:
        reporter = verbose_text if verbose and format == "text" else REPORTERS[format]
        write(reporter(report, wants_colour(output)), output)
    for error in report.errors:
        complain(error.message)
    return report.exit_status
