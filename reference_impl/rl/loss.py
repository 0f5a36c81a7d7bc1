"""The GRPO objective. Tensors are [completion, token] unless they say otherwise."""

import torch
from torch import Tensor

from skillspec.reference_impl.rl.settings import Loss


def group_advantages(rewards: Tensor, loss: Loss) -> Tensor:
    """From [prompt, sample] to [completion]: how much better each sample did than the others of its prompt."""
    advantages = rewards - rewards.mean(dim=1, keepdim=True)
    if loss != "dr_grpo":  # Dr. GRPO: dividing by the spread overweights the easiest and hardest prompts.
        advantages = advantages / (rewards.std(dim=1, keepdim=True) + 1e-4)
    return advantages.flatten()


def surrogate(ratio: Tensor, advantages: Tensor, bounds: tuple[float, float]) -> Tensor:
    """min(r A, clip(r) A), where r is a token's chance now over its chance when it was sampled."""
    return torch.minimum(ratio * advantages[:, None], ratio.clamp(*bounds) * advantages[:, None])


def k3(logp: Tensor, reference_logp: Tensor) -> Tensor:
    """q - log q - 1, with q = reference / policy: an unbiased estimate of their KL that is never negative."""
    log_q = reference_logp - logp
    return torch.exp(log_q) - log_q - 1


def token_weights(mask: Tensor, loss: Loss, *, completions: int, tokens: int, max_tokens: int) -> Tensor:
    """Each token's share of the loss, which is where the three losses differ.

    `completions` and `tokens` count the whole step, so the losses of micro-batches and of processes simply add up.
    """
    match loss:
        case "grpo":  # Each completion weighs the same.
            return mask / mask.sum(dim=1, keepdim=True) / completions
        case "dr_grpo":  # Each token weighs the same, whatever was sampled.
            return mask / (completions * max_tokens)
        case "dapo":  # Each token of this step weighs the same.
            return mask / tokens
