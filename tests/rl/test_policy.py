import pytest

from tests.rl.common import require

require()

import torch
import transformers

from skillspec.reference_impl.rl.models import tiny_model
from skillspec.reference_impl.rl.policy import Policy

_SIZE = {"vocab_size": 12, "hidden_size": 32, "num_hidden_layers": 2, "bos_token_id": 2, "eos_token_id": 1}
_HEADS = {"num_attention_heads": 4, "num_key_value_heads": 2, "intermediate_size": 48, "pad_token_id": 0}
ARCHITECTURES = {
    "llama": _HEADS,
    "gpt2": {"num_attention_heads": 4},
    "mistral": {**_HEADS, "sliding_window": 3},
    "qwen3_moe": {**_HEADS, "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": 16},
    "bloom": {"num_attention_heads": 4},
    "mamba": {"state_size": 4},
}
PROMPTS = [[3, 4, 5, 6, 7, 8], [3, 4, 9], [3, 4, 5, 10]]


def draws(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0))


@pytest.mark.parametrize("prompts", [PROMPTS, [[3], [4, 5, 6], [7, 8]]], ids=["common-start", "unlike"])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_samples_and_scores_are_those_of_one_sequence_at_a_time(cluster, name, prompts):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(name, **_SIZE, **ARCHITECTURES[name], initializer_range=0.2)
    policy = Policy(transformers.AutoModelForCausalLM.from_config(config), [1, 2], cluster)
    assert policy.shares_prompts or name == "mamba"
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


def test_a_model_whose_cache_misleads_is_recomputed(cluster):
    model, _ = tiny_model("0123456789", seed=1)

    def ignore_padding(module, args, kwargs):
        return args, {**kwargs, "attention_mask": None}

    model.register_forward_pre_hook(ignore_padding, with_kwargs=True)
    assert not Policy(model, [1], cluster).shares_prompts


def test_each_prompt_is_read_once_and_gets_one_row_of_logits(cluster):
    model, _ = tiny_model("0123456789", seed=1)
    policy, read, scored = Policy(model, [], cluster), [], []
    model.model.embed_tokens.register_forward_hook(lambda _, args, output: read.append(args[0].numel()))
    model.lm_head.register_forward_hook(lambda _, args, output: scored.append(output.shape[:2].numel()))
    policy.logprobs(policy.sample([[3] * 20, [4] * 20], draws(2, 8, 5), 1), 1)
    assert (sum(read), sum(scored)) == (2 * (2 * 20 + 16 * 4), 2 * (2 + 16 * 4))
