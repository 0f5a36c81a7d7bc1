"""Noise-free scores on the training and held-out problems."""

from collections.abc import Sequence
from typing import Final

import torch
from torch import Tensor

from skillspec.reference_impl.rl.rollouts import Posed, Rollouts
from skillspec.reference_impl.rl.settings import TINY

_TINY_SEQUENCES: Final = 1024


def evaluate(rollouts: Rollouts) -> dict[str, float]:
    """`train` and `heldout` are pass@1. The draws are the same each time, so a change is the model's."""
    settings, scores = rollouts.settings, {}
    for name, posed in (("train", rollouts.train), ("heldout", rollouts.heldout)):
        sampled = _rewards(rollouts, name, posed, settings.eval_samples, settings.temperature)
        greedy = _rewards(rollouts, name, posed, 1, 0)
        scores[name] = float((sampled >= 1).double().mean())
        scores[f"{name}_greedy"] = float((greedy >= 1).double().mean())
        scores[f"{name}_reward"] = float(sampled.double().mean())
    return scores


def _rewards(rollouts: Rollouts, name: str, posed: Sequence[Posed], samples: int, temperature: float) -> Tensor:
    settings, cluster = rollouts.settings, rollouts.cluster
    draws = rollouts.draws(("evaluate", name), len(posed), samples, rollouts.task.max_tokens)
    posed, draws = posed[cluster.share(len(posed))], draws[cluster.share(len(posed))]
    # What fits in memory for a step fits here.
    sequences = _TINY_SEQUENCES if settings.model == TINY else settings.batch * settings.group // cluster.size
    size, rewards = max(1, sequences // samples), []
    for at in range(0, len(posed), size):
        rewards += rollouts.attempt(posed[at : at + size], draws[at : at + size], temperature)[1].tolist()
    return torch.tensor(cluster.gather(rewards), dtype=torch.float64)
