"""The checker's benchmarks, as ratios of whole-process CPU time within one run: `python -m tests.benchmarks`."""

import argparse
import sys
import tarfile
import tempfile
from importlib.resources import files
from pathlib import Path

from tests.benchmarks import hook
from tests.benchmarks.beside_peers import CHECK, PARSE_FOLDER, PEERS, agnix, invariant, obey
from tests.benchmarks.command_rules import skill_and_lock
from tests.benchmarks.field_rules import field_lock
from tests.benchmarks.measuring import least_costs, one_core
from tests.benchmarks.workloads import (
    claude_transcript,
    native_trace,
    patrolled_tasks,
    real_sessions,
    small_transcripts,
)
from tests.shared_data import DATA

PROTOCOL = ("--skill", "autoresearch")
PARSE = (sys.executable, "-c", "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)")
IMPORT = (sys.executable, "-c", "import click, msgspec")
MISTLETOE = (
    sys.executable,
    "-c",
    "import mistletoe, pathlib, sys\n"
    "for path in pathlib.Path(sys.argv[1]).rglob('SKILL.md'): mistletoe.Document(path.read_text(encoding='utf-8'))",
)


def compare(title, commands, repeats):
    """The first command is the baseline."""
    costs = least_costs(list(commands.values()), repeats)
    print(title)
    for name, (seconds, megabytes) in zip(commands, costs, strict=True):
        print(f"  {name:24} {seconds:7.3f} s {seconds / costs[0].seconds:7.2f} x {megabytes:5.0f} MB", flush=True)
    return dict(zip(commands, costs, strict=True))


def native(folder, options):
    trace = native_trace(folder / "native.jsonl", 1_000_000)
    compare("1,000,000 native events", {"json.loads": (*PARSE, trace), "skillcheck": (*CHECK, trace)}, options.repeats)


def claude(folder, options):
    trace = claude_transcript(folder / "claude.jsonl", 200_000_000)
    compare(
        "200 MB of Claude Code",
        {"json.loads": (*PARSE, trace), "skillcheck": (*CHECK, trace, *PROTOCOL)},
        options.repeats,
    )


def rules(folder, options):
    sessions = real_sessions(folder / "sessions")
    commands = {"json.loads": (*PARSE_FOLDER, sessions)}
    for number in (10, 30, 100):
        skill, lock = skill_and_lock(folder, number)
        commands[f"{number} rules, lock"] = (*CHECK, sessions, "--skill", lock)
        commands[f"{number} rules, SKILL.md"] = (*CHECK, sessions, "--skill", skill)
    with one_core():
        costs = compare("Command rules on real sessions, on one core", commands, options.repeats)
    for form in ("lock", "SKILL.md"):
        growth = costs[f"100 rules, {form}"].seconds / costs[f"10 rules, {form}"].seconds
        print(f"  100 rules against 10, {form}: {growth:.2f} x")


def fields(folder, options):
    sessions = real_sessions(folder / "sessions")
    commands = {
        "json.loads": (*PARSE_FOLDER, sessions),
        "30 rules, lock": (*CHECK, sessions, "--skill", field_lock(folder)),
    }
    with one_core():
        compare("Rules on texts, folders, branches and requests, on one core", commands, options.repeats)


def patrols(folder, options):
    commands = {
        f"{number:,} of each": (*CHECK, patrolled_tasks(folder / f"{number}.jsonl", number)) for number in (1000, 3000)
    }
    compare("Tasks, and patrols that name none", commands, options.repeats)


def scaling(folder, options):
    shapes = {
        "30,000 events": (30_000, 60, 10),
        "10 x events and sessions": (300_000, 60, 10),
        "10 x events and tasks": (300_000, 600, 10),
        "10 x tasks alone": (30_000, 600, 10),
    }
    commands = {
        name: (*CHECK, native_trace(folder / f"{at}.jsonl", *shape)) for at, (name, shape) in enumerate(shapes.items())
    }
    compare("Scaling", commands, options.repeats)


def folders(folder, options):
    commands = {
        f"{count:,} transcripts": (*CHECK, small_transcripts(folder / str(count), count), *PROTOCOL)
        for count in (300, 3000)
    }
    compare("Scaling with the files of a folder", commands, options.repeats)


def small(folder, options):
    commands = {
        "import click, msgspec": IMPORT,
        "skillcheck": (*CHECK, files("skillspec") / "examples" / "clean.jsonl"),
    }
    if DATA.is_dir():
        commands["a transcript"] = (*CHECK, DATA / "traces" / "claude-code" / "ask_plan.jsonl")
        commands["one with shell syntax"] = (*CHECK, *(DATA / "clients" / "claude-tools" / "disk").glob("*.jsonl"))
    compare("A small trace", commands, 5 * options.repeats)


def hooks(folder, options):
    skill, _ = skill_and_lock(folder, 30)
    cases = {"the protocol": ("--skill", "autoresearch", "--ignore", "round-cap"), "30 rules": ("--skill", skill)}
    cases["no option, in a project with an AGENTS.md"] = ()
    for name, arguments in cases.items():
        print(f"A hook call with {name}")
        hook.make_project(folder / name)
        hook.measure(folder / name, "hook-claude.jsonl", hook.claude_rows, arguments)
        hook.measure(folder / name, "rollout-codex.jsonl", hook.codex_rows, arguments)


def lint(folder, options):
    corpus = folder / "corpus"
    with tarfile.open(DATA / "skills" / "corpus.tar.gz") as archive:
        archive.extractall(corpus, filter="data")
    commands = {"mistletoe": (*MISTLETOE, corpus), "skillcheck lint": (*CHECK, "lint", corpus)}
    if options.peers:
        commands["agnix"] = (options.peers / "agnix", corpus)
        commands["skills-ref"] = (options.peers / "python", PEERS, "skills-ref", corpus)
    compare("Linting 335 skills", commands, options.repeats)


def peers(folder, options):
    # Invariant's time and memory grow faster than the trace, so it gets a short one.
    for name, events, title in (("reelay", 100_000, "reelay, 20 monitors"), ("invariant", 3000, "invariant, 1 rule")):
        trace = native_trace(folder / f"{name}.jsonl", events)
        commands = {"json.loads": (*PARSE, trace), "skillcheck, all rules": (*CHECK, trace)}
        commands[title] = (options.peers / "python", PEERS, name, trace)
        compare(f"{events:,} native events", commands, options.repeats)


def main():
    cases = (
        obey,
        invariant,
        agnix,
        native,
        claude,
        rules,
        fields,
        scaling,
        patrols,
        folders,
        small,
        hooks,
        lint,
        peers,
    )
    benchmarks = {each.__name__: each for each in cases}
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(benchmarks))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument(
        "--peers", type=Path, metavar="BIN", help="of a venv with obey-cli==0.1.1 invariant-ai agnix reelay skills-ref"
    )
    options = parser.parse_args()
    if unknown := set(options.names) - benchmarks.keys():
        parser.error(f"unknown benchmark {min(unknown)}")
    for name in options.names or benchmarks:
        if name in ("obey", "invariant", "agnix", "peers") and not options.peers:
            print(f"{name}: skipped, as there is no --peers")
            continue
        if name in ("obey", "invariant", "agnix", "claude", "rules", "fields", "folders", "lint") and not DATA.is_dir():
            print(f"{name}: skipped, as ../shared/data is absent")
            continue
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder), options)


main()
