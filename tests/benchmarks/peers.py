"""Other tools on our workloads: `PYTHON peers.py TOOL PATH`, with a Python that has them installed."""

import json
import os
import sys
from pathlib import Path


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


def invariant(path):
    """One rule. LocalPolicy, because the default Policy sends the trace to a remote service."""
    os.environ["INVARIANT_MAX_ITERATIONS"] = "1000000"  # By default it gives up after 100 calls.
    from invariant.analyzer import LocalPolicy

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
    policy = LocalPolicy.from_string('raise "asks" if:\n    (call: ToolCall)\n    call is tool:AskUserQuestion\n')
    print(len(policy.analyze(messages).errors))


def skills_ref(folder):
    from skills_ref import validate

    print(sum(len(validate(skill.parent)) for skill in folder.rglob("SKILL.md")))


if __name__ == "__main__":
    try:
        {"reelay": reelay, "invariant": invariant, "skills-ref": skills_ref}[sys.argv[1]](Path(sys.argv[2]))
    except Exception as error:
        print(f"{sys.argv[1]}: {error!r}", file=sys.stderr)
        sys.exit(2)
