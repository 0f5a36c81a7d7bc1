"""The device, and the other processes of a torchrun launch."""

import math
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from importlib import import_module
from pathlib import Path
from typing import Any, Final, TypeVar

import psutil
import torch
import torch.distributed as dist
from torch import Tensor

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.planning import Machine
from skillspec.reference_impl.rl.settings import TINY, Runtime, Settings

_Item = TypeVar("_Item")
_CONTROL_GROUPS: Final = Path("/sys/fs/cgroup")
_PATIENCE: Final = timedelta(hours=2)  # The others wait while the first process downloads or warms up a model.


@dataclass(frozen=True)
class Cluster:
    device: torch.device
    bf16: bool = False
    rank: int = 0
    size: int = 1
    sharers: int = 1  # Processes that use this device, with this one.

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, count: int) -> slice:
        """This process's part of `count` things."""
        return slice(count * self.rank // self.size, count * (self.rank + 1) // self.size)

    def gather(self, mine: list[_Item]) -> list[_Item]:
        """Everyone's parts, in order."""
        if self.size == 1:
            return mine
        parts: list[Any] = [None] * self.size
        dist.all_gather_object(parts, mine)
        return [item for part in parts for item in part]

    def wait(self) -> None:
        self.gather([])

    def add_up(self, tensors: Sequence[Tensor]) -> None:
        """Replace each by its sum over the processes."""
        if self.size > 1:
            for work in [dist.all_reduce(tensor, async_op=True) for tensor in tensors]:
                work.wait()

    def machine(self) -> Machine:
        """What is free now for the process that has least, so that all of them make the same plan."""
        host = _free_main_memory()
        if self.device.type == "cuda":
            torch.cuda.empty_cache()
            self.wait()
            free = torch.cuda.mem_get_info(self.device)[0] / self.sharers
        elif self.device.type == "mps":
            free = torch.mps.recommended_max_memory()
        else:  # The estimate counts what this process already holds.
            free = host / self.sharers + psutil.Process().memory_info().rss
        frees, hosts, sharers = zip(*self.gather([(free, host, self.sharers)]), strict=True)
        return Machine(min(frees), hosts[0], can_shard=self.device.type == "cpu" or max(sharers) == 1)

    def autocast(self) -> AbstractContextManager[Any]:
        """Trained weights stay in fp32: a step of 1e-6 is below what bf16 can add to them."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)


@contextmanager
def join(settings: Settings, runtime: Runtime) -> Iterator[Cluster]:
    launched = "RANK" in os.environ and "WORLD_SIZE" in os.environ
    rank, size = (int(os.environ["RANK"]), int(os.environ["WORLD_SIZE"])) if launched else (0, 1)
    if size > settings.batch:
        raise InputError(f"{size} processes need a --batch of at least {size}")
    device = device_named(runtime.device, size)
    cuda = device.type == "cuda"
    if cuda:
        torch.cuda.set_device(device)
    if runtime.threads or settings.model == TINY:  # Its matrices are too small to split.
        torch.set_num_threads(runtime.threads or 1)
    if runtime.deterministic:
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
        torch.use_deterministic_algorithms(True)
    native_bf16 = cuda and torch.cuda.is_bf16_supported(including_emulation=False)
    sharers = int(os.environ.get("LOCAL_WORLD_SIZE", size)) if launched else 1
    if cuda and runtime.device in ("auto", "cuda"):
        sharers = math.ceil(sharers / torch.cuda.device_count())
    if size > 1:
        # Imported later, as an optimiser does, it keeps the group alive in its default arguments. Gloo's threads then
        # outlive Python, and may abort the process as it exits.
        import_module("torch.distributed.nn")
        # NCCL refuses two processes on one GPU.
        dist.init_process_group("nccl" if cuda and sharers == 1 else "gloo", timeout=_PATIENCE)
    bf16 = runtime.precision == "bf16" or (runtime.precision == "auto" and native_bf16)
    try:
        yield Cluster(device, bf16, rank, size, sharers)
    finally:
        if size > 1:
            dist.destroy_process_group()


def _free_main_memory() -> int:
    """A container or a Slurm job may have far less than its machine, by a limit on its control group or one above."""
    free = int(psutil.virtual_memory().available)
    with suppress(OSError):
        own = Path("/proc/self/cgroup").read_text().rpartition("0::/")[2].strip()
        for group in (Path(own), *Path(own).parents):
            with suppress(OSError, ValueError):  # A group without a limit has no file, or the word `max`.
                limit = int((_CONTROL_GROUPS / group / "memory.max").read_text())
                used = dict(map(str.split, (_CONTROL_GROUPS / group / "memory.stat").read_text().splitlines()))
                free = min(free, limit - int(used["anon"]))
    return free


def device_named(name: str, processes: int) -> torch.device:
    if name == "auto":
        mps = torch.backends.mps.is_available() and processes == 1
        name = "cuda" if torch.cuda.is_available() else "mps" if mps else "cpu"
    kind, _, index = name.partition(":")
    found = {"cpu": 1, "cuda": torch.cuda.device_count(), "mps": int(torch.backends.mps.is_available())}
    if kind not in found or (name != kind and not (index.isascii() and index.isdigit())):
        raise InputError(f"--device {name}: choose auto, cpu, cuda, cuda:N or mps")
    if int(index or 0) >= found[kind]:
        raise InputError(f"--device {name}: torch {torch.__version__} finds no such device")
    if kind == "cuda":
        return torch.device(kind, int(index) if index else int(os.environ.get("LOCAL_RANK", 0)) % found[kind])
    return torch.device(kind)
