"""A reviewer and reviser that follows script.json, whose `rounds` give each persona's reply after so many revisions."""

import json
import os
import signal
import sys
from pathlib import Path

script, role = json.loads(Path("script.json").read_text()), os.environ["SKILLRUN_DIRECTION"]
with open("calls.jsonl", "a") as calls:
    print(json.dumps({"role": role, "session": os.environ["SKILLRUN_SESSION"], "prompt": sys.stdin.read()}), file=calls)
call = str(len(Path("calls.jsonl").read_text().splitlines()))
main = Path("paper/main.tex")
print('{"event": "round"}', flush=True)
if script.get("kill_at") == call:
    os.kill(int(Path("pid").read_text()), signal.SIGKILL)
    sys.exit(1)
for path, text in script.get("writes", {}).get(role, {}).items():
    Path(path).write_text(text)
if role == "reviser":
    if not script.get("reviser_fails"):
        main.write_text(main.read_text() + "% revised\n")
    sys.exit(script.get("reviser_fails"))
replies = script["rounds"][min(main.read_text().count("% revised"), len(script["rounds"]) - 1)]
reply = replies.get(role, replies["all"])
reply = {"issues": [], "present": [], **(reply if isinstance(reply, dict) else {"score": reply})}
print(script.get("raw", {}).get(call) or f"My review:\n```json\n{json.dumps(reply, indent=1)}\n```")
