"""A model's output layer, run apart from the rest, so that only a few tokens' logits exist at a time."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional
from torch.utils.checkpoint import checkpoint


class Head:
    """A token's state is what the output layer takes. Where that layer can't be run apart, it is the logits."""

    def __init__(self, model: Any, *, is_apart: bool = True) -> None:
        config = model.config.get_text_config()
        self.layer, self.is_apart = model.get_output_embeddings(), is_apart
        # What Cohere, Granite and Gemma do after the layer.
        self.scale = (getattr(config, "logit_scale", None) or 1) / (getattr(config, "logits_scaling", None) or 1)
        self.cap = getattr(config, "final_logit_softcapping", None)

    def states(self, forward: Callable[[], Any]) -> tuple[Tensor, Any]:
        """Run the model. Returns the states, and its output."""
        if not self.is_apart:
            output = forward()
            return output.logits, output
        taken = []

        def take(layer: Any, inputs: tuple[Tensor]) -> Tensor:
            taken.append(inputs[0])
            return inputs[0][:, :0]

        with self.layer.register_forward_pre_hook(take):
            output = forward()
        return taken[0], output

    def logits(self, states: Tensor) -> Tensor:
        if not self.is_apart:
            return states
        logits: Tensor = self.layer(states)
        if self.scale != 1:
            logits = logits * self.scale
        return torch.tanh(logits / self.cap) * self.cap if self.cap else logits

    def logprobs(self, states: Tensor, tokens: Tensor, temperature: float, rows: int) -> Tensor:
        """For [token, width] states, `rows` at a time, so that only one chunk's logits are ever kept."""

        def logp(states: Tensor, tokens: Tensor) -> Tensor:
            logits = self.logits(states).float()
            scaled = logits if temperature == 1 else logits / temperature
            return functional.log_softmax(scaled, dim=-1).gather(-1, tokens[:, None]).squeeze(-1)

        if len(tokens) <= rows:
            return logp(states, tokens)
        # The backward pass starts with the last chunk, which is therefore kept. It computes the others again.
        whole_chunks, rest = divmod(len(tokens), rows)
        sizes = [rest] * bool(rest) + [rows] * whole_chunks
        *earlier, last = zip(states.split(sizes), tokens.split(sizes), strict=True)
        return torch.cat([*(recomputed(logp, *chunk) for chunk in earlier), logp(*last)])


def recomputed(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call it, and keep only its inputs for the backward pass. With no dropout, there is no generator to restore."""
    if not torch.is_grad_enabled():
        return function(*args, **kwargs)
    return checkpoint(function, *args, use_reentrant=False, preserve_rng_state=False, **kwargs)
