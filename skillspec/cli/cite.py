"""`skillcheck cite`."""

import os
import sys
from collections.abc import Callable
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Final

import click

from skillspec.citations.bibliography import Entry, read_bibliography
from skillspec.citations.checking import check_entries
from skillspec.citations.index import Index
from skillspec.citations.results import Result, Results, exit_status, outcome_lists, text_lines
from skillspec.cli import options
from skillspec.cli.output import complain, progress_bar, write
from skillspec.cli.overwriting import ReportCommand, refuse_to_overwrite
from skillspec.core.errors import InputError
from skillspec.core.json_text import to_json
from skillspec.readers.native.emitting import append

# Never flags: a command line is visible to other users, and ends up in transcripts.
_KEYS: Final = {"openalex": "OPENALEX_API_KEY", "semantic_scholar": "SEMANTIC_SCHOLAR_API_KEY"}


def _url_option(service: str, default: str) -> Callable[[Any], Any]:
    variable = f"SKILLSPEC_{service.upper().replace('-', '_')}_URL"
    return click.option(
        f"--{service}-url", metavar="URL", default=default, envvar=variable, show_default=True, show_envvar=True
    )


@click.command("cite", cls=ReportCommand)
@options.paths("FILE.bib...")
@click.option("--offline", is_flag=True, help="Use no network. This needs --index.")
@click.option(
    "--index",
    type=options.PATH,
    multiple=True,
    callback=options.expand_wildcards,
    help="Look references up in this file of known papers first, such as a .bib that you trust; repeatable.",
)
@click.option(
    "--trace", type=options.PATH, help="Also record the result in this trace, as a `citations_checked` event."
)
@options.output_format(["text", "json"], "How to print the results.")
@options.output
@click.option(
    "--cache-dir",
    type=options.PATH,
    envvar="SKILLSPEC_CACHE_DIR",
    show_envvar=True,
    help="Where answers are kept. Default: the user's cache folder.",
)
@click.option("--no-cache", is_flag=True, help="Neither read nor write the cache.")
@click.option("--timeout", type=click.FloatRange(0.01, 3600), default=20, help="Seconds to wait for one reply.")
@click.option(
    "--mailto",
    default="",
    envvar="SKILLSPEC_MAILTO",
    show_envvar=True,
    help="Your email address, which Crossref asks of its users.",
)
@_url_option("crossref", "https://api.crossref.org")
@_url_option("datacite", "https://api.datacite.org")
@_url_option("arxiv", "https://export.arxiv.org/api/query")
@_url_option("openalex", "https://api.openalex.org")
@_url_option("semantic-scholar", "https://api.semanticscholar.org/graph/v1")
def command(
    paths: tuple[Path, ...],
    offline: bool,
    index: tuple[Path, ...],
    trace: Path | None,
    format: str,
    output: Path | None,
    **online: Any,
) -> int:
    """Verify that the references in a .bib file exist as cited.

    Each is looked up in Crossref, DataCite, arXiv, OpenAlex and Semantic Scholar, or in a local --index. Several files
    count as one bibliography. No API key is needed, but OPENALEX_API_KEY and SEMANTIC_SCHOLAR_API_KEY are used if set.

    Exit status: 0 all are verified, 1 one doesn't match, isn't found or is retracted, 2 the input can't be used,
    3 some are unknown.
    """
    if offline and not index:
        raise InputError("--offline needs --index FILE")
    refuse_to_overwrite(output, [*paths, *index, trace])
    entries = read_bibliography(*paths)
    if not entries:
        raise InputError("the file holds no BibTeX entry", str(paths[-1]))
    local = Index(index) if index else None
    this_year = datetime.now(UTC).year
    if offline:
        results = check_entries(entries, local, None, this_year, progress_bar)
    else:
        results = _check_online(entries, local, this_year, online)
    if len(paths) > 1:
        for entry, result in zip(entries, results, strict=True):
            result.file = entry.file
    if trace:  # First, so that no report stands for a run that fails here.
        append(trace, {"event": "citations_checked", **outcome_lists((each.key, each.status) for each in results)})
    if format == "json":
        write(to_json(Results(1, results)), output)
    else:
        write(text_lines(results), output)
    return exit_status(results)


def _check_online(entries: list[Entry], local: Index | None, this_year: int, given: dict[str, Any]) -> list[Result]:
    from skillspec.citations import transport
    from skillspec.citations.cache import Cache, default_folder
    from skillspec.citations.services import Services

    urls = {name.removesuffix("_url"): value for name, value in given.items() if name.endswith("_url")}
    keys = {service: os.environ.get(variable, "").strip() for service, variable in _KEYS.items()}
    keys = {service: key for service, key in keys.items() if key}
    clock = transport.Clock()
    cache = Cache(None if given["no_cache"] else given["cache_dir"] or default_folder(), clock.now)
    try:
        with closing(Services(urls, keys, given["mailto"], given["timeout"], cache, clock)) as services:
            return check_entries(entries, local, services, this_year, _show_progress)
    except KeyboardInterrupt:
        if not given["no_cache"]:
            complain("the answers so far are cached; run the command again to go on", "interrupted")
        raise
    finally:
        if cache.write_error:
            complain(cache.write_error, "warning")


def _show_progress(done: int, total: int) -> None:
    if sys.stderr.isatty():
        progress_bar(done, total)
    elif done % 25 == 0 and 0 < done < total:
        print(f"looked up {done} of {total}", file=sys.stderr, flush=True)
