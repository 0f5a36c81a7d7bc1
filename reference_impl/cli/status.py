"""`skillrun status`."""

import shlex
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Final

import click

from skillspec.cli import options
from skillspec.cli.output import complain, write
from skillspec.core.errors import InputError
from skillspec.core.escape import printable
from skillspec.core.times import describe_duration
from skillspec.core.wording import listed, plural, shorten
from skillspec.reference_impl.cli.posix import require_posix
from skillspec.reference_impl.paper.generated import PDF
from skillspec.reference_impl.paper.results import results_of
from skillspec.reference_impl.runtime import replay
from skillspec.reference_impl.state.files import LEDGER_FILE, progress_of
from skillspec.reference_impl.state.fold import State
from skillspec.reference_impl.state.journal import TRACE_FILE
from skillspec.reference_impl.state.locking import is_being_run
from skillspec.reference_impl.state.task import Task, load_task

_BARS: Final = "▁▂▃▄▅▆▇█"
_CURVE_POINTS: Final = 60
_FAULTS_SHOWN: Final = 5


@click.command("status")
@click.argument("folders", metavar="[DIR...]", nargs=-1, type=options.PATH)
def command(folders: Sequence[Path]) -> int:
    """Show how each task stands, and what it needs from you.

    DIR is a task's folder. Default: the current one. The text is for people; a program should read state/progress.json.
    """
    require_posix("status")
    status, gap = 0, ""
    for folder in folders or [Path()]:
        try:
            task = load_task(folder)
            state = replay(task)
        except InputError as error:
            complain(str(error), program="skillrun")
            status = 2
            continue
        rows = [f"  {label:<10} {text}" for label, text in _rows(task, state, shlex.quote(str(folder)))]
        write(gap + "".join(printable(line) + "\n" for line in (f"{task.name}: {_headline(task, state)}", *rows)))
        gap = "\n"
    return status


def _headline(task: Task, state: State) -> str:
    if state.ending:
        return f"{state.ending['status']} ({state.ending.get('detail', 'no reason is recorded')})"
    if not state.started:
        return "not started"
    pulse = f"last heartbeat {describe_duration(max(round(time.time() - state.beat_at), 0))} ago"
    if not is_being_run(task.folder):
        return f"not running ({pulse if state.beat_at else 'no heartbeat'}); `skillrun start` goes on from here"
    return progress_of(task.name, state).status + (f" ({pulse})" if state.beat_at else "")


def _results(task: Task, state: State) -> Iterator[tuple[str, str]]:
    ledger, target = state.ledger, task.settings.target
    aim = "" if target is None else f", target {target:g}"
    if ledger.best is None or ledger.baseline is None or not task.settings.keeps_the_best:
        if state.metric is not None:
            yield "metric", f"{state.metric:g}{aim}"
        return
    best, start = ledger.best, ledger.baseline.get("metric")
    if ledger.best_metric is not None:
        origin = f'direction "{shorten(best["direction"])}"' if "direction" in best else "the baseline"
        source = f"attempt {best['attempt']}, {origin}"
        yield "best", f"{best['metric']:g}{aim}; {source}"
    yield "baseline", f"none: {shorten(ledger.baseline['reason'], 200)}" if start is None else f"{start:g}"
    counts = Counter(each["decision"] for each in ledger.decisions)
    yield "attempts", f"{counts['kept']} kept, {counts['reverted']} reverted; see {LEDGER_FILE}"
    if len(metrics := [each["metric"] for each in ledger.decisions if "metric" in each]) > 1:
        yield "curve", _curve(metrics[-_CURVE_POINTS:])


def _stages(task: Task, state: State) -> Iterator[tuple[str, str]]:
    stages, progress = task.settings.stages, state.stages
    if stage := progress.current(stages):
        used = f"{progress.iterations.get(stage.name, 0)} of at most {plural(stage.max_iterations, 'iteration')} done"
        yield "stage", f"{stages.index(stage) + 1} of {len(stages)}: {stage.name}, with {used}"
    elif stages:
        yield "stage", f"all have passed: {listed((each.name for each in stages), most=20)}"
    yield from (("gate", shorten(fault, 200)) for fault in progress.faults[:_FAULTS_SHOWN])
    if len(progress.faults) > _FAULTS_SHOWN:
        yield "gate", f"{len(progress.faults) - _FAULTS_SHOWN} more, in the last `gate` event of {TRACE_FILE}"
    if results := results_of(state):
        best = results["best"]
        yield (
            "trials",
            f"the best has a mean of {best['mean']:g} in {best['count']}, and a spread of {best['spread']:g}",
        )
    if progress.reviews:
        yield "reviews", " ".join(f"{each['score']:g}" for each in progress.reviews)
    if task.settings.paper and (task.folder / PDF).exists():
        yield "paper", PDF


def _curve(metrics: list[float]) -> str:
    """A bar for each score, in order."""
    low, high = min(metrics), max(metrics)
    # Halved, so that the distance between two huge numbers stays finite.
    span = high / 2 - low / 2 or 1
    bars = "".join(_BARS[round((each / 2 - low / 2) / span * (len(_BARS) - 1))] for each in metrics)
    return f"{bars}  between {low:g} and {high:g}"


def _spent(task: Task, state: State) -> str:
    budget, spend = task.settings.budget, state.spend
    tokens = f"{spend.tokens:,}" + (f" of {budget.tokens:,}" if budget.tokens else "") + " tokens"
    money = "" if spend.usd is None else f"${spend.usd:,.2f}" + (f" of ${budget.usd:,.2f}" if budget.usd else "")
    hours = f" of {describe_duration(round(budget.hours * 3600))}" if budget.hours else ""
    return ", ".join(filter(None, (tokens, money, describe_duration(round(state.stopwatch.seconds)) + hours)))


def _rows(task: Task, state: State, folder: str) -> Iterator[tuple[str, str]]:
    if not state.started:
        return
    settings = task.settings
    yield from _stages(task, state)
    of = f" of {settings.max_iterations}" if settings.max_iterations else ""
    now = f": {shorten(' | '.join(state.open.directions))}" if state.open else ""
    yield "iteration", f"{state.iteration}{of}{now}"
    latest = next(reversed(state.findings.values()), None)
    yield "findings", f"{len(state.findings)}" + (f", the latest: {shorten(latest['text'])}" if latest else "")
    yield from _results(task, state)
    yield "spent", _spent(task, state)
    if state.log and (fault := state.log[-1].get("detail")):
        yield "latest", shorten(fault, 200)
    flag = ", flagged for a person" if state.flagged else ""
    yield "stalls", f"{state.stale_count} in a row{flag}; pivots so far: {state.pivots}"
    if state.citations:
        counts = {status: len(state.cited(status)) for status in ("verified", "failed", "unchecked")}
        yield "citations", listed(f"{count} {status}" for status, count in counts.items() if count)
    for job in (state.open and state.open.jobs) or ():
        if job.running:
            yield "job", f"{job.running['job']}: {shorten(shlex.join(job.command))}"
    for failure in state.failures.values():
        yield "failure", shorten(f"{failure.id}: {failure.detail}", 200)
    if not state.ending and (state.flagged or any(each.steps for each in state.failures.values())):
        yield "next", f'read {folder}/logs/reports/, then: skillrun reply {folder} "your answer"'
