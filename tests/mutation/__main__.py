"""Mutation testing of the engine and the rules: `python -m tests.mutation`. See docs/development/testing.md."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import chdir
from fnmatch import fnmatchcase
from pathlib import Path

from tests.mutation.mutants import mutate

ROOT = Path(__file__).resolve().parents[2]
SCOPE = ("skillspec/engine", "skillspec/rules")
TESTS = (
    "tests/engine",
    "tests/rules",
    "tests/conformance/test_vectors.py",
    "tests/cli/test_rules.py",
    "tests/compiler/test_explicit.py",
    "tests/hook/test_calls.py",
    "tests/lint/test_rules.py",
)
COPIED = ("skillspec", "tests", "docs")
CONFIGURATION = """
[tool.mutmut]
source_paths = ["skillspec"]

[tool.pytest.ini_options]
tmp_path_retention_policy = "failed"
"""
GOAL = 0.95


def prepare(scratch):
    """Copy the project and mutate the copy. Returns the mutants, by name."""
    tree, mutants = scratch / "tree", {}
    shutil.rmtree(tree, ignore_errors=True)
    for folder in COPIED:
        shutil.copytree(ROOT / folder, tree / folder, ignore=shutil.ignore_patterns("__pycache__"))
    (tree / "pyproject.toml").write_text(CONFIGURATION)
    with chdir(tree):
        for path in sorted(path for folder in SCOPE for path in Path(folder).rglob("*.py")):
            mutants |= mutate(path, scratch / "generated")
    return mutants


def run_tests(scratch, mutants):
    """Each mutant's outcome, by its name."""
    (scratch / "mutants.json").write_text(json.dumps(mutants))
    options = ["-qx", "--import-mode=importlib", "--assert=plain", "--capture=sys", f"--basetemp={scratch / 'tmp'}"]
    plugins = ["-ptests.mutation.plugin", "-pno:cacheprovider", "-pno:logging", "-pno:warnings"]
    environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONHASHSEED": "0"}
    command = [sys.executable, "-m", "pytest", *options, *plugins, *TESTS]
    if subprocess.run(command, cwd=scratch / "tree", env=environment).returncode:
        sys.exit("the tests must pass on the unmutated code")
    return json.loads((scratch / "outcomes.json").read_text())


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.mutation", description=__doc__)
    parser.add_argument(
        "patterns", nargs="*", default=["*"], help="functions to mutate, such as 'rules.autoresearch.gaps.*'"
    )
    parser.add_argument("--scratch", type=Path, default=ROOT / "mutants", help="where the mutated copy goes")
    args = parser.parse_args()

    def is_chosen(change):
        return any(fnmatchcase(change.partition(":")[0], pattern) for pattern in args.patterns)

    scratch = args.scratch.resolve()
    mutants = {name: each for name, each in prepare(scratch).items() if is_chosen(each["change"])}
    if not mutants:
        parser.error("no function matches")
    outcomes = run_tests(scratch, mutants)

    counts = Counter(outcomes.values())
    share = counts["killed"] / len(outcomes)
    figures = ", ".join(f"{counts[outcome]} {outcome}" for outcome in ("killed", "survived", "timed out", "untested"))
    print(f"\n{len(outcomes)} mutants: {figures}. {share:.1%} killed.")
    return share < GOAL and args.patterns == ["*"]


if __name__ == "__main__":
    sys.exit(main())
