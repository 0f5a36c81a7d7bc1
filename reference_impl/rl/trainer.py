"""The GRPO update."""

import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from skillspec.reference_impl.rl.loss import k3, surrogate, token_weights
from skillspec.reference_impl.rl.policy import Policy, Samples
from skillspec.reference_impl.rl.settings import Settings, TrainingError


class Batch(NamedTuple):
    samples: Samples
    advantages: Tensor  # [completion]


@dataclass
class MicroBatch:
    samples: Samples
    advantages: Tensor
    weights: Tensor
    reference_logp: Tensor | None
    old_logp: Tensor | None = None


class Trainer:
    def __init__(self, policy: Policy, settings: Settings, max_tokens: int, accumulate: int = 1) -> None:
        """The policy as it is now becomes the frozen reference."""
        self.policy, self.settings, self.max_tokens, self.accumulate = policy, settings, max_tokens, accumulate
        self.reference: Policy | None = None
        if settings.kl:
            self.reference = copy.copy(policy)
            self.reference.model = copy.deepcopy(policy.model).requires_grad_(False)
        self.parameters = {name: each for name, each in policy.model.named_parameters() if each.requires_grad}
        self.optimizer = torch.optim.AdamW(self.parameters.values(), settings.learning_rate, weight_decay=0, fused=True)

    def update(self, batches: Sequence[Batch]) -> dict[str, float]:
        """Learn from one step's samples. Returns the figures of the last pass over them."""
        parts = list(self.micro_batches(batches))
        for _ in range(self.settings.updates):
            loss, kl = self.backward(parts)
            norm = torch.nn.utils.clip_grad_norm_(self.parameters.values(), self.settings.max_grad_norm)
            if not (loss.isfinite() and norm.isfinite()):
                raise TrainingError(f"the loss is {loss:g}, and its gradient's norm is {norm:g}; try a lower --lr")
            self.optimizer.step()
            self.optimizer.zero_grad()
        return {"loss": float(loss), "kl": float(kl), "grad_norm": float(norm)}

    def loss(self, part: MicroBatch) -> tuple[Tensor, Tensor]:
        """-E[min(r A, clip(r) A)] + β E[r k3], and that KL alone."""
        logp = self.policy.logprobs(part.samples, self.settings.temperature)
        if part.old_logp is None:  # On the first pass the policy is still the one that sampled.
            part.old_logp = logp.detach()
        ratio = torch.exp(logp - part.old_logp)
        gain = (part.weights * surrogate(ratio, part.advantages, self.settings.ratio_bounds)).sum()
        if part.reference_logp is None:
            return -gain, torch.zeros_like(gain)
        # Even at r = 1 the factor matters: without it, k3's gradient is that of the KL in the other direction.
        importance = 1 if self.settings.plain_kl else ratio
        kl = (part.weights * importance * k3(logp, part.reference_logp)).sum()
        return -gain + self.settings.kl * kl, kl

    def backward(self, parts: Sequence[MicroBatch]) -> tuple[Tensor, Tensor]:
        """Leave the whole step's gradient in the parameters, and return its loss and KL."""
        totals = torch.zeros(2, device=self.policy.device)
        for part in parts:
            loss, kl = self.loss(part)
            loss.backward()
            totals += torch.stack([loss, kl]).detach()
        for each in self.parameters.values():
            if each.grad is None:  # An expert that only another process has used still needs its sum.
                each.grad = torch.zeros_like(each)
        self.policy.cluster.add_up([totals, *(each.grad for each in self.parameters.values())])
        return totals[0], totals[1]

    def micro_batches(self, batches: Sequence[Batch]) -> Iterator[MicroBatch]:
        sizes = self.policy.cluster.gather([(len(each.advantages), int(each.samples.mask.sum())) for each in batches])
        completions, tokens = map(sum, zip(*sizes, strict=True))
        for batch in batches:
            for samples, advantages in _split(batch, self.accumulate):
                weights = token_weights(
                    samples.mask, self.settings.loss, completions=completions, tokens=tokens, max_tokens=self.max_tokens
                )
                reference_logp = self.reference.logprobs(samples, self.settings.temperature) if self.reference else None
                yield MicroBatch(samples, advantages.to(self.policy.device), weights, reference_logp)


def _split(batch: Batch, parts: int) -> Iterator[Batch]:
    """Between groups; and within them, if more parts are asked for than there are prompts."""
    samples, count, group = batch.samples, len(batch.samples.prompts), batch.samples.group
    for first, last in _spans(count, parts):
        for start, stop in _spans((last - first) * group, parts // count):
            rows = slice(first * group + start, first * group + stop)
            width = int(samples.mask[rows].sum(dim=1).max())
            part = Samples(samples.prompts[first:last], samples.tokens[rows, :width], samples.mask[rows, :width])
            yield Batch(part, batch.advantages[rows])


def _spans(count: int, parts: int) -> Iterator[tuple[int, int]]:
    parts = max(1, min(parts, count))
    return pairwise(count * at // parts for at in range(parts + 1))
