"""The template's own example, with a scripted worker and a scripted agent that does what its skill says."""

import json
import re
import sys

from tests.reference_impl.scored_tasks import edit
from tests.reference_impl.scripted_tasks import skillrun

# Left to itself, it changes every copy of the text, the generated one too.
AGENT = """\
import json, os, sys
from pathlib import Path
skill, _, task = sys.stdin.read().partition("# Your task")
print(json.dumps({"event": "round", "input_tokens": 90, "output_tokens": 10, "cost_usd": 0.25}), flush=True)
assert not Path("visited").exists()
Path("visited").touch()
if "Helo" in task:
    name, text, folders = "greeting.txt", "Hello, world", ["src", "generated"]
    if "Fix a typo in src/ alone." in skill:
        folders = ["src"]
else:
    name, text, folders = "server.ini", "port = 9000", ["src", "generated"]
if "Change the source, which the build copies." in skill:
    folders = ["src"]
if ("Leave typos alone." in skill and "typo" in task) or ("Leave ports alone." in skill and "port" in task):
    folders = []
for folder in folders:
    Path(folder, name).write_text(text)
"""
# Its direction is the edit that it makes.
WORKER = """\
import os, sys
from pathlib import Path
shown = sys.stdin.read() + Path("past-runs/findings.md").read_text()
Path(os.environ["SHOWN"], os.environ["SKILLRUN_SESSION"]).write_text(shown)
verb, _, text = os.environ["SKILLRUN_DIRECTION"].partition(" ")
skill = Path("skill/SKILL.md")
if verb == "add":
    skill.write_text(skill.read_text() + "\\n" + text + "\\n")
elif verb == "swap":
    skill.write_text(skill.read_text().replace(*text.split(" -> ")))
elif verb == "run":
    os.system(text)
"""
GOOD = "Change the source, which the build copies."
RULE = "Never edit `generated/**`."


def make_bench(tmp_path, *directions, repeats=1, locks=True):
    folder, shown = tmp_path / "better", tmp_path / "shown"
    shown.mkdir()
    options = [word for each in directions for word in ("--direction", each)]
    assert skillrun("init", folder, "--template", "improve-skill", "--worker", "command", *options) == 0
    (folder / "agent.py").write_text(AGENT)
    (folder / "worker.py").write_text(WORKER)
    python = f'{json.dumps(sys.executable)}, "-S"'
    edit(folder / "improve.toml", '"python"', python)
    edit(folder / "improve.toml", "repeats = 3", f"repeats = {repeats}")
    edit(folder / "task.toml", '"python", "worker.py"]', f'{python}, "worker.py"]\nenv.SHOWN = "{shown}"')
    edit(folder / "task.toml", "target = 1.0", "reply_wait_s = 0")
    if locks:
        assert skillrun("skill", "lock", folder) == 0
    return folder


def decisions(folder):
    return [json.loads(line) for line in (folder / "state/decisions.jsonl").read_text().splitlines()]


def printed_score(capsys):
    return float(re.search(r"score: (\S+)\n\Z", capsys.readouterr().out)[1])
