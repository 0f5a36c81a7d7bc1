"""Tasks with a metric: model.py holds a score, and evaluate.py prints it."""

import json
import os
import subprocess
import sys

from tests.reference_impl.scripted_tasks import make_task

# Its direction is the score that it writes.
SETS_THE_SCORE = """
request("round")
Path("model.py").write_text(f"SCORE = {direction}\\n")
report("finding", text=f"the score is {direction}")
"""
EVALUATE = "import model\nprint(model.SCORE)\n"


def scored_task(folder, worker=SETS_THE_SCORE, *, baseline=0.5, **settings):
    make_task(folder, worker, **{"metric": [sys.executable, "-S", "evaluate.py"], "reply_wait_s": 0, **settings})
    (folder / "model.py").write_text(f"SCORE = {baseline}\n")
    (folder / "evaluate.py").write_text(EVALUATE)
    return folder


def score_of(folder):
    return float((folder / "model.py").read_text().removeprefix("SCORE = "))


def ledger(folder, *fields):
    lines = map(json.loads, (folder / "state/decisions.jsonl").read_text().splitlines())
    return [tuple(line[field] for field in fields) for line in lines]


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def git(folder, *words):
    identity = ["-c", "user.name=Owner", "-c", "user.email=owner@example.org"]
    variables = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull, "GIT_OPTIONAL_LOCKS": "0"}
    done = subprocess.run(["git", *identity, *words], cwd=folder, env=variables, capture_output=True, check=True)
    return done.stdout.decode()


def stored(folder, branch, path):
    return git(folder, "--git-dir=logs/history.git", "show", f"{branch}:{path}")
