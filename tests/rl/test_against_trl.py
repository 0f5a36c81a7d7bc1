"""TRL samples a batch, and both trainers take their loss and gradient on it."""

import copy
from dataclasses import replace

import pytest

from tests.rl.common import largest_gap, require

require("trl")

import torch

from skillspec.reference_impl.rl.loss import group_advantages
from skillspec.reference_impl.rl.models import load_model, save_model, tiny_model
from skillspec.reference_impl.rl.policy import Policy, Samples
from skillspec.reference_impl.rl.settings import Settings
from skillspec.reference_impl.rl.tasks import Problem, bundled_task
from skillspec.reference_impl.rl.trainer import Batch, Trainer
from tests.benchmarks.grpo import coin, main
from tests.benchmarks.grpo_trl import trl_trainer

PROMPTS = ["1+2=", "345+678=", "90+1=", "12345+6="]
GROUP = 6


def nudge(models, seed):
    """Move each model by the same random step."""
    for model in models:
        generator = torch.Generator().manual_seed(seed)
        for each in model.parameters():
            each.data += 0.008 * torch.randn(each.shape, generator=generator).to(each.device)


@pytest.mark.parametrize("updates", [1, 2], ids=["on-policy", "clipped"])
@pytest.mark.parametrize(("kl", "plain_kl"), [(0, False), (0.5, False), (0.5, True)], ids=["no-kl", "kl", "plain-kl"])
@pytest.mark.parametrize("loss", ["grpo", "dr_grpo", "dapo"])
def test_loss_and_gradient_match(cluster, tmp_path, record_property, loss, kl, plain_kl, updates):
    settings = Settings(loss=loss, kl=kl, plain_kl=plain_kl, updates=updates, batch=4, group=GROUP, temperature=0.9)
    task = replace(bundled_task(settings), train=[Problem(each, None) for each in PROMPTS], max_tokens=10)
    save_model(*tiny_model(task.alphabet, seed=1), tmp_path / "model")
    model, tokenizer = load_model(str(tmp_path / "model"))
    ours = Trainer(Policy(copy.deepcopy(model), [1], cluster), settings, task.max_tokens, accumulate=3)
    rewards = []

    def reward(completions, **others):
        rewards.extend(coin(text) + len(text) / 10 for text in completions)
        return rewards

    theirs = trl_trainer(model, tokenizer, task, settings, cluster, reward, tmp_path)
    theirs.current_gradient_accumulation_steps = 1  # Its training loop sets this.
    theirs.model.train()
    models = (theirs.model, ours.policy.model)
    nudge(models, seed=2)  # Away from the reference.
    batch = theirs._generate_and_score_completions([{"prompt": each} for each in PROMPTS for _ in range(GROUP)])
    samples = Samples(list(map(tokenizer.encode, PROMPTS)), batch["completion_ids"], batch["completion_mask"].bool())
    assert len(set(map(len, samples.completions()))) > 2
    advantages = group_advantages(torch.tensor(rewards).view(-1, GROUP), loss)
    parts = list(ours.micro_batches([Batch(samples, advantages)]))
    if updates > 1:
        ours.backward(parts)
        ours.optimizer.zero_grad()
        nudge(models, seed=3)  # Away from the policy that sampled.
        ratio = (ours.policy.logprobs(samples, 0.9) - batch["old_per_token_logps"]).exp()[samples.mask]
        assert ratio.min() < settings.ratio_bounds[0] < settings.ratio_bounds[1] < ratio.max()

    expected = theirs.compute_loss(theirs.model, batch)
    expected.backward()
    found, divergence = ours.backward(parts)

    gradients = [{name: each.grad for name, each in model.named_parameters()} for model in models]
    record_property("loss_gap", abs(found.item() - expected.item()))
    record_property("gradient_gap", largest_gap(*gradients))
    assert found.item() == pytest.approx(expected.item(), abs=1e-5)
    assert largest_gap(*gradients) < 1e-5
    assert max(each.abs().max() for each in gradients[0].values()) > 1e-2
    assert (divergence > 1e-3) == bool(kl)


def test_the_benchmark_prints_a_row(cluster, capsys, monkeypatch):
    monkeypatch.setattr("tests.benchmarks.grpo.CASES", {"short": Settings(steps=2, max_tokens=5, heldout_size=1)})
    assert main(["--device", cluster.device.type]) == 0
    assert "| short | 16 × 8 | 8 + 5 | 0 |" in capsys.readouterr().out
