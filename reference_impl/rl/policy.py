"""Sampling from a causal model and scoring its samples, with each prompt computed once for its whole group."""

import copy
import inspect
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Final

import torch
from torch import Tensor
from torch.nn import functional

from skillspec.reference_impl.rl import sharding
from skillspec.reference_impl.rl.cache import reserve
from skillspec.reference_impl.rl.cluster import Cluster
from skillspec.reference_impl.rl.head import Head
from skillspec.reference_impl.rl.memory import Plan
from skillspec.reference_impl.rl.models import lacks_memory
from skillspec.reference_impl.rl.settings import TrainingError

_UNCUT: Final = Plan()


@dataclass(frozen=True)
class Samples:
    """The same number of completions for each prompt, group after group."""

    prompts: Sequence[list[int]]
    tokens: Tensor  # [completion, token]
    mask: Tensor  # True up to and including the token that ends a completion.

    @classmethod
    def of(cls, prompts: Sequence[list[int]], completions: Sequence[list[int]], device: torch.device) -> "Samples":
        width = max(map(len, completions))
        padded = torch.tensor([each + [-1] * (width - len(each)) for each in completions], device=device)
        return cls(prompts, padded.clamp(min=0), padded >= 0)

    @property
    def group(self) -> int:
        return len(self.tokens) // len(self.prompts)

    def completions(self) -> list[list[int]]:
        return [row[:length] for row, length in zip(self.tokens.tolist(), self.mask.sum(dim=1).tolist(), strict=True)]

    def select(self, prompts: Sequence[list[int]], rows: Tensor | slice) -> "Samples":
        """These completions, which belong to these prompts, without the padding that none of them needs."""
        mask = self.mask[rows]
        width = int(mask.sum(dim=1).max())
        return Samples(prompts, self.tokens[rows][:, :width], mask[:, :width])


def pieces(prompts: int, group: int, rows: int) -> Iterator[tuple[slice, slice]]:
    """The prompts and the completions of each piece of at most `rows`. A group is cut only if it is larger."""
    for first, last in _spans(prompts, max(1, rows // group)):
        for start, stop in _spans((last - first) * group, rows):
            yield slice(first, last), slice(first * group + start, first * group + stop)


def _spans(count: int, longest: int) -> Iterator[tuple[int, int]]:
    parts = math.ceil(count / longest)
    return pairwise(count * at // parts for at in range(parts + 1))


class Policy:
    def __init__(self, model: Any, stop_tokens: Sequence[int], cluster: Cluster, plan: Plan = _UNCUT) -> None:
        self.cluster, self.device, self.plan = cluster, cluster.device, plan
        self.model = model.eval()  # No dropout: the ratio needs the policy that sampled.
        if not plan.shard:  # Shards are on the device already.
            model.to(self.device)
        # Taken first, because a sharded model shows its gathered weights once it has run.
        self.parameters = {name: each for name, each in model.named_parameters() if each.requires_grad}
        self.stop_tokens = torch.tensor(stop_tokens, device=self.device)
        self._accepted = set(inspect.signature(model.forward).parameters)
        self.cache_name = "cache" if "cache" in self._accepted else "past_key_values"  # Renamed in transformers 5.
        self.head = Head(model)
        weights_in_bf16 = cluster.bf16 and (plan.shard or model.get_input_embeddings().weight.dtype != torch.float32)
        with cluster.autocast() if weights_in_bf16 else nullcontext():
            self.head.is_apart = _passes(self._head_is_exact)
            # Rounding in bf16 moves a real model's log-probabilities by 0.1%, and their gradient by as much as 20%.
            self.shares_prompts = _passes(self._sharing_keeps_logprobs, 0.02 if weights_in_bf16 else 1e-3)
            self.learns_from_shared_prompts = False
            if self.shares_prompts and plan.shares_prompts:
                tolerance = 0.25 if weights_in_bf16 else 1e-3
                self.learns_from_shared_prompts = _passes(self._sharing_keeps_gradients, tolerance)

    def with_model(self, model: Any) -> "Policy":
        """For another model of the same architecture, which needs no probes of its own."""
        other = copy.copy(self)
        other.model = model if self.plan.shard else model.to(self.device)
        other.head = Head(model, is_apart=self.head.is_apart)
        return other

    def prepare_to_sample(self) -> None:
        """Every process must call it, even one that has nothing to sample."""
        if self.plan.shard:
            sharding.gather_weights(self.model)

    def sample(self, prompts: Sequence[list[int]], draws: Tensor, temperature: float) -> Samples:
        """`draws` is [prompt, sample, token], uniform: so a sample doesn't depend on its batch or its process."""
        count, group, length = draws.shape
        parts = []
        for some, rows in pieces(count, group, self.plan.sample_rows):
            own_draws = draws.flatten(0, 1)[rows].view(len(prompts[some]), -1, length)
            parts.append(self._sample(prompts[some], own_draws, temperature))
        width = max(part.tokens.shape[1] for part in parts)

        def joined(tensors: list[Tensor]) -> Tensor:
            return torch.cat([functional.pad(each, (0, width - each.shape[1])) for each in tensors])

        return Samples(prompts, joined([part.tokens for part in parts]), joined([part.mask for part in parts]))

    def _sample(self, prompts: Sequence[list[int]], draws: Tensor, temperature: float) -> Samples:
        _, group, length = draws.shape
        draws = draws.flatten(0, 1).to(self.device)
        tokens = torch.zeros(len(draws), length, dtype=torch.long, device=self.device)
        mask = torch.zeros_like(tokens, dtype=torch.bool)
        rows = torch.arange(len(draws), device=self.device)
        going = torch.ones_like(rows, dtype=torch.bool)
        with torch.no_grad(), self.cluster.autocast():
            decoder = (
                _Cached(self, prompts, group, length) if self.shares_prompts else _Recomputed(self, prompts, group)
            )
            states = decoder.first
            for at in range(length):
                chosen = _choose(self.head.logits(states), draws[rows, at], temperature)
                tokens[rows, at], mask[rows, at] = chosen, going
                going &= ~torch.isin(chosen, self.stop_tokens)
                if at + 1 == length or not (left := int(going.sum())):
                    break
                if left <= 0.75 * len(rows):  # Dropping a row copies the cache, so wait until it pays.
                    kept = going.nonzero().squeeze(1)
                    decoder.keep(kept)
                    rows, going, chosen = rows[kept], going[kept], chosen[kept]
                states = decoder.extend(chosen[:, None])[:, 0]
        return Samples(prompts, tokens[:, : at + 1], mask[:, : at + 1])

    def logprobs(self, samples: Samples, temperature: float) -> Tensor:
        """[completion, token]. Padding gets 0, because it could overflow an exp, and 0 * inf is NaN."""
        with self.cluster.autocast():
            return self._logprobs(samples, temperature, shared=self.learns_from_shared_prompts)

    def _logprobs(self, samples: Samples, temperature: float, *, shared: bool) -> Tensor:
        read = samples.tokens[:, :-1]  # The last token is predicted, and never read.
        if shared:
            decoder = _Cached(self, samples.prompts, samples.group, read.shape[1])
            states = decoder.first[:, None]
            if read.numel():
                states = torch.cat([states, decoder.extend(read)], dim=1)
        else:
            rows = [samples.prompts[at // samples.group] + row for at, row in enumerate(read.tolist())]
            states = self.last_states(rows, samples.tokens.shape[1])
        logp = self.head.logprobs(states[samples.mask], samples.tokens[samples.mask], temperature, self.plan.logit_rows)
        return logp.new_zeros(samples.mask.shape).masked_scatter(samples.mask, logp)

    def read(self, **inputs: Any) -> tuple[Tensor, Any]:
        """The states from which the head predicts, and the model's output. Not every architecture takes every hint."""
        hints = {"position_ids", "logits_to_keep"} - self._accepted
        taken = {name: value for name, value in inputs.items() if name not in hints}
        return self.head.states(lambda: self.model(**taken))

    def last_states(self, rows: Sequence[list[int]], count: int) -> Tensor:
        """Right for any causal model: whole sequences, padded on the right."""
        width = max(map(len, rows))
        tokens = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=self.device)
        states, _ = self.read(input_ids=tokens, use_cache=False)
        places = torch.tensor([range(len(row) - count, len(row)) for row in rows], device=self.device)
        return states[torch.arange(len(rows), device=self.device)[:, None], places]

    def _head_is_exact(self) -> bool:
        """Some architectures do more to their logits than `Head` knows of."""
        tokens = torch.tensor([[2, 3, 4]], device=self.device)
        with torch.no_grad():
            expected = self.model(input_ids=tokens, use_cache=False).logits.float()
            found = self.head.logits(self.read(input_ids=tokens, use_cache=False)[0]).float()
        return _is_close(found, expected, 1e-5)

    def _probe(self, *, shared: bool) -> Tensor:
        samples = Samples.of([[2, 3, 4, 2, 3], [2, 4]], [[3, 2, 4], [4, 4, 2], [2, 3, 3], [3, 4, 2]], self.device)
        return self._logprobs(samples, 1.0, shared=shared)

    def _sharing_keeps_logprobs(self, tolerance: float) -> bool:
        """Some architectures mishandle left padding, or have a state that can't be copied."""
        with torch.no_grad():
            return _is_close(self._probe(shared=True), self._probe(shared=False), tolerance)

    def _sharing_keeps_gradients(self, tolerance: float) -> bool:
        """Some caches are written in place, and can't be differentiated."""
        embeddings = self.model.get_input_embeddings()
        # Zeros that are added to the embeddings take their gradient, even where those are frozen.
        zeros = torch.zeros(5, embeddings.weight.shape[1], device=self.device, requires_grad=True)

        def add_zeros(module: Any, inputs: tuple[Tensor], output: Tensor) -> Tensor:
            return output + functional.embedding(inputs[0], zeros).to(output.dtype)

        with embeddings.register_forward_hook(add_zeros):
            [found] = torch.autograd.grad(self._probe(shared=True).sum(), zeros)
            [expected] = torch.autograd.grad(self._probe(shared=False).sum(), zeros)
        return _is_close(found, expected, tolerance)


class _Cached:
    """Runs each prompt once, and copies its keys and values to its samples. Gradients flow back through the copy."""

    def __init__(self, policy: Policy, prompts: Sequence[list[int]], group: int, more_tokens: int) -> None:
        self.policy = policy
        width = max(map(len, prompts))
        tokens = torch.tensor([[0] * (width - len(each)) + each for each in prompts], device=policy.device)
        self.positions = torch.tensor([len(each) for each in prompts], device=policy.device)[:, None]
        positions = torch.arange(-width, 0, device=policy.device) + self.positions
        # Without a mask, attention takes its fastest kernel.
        self.mask = (positions >= 0).long() if min(map(len, prompts)) < width else None
        states, output = policy.read(
            input_ids=tokens,
            attention_mask=self.mask,
            position_ids=positions.clamp(min=0),
            use_cache=True,
            logits_to_keep=1,
        )
        self.cache = output[policy.cache_name]
        if not torch.is_grad_enabled():
            reserve(self.cache, more_tokens)
        self.first: Tensor = states[:, -1].repeat_interleave(group, dim=0)
        if group > 1:
            self.keep(torch.arange(len(prompts), device=policy.device).repeat_interleave(group))

    def keep(self, rows: Tensor) -> None:
        self.cache.reorder_cache(rows)
        self.positions = self.positions[rows]
        self.mask = None if self.mask is None else self.mask[rows]

    def extend(self, tokens: Tensor) -> Tensor:
        """The states after each of these tokens."""
        positions = self.positions + torch.arange(tokens.shape[1], device=tokens.device)
        self.positions = self.positions + tokens.shape[1]
        self.mask = None if self.mask is None else torch.cat([self.mask, torch.ones_like(tokens)], dim=1)
        states, _ = self.policy.read(
            input_ids=tokens,
            attention_mask=self.mask,
            position_ids=positions,
            use_cache=True,
            **{self.policy.cache_name: self.cache},
        )
        return states


class _Recomputed:
    """Right for any causal model, and slow: it reads the whole sequences again for each token."""

    def __init__(self, policy: Policy, prompts: Sequence[list[int]], group: int) -> None:
        self.policy = policy
        self.first = policy.last_states(prompts, 1)[:, 0].repeat_interleave(group, dim=0)
        self.rows = [each for each in prompts for _ in range(group)]

    def keep(self, rows: Tensor) -> None:
        self.rows = [self.rows[at] for at in rows.tolist()]

    def extend(self, tokens: Tensor) -> Tensor:
        self.rows = [row + more for row, more in zip(self.rows, tokens.tolist(), strict=True)]
        return self.policy.last_states(self.rows, tokens.shape[1])


def _passes(probe: Callable[..., bool], *args: float) -> bool:
    """An architecture that can't take a shortcut may fail in any way."""
    try:
        return probe(*args)
    except Exception as error:
        if lacks_memory(error):
            raise
        return False


def _is_close(found: Tensor, expected: Tensor, tolerance: float) -> bool:
    return bool((found - expected).norm() <= tolerance * expected.norm())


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
