"""One reply of a chat completions endpoint: what it says, whether it is whole, and how it goes back to the server."""

import json
import re
from typing import Any, Final

from skillspec.core.lenient_json import loads
from skillspec.reference_impl.workers.client import Row, table
from skillspec.reference_impl.workers.reports import is_amount

# Servers have many words for a cut, a filter or a fault, so only a reason that is known to be good counts.
_WHOLE: Final = frozenset(
    {"", "stop", "stop_sequence", "eos", "eos_token", "end", "end_turn", "complete", "completed", "normal"}
    | {"tool_calls", "tool_call", "tool_use", "function_call"}
)
_TOO_LONG: Final = frozenset({"length", "max_tokens", "max_output_tokens", "model_length"})
# A server with no parser for reasoning leaves it in the text. Some templates put the opening tag in the prompt.
_THINKING: Final = re.compile(r"\s*<think>.*?(?:</think>|\Z)|.*?^</think>$", re.DOTALL | re.MULTILINE)


class Completion:
    def __init__(self, reply: Row, most_tokens: int | None) -> None:
        self._choice: Row = reply["choices"][0]
        self._message: Row = self._choice["message"]
        self._usage = table(reply.get("usage"))
        self._most_tokens = most_tokens

    @property
    def input_tokens(self) -> int | None:
        return self._count("prompt_tokens")

    @property
    def output_tokens(self) -> int | None:
        """Some servers count reasoning, which is billed as output, only in the total."""
        total, written = self._count("total_tokens"), self._count("completion_tokens")
        if total is None or self.input_tokens is None:
            return written
        return max(total - self.input_tokens, written or 0)

    @property
    def cost_usd(self) -> float | None:
        """OpenRouter gives it. With the user's own key for a provider, `cost` is only OpenRouter's fee."""
        cost = self._usage.get("cost")
        if not is_amount(cost):
            return None
        upstream = table(self._usage.get("cost_details")).get("upstream_inference_cost")
        if self._usage.get("is_byok") and is_amount(upstream):
            return cost + upstream
        return cost

    @property
    def flaw(self) -> str | None:
        """Why the reply can't be used: "length", or the server's own word. None for a whole reply."""
        reason = str(self._choice.get("finish_reason") or "").lower()
        native_reason = str(self._choice.get("native_finish_reason")).lower()
        if reason in _TOO_LONG or native_reason in _TOO_LONG:
            return "length"
        if reason not in _WHOLE:
            return reason[:100]
        if self._choice.get("error"):
            return "error"
        if self._message.get("refusal"):
            return "refusal"
        # vLLM says "tool_calls" for any reply that has a call, even one that it cut.
        is_at_limit = self._most_tokens is not None and self._count("completion_tokens") == self._most_tokens
        if is_at_limit and self._message.get("tool_calls"):
            return "length"
        return None

    @property
    def text(self) -> str:
        """The answer without the reasoning, where a model drafts findings that it then rejects."""
        content = self._message.get("content")
        if isinstance(content, list):
            parts = [table(part) for part in content]
            content = "".join(str(part.get("text") or "") for part in parts if part.get("type", "text") == "text")
        if not isinstance(content, str):
            return ""
        thinking = _THINKING.match(content)
        return content[thinking.end() :].lstrip() if thinking else content

    def calls(self, round_number: int) -> list[tuple[Row, Any]]:
        """Each call, well-formed so that it can be sent back, and its arguments."""
        given = self._message.get("tool_calls")
        if not isinstance(given, list):
            return []
        return [_well_formed(table(call), f"call_{round_number}_{at}") for at, call in enumerate(given)]

    def for_history(self, calls: list[Row]) -> Row:
        """Every field goes back as it came. Servers demand their reasoning and its signatures, under many names."""
        message = {name: value for name, value in self._message.items() if value is not None and name != "tool_calls"}
        message = {"content": "", **message, "role": "assistant"}
        if calls:
            message["tool_calls"] = calls
        return message

    def _count(self, name: str) -> int | None:
        count = self._usage.get(name)
        return count if type(count) is int and count >= 0 else None


def _well_formed(call: Row, spare_id: str) -> tuple[Row, Any]:
    """Some servers leave out the id, or decode the arguments."""
    function = table(call.get("function"))
    args = function.get("arguments")
    text = args if isinstance(args, str) else json.dumps(args)
    try:
        args = loads(text)
    except (ValueError, RecursionError):
        text = "{}"  # Servers reject a history that they can't parse.
    function = {**function, "name": str(function.get("name")), "arguments": text}
    return {**call, "id": str(call.get("id") or spare_id), "type": "function", "function": function}, args
