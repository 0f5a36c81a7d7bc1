"""Follows a page of the manual as its reader would, in a scratch folder with a home of its own.

- A block after "Save ... as `path`" or "Replace `path` with this" is saved.
- A block after "Add this ... to `path`:" is appended.
- Each command of an `sh` block runs in bash. It must exit 0, unless its comment says `# exits N`.
- A `text` block quotes what the `sh` block before it, in the same section, printed.

`SKILLSPEC_REQUOTE=1 pytest tests/manual` rewrites the quotes that are out of date. Read the diff afterwards.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.installing import ROOT
from tests.manual.blocks import blocks, is_quote_of, replace_block, requote

_SAVE = re.compile(r"(?:Save [^:]*?as|Replace(?= `[^`]+` with this)) `([^`]+)`")
_APPEND = re.compile(r"\b[Aa]dd this [^:]*?to `([^`]+)`:$")
_STATUS = re.compile(r"# exits (\d+)")
# The package is installed already. tests/test_install.py installs it from a git URL.
_INSTALL = "pip install git+URL"


class Reader:
    def __init__(self, scratch):
        self.scratch = scratch
        self.folder = scratch / "work"
        self.home = scratch / "home"
        self.folder.mkdir()
        self.home.mkdir()
        (self.home / ".gitconfig").write_text("[user]\nname = Reader\nemail = reader@example.com\n")
        # Nothing else is inherited, so no variable can lead a command to the sessions of this machine.
        self.env = {
            "HOME": str(self.home),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(ROOT),
            "PYTHONUTF8": "1",
            "TZ": "UTC",
        }
        self.substitutes = {}  # What the reader types in place of a placeholder.

    def follow(self, page):
        """Do what the page says. Returns the blocks that it gives no instruction for."""
        printed, unused, outdated = None, [], []
        for block in blocks(page):
            if block.opens_section:
                printed = None
            if self._save(block):
                printed = None
            elif block.language == "sh":
                printed = self.run(block.text)
            elif block.language == "text" and printed is not None:
                if not is_quote_of(block.text, printed):
                    outdated.append((block, printed))
                printed = None
            else:
                unused.append(block)
        _report(page, outdated)
        return unused

    def run(self, script):
        """Run each command where the last one left the shell. Returns all that they printed."""
        commands = re.split(r"(?<![\\|])\n", self._fill(script).strip())
        return "".join(self._run_one(command) for command in commands if not command.startswith(_INSTALL))

    def _run_one(self, command):
        place = self.scratch / "place"
        script = f'{command}\nstatus=$?; pwd > "$1"; exit $status'
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", script, "bash", place],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            timeout=600,
        )
        stated = _STATUS.search(command)
        expected = int(stated[1]) if stated else 0
        assert done.returncode == expected, f"`{command}` exited {done.returncode}, not {expected}:\n{done.stdout}"
        self.folder = Path(place.read_text().rstrip("\n"))
        return done.stdout

    def _save(self, block):
        for instruction, mode in ((_SAVE, "w"), (_APPEND, "a")):
            match = instruction.search(block.lead_in)
            if match:
                path = self.folder / match[1]
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open(mode, encoding="utf-8") as file:
                    file.write(self._fill(block.text))
                return True
        return False

    def _fill(self, text):
        for placeholder, value in self.substitutes.items():
            text = text.replace(placeholder, value)
        return text


def _report(page, outdated):
    if os.environ.get("SKILLSPEC_REQUOTE"):
        # The last comes first, so that the others keep their line numbers.
        for block, printed in reversed(outdated):
            replace_block(page, block, requote(block.text, printed))
        return
    faults = [f"{page}:{block.line} quotes:\n{block.text}\nThe real output:\n{real}" for block, real in outdated]
    assert not faults, "\n".join([*faults, "SKILLSPEC_REQUOTE=1 rewrites the quotes."])
