"""What a run computes (`Settings`), and how this machine computes it (`Runtime`)."""

import hashlib
from typing import Final, Literal

from msgspec import Struct, structs

from skillspec.core.errors import InputError

TINY: Final = "tiny"
Loss = Literal["grpo", "dr_grpo", "dapo", "simpo"]


class Settings(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    model: str = TINY
    task: str = "addition"
    prompts: str | None = None
    heldout: str | None = None
    reward: str | None = None
    reviewer: str | None = None
    train_size: int = 1000
    heldout_size: int = 2000
    self_play: bool = False

    seed: int = 1
    noise: float = 0.0
    false_positive: float | None = None
    false_negative: float | None = None

    loss: Loss = "grpo"
    kl: float = 0.0
    plain_kl: bool = False
    clip: float = 0.2
    clip_high: float | None = None
    steps: int = 150
    batch: int = 16
    group: int = 8
    updates: int = 1
    lr: float | None = None
    max_grad_norm: float = 1.0
    temperature: float = 1.0
    max_tokens: int | None = None

    simpo_beta: float = 2.0
    simpo_gamma: float = 0.5
    nll_weight: float = 1.0
    lora_rank: int | None = None
    lora_alpha: int = 32

    eval_size: int | None = None
    eval_samples: int = 4
    warm_accuracy: float = 0.45
    warm_steps: int = 5000
    warm_seed: int | None = None  # Without it, the tiny model's start comes from `seed`.

    @property
    def start_seed(self) -> int:
        return self.seed if self.warm_seed is None else self.warm_seed

    @property
    def learning_rate(self) -> float:
        if self.lr:
            return self.lr
        if self.model == TINY:
            return 3e-4 if self.lora_rank else 1e-4
        return 1e-5 if self.lora_rank else 1e-6

    @property
    def learned_group(self) -> int:
        """How many of a prompt's samples the update reads."""
        return 2 if self.loss == "simpo" else self.group

    @property
    def least_rows(self) -> int:
        """The fewest sequences that a pass can hold: SimPO's loss needs both of a pair."""
        return 2 if self.loss == "simpo" else 1

    @property
    def ratio_bounds(self) -> tuple[float, float]:
        high = self.clip_high or (0.28 if self.loss == "dapo" else self.clip)
        return 1 - self.clip, 1 + high

    def stream(self, *purpose: object) -> int:
        """A seed for one use. Nothing random is carried from step to step, so a checkpoint needs no generator."""
        return int.from_bytes(hashlib.sha256(repr((self.seed, *purpose)).encode()).digest()[:7])

    def require_same(self, earlier: "Settings", file: str, apart_from: tuple[str, ...] = ()) -> None:
        for name, was in structs.asdict(earlier).items():
            if name not in apart_from and was != (now := getattr(self, name)):
                option = f"--{name.replace('_', '-')}"
                raise InputError(f"it was made with {option} {was}, not {now}; choose another --output", file)


class Caps(Struct, kw_only=True, frozen=True):
    """--max-tokens and --eval-size, with their defaults worked out. A run keeps those that it began with."""

    max_tokens: int
    eval_size: int | None  # None scores every problem.


class Runtime(Struct, kw_only=True, frozen=True):
    """These may change when a run is resumed."""

    device: str = "auto"
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    threads: int | None = None
    memory: float | None = None
    accumulate: int = 1
    sample_batch: int | None = None
    recompute: bool | None = None
    shard: bool | None = None
    reward_workers: int = 1
    reward_timeout: float = 300.0
    checkpoint_every: int = 50
    deterministic: bool = False


class TrainingError(Exception):
    """A run can't go on, though its input was usable. The command exits with status 1."""
