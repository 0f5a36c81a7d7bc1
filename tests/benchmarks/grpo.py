"""Steps a second, beside TRL's GRPOTrainer.

    python -m tests.benchmarks.grpo [--device cuda] [--checks] [CASE...]

Both sides get the same weights, prompts, batch, lengths, precision and optimiser. No completion may end early, so both
sample and train on the same number of tokens. They take turns step by step, so that other load slows both alike.
"""

import argparse
import copy
import os
import statistics
import subprocess
import sys
import tempfile
import time
import zlib
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import torch
import transformers
import trl
from msgspec import structs

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.cluster import device_named, join
from skillspec.reference_impl.rl.models import Codec, load_model, save_model, tiny_model
from skillspec.reference_impl.rl.placement import place
from skillspec.reference_impl.rl.planning import choose
from skillspec.reference_impl.rl.rollouts import Rollouts
from skillspec.reference_impl.rl.settings import TINY, Runtime, Settings
from skillspec.reference_impl.rl.sizing import sized
from skillspec.reference_impl.rl.tasks import bundled_task, one_by_one
from skillspec.reference_impl.rl.trainer import Trainer
from tests.benchmarks import grpo_gains, grpo_memory
from tests.benchmarks.grpo_trl import trl_trainer

_TINY = Settings(steps=200, max_tokens=5, heldout_size=1)
_SMOL = Settings(model=grpo_memory.SMOL, steps=5, batch=2, max_tokens=16, heldout_size=1)
CASES = {
    "tiny": _TINY,
    "tiny-kl": structs.replace(_TINY, kl=0.04),
    "smol": _SMOL,
    "smol-long": structs.replace(_SMOL, max_tokens=64, steps=3),
}
_WARM_UP = 1


class Timing(NamedTuple):
    ours: list[float]
    theirs: list[float]
    prompt_tokens: int
    completion_tokens: tuple[set[int], set[int]]  # The lengths that each side sampled.


def coin(text):
    """A reward that varies within every group, so that no step is trivial."""
    return float(zlib.crc32(text.encode()) % 2)


def measure(settings, cluster, folder):
    reward_of_ours = one_by_one(lambda problem, text: coin(text))
    task = replace(bundled_task(settings), reward=reward_of_ours, max_tokens=settings.max_tokens)
    if settings.model == TINY:
        save_model(*tiny_model(task.alphabet, seed=1), folder / "model")
    source = str(folder / "model") if settings.model == TINY else settings.model
    model, tokenizer = load_model(source)
    _, request = sized(model, tokenizer, task, settings, Runtime(), cluster)
    policy, reference = place(copy.deepcopy(model), [], settings, cluster, choose(request))
    rollouts = Rollouts(policy, Codec(model, tokenizer), task, settings)
    trainer = Trainer(policy, reference, settings, task.max_tokens)
    timing = Timing([], [], len(rollouts.train[0].tokens), (set(), set()))

    def clock():
        if cluster.device.type == "cpu":
            return time.process_time()
        torch.accelerator.synchronize()
        return time.perf_counter()

    class TakeTurns(transformers.TrainerCallback):
        def on_step_begin(self, args, state, control, **others):
            start = clock()
            batches = rollouts.collect(state.global_step).batches
            trainer.update(batches)
            timing.ours.append(clock() - start)
            timing.completion_tokens[0].update(map(len, batches[0].samples.completions()))
            self.start = clock()

        def on_step_end(self, args, state, control, **others):
            timing.theirs.append(clock() - self.start)

    def reward(completions, completion_ids, **others):
        timing.completion_tokens[1].update(map(len, completion_ids))
        return [coin(each if isinstance(each, str) else each[0]["content"]) for each in completions]

    longer = structs.replace(settings, steps=settings.steps + _WARM_UP)
    endless = {"min_new_tokens": task.max_tokens}
    theirs = trl_trainer(model, tokenizer, task, longer, cluster, reward, folder, generation_kwargs=endless)
    theirs.add_callback(TakeTurns())
    theirs.train()
    assert timing.completion_tokens == ({task.max_tokens}, {task.max_tokens}), timing.completion_tokens
    return timing._replace(ours=timing.ours[_WARM_UP:], theirs=timing.theirs[_WARM_UP:])


def report(name, settings, timing):
    ours, theirs = statistics.fmean(timing.ours), statistics.fmean(timing.theirs)
    ratios = [b / a for a, b in zip(timing.ours, timing.theirs, strict=True)]
    low, _, high = statistics.quantiles(ratios, method="inclusive")
    shape = f"{settings.batch} × {settings.group} | {timing.prompt_tokens} + {settings.max_tokens} | {settings.kl:g}"
    return f"| {name} | {shape} | {1 / ours:.3g} | {1 / theirs:.3g} | {theirs / ours:.2f} ({low:.2f} to {high:.2f}) |"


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
        with join(_TINY, Runtime(device=args.device, threads=args.threads)) as cluster:
            where = torch.cuda.get_device_name() if cluster.device.type == "cuda" else cluster.device.type
            clock = f"CPU time, {args.threads} thread(s)" if cluster.device.type == "cpu" else "wall time"
            versions = ", ".join(f"{each.__name__} {each.__version__}" for each in (torch, transformers, trl))
            print(f"{where}, {'bf16' if cluster.bf16 else 'fp32'}, {clock}; {versions}\n")
            print("| Case | Prompts × samples | Prompt + completion tokens | KL | Steps/s | TRL | Ratio (quartiles) |")
            print("| --- " * 7 + "|")
            for name in args.cases or CASES:
                with tempfile.TemporaryDirectory() as folder:
                    print(report(name, CASES[name], measure(CASES[name], cluster, Path(folder))), flush=True)
    except InputError as error:
        parser.error(str(error))
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
