"""Supervised training of the tiny model, until it is right often enough for GRPO to have something to reinforce."""

import random
from collections.abc import Callable, Sequence
from itertools import islice
from typing import Any, Final

import torch
from torch import Tensor
from torch.nn import functional
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from skillspec.reference_impl.rl.models import tiny_model
from skillspec.reference_impl.rl.settings import Settings, TrainingError
from skillspec.reference_impl.rl.tasks import Task, plain_text

_BATCH: Final = 64
_PROPOSALS: Final = 16
_STEEPEST: Final = 0.03  # Accuracy can jump this much in a step, once a digit is learnt.
_IGNORED: Final = -100


def warm_start(task: Task, settings: Settings, say: Callable[[str], None]) -> tuple[Any, Any]:
    """Always on the CPU, so that a seed gives one starting point whatever trains it afterwards."""
    model, tokenizer = tiny_model(task.alphabet, settings.stream("weights"))
    if not settings.warm_accuracy:
        return model, tokenizer
    examples = task.examples(random.Random(settings.stream("examples")))
    vocabulary = tokenizer.get_vocab()

    def pairs(count: int) -> list[tuple[str, str]]:
        return [(plain_text(each.prompt), each.answer or "") for each in islice(examples, count)]

    checks = _encode(pairs(512), vocabulary)
    optimizer = torch.optim.AdamW(model.parameters(), 3e-3, fused=True)
    # At this rate the last weights are noisy, and GRPO would be credited with merely letting them settle.
    averaged = AveragedModel(model, multi_avg_fn=get_ema_multi_avg_fn(0.95))
    accuracy, next_check = 0.0, 1
    for step in range(1, settings.warm_steps + 1):
        batch = pairs(_BATCH)
        if settings.self_play:
            batch += [(plain_text(task.proposal_prompt or ""), prompt) for prompt, _ in batch[:_PROPOSALS]]
        tokens, labels = _encode(batch, vocabulary)
        functional.cross_entropy(model(tokens, use_cache=False).logits.flatten(0, 1), labels.flatten()).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimizer.step()
        optimizer.zero_grad()
        averaged.update_parameters(model)
        if step >= next_check:
            accuracy = _accuracy(averaged.module, *checks)
            if accuracy >= settings.warm_accuracy:
                say(f"warm start: {accuracy:.1%} right after {step} steps")
                return averaged.module, tokenizer
            next_check = min(step + int((settings.warm_accuracy - accuracy) / _STEEPEST), settings.warm_steps)
        if step % 200 == 0:
            say(f"warm start: {accuracy:.1%} right at step {step}")
    raise TrainingError(
        f"the warm start is {accuracy:.1%} right after {settings.warm_steps} steps, short of "
        f"{settings.warm_accuracy:.1%}; raise --warm-steps, lower --warm-accuracy, or give --model"
    )


def _encode(pairs: Sequence[tuple[str, str]], vocabulary: dict[str, int]) -> tuple[Tensor, Tensor]:
    width = max(len(prompt) + len(answer) for prompt, answer in pairs)
    tokens, labels = [], []
    for prompt, answer in pairs:
        row = [vocabulary[character] for character in prompt + answer]
        padding = width - len(row)
        tokens.append(row + [vocabulary["<pad>"]] * padding)
        labels.append(
            [_IGNORED] * (len(prompt) - 1) + row[len(prompt) :] + [vocabulary["<eos>"]] + [_IGNORED] * padding
        )
    return torch.tensor(tokens), torch.tensor(labels)


def _accuracy(model: Any, tokens: Tensor, labels: Tensor) -> float:
    """Greedy decoding is right just when each next token is, so one pass measures it."""
    with torch.no_grad():
        right = (model(tokens, use_cache=False).logits.argmax(dim=-1) == labels) | (labels == _IGNORED)
    return float(right.all(dim=1).float().mean())
