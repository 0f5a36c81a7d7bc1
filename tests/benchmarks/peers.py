"""Other tools on our workloads: `PYTHON peers.py JOB PATH...`, with a Python that has them installed."""

import json
import os
import sys
from pathlib import Path

# Invariant has no shell parser, so `runs` looks for the words where a command can start.
COMMAND_POLICY = r"""
from invariant import count

runs(call: ToolCall, words: str) :=
    call is tool:Bash
    match(r"(?s)(.*[;&|(\n])?\s*" + words + r"\b", call.function.arguments.command)

raise "no-amend" if:
    (call: ToolCall)
    runs(call, r"git(\s+-C\s+\S+)?\s+commit\b[^;&|\n]*\s--amend")

raise "no-stash" if:
    (call: ToolCall)
    runs(call, r"git(\s+-C\s+\S+)?\s+stash")

raise "no-rm-rf" if:
    (call: ToolCall)
    runs(call, r"rm\s+-rf")

raise "lint-first" if:
    (call: ToolCall)
    runs(call, r"git(\s+-C\s+\S+)?\s+commit")
    not runs(call, r"mise\s+run\s+lint\b.*git(\s+-C\s+\S+)?\s+commit")
    count(max=0):
        (lint: ToolCall) -> call
        runs(lint, r"mise\s+run\s+lint")
"""


def reelay(path):
    """20 past-time monitors, of the shape "a session's round comes after its start"."""
    from reelay import discrete_timed_monitor

    firsts = ("task_start", "iteration_start", "session_start", "validation", "heartbeat")
    thens = ("round", "tool_call", "file_write", "iteration_end")
    patterns = [f"{{event: {then}}} -> once {{event: {first}}}" for first in firsts for then in thens]
    monitors = [discrete_timed_monitor(pattern=pattern, condense=False) for pattern in patterns]
    with path.open() as file:
        events = ({"event": json.loads(line)["event"]} for line in file)
        print(sum(not monitor.update(event)["value"] for event in events for monitor in monitors))


def local_policy(source):
    """LocalPolicy, because the default Policy sends the trace to a remote service."""
    os.environ["INVARIANT_MAX_ITERATIONS"] = "1000000"  # By default it gives up after 100 calls.
    from invariant.analyzer import LocalPolicy

    return LocalPolicy.from_string(source)


def invariant(path):
    """One rule."""
    messages = []
    for event in map(json.loads, path.read_text().splitlines()):
        if event["event"] == "tool_call":
            function = {"name": event["tool"], "arguments": {"command": event.get("command", "")}}
            calls = [{"id": event["id"], "type": "function", "function": function}]
            messages.append({"role": "assistant", "content": "", "tool_calls": calls})
        elif event["event"] == "tool_result":
            messages.append({"role": "tool", "tool_call_id": event["id"], "content": "ok"})
        else:
            messages.append({"role": "assistant", "content": event["event"]})
    policy = local_policy('raise "asks" if:\n    (call: ToolCall)\n    call is tool:AskUserQuestion\n')
    print(len(policy.analyze(messages).errors))


def content_blocks(transcript):
    for line in transcript:
        content = json.loads(line).get("message", {}).get("content")
        if isinstance(content, list):
            yield from content


def shell_messages(transcript):
    """The rules are about commands that ran, so Invariant gets only the shell calls that the user did not refuse."""
    calls = {}
    for block in content_blocks(transcript):
        if block.get("name") == "Bash":
            function = {"name": "Bash", "arguments": {"command": block["input"].get("command", "")}}
            calls[block["id"]] = {"id": block["id"], "type": "function", "function": function}
        elif block.get("is_error") and "The tool use was rejected" in str(block["content"]):
            calls.pop(block["tool_use_id"], None)
    return [{"role": "assistant", "content": "", "tool_calls": [call]} for call in calls.values()]


def to_messages(sessions, folder):
    """Claude Code transcripts in Invariant's form, as it can't read them."""
    folder.mkdir(exist_ok=True)
    for path in sessions.iterdir():
        with path.open(encoding="utf-8") as transcript:
            (folder / path.name).write_text(json.dumps(shell_messages(transcript)))


def invariant_commands(folder):
    """Print the sessions that break each rule."""
    policy = local_policy(COMMAND_POLICY)
    flagged = {}
    for path in folder.iterdir():
        errors = policy.analyze(json.loads(path.read_bytes())).errors
        for rule in {error.args[0] for error in errors}:
            flagged.setdefault(rule, []).append(path.name)
    print(json.dumps(flagged))


def skills_ref(folder):
    from skills_ref import validate

    print(sum(len(validate(skill.parent)) for skill in folder.rglob("SKILL.md")))


if __name__ == "__main__":
    jobs = (reelay, invariant, to_messages, invariant_commands, skills_ref)
    by_name = {job.__name__.replace("_", "-"): job for job in jobs}
    try:
        by_name[sys.argv[1]](*map(Path, sys.argv[2:]))
    except Exception as error:
        print(f"{sys.argv[1]}: {error!r}", file=sys.stderr)
        sys.exit(2)
