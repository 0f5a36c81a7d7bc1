"""Requests to a chat completions endpoint: the key, the retries, and the ways in which servers differ."""

import os
import random
import re
import time
from typing import Final

import requests

from skillspec.reference_impl.workers import adapter
from skillspec.reference_impl.workers.client import Row, row_of, table
from skillspec.reference_impl.workers.completions import Completion
from skillspec.reference_impl.workers.config import WorkerConfig
from skillspec.reference_impl.workers.reports import MAX_LINE_BYTES

_LONGEST_WAIT_S: Final = 60.0
_SHORTEST_SECRET: Final = 8  # Local servers take stand-ins such as "x", which can't be cut out of every text.
_STANDARD_FIELDS: Final = frozenset({"role", "content", "tool_calls", "tool_call_id"})
_UNWANTED: Final = re.compile(
    r"unsupported|not (?:supported|permitted|allowed)|unknown|unrecogni[sz]ed|unexpected|forbidden|remove", re.I
)


class EndpointError(Exception):
    def __init__(self, detail: str, *, is_lasting: bool = False, wait: float = 0, answer: str = "") -> None:
        super().__init__(detail)
        self.is_lasting, self.wait, self.answer = is_lasting, wait, answer


class Endpoint:
    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        self._key = _take_key(config.api_key_env) if config.api_key_env else ""
        for name, value in list(os.environ.items()):
            if self.redact(value) != value:  # It holds a copy of the key.
                del os.environ[name]
        self._limit_name = "max_tokens"
        self._unwanted_fields: set[str] = set()

    def redact(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text

    def complete(self, messages: list[Row], tools: list[Row], most_tokens: int | None) -> Completion:
        retries = 4 if self._config.retries is None else self._config.retries
        attempt = 0
        while True:
            try:
                return Completion(self._post(self._body(messages, tools, most_tokens)), most_tokens)
            except EndpointError as error:
                if self._adapt(error, messages):
                    continue
                if error.is_lasting or attempt == retries:
                    raise
                self.back_off(attempt, at_least_s=error.wait)
                attempt += 1

    def back_off(self, attempt: int, at_least_s: float = 0) -> None:
        wait = (self._config.backoff_s or 1) * 2**attempt * random.uniform(1, 1.25)
        time.sleep(min(max(wait, at_least_s), _LONGEST_WAIT_S))

    def _body(self, messages: list[Row], tools: list[Row], most_tokens: int | None) -> Row:
        sent = [
            {name: value for name, value in message.items() if name not in self._unwanted_fields}
            for message in messages
        ]
        body: Row = {"model": self._config.model, "messages": sent, "tools": tools, "stream": False}
        if self._config.temperature is not None:
            body["temperature"] = self._config.temperature
        if most_tokens:
            body[self._limit_name] = most_tokens
        return body

    def _adapt(self, error: EndpointError, messages: list[Row]) -> bool:
        """Learn from a rejection what this server wants. Returns whether the request will now differ."""
        # OpenAI's newer models want this name, which many other servers ignore.
        if self._limit_name == "max_tokens" and "max_completion_tokens" in error.answer:
            self._limit_name = "max_completion_tokens"
            return True
        if not error.is_lasting or not _UNWANTED.search(error.answer):
            return False
        # Some gateways reject a field that they sent themselves, such as `reasoning_content`.
        extra_fields = {name for message in messages for name in message} - _STANDARD_FIELDS - self._unwanted_fields
        named = extra_fields.intersection(re.findall(r"\w+", error.answer))
        self._unwanted_fields |= named
        return bool(named)

    def _sign(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        """Given as `auth`, so that requests doesn't take a password from ~/.netrc."""
        if self._key:
            request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _post(self, body: Row) -> Row:
        url = f"{str(self._config.base_url).rstrip('/')}/chat/completions"
        timeout, data = self._config.timeout_s or 600, b""
        try:
            with requests.post(
                url, json=body, auth=self._sign, timeout=timeout, allow_redirects=False, stream=True
            ) as response:
                for chunk in response.iter_content(1 << 20):
                    data += chunk
                    if len(data) > MAX_LINE_BYTES:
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
                wait=float(wait) if re.fullmatch("[0-9]+", wait) else 0,
                answer=text,
            )
        reply = row_of(text.encode())
        match reply.get("choices"):
            case [first, *_] if isinstance(table(first).get("message"), dict):
                return reply
        raise EndpointError(f"{url} sent no chat completion: {text[:200]}")


def _take_key(variable: str) -> str:
    """It leaves the environment, so that the model's commands don't get it."""
    key = os.environ.pop(variable, "").strip()
    if not re.fullmatch("[ -~]+", key):
        raise EndpointError(f"the variable {variable} holds no key", is_lasting=True)
    return key
