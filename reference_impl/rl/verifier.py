"""The verifier's mistakes."""

import torch
from torch import Tensor

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.settings import Settings


def with_noise(rewards: Tensor, draws: Tensor, settings: Settings) -> Tensor:
    """Flip each verdict whose uniform draw is below its error rate. Both tensors are [prompt, sample]."""
    false_positive = settings.noise if settings.false_positive is None else settings.false_positive
    false_negative = settings.noise if settings.false_negative is None else settings.false_negative
    if not (false_positive or false_negative):
        return rewards
    flipped = torch.where(draws < torch.where(rewards == 1, false_negative, false_positive), 1 - rewards, rewards)
    is_graded = (rewards != 0) & (rewards != 1)
    if not is_graded.any():
        return flipped
    if settings.loss != "simpo" or false_positive != false_negative:
        cause = f"noise flips a verdict, so a reward must be 0 or 1, not {rewards[is_graded][0]:g}"
        raise InputError(cause, settings.reviewer or settings.reward)
    # Among graded scores the verdict is the preference, so a flip turns the group's ranking upside down.
    upside_down = rewards.amax(dim=1, keepdim=True) + rewards.amin(dim=1, keepdim=True) - rewards
    reranked = torch.where(draws[:, :1] < false_positive, upside_down, rewards)
    return torch.where(is_graded.any(dim=1, keepdim=True), reranked, flipped)
