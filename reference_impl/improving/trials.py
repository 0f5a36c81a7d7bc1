"""Run the agent once: on one task, with the candidate skill, in a fresh scratch folder."""

import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Final

from skillspec.core.errors import InputError
from skillspec.core.files import read_text
from skillspec.reference_impl.improving.bench import BENCH_FILE, CHECK, FILES, SETUP, Bench, Exercise
from skillspec.reference_impl.improving.recording import Account, Recorder, Unscored
from skillspec.reference_impl.processes import Completed, describe_status, run_command
from skillspec.reference_impl.workers.session import Assignment, Outcome, run_session

_SKILL_COPY: Final = "agent-skill"
_SESSION: Final = "run"


class Crashed(Unscored):
    """The agent or its service broke, which says nothing about the skill."""


@dataclass(frozen=True)
class Trial:
    exercise: Exercise
    number: int
    trace: bytes
    failure: str | None  # Why the task is not done.


def run_trial(bench: Bench, exercise: Exercise, number: int, skill_name: str, account: Account) -> Trial:
    """A crash gets one more try, so that a hiccup of the service doesn't waste the runs before it."""
    try:
        return _run(bench, exercise, number, skill_name, account)
    except Crashed:
        return _run(bench, exercise, number, skill_name, account)


def _run(bench: Bench, exercise: Exercise, number: int, skill_name: str, account: Account) -> Trial:
    budget = account.budget(bench.settings.max_rounds, bench.settings.timeout_s)
    with tempfile.TemporaryDirectory(prefix="skillrun-trial-", ignore_cleanup_errors=True) as scratch:
        work = Path(os.path.realpath(scratch), "work")
        _set_up(bench, exercise, work)
        prompt = _instructions(bench, work) + f"\n\n# Your task\n\n{exercise.prompt}\n"
        recorder = Recorder(work, account.charge)
        recorder.note("skill_loaded", name=skill_name, session=_SESSION)
        recorder.note("human_input", source="human", kind="goal", text=exercise.prompt, session=_SESSION)
        outcome = run_session(bench.agent(), Assignment(work, "trial", _SESSION, prompt), budget, recorder)
        recorder.note("task_end", status="completed")
        _require_a_fair_run(bench, exercise, outcome, account)
        return Trial(exercise, number, recorder.trace(), _failure(bench, exercise, work, outcome))


def _set_up(bench: Bench, exercise: Exercise, work: Path) -> None:
    if (exercise.folder / FILES).is_dir():
        shutil.copytree(exercise.folder / FILES, work, symlinks=True)
    work.mkdir(exist_ok=True)
    if not (exercise.folder / SETUP).is_file():
        return
    done = _run_script(bench, exercise, SETUP, work, answer="")
    if not done.ok:
        raise InputError(_account_of(done), str(exercise.folder / SETUP))


def _instructions(bench: Bench, work: Path) -> str:
    """The skill goes in the prompt, so that every kind of agent surely has it."""
    text = read_text(bench.skill).strip()
    if os.listdir(bench.skill.parent) == [bench.skill.name]:
        return f"Follow these instructions.\n\n{text}"
    shutil.copytree(bench.skill.parent, work / _SKILL_COPY, symlinks=True)
    (work / _SKILL_COPY / ".gitignore").write_text("*\n")
    return f"Follow these instructions. The files that come with them are in {_SKILL_COPY}/.\n\n{text}"


def _require_a_fair_run(bench: Bench, exercise: Exercise, outcome: Outcome, account: Account) -> None:
    if account.lacks_prices():
        prices = "`agent.usd_per_million_input` and `agent.usd_per_million_output`"
        raise InputError(f"the agent reported no cost, so `budget.usd` needs {prices}", str(bench.home / BENCH_FILE))
    if outcome.stopped_by in ("tokens", "money"):
        raise Unscored("the `[budget]` ran out before every task was run")
    if outcome.exit_code == 0 or outcome.stopped_by:
        return
    # The message reaches the ledger, and so the worker's prompt.
    if exercise.is_held_out:
        raise Crashed("the agent crashed twice on a held-out task")
    said = outcome.failures[-1].get("detail", "") if outcome.failures else outcome.errors
    raise Crashed(f"the agent crashed twice on {exercise.name}, with status {outcome.exit_code}: {said[-300:]}")


def _failure(bench: Bench, exercise: Exercise, work: Path, outcome: Outcome) -> str | None:
    if exercise.has_check:
        done = _run_script(bench, exercise, CHECK, work, outcome.text)
        return None if done.ok else f"its check {_account_of(done)}"
    if outcome.stopped_by:
        return f"it was stopped at the limit on {outcome.stopped_by}"
    return "it said that it was blocked" if outcome.failures else None


def _run_script(bench: Bench, exercise: Exercise, name: str, work: Path, answer: str) -> Completed:
    """It runs from a copy, which is gone while the agent works, and so it can't change the locked task."""
    with tempfile.TemporaryDirectory(prefix="skillrun-check-", ignore_cleanup_errors=True) as scratch:
        script = shutil.copytree(exercise.folder, Path(scratch, "task"), symlinks=True) / name
        script.write_text(read_text(exercise.folder / name).replace("\r\n", "\n"), encoding="utf-8")
        answer_file = Path(scratch, "answer.txt")
        answer_file.write_text(answer, encoding="utf-8", errors="replace")
        keyless = dict.fromkeys(bench.settings.agent.key_variables())  # A check may run what the agent wrote.
        env = {**keyless, "SKILLRUN_ANSWER_FILE": str(answer_file)}
        work.mkdir(exist_ok=True)  # The agent may have removed it.
        return run_command(["sh", "-e", str(script)], work, bench.settings.timeout_s, env=env)


def _account_of(done: Completed) -> str:
    said = (done.stdout + done.stderr).strip()[-600:]
    return f"{describe_status(None if done.timed_out else done.exit_code)}: {said}".removesuffix(": ")
