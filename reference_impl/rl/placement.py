"""From a model on the CPU to the policy and its reference on the device, and from trained weights back to files."""

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from skillspec.reference_impl.rl import sharding
from skillspec.reference_impl.rl.cluster import Cluster
from skillspec.reference_impl.rl.head import recomputed
from skillspec.reference_impl.rl.memory import Plan
from skillspec.reference_impl.rl.models import cast, layers_of, save_model
from skillspec.reference_impl.rl.policy import Policy, Samples
from skillspec.reference_impl.rl.settings import Settings

Reference = Callable[[Samples, float], Tensor]  # The starting model's log-probabilities, at a temperature.


def place(
    model: Any, stop_tokens: Sequence[int], settings: Settings, cluster: Cluster, plan: Plan
) -> tuple[Policy, Reference | None]:
    """The model as it is now becomes the reference, which only a KL term needs."""
    adapted = frozen = None
    if settings.lora_rank:
        from skillspec.reference_impl.rl.lora import add_adapter

        cast(model, torch.bfloat16 if cluster.bf16 else torch.float32)  # No small step is ever added to these.
        adapted = add_adapter(model, settings)
    elif settings.kl:
        # Sharding copies its slices out, so no process needs a second whole model first.
        aliases = {id(each): torch.nn.Parameter(each.data) for each in model.parameters()} if plan.shard else {}
        frozen = copy.deepcopy(model, aliases).requires_grad_(False).eval()
    if plan.recompute:
        # The switch in transformers acts only in training mode, which would also turn dropout on.
        for layer in layers_of(model):
            layer.forward = partial(recomputed, layer.forward)
    if plan.shard:
        sharding.shard(model, cluster, samples=True)
    elif cluster.device.type == "cpu":
        _spare_tied_embeddings(model)
    policy = Policy(model, stop_tokens, cluster, plan)
    if not settings.kl:
        return policy, None
    if adapted is not None:
        return policy, partial(_without_adapter, adapted, policy)
    if plan.shard:
        sharding.shard(frozen, cluster, samples=False)
    return policy, policy.with_model(frozen).logprobs


def _spare_tied_embeddings(model: Any) -> None:
    """Each lookup would fill a gradient as large as the table. A sparse one adds its few rows to the output layer's."""
    embeddings = model.get_input_embeddings()
    if embeddings.weight is getattr(model.get_output_embeddings(), "weight", None):
        embeddings.sparse = True


def _without_adapter(adapted: Any, policy: Policy, samples: Samples, temperature: float) -> Tensor:
    with adapted.disable_adapter():
        return policy.logprobs(samples, temperature)


def export(base: Any, tokenizer: Any, trained: Mapping[str, Tensor], settings: Settings, folder: Path) -> None:
    """Write `model/`, and for LoRA also `adapter/`. The base is a fresh copy of the starting model, in fp32."""
    adapted = None
    if settings.lora_rank:
        from skillspec.reference_impl.rl.lora import add_adapter

        if Path(base.name_or_path).is_dir():  # The adapter names its base, and may be loaded from anywhere.
            base.name_or_path = str(Path(base.name_or_path).resolve())
        adapted = add_adapter(base, settings)
    for name, weight in trained.items():
        base.get_parameter(name).data = weight
    if adapted is not None:
        save_model(adapted, tokenizer, folder / "adapter")
        base = adapted.merge_and_unload()
    save_model(base, tokenizer, folder / "model")
