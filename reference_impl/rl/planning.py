"""The fastest way to run that fits in memory; or, where there is none, the changes that would make one."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Final, NamedTuple

from msgspec import structs

from skillspec.core.errors import InputError
from skillspec.reference_impl.rl.memory import GB, Job, Plan, activations, estimate, host_memory, pass_tokens
from skillspec.reference_impl.rl.settings import TINY, Runtime, TrainingError

_FILL: Final = 0.85  # Batches grow only this far into the memory, because the estimate may be low.
_TINY_ROWS: Final = 1024  # Sequences at once, when the tiny model is scored.
_MOST_GPUS: Final = 8
_ADVISED_RANK: Final = 16
_SHORTEST_ADVISED: Final = 64


@dataclass(frozen=True)
class Machine:
    memory: float  # For one process.
    host_memory: float = math.inf
    can_shard: bool = True  # Not where processes share a GPU.


class Request(NamedTuple):
    job: Job
    runtime: Runtime
    machine: Machine


def choose(request: Request) -> Plan:
    """Raises TrainingError, with advice, if nothing fits."""
    job, runtime, machine = request
    if runtime.shard and (reason := _cannot_shard(request)):
        raise InputError(f"--shard {reason}")
    if plan := fitting(request):
        return plan
    if _lacks_host_memory(request):
        need, have, where = float(host_memory(job)), machine.host_memory, "of main memory to save its results"
    else:
        need, have, where = _least_peak(request), machine.memory, f"a process on {job.device}"
    raise TrainingError(f"the run needs about {_gb(need)} {where}, and has {_gb(have)}. {advice(request)}")


def fitting(request: Request) -> Plan | None:
    job, _, machine = request
    if _lacks_host_memory(request):
        return None
    for room in (_FILL * machine.memory, machine.memory):
        for least in _least_plans(request):
            if estimate(job, least).peak <= room:
                return _grown(request, least)
    return None


def still_fits(request: Request, memory: float) -> bool:
    """Whether the plan for this request would fit in that memory."""
    plan = fitting(request)
    return plan is not None and estimate(request.job, plan).peak <= memory


def describe(request: Request, plan: Plan) -> str:
    job, found = request.job, estimate(request.job, plan)
    ways = [f"up to {plan.sample_rows} sequences sampled at once", f"up to {plan.pass_tokens:,.0f} tokens a pass"]
    if plan.recompute:
        ways.append("activations recomputed")
    if plan.shard:
        ways.append(f"sharded over {job.processes} processes")
    return (
        f"memory: about {_gb(found.peak)} of {_gb(request.machine.memory)} a process on {job.device} "
        f"(weights and optimiser {_gb(found.state)}, then sampling {_gb(found.sampling)} "
        f"or learning {_gb(found.learning)}); {', '.join(ways)}"
    )


def advice(request: Request) -> str:
    """Only what the estimate says would fit, with as few changes together as will do."""
    changes = list(_changes(request))
    for count in range(1, len(changes) + 1):
        ways = [way for kinds in combinations(changes, count) if (way := _mildest_fit(request, kinds, []))]
        if ways:
            return f"By the estimate, it would fit with {'; or with '.join(ways)}"
    return "By the estimate, no option makes it fit: it needs a smaller model, shorter prompts or more memory"


def advice_after_failure(request: Request, plan: Plan) -> str:
    """The estimate was low, or another program took the memory, so plan for less than was just tried."""
    tried = estimate(request.job, plan).peak
    for share in (0.7, 0.8, 0.9):
        memory = math.floor(share * tried / GB * 100) / 100
        smaller = request._replace(machine=replace(request.machine, memory=memory * GB))
        if fitting(smaller):
            return f"run it again with --memory {memory:g}"
    return f"the run can't be planned much smaller. {advice(smaller)}"


def _cannot_shard(request: Request) -> str | None:
    if request.job.settings.lora_rank:
        return "saves nothing with --lora-rank, as each process samples from a whole copy of the model"
    if request.job.processes == 1:
        return "needs several processes; start the run with torchrun"
    if not request.machine.can_shard:
        return "needs a GPU for each process"
    return None


def _lacks_host_memory(request: Request) -> bool:
    return request.job.device != "cpu" and host_memory(request.job) > request.machine.host_memory


def _least_plans(request: Request) -> Iterator[Plan]:
    """Each way to run that the options allow, at its smallest. The faster ways come first."""
    job, runtime, machine = request
    # Sharding costs some traffic, but a state that fills half of the device leaves too little room to sample in.
    crowded = estimate(job, _least(request, shard=False, recompute=False)).state > machine.memory / 2
    shards = [crowded, not crowded] if runtime.shard is None else [runtime.shard]
    if _cannot_shard(request):
        shards = [False]
    recomputes = [False, True] if runtime.recompute is None else [runtime.recompute]
    return (_least(request, shard=shard, recompute=recompute) for shard in shards for recompute in recomputes)


def _least(request: Request, *, shard: bool, recompute: bool) -> Plan:
    job = request.job
    logits = 2**24 if job.device == "cpu" else 2**27  # Numbers in a chunk.
    plan = Plan(
        shard=shard,
        recompute=recompute,
        sample_rows=1,
        logit_rows=max(1, logits // job.model.vocabulary),
        passes=request.runtime.accumulate,
    )
    if plan.shares_prompts:
        plan = replace(plan, copy_cost=job.copy_cost)
    return _with_rows(job, plan, job.settings.least_rows)


def _least_peak(request: Request) -> float:
    return min(estimate(request.job, plan).peak for plan in _least_plans(request))


def _with_rows(job: Job, plan: Plan, rows: int) -> Plan:
    tokens = pass_tokens(rows, job.settings.learned_group, job.prompt_tokens, job.max_tokens, plan.copy_cost)
    return replace(plan, pass_tokens=tokens)


def _grown(request: Request, least: Plan) -> Plan:
    job, runtime, machine = request
    settings, room = job.settings, _FILL * machine.memory
    # Past this much for its completions, a larger pass is no faster.
    ample = (1 if job.device == "cpu" else 24) * GB + activations(job, replace(least, pass_tokens=job.prompt_tokens))

    def too_many_to_sample(rows: int) -> bool:
        found = estimate(job, replace(least, sample_rows=rows))
        return found.libraries + found.state + found.sampling > room

    def too_many_to_learn(rows: int) -> bool:
        plan = _with_rows(job, least, rows)
        return estimate(job, plan).peak > room or activations(job, plan) > ample

    sampled = job.prompts * settings.group
    if settings.model == TINY:
        sampled = max(sampled, _TINY_ROWS)
    sampled = min(sampled, runtime.sample_batch or sampled)
    learned = math.ceil(job.prompts * settings.learned_group / runtime.accumulate)
    plan = _with_rows(job, least, largest(settings.least_rows, learned, too_many_to_learn))
    return replace(plan, sample_rows=largest(1, sampled, too_many_to_sample))


def largest(least: int, most: int, is_too_many: Callable[[int], bool]) -> int:
    """The largest count up to `most` that is not too many, and never under `least`."""
    return least + bisect_right(range(least + 1, most + 1), False, key=is_too_many)


@dataclass(frozen=True)
class _Change:
    words: str
    job: dict[str, Any] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    runtime: dict[str, Any] = field(default_factory=dict)

    def applied(self, request: Request) -> Request:
        job = replace(request.job, settings=structs.replace(request.job.settings, **self.settings), **self.job)
        return Request(job, structs.replace(request.runtime, **self.runtime), request.machine)


def _changes(request: Request) -> Iterator[list[_Change]]:
    """Each kind of change, from its mildest degree to its strongest."""
    job, runtime, machine = request
    if runtime.recompute is False:
        yield [_Change("--recompute", runtime={"recompute": True})]
    if runtime.shard is False and not job.settings.lora_rank:
        yield [_Change("no --no-shard", runtime={"shard": None})]
    if not 0 < (job.settings.lora_rank or 0) <= _ADVISED_RANK:
        words = f"--lora-rank {_ADVISED_RANK}" + (" in place of --shard" if runtime.shard else "")
        yield [_Change(words, settings={"lora_rank": _ADVISED_RANK}, runtime={"shard": None})]
    if job.device == "cuda" and machine.can_shard:
        counts = range(job.processes + 1, min(_MOST_GPUS, job.settings.batch) + 1)
        yield [_Change(f"{n} such GPUs (torchrun --nproc-per-node {n})", job={"processes": n}) for n in counts]
    if not job.bf16:
        yield [_Change("--precision bf16", job={"bf16": True})]
    if job.settings.kl:
        yield [_Change("--kl 0", settings={"kl": 0.0})]
    halves = (job.max_tokens >> times for times in range(1, job.max_tokens.bit_length()))
    yield [_Change(f"--max-tokens {n}", job={"max_tokens": n}) for n in halves if n >= _SHORTEST_ADVISED]


def _mildest_fit(request: Request, kinds: tuple[list[_Change], ...], words: list[str]) -> str | None:
    if not kinds:
        return " and ".join(words) if fitting(request) else None
    for change in kinds[0]:
        if found := _mildest_fit(change.applied(request), kinds[1:], [*words, change.words]):
            return found
    return None


def _gb(size: float) -> str:
    return f"{size / GB:,.1f} GB"
