"""The GRPO and SimPO objectives. Tensors are [completion, token] unless they say otherwise."""

import torch
from torch import Tensor
from torch.nn import functional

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


def best_and_worst(rewards: Tensor) -> tuple[Tensor, Tensor]:
    """From [prompt, sample]: the prompts whose samples don't all tie, and as [pair, 2] their best and worst."""
    decided = (rewards.amax(dim=1) > rewards.amin(dim=1)).nonzero().squeeze(1)
    return decided, torch.stack([rewards.argmax(dim=1), rewards.argmin(dim=1)], dim=1)[decided]


def simpo(logp: Tensor, mask: Tensor, beta: float, gamma: float) -> Tensor:
    """[pair]: -log σ(r(better) - r(worse) - γ), where r(y) = β log π(y) / |y|. Rows alternate: better, worse."""
    reward = beta * logp.sum(dim=1) / mask.sum(dim=1)
    better, worse = reward[0::2], reward[1::2]
    return -functional.logsigmoid(better - worse - gamma)


def k3(logp: Tensor, reference_logp: Tensor) -> Tensor:
    """q - log q - 1, with q = reference / policy: an unbiased estimate of their KL that is never negative."""
    log_q = reference_logp - logp
    return torch.exp(log_q) - log_q - 1


def token_weights(mask: Tensor, loss: Loss, *, completions: int, tokens: int, max_tokens: int) -> Tensor:
    """Each token's share of the loss, which is where the three forms of GRPO differ.

    `completions` and `tokens` count the whole step, so the losses of micro-batches and of processes simply add up.
    """
    match loss:
        case "grpo" | "simpo":  # Each completion weighs the same.
            return mask / mask.sum(dim=1, keepdim=True) / completions
        case "dr_grpo":  # Each token weighs the same, whatever was sampled.
            return mask / (completions * max_tokens)
        case "dapo":  # Each token of this step weighs the same.
            return mask / tokens
