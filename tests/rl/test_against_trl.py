"""TRL samples a batch, and both trainers take their loss and gradient on it."""

import copy
from dataclasses import replace

import pytest

from tests.rl.common import largest_gap, nudge, require

require("trl", "peft")

import datasets
import huggingface_hub.constants
import torch

from skillspec.reference_impl.rl.loss import group_advantages
from skillspec.reference_impl.rl.memory import Plan
from skillspec.reference_impl.rl.models import load_model, save_model, tiny_model
from skillspec.reference_impl.rl.placement import place
from skillspec.reference_impl.rl.policy import Samples
from skillspec.reference_impl.rl.settings import Settings
from skillspec.reference_impl.rl.tasks import Problem, bundled_task
from skillspec.reference_impl.rl.trainer import Batch, Trainer
from tests.benchmarks.grpo import coin, main
from tests.benchmarks.grpo_trl import trl_trainer

PROMPTS = ["1+2=", "345+678=", "90+1=", "12345+6="]
GROUP = 6


def trained(model):
    return {
        name.removeprefix("base_model.model."): each for name, each in model.named_parameters() if each.requires_grad
    }


def our_trainer(model, settings, cluster):
    return Trainer(*place(copy.deepcopy(model), [1], settings, cluster, Plan(passes=3)), settings, max_tokens=10)


def assert_same(models, losses, record_property):
    gradients = [{name: each.grad for name, each in trained(model).items()} for model in models]
    found, expected = (each.item() for each in losses)
    record_property("loss_gap", abs(found - expected))
    record_property("gradient_gap", largest_gap(*gradients))
    assert found == pytest.approx(expected, abs=1e-5)
    assert largest_gap(*gradients) < 1e-5
    assert max(each.abs().max() for each in gradients[0].values()) > 1e-2


@pytest.mark.parametrize("updates", [1, 2], ids=["on-policy", "clipped"])
@pytest.mark.parametrize(("kl", "plain_kl"), [(0, False), (0.5, False), (0.5, True)], ids=["no-kl", "kl", "plain-kl"])
@pytest.mark.parametrize("loss", ["grpo", "dr_grpo", "dapo"])
def test_loss_and_gradient_match(cluster, tmp_path, record_property, loss, kl, plain_kl, updates):
    settings = Settings(loss=loss, kl=kl, plain_kl=plain_kl, updates=updates, batch=4, group=GROUP, temperature=0.9)
    compare_grpo(settings, cluster, tmp_path, record_property)


@pytest.mark.parametrize("kl", [0, 0.5])
def test_lora_matches(cluster, tmp_path, record_property, kl):
    settings = Settings(lora_rank=4, kl=kl, batch=4, group=GROUP, temperature=0.9)
    compare_grpo(settings, cluster, tmp_path, record_property)


def compare_grpo(settings, cluster, tmp_path, record_property):
    task = replace(bundled_task(settings), train=[Problem(each, None) for each in PROMPTS], max_tokens=10)
    save_model(*tiny_model(task.alphabet, seed=1), tmp_path / "model")
    model, tokenizer = load_model(str(tmp_path / "model"))
    ours = our_trainer(model, settings, cluster)
    rewards = []

    def reward(completions, **others):
        rewards.extend(coin(text) + len(text) / 10 for text in completions)
        return rewards

    theirs = trl_trainer(model, tokenizer, task, settings, cluster, reward, tmp_path)
    theirs.current_gradient_accumulation_steps = 1  # Its training loop sets this.
    theirs.model.train()
    models = (theirs.model, ours.policy.model)
    for name, each in trained(theirs.model).items():  # An adapter starts at random.
        each.data.copy_(ours.parameters[name])
    nudge(models, seed=2)  # Away from the reference.
    batch = theirs._generate_and_score_completions([{"prompt": each} for each in PROMPTS for _ in range(GROUP)])
    samples = Samples(list(map(tokenizer.encode, PROMPTS)), batch["completion_ids"], batch["completion_mask"].bool())
    assert len(set(map(len, samples.completions()))) > 2
    advantages = group_advantages(torch.tensor(rewards).view(-1, GROUP), settings.loss)
    parts = ours.micro_batches([Batch(samples, advantages)])
    if settings.updates > 1:
        ours.backward(parts)
        ours.optimizer.zero_grad()
        nudge(models, seed=3)  # Away from the policy that sampled.
        ratio = (ours.policy.logprobs(samples, 0.9) - batch["old_per_token_logps"]).exp()[samples.mask]
        assert ratio.min() < settings.ratio_bounds[0] < settings.ratio_bounds[1] < ratio.max()

    expected = theirs.compute_loss(theirs.model, batch)
    expected.backward()
    found, divergence = ours.backward(parts)

    assert_same(models, (found, expected), record_property)
    assert (divergence > 1e-3) == bool(settings.kl)


@pytest.mark.filterwarnings("ignore:.*trl.experimental")
@pytest.mark.parametrize(("beta", "gamma", "nll_weight"), [(2, 0.5, 1), (2.5, 1.4, 0), (10, 3, 0.1)])
def test_simpo_matches(cluster, tmp_path, record_property, monkeypatch, beta, gamma, nll_weight):
    from trl.experimental.cpo import CPOConfig, CPOTrainer

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_DISABLE_TELEMETRY", True)
    pairs = [("3", "12"), ("3201", "9"), ("19", "190000"), ("15321", "15322")]
    settings = Settings(loss="simpo", simpo_beta=beta, simpo_gamma=gamma, nll_weight=nll_weight, temperature=0.4)
    model, tokenizer = tiny_model("0123456789+=", seed=1)
    ours = our_trainer(model, settings, cluster)
    config = CPOConfig(
        output_dir=str(tmp_path),
        use_cpu=cluster.device.type == "cpu",
        bf16=False,
        activation_checkpointing=False,
        loss_type="simpo",
        beta=beta,
        simpo_gamma=gamma,
        cpo_alpha=nll_weight,
        remove_unused_columns=False,
        report_to="none",
    )
    table = [
        {"prompt": x, "chosen": better, "rejected": worse} for x, (better, worse) in zip(PROMPTS, pairs, strict=True)
    ]
    theirs = CPOTrainer(model, config, train_dataset=datasets.Dataset.from_list(table), processing_class=tokenizer)
    expected = theirs.compute_loss(model, theirs._prepare_inputs(theirs.data_collator(list(theirs.train_dataset))))
    expected.backward()

    completions = [[*tokenizer.encode(text), tokenizer.eos_token_id] for pair in pairs for text in pair]
    samples = Samples.of(list(map(tokenizer.encode, PROMPTS)), completions, cluster.device)
    found, _ = ours.backward(ours.micro_batches([Batch(samples, torch.tensor([1.0, -1.0] * len(pairs)))]))
    assert_same((model, ours.policy.model), (found, expected), record_property)


def test_the_benchmark_prints_a_row(cluster, capsys, monkeypatch):
    monkeypatch.setattr("tests.benchmarks.grpo.CASES", {"short": Settings(steps=2, max_tokens=5, heldout_size=1)})
    assert main(["--device", cluster.device.type]) == 0
    assert "| short | 16 × 8 | 8 + 5 | 0 |" in capsys.readouterr().out
