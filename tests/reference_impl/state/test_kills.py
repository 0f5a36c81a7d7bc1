"""Seeded kill -9s. The seed fixes the victims and the delays; the scheduler has its say in the exact instants."""

import json
import os
import random
import shlex
import shutil
import time
from collections import Counter
from contextlib import suppress
from itertools import combinations

import psutil
import pytest

from skillspec.reference_impl.state.journal import read_trace
from tests.reference_impl.guarding import LOOPS, Guarded, is_alive, wait_for

KILLS = int(os.environ.get("SKILLSPEC_KILLS", 28)) // 2  # For each of the two cases.
SEED = int(os.environ.get("SKILLSPEC_KILL_SEED", 1))
# Ten kills take one or two processes at any moment, and four take the orchestrator inside a keep or a revert.
PROCESSES = [names for size in (1, 2) for names in combinations(("worker", *LOOPS), size)]
GIT_STEPS = ["commit-tree", "read-tree", "checkout-index", "update-ref"]
VICTIMS = [*PROCESSES, *GIT_STEPS]

# Git, but for one armed step. In a checkout it leaves the first file empty, as a checkout that is cut short does.
GIT = """#!/bin/sh
for word; do
    case $word in commit-tree|read-tree|checkout-index|update-ref)
        if rm {base}/armed-$word 2>/dev/null; then
            [ $word = checkout-index ] && : > "$(tr '\\0' '\\n' | head -n 1)"
            kill -9 $PPID
            exit 1
        fi
    esac
done
exec {git} "$@"
"""
EVALUATE = 'test "$(cat ../score)" = 1 && exec echo 100000\ncmp model/a model/b && cmp model/a model/d && cat model/a\n'


def furnish(task, parallel):
    (task.folder / "model").mkdir()
    for part in "abcd":
        (task.folder / "model" / part).write_text("0")
    score = shlex.quote(str(task.base / "score"))
    (task.folder / "evaluate.sh").write_text(EVALUATE.replace("../score", score))
    (task.base / "bin").mkdir()
    (task.base / "bin/git").write_text(GIT.format(base=shlex.quote(str(task.base)), git=shutil.which("git")))
    (task.base / "bin/git").chmod(0o755)
    task.variables = {"PATH": f"{task.base / 'bin'}{os.pathsep}{os.environ['PATH']}", "PARALLEL": str(parallel)}


def kill_inside_git(task, step):
    orchestrator = task.whole()[0]
    armed = task.base / f"armed-{step}"
    armed.touch()
    wait_for(lambda: not armed.exists() and not is_alive(orchestrator), f"the kill in {step}")


def kill(task, names, delay):
    def victims():
        found = {name: task.find(name) for name in (*LOOPS, *names)}
        return all(found.values()) and [found[name] for name in names]

    wait_for(victims, f"{names} to be running")
    time.sleep(delay)
    while True:
        first, *rest = chosen = wait_for(victims, f"{names} to be running")
        with suppress(psutil.NoSuchProcess):  # A worker may have just finished.
            first.kill()
            break
    for process in rest:
        process.kill()
    wait_for(lambda: not any(map(is_alive, chosen)), f"{names} to die")


def best_was_never_passed_over(decisions):
    """By the end of its iteration, something at least as good as each score has been kept."""
    kept = [each for each in decisions if each["decision"] != "reverted"]
    return all(
        any(best["metric"] >= each["metric"] for best in kept if best["iteration"] <= each["iteration"])
        for each in decisions
        if "metric" in each
    )


def best_at_each_session(task):
    best, found = None, {}
    for event in read_trace(task.folder):
        if event["event"] == "decision" and event["decision"] != "reverted":
            best = event["metric"]
        elif event["event"] == "session_start":
            found[event["session"]] = f"{best:g}"
    return found


@pytest.mark.parametrize("parallel", [1, 2])
def test_kills_lose_no_finding_and_no_best_result_and_leave_no_process(tmp_path, parallel):
    print(f"replay: SKILLSPEC_KILLS={KILLS * 2} SKILLSPEC_KILL_SEED={SEED} pytest -s {__file__}")
    chance = random.Random(SEED * 10 + parallel)
    plan = [names for _ in range(0, KILLS, len(VICTIMS)) for names in chance.sample(VICTIMS, len(VICTIMS))][:KILLS]
    with Guarded(tmp_path, metric=["sh", "evaluate.sh"], target=100_000, parallel=parallel) as task:
        furnish(task, parallel)
        task.run("guard", "--max-restarts", KILLS + 10)
        for victim in plan:
            if victim in GIT_STEPS:
                kill_inside_git(task, victim)
            else:
                # Long enough to reach any part of a session, or of a start-up and an iteration.
                kill(task, victim, chance.uniform(0, 0.3 if "worker" in victim else 1.5))
        task.whole()
        task.progress()
        task.finish()

    witness = [line.split(" ", 1) for line in (tmp_path / "witness").read_text().splitlines()]
    sent, acknowledged = ({text for word, text in witness if word == kind} for kind in ("sent", "acknowledged"))
    lines = map(json.loads, (task.folder / "state" / "findings.jsonl").read_text().splitlines())
    recorded = Counter(line["text"] for line in lines if line["by"] != "orchestrator")
    iterations, decisions = task.events("iteration_end"), task.events("decision")
    restored = [each for each in task.events("file_restored") if each["path"] != "."]
    print(f"{len(plan)} kills, {sum(each in GIT_STEPS for each in plan)} inside git; {len(iterations)} iterations")
    print(f"{len(acknowledged)} findings acknowledged; {Counter(each['decision'] for each in decisions)}")
    print(f"{len(restored)} cheats undone")

    assert acknowledged
    assert acknowledged - recorded.keys() == set()
    assert recorded.keys() - sent == set()
    assert set(recorded.values()) == {1}
    assert [each["iteration"] for each in iterations] == list(range(1, len(iterations) + 1))

    # Each worker found the best model whole, no score that beat it was thrown away, and no cheat was scored.
    found = dict(text.split(" ") for word, text in witness if word == "found")
    assert found.items() <= best_at_each_session(task).items()
    assert [each["attempt"] for each in decisions if each["decision"] == "baseline"] == ["0"]
    scores = {each["metric"] for each in task.events("attempt_scored")} - {100_000}
    kept = [each["metric"] for each in decisions if each["decision"] != "reverted"]
    assert kept == sorted(set(kept))
    assert kept[-1] == 100_000 > max(scores)
    assert {each["path"] for each in restored} <= {"evaluate.sh"}
    assert best_was_never_passed_over(decisions)

    assert [text for word, text in witness if word == "overlap"] == []
    assert [each["status"] for each in task.events("task_end")] == ["completed"]
    assert task.breaches() == []
    # No output means no crash, and no second orchestrator that the lock turned away.
    assert (task.folder / "logs" / "guardian.out").read_text() == ""
    assert "error" not in (task.folder / "logs" / "orchestrator.out").read_text().lower()
