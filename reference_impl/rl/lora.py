"""Low-rank adapters, through peft."""

from typing import Any

import peft
import torch
from peft.tuners.lora import LoraLayer

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.settings import Settings


def add_adapter(model: Any, settings: Settings) -> Any:
    """Freeze a model that is on the CPU, and adapt each linear layer but the output's, in place. Returns peft's view.

    The adapter is in fp32, and the seed decides it, so every process and every device starts from the same one.
    """
    config = peft.LoraConfig(
        task_type="CAUSAL_LM", r=settings.lora_rank, lora_alpha=settings.lora_alpha, target_modules="all-linear"
    )
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(settings.stream("adapter"))
        try:
            adapted = peft.get_peft_model(model, config)
        except ValueError as error:
            raise InputError(f"peft can't add an adapter to it: {error!s:.300}", settings.model) from None
    for module in model.modules():
        if isinstance(module, LoraLayer):
            # Under autocast, peft would copy each input to fp32, only for it to be copied back.
            module.cast_input_dtype_enabled = False
    return adapted
