"""A run's caps and the size of its job, from its prompts and its model's configuration."""

import math
from dataclasses import replace
from typing import Any, Final

import torch

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl import planning
from skillspec.reference_impl.rl.cluster import Cluster, join
from skillspec.reference_impl.rl.memory import GB, Job, host_memory
from skillspec.reference_impl.rl.models import Codec, load_outline, size_of, tiny_model
from skillspec.reference_impl.rl.settings import TINY, Caps, Runtime, Settings
from skillspec.reference_impl.rl.tasks import Problem, Task

_EVAL_SIZE: Final = 256
_TINY_EVAL_SIZE: Final = 2000


def sized(
    outline: Any,
    tokenizer: Any,
    task: Task,
    settings: Settings,
    runtime: Runtime,
    cluster: Cluster,
    caps: Caps | None = None,
) -> tuple[Caps, planning.Request]:
    """Every process must call it."""
    caps, job = _job(outline, tokenizer, task, settings, cluster, caps)
    machine = cluster.machine()
    if runtime.memory:
        machine = replace(machine, memory=runtime.memory * GB)
    return caps, planning.Request(job, runtime, machine)


def caps_of_earlier(stored: Caps | None, settings: Settings, task: Task) -> Caps:
    """A checkpoint or a result that names no caps scored every problem, and had shorter completions by default."""
    if stored:
        return stored
    default = task.max_tokens if settings.model == TINY else 64 if settings.prompts else 32
    return Caps(max_tokens=settings.max_tokens or default, eval_size=None)


def report(task: Task, settings: Settings, runtime: Runtime, gpus: int | None) -> str:
    """The estimate for this machine, or for so many GPUs of the given memory."""
    model = tiny_model(task.alphabet, seed=0) if settings.model == TINY else load_outline(settings.model)
    if gpus and runtime.memory:
        if gpus > settings.batch:
            raise InputError(f"{gpus} processes need a --batch of at least {gpus}")
        imagined = Cluster(torch.device("cuda"), bf16=runtime.precision != "fp32", size=gpus)
        _, job = _job(*model, task, settings, imagined, None)
        request = planning.Request(job, runtime, planning.Machine(runtime.memory * GB))
    else:
        with join(settings, runtime) as cluster:
            _, request = sized(*model, task, settings, runtime, cluster)
    text = planning.describe(request, planning.choose(request))
    if request.job.device == "cpu":
        return text
    return f"{text}\nSaving its results takes {math.ceil(host_memory(request.job) / GB)} GB of main memory."


def _job(
    outline: Any, tokenizer: Any, task: Task, settings: Settings, cluster: Cluster, caps: Caps | None
) -> tuple[Caps, Job]:
    codec = Codec(outline, tokenizer)
    room = settings.max_tokens or 1
    problems = task.train + task.heldout
    if settings.self_play:
        problems.append(Problem(task.proposal_prompt or "", None))
    longest = max(len(codec.encode_problem(each, room)) for each in problems)
    # The user's own parser may put a whole proposal into a prompt.
    proposals = 1 if settings.self_play and settings.prompts else 0
    left = task.max_tokens
    if codec.context and codec.context > 0:
        left = max(1, (codec.context - longest) // (1 + proposals))
    caps = caps or Caps(
        max_tokens=settings.max_tokens or min(task.max_tokens, left),
        eval_size=settings.eval_size or (_TINY_EVAL_SIZE if settings.model == TINY else _EVAL_SIZE),
    )
    job = Job(
        model=size_of(outline),
        settings=settings,
        prompt_tokens=longest + proposals * caps.max_tokens,
        max_tokens=caps.max_tokens,
        device=cluster.device.type,
        bf16=cluster.bf16,
        processes=cluster.size,
    )
    return caps, job
