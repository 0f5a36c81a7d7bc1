"""`skillcheck conform`."""

import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from skillspec.cli import options
from skillspec.cli.output import write
from skillspec.conformance.orchestrator_scenarios import SCENARIOS
from skillspec.conformance.runner import run_vectors
from skillspec.conformance.runner_summary import read_known_failures, select, summarise
from skillspec.conformance.vectors import load_vectors
from skillspec.core.parallel import count_cores


def _timeout_option(default: int, help: str) -> Callable[[Any], Any]:
    help += f" Default: {default}."
    seconds = click.FloatRange(min=0, min_open=True)
    return click.option("--timeout", metavar="SECONDS", type=seconds, default=default, help=help)


@click.group("conform")
@click.pass_context
def command(context: click.Context) -> None:
    """Test your own checker or orchestrator against skillspec's test cases."""
    # What we start has a session of its own, so only unwinding ends it.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    context.call_on_close(lambda: signal.signal(signal.SIGTERM, before))


@command.command("checker", context_settings={"allow_interspersed_args": False})
@click.argument("cmd", metavar="-- CMD...", nargs=-1, type=click.UNPROCESSED)
@click.option("--only", metavar="PATTERN", multiple=True, help="Run a rule, a topic or a glob of ids; repeatable.")
@click.option("--list", "list_only", is_flag=True, help="Print the ids of the vectors, and run nothing.")
@click.option("--known-failures", type=options.PATH, help="Patterns of vectors that must fail, one a line.")
@_timeout_option(30, "The limit for each run.")
@click.option("--jobs", "-j", metavar="N", type=click.IntRange(min=1), help="Runs at once. Default: one a core.")
@click.option("--keep", metavar="DIR", type=options.PATH, help="Leave each vector's trace and spec in this folder.")
def checker(
    cmd: tuple[str, ...],
    only: tuple[str, ...],
    list_only: bool,
    known_failures: Path | None,
    timeout: float,
    jobs: int | None,
    keep: Path | None,
) -> int:
    """Test a program that checks traces.

    It runs `CMD TRACE --skill SPEC --format json` on each vector, and compares the report and the exit status with the
    right ones. A vector is a test case: a trace, its rules and their verdicts.

    Exit status: 0 it conforms, 1 it doesn't, 2 it can't be started.
    """
    suite = load_vectors()
    vectors = select(suite, only)
    if list_only:
        write(f"{vector.id}\n" for vector in vectors)
        return 0
    if not cmd:
        raise click.UsageError("Name the checker to test, as in `skillcheck conform checker -- ./my-checker`.")
    known = read_known_failures(known_failures) if known_failures else {}
    results = run_vectors(cmd, vectors, timeout=timeout, jobs=jobs or count_cores(), keep=keep)
    text, ok = summarise(results, known, suite, cmd, kept=keep is not None)
    write(text)
    return 0 if ok else 1


@command.command("orchestrator", context_settings={"allow_interspersed_args": False})
@click.argument("cmd", metavar="-- CMD...", nargs=-1, type=click.UNPROCESSED)
@click.option("--only", type=click.Choice(list(SCENARIOS)), multiple=True, help="Run this scenario; repeatable.")
@_timeout_option(60, "The limit for each scenario; a worker must start within a quarter of it.")
@click.option("--keep", metavar="DIR", type=options.PATH, help="Leave each scenario's files in this folder.")
def orchestrator(cmd: tuple[str, ...], only: tuple[str, ...], timeout: float, keep: Path | None) -> int:
    """Test a program that runs AutoResearch tasks.

    It runs `CMD DIR` on tasks with a scripted worker. Each trace must keep the rules, and agree with what the worker
    saw.

    Exit status: 0 it conforms, 1 it doesn't, 2 it can't be started.
    """
    if not cmd:
        raise click.UsageError("Name the orchestrator to test, as in `skillcheck conform orchestrator -- skillrun`.")
    if sys.platform == "win32":
        raise click.UsageError("The scenarios need a POSIX system.")
    from skillspec.conformance.orchestrator import Result, conclusion, describe, run_scenarios

    chosen, results = [each for name, each in SCENARIOS.items() if not only or name in only], list[Result]()
    for result in run_scenarios(cmd, chosen, timeout=timeout, keep=keep):
        if not results:
            write(f"{'scenario':10}{'result':8}rules\n")
        write(describe(result))
        results.append(result)
    write(conclusion(results, cmd, keep))
    return 1 if any(result.problems for result in results) else 0
