"""The estimate, the plan and the advice, for models of which only the configuration exists."""

import json
import re
from pathlib import Path

import pytest

from tests.rl.common import require

require("peft")

import transformers

from skillspec.reference_impl.rl import cluster as cluster_module
from skillspec.reference_impl.rl import planning
from skillspec.reference_impl.rl.cluster import Cluster
from skillspec.reference_impl.rl.lora import add_adapter
from skillspec.reference_impl.rl.memory import GB
from skillspec.reference_impl.rl.models import size_of, tiny_model
from skillspec.reference_impl.rl.policy import Policy
from skillspec.reference_impl.rl.settings import Settings

# The shapes of Qwen2.5-7B, with 7.6 billion parameters.
SEVEN_B = {
    "vocab_size": 152064,
    "hidden_size": 3584,
    "intermediate_size": 18944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
    "max_position_embeddings": 32768,
}


@pytest.fixture
def estimate(skillrun):
    transformers.LlamaConfig(**SEVEN_B).save_pretrained("7b")
    tiny_model("0123456789", seed=1)[1].save_pretrained("7b")
    Path("p.jsonl").write_text("".join(json.dumps({"prompt": each * 512, "answer": 1}) + "\n" for each in "12"))

    def run(*options):
        return skillrun("train", "--model", "7b", "--prompts", "p.jsonl", "--precision", "auto", "--estimate", *options)

    return run


@pytest.mark.parametrize("kl", [0, 0.04])
@pytest.mark.parametrize(("options", "sharded"), [(["--gpus", 1, "--lora-rank", 16], False), (["--gpus", 4], True)])
def test_7b_fits_one_gpu_with_lora_and_four_without(estimate, options, sharded, kl):
    outcome = estimate("--memory", 80, "--kl", kl, *options)
    assert (outcome.status, "sharded over 4" in outcome.out) == (0, sharded)
    assert 20 < float(re.search(r"about ([0-9.]+) GB of 80.0 GB", outcome.out)[1]) < 80


def test_activations_are_recomputed_only_when_one_sequence_would_not_fit(estimate):
    lora = ["--gpus", 1, "--lora-rank", 16, "--memory", 40]
    assert ["recomputed" in estimate(*lora, "--max-tokens", length).out for length in (512, 8192)] == [False, True]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--gpus", 1, "--memory", 80], "with --lora-rank 16; or with 3 such GPUs"),
        (["--gpus", 4, "--memory", 80, "--no-shard"], "with no --no-shard; or with --lora-rank 16"),
        (["--gpus", 2, "--memory", 40, "--shard"], "--lora-rank 16 in place of --shard"),
        (["--gpus", 1, "--memory", 24, "--precision", "fp32"], "--lora-rank 16 and --precision bf16"),
        (["--gpus", 1, "--memory", 24, "--lora-rank", 16, "--max-tokens", 4096, "--no-recompute"], "with --recompute"),
        (["--gpus", 1, "--memory", 24, "--lora-rank", 16, "--max-tokens", 30000], "with --max-tokens "),
    ],
)
def test_each_piece_of_advice_in_a_refusal_fits(estimate, options, expected):
    refusal = estimate(*options)
    assert (refusal.status, expected in refusal.err) == (1, True), refusal.err
    for way in refusal.err.partition("it would fit with ")[2].split("; or with "):
        dropped = re.findall(r"(?:no|in place of) (--[a-z-]+)", way)
        way = re.sub(r"(no|in place of) --[a-z-]+|\band\b", "", re.sub(r"(\d) such GPUs \(.*?\)", r"--gpus \1", way))
        assert estimate(*[each for each in options if each not in dropped], *way.split()).status == 0


def test_a_run_that_cannot_fit_is_refused_before_any_weights_are_read(estimate, skillrun):
    outcome = skillrun("train", "--model", "7b", "--prompts", "p.jsonl", "--memory", 8, "-o", "run")
    assert (outcome.status, "and has 8.0 GB. By the estimate, no option makes it fit" in outcome.err) == (1, True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--shard"], "--shard needs several processes"),
        (["--gpus", 2, "--memory", 80, "--shard", "--lora-rank", 8], "--shard saves nothing with --lora-rank"),
        (["--gpus", 2], "--gpus goes with --estimate and --memory"),
    ],
)
def test_options_that_do_not_go_together(estimate, options, message):
    outcome = estimate(*options)
    assert (outcome.status, message in outcome.err) == (2, True)


@pytest.mark.parametrize(
    ("name", "more"),
    [("llama", {}), ("qwen3_moe", {"num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16})],
)
def test_the_size_of_an_adapter_is_known_before_it_is_made(name, more):
    small = {"vocab_size": 12, "hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 2}
    config = transformers.AutoConfig.for_model(name, **small, num_attention_heads=4, **more)
    model = transformers.AutoModelForCausalLM.from_config(config)
    width = size_of(model).adapter_width
    assert add_adapter(model, Settings(lora_rank=3)).get_nb_trainable_parameters()[0] == 3 * width


def test_a_limit_on_a_control_group_counts(monkeypatch, tmp_path):
    if not Path("/proc/self/cgroup").exists():
        pytest.skip("needs Linux")
    (tmp_path / "memory.max").write_text("3000\n")
    (tmp_path / "memory.stat").write_text("anon 1000\nfile 1500\n")
    monkeypatch.setattr(cluster_module, "_CONTROL_GROUPS", tmp_path)
    assert Cluster(cluster_module.torch.device("cpu")).machine().host_memory == 2000


def test_a_resumed_run_keeps_its_plan_while_that_fits(skillrun, coin, monkeypatch):
    def plan_with(free, steps):
        monkeypatch.setattr(Cluster, "machine", lambda self: planning.Machine(free))
        outcome = skillrun("train", *coin, "--device", "cpu", "--eval-size", 1, "--steps", steps, "-o", "run")
        return int(re.search(r"up to (\d+) sequences", outcome.err)[1])

    first, with_more, with_less = plan_with(0.65 * GB, 1), plan_with(9 * GB, 2), plan_with(0.55 * GB, 3)
    assert 1024 > first == with_more > with_less


def test_after_a_lack_of_memory_the_advice_gives_a_smaller_plan(skillrun, coin, monkeypatch):
    options, sample = [*coin, "--device", "cpu", "--eval-size", 1, "--steps", 1, "-o", "run"], Policy.sample

    def within_600_rows(policy, *args):
        if policy.plan.sample_rows > 600:
            raise MemoryError
        return sample(policy, *args)

    monkeypatch.setattr(Policy, "sample", within_600_rows)
    failed = skillrun("train", *options)
    advice = re.search(r"out of memory on .*; run it again with (--memory) ([0-9.]+)", failed.err)
    assert (failed.status, skillrun("train", *options, *advice.groups()).status) == (1, 0)
