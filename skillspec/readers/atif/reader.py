"""The Agent Trajectory Interchange Format, with the continuations and subagents that a trajectory refers to.

Limits: Subagents and continuations outside the trace's folder are gaps. `cwd` and `branch` come from Harbor's notes,
and `created` from a result that says so. One screen for a batch of commands is the last command's `output`.
"""

import re
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Final, NamedTuple

from skillspec.core.errors import InputError
from skillspec.core.events import TRACE_VERSION, Event, TraceDamage, TraceStart
from skillspec.core.times import seconds_or_none
from skillspec.readers.common.dialogue import AGENT_TOOLS, RECORDS_WITH_OWN_TOOLS, Dialogue, status_in_text
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.plain_results import output_in, plain_result
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.document import Document
from skillspec.readers.decoding.loose_json import (
    Fields,
    as_count,
    as_dict,
    as_dicts,
    as_id,
    as_list,
    as_str,
    as_text,
    containers,
    dig,
    invalid,
    listed_calls,
    text_of,
)
from skillspec.readers.decoding.source import Source

RECORDS: Final = RECORDS_WITH_OWN_TOOLS

_UNNAMED_SUBAGENT: Final = "a step is a subagent's, and doesn't say whose"
_MAX_NESTING: Final = 32
_MAX_ROUNDS_IN_A_STEP: Final = 1000
_COMMANDS_IN_TEXT: Final = re.compile(r'"keystrokes"\s*:|<keystrokes')
_CALLS: Final = ("tool_call", "tool_result", "file_read", "file_write")


class _Trajectory(NamedTuple):
    file: str
    line: int
    root: Fields
    steps: list[tuple[int, Any]]


def read(source: Source) -> Iterator[Event]:
    yield TraceStart(version=TRACE_VERSION, records=list(RECORDS), file=source.name, line=1)
    yield from _Run(source).events()


def subagent_files(path: Path) -> list[Path]:
    """The subagents' trajectories and the continuations that are read together with this one."""
    run = _Run(Source.open(path))
    deque(run.events(), maxlen=0)
    return run.read_files


class _Run:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.damage: list[TraceDamage] = []
        self.read_files: list[Path] = []
        self._files = FileLengths(source.wanted)
        self._sessions: set[str] = set()
        self._opened = {source.path.resolve()} if source.path else set()
        self._followed: set[str] = set()

    def events(self) -> Iterator[Event]:
        for line, root, steps in containers(self.source, "steps"):
            if isinstance(root, TraceDamage):
                yield root
            else:
                yield from self.session(_Trajectory(self.source.name, line, root, steps), [])
        yield from self.damage

    def session(self, first: _Trajectory, parents: list[str]) -> Iterator[Event]:
        name = as_id(first.root.get("trajectory_id")) or as_id(first.root.get("session_id")) or "atif"
        if name in self._sessions:  # Subagents may share their run's `session_id`.
            name += f"-{len(self._sessions) + 1}"
        self._sessions.add(name)
        cwd, branch = _place_of(first.root)
        dialogue = Dialogue(first.file, name, cwd=cwd, files=self._files)
        steps = [as_dict(step) for _, step in first.steps]
        times = (seconds_or_none(step.get("timestamp")) for step in steps if not step.get("is_copied_context"))
        role, parent = ("subagent", parents[-1]) if parents else (None, None)
        yield from dialogue.start(first.line, next(times, None), role=role, parent=parent, cwd=cwd, branch=branch)
        if not parents and any(step.get("is_copied_context") for step in steps):
            yield from dialogue.gap(first.line, "the trajectory continues an earlier one: check the run's first file")
        part: _Trajectory | None = first
        while part:
            dialogue.file = part.file
            yield from self._steps(dialogue, part, parents)
            last_line = part.steps[-1][0] if part.steps else part.line
            ref = part.root.get("continued_trajectory_ref")
            part = self._open(part.file, ref)
            if ref and not part:
                yield from dialogue.release(final=False)
                yield from dialogue.gap(last_line, _missing("continuation", ref), ongoing=True)
        yield from dialogue.finish()

    def _steps(self, dialogue: Dialogue, part: _Trajectory, parents: list[str]) -> Iterator[Event]:
        if not isinstance(part.root.get("steps"), list):
            yield invalid(part.file, part.line, "the trajectory has no list of `steps`")
        embedded = [each for each in as_list(part.root.get("subagent_trajectories")) if isinstance(each, dict)]
        after_compaction = False
        for line, step in part.steps:
            step = as_dict(step)
            if step.get("is_copied_context"):
                continue
            ts, is_sidechain = seconds_or_none(step.get("timestamp")), dig(step, "extra", "is_sidechain")
            results = as_dicts(dig(step, "observation", "results"))
            refs = [ref for result in results for ref in as_dicts(result.get("subagent_trajectory_ref"))]
            ids: list[str] = []
            dialogue.cwd = as_text(dig(step, "extra", "cwd")) or dialogue.cwd
            match step.get("source"):
                case "agent":
                    if is_sidechain:
                        step = {**step, "llm_call_count": 0, "message": ""}
                        yield from dialogue.gap(line, _UNNAMED_SUBAGENT, ("session_start", "round", "message"))
                    yield from _response(dialogue, line, ts, step, ids, shows_subagents=bool(refs))
                case "user" if step.get("message") and not any((parents, after_compaction, is_sidechain)):
                    yield from dialogue.human(line, ts, text=own_words(text_of(step["message"])))
                case "user":
                    yield from dialogue.release(final=not after_compaction)
                case str(origin):
                    self.source.unknown_records += origin != "system"
                case _:
                    yield invalid(part.file, line, "a step has no source")
            after_compaction = step.get("source") == "system" and bool(refs or dig(step, "extra", "context_management"))
            for ref in refs:
                yield from self._subagent(dialogue, line, ref, embedded, parents)
            yield from _results(dialogue, line, ts, step, ids, results)
        while embedded:
            yield from self._subagent(dialogue, part.line, embedded[0], embedded, parents)

    def _subagent(
        self, dialogue: Dialogue, line: int, ref: Fields, embedded: list[Fields], parents: list[str]
    ) -> Iterator[Event]:
        id, path = as_id(ref.get("trajectory_id")), as_str(ref.get("trajectory_path"))
        root = _take_embedded(embedded, ref)
        child: _Trajectory | None
        if root is not None:
            child = _Trajectory(dialogue.file, line, root, [(line, step) for step in as_list(root.get("steps"))])
        elif (id or path) in self._followed:
            return
        else:
            child = self._open(dialogue.file, path)
        if child and len(parents) < _MAX_NESTING:
            self._followed.add(id or path or "")
            yield from self.session(child, [*parents, dialogue.session])
        else:
            yield from dialogue.gap(line, _missing("subagent", path or id or ref.get("session_id")))

    def _open(self, referrer: str, ref: Any) -> _Trajectory | None:
        """A trace is untrusted, so it may name only files inside its own folder, and each only once."""
        if not as_text(ref) or self.source.path is None:
            return None
        try:
            path = Path(referrer).parent / ref
            real = path.resolve()
            if real in self._opened or not real.is_relative_to(self.source.path.parent.resolve()) or not real.is_file():
                return None
            self._opened.add(real)
            document = Document(Source.open(path))
        except (OSError, ValueError, RuntimeError, InputError):
            return None
        if not isinstance(dig(document.value, "steps"), list):
            return None
        self.damage += document.damage
        self.read_files.append(path)
        return _Trajectory(str(path), 1, document.value, document.items("steps"))


def _place_of(root: Fields) -> tuple[str | None, str | None]:
    """The folder and the git branch, as Harbor notes them for Codex and for Claude Code."""
    extra = as_dict(dig(root, "agent", "extra"))
    cwd = as_text(extra.get("cwd")) or _only(extra.get("cwds"))
    branch = as_text(dig(extra, "git", "branch")) or _only(extra.get("git_branches"))
    return cwd, branch


def _only(values: Any) -> str | None:
    """These lists are in no order, so one with several values doesn't say which came first."""
    return as_str(values[0]) if len(as_list(values)) == 1 else None


def _take_embedded(embedded: list[Fields], ref: Fields) -> Fields | None:
    """Remove and return the trajectory that the reference names, or that it is."""
    id = as_id(ref.get("trajectory_id"))
    for at, trajectory in enumerate(embedded):
        if trajectory is ref or (id and trajectory.get("trajectory_id") == id):
            return embedded.pop(at)
    return None


def _missing(what: str, ref: Any) -> str:
    name = f" {ref[:200]}" if isinstance(ref, str) else ""
    return f"the {what} trajectory{name} can't be read from the trace's folder"


def _response(
    dialogue: Dialogue, line: int, ts: float | None, step: Fields, ids: list[str], *, shows_subagents: bool
) -> Iterator[Event]:
    """Yield the step's rounds, text and calls, and add the calls' ids to `ids`."""
    stated = as_count(step.get("llm_call_count"))
    if stated is None:
        stated = 1
    rounds = min(stated, _MAX_ROUNDS_IN_A_STEP)
    tokens = [as_count(dig(step, "metrics", key)) for key in ("prompt_tokens", "completion_tokens")]
    dialogue.name_model(step.get("model_name"))
    for _ in range(rounds):
        yield from dialogue.round(line, ts, *tokens)
        tokens = []  # The figures are for the whole step.
    if stated > rounds:
        yield from dialogue.gap(line, f"a step states {stated} model calls, and {rounds} are counted", ("round",))
    if rounds:
        yield from dialogue.say(line, ts, text_of(step.get("message")))
    calls = listed_calls(step.get("tool_calls"))
    if [call.get("function_name") for call in calls] == ["finish"]:  # OpenHands ends its turn with this call.
        yield from dialogue.say(line, ts, text_of(dig(calls[0], "arguments", "message")))
        yield from dialogue.release(final=True)
    for index, call in enumerate(calls):
        id, name = as_id(call.get("tool_call_id")) or f"line-{line}-{index}", as_str(call.get("function_name"))
        yield from dialogue.loose_call(line, ts, name, id, call.get("arguments"))
        if name:
            ids.append(id)
            if name in AGENT_TOOLS and not shows_subagents:
                yield from dialogue.hidden_subagent(line, name)


def _results(
    dialogue: Dialogue, line: int, ts: float | None, step: Fields, ids: list[str], results: list[Fields]
) -> Iterator[Event]:
    nameless = []
    for result in results:
        id = as_id(result.get("source_call_id"))
        if id and dialogue.awaiting(id):
            ids = [each for each in ids if each != id]
            yield from _result(dialogue, line, ts, id, result)
        elif ids or not result.get("subagent_trajectory_ref"):
            nameless.append(result)
    if ids and nameless:
        # Terminus shows one screen for a batch of commands: each ran, and nothing says which printed what.
        paired = nameless if len(nameless) == len(ids) else [*[{}] * (len(ids) - 1), nameless[-1]]
        for id, result in zip(ids, paired, strict=True):
            yield from _result(dialogue, line, ts, id, result)
    shows_no_calls = step.get("source") == "agent" and not step.get("tool_calls")
    if shows_no_calls and (nameless or _COMMANDS_IN_TEXT.search(text_of(step.get("message")))):
        yield from dialogue.release(final=False)
        yield from dialogue.gap(line, "a step acts, but has no `tool_calls`", _CALLS)


def _result(dialogue: Dialogue, line: int, ts: float | None, id: str, result: Fields) -> list[Event]:
    output = output_in(result.get("content"))
    ok = status_in_text(dialogue.awaiting(id), output or "")
    match result.get("extra"):
        case {"is_error": True} | {"tool_result_is_error": True}:
            ok = False
    return plain_result(dialogue, line, ts, id, ok, output)
