import json
import os
import sys

import pytest

DEVICE = os.environ.get("SKILLSPEC_RL_DEVICE", "cpu")
RUNTIME = ["--device", DEVICE, "--precision", "fp32", *(["--deterministic"] if DEVICE != "cpu" else [])]
SKILLRUN = [sys.executable, "-m", "skillspec.reference_impl"]


def require(*more):
    """Skip the calling module without the extras. Call it before importing what needs them."""
    for name in ("torch", "transformers", "matplotlib", *more):
        pytest.importorskip(name, reason=f"needs {name}: pip install '.[rl,rl-test]'")


def draws(*shape):
    import torch

    return torch.rand(shape, generator=torch.Generator().manual_seed(0))


def nudge(models, seed):
    """Move what each model trains by the same random step."""
    import torch

    for model in models:
        generator = torch.Generator().manual_seed(seed)
        for each in model.parameters():
            if each.requires_grad:
                each.data += 0.008 * torch.randn(each.shape, generator=generator).to(each.device)


def rows(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def weights(folder):
    from safetensors.torch import load_file

    return load_file(folder / "model" / "model.safetensors")


def largest_gap(first, second):
    assert first.keys() == second.keys()
    return max(float((first[name] - second[name]).abs().max()) for name in first)
