"""`skillrun skill`."""

import os
from collections.abc import Callable
from pathlib import Path

import click

from skillspec.cli import options
from skillspec.cli.output import write
from skillspec.core.errors import InputError
from skillspec.core.escape import printable
from skillspec.core.wording import plural
from skillspec.reference_impl.improving import evaluation, findings, grading, locking
from skillspec.reference_impl.improving.bench import Bench
from skillspec.reference_impl.improving.recording import Account, Unscored
from skillspec.reference_impl.state.command_report import REPORT_VARIABLE

_folder = click.argument("folder", metavar="DIR", type=options.PATH)


@click.group("skill")
def command() -> None:
    """Lock, validate or score the skill of a task from `init --template improve-skill`."""


@command.command("lock")
@_folder
@click.option("--rules", is_flag=True, help="Replace the locked rules with those that the skill now states.")
def _lock(folder: Path, rules: bool) -> int:
    """Fix the rules and the held-out tasks that every edit is judged by."""
    _refuse_a_worker()
    bench = evaluation.open_bench(folder.resolve(), folder.resolve())
    spec = locking.lock(bench, renews_rules=rules)
    hidden = sum(each.is_held_out for each in bench.exercises)
    runs = len(bench.exercises) * bench.settings.repeats
    _print(f"Locked {plural(len(spec.rules), 'rule')}, and {hidden} of {len(bench.exercises)} tasks as held out.")
    _print(f"Each scoring runs the agent {runs} times.")
    if spec.unchecked:
        _print(f"Not locked: {plural(len(spec.unchecked), 'sentence')} that `skillcheck compile` can't check.")
    return 0


@command.command("validate")
@_folder
def _validate(folder: Path) -> int:
    """Exit 1 if the skill no longer states every locked rule."""
    return _judge(folder, lambda bench, account: evaluation.validate(bench))


@command.command("score")
@_folder
def _score(folder: Path) -> int:
    """Run the agent with the skill on every task, and print the score."""
    _refuse_a_worker()
    return _judge(folder, _print_score)


def _judge(folder: Path, step: Callable[[Bench, Account], object]) -> int:
    """In the loop, a fault of the candidate reverts it, and a fault of the set-up stops the task."""
    # The agent and the checks inherit our environment, and have no business with these two.
    report, home = os.environ.pop(REPORT_VARIABLE, None), os.environ.pop("SKILLRUN_TASK_DIR", folder)
    account = Account(Path(report) if report else None)
    try:
        step(evaluation.open_bench(Path(home).resolve(), folder.resolve()), account)
    except InputError as error:
        # With no baseline, the first edit that scored at all would be kept.
        is_baseline = bool(report) and not os.environ.get("SKILLRUN_ATTEMPT")
        if isinstance(error, Unscored) and not is_baseline:
            click.echo(printable(str(error)), err=True)
            return 1
        account.report.unusable = str(error)
        account.save()
        raise
    return 0


def _print_score(bench: Bench, account: Account) -> None:
    is_attempt = bool(os.environ.get("SKILLRUN_ATTEMPT"))
    say = (lambda text: None) if account.file else (lambda text: click.echo(text, err=True))
    result = evaluation.evaluate(bench, account, is_attempt=is_attempt, say=say)
    account.report.held_out = result.held_out
    account.save()
    if account.file:
        findings.publish(bench.place, result.page, result.runs, result.skill_digest)
    _print(result.page)
    cost = "" if account.report.cost_usd is None else f" and ${account.report.cost_usd:.2f}"
    _print(f"It took {plural(len(result.runs), 'run')}, {account.tokens:,} tokens{cost}.")
    if (chance := grading.chance_gain(result.runs)) is not None:
        _print(f"Going by the repeats, luck could give a gain of {chance:.3f}. Keep `min_gain` above that.")
    _print(f"held out: {result.held_out:g}\nscore: {grading.mean_score(result.runs):g}")


def _refuse_a_worker() -> None:
    """A worker's prompt names the metric, and running it would spend outside the budget."""
    if os.environ.get("SKILLRUN_SESSION"):
        raise InputError("a worker may not run this; the orchestrator scores the skill after the session")


def _print(text: str) -> None:
    write(printable(line) + "\n" for line in text.split("\n"))
