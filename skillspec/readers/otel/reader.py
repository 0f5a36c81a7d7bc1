"""OpenTelemetry GenAI and OpenInference spans. Exporters write a span when it ends, so all are read, then sorted.

Limits: It is read from OTLP JSON, Tempo, Jaeger and SDK dumps. Messages and files need spans that carry content, and
there is no `cwd` or `branch`. Nested model spans count once. A prompt is the model's whole input, with any template of
your own.
"""

from collections import defaultdict
from collections.abc import Iterator
from typing import Final

from skillspec.core.errors import NotATraceError
from skillspec.core.events import (
    FAMILIES,
    TRACE_VERSION,
    Event,
    EvidenceGap,
    Message,
    Round,
    TraceStart,
    looks_like_a_shell,
)
from skillspec.readers.common.dialogue import Dialogue
from skillspec.readers.common.file_lengths import FileLengths
from skillspec.readers.common.plain_results import plain_result
from skillspec.readers.common.prompts import own_words
from skillspec.readers.decoding.source import Source
from skillspec.readers.otel.conventions import (
    Reply,
    Request,
    call_of,
    conversation_of,
    follows_a_prompt,
    output_of,
    prompt_of,
    reply_of,
    tokens_of,
)
from skillspec.readers.otel.spans import read_spans
from skillspec.readers.otel.tree import Context, Operation, operations_of

# Spans can show no more than these. Each file declares the part that its instrumentation recorded.
RECORDS: Final = (
    *("session_start", "round", "tool_call", "tool_result", "message", "ask_user", "human_input"),
    *FAMILIES["files"],
)
_NO_AGENT: Final = (
    "the file holds OpenTelemetry spans (otel), but none of a model or a tool in GenAI or OpenInference terms"
)


def read(source: Source) -> Iterator[Event]:
    spans, damage = read_spans(source)
    operations = [op for op in operations_of(spans) if not op.is_wrapper]
    if all(op.kind == "agent" for op in operations):
        is_cut = any(each.kind == "torn" for each in damage)
        raise NotATraceError(_NO_AGENT + (" before it is cut short" if is_cut else ""), source.name)
    run = _Run(source, operations)
    events = list(run.events())
    yield TraceStart(version=TRACE_VERSION, records=run.records(), file=source.name, line=1)
    # Damage has no place in time. It goes first, since what it hides may bear on any event.
    yield from (each for each in damage if each.kind != "torn")
    yield from events
    yield from (each for each in damage if each.kind == "torn")


class _Run:
    def __init__(self, source: Source, operations: list[Operation]) -> None:
        self._file = source.name
        self._files = FileLengths(source.wanted)
        self._prompted: set[Operation] = set()  # The responses whose prompts have been reported.
        self._sessions: dict[Context, Dialogue] = {}
        self._replies: dict[Operation, Reply | None] = {}
        self._calls: dict[Operation, Request] = {}
        self._last: dict[tuple[Context, str], Operation] = {}  # Each trace is one turn of a session.
        self._operations = []
        for op in sorted(operations, key=lambda op: op.span.start or 0):
            op.context = op.context.session()
            if op.kind == "model":
                reply = next(filter(None, map(reply_of, op.layers())), None)
                if op.span.ok is False and reply is None and not tokens_of(op.span)[1]:
                    continue  # A request that failed is no response.
                self._replies[op] = reply
            elif op.kind == "tool":
                calls = [call_of(span) for span in op.layers()]
                self._calls[op] = next((call for call in calls if call.args is not None), calls[0])
            if op.kind != "agent":
                self._last[op.context, op.span.trace] = op
            self._operations.append(op)
        self._spanless = self._match_requests()

    def records(self) -> list[str]:
        has_replies = bool(self._replies) and None not in self._replies.values()
        # With no parent and no conversation id, nothing says which responses belong together.
        loose = [op for op in self._replies if not op.span.parent_id and not conversation_of(op.span)]
        is_scattered = len({op.context for op in loose}) > 1
        has_calls = has_replies or bool(self._calls)
        has_results = has_calls and not self._spanless
        has_files = has_results and all(call.args is not None for call in self._calls.values())
        shown = {
            "session_start": not is_scattered,
            "round": bool(self._replies) and not is_scattered,
            "message": has_replies,
            "human_input": bool(self._prompted)
            and not is_scattered
            and not any(map(self._may_hide_a_prompt, self._replies)),
            **dict.fromkeys(("tool_call", "ask_user"), has_calls),
            "tool_result": has_results,
            **dict.fromkeys(("file_read", "file_write"), has_files),
        }
        return [name for name in RECORDS if shown[name]]

    def events(self) -> Iterator[Event]:
        moments = [
            (time or 0, index, is_end)
            for index, op in enumerate(self._operations)
            for is_end, time in enumerate((op.span.start, op.span.end))
        ]
        first_round = {(op.context, op.span.trace): op for op in reversed(self._replies)}
        turns = set()
        for _, index, is_end in sorted(moments):
            op = self._operations[index]
            turn = op.context, op.span.trace
            if turn not in turns:
                turns.add(turn)
                yield from self._open_turn(op, first_round.get(turn))
            if op.kind == "tool":
                yield from self._result(op) if is_end else self._call(op, self._calls[op], op.span.start)
            elif op.kind == "model" and is_end:
                yield from self._response(op)
        for tools in self._sessions.values():
            yield from tools.finish()

    def _may_hide_a_prompt(self, op: Operation) -> bool:
        """Within a turn, a user's message may be a person's, or a framework's way to hand back a result."""
        return op not in self._prompted and not op.context.parent and follows_a_prompt(op.span) is not False

    def _match_requests(self) -> dict[Operation, list[Request]]:
        """Give each tool span the arguments that the model sent, and return the requests that have no span."""
        waiting: dict[tuple[Context, str], list[tuple[Operation, Request]]] = defaultdict(list)
        for op in self._operations:
            reply, call = self._replies.get(op), self._calls.get(op)
            if reply:
                for request in reply.requests:
                    waiting[op.context, request.tool].append((op, request))
            elif call and waiting[op.context, call.tool]:
                queue = waiting[op.context, call.tool]
                at = next((at for at, (_, request) in enumerate(queue) if call.id and request.id == call.id), 0)
                request = queue.pop(at)[1]
                if call.args is None:
                    self._calls[op] = call._replace(args=request.args)
        spanless: dict[Operation, list[Request]] = {}
        for queue in waiting.values():
            for op, request in queue:
                spanless.setdefault(op, []).append(request)
        return spanless

    def _open_turn(self, op: Operation, first_round: Operation | None) -> Iterator[Event]:
        span, context = op.span, op.context
        prompted = follows_a_prompt(first_round.span) if first_round else None
        if context not in self._sessions:
            tools = self._sessions[context] = Dialogue(self._file, context.name, files=self._files)
            parent = context.parent.session().name if context.parent else None
            yield from tools.start(span.line, span.start, parent=parent)
            if first_round and prompted and not parent:
                yield from self._prompt(op, first_round, "goal")
        elif first_round and prompted:
            yield from self._prompt(op, first_round, None)
        elif prompted is None:
            reason = "the conversation goes on in a new trace, which doesn't show what started it"
            yield self._sessions[context].stamp(
                EvidenceGap(events=["human_input"], reason=reason), span.line, span.start
            )

    def _prompt(self, op: Operation, first_round: Operation, kind: str | None) -> list[Event]:
        self._prompted.add(first_round)
        text = prompt_of(first_round.span)
        return self._sessions[op.context].human(op.span.line, op.span.start, kind, text and own_words(text))

    def _response(self, op: Operation) -> Iterator[Event]:
        span, tools, reply = op.span, self._sessions[op.context], self._replies[op]
        read, written = next((each for each in map(tokens_of, op.layers()) if each != (None, None)), (None, None))
        yield tools.stamp(Round(input_tokens=read, output_tokens=written), span.line, span.end)
        if reply and reply.text:
            is_a_tools_own = op.above is not None and op.above.kind == "tool"
            final = self._last[op.context, span.trace] is op and not reply.requests and not is_a_tools_own
            yield tools.stamp(Message(text=reply.text, final=final or None), span.line, span.end)
        for request in self._spanless.get(op, ()):
            yield from self._call(op, request, span.end)

    def _call(self, op: Operation, call: Request, ts: float | None) -> Iterator[Event]:
        tools, line = self._sessions[op.context], op.span.line
        yield from tools.call(line, ts, call.tool, call.id or op.span.id, call.args)
        if looks_like_a_shell(call.tool) and tools.open[-1].command is None:
            reason = f"the span of a call of {call.tool} doesn't hold its command"
            yield tools.stamp(EvidenceGap(events=["tool_call", "file_write"], reason=reason), line, ts)

    def _result(self, op: Operation) -> list[Event]:
        span, call = op.span, self._calls[op]
        # A span is OK when the tool returned, whatever the command's exit status was.
        tools, id = self._sessions[op.context], call.id or span.id
        opened = tools.awaiting(id)
        ok = None if span.ok and opened and opened.command is not None else span.ok
        output = next((each for each in map(output_of, (span, *op.layers())) if each is not None), None)
        return plain_result(tools, span.line, span.end, id, ok, output)
