"""The settings that make a client call the hook."""

import json
import os
import shlex
import sys
from collections.abc import Sequence

from skillspec.hook.request import BEFORE_A_CALL, STOPS


def settings_for(client: str, arguments: Sequence[str]) -> str:
    """JSON for Claude Code's settings.json, or for Codex's hooks.json."""
    # -P: a folder of the project that is named like a module must not take its place.
    words = [sys.executable, "-P", "-m", "skillspec", "hook", *arguments]
    if os.name == "nt" and client == "codex":
        from subprocess import list2cmdline

        line = list2cmdline(words)
    else:
        line = shlex.join(words)
    hooks = [{"hooks": [{"type": "command", "command": line}]}]
    return json.dumps({"hooks": dict.fromkeys([BEFORE_A_CALL, *STOPS], hooks)}, indent=2) + "\n"
