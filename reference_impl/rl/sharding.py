"""FSDP2: each process keeps a slice of every weight, of its gradient and of its moments."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import FSDPModule, MixedPrecisionPolicy, fully_shard
from torch.distributed.tensor import DTensor, distribute_tensor

from skillspec.reference_impl.rl.cluster import Cluster
from skillspec.reference_impl.rl.models import cast, layers_of


def shard(model: Any, cluster: Cluster, *, samples: bool) -> None:
    """A model that samples keeps the weights that it has gathered, or each token would gather them again."""
    mesh = init_device_mesh(cluster.device.type, (cluster.size,))
    working = torch.bfloat16 if cluster.bf16 else None
    precision = MixedPrecisionPolicy(param_dtype=working, reduce_dtype=torch.float32, cast_forward_inputs=False)
    for layer in layers_of(model):  # One at a time, so that the whole model is never on the device in fp32.
        cast(layer, torch.float32)
        fully_shard(layer, mesh=mesh, mp_policy=precision, reshard_after_forward=not samples)
    cast(model, torch.float32)
    # The output layer runs after the model's own forward pass, so it must stay gathered.
    fully_shard(model, mesh=mesh, mp_policy=precision, reshard_after_forward=False)


def gather_weights(model: Any) -> None:
    """Every process must call it. Afterwards each may run forward passes at its own pace."""
    for module in model.modules():
        if isinstance(module, FSDPModule):
            module.unshard()


def release_weights(model: Any) -> None:
    for module in model.modules():
        if isinstance(module, FSDPModule):
            module.reshard()


def whole(tensor: Tensor) -> Tensor:
    """Every process must call it."""
    return tensor.full_tensor() if isinstance(tensor, DTensor) else tensor


def collect(tensors: Mapping[str, Tensor], cluster: Cluster) -> dict[str, Tensor]:
    """Every process must call it. The first gets the whole tensors on the CPU, and the others get nothing."""
    collected = {}
    for name, tensor in tensors.items():
        gathered = whole(tensor.detach())
        if cluster.leads:
            collected[name] = gathered.cpu().contiguous()
    return collected


def own_part(tensor: Tensor) -> Tensor:
    return tensor.to_local() if isinstance(tensor, DTensor) else tensor


def placed_like(parameter: Tensor, tensor: Tensor) -> Tensor:
    """A copy of a whole tensor, on the parameter's device and sliced as it is."""
    if isinstance(parameter, DTensor):
        return distribute_tensor(tensor, parameter.device_mesh, parameter.placements, src_data_rank=None).clone()
    return tensor.to(parameter.device, copy=True)
