"""The update: GRPO on groups of samples, or SimPO on pairs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from skillspec.reference_impl.rl import sharding
from skillspec.reference_impl.rl.loss import k3, simpo, surrogate, token_weights
from skillspec.reference_impl.rl.memory import pass_tokens
from skillspec.reference_impl.rl.placement import Reference
from skillspec.reference_impl.rl.planning import largest
from skillspec.reference_impl.rl.policy import Policy, Samples, pieces
from skillspec.reference_impl.rl.settings import Settings, TrainingError


class Batch(NamedTuple):
    """For SimPO a group is a pair, and its advantages are 1 and -1: the better completion, then the worse."""

    samples: Samples
    advantages: Tensor  # [completion]


class Totals(NamedTuple):
    """Over the whole step and every process, so that the losses of the micro-batches simply add up."""

    completions: int
    tokens: int
    better_tokens: int


@dataclass
class MicroBatch:
    samples: Samples
    advantages: Tensor
    weights: Tensor
    totals: Totals
    reference_logp: Tensor | None
    is_filler: bool
    old_logp: Tensor | None = None


class Trainer:
    def __init__(self, policy: Policy, reference: Reference | None, settings: Settings, max_tokens: int) -> None:
        self.policy, self.reference, self.settings, self.max_tokens = policy, reference, settings, max_tokens
        self.cluster, self.plan, self.parameters = policy.cluster, policy.plan, policy.parameters
        self.optimizer = torch.optim.AdamW(self.parameters.values(), settings.learning_rate, weight_decay=0, fused=True)
        # GRPO needs the chances with which it sampled. SimPO scores the model itself, however the pairs were drawn.
        self.temperature = 1.0 if settings.loss == "simpo" else settings.temperature

    def update(self, batches: Sequence[Batch]) -> dict[str, float]:
        """Learn from one step's samples. Returns the figures of the last pass over them."""
        if (parts := self.micro_batches(batches)) is None:  # Every group tied, and momentum alone must not act.
            return {"loss": 0.0, "kl": 0.0, "grad_norm": 0.0}
        for _ in range(self.settings.updates):
            loss, kl = self.backward(parts)
            norm = sharding.whole(torch.nn.utils.clip_grad_norm_(self.parameters.values(), self.settings.max_grad_norm))
            if not (loss.isfinite() and norm.isfinite()):
                raise TrainingError(f"the loss is {loss:g}, and its gradient's norm is {norm:g}; try a lower --lr")
            self.optimizer.step()
            self.optimizer.zero_grad()
        return {"loss": float(loss), "kl": float(kl), "grad_norm": float(norm)}

    def grpo_loss(self, part: MicroBatch, logp: Tensor) -> tuple[Tensor, Tensor]:
        """-E[min(r A, clip(r) A)], and E[r k3]."""
        if part.old_logp is None:  # On the first pass the policy is still the one that sampled.
            part.old_logp = logp.detach()
        ratio = torch.exp(logp - part.old_logp)
        gain = (part.weights * surrogate(ratio, part.advantages, self.settings.ratio_bounds)).sum()
        # Even at r = 1 the factor matters: without it, k3's gradient is that of the KL in the other direction.
        importance = 1 if self.settings.plain_kl else ratio
        return -gain, _kl(part, logp, importance)

    def simpo_loss(self, part: MicroBatch, logp: Tensor) -> tuple[Tensor, Tensor]:
        """E[-log σ(r(better) - r(worse) - γ)] - λ E[log π(a token of the better)], and E[k3]."""
        settings, pairs = self.settings, part.totals.completions / 2
        preference = simpo(logp, part.samples.mask, settings.simpo_beta, settings.simpo_gamma).sum() / pairs
        nll = -logp[0::2].sum() / part.totals.better_tokens
        return preference + settings.nll_weight * nll, _kl(part, logp, 1)

    def backward(self, parts: Sequence[MicroBatch]) -> tuple[Tensor, Tensor]:
        """Leave the whole step's gradient in the parameters, and return its loss and KL."""
        objective = self.simpo_loss if self.settings.loss == "simpo" else self.grpo_loss
        scale = self.cluster.size if self.plan.shard else 1  # FSDP averages over the processes, and we need the sum.
        figures = torch.zeros(2, device=self.policy.device)
        for part in parts:
            loss, kl = objective(part, self.policy.logprobs(part.samples, self.temperature))
            loss = loss + self.settings.kl * kl
            counts = not part.is_filler
            (counts * scale * loss).backward()
            figures += counts * torch.stack([loss, kl]).detach()
        self.release_weights()
        for each in self.parameters.values():
            if each.grad is None:  # An expert that only another process has used still needs its sum.
                each.grad = torch.zeros_like(each)
        unsummed = [] if self.plan.shard else [each.grad for each in self.parameters.values()]
        self.cluster.add_up([figures, *unsummed])
        return figures[0], figures[1]

    def release_weights(self) -> None:
        """Call it before the shards change, or a stale copy of them would go on being used."""
        if self.plan.shard:
            sharding.release_weights(self.policy.model)

    def micro_batches(self, batches: Sequence[Batch]) -> list[MicroBatch] | None:
        """This process's passes, or None if no process has anything to learn from."""
        sizes = self.cluster.gather([_totals(batch) for batch in batches])
        if not sizes:
            return None
        totals = Totals(*map(sum, zip(*sizes, strict=True)))
        passes = [piece for batch in batches for piece in self._split(batch)]
        if (
            not self.settings.kl
        ):  # Where every advantage is 0, so is the gradient. The totals still count those samples.
            passes = [piece for piece in passes if piece.advantages.any()]
        parts = [self._prepared(piece, totals) for piece in passes]
        if self.plan.shard:  # The processes gather each layer together, so all must make as many passes.
            missing = max(self.cluster.gather([len(parts)])) - len(parts)
            parts += [self._prepared(self._filler(), totals, is_filler=True) for _ in range(missing)]
        if self.reference:
            with torch.no_grad():
                for part in parts:
                    part.reference_logp = self.reference(part.samples, self.temperature)
        return parts

    def _prepared(self, batch: Batch, totals: Totals, *, is_filler: bool = False) -> MicroBatch:
        weights = token_weights(
            batch.samples.mask,
            self.settings.loss,
            completions=totals.completions,
            tokens=totals.tokens,
            max_tokens=self.max_tokens,
        )
        return MicroBatch(batch.samples, batch.advantages.to(self.policy.device), weights, totals, None, is_filler)

    def _split(self, batch: Batch) -> Iterator[Batch]:
        """By the lengths that were sampled, so that a pass holds more sequences when they are short."""
        samples = batch.samples
        prompt, completion = max(map(len, samples.prompts)), samples.tokens.shape[1]
        copy_cost = self.plan.copy_cost if self.policy.learns_from_shared_prompts else 1

        def is_too_many(rows: int) -> bool:
            return pass_tokens(rows, samples.group, prompt, completion, copy_cost) > self.plan.pass_tokens

        most = largest(self.settings.least_rows, math.ceil(len(samples.tokens) / self.plan.passes), is_too_many)
        for prompts, rows in pieces(len(samples.prompts), samples.group, most):
            yield Batch(samples.select(samples.prompts[prompts], rows), batch.advantages[rows])

    def _filler(self) -> Batch:
        return Batch(Samples.of([[0]], [[0], [0]], self.policy.device), torch.zeros(2))


def _totals(batch: Batch) -> Totals:
    lengths = batch.samples.mask.sum(dim=1).cpu()
    return Totals(len(lengths), int(lengths.sum()), int(lengths[batch.advantages > 0].sum()))


def _kl(part: MicroBatch, logp: Tensor, importance: Tensor | int) -> Tensor:
    if part.reference_logp is None:
        return logp.new_zeros(())
    return (part.weights * importance * k3(logp, part.reference_logp)).sum()
