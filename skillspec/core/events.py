"""The events that readers produce and rules consume. Their docstrings make docs/reference/events.md."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, Final, Literal, get_args

from msgspec import Meta, Struct, field

from skillspec.core.lenient_json import loads

TRACE_VERSION: Final = 1
UNNUMBERED: Final = -1  # An iteration whose record gives no number. It never counts as a repeat.

Count = Annotated[int, Meta(ge=0)]
Amount = Annotated[float, Meta(ge=0)]
Keys = list[str]
Outcome = Literal["baseline", "kept", "reverted"]


class Event(Struct, tag_field="event", kw_only=True, omit_defaults=True, gc=False):
    ts: datetime | float | None = None
    source: str | None = None
    level: Any = None
    detail: Any = None
    task: str | None = None
    session: str | None = None
    loop: str | None = None
    derived: bool | None = None

    # Bookkeeping. The prefix of each JSON name keeps a user's own `file` or `line` field out of it.
    file: str = field(default="", name="skillspec:file")
    line: int = field(default=0, name="skillspec:line")
    order: int = field(default=0, name="skillspec:order")  # Place in the whole stream, set by the engine.
    command_index: Count = field(default=0, name="skillspec:index")  # Of a derived event, in its shell line.
    record: Any = field(default=None, name="skillspec:record")  # As read (bytes or dict), for undeclared fields.

    @property
    def event(self) -> str:
        return _NAME_BY_TYPE[type(self)]

    def get(self, name: str) -> Any:
        """The value of a declared or undeclared field, or None."""
        if name == "event" or name in self.__struct_encode_fields__:
            return getattr(self, name)
        return self.original().get(name)

    def original(self) -> dict[str, Any]:
        """The native record that this event was read from, decoded on first use."""
        if isinstance(self.record, bytes):
            self.record = loads(self.record)
        return self.record or {}


class Custom(Event, kw_only=True, tag=False):
    """An event with a name of the user's own."""

    label: str = field(name="event")

    @property
    def event(self) -> str:
        return self.label


# About the trace itself. These belong to no task.


class TraceStart(Event, kw_only=True, tag="trace_start"):
    """The first line of a trace. `version` is 1, and `records` lists the events and families that it records.

    `derivations` lists the derivations that a reader or `skillcheck convert` has already applied.
    """

    version: int
    records: list[str] | Literal["all"] | None = None
    derivations: list[str] | None = None


class TraceDamage(Event, kw_only=True, tag="trace_damage"):
    """The original trace had a damaged record here.

    `lost` is the event that it seems to have been. `may_hide` lists the events that it may have held, and without that
    list it may have held any.
    """

    kind: Literal["unreadable", "invalid", "padding", "torn"]
    reason: str
    lost: str | None = None
    may_hide: list[str] | None = None


class EvidenceGap(Event, kw_only=True, tag="evidence_gap"):
    """These events may have happened here unrecorded. With `ongoing`, they may happen at any later time too.

    `tool` names an unmapped tool that caused the gap, and `subagent` says that a subagent's file is missing.
    """

    events: list[str]
    reason: str
    ongoing: bool | None = None
    tool: str | None = None
    subagent: bool | None = None


class EvidenceRecorded(Event, kw_only=True, tag="evidence_recorded"):
    """The trace records these events too."""

    events: list[str]


class StateFile(Event, kw_only=True, tag="state_file"):
    """A task directory has, or lacks, one of the protocol's state files."""

    name: str
    exists: bool


class StateFigure(Event, kw_only=True, tag="state_figure"):
    """A figure that progress.json states, beside the values that would agree with the file `counted_in`."""

    name: str
    counted_in: str
    stated: int | None = None
    counted: list[int] | None = None


# Tasks and iterations


class TaskStart(Event, kw_only=True, tag="task_start"):
    """A task starts in the folder `root`.

    `higher_is_better` overrides the skill's direction for the metric. With `reopens`, a task that has ended goes on
    with its history.
    """

    root: str | None = None
    higher_is_better: bool | None = None
    reopens: bool | None = None


class TaskEnd(Event, kw_only=True, tag="task_end"):
    """A task ends. `stopped` means that a person stopped it."""

    status: Literal["completed", "stopped", "failed", "abandoned", "unknown"]


class Recovered(Event, kw_only=True, tag="recovered"):
    """The writer has restarted after a crash. This excuses a torn line before it, and closes open sessions."""


class IterationStart(Event, kw_only=True, tag="iteration_start"):
    """An iteration starts. `direction` says what it will try."""

    iteration: int
    direction: str | None = None


class IterationEnd(Event, kw_only=True, tag="iteration_end"):
    """An iteration has been judged. Give `direction` only if no start is recorded."""

    iteration: int
    new_findings: Count | None = None
    metric: float | None = None
    stale_count: Count | None = None
    direction: str | None = None


class Pivot(Event, kw_only=True, tag="pivot"):
    """The task changes course. A structural pivot changes the `constraint` that it names."""

    kind: Literal["structural", "tactical"]
    constraint: str | None = None


class HumanFlag(Event, kw_only=True, tag="human_flag"):
    """The task is flagged for a person's attention."""


class Decision(Event, kw_only=True, tag="decision"):
    """The orchestrator has judged one attempt, or measured the baseline that attempts must beat.

    `attempt` is the attempt's id, and the first baseline is iteration 0. `tokens`, `cost_usd` and `seconds` are what
    this attempt cost. A record without `attempt` and a valid `decision` is read as an event of your own.
    """

    iteration: int
    attempt: str
    decision: Outcome
    reason: str | None = None
    direction: str | None = None
    metric: float | None = None
    higher_is_better: bool | None = None
    commit: str | None = None
    tokens: Count | None = None
    cost_usd: Amount | None = None
    seconds: Amount | None = None


# Sessions and conversation


class SessionStart(Event, kw_only=True, tag="session_start"):
    """A session starts. `role` is `worker` by default, and a `subagent` names its `parent` session."""

    session: str
    resumed: bool | None = None
    role: str | None = None
    parent: str | None = None
    cwd: str | None = None
    branch: str | None = None


class SessionEnd(Event, kw_only=True, tag="session_end"):
    """A session ends."""

    session: str


class Round(Event, kw_only=True, tag="round"):
    """The model gives one response."""

    input_tokens: Count | None = None
    output_tokens: Count | None = None
    model: str | None = field(default=None, name="skillspec:model")  # Readers give it, for an audit's groups.


class ToolCall(Event, kw_only=True, tag="tool_call"):
    """The agent calls a tool. `command` is a shell tool's line, and `cwd` and `branch` are as before the call."""

    tool: str
    id: str | None = None
    args: Any = None
    command: str | None = None
    cwd: str | None = None
    branch: str | None = None
    is_a_question: bool = field(default=False, name="skillspec:asks")  # The reader gives its `ask_user` as well.


class ToolResult(Event, kw_only=True, tag="tool_result"):
    """The call with this `id` has ended. `denied` means that it was refused, and never ran."""

    id: str | None = None
    ok: bool | None = None
    denied: bool | None = None
    output: str | None = None
    is_supposed: bool = field(default=False, name="skillspec:supposed")  # The hook made it up for a proposed call.


class Message(Event, kw_only=True, tag="message"):
    """The agent writes to the person. A `final` message ends its turn, and is empty if there were no words."""

    text: str
    final: bool | None = None


class AskUser(Event, kw_only=True, tag="ask_user"):
    """The agent asks a question, or asks for approval of a plan."""

    kind: Literal["question", "plan"] | None = None
    text: str | None = None


class HumanInput(Event, kw_only=True, tag="human_input"):
    """A person gives a prompt, an answer, an approval or a refusal.

    `granted` is true for an approval and false for a refusal. Either that or `kind` is enough.
    """

    kind: Literal["goal", "directional", "operational", "approval", "refusal"] | None = None
    granted: bool | None = None
    text: str | None = None

    def __post_init__(self) -> None:
        # A producer may give either field. Where the two disagree, nothing was granted.
        if self.kind == "refusal" or (self.granted is False and self.kind in ("approval", None)):
            self.kind, self.granted = "refusal", False
        elif self.kind == "approval" or (self.granted and self.kind is None):
            self.kind, self.granted = "approval", True

    @property
    def is_a_decision(self) -> bool:
        """Whether the person only allowed or refused something, which starts no new turn."""
        return self.kind in ("approval", "refusal")


class SkillLoaded(Event, kw_only=True, tag="skill_loaded"):
    """The agent loads the skill of this name."""

    name: str


# Files, validation and citations


class FileRead(Event, kw_only=True, tag="file_read"):
    """The agent reads a file."""

    path: str
    content: str | None = None  # What was read, whole or in part. Readers give it where `keeps_text(path)`.


class FileWrite(Event, kw_only=True, tag="file_write"):
    """A file is written, created or deleted.

    `lines` and `content` describe the whole file afterwards. `added` and `removed` are the lines that changed. Where
    `lines` isn't known, `lines_at_least` or `lines_gained` may be.
    """

    path: str
    lines: Count | None = None
    lines_before: Count | None = None
    # Where `lines` isn't known, a patch or a partial read may still show these.
    lines_at_least: Count | None = None
    lines_gained: int | None = None
    # Readers give these where a rule reads them or `keeps_text(path)`, as far as they know them.
    content: str | None = None  # The whole file afterwards.
    content_before: str | None = None  # The whole file beforehand.
    added: str | None = None  # The lines that the write put in,
    removed: str | None = None  # and those that it took out.
    created: bool | None = None
    deleted: bool | None = None
    # An edit's old and new text with their unchanged context. Readers give it where `keeps_text(path)`.
    quoted: tuple[str, str] | None = field(default=None, name="skillspec:quoted")

    @property
    def old_and_new(self) -> tuple[str | None, str | None]:
        """As much as is known of the part that changed. A record or an entry may begin on a line that didn't."""
        return self.quoted or (self.removed, self.added)


class FilesProtected(Event, kw_only=True, tag="files_protected"):
    """Workers may not change the files that these globs match. A later declaration replaces this one.

    The globs are written as in `.gitignore`, from the task's folder.
    """

    paths: list[str]


class FileRestored(Event, kw_only=True, tag="file_restored"):
    """The orchestrator has put a protected file back as it was."""

    path: str
    iteration: int | None = None


class Validation(Event, kw_only=True, tag="validation"):
    """Tests, a build or another check have run."""

    ok: bool | None = None


class CitationsAdded(Event, kw_only=True, tag="citations_added"):
    """Entries with these keys are added to a bibliography."""

    keys: Keys


class CitationsRemoved(Event, kw_only=True, tag="citations_removed"):
    """Entries with these keys are removed from a bibliography."""

    keys: Keys


class CitationsChecked(Event, kw_only=True, tag="citations_checked"):
    """Citations have been checked. A key may stand in only one of the three lists."""

    verified: Keys | None = None
    failed: Keys | None = None
    unresolved: Keys | None = None

    def __post_init__(self) -> None:
        if not (self.failed or self.unresolved):
            return
        lists = [set(keys) for keys in (self.verified, self.failed, self.unresolved) if keys]
        if sum(map(len, lists)) != len(set().union(*lists)):
            raise ValueError("`verified`, `failed` and `unresolved` share a key")


# Failures, loops, guardians and jobs


class ExternalFailure(Event, kw_only=True, tag="external_failure"):
    """Something outside the task has failed, such as a service."""

    id: str
    recoverable: bool


class FailureResolved(Event, kw_only=True, tag="failure_resolved"):
    """The failure with this `id` is over."""

    id: str


class Escalation(Event, kw_only=True, tag="escalation"):
    """One step is taken to escalate the failure with this `id` to a person."""

    id: str
    step: Literal["report", "notify", "poll"]


class Callback(Event, kw_only=True, tag="callback"):
    """A loop wakes up to do its work."""

    loop: str


class Heartbeat(Event, kw_only=True, tag="heartbeat"):
    """A loop reports that it is alive. `interval_s` is the number of seconds between its reports."""

    loop: str
    interval_s: Annotated[float, Meta(gt=0)] | None = None


class Patrol(Event, kw_only=True, tag="patrol"):
    """A guardian checks on a task, or on all running tasks if it names none."""

    layer: Literal["L0", "L1"] | None = None


class GuardianAction(Event, kw_only=True, tag="guardian_action"):
    """A guardian acts on a task, such as by a `restart` or a `nudge`."""

    action: str


class JobSubmit(Event, kw_only=True, tag="job_submit"):
    """A long job is submitted."""

    job: str


class JobPoll(Event, kw_only=True, tag="job_poll"):
    """A job's state is checked."""

    job: str


class JobEnd(Event, kw_only=True, tag="job_end"):
    """A job ends."""

    job: str


# Papers


class Review(Event, kw_only=True, tag="review"):
    """A paper is scored. `regressions` lists the fixed issues that have come back."""

    score: float
    regressions: list[Any] | None = None


class Gate(Event, kw_only=True, tag="gate"):
    """A paper is checked against the gate of this name."""

    name: str
    ok: bool


class StageAdvance(Event, kw_only=True, tag="stage_advance"):
    """A paper moves on to its next stage."""


EVENT_TYPES: Final[dict[str, type[Event]]] = {
    str(cls.__struct_config__.tag): cls for cls in Event.__subclasses__() if cls is not Custom
}
_NAME_BY_TYPE: Final = {cls: name for name, cls in EVENT_TYPES.items()}
DECLARED_FIELDS: Final = frozenset({"event"}).union(*(cls.__struct_encode_fields__ for cls in EVENT_TYPES.values()))
ABOUT_THE_TRACE: Final = (TraceStart, TraceDamage, EvidenceGap, EvidenceRecorded, StateFile, StateFigure)

FAMILIES: Final[dict[str, tuple[str, ...]]] = {
    "iterations": ("iteration_start", "iteration_end", "pivot", "human_flag"),
    "sessions": ("session_start", "session_end"),
    "conversation": ("round", "tool_call", "tool_result", "message", "ask_user", "human_input", "skill_loaded"),
    "files": ("file_read", "file_write"),
    "protection": ("files_protected", "file_restored"),
    "decisions": ("decision",),
    "validation": ("validation",),
    "citations": ("citations_added", "citations_removed", "citations_checked"),
    "failures": ("external_failure", "failure_resolved", "escalation"),
    "loops": ("callback", "heartbeat"),
    "guardian": ("patrol", "guardian_action"),
    "jobs": ("job_submit", "job_poll", "job_end"),
    "papers": ("review", "gate", "stage_advance"),
}
_FAMILY_BY_EVENT: Final = {name: members for members in FAMILIES.values() for name in members}


# The words that tools' names are made of.
# fmt: off
_SHELLS: Final = frozenset({"bash", "sh", "zsh", "shell", "terminal", "powershell", "pwsh", "subprocess"})
_RUNS: Final = frozenset({"run", "exec", "execute", "execution", "start", "launch", "spawn", "send", "interact"})
_RUNNABLE: Final = frozenset({"command", "commands", "cmd", "process", "cli", "ssh", "container"})
_RUNS_NO_COMMAND: Final = frozenset({
    "output", "kill", "stop", "close", "terminate", "read", "get", "list", "view", "wait", "await", "poll", "status",
    "last", "selection", "history", "slash", "vscode", "sql", "redis", "search", "docs", "info", "check",
})
# fmt: on


@lru_cache(maxsize=1024)
def words_in_name(tool: str) -> list[str]:
    """`run`, `in` and `terminal`, for both `run_in_terminal` and `runInTerminal`."""
    return re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", tool).lower())


@lru_cache(maxsize=1024)
def looks_like_a_shell(tool: str) -> bool:
    """Whether a tool of this name runs command lines. One that only polls or kills a shell doesn't."""
    server, _, name = tool.rpartition("__")
    words = set(words_in_name(name))
    if words & _RUNS_NO_COMMAND:
        return False
    if words & _SHELLS or (words and words <= {"cmd", "command", "commands"}):
        return True
    if words & _RUNS:
        return bool(words & _RUNNABLE or _SHELLS.intersection(words_in_name(server)))
    return False


def type_of(record: Mapping[str, Any]) -> type[Event]:
    """The type of event that a native record is. Logs call any choice a `decision`, so that name isn't enough."""
    cls = EVENT_TYPES.get(record["event"], Custom)
    if cls is not Decision:
        return cls
    judges_an_attempt = record.get("attempt") is not None and record.get("decision") in get_args(Outcome)
    return Decision if judges_an_attempt else Custom


def family_of(name: str) -> tuple[str, ...]:
    """The events that are recorded together with this one."""
    return _FAMILY_BY_EVENT.get(name) or (name,)


def keeps_text(path: str) -> bool:
    """Whether events are derived from this file's text, so that a reader should pass the text on."""
    return path.endswith((".bib", ".BIB", "iteration_log.jsonl"))


def count_lines(text: str) -> int:
    """Lines as an editor shows them. Only LF ends one: `splitlines` would also cut at U+2028."""
    return text.count("\n") + (text != "" and not text.endswith("\n"))
