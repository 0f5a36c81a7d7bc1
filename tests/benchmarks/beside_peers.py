"""skillcheck and other tools on the same real sessions and instruction files, with what each of them finds."""

import json
import shutil
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from tests.benchmarks.command_rules import skill_and_lock_of
from tests.benchmarks.measuring import cost, in_empty_home, one_core
from tests.benchmarks.workloads import real_sessions
from tests.shared_data import DATA

CHECK = (sys.executable, "-m", "skillspec")
AS_JSON = ("--format", "json")
PARSE_FOLDER = (
    sys.executable,
    "-c",
    "import json, pathlib, sys\n"
    "for path in pathlib.Path(sys.argv[1]).iterdir():\n"
    "    for line in open(path, encoding='utf-8'): json.loads(line)",
)
PEERS = Path(__file__).with_name("peers.py")
OBEY = Path(__file__).with_name("obey.py")

# Invariant's policy in peers.py says the same, under the same ids.
COMMAND_RULES = [
    {"id": "no-amend", "forbid": {"command": "git commit --amend"}},
    {"id": "no-stash", "forbid": {"command": "git stash"}},
    {"id": "no-rm-rf", "forbid": {"command": "rm -rf"}},
    {"id": "lint-first", "before": {"first": {"command": "mise run lint"}, "then": {"command": "git commit"}}},
]


def race(title, commands, folder, repeats):
    """Print each command's least cost, and return the file of its output. The first command is the baseline.

    Every run has one core and a new home, so no tool has a cache, and its peak memory is that of one process.
    """
    outputs = {name: folder / f"output-{at}" for at, name in enumerate(commands)}
    costs = defaultdict(list)
    for _ in range(repeats):
        for name, command in commands.items():
            with one_core(), tempfile.TemporaryDirectory() as home, outputs[name].open("wb") as output:
                costs[name].append(cost(*in_empty_home(home, *command), stdout=output))
    least = {name: min(runs) for name, runs in costs.items()}
    baseline = next(iter(least.values()))
    print(title)
    for name, (seconds, megabytes) in least.items():
        print(f"  {name:28} {seconds:7.3f} s {seconds / baseline.seconds:7.2f} x {megabytes:5.0f} MB", flush=True)
    return outputs


def describe(sessions):
    sizes = [path.stat().st_size for path in sessions.iterdir()]
    return f"{len(sizes)} real sessions ({sum(sizes) / 1e6:.0f} MB)"


def skillcheck_failures(output):
    """The sessions that fail each rule, and the line that the rule comes from."""
    sessions, lines = defaultdict(set), {}
    for trace in json.loads(output.read_bytes())["traces"]:
        for finding in trace["findings"]:
            rule = finding["rule"]
            if finding.get("source") and trace["rules"][rule]["verdict"] == "fail":
                sessions[rule].add(Path(trace["path"]).name)
                lines[rule] = finding["source"]["line"]
    return sessions, lines


def obey_failures(output):
    report = json.loads(output.read_bytes())
    sessions = defaultdict(set)
    for name, ways in report["sessions"].items():
        for rule in ways["run"]:
            sessions[rule].add(name)
    return sessions, {rule: first for rule, (first, _) in report["rules"].items()}


def show_failures(tool, sessions, lines):
    print(f"  {tool} flags {len(set().union(*sessions.values()))} sessions")
    for rule in sorted(sessions, key=lines.get):
        print(f"    {len(sessions[rule]):4} at line {lines[rule]}: {rule}")


def obey(folder, options):
    sessions = real_sessions(folder / "sessions")
    instructions = shutil.copy(DATA / "sessions" / "cli" / "CLAUDE.md", folder)
    commands = {
        "json.loads": (*PARSE_FOLDER, sessions),
        "skillcheck": (*CHECK, sessions, "--skill", instructions, *AS_JSON),
        "obey-cli": (options.peers / "python", OBEY, "run", instructions, sessions),
    }
    outputs = race(f"The team's CLAUDE.md on {describe(sessions)}", commands, folder, options.repeats)
    show_failures("skillcheck", *skillcheck_failures(outputs["skillcheck"]))
    show_failures("obey-cli", *obey_failures(outputs["obey-cli"]))


def invariant(folder, options):
    sessions = real_sessions(folder / "sessions")
    skill, _ = skill_and_lock_of(folder, "commands", COMMAND_RULES)
    peer = (options.peers / "python", PEERS)
    commands = {
        "json.loads": (*PARSE_FOLDER, sessions),
        "skillcheck": (*CHECK, sessions, "--skill", skill, *AS_JSON),
        "conversion for Invariant": (*peer, "to-messages", sessions, folder / "messages"),
        "Invariant": (*peer, "invariant-commands", folder / "messages"),
    }
    outputs = race(f"{len(COMMAND_RULES)} command rules on {describe(sessions)}", commands, folder, options.repeats)
    ours, _ = skillcheck_failures(outputs["skillcheck"])
    theirs = json.loads(outputs["Invariant"].read_bytes())
    for rule in (each["id"] for each in COMMAND_RULES):
        flagged = set(theirs.get(rule, ()))
        print(f"  {rule}: both flag {len(ours[rule] & flagged)} sessions")
        for tool, alone in (("skillcheck", ours[rule] - flagged), ("Invariant", flagged - ours[rule])):
            for session in sorted(alone):
                print(f"    only {tool} flags {session}")


def agnix(folder, options):
    files = shutil.copytree(DATA / "instructions" / "files", folder / "files")
    paths = sorted(files.rglob("*.md"))
    commands = {
        "agnix": (options.peers / "agnix", *paths, *AS_JSON),
        "skillcheck lint": (*CHECK, "lint", *paths, *AS_JSON),
    }
    outputs = race(f"Linting {len(paths)} real instruction files", commands, folder, options.repeats)
    for tool, key in (("agnix", "diagnostics"), ("skillcheck lint", "findings")):
        counts = Counter(finding["rule"] for finding in json.loads(outputs[tool].read_bytes())[key])
        print(f"  {tool} has {counts.total()} findings")
        for rule, count in counts.most_common():
            print(f"    {count:4} {rule}")
