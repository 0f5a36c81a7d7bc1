"""The worker of kind `openai`: a small tool loop over any endpoint that serves chat completions."""

import json
import os
import random
import sys
import time
from typing import Any, Final

import requests

from skillspec.core.lenient_json import loads
from skillspec.reference_impl.workers import adapter, protocol
from skillspec.reference_impl.workers.client import Row, row_of, table
from skillspec.reference_impl.workers.config import WorkerConfig
from skillspec.reference_impl.workers.reports import MAX_LINE_BYTES, is_amount
from skillspec.reference_impl.workers.tools import Tools

_LONGEST_WAIT_S: Final = 60.0
_MOST_REFUSALS: Final = 3
_SHORTEST_SECRET: Final = 8  # Local servers take stand-ins such as "x", which can't be cut out of every text.


class EndpointError(Exception):
    def __init__(self, detail: str, *, is_lasting: bool = False, wait: float = 0) -> None:
        super().__init__(detail)
        self.is_lasting, self.wait = is_lasting, wait


class Endpoint:
    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        self._key = os.environ.pop(config.api_key_env, "").strip() if config.api_key_env else ""
        if config.api_key_env and not (self._key and self._key.isascii() and self._key.isprintable()):
            raise EndpointError(f"the variable {config.api_key_env} holds no key", is_lasting=True)
        for name in [name for name, value in os.environ.items() if self.redact(value) != value]:
            del os.environ[name]  # A copy under another name.
        self._limit_name = "max_tokens"

    def redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

    def complete(self, body: Row, most_tokens: int | None) -> tuple[Row, Row]:
        """The message and the usage."""
        retries = 4 if self._config.retries is None else self._config.retries
        attempt = 0
        while True:
            try:
                return self._post({**body, self._limit_name: most_tokens} if most_tokens else body)
            except EndpointError as error:
                # OpenAI's newer models want this name, which many other servers ignore.
                if self._limit_name == "max_tokens" and "max_completion_tokens" in str(error):
                    self._limit_name = "max_completion_tokens"
                    continue
                if error.is_lasting or attempt == retries:
                    raise
                wait = (self._config.backoff_s or 1) * 2**attempt * random.uniform(1, 1.25)
                time.sleep(min(max(wait, error.wait), _LONGEST_WAIT_S))
                attempt += 1

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, so that requests doesn't take a password from ~/.netrc."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _post(self, body: Row) -> tuple[Row, Row]:
        url = f"{str(self._config.base_url).rstrip('/')}/chat/completions"
        timeout, data = self._config.timeout_s or 600, b""
        try:
            with requests.post(
                url, json=body, auth=self._sign, timeout=timeout, allow_redirects=False, stream=True
            ) as response:
                for chunk in response.iter_content(1 << 20):
                    if len(data := data + chunk) > MAX_LINE_BYTES:
                        raise EndpointError(f"{url} sent more than 16 MiB")
        except (requests.RequestException, ValueError) as error:
            cause = f"{url} gave no answer ({type(error).__name__})"
            raise EndpointError(cause, is_lasting=isinstance(error, ValueError)) from None
        text, status = self.redact(data.decode(errors="replace")), response.status_code
        if status != 200:
            wait = response.headers.get("Retry-After", "")
            raise EndpointError(
                f"{url} answered {status}: {text[:500]}",
                is_lasting=status in adapter.LASTING_STATUSES or 300 <= status < 400,
                wait=float(wait) if wait.isascii() and wait.isdigit() else 0,
            )
        reply = row_of(text.encode())
        choices = reply.get("choices")
        if not isinstance(choices, list) or not choices or not isinstance(table(choices[0]).get("message"), dict):
            raise EndpointError(f"{url} sent no chat completion: {text[:200]}")
        return choices[0]["message"], table(reply.get("usage"))


def _cost(usage: Row) -> float | None:
    """OpenRouter gives it. With the user's own key for a provider, `cost` is only OpenRouter's fee."""
    cost = usage.get("cost")
    if not is_amount(cost):
        return None
    upstream = table(usage.get("cost_details")).get("upstream_inference_cost")
    if usage.get("is_byok") and is_amount(upstream):
        return cost + upstream
    return cost


def _text(message: Row) -> str:
    content = message.get("content")
    if isinstance(content, list):
        return "".join(text for part in content if isinstance(text := table(part).get("text"), str))
    return content if isinstance(content, str) else ""


def _calls(message: Row, number: int) -> list[Row]:
    """Made well-formed, since they are sent back. Some servers leave out the id, or decode the arguments."""
    calls = []
    for at, call in enumerate(map(table, given if isinstance(given := message.get("tool_calls"), list) else ())):
        function = table(call.get("function"))
        text = raw if isinstance(raw := function.get("arguments"), str) else json.dumps(raw)
        function = {"name": str(function.get("name")), "arguments": text}
        calls.append(
            {**call, "id": str(call.get("id") or f"call_{number}_{at}"), "type": "function", "function": function}
        )
    return calls


def _use(tools: Tools, call: Row) -> Row:
    function = call["function"]
    args: Any = function["arguments"]
    try:
        args = loads(args)
    except (ValueError, RecursionError):
        function["arguments"] = "{}"  # Servers reject a history that they can't parse.
    return {"role": "tool", "tool_call_id": call["id"], "content": tools.call(call["id"], function["name"], args)}


class Loop:
    def __init__(self, config: WorkerConfig) -> None:
        self.config, self.rounds = config, 0

    def run(self) -> None:
        config, refusals, tokens_left = self.config, 0, adapter.cap("TOKENS")
        endpoint = Endpoint(config)
        tools = Tools(config, endpoint.redact)
        messages: list[Row] = [{"role": "user", "content": endpoint.redact(adapter.instructed(config))}]
        body: Row = {"model": config.model, "messages": messages, "tools": tools.schemas(), "stream": False}
        if config.temperature is not None:
            body["temperature"] = config.temperature
        while refusals < _MOST_REFUSALS and not protocol.check("round"):
            most = config.max_output_tokens and min(config.max_output_tokens, tokens_left or config.max_output_tokens)
            message, usage = endpoint.complete(body, most)
            self.rounds += 1
            counts = usage.get("prompt_tokens"), usage.get("completion_tokens")
            protocol.report("round", input_tokens=counts[0], output_tokens=counts[1], cost_usd=_cost(usage))
            if tokens_left:
                tokens_left = max(1, tokens_left - sum(count for count in counts if isinstance(count, int)))
            text, calls = _text(message), _calls(message, self.rounds)
            adapter.report_marked(config, text)
            if calls:
                if text.strip():
                    protocol.report("message", text=text)
                messages.append({"role": "assistant", "content": text, "tool_calls": calls})
                messages += [_use(tools, call) for call in calls]
            elif reason := protocol.request("message", text=text, final=True):
                refusals += 1
                messages += [{"role": "assistant", "content": text}, {"role": "user", "content": reason}]
            else:
                return


def main() -> int:
    loop = Loop(adapter.settings())
    try:
        loop.run()
    except EndpointError as error:
        # After a good round, a rejection is most likely a full context, which a fresh session cures.
        adapter.fail("api", str(error), recoverable=not error.is_lasting or loop.rounds > 0)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
