"""One safetensors file with the weights, the optimiser and the progress. Loading it executes nothing."""

import json
import os
import shutil
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Final

import msgspec
import torch
from msgspec import Struct
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl import sharding
from skillspec.reference_impl.rl.settings import Caps, Settings
from skillspec.reference_impl.rl.trainer import Trainer

VERSION: Final = 1
_KEY: Final = "skillspec"
_MOMENTS: Final = ("step", "exp_avg", "exp_avg_sq")
_ADVICE: Final = "delete it to start the run again"


class Progress(Struct, kw_only=True):
    version: int = VERSION
    settings: Settings
    problems: int  # Checksums of what the run began with.
    base_model: int
    caps: Caps | None = None
    memory: dict[str, float] = {}  # What was free on the device, by its kind, when the run was planned.
    before: dict[str, float]
    history: list[dict[str, float]] = []  # A row for each step that is done.


def tensors_of(trainer: Trainer) -> dict[str, Tensor]:
    tensors: dict[str, Tensor] = {}
    for name, parameter in trainer.parameters.items():
        tensors[f"weight/{name}"] = parameter
        moments = trainer.optimizer.state.get(parameter, {})
        tensors |= {f"{key}/{name}": moments[key] for key in _MOMENTS if moments}
    return tensors


def save(path: Path, tensors: dict[str, Tensor], progress: Progress) -> None:
    """The tensors are whole, so any number of processes can resume. A crash or a full disk keeps the last file."""
    text = msgspec.json.encode(progress).decode()
    # A folder, because safetensors has a temporary file of its own, which a kill would leave behind.
    temporary = path.with_name(f".{path.name}.tmp") / path.name
    try:
        temporary.parent.mkdir(parents=True, exist_ok=True)
        save_file(tensors, temporary, {_KEY: text, "crc32": str(checksum(tensors, text))})
        with temporary.open("rb+") as stream:
            os.fsync(stream.fileno())
        temporary.replace(path)
    except (OSError, SafetensorError) as error:
        raise InputError(f"can't be written: {getattr(error, 'strerror', None) or error}", str(path)) from None
    finally:
        shutil.rmtree(temporary.parent, ignore_errors=True)


def read(path: Path) -> tuple[Progress, dict[str, Tensor]]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
            fields = json.loads(metadata[_KEY])
            if (found := fields["version"]) != VERSION:
                raise InputError(
                    f"the checkpoint has version {found}; this skillspec reads version {VERSION}", str(path)
                )
            names = file.keys()
            tensors = {name: file.get_tensor(name) for name in names}
        if str(checksum(tensors, metadata[_KEY])) != metadata["crc32"]:
            raise ValueError("its checksum is wrong")
        return msgspec.convert(fields, Progress), tensors
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror or error}", str(path)) from None
    except (KeyError, TypeError):
        raise InputError(f"the file is not a checkpoint of skillrun; {_ADVICE}", str(path)) from None
    except (SafetensorError, ValueError) as error:
        raise InputError(f"the checkpoint is damaged ({error}); {_ADVICE}", str(path)) from None


def restore(trainer: Trainer, tensors: Mapping[str, Tensor]) -> None:
    trainer.release_weights()
    with torch.no_grad():
        for name, parameter in trainer.parameters.items():
            parameter.copy_(sharding.placed_like(parameter, tensors[f"weight/{name}"]))
            if f"step/{name}" in tensors:
                trainer.optimizer.state[parameter] = {
                    "step": tensors[f"step/{name}"].to(parameter.device, copy=True),
                    "exp_avg": sharding.placed_like(parameter, tensors[f"exp_avg/{name}"]),
                    "exp_avg_sq": sharding.placed_like(parameter, tensors[f"exp_avg_sq/{name}"]),
                }


def checksum(tensors: Mapping[str, Tensor], text: str = "") -> int:
    """Of the values in fp32, so that it doesn't depend on the type in which a model was loaded."""
    total = zlib.crc32(text.encode())
    for name in sorted(tensors):
        tensor = tensors[name].detach().cpu().float()
        total = zlib.crc32(f"{name}{list(tensor.shape)}".encode(), total)
        total = zlib.crc32(tensor.reshape(-1).view(torch.uint8).numpy().data, total)
    return total
