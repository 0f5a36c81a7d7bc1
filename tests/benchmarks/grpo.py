"""Steps a second and peak memory, beside TRL's GRPOTrainer.

    python -m tests.benchmarks.grpo [--device cuda] [--checks] [CASE...]

Both sides get the same weights, prompts, batch, lengths, precision and optimiser. No completion may end early, so both
sample and train on the same number of tokens. Each has a process of its own, and they take turns step by step, so that
other load slows both alike. The peak is the resident size, or on CUDA what torch reserved.
"""

import argparse
import itertools
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
from msgspec import structs

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.cluster import device_named, join
from skillspec.reference_impl.rl.memory import GB
from skillspec.reference_impl.rl.models import Codec, load_model, save_model, tiny_model
from skillspec.reference_impl.rl.placement import place
from skillspec.reference_impl.rl.planning import choose
from skillspec.reference_impl.rl.rollouts import Rollouts
from skillspec.reference_impl.rl.settings import TINY, Runtime, Settings
from skillspec.reference_impl.rl.sizing import sized
from skillspec.reference_impl.rl.tasks import bundled_task, one_by_one
from skillspec.reference_impl.rl.trainer import Trainer
from tests.benchmarks import grpo_gains, grpo_memory

_TINY = Settings(steps=200, max_tokens=5, heldout_size=1)
_SMOL = Settings(model=grpo_memory.SMOL, steps=5, batch=2, max_tokens=16, heldout_size=1)
CASES = {
    "tiny": _TINY,
    "tiny-kl": structs.replace(_TINY, kl=0.04),
    "smol": _SMOL,
    "smol-long": structs.replace(_SMOL, max_tokens=64, steps=3),
    "smol-lora": structs.replace(_SMOL, lora_rank=16, steps=3),
}
_COLUMNS = ["Case", "Prompts × samples", "Prompt + completion tokens", "KL", "Steps/s", "TRL", "Ratio (quartiles)"]
_COLUMNS += ["Peak", "TRL's peak"]
_WARM_UP = 1


class Side(NamedTuple):
    seconds: list[float]  # Of each step after the warm-up.
    peak: int
    prompt_tokens: int


class Turns:
    """A side's end of the pipe through which it is told when to take a step."""

    def __init__(self, pipe, device):
        self.pipe, self.device, self.seconds = pipe, device, []

    def begin(self):
        self.pipe.send("ready")
        self.pipe.recv()
        self.start = self._clock()

    def end(self):
        self.seconds.append(self._clock() - self.start)

    def _clock(self):
        if self.device.type == "cpu":
            return time.process_time()
        torch.accelerator.synchronize()
        return time.perf_counter()


def coin(text):
    """A reward that varies within a group, so that no step is trivial."""
    return float(zlib.crc32(text.encode()) % 2)


def train_ours(model, tokenizer, task, settings, cluster, folder, turns):
    _, request = sized(model, tokenizer, task, settings, Runtime(), cluster)
    # We would skip a pass whose rewards all tie, and TRL would not. Rewards that alternate never do.
    rewards = itertools.cycle([0.0, 1.0])
    task = replace(task, reward=one_by_one(lambda problem, text: coin(text) + 2 * next(rewards)))
    policy, reference = place(model, [], settings, cluster, choose(request))
    rollouts = Rollouts(policy, Codec(model, tokenizer), task, settings)
    trainer = Trainer(policy, reference, settings, task.max_tokens)
    for step in range(settings.steps):
        turns.begin()
        [batch] = rollouts.collect(step).batches
        trainer.update([batch])
        turns.end()
        assert set(map(len, batch.samples.completions())) == {task.max_tokens}
        assert batch.advantages.all()


def train_theirs(model, tokenizer, task, settings, cluster, folder, turns):
    from tests.benchmarks.grpo_trl import trl_trainer  # Only TRL's process should hold TRL.

    class TakeTurns(transformers.TrainerCallback):
        def on_step_begin(self, args, state, control, **others):
            turns.begin()

        def on_step_end(self, args, state, control, **others):
            turns.end()

    def reward(completions, completion_ids, **others):
        assert set(map(len, completion_ids)) == {task.max_tokens}
        texts = [each if isinstance(each, str) else each[0]["content"] for each in completions]
        return [coin(text) + 2 * (at % 2) for at, text in enumerate(texts)]

    endless = {"min_new_tokens": task.max_tokens}
    trainer = trl_trainer(model, tokenizer, task, settings, cluster, reward, folder, generation_kwargs=endless)
    trainer.add_callback(TakeTurns())
    trainer.train()


def run_side(train, settings, runtime, pipe):
    """This runs in a process of its own, whose peak is then the side's."""
    with join(settings, runtime) as cluster, tempfile.TemporaryDirectory() as folder:
        task = replace(bundled_task(settings), max_tokens=settings.max_tokens)
        source = settings.model
        if source == TINY:
            source = f"{folder}/model"
            save_model(*tiny_model(task.alphabet, seed=1), Path(source))
        model, tokenizer = load_model(source)
        prompt_tokens = len(Codec(model, tokenizer).encode(task.train[0].prompt))
        turns = Turns(pipe, cluster.device)
        train(model, tokenizer, task, settings, cluster, Path(folder), turns)
        peak = torch.cuda.max_memory_reserved() if cluster.device.type == "cuda" else grpo_memory.peak_resident_size()
        pipe.send(Side(turns.seconds[_WARM_UP:], peak, prompt_tokens))


def measure(settings, runtime):
    """Our side and TRL's. Only one of them works at a time."""
    context = multiprocessing.get_context("spawn")
    longer = structs.replace(settings, steps=settings.steps + _WARM_UP)
    pipes, processes = [], []
    for train in (train_ours, train_theirs):
        here, there = context.Pipe()
        process = context.Process(target=run_side, args=(train, longer, runtime, there), daemon=True)
        process.start()
        there.close()  # If the side dies, reading then fails instead of waiting.
        here.recv()
        pipes.append(here)
        processes.append(process)

    def step(pipe):
        pipe.send("go")
        return pipe.recv()

    for _ in range(longer.steps):
        replies = [step(pipe) for pipe in pipes]
    for process in processes:
        process.join()
    return replies


def report(name, settings, ours, theirs):
    ratios = [b / a for a, b in zip(ours.seconds, theirs.seconds, strict=True)]
    low, _, high = statistics.quantiles(ratios, method="inclusive")
    our_rate, their_rate = (1 / statistics.fmean(side.seconds) for side in (ours, theirs))
    cells = [
        name,
        f"{settings.batch} × {settings.group}",
        f"{ours.prompt_tokens} + {settings.max_tokens}",
        f"{settings.kl:g}",
        f"{our_rate:.3g}",
        f"{their_rate:.3g}",
        f"{our_rate / their_rate:.2f} ({low:.2f} to {high:.2f})",
        f"{ours.peak / GB:.2f} GB",
        f"{theirs.peak / GB:.2f} GB",
    ]
    return f"| {' | '.join(cells)} |"


def run_checks(device):
    """The tests in fp32, then in the device's own precision the gains, and the estimate against the peak.

    Each runs in a process of its own, so that none of them counts another's memory, and a failure hides no later one.
    """
    cases = [name for name in grpo_memory.CASES if name != "shard" or torch.cuda.device_count() > 1]
    checks = [
        ["pytest", "-rs", str(Path(__file__).parents[1] / "rl")],
        [grpo_gains.__name__, "--device", device],
        [grpo_memory.__name__, "--device", device, *cases],
    ]
    env = {"SKILLSPEC_RL_MODEL": grpo_memory.SMOL, **os.environ, "SKILLSPEC_RL_DEVICE": device}
    return max(subprocess.run([sys.executable, "-m", *each], env=env, check=False).returncode != 0 for each in checks)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"of {', '.join(CASES)}; default: all")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--checks", action="store_true", help="first run tests/rl, the gains and the memory checks")
    args = parser.parse_args(argv)
    if unknown := [name for name in args.cases if name not in CASES]:
        parser.error(f"unknown case: {unknown[0]}")
    try:
        device = device_named(args.device, processes=1).type
        failed = args.checks and run_checks(device)
        runtime = Runtime(device=args.device, threads=args.threads)
        with join(_TINY, runtime) as cluster:
            where = torch.cuda.get_device_name() if device == "cuda" else device
            clock = f"CPU time, {args.threads} thread(s)" if device == "cpu" else "wall time"
            versions = ", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "trl"))
            print(f"{where}, {'bf16' if cluster.bf16 else 'fp32'}, {clock}; {versions}\n")
        print(f"| {' | '.join(_COLUMNS)} |\n" + "| --- " * len(_COLUMNS) + "|")
        for name in args.cases or CASES:
            print(report(name, CASES[name], *measure(CASES[name], runtime)), flush=True)
    except InputError as error:
        parser.error(str(error))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
