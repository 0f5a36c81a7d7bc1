"""The `[worker]` table of task.toml."""

import re
import shlex
import sys
from typing import Annotated, Final, Literal

import msgspec
from msgspec import Meta, Struct

_Text = Annotated[str, Meta(min_length=1, pattern=r"^[^\x00]*$")]
_Seconds = Annotated[float, Meta(gt=0, le=86400)]
_Price = Annotated[float, Meta(ge=0, le=1_000_000)]

_SETTINGS: Final = {
    "command": set(),
    "claude": {"model", "args", "allow_commands", "allowed_tools"},
    "codex": {"model", "args", "allow_commands", "sandbox"},
    "openai": {
        *("model", "base_url", "api_key_env", "allow_commands", "max_output_tokens"),
        *("temperature", "retries", "backoff_s", "timeout_s"),
    },
}
HOOK_EVENTS: Final = {
    "claude": ("UserPromptSubmit", "PreToolUse", "PostToolBatch", "Stop"),
    "codex": ("UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop"),
}
_CLIENT_KEYS: Final = {
    "claude": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    "codex": ("OPENAI_API_KEY", "CODEX_API_KEY"),
}


class WorkerConfig(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    kind: Literal["command", "claude", "codex", "openai"] = "command"
    command: list[str] = []  # For `claude` and `codex`, the client, if it isn't on PATH under that name.
    env: dict[str, str] = {}
    model: _Text | None = None
    allow_commands: list[_Text] | None = None  # How a model's jobs, and the commands of `openai`, may start.
    usd_per_million_input: _Price | None = None  # The prices apply to a round that gives no cost of its own.
    usd_per_million_output: _Price | None = None

    args: list[str] = []
    allowed_tools: list[_Text] | None = None
    sandbox: Literal["read-only", "workspace-write", "danger-full-access"] | None = None

    base_url: _Text | None = None
    api_key_env: _Text | None = None
    max_output_tokens: Annotated[int, Meta(gt=0)] | None = None
    temperature: Annotated[float, Meta(ge=0, le=2)] | None = None
    retries: Annotated[int, Meta(ge=0, le=20)] | None = None
    backoff_s: _Seconds | None = None
    timeout_s: _Seconds | None = None

    def __post_init__(self) -> None:
        for name in sorted(set().union(*_SETTINGS.values()) - _SETTINGS[self.kind]):
            if getattr(self, name) not in (None, []):
                raise ValueError(f"a worker of kind `{self.kind}` has no setting `{name}`")
        if self.kind == "command" and not (self.command and self.command[0]):
            raise ValueError("a worker of kind `command` needs a `command`")
        if any("\0" in word for word in (*self.command, *self.args, *self.env, *self.env.values())):
            raise ValueError("`command`, `args` and `env` can't hold a NUL character")
        if any(not name or "=" in name for name in self.env):
            raise ValueError("a name in `env` can't be empty or hold `=`")
        if (self.usd_per_million_input is None) != (self.usd_per_million_output is None):
            raise ValueError("give both `usd_per_million_input` and `usd_per_million_output`, or neither")
        self.allowed_starts()
        if self.kind == "openai":
            self._check_endpoint()
        if self.kind in _BANNED:
            self._check_arguments([*self.command[1:], *self.args])

    def _check_arguments(self, words: list[str]) -> None:
        for word in words:
            if why := _BANNED[self.kind].get(word.partition("=")[0]):
                raise ValueError(f"`{word}` can't be given to {self.kind}: {why}")
        if self.kind == "codex" and (option := _CODEX_HOOKS_OFF.search("\n".join(words))):
            raise ValueError(f"`{' '.join(option[0].split())}` can't be given to codex: {_HOOKS}")

    def _check_endpoint(self) -> None:
        if self.command:
            raise ValueError("a worker of kind `openai` has no setting `command`")
        if not self.model or not self.base_url:
            raise ValueError("a worker of kind `openai` needs a `model` and a `base_url`")
        if not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", self.base_url):
            raise ValueError("`base_url` must be an http or https address, with no password or query")
        if self.api_key_env and not re.fullmatch(r"[A-Z_][A-Z0-9_]*", self.api_key_env):
            raise ValueError("`api_key_env` is the name of an environment variable, in capitals, and not the key")

    def allowed_starts(self) -> list[list[str]]:
        try:
            starts = [shlex.split(each) for each in self.allow_commands or ()]
        except ValueError:
            starts = [[]]
        if not all(starts):
            raise ValueError("an entry of `allow_commands` is blank, or has an open quote")
        return starts

    def cost_of(self, input_tokens: int, output_tokens: int) -> float | None:
        """In US dollars, or None if the user gave no prices."""
        if self.usd_per_million_input is None or self.usd_per_million_output is None:
            return None
        return (input_tokens * self.usd_per_million_input + output_tokens * self.usd_per_million_output) / 1_000_000

    def argv(self) -> list[str]:
        if self.kind == "command":
            return self.command
        # -P: a file of the task that is named like a module must not take its place.
        return [sys.executable, "-P", "-m", f"skillspec.reference_impl.workers.{self.kind}"]

    def key_variables(self) -> tuple[str, ...]:
        return (self.api_key_env,) if self.api_key_env else _CLIENT_KEYS.get(self.kind, ())

    def environment(self) -> dict[str, str]:
        if self.kind == "command":
            return self.env
        return {**self.env, "SKILLRUN_WORKER": msgspec.json.encode(self).decode()}


_FRESH: Final = "every session starts afresh"
_HOOKS: Final = "it would switch off the hooks that enforce the limits"
_OURS: Final = "skillrun sets it"
_DETACHED: Final = "the session would run out of skillrun's reach"
# It is matched against the arguments, one to a line.
_CODEX_HOOKS_OFF: Final = re.compile(
    r"^--disable[=\n]hooks$"
    r"|^(?:-c|--config)[=\n]?"
    rf"(?:features\.hooks *= *false|hooks(?:\.(?:state|{'|'.join(HOOK_EVENTS['codex'])}))? *=.*)",
    re.MULTILINE,
)
_BANNED: Final[dict[str, dict[str, str]]] = {
    "claude": {
        **dict.fromkeys(("-c", "--continue", "-r", "--resume", "--fork-session", "--session-id", "--from-pr"), _FRESH),
        **dict.fromkeys(("--bare", "--settings", "--safe-mode"), _HOOKS),
        **dict.fromkeys(("--bg", "--background", "--cloud", "--remote"), _DETACHED),
        **dict.fromkeys(("--max-turns", "--output-format", "--input-format"), _OURS),
    },
    "codex": {
        **dict.fromkeys(("resume", "fork"), _FRESH),
        **dict.fromkeys(("--cloud", "--remote"), _DETACHED),
        "--ephemeral": "rounds are counted in the rollout file",
        **dict.fromkeys(("-s", "--sandbox", "--json"), _OURS),
    },
}
