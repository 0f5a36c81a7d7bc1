"""What obey-cli catches of the instruction benchmark: `python -m tests.benchmarks.obey_recall BIN [FOLDER]`.

The cases are model-labelled. Only totals are printed, so a set that is held back stays unseen.
"""

import argparse
import json
import runpy
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

from tests.benchmarks.measuring import in_empty_home
from tests.shared_data import DATA

BENCHMARK = DATA / "instructions"
OBEY = Path(__file__).with_name("obey.py")


def check_with_obey(python, file, rows, render):
    skill = file.parent.name if file.name == "SKILL.md" else None
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryDirectory() as home:
        for row in rows:
            for side in row.keys() & {"breach", "clean"}:
                Path(folder, f"{row['id']}.{side}").write_text(render(row["id"] + side, row[side], skill), "utf-8")
        command = in_empty_home(home, python, OBEY, "every-way", file, folder)
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def failures(report, row, side):
    """Each way of checking counts alone, so a false alarm of one does not cancel a catch of another."""
    ways = report["sessions"][f"{row['id']}.{side}"]
    return {(rule, way) for way, rules in ways.items() for rule in rules}


def judge(report, row):
    first, last = row["lines"]
    own_rules = {rule for rule, (start, end) in report["rules"].items() if start <= last and first <= end}
    on_clean = failures(report, row, "clean")
    outcome = {"clean sessions": True, "  with a false alarm": any((rule, "run") in on_clean for rule in own_rules)}
    if "breach" not in row:
        return outcome
    on_breach = failures(report, row, "breach")
    telling = {rule for rule, _ in on_breach - on_clean}
    flagged = {rule for rule, _ in on_breach} & own_rules
    return {
        "breaches": True,
        "  caught by a rule from the instruction's lines": bool(telling & own_rules),
        "  caught by a rule from any line": bool(telling),
        "  that, or flagged along with its clean session": bool(telling | flagged),
        "  with any rule on the instruction's lines": bool(own_rules),
    } | outcome


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.obey_recall", description=__doc__)
    parser.add_argument("peers", type=Path, metavar="BIN", help="of a venv with obey-cli 0.1.1")
    parser.add_argument("folder", type=Path, nargs="?", default=BENCHMARK, help="that holds cases.jsonl")
    options = parser.parse_args()
    if not BENCHMARK.is_dir():
        parser.error("../shared/data is absent")
    render = runpy.run_path(BENCHMARK / "score.py")["render"]
    with (options.folder / "cases.jsonl").open(encoding="utf-8") as cases:
        rows = [json.loads(line) for line in cases]
    totals = Counter()
    for file in sorted({row["file"] for row in rows}):
        own = [row for row in rows if row["file"] == file]
        report = check_with_obey(options.peers / "python", options.folder / file, own, render)
        for row in own:
            totals.update(judge(report, row))
    for name, total in totals.items():
        print(f"{name:50} {total:4d}")


if __name__ == "__main__":
    main()
