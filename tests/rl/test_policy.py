from dataclasses import replace

import pytest

from tests.rl.common import draws, require

require()

import torch
import transformers

from skillspec.reference_impl.rl.memory import Plan
from skillspec.reference_impl.rl.models import tiny_model
from skillspec.reference_impl.rl.placement import place
from skillspec.reference_impl.rl.policy import Policy
from skillspec.reference_impl.rl.settings import Settings

_SIZE = {"vocab_size": 12, "hidden_size": 32, "num_hidden_layers": 2, "bos_token_id": 2, "eos_token_id": 1}
_HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 48, "pad_token_id": 0}
ARCHITECTURES = {
    "llama": _HEADS,
    "gpt2": {"num_attention_heads": 4},
    "mistral": {**_HEADS, "sliding_window": 3},
    "qwen3_moe": {**_HEADS, "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "gemma2": {**_HEADS, "head_dim": 8, "final_logit_softcapping": 2.0},
    "granite": {**_HEADS, "logits_scaling": 3.0},
    "bloom": {"num_attention_heads": 4},
    "mamba": {"state_size": 4},
}
PROMPTS = [[3, 4, 5, 6, 7, 8], [3, 4, 9], [3, 4, 5, 10]]


@pytest.mark.parametrize(
    ("prompts", "plan"),
    [
        (PROMPTS, Plan()),
        ([[3], [4, 5, 6], [7, 8]], Plan()),
        (PROMPTS, Plan(sample_rows=3, logit_rows=5, recompute=True)),
    ],
    ids=["common-start", "unlike", "in-pieces"],
)
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_samples_and_scores_are_those_of_one_sequence_at_a_time(cluster, name, prompts, plan):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(name, **_SIZE, **ARCHITECTURES[name], initializer_range=0.2)
    policy, _ = place(transformers.AutoModelForCausalLM.from_config(config), [1, 2], Settings(), cluster, plan)
    assert policy.head.is_apart
    assert (policy.shares_prompts and policy.learns_from_shared_prompts != plan.recompute) or name == "mamba"
    uniform = draws(3, 4, 8)
    samples = policy.sample(prompts, uniform, 0.8)
    scored = policy.logprobs(samples, 0.8)
    for at, completion in enumerate(samples.completions()):
        prompt, places = prompts[at // 4], range(len(completion))
        logits = policy.model(torch.tensor([prompt + completion], device=cluster.device)).logits[
            0, len(prompt) - 1 : -1
        ]
        logp = torch.log_softmax(logits / 0.8, dim=-1).cpu()
        assert (logp.exp().cumsum(-1) < uniform.flatten(0, 1)[at, places, None]).sum(-1).tolist() == completion
        assert scored[at, places].tolist() == pytest.approx(logp[places, completion].tolist(), abs=1e-4)
        assert not {1, 2} & set(completion[:-1])
        assert completion[-1] in (1, 2) or len(completion) == 8


@pytest.mark.parametrize("bf16", [False, True], ids=["fp32", "frozen-in-bf16"])
@pytest.mark.parametrize("misleads", [False, True])
def test_a_model_whose_cache_misleads_is_recomputed(cluster, bf16, misleads):
    model, _ = tiny_model("0123456789", seed=1)

    def ignore_padding(module, args, kwargs):
        return args, {**kwargs, "attention_mask": None}

    if misleads:
        model.register_forward_pre_hook(ignore_padding, with_kwargs=True)
    policy, _ = place(model, [1], Settings(lora_rank=2 if bf16 else None), replace(cluster, bf16=bf16), Plan())
    assert policy.shares_prompts != misleads


def test_a_cache_that_stops_gradients_is_used_for_sampling_alone(cluster, monkeypatch):
    update = transformers.DynamicCache.update
    monkeypatch.setattr(
        transformers.DynamicCache,
        "update",
        lambda cache, keys, values, *rest, **more: update(cache, keys.detach(), values.detach(), *rest, **more),
    )
    policy = Policy(tiny_model("0123456789", seed=1)[0], [1], cluster)
    assert (policy.shares_prompts, policy.learns_from_shared_prompts) == (True, False)


def test_a_model_that_alters_its_logits_keeps_them_whole(cluster):
    model, _ = tiny_model("0123456789", seed=1)
    model.register_forward_hook(lambda module, args, output: setattr(output, "logits", 3 * output.logits))
    policy = Policy(model, [], cluster, Plan(logit_rows=2))
    samples = policy.sample([[3, 4]], draws(1, 1, 3), 1)
    [completion] = samples.completions()
    logits = model(torch.tensor([[3, 4, *completion]], device=cluster.device)).logits[0, 1:-1]
    expected = logits.log_softmax(-1)[range(3), completion].tolist()
    assert (policy.head.is_apart, policy.logprobs(samples, 1)[0].tolist()) == (False, pytest.approx(expected, abs=1e-5))


def test_each_prompt_is_read_once_and_only_completions_get_logits(cluster):
    model, _ = tiny_model("0123456789", seed=1)
    policy, read, scored = Policy(model, [], cluster), [], []
    model.model.embed_tokens.register_forward_hook(lambda _, args, output: read.append(args[0].numel()))
    model.lm_head.register_forward_hook(lambda _, args, output: scored.append(output.shape[:-1].numel()))
    policy.logprobs(policy.sample([[3] * 20, [4] * 20], draws(2, 8, 5), 1), 1)
    assert (sum(read), sum(scored)) == (2 * (2 * 20 + 16 * 4), 2 * 16 * 5)


def test_sampling_does_not_copy_the_cache_for_each_token(cluster):
    model, _ = tiny_model("0123456789", seed=1)
    policy, keys = Policy(model, [], cluster), []
    model.register_forward_hook(lambda _, args, output: keys.append(output[policy.cache_name].layers[0].keys))
    policy.sample([[3, 4]], draws(1, 2, 6), 1)
    assert [each.shape[-2] for each in keys] == [2, 3, 4, 5, 6, 7]
    assert len({each.data_ptr() for each in keys[1:]}) == 1
