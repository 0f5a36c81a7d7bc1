"""What `skillrun train` and `skillrun sweep` share. Nothing here imports torch until a run starts."""

import importlib.util
import math
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final, get_args

import click
from msgspec import structs

from skillspec.cli.options import PATH
from skillspec.cli.output import complain, write
from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.settings import Loss, Runtime, Settings, TrainingError
from skillspec.reference_impl.rl.tasks import PUZZLES

if TYPE_CHECKING:
    from skillspec.reference_impl.rl.run import Run


class _Bounded(click.ParamType):  # type: ignore[type-arg]
    """Click would print a range's bounds in the help, and most of ours only keep out the absurd."""

    def __init__(self, name: str, bounds: click.IntRange | click.FloatRange) -> None:
        self.name, self.bounds = name, bounds

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = self.bounds.convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value} is not a finite number.", param, ctx)
        return number + 0  # This turns -0.0, which would name a folder of its own, into 0.0.


def integer(least: int, most: int) -> "click.ParamType[int]":
    return _Bounded("n", click.IntRange(least, most))


def _positive(most: float | None = None) -> _Bounded:
    return _Bounded("number", click.FloatRange(0, most, min_open=True))


def list_option(name: str, item: Any, default: str | None, help: str) -> Callable[[Any], Any]:
    def split(context: click.Context, param: click.Parameter, value: str | None) -> list[Any] | None:
        if value is None:
            return None
        return list(dict.fromkeys(item.convert(each.strip(), param, context) for each in value.split(",")))

    return click.option(f"--{name}", metavar="A,B,...", callback=split, default=default, show_default=True, help=help)


CHANCE: Final = _Bounded("chance", click.FloatRange(0, 1))
WEIGHT: Final = _Bounded("number", click.FloatRange(0))
SEED: Final = integer(0, 2**63 - 1)
_POSITIVE: Final = _positive()
_COUNT: Final = integer(1, 10**9)
_SEVERAL: Final = integer(2, 10**9)
_DEFAULTS: Final = structs.asdict(Settings()) | structs.asdict(Runtime())


def option(name: str, kind: Any, help: str, **more: Any) -> Callable[[Any], Any]:
    default = _DEFAULTS[name.replace("-", "_")]
    return click.option(f"--{name}", type=kind, default=default, show_default=True, help=help, **more)


_SHARED: Final = (
    option("model", str, "A Hugging Face causal model, by name or folder; `tiny` needs no download."),
    option("task", click.Choice(list(PUZZLES)), "A bundled task."),
    option("train-size", _COUNT, "Training problems of a bundled task."),
    option("heldout-size", _COUNT, "Held-out problems of a bundled task."),
    option("prompts", str, "Your own prompts, instead of --task.", metavar="FILE.jsonl"),
    option("heldout", str, "Your held-out prompts. Default: a fifth of --prompts.", metavar="FILE.jsonl"),
    option("reward", str, "Your reward(completion, row). Default: equal to `answer`.", metavar="FILE.py[:NAME]"),
    option(
        "reviewer",
        str,
        "Learn from this score instead, and report the true one beside it. A folder with a task.toml, here or as "
        "--reward, is the mock reviewer.",
        metavar="FILE.py[:NAME]|DIR",
    ),
    option("reward-workers", integer(1, 1024), "Processes that run your reward at once; each loads its file."),
    option("reward-timeout", _positive(10**5), "Seconds for one reward, after which it scores 0."),
    option("self-play", bool, "The model also proposes the problems.", is_flag=True),
    option("false-positive", CHANCE, "The chance that a wrong answer passes. Default: --noise."),
    option("false-negative", CHANCE, "The chance that a right answer fails. Default: --noise."),
    option("loss", click.Choice(get_args(Loss)), "A form of GRPO, or SimPO on each group's best and worst sample."),
    option("simpo-beta", _POSITIVE, "SimPO's scale of the mean log-probability."),
    option("simpo-gamma", WEIGHT, "SimPO's margin."),
    option("nll-weight", WEIGHT, "The weight of SimPO's likelihood term on the better sample."),
    option("lora-rank", integer(1, 4096), "Train a LoRA adapter of this rank, and freeze the model."),
    option("lora-alpha", _COUNT, "The adapter is scaled by this over its rank."),
    option("plain-kl", bool, "Leave the ratio out of the KL term, as the first GRPO paper does.", is_flag=True),
    option("steps", _COUNT, "Rounds of sampling and learning."),
    option("batch", _COUNT, "Prompts a step, over all processes."),
    option("group", _SEVERAL, "Samples a prompt."),
    option("updates", _COUNT, "Optimiser steps on each batch; clipping acts from the second."),
    option("lr", _POSITIVE, "Learning rate. Default: 1e-6, or 1e-5 with LoRA; for the tiny model 1e-4, or 3e-4."),
    option("clip", _positive(1), "How far a token's ratio may move from 1."),
    option("clip-high", _POSITIVE, "The same, upwards. Default: 0.28 for dapo, else --clip."),
    option("max-grad-norm", _POSITIVE, "The gradient is scaled down to this norm."),
    option("temperature", _POSITIVE, "For sampling, in training and for pass@1."),
    option("max-tokens", _COUNT, "The longest completion. Default: 512, or by task for the tiny model."),
    option("eval-size", _COUNT, "The most problems to score, of each kind. Default: 256, or 2000 for the tiny model."),
    option("eval-samples", _COUNT, "Samples a problem for pass@1."),
    option("warm-accuracy", CHANCE, "Where the tiny model's supervised start stops; 0 skips it."),
    option("warm-steps", _COUNT, "When that start gives up."),
    option("device", str, "auto, cpu, cuda, cuda:N or mps."),
    option("precision", click.Choice(["auto", "fp32", "bf16"]), "auto is bf16 on a GPU that has it."),
    option("threads", integer(1, 4096), "CPU threads. Default: 1 for the tiny model, else torch's."),
    option("memory", _positive(10**6), "What a process may use. Default: what is free.", metavar="GB"),
    option("accumulate", _COUNT, "Split each step into at least this many passes; it takes more if it needs them."),
    option("sample-batch", _COUNT, "The most sequences to sample at once. Default: what fits."),
    click.option("--recompute/--no-recompute", default=None, help="Activation checkpointing. Default: if needed."),
    click.option("--shard/--no-shard", default=None, help="FSDP2, under torchrun. Default: if needed."),
    option("checkpoint-every", _COUNT, "Steps between checkpoints."),
    option("deterministic", bool, "Use only kernels that repeat exactly, as a GPU needs.", is_flag=True),
)


def output_option(*, required: bool) -> Callable[[Any], Any]:
    return click.option(
        "--output", "-o", type=PATH, required=required, metavar="DIR", help="Where to write, or to resume."
    )


def shared(command: Any) -> Any:
    for add in reversed(_SHARED):
        command = add(command)
    return command


def require_extra(*more: str) -> None:
    for name in ("torch", "transformers", "matplotlib", *more):
        if not importlib.util.find_spec(name):
            raise InputError(f"training needs {name}, from the extra `rl`; in a clone, run: pip install '.[rl]'")


def _read(given: dict[str, Any]) -> tuple[Settings, Runtime]:
    runtime = Runtime(**{name: value for name, value in given.items() if name in Runtime.__struct_fields__})
    settings = Settings(**{name: value for name, value in given.items() if name in Settings.__struct_fields__})
    if settings.self_play and settings.batch < 2:
        raise InputError("--self-play compares a step's proposals, so it needs a --batch of at least 2")
    require_extra(*["peft"] if settings.lora_rank else [])
    return settings, runtime


def estimate(given: dict[str, Any], gpus: int | None) -> int:
    """Print the memory that a run would need, here or on so many GPUs."""
    settings, runtime = _read(given)
    from skillspec.reference_impl.rl.own_task import open_task

    with open_task(settings, runtime) as task:
        from skillspec.reference_impl.rl.sizing import report

        try:
            write(report(task, settings, runtime, gpus) + "\n")
        except TrainingError as error:
            complain(str(error), program="skillrun")
            return 1
    return 0


def execute(output: Path, given: dict[str, Any], work: "Callable[[Run], str]") -> int:
    """Set up the task, the device and the folder; do the work; print what it returns."""
    settings, runtime = _read(given)
    from skillspec.reference_impl.rl.own_task import open_task

    with ExitStack() as stack:
        # First, so that a bad file is reported without the wait for torch.
        task = stack.enter_context(open_task(settings, runtime))
        from skillspec.reference_impl.rl.cluster import join
        from skillspec.reference_impl.rl.run import Run, claim

        cluster = stack.enter_context(join(settings, runtime))
        stack.enter_context(claim(output, cluster))
        say = _say if cluster.leads else lambda text: None
        try:
            text = work(Run(task, settings, runtime, cluster, output, output / "base", say))
        except TrainingError as error:
            complain(str(error), program="skillrun")
            return 1
        except KeyboardInterrupt:
            say("interrupted; run the same command again to go on from the last checkpoint")
            raise
        if cluster.leads:
            write(text)
    return 0


def _say(text: str) -> None:
    with suppress(OSError):  # A closed terminal must not end a run.
        print(text, file=sys.stderr, flush=True)
