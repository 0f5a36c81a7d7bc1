"""The tiny model, any Hugging Face causal model, and their text."""

import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Regex, Tokenizer, decoders, models, pre_tokenizers
from transformers.modeling_layers import GradientCheckpointingLayer

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.memory import ModelSize
from skillspec.reference_impl.rl.tasks import Problem, Prompt, plain_text

transformers.logging.disable_progress_bar()


def tiny_model(alphabet: str, seed: int) -> tuple[Any, Any]:
    """A 2-layer Llama of width 64 with random weights, and a tokenizer with a token for each character."""
    vocabulary = {token: at for at, token in enumerate(dict.fromkeys(["<pad>", "<eos>", "<unk>", *alphabet, *"01"]))}
    characters = Tokenizer(models.WordLevel(vocabulary, unk_token="<unk>"))
    characters.pre_tokenizer = pre_tokenizers.Split(Regex(r"[\s\S]"), "isolated")
    characters.decoder = decoders.Fuse()
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=characters, pad_token="<pad>", eos_token="<eos>", unk_token="<unk>"
    )
    config = transformers.LlamaConfig(
        vocab_size=len(vocabulary),
        hidden_size=64,
        intermediate_size=192,
        num_hidden_layers=2,
        num_attention_heads=4,
        pad_token_id=0,
        bos_token_id=None,
        eos_token_id=1,
    )
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return transformers.LlamaForCausalLM(config), tokenizer


def load_model(name: str, *, as_stored: bool = False) -> tuple[Any, Any]:
    """By its name on the hub, or from a folder. Attention is fused (SDPA) wherever the architecture has it.

    Weights that keep their stored type are mapped from the file, so the processes of one machine share them.
    """
    dtype = "auto" if as_stored else torch.float32
    with _loading(name):
        model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype, trust_remote_code=False)
        return model, transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


def load_outline(name: str) -> tuple[Any, Any]:
    """The model's shapes, for which no weights are read or downloaded, and its tokenizer."""
    with _loading(name):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        with torch.device("meta"):
            outline = transformers.AutoModelForCausalLM.from_config(config, trust_remote_code=False)
        return outline, transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Each backend has errors of its own.
        if lacks_memory(error):
            raise
        cause = str(error).strip().partition("\n")[0]
        raise InputError(f"can't be loaded as a causal language model: {cause:.300}", name) from None


def lacks_memory(error: Exception) -> bool:
    # Only CUDA's allocator has an exception of its own.
    phrases = ("can't allocate memory", "out of memory", "not enough memory", "bad_alloc")
    return isinstance(error, MemoryError | torch.OutOfMemoryError) or any(each in str(error) for each in phrases)


def layers_of(module: Any) -> list[Any]:
    """The repeated blocks, which are recomputed and sharded one by one."""
    if isinstance(module, GradientCheckpointingLayer):
        return [module]
    return [layer for child in module.children() for layer in layers_of(child)]


def cast(module: Any, dtype: torch.dtype) -> None:
    """Only the parameters: a buffer, such as that of the rotary frequencies, needs the precision that it has."""
    for parameter in module.parameters():
        if parameter.dtype != dtype:
            parameter.data = parameter.data.to(dtype)


def size_of(model: Any) -> ModelSize:
    config = model.config.get_text_config()
    layers = layers_of(model) or [model]
    vocabulary, hidden = model.get_input_embeddings().weight.shape

    def setting(name: str, default: int) -> int:
        value = getattr(config, name, None) or default
        return int(max(value) if isinstance(value, list) else value)  # A list has a value for each layer.

    heads = setting("num_attention_heads", 1)
    head_width = setting("head_dim", hidden // heads)
    dense = setting("intermediate_size", 4 * hidden)
    return ModelSize(
        parameters=sum(each.numel() for each in model.parameters()),
        layer_parameters=max(sum(each.numel() for each in layer.parameters()) for layer in layers),
        adapter_width=sum(_adapter_width(name, each) for layer in layers for name, each in layer.named_parameters()),
        layers=setting("num_hidden_layers", len(layers)),
        vocabulary=vocabulary,
        hidden=hidden,
        feed_forward=setting("num_experts_per_tok", 1) * setting("moe_intermediate_size", dense),
        query=heads * head_width,
        key=setting("num_key_value_heads", heads) * head_width,
        unfused_heads=heads if model.config._attn_implementation == "eager" else 0,
    )


def _adapter_width(name: str, weight: torch.Tensor) -> int:
    if weight.dim() < 2:
        return 0
    # Experts are stacked in one tensor, and peft doubles the rank where that holds two projections.
    projections = 2 if weight.dim() == 3 and "gate_up" in name else 1
    return projections * weight.shape[:-2].numel() * sum(weight.shape[-2:])


def save_model(model: Any, tokenizer: Any, folder: Path) -> None:
    """The folder is whole or absent."""
    temporary = folder.with_name(f".{folder.name}.tmp")
    try:
        shutil.rmtree(temporary, ignore_errors=True)
        model.save_pretrained(temporary)
        tokenizer.save_pretrained(temporary)
        for path in temporary.glob("*.*"):
            with path.open("rb+") as stream:
                os.fsync(stream.fileno())
        shutil.rmtree(folder, ignore_errors=True)
        temporary.rename(folder)
    except Exception as error:  # safetensors and tokenizers raise no OSError for a full disk.
        shutil.rmtree(temporary, ignore_errors=True)
        raise InputError(f"can't be written: {getattr(error, 'strerror', None) or error}", str(folder)) from None


class Codec:
    """Between text and tokens."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        self.context: int | None = getattr(model.config.get_text_config(), "max_position_embeddings", None)
        stops = getattr(getattr(model, "generation_config", None), "eos_token_id", None)
        stops = {tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])}
        self.stop_tokens: list[int] = sorted(stops - {None})
        self._fast = getattr(tokenizer, "backend_tokenizer", None)

    def encode(self, prompt: Prompt) -> list[int]:
        if isinstance(prompt, str) or not self.tokenizer.chat_template:
            return list(self.tokenizer.encode(plain_text(prompt)))
        text = self.tokenizer.apply_chat_template(prompt, add_generation_prompt=True, tokenize=False)
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def encode_problem(self, problem: Problem, room: int) -> list[int]:
        try:
            tokens = self.encode(problem.prompt)
        except Exception as error:  # A chat template may raise anything.
            raise InputError(f"the tokenizer refuses the prompt: {error}", problem.file, problem.line) from None
        if not tokens:
            raise InputError("the prompt has no tokens", problem.file, problem.line)
        if self.context and 0 < self.context < len(tokens) + room:
            cause = f"a prompt of {len(tokens)} tokens and --max-tokens {room} exceed the context of {self.context}"
            raise InputError(cause, problem.file, problem.line)
        return tokens

    def decode(self, completions: Sequence[list[int]]) -> list[str]:
        """Without the stop token. Other special tokens stay, so that they can't pad a right answer for free."""
        bare = [row[:-1] if row[-1] in self.stop_tokens else row for row in completions]
        decoder = self._fast or self.tokenizer
        return [decoder.decode(row, skip_special_tokens=False) for row in bare]
