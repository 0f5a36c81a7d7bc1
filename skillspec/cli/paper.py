"""`skillcheck paper`."""

from pathlib import Path

import click

from skillspec.cli import options
from skillspec.cli.output import wants_colour, write
from skillspec.core.files import reading
from skillspec.core.wording import names_in
from skillspec.paper.settings import PRESETS


@click.command("paper")
@click.argument("path", metavar="DIR", type=options.PATH)
@click.option(
    "--gate",
    metavar="NAMES",
    multiple=True,
    help="Run only these gates; repeatable. They are literature, experiment, structure, figures, claims and final.",
)
@click.option("--preset", type=click.Choice(list(PRESETS)), help="The thresholds that DIR/paper.toml starts from.")
@click.option(
    "--citations", type=options.PATH, help="A saved `cite --format json` report. Default: DIR/citations.json."
)
@click.option("--reviews", type=options.PATH, help="Reviews, or a trace that holds them. Default: DIR/reviews.jsonl.")
@click.option("--trace", type=options.PATH, help="Also record each result in this trace, as a `gate` event.")
@options.output_format(["text", "json"], "How to print the report.")
def command(
    path: Path,
    gate: tuple[str, ...],
    preset: str | None,
    citations: Path | None,
    reviews: Path | None,
    trace: Path | None,
    format: str,
) -> int:
    """Check whether a LaTeX paper is ready, by a set of quality gates.

    A gate is a group of checks, such as those on the literature or on the figures. DIR is the paper's folder, or its
    main .tex file. A paper.toml in that folder sets the thresholds.

    Exit status: 0 every gate passes, 1 one fails, 2 the input can't be used, 3 one is unknown.
    """
    from skillspec.core.json_text import to_json
    from skillspec.paper.gates import gate_events, run_gates
    from skillspec.paper.text import render
    from skillspec.readers.native.emitting import append

    with reading(path):
        report = run_gates(path, names_in(gate), preset=preset, citations=citations, reviews=reviews)
    write(to_json(report) if format == "json" else render(report, colour=wants_colour()))
    if trace:
        for event in gate_events(report):
            append(trace, event)
    return report.exit_status
