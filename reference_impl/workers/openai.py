"""The worker of kind `openai`: a small tool loop over any endpoint that serves chat completions."""

import sys
from typing import Final

from skillspec.reference_impl.workers import adapter, protocol
from skillspec.reference_impl.workers.client import Row
from skillspec.reference_impl.workers.completions import Completion
from skillspec.reference_impl.workers.config import WorkerConfig
from skillspec.reference_impl.workers.endpoint import Endpoint, EndpointError
from skillspec.reference_impl.workers.tools import Tools

_MOST_REFUSALS: Final = 3
_MOST_FLAWS_IN_A_ROW: Final = 3
_BE_SHORTER: Final = (
    "\n\n[Your last reply passed the limit on output, so all of it was discarded: no call ran, and no finding was "
    "recorded. Give a shorter reply, and split a long file into several.]"
)


class Loop:
    def __init__(self, config: WorkerConfig) -> None:
        self._config = config
        self._endpoint = Endpoint(config)
        self._tools = Tools(config, self._endpoint.redact)
        self._messages: list[Row] = [{"role": "user", "content": self._endpoint.redact(adapter.instructed(config))}]
        self._rounds = self._tokens = self._refusals = self._flaws_in_a_row = 0

    def run(self) -> int:
        """Returns the exit status."""
        try:
            while not protocol.check("round"):
                completion = self._ask()
                if completion.flaw:
                    self._discard(completion)
                elif not self._act_on(completion):
                    break
        except EndpointError as error:
            # After a good round, a rejection is most likely a full context, which a fresh session cures.
            adapter.fail("api", str(error), recoverable=not error.is_lasting or self._rounds > 0)
            return 1
        return 0

    def _ask(self) -> Completion:
        most_tokens, budget = self._config.max_output_tokens, adapter.cap("TOKENS")
        if most_tokens and budget:
            most_tokens = min(most_tokens, max(1, budget - self._tokens))
        completion = self._endpoint.complete(self._messages, self._tools.schemas(), most_tokens)
        read, written = completion.input_tokens, completion.output_tokens
        protocol.report(
            "round", input_tokens=read, output_tokens=written, cost_usd=completion.cost_usd, cut=completion.flaw
        )
        self._rounds += 1
        self._tokens += sum(filter(None, (read, written)))
        return completion

    def _discard(self, completion: Completion) -> None:
        """A cut call can still parse, and a cut number is still a number, so nothing in the reply is used."""
        if completion.text.strip():
            protocol.report("message", text=completion.text, cut=True)
        self._flaws_in_a_row += 1
        if self._flaws_in_a_row == _MOST_FLAWS_IN_A_ROW:
            raise EndpointError(_describe_flaws(str(completion.flaw)))
        if completion.flaw != "length":
            self._endpoint.back_off(self._flaws_in_a_row - 1)
        elif not self._messages[-1]["content"].endswith(_BE_SHORTER):
            # The note joins the last message, because some servers reject a user's message that follows a tool's.
            self._messages[-1]["content"] += _BE_SHORTER

    def _act_on(self, completion: Completion) -> bool:
        """Returns whether the model has more to do."""
        self._flaws_in_a_row = 0
        text, calls = completion.text, completion.calls(self._rounds)
        self._messages.append(completion.for_history([call for call, _ in calls]))
        adapter.report_marked(self._config, text)
        if not calls:
            return self._is_sent_back(text)
        if text.strip():
            protocol.report("message", text=text)
        for call, args in calls:
            output = self._tools.call(call["id"], call["function"]["name"], args)
            self._messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
        return True

    def _is_sent_back(self, last_words: str) -> bool:
        reason = protocol.request("message", text=last_words, final=True)
        if reason is None:
            return False
        self._messages.append({"role": "user", "content": reason})
        self._refusals += 1
        return self._refusals < _MOST_REFUSALS


def _describe_flaws(last_flaw: str) -> str:
    cause = f"the server ended the last with `{last_flaw}`"
    if last_flaw == "length":
        cause = "the last was cut at the limit on output; raise `max_output_tokens`, or the server's context size"
    return f"{_MOST_FLAWS_IN_A_ROW} replies in a row couldn't be used: {cause}"


def main() -> int:
    try:
        loop = Loop(adapter.settings())
    except EndpointError as error:
        adapter.fail("api", str(error), recoverable=False)
        return 1
    return loop.run()


if __name__ == "__main__":
    sys.exit(main())
