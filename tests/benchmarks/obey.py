"""obey-cli 0.1.1 on Claude Code transcripts: `PYTHON obey.py run|every-way FILE FOLDER`, with a Python that has it.

It has no command for past sessions: it starts an agent itself, and takes the diff and the commits from git. So this
calls its extractor, its Claude Code reader and its checkers, none of which uses a model or the network, and rebuilds
the diff and the commits with the functions that its hook uses. It prints the rules, and those that a session breaks.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

from obey_cli.enforce.engine import obey_engine as engine
from obey_cli.rules import build_config
from obey_cli.runner.agents.claude_code import ClaudeCode


def active_rules(file):
    """obey-cli finds files by name and knows no SKILL.md, so every file is given to it as a project's AGENTS.md."""
    with tempfile.TemporaryDirectory() as project:
        shutil.copy(file, Path(project, "AGENTS.md"))
        config, _ = build_config(Path(project))
    return [rule for rule in config["rules"] if rule["status"] == "active"]


def working_directory(lines):
    rows = (json.loads(line) for line in lines)
    return next((row["cwd"] for row in rows if "cwd" in row), "/")


def actions(events):
    """What its hook would be shown. A file existed if the session read or edited it before writing it."""
    known = set()
    for event in events:
        if event["type"] in ("read", "edit"):
            known.add(event["path"])
        if event["type"] in ("shell", "edit", "write"):
            yield {**event, "kind": event["type"], "exists": event.get("path") in known}


def run_record(lines):
    """The record that `obey run` scores."""
    parsed = ClaudeCode().parse("".join(lines), workdir=working_directory(lines))
    diffs, base_files, commits = [], [], []
    for action in actions(parsed.events):
        if action["kind"] == "shell":
            if "commit" in action["command"]:
                commits += [{"message": message} for message in engine._commit_messages(action["command"])]
        elif not action["path"].startswith("/"):  # A file outside the project, such as a plan, is in no diff.
            change = engine._action_run(action)
            diffs.append(change["diff"])
            base_files += change["base_files"]
    return {
        "events": parsed.events,
        "final_message": parsed.final_message,
        "diff": "".join(diffs),
        "base_files": base_files,
        "commits": commits,
    }


def broken_in_run(rules, lines):
    run = run_record(lines)
    return [rule["id"] for rule in rules if engine.check(rule, run)["verdict"] == "violated"]


def denied_by_hook(rules, lines):
    proposed = list(actions(run_record(lines)["events"]))
    return [rule["id"] for rule in rules if any(engine.evaluate_action([rule], action) for action in proposed)]


def blocked_at_stop(rules, lines):
    stop_rules = [rule for rule in rules if rule["checker"]["type"] in engine.STOP_TYPES]
    ends = [number for number, line in enumerate(lines, 1) if '"stop_reason": "end_turn"' in line]
    return sorted({rule for end in ends for rule in broken_in_run(stop_rules, lines[:end])})


def main(mode, file, folder):
    ways = {"run": broken_in_run}
    if mode == "every-way":
        ways |= {"hook": denied_by_hook, "stop": blocked_at_stop}
    rules = active_rules(file)
    sessions = {}
    for path in sorted(Path(folder).iterdir()):
        with path.open(encoding="utf-8") as transcript:
            lines = transcript.readlines()
        sessions[path.name] = {name: broken(rules, lines) for name, broken in ways.items()}
    print(json.dumps({"rules": {rule["id"]: rule["source"]["lines"] for rule in rules}, "sessions": sessions}))


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except Exception as error:
        # Status 1 would be taken for findings.
        print(f"obey-cli: {error!r}", file=sys.stderr)
        sys.exit(2)
