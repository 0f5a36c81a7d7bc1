"""Each way to save memory gives the gradient of the plain computation."""

import copy

import pytest

from tests.rl.common import DEVICE, draws, largest_gap, nudge, require

require("peft")

import torch
from safetensors.torch import load_file, save_file

from skillspec.reference_impl.rl import sharding
from skillspec.reference_impl.rl.cluster import join
from skillspec.reference_impl.rl.memory import Plan
from skillspec.reference_impl.rl.models import tiny_model
from skillspec.reference_impl.rl.placement import place
from skillspec.reference_impl.rl.policy import Samples
from skillspec.reference_impl.rl.settings import Runtime, Settings
from skillspec.reference_impl.rl.trainer import Batch, Trainer
from tests.rl.launch import launch

PROMPTS = [[3, 4, 5, 6, 7, 8], [3, 4, 9], [5], [3, 4, 5, 10], [7, 7]]
SETTINGS = {
    "grpo": Settings(kl=0.5, temperature=0.8, lr=3e-3),
    "simpo": Settings(loss="simpo", kl=0.5, lr=3e-3),
    "lora": Settings(kl=0.5, lora_rank=4, lr=3e-3),
}
PLANS = {
    "chunked": Plan(logit_rows=3),
    "recomputed": Plan(recompute=True),
    "everything": Plan(logit_rows=3, recompute=True, pass_tokens=26),
}
SHARDED = {"sharded": Plan(shard=True), "everything": Plan(shard=True, logit_rows=3, recompute=True, pass_tokens=26)}


def gradient(settings, plan, cluster):
    """On a fixed batch, away from the reference. The embeddings are tied, as in many real models."""
    model, _ = tiny_model("0123456789", seed=1)
    model.lm_head.weight = model.model.embed_tokens.weight
    trainer = Trainer(*place(model, [1], settings, cluster, plan), settings, max_tokens=7)
    trainer.release_weights()
    with torch.no_grad():
        for each in trainer.parameters.values():
            each += sharding.placed_like(each, 0.02 * (draws(*each.shape) - 0.5))
    completions = [row[: 1 + at * 3 % 7] for at, row in enumerate((draws(10, 7) * 13).long().tolist())]
    mine = cluster.share(len(PROMPTS))
    samples = Samples.of(PROMPTS[mine], completions[2 * mine.start : 2 * mine.stop], cluster.device)
    trainer.backward(trainer.micro_batches([Batch(samples, torch.tensor([1.0, -1.0]).repeat(len(samples.prompts)))]))
    return sharding.collect({name: each.grad for name, each in trainer.parameters.items()}, cluster)


def assert_same(found, expected, record_property):
    record_property("gradient_gap", largest_gap(found, expected))
    assert largest_gap(found, expected) < 1e-5
    assert max(each.abs().max() for each in expected.values()) > 1e-2


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("mode", SETTINGS)
def test_in_one_process(cluster, record_property, mode, plan):
    settings = SETTINGS[mode]
    assert_same(gradient(settings, PLANS[plan], cluster), gradient(settings, Plan(), cluster), record_property)


def write_sharded_gradients(folder):
    with join(Settings(), Runtime(device=DEVICE, precision="fp32")) as cluster:
        for mode in ("grpo", "simpo"):
            for name, plan in SHARDED.items():
                if found := gradient(SETTINGS[mode], plan, cluster):
                    save_file(found, folder / f"{mode}-{name}")


@pytest.mark.skipif(DEVICE != "cpu" and torch.cuda.device_count() < 2, reason="needs two GPUs")
def test_sharded_over_two_processes(cluster, tmp_path, record_property):
    assert launch(2, write_sharded_gradients, tmp_path) == [0, 0]
    for mode in ("grpo", "simpo"):
        for name in SHARDED:
            expected = gradient(SETTINGS[mode], Plan(), cluster)
            assert_same(load_file(tmp_path / f"{mode}-{name}"), expected, record_property)


@pytest.mark.parametrize("loss", ["grpo", "dapo"])
@pytest.mark.parametrize(("kl", "passes"), [(0, 3), (0.5, 5)])
def test_a_pass_with_no_advantage_is_skipped_unless_there_is_a_kl_term(cluster, record_property, loss, kl, passes):
    settings = Settings(loss=loss, kl=kl)
    samples = Samples.of(PROMPTS, [[3 + at] * (1 + at % 3) for at in range(10)], cluster.device)
    batch = Batch(samples, torch.tensor([1.0, -1, 0, 0, -1, 1, 0, 0, 1, -1]))

    def learn(plan):
        trainer = Trainer(*place(tiny_model("0123456789", seed=1)[0], [1], settings, cluster, plan), settings, 3)
        nudge([trainer.policy.model], seed=2)
        parts = trainer.micro_batches([batch])
        trainer.backward(parts)
        return len(parts), {name: each.grad for name, each in trainer.parameters.items()}

    (made, found), (_, expected) = learn(Plan(passes=5)), learn(Plan())
    assert made == passes
    assert_same(found, expected, record_property)


def test_tied_embeddings_get_the_gradient_of_the_model_as_it_came(cluster, record_property):
    model, _ = tiny_model("0123456789", seed=1)
    model.lm_head.weight = model.model.embed_tokens.weight
    policy, _ = place(copy.deepcopy(model), [1], Settings(), cluster, Plan(logit_rows=2))
    policy.logprobs(Samples.of([[3, 4]], [[5, 3, 5]], cluster.device), 1).mean().neg().backward()
    model(torch.tensor([[3, 4, 5, 3, 5]]), labels=torch.tensor([[-100, -100, 5, 3, 5]])).loss.backward()
    found = {name: each.grad.cpu() for name, each in policy.parameters.items()}
    assert_same(found, {name: each.grad for name, each in model.named_parameters()}, record_property)


def kept_for_backward(plan, cluster):
    """The bytes that a forward pass keeps, apart from the weights, with a vocabulary whose logits are most of them."""
    model, _ = tiny_model("".join(map(chr, range(0x4E00, 0x4E00 + 4000))), seed=1)
    policy, _ = place(model, [], Settings(), cluster, plan)
    kept = {}

    def keep(tensor):
        kept[tensor.untyped_storage().data_ptr()] = tensor.untyped_storage()
        return tensor

    with torch.autograd.graph.saved_tensors_hooks(keep, lambda tensor: tensor):
        policy.logprobs(Samples.of([[3, 4]], [[5] * 50] * 4, cluster.device), 1)
    weights = {each.data_ptr() for each in model.parameters()}
    return sum(storage.nbytes() for place, storage in kept.items() if place not in weights)


def test_chunks_and_recomputing_each_keep_less(cluster):
    plans = (Plan(), Plan(logit_rows=20), Plan(logit_rows=20, recompute=True))
    plain, chunked, recomputed = (kept_for_backward(plan, cluster) for plan in plans)
    last_chunk = 20 * 4000 * 4
    assert plain > 2 * (chunked - last_chunk) > 10 * (recomputed - last_chunk) > 0
