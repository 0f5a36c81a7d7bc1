"""Sampling from a causal model and scoring its samples, with each prompt computed once for its whole group."""

import inspect
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from skillspec.reference_impl.rl.cluster import Cluster
from skillspec.reference_impl.rl.settings import TrainingError


@dataclass(frozen=True)
class Samples:
    """The same number of completions for each prompt, group after group."""

    prompts: Sequence[list[int]]
    tokens: Tensor  # [completion, token]
    mask: Tensor  # True up to and including the token that ends a completion.

    @property
    def group(self) -> int:
        return len(self.tokens) // len(self.prompts)

    def completions(self) -> list[list[int]]:
        return [row[:length] for row, length in zip(self.tokens.tolist(), self.mask.sum(dim=1).tolist(), strict=True)]


class Policy:
    def __init__(self, model: Any, stop_tokens: Sequence[int], cluster: Cluster) -> None:
        self.model = model.to(cluster.device).eval()  # No dropout: the ratio needs the policy that sampled.
        self.cluster, self.device = cluster, cluster.device
        self.stop_tokens = torch.tensor(stop_tokens, device=self.device)
        self._accepted = set(inspect.signature(model.forward).parameters)
        self.cache_name = "cache" if "cache" in self._accepted else "past_key_values"  # Renamed in transformers 5.
        self.shares_prompts = self._sharing_is_exact()

    def sample(self, prompts: Sequence[list[int]], draws: Tensor, temperature: float) -> Samples:
        """`draws` is [prompt, sample, token], uniform: so a sample doesn't depend on its batch or its process."""
        _, group, length = draws.shape
        draws = draws.flatten(0, 1).to(self.device)
        tokens = torch.zeros(len(draws), length, dtype=torch.long, device=self.device)
        mask = torch.zeros_like(tokens, dtype=torch.bool)
        rows = torch.arange(len(draws), device=self.device)
        going = torch.ones_like(rows, dtype=torch.bool)
        with torch.no_grad(), self.cluster.autocast():
            decoder = self._decoder(prompts, group)
            logits = decoder.first
            for at in range(length):
                chosen = _choose(logits, draws[rows, at], temperature)
                tokens[rows, at], mask[rows, at] = chosen, going
                going &= ~torch.isin(chosen, self.stop_tokens)
                if at + 1 == length or not (left := int(going.sum())):
                    break
                if left <= 0.75 * len(rows):  # Dropping a row copies the cache, so wait until it pays.
                    kept = going.nonzero().squeeze(1)
                    decoder.keep(kept)
                    rows, going, chosen = rows[kept], going[kept], chosen[kept]
                logits = decoder.extend(chosen[:, None])[:, 0]
        return Samples(prompts, tokens[:, : at + 1], mask[:, : at + 1])

    def logprobs(self, samples: Samples, temperature: float) -> Tensor:
        """[completion, token]"""
        with self.cluster.autocast():
            return self._logprobs(samples, temperature)

    def _logprobs(self, samples: Samples, temperature: float) -> Tensor:
        decoder = self._decoder(samples.prompts, samples.group)
        logp = _logp(decoder.first[:, None], samples.tokens[:, :1], temperature)
        if samples.tokens.shape[1] > 1:  # The last token is predicted, and never read.
            later = _logp(decoder.extend(samples.tokens[:, :-1]), samples.tokens[:, 1:], temperature)
            logp = torch.cat([logp, later], dim=1)
        return logp.masked_fill(~samples.mask, 0)  # Padding could overflow an exp, and 0 * inf is NaN.

    def _decoder(self, prompts: Sequence[list[int]], group: int) -> "_Cached | _Recomputed":
        return (_Cached if self.shares_prompts else _Recomputed)(self, prompts, group)

    def forward(self, **inputs: Any) -> Any:
        """Not every architecture takes every hint."""
        hints = {"position_ids", "logits_to_keep"} - self._accepted
        return self.model(**{name: value for name, value in inputs.items() if name not in hints})

    def _sharing_is_exact(self) -> bool:
        """Some architectures mishandle left padding, or have a state that can't be copied or differentiated."""
        tokens = torch.tensor([[3, 2, 4], [4, 4, 2], [2, 3, 3], [3, 4, 2]], device=self.device)
        samples = Samples([[2, 3, 4, 2, 3], [2, 4]], tokens, torch.ones_like(tokens, dtype=torch.bool))

        def measure(shared: bool) -> tuple[Tensor, Tensor]:
            self.shares_prompts = shared
            logp = self._logprobs(samples, 1.0)
            return logp.detach(), torch.autograd.grad(logp.sum(), self.model.get_input_embeddings().weight)[0]

        expected = measure(False)
        try:
            return all(
                (ours - plain).norm() <= 1e-3 * plain.norm()
                for ours, plain in zip(measure(True), expected, strict=True)
            )
        except torch.OutOfMemoryError:
            raise
        except Exception:
            return False


class _Cached:
    """Runs each prompt once, and copies its keys and values to its samples. Gradients flow back through the copy."""

    def __init__(self, policy: Policy, prompts: Sequence[list[int]], group: int) -> None:
        self.policy = policy
        width = max(map(len, prompts))
        tokens = torch.tensor([[0] * (width - len(each)) + each for each in prompts], device=policy.device)
        self.positions = torch.tensor([len(each) for each in prompts], device=policy.device)[:, None]
        positions = torch.arange(-width, 0, device=policy.device) + self.positions
        # Without a mask, attention takes its fastest kernel.
        self.mask = (positions >= 0).long() if min(map(len, prompts)) < width else None
        output = policy.forward(
            input_ids=tokens,
            attention_mask=self.mask,
            position_ids=positions.clamp(min=0),
            use_cache=True,
            logits_to_keep=1,
        )
        self.cache = output[policy.cache_name]
        self.first: Tensor = output.logits[:, -1].repeat_interleave(group, dim=0)
        if group > 1:
            self.keep(torch.arange(len(prompts), device=policy.device).repeat_interleave(group))

    def keep(self, rows: Tensor) -> None:
        self.cache.reorder_cache(rows)
        self.positions = self.positions[rows]
        self.mask = None if self.mask is None else self.mask[rows]

    def extend(self, tokens: Tensor) -> Tensor:
        """The logits after each of these tokens."""
        positions = self.positions + torch.arange(tokens.shape[1], device=tokens.device)
        self.positions = self.positions + tokens.shape[1]
        self.mask = None if self.mask is None else torch.cat([self.mask, torch.ones_like(tokens)], dim=1)
        logits: Tensor = self.policy.forward(
            input_ids=tokens,
            attention_mask=self.mask,
            position_ids=positions,
            use_cache=True,
            **{self.policy.cache_name: self.cache},
        ).logits
        return logits


class _Recomputed:
    """Right for any causal model, and slow: whole sequences each time, padded on the right."""

    def __init__(self, policy: Policy, prompts: Sequence[list[int]], group: int) -> None:
        self.policy = policy
        self.rows = list(prompts)
        self.first = self._last_logits(1)[:, 0].repeat_interleave(group, dim=0)
        self.rows = [each for each in prompts for _ in range(group)]

    def keep(self, rows: Tensor) -> None:
        self.rows = [self.rows[at] for at in rows.tolist()]

    def extend(self, tokens: Tensor) -> Tensor:
        self.rows = [row + more for row, more in zip(self.rows, tokens.tolist(), strict=True)]
        return self._last_logits(tokens.shape[1])

    def _last_logits(self, count: int) -> Tensor:
        width, device = max(map(len, self.rows)), self.policy.device
        tokens = torch.tensor([row + [0] * (width - len(row)) for row in self.rows], device=device)
        logits: Tensor = self.policy.forward(input_ids=tokens, use_cache=False).logits
        places = torch.tensor([range(len(row) - count, len(row)) for row in self.rows], device=device)
        return logits.take_along_dim(places[..., None], dim=1)


def _choose(logits: Tensor, draws: Tensor, temperature: float) -> Tensor:
    """Where each draw falls in the cumulative distribution; at temperature 0, the likeliest token."""
    if temperature == 0:
        return logits.argmax(dim=-1)
    chances = torch.softmax(logits.float() / temperature, dim=-1)
    # CUDA has no deterministic cumsum of floats.
    here = chances.cpu() if torch.are_deterministic_algorithms_enabled() else chances
    cumulative = here.cumsum(dim=-1).to(logits.device)
    if not cumulative[:, -1].isfinite().all():
        raise TrainingError("the model's output is not finite; try a lower --lr")
    chosen = torch.searchsorted(cumulative, draws[:, None] * cumulative[:, -1:], right=True)
    return chosen.squeeze(1).clamp(max=logits.shape[-1] - 1)


def _logp(logits: Tensor, tokens: Tensor, temperature: float) -> Tensor:
    scaled = logits.float() if temperature == 1 else logits.float() / temperature
    return functional.log_softmax(scaled, dim=-1).gather(-1, tokens[..., None]).squeeze(-1)
