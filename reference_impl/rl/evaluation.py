"""Noise-free scores on the training and held-out problems."""

import random
import time
from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from skillspec.reference_impl.rl.log import Log
from skillspec.reference_impl.rl.rollouts import Posed, Rollouts


class _Outcomes(NamedTuple):
    """Each is [problem, sample]."""

    truth: Tensor
    reviews: Tensor
    truncated: Tensor
    timed_out: Tensor


def evaluate(rollouts: Rollouts, size: int | None, log: Log) -> dict[str, float]:
    """`train` and `heldout` are pass@1. The problems and the draws are always the same, so a change is the model's."""
    settings, scores = rollouts.settings, {}
    rollouts.policy.prepare_to_sample()
    for name, posed in (("train", rollouts.train), ("heldout", rollouts.heldout)):
        if size and len(posed) > size:
            posed = random.Random(0).sample(posed, size)
        sampled = _outcomes(rollouts, name, posed, settings.eval_samples, settings.temperature, log)
        greedy = _outcomes(rollouts, name, posed, 1, 0, log)
        scores[name] = float((sampled.truth >= 1).double().mean())
        scores[f"{name}_greedy"] = float((greedy.truth >= 1).double().mean())
        scores[f"{name}_reward"] = float(sampled.truth.mean())
        if rollouts.task.reviewer:
            scores[f"{name}_review"] = float(sampled.reviews.mean())
        log.note_truncation(float(sampled.truncated.mean()))
        log.note_timeouts(float(torch.cat([sampled.timed_out, greedy.timed_out], dim=1).mean()))
    return scores


def _outcomes(
    rollouts: Rollouts, name: str, posed: Sequence[Posed], samples: int, temperature: float, log: Log
) -> _Outcomes:
    cluster = rollouts.cluster
    draws = rollouts.draws(("evaluate", name), len(posed), samples, rollouts.task.max_tokens)
    posed, draws = posed[cluster.share(len(posed))], draws[cluster.share(len(posed))]
    size, rows = max(1, rollouts.policy.plan.sample_rows // samples), []
    for at in range(0, len(posed), size):
        started, scored = time.monotonic(), rollouts.scoring_s
        tried = rollouts.attempt(posed[at : at + size], draws[at : at + size], temperature, review=temperature > 0)
        rows += torch.stack([getattr(tried, field).double() for field in _Outcomes._fields], dim=1).tolist()
        log.note_time(time.monotonic() - started, rollouts.scoring_s - scored)
        log.progress(f"scoring {name} problems{'' if temperature else ' greedily'}: {len(rows) / len(posed):.0%}")
    return _Outcomes(*torch.tensor(cluster.gather(rows), dtype=torch.float64).unbind(dim=1))
