"""A scripted model on the loopback interface. It speaks Anthropic's Messages API and OpenAI's Responses API.

A script maps a prompt to the responses for the conversation that has it, so a subagent gets its own. A response is
a text, or a list of texts and calls. The last one repeats.
"""

import json
import threading
from collections import Counter
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def call(name, arguments, **fields):
    """`arguments` is text for Codex's custom tools, `exec` and `apply_patch`."""
    return {"name": name, "arguments": arguments, **fields}


class Model:
    def __init__(self, script):
        self.script = script
        self.requests = []
        self._turns = Counter()
        self._lock = threading.Lock()

    def respond(self, request):
        """The response's number, and its parts."""
        rows = request.get("messages") or request.get("input") or []
        prompts = [text for row in rows for text in _prompts(row)]
        with self._lock:
            self.requests.append(request)
            # A subagent's conversation may start with a copy of its parent's.
            key = next((key for text in reversed(prompts) for key in self.script if key in text), None)
            responses = self.script.get(key, ["Done."])
            response = responses[min(self._turns[key], len(responses) - 1)]
            self._turns[key] += 1
            return len(self.requests), [response] if isinstance(response, str) else response


def _prompts(row):
    if row.get("role") != "user" and row.get("type") != "agent_message":
        return []
    content = row.get("content") or []
    if isinstance(content, str):
        return [content]
    return [part.get("text") or part.get("encrypted_content") or "" for part in content]


def _message_events(number, parts, model):
    usage = {"input_tokens": 100, "output_tokens": 20}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    yield {"type": "message_start", "message": {**message, "stop_reason": None, "usage": usage}}
    for index, part in enumerate(parts):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            block = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": part["name"], "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part["arguments"])}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if all(isinstance(part, str) for part in parts) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def _response_events(number, parts, model):
    response = {"id": f"resp_{number}", "model": model}
    yield {"type": "response.created", "response": response}
    for index, part in enumerate(parts):
        if isinstance(part, str):
            content = [{"type": "output_text", "text": part}]
            item = {"type": "message", "id": f"msg_{number}_{index}", "role": "assistant", "content": content}
        else:
            item = {**part, "call_id": f"call_{number}_{index}"}
            arguments = item.pop("arguments")
            if isinstance(arguments, str):
                item |= {"type": "custom_tool_call", "input": arguments}
            else:
                item |= {"type": "function_call", "arguments": json.dumps(arguments)}
        yield {"type": "response.output_item.done", "output_index": index, "item": item}
    usage = {"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        events = {"/v1/messages": _message_events, "/v1/responses": _response_events}.get(self.path.partition("?")[0])
        if events is None:
            self.send_error(404)
            return
        stream = events(*self.server.model.respond(request), request.get("model"))
        body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in stream).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *args):
        pass


@contextmanager
def serving(model, port=0):
    """Yields the port."""
    with ThreadingHTTPServer(("127.0.0.1", port), _Handler) as server:
        server.model = model
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()
